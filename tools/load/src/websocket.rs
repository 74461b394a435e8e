//! A non-blocking WebSocket client that parses frames in place, in a shared read buffer.
//!
//! tungstenite's `WebSocket` builds a message for every frame. The players receive tens of millions
//! a second, so this uses only its handshake and frame codecs.

mod frames;
mod handshake;

use std::{
    io::{self, ErrorKind, Read, Write},
    time::Duration,
};

use mio::{Interest, Registry, Token, net::TcpStream};
use socket2::SockRef;
use tungstenite::protocol::frame::{
    Frame,
    coding::{Data, OpCode},
};

use self::{frames::ServerFrame, handshake::PendingHandshake};
use crate::{failure::ClientFailure, target::LoadTarget};

/// The size of one read: several writes of a busy server, but within a core's L2 cache.
const READ_SIZE: usize = 256 << 10;

/// The limit on bytes queued beyond the kernel's send buffer: about 30 s of position updates.
const MAX_SEND_BUFFER_BYTES: usize = 64 << 10;

#[derive(Clone, Copy, Default)]
pub(crate) struct ReceiveCounts {
    pub(crate) bytes: u64,
    pub(crate) messages: u64,
}

/// The buffer that all sockets of a thread read into, and counts of what they have received.
#[derive(Default)]
pub(crate) struct SharedReadBuffer {
    bytes: Vec<u8>,
    pub(crate) received: ReceiveCounts,
}

pub(crate) struct NonblockingWebSocket {
    stream: TcpStream,
    /// `None` once the handshake is complete.
    handshake: Option<PendingHandshake>,
    /// The start of a frame whose end has not arrived.
    partial_frame: Vec<u8>,
    send_buffer: Vec<u8>,
}

impl NonblockingWebSocket {
    /// Starts to connect to the room at `room_index`. [`Self::receive`] completes the handshake.
    pub(crate) fn connect(
        target: &LoadTarget,
        room_index: usize,
        registry: &Registry,
        token: Token,
    ) -> Result<Self, ClientFailure> {
        let (handshake, request) =
            PendingHandshake::start(&target.room_url(room_index), target.forwarded_for)?;
        let mut stream = TcpStream::connect(target.address)?;
        stream.set_nodelay(true)?;
        registry.register(&mut stream, token, Interest::READABLE | Interest::WRITABLE)?;
        Ok(Self {
            stream,
            handshake: Some(handshake),
            partial_frame: Vec::new(),
            send_buffer: request,
        })
    }

    /// Reads once, calls `on_message` with each complete message, answers pings, and flushes.
    /// Returns whether the socket may have more data.
    pub(crate) fn receive(
        &mut self,
        buffer: &mut SharedReadBuffer,
        mut on_message: impl FnMut(&[u8]),
    ) -> Result<bool, ClientFailure> {
        let partial_length = self.partial_frame.len();
        if buffer.bytes.len() < partial_length + READ_SIZE {
            buffer.bytes.resize(partial_length + READ_SIZE, 0);
        }
        buffer.bytes[..partial_length].copy_from_slice(&self.partial_frame);
        let count =
            match self.stream.read(&mut buffer.bytes[partial_length..partial_length + READ_SIZE]) {
                Ok(0) => return Err(ClientFailure::UnexpectedEof),
                Ok(count) => count,
                Err(error) if error.kind() == ErrorKind::WouldBlock => 0,
                Err(error) => return Err(error.into()),
            };

        let mut bytes = &buffer.bytes[..partial_length + count];
        if let Some(handshake) = &self.handshake
            && let Some(rest) = handshake.finish(bytes)?
        {
            self.handshake = None;
            bytes = rest;
        }
        let mut messages = 0;
        while self.handshake.is_none()
            && let Some(frame) = frames::take_frame(&mut bytes)?
        {
            match frame {
                ServerFrame::Message(payload) => {
                    messages += 1;
                    on_message(payload);
                }
                ServerFrame::Ping(payload) => self.queue_frame(Frame::pong(payload.to_vec()))?,
                ServerFrame::Pong => {}
            }
        }
        self.partial_frame = bytes.to_vec();
        buffer.received.bytes += count as u64;
        buffer.received.messages += messages;

        self.flush()?;
        // A short read has drained the socket, which saves a read that would return `WouldBlock`.
        Ok(count == READ_SIZE)
    }

