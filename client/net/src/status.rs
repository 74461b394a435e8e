//! The connection's observable state.

use std::time::Duration;

use bevy_ecs::prelude::*;

use crate::error::ConnectionError;

/// The state of the connection.
#[derive(Resource, Clone, Debug, Default, PartialEq, Eq)]
pub enum ConnectionStatus {
    /// The first attempt is in progress.
    #[default]
    Connecting,
    /// The current connection has received a snapshot.
    Playing,
    /// The last attempt or connection failed, and the client will reconnect.
    Retrying(ConnectionError),
    /// The connection has ended, and the client will not reconnect.
    Ended(ConnectionError),
}

/// Measurements of the current connection. Each is 0 until it has been measured.
#[derive(Resource, Clone, Copy, Debug, Default)]
pub struct NetworkStats {
    /// The smoothed round-trip time (RTT), from sending an input to receiving the snapshot that
    /// acknowledges it. It includes the wait for the server's next tick.
    pub round_trip: Duration,
    /// The number of players in the room, including those outside the client's view.
    pub population: u32,
}

/// Triggered when a connection or an attempt ends. All replicated state is then stale.
#[derive(Event)]
pub(crate) struct ConnectionEnded;
