//! The UDP protocol, as `docs/netcode.md` describes it: renet messages inside netcode datagrams.

pub mod guard;
pub mod input_packet;
pub mod snapshot;
pub mod token;

use std::{
    io,
    net::{IpAddr, SocketAddr},
};

use renet::{ChannelConfig, ConnectionConfig, SendType};

/// Changes whenever a client and a server of different versions could not play together.
pub const PROTOCOL_VERSION: u64 = 1;

/// The game's channel. It is unreliable: both sides repeat their state until it is acknowledged.
pub const GAME_CHANNEL: u8 = 0;

/// Carries the server's [reason](crate::disconnect::Disconnect), just before its disconnect packet.
pub const DISCONNECT_CHANNEL: u8 = 1;

/// The largest message that renet sends as exactly one datagram.
pub const MAX_MESSAGE_BYTES: usize = 1190;

/// A disconnect packet is not acknowledged, so it is sent this many times.
pub const DISCONNECT_REPEAT_COUNT: usize = 3;

/// The renet configuration of both the server and the client.
pub fn connection_config() -> ConnectionConfig {
    let channel = |channel_id, max_memory_usage_bytes| ChannelConfig {
        channel_id,
        max_memory_usage_bytes,
        send_type: SendType::Unreliable,
    };
    let channels = vec![channel(GAME_CHANNEL, 256 << 10), channel(DISCONNECT_CHANNEL, 16)];
    ConnectionConfig {
        server_channels_config: channels.clone(),
        client_channels_config: channels,
        ..ConnectionConfig::default()
    }
}

/// The addresses of a datagram. A reply uses the same value as its request.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct DatagramAddresses {
    /// The source of an inbound datagram, or the destination of an outbound one.
    pub remote: SocketAddr,
    /// The destination of an inbound datagram, or the source of an outbound one. With `None`, the
    /// socket's bound address or the routing table determines it.
    pub local_ip: Option<IpAddr>,
}

impl From<SocketAddr> for DatagramAddresses {
    fn from(remote: SocketAddr) -> Self {
        Self { remote, local_ip: None }
    }
}

/// A non-blocking datagram socket: a real one, or a simulated network's.
pub trait DatagramSocket: Send + Sync {
    /// Reads the next datagram into `buffer`, and returns its length and addresses.
    ///
    /// [`io::ErrorKind::WouldBlock`] means that no datagram is queued. Any other error concerns one
    /// datagram, so the caller continues to read.
    fn receive(&mut self, buffer: &mut [u8]) -> io::Result<(usize, DatagramAddresses)>;

    /// Sends `datagram`. After any error, including [`io::ErrorKind::WouldBlock`], it is lost.
    fn send(&mut self, datagram: &[u8], addresses: DatagramAddresses) -> io::Result<()>;
}
