//! Requests to the App from the HTTP thread and the runtime, as opposed to transport events.

use bevy_ecs::prelude::*;
use crossbeam_channel::{Receiver, Sender, bounded};
use renetcode::ConnectToken;
use thoughts_protocol::{disconnect::Disconnect, room::RoomKey};
use thoughts_transport::admission::{ConnectionPermit, JoinRequest};
use tokio::sync::oneshot;

use crate::monitoring::StatusRequest;

/// The capacity of the control channel. When it is full, senders wait.
const CAPACITY: usize = 16;

/// A request that wakes the App.
pub enum ControlRequest {
    /// Issue a connect token to a UDP client.
    IssueToken(IssueTokenRequest),
    /// Report the server's status to the admin listener.
    Status(StatusRequest),
    /// End every session in this room: it was evicted, or another cluster member now owns it.
    CloseRoom(RoomKey, Disconnect),
    /// Shut down cleanly.
    Stop,
    /// Shut down with a failure, because a thread that the server needs has ended.
    ThreadEnded,
}

/// A request for a connect token, from a client that has been admitted.
pub struct IssueTokenRequest {
    /// What the client asked for.
    pub join: JoinRequest,
    /// Held until the client disconnects or its token expires.
    pub permit: Option<ConnectionPermit>,
    /// Receives the token.
    pub reply: oneshot::Sender<ConnectToken>,
}

/// The bounded channel of [`ControlRequest`]s.
#[derive(Resource)]
pub struct ControlChannel {
    /// Clone it to send requests from another thread.
    pub sender: Sender<ControlRequest>,
    pub(crate) receiver: Receiver<ControlRequest>,
}

impl Default for ControlChannel {
    fn default() -> Self {
        let (sender, receiver) = bounded(CAPACITY);
        Self { sender, receiver }
    }
}
