//! The bounded channels between the bridge thread and the App.
//!
//! A test can hold the [`BridgeEndpoint`] itself, and so drive the App with no sockets.

mod batch;
mod frames;

use crossbeam_channel::{Receiver, Sender, TrySendError, bounded};
use thoughts_protocol::disconnect::Disconnect;

pub use self::{
    batch::{ByteRange, OutboundBatch},
    frames::Frames,
};
use crate::admission::JoinRequest;

/// The capacity of the inbound channel. When it is full the bridge blocks, and TCP flow control
/// slows the clients.
const INBOUND_CAPACITY: usize = 8;

/// The capacity of the outbound channel. When it is full the App treats every socket as
/// backpressured.
const OUTBOUND_CAPACITY: usize = 4;

/// The number of cleared outbound batches that are kept for reuse.
const RECYCLE_CAPACITY: usize = 2;

/// Identifies one WebSocket. Ids are never reused.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct SocketId(pub usize);

/// The events of one bridge cycle, in order. The App responds with an [`OutboundBatch`].
pub type InboundBatch = Vec<(SocketId, SocketEvent)>;

/// An event on one WebSocket.
#[derive(Debug)]
pub enum SocketEvent {
    /// The socket was admitted to a room.
    Opened(JoinRequest),
    /// A text message arrived.
    Text(String),
    /// A binary message arrived.
    Binary,
    /// The client has answered a ping one ping interval after it connected. So it has received its
    /// first messages, and has had time to store its resume secret.
    Established,
    /// The client is reading too slowly: its socket has a backlog, or its send window is full.
    Backpressured,
    /// The client can be sent more again.
    Drained,
    /// The socket has begun to close. This is its last event.
    Closed(Disconnect),
}

/// The App's endpoint. Dropping it shuts the bridge down.
pub struct AppEndpoint {
    /// Events from the bridge.
    pub inbound: Receiver<InboundBatch>,
    outbound: Sender<OutboundBatch>,
    recycled: Receiver<OutboundBatch>,
    /// Declared after `outbound`, so that the bridge finds that channel closed when this is dropped.
    waker: Waker,
}

impl AppEndpoint {
    /// Sends `batch` to the bridge, and replaces it with an empty one.
    ///
    /// Returns `false`, and leaves `batch` unchanged, if the channel is full.
    pub fn try_send(&self, batch: &mut OutboundBatch) -> bool {
        let is_sent = match self.outbound.try_send(std::mem::take(batch)) {
            Err(TrySendError::Full(unsent)) => {
                *batch = unsent;
                false
            }
            // If the bridge thread has ended, the runtime stops the App.
            Ok(()) | Err(TrySendError::Disconnected(_)) => {
                *batch = self.recycled.try_recv().unwrap_or_default();
                true
            }
        };
        self.waker.wake();
        is_sent
    }
}

/// Wakes the bridge on request, and when it is dropped.
struct Waker(Box<dyn Fn() + Send + Sync>);

impl Waker {
    fn wake(&self) {
        (self.0)();
    }
}

impl Drop for Waker {
    fn drop(&mut self) {
        self.wake();
    }
}

/// The bridge's endpoint.
pub struct BridgeEndpoint {
    /// Events to the App.
    pub inbound: Sender<InboundBatch>,
    /// Output from the App.
    pub outbound: Receiver<OutboundBatch>,
    recycled: Sender<OutboundBatch>,
}

impl BridgeEndpoint {
    /// Returns a batch's buffers to the App for reuse, which avoids page faults.
    pub(crate) fn recycle(&self, batch: OutboundBatch) {
        if let Some(cleared) = batch.into_cleared() {
            _ = self.recycled.try_send(cleared);
        }
    }
}

/// Creates both endpoints. `wake_bridge` is called after each send, and when the App's is dropped.
pub fn create_endpoints(
    wake_bridge: impl Fn() + Send + Sync + 'static,
) -> (AppEndpoint, BridgeEndpoint) {
    let (inbound_sender, inbound) = bounded(INBOUND_CAPACITY);
    let (outbound_sender, outbound) = bounded(OUTBOUND_CAPACITY);
    let (recycled_sender, recycled) = bounded(RECYCLE_CAPACITY);
    let waker = Waker(Box::new(wake_bridge));
    (
        AppEndpoint { inbound, outbound: outbound_sender, recycled, waker },
        BridgeEndpoint { inbound: inbound_sender, outbound, recycled: recycled_sender },
    )
}
