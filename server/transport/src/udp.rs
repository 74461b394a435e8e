//! UDP clients: netcode handshakes and encryption on one socket, and a renet connection for each.

mod connection;
mod endpoint;
mod handshake;
mod packet;
mod shard;
mod socket;

pub use self::{
    connection::UdpConnection,
    endpoint::{UdpEndpoint, UdpEvent, UdpPeer},
    socket::{UdpServerSocket, bind_udp},
};
