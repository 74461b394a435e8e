//! Sends random bytes to the server's port: raw, as an HTTP body, in a WebSocket, and over UDP.

use std::{
    collections::VecDeque,
    io::{self, Write},
    net::{IpAddr, Ipv4Addr, Ipv6Addr, TcpStream, UdpSocket},
    time::{Duration, Instant},
};

use mio::{Registry, Token};
use rand::{RngExt, rngs::SmallRng};

use crate::{
    schedule::RoundRobin,
    target::LoadTarget,
    websocket::{NonblockingWebSocket, SharedReadBuffer},
};

/// About one full datagram.
const MAX_GARBAGE_BYTES: usize = 1400;

const CONNECT_TIMEOUT: Duration = Duration::from_millis(100);

const HANDSHAKE_POLL_INTERVAL: Duration = Duration::from_millis(20);
const MAX_PENDING_HANDSHAKES: usize = 32;

pub(super) struct GarbageSender {
    target: LoadTarget,
    schedule: RoundRobin,
    rng: SmallRng,
    udp_socket: UdpSocket,
    /// WebSockets that send their garbage once the handshake completes. Newest first.
    pending_handshakes: VecDeque<NonblockingWebSocket>,
}

impl GarbageSender {
    pub(super) fn new(target: &LoadTarget, per_second: usize, rng: SmallRng) -> io::Result<Self> {
        let bind_address: IpAddr = match target.address.ip() {
            IpAddr::V4(_) => Ipv4Addr::UNSPECIFIED.into(),
            IpAddr::V6(_) => Ipv6Addr::UNSPECIFIED.into(),
        };
        Ok(Self {
            target: target.clone(),
            schedule: RoundRobin::new(vec![0; per_second], Duration::from_secs(1), Instant::now()),
            rng,
            udp_socket: UdpSocket::bind((bind_address, 0))?,
            pending_handshakes: VecDeque::new(),
        })
    }

    /// When to call [`Self::send_due`] next.
    pub(super) fn next_deadline(&self) -> Instant {
        let next_poll = Instant::now() + HANDSHAKE_POLL_INTERVAL;
        self.schedule.next_deadline().map_or(next_poll, |deadline| deadline.min(next_poll))
    }

    /// Sends a datagram and opens a connection, if due. Returns the number of connections opened.
    /// I/O errors are ignored, since the server is expected to close these connections.
    pub(super) fn send_due(&mut self, registry: &Registry, buffer: &mut SharedReadBuffer) -> u64 {
        self.poll_handshakes(buffer);
        let Some(_turn) = self.schedule.pop_due(Instant::now()) else { return 0 };
        _ = self.udp_socket.send_to(&generate_garbage(&mut self.rng), self.target.address);
        u64::from(self.open_connection(registry).is_some())
    }

    fn poll_handshakes(&mut self, buffer: &mut SharedReadBuffer) {
        self.pending_handshakes.retain_mut(|socket| {
            let is_connected = socket.receive(buffer, |_| {}).is_ok();
            if socket.is_open() {
                // First ASCII that is not JSON, then a text frame that is not UTF-8.
                let ascii = generate_garbage(&mut self.rng).iter().map(|byte| byte % 128).collect();
                _ = socket.send(ascii).and_then(|()| socket.send(generate_garbage(&mut self.rng)));
            }
            is_connected && !socket.is_open()
        });
    }

    /// Opens a raw, an HTTP or a WebSocket connection, with equal probability.
    fn open_connection(&mut self, registry: &Registry) -> Option<()> {
        let address = self.target.address;
        let body = generate_garbage(&mut self.rng);
        let head = match self.rng.random_range(0..3) {
            0 => String::new(),
            1 => {
                let (path, length) = (self.target.url.path(), body.len());
                format!(
                    "POST {path} HTTP/1.1\r\nhost: {address}\r\ncontent-length: {length}\r\n\r\n"
                )
            }
            _ => {
                self.pending_handshakes.truncate(MAX_PENDING_HANDSHAKES - 1);
                let socket = NonblockingWebSocket::connect(&self.target, 0, registry, Token(0));
                self.pending_handshakes.push_front(socket.ok()?);
                return Some(());
            }
        };
        let mut stream = TcpStream::connect_timeout(&address, CONNECT_TIMEOUT).ok()?;
        stream.write_all(&[head.as_bytes(), &body].concat()).ok()
    }
}

fn generate_garbage(rng: &mut SmallRng) -> Vec<u8> {
    (0..rng.random_range(0..=MAX_GARBAGE_BYTES)).map(|_| rng.random()).collect()
}
