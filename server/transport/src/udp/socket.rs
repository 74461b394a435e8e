//! The server's UDP socket: batched reads, and replies from the address that the client sent to.

use std::{
    array,
    io::{self, IoSliceMut},
    net::{SocketAddr, UdpSocket},
    ops::Range,
};

use quinn_udp::{RecvMeta, Transmit, UdpSocketState};
use socket2::{Domain, Socket, Type};
use thoughts_protocol::udp::{DatagramAddresses, DatagramSocket};

/// The requested size of each kernel buffer: one tick's datagrams for a few thousand clients.
const BUFFER_BYTES: usize = 4 << 20;

/// The maximum number of messages that one system call reads.
const BATCH_SIZE: usize = 16;

/// The maximum size of one message. With generic receive offload (GRO), which `quinn_udp` enables,
/// a message holds several datagrams from one sender.
const SLOT_BYTES: usize = 64 << 10;

/// A non-blocking UDP socket that reports and sets the local address of each datagram.
///
/// On a wildcard address the kernel would choose a reply's source by the routing table, and a NAT
/// drops a reply from any address but the one that its client sent to.
pub struct UdpServerSocket {
    socket: UdpSocket,
    state: UdpSocketState,
    is_wildcard: bool,
    /// [`BATCH_SIZE`] slots of [`SLOT_BYTES`].
    slots: Box<[u8]>,
    messages: [RecvMeta; BATCH_SIZE],
    /// The indices of the messages that have unread datagrams.
    unread_messages: Range<usize>,
    /// The offset of the next datagram in the first unread message.
    read_offset: usize,
}

/// Binds a socket to `address`. `[::]` accepts IPv4 too, whatever the system's default is.
pub fn bind_udp(address: SocketAddr) -> io::Result<UdpServerSocket> {
    let socket = Socket::new(Domain::for_address(address), Type::DGRAM, None)?;
    if address.is_ipv6() {
        // This fails on systems without dual-stack sockets, where IPv6 alone still works.
        _ = socket.set_only_v6(false);
    }
    // The kernel may cap or reject these sizes, and a smaller buffer still works.
    _ = socket.set_recv_buffer_size(BUFFER_BYTES);
    _ = socket.set_send_buffer_size(BUFFER_BYTES);
    socket.bind(&address.into())?;
    let socket = UdpSocket::from(socket);
    Ok(UdpServerSocket {
        // This also makes the socket non-blocking.
        state: UdpSocketState::new((&socket).into())?,
        socket,
        is_wildcard: address.ip().to_canonical().is_unspecified(),
        slots: vec![0; BATCH_SIZE * SLOT_BYTES].into(),
        messages: [RecvMeta::default(); BATCH_SIZE],
        unread_messages: 0..0,
        read_offset: 0,
    })
}

impl UdpServerSocket {
    /// The address that the socket is bound to.
    pub fn local_addr(&self) -> io::Result<SocketAddr> {
        self.socket.local_addr()
    }

    fn read_batch(&mut self) -> io::Result<()> {
        let (slots, _) = self.slots.as_chunks_mut::<SLOT_BYTES>();
        let mut slots = slots.iter_mut();
        let mut buffers: [_; BATCH_SIZE] =
            array::from_fn(|_| IoSliceMut::new(slots.next().expect("there are BATCH_SIZE slots")));
        let count = self.state.recv((&self.socket).into(), &mut buffers, &mut self.messages)?;
        self.unread_messages = 0..count;
        Ok(())
    }
}

impl DatagramSocket for UdpServerSocket {
    fn receive(&mut self, buffer: &mut [u8]) -> io::Result<(usize, DatagramAddresses)> {
        while self.unread_messages.is_empty() {
            self.read_batch()?;
        }
        let index = self.unread_messages.start;
        let RecvMeta { addr, len, stride, dst_ip, .. } = self.messages[index];
        let unread = &self.slots[index * SLOT_BYTES..][self.read_offset..len];
        let length = unread.len().min(stride).min(buffer.len());
        buffer[..length].copy_from_slice(&unread[..length]);
        if (1..unread.len()).contains(&stride) {
            self.read_offset += stride;
        } else {
            self.unread_messages.start += 1;
            self.read_offset = 0;
        }
        let local_ip = if self.is_wildcard { dst_ip } else { None };
        Ok((length, DatagramAddresses { remote: addr, local_ip }))
    }

    fn send(&mut self, datagram: &[u8], addresses: DatagramAddresses) -> io::Result<()> {
        if addresses.local_ip.is_none() {
            return self.socket.send_to(datagram, addresses.remote).map(drop);
        }
        let transmit = Transmit {
            destination: addresses.remote,
            ecn: None,
            contents: datagram,
            segment_size: None,
            src_ip: addresses.local_ip,
        };
        self.state.try_send((&self.socket).into(), &transmit)
    }
}

#[cfg(test)]
mod tests {
    use std::time::Duration;

    use super::*;

    #[test]
    fn coalesced_message_is_split_into_its_datagrams() {
        let [mut receiver, sender] =
            [(); 2].map(|()| bind_udp("127.0.0.1:0".parse().unwrap()).unwrap());
        if sender.state.max_gso_segments() < 3 {
            eprintln!("skipped: this system has no UDP segmentation offload");
            return;
        }
        receiver.socket.set_nonblocking(false).unwrap();
        receiver.socket.set_read_timeout(Some(Duration::from_millis(100))).unwrap();
        let transmit = Transmit {
            destination: receiver.local_addr().unwrap(),
            ecn: None,
            contents: b"aaabbbc",
            segment_size: Some(3),
            src_ip: None,
        };
        sender.state.try_send((&sender.socket).into(), &transmit).unwrap();

        for expected in ["aaa", "bbb", "c"] {
            let mut buffer = [0; 8];
            let result = (0..600).find_map(|_| receiver.receive(&mut buffer).ok());
            let (length, _) = result.expect("a datagram should arrive within 60 s");
            assert_eq!(&buffer[..length], expected.as_bytes());
        }
    }
}
