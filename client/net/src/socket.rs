//! The client's UDP sockets.

use std::{
    io,
    net::{Ipv4Addr, Ipv6Addr, SocketAddr, UdpSocket},
};

use thoughts_protocol::udp::{DatagramAddresses, DatagramSocket};

/// A non-blocking socket on an ephemeral port. The routing table selects its source address.
pub(crate) struct UdpClientSocket(UdpSocket);

impl UdpClientSocket {
    /// Binds a socket of the same address family as `server`.
    pub(crate) fn bind_for(server: SocketAddr) -> io::Result<Self> {
        let socket = match server {
            SocketAddr::V4(_) => UdpSocket::bind((Ipv4Addr::UNSPECIFIED, 0))?,
            SocketAddr::V6(_) => UdpSocket::bind((Ipv6Addr::UNSPECIFIED, 0))?,
        };
        socket.set_nonblocking(true)?;
        Ok(Self(socket))
    }
}

impl DatagramSocket for UdpClientSocket {
    fn receive(&mut self, buffer: &mut [u8]) -> io::Result<(usize, DatagramAddresses)> {
        let (length, source) = self.0.recv_from(buffer)?;
        Ok((length, source.into()))
    }

    fn send(&mut self, datagram: &[u8], addresses: DatagramAddresses) -> io::Result<()> {
        self.0.send_to(datagram, addresses.remote).map(drop)
    }
}
