//! The App's endpoints of the two transports. The runtime inserts them, or a test does.

use bevy_ecs::prelude::*;
use thoughts_protocol::udp::DatagramSocket;
use thoughts_transport::{channel::AppEndpoint, udp::UdpEndpoint};

use super::ConnectionRef;

/// The channel to the bridge thread. The App cannot update without this resource.
#[derive(Resource)]
pub struct BridgeChannel(pub AppEndpoint);

/// The UDP endpoint. Without this resource, the App serves only WebSockets.
#[derive(Resource)]
pub struct UdpServer(pub(crate) UdpEndpoint<ConnectionRef>);

impl UdpServer {
    /// Serves on `socket`, with a new random key.
    pub fn new(socket: impl DatagramSocket + 'static) -> Self {
        Self(UdpEndpoint::new(socket))
    }

    /// The number of datagrams that were truncated, malformed or from unknown addresses.
    pub fn dropped_datagrams(&self) -> u64 {
        self.0.dropped_datagrams()
    }
}