    /// Whether the handshake is complete.
    pub(crate) fn is_open(&self) -> bool {
        self.handshake.is_none()
    }

    pub(crate) fn send(&mut self, text: Vec<u8>) -> Result<(), ClientFailure> {
        self.queue_frame(Frame::message(text, OpCode::Data(Data::Text), true))?;
        self.flush()
    }

    /// Sends the output of [`encode_text_frame`]. The caller checks [`Self::has_send_backlog`].
    pub(crate) fn send_frames(&mut self, frames: &[u8]) -> Result<(), ClientFailure> {
        self.send_buffer.extend_from_slice(frames);
        self.flush()
    }

    /// Whether any bytes are queued beyond the kernel's send buffer.
    pub(crate) fn has_send_backlog(&self) -> bool {
        !self.send_buffer.is_empty()
    }

    /// Makes dropping the socket send a TCP reset rather than a FIN.
    pub(crate) fn enable_reset_on_drop(&self) -> io::Result<()> {
        SockRef::from(&self.stream).set_linger(Some(Duration::ZERO))
    }

    fn queue_frame(&mut self, mut frame: Frame) -> Result<(), ClientFailure> {
        if self.send_buffer.len() > MAX_SEND_BUFFER_BYTES {
            return Err(ClientFailure::SendBufferFull);
        }
        frame.header_mut().mask = Some(rand::random());
        Ok(frame.format(&mut self.send_buffer)?)
    }

    /// Writes as much of the send buffer as the kernel accepts.
    pub(crate) fn flush(&mut self) -> Result<(), ClientFailure> {
        while !self.send_buffer.is_empty() {
            match self.stream.write(&self.send_buffer) {
                Ok(count) => drop(self.send_buffer.drain(..count)),
                Err(error) if error.kind() == ErrorKind::WouldBlock => break,
                Err(error) => return Err(error.into()),
            }
        }
        Ok(())
    }
}

/// Encodes `text` as a client's masked frame.
pub(crate) fn encode_text_frame(text: Vec<u8>) -> Vec<u8> {
    let mut frame = Frame::message(text, OpCode::Data(Data::Text), true);
    frame.header_mut().mask = Some(rand::random());
    let mut bytes = Vec::new();
    frame.format(&mut bytes).expect("writing to a Vec cannot fail");
    bytes
}

#[cfg(test)]
mod tests {
    use std::{net::TcpListener, thread};

    use mio::Poll;
    use thoughts_harness::wait_until;
    use tungstenite::Message;

    use super::*;
    use crate::protocol::GameProtocol;

    #[test]
    fn client_that_only_counts_frames_echoes_ping_payloads() {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let url = listener.local_addr().unwrap().to_string().parse().unwrap();
        let target = LoadTarget::resolve(&url, GameProtocol::Thoughts, 1).unwrap();
        let server = thread::spawn(move || {
            let mut socket = tungstenite::accept(listener.accept().unwrap().0).unwrap();
            socket.send(Message::Ping("8 bytes!".into())).unwrap();
            (socket.read().unwrap(), socket)
        });

        let (poll, mut buffer) = (Poll::new().unwrap(), SharedReadBuffer::default());
        let mut socket =
            NonblockingWebSocket::connect(&target, 0, poll.registry(), Token(0)).unwrap();
        wait_until(
            "the server has received a reply to its ping",
            || {
                socket.receive(&mut buffer, |_| {}).unwrap();
                server.is_finished()
            },
            |&is_finished| is_finished,
        );
        let (reply, _) = server.join().unwrap();
        assert_eq!(reply, Message::Pong("8 bytes!".into()));
    }
}
