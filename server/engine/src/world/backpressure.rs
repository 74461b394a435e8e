//! Backpressure: what the Receive and Send stages know about the bridge, for interest management.

use bevy_ecs::prelude::*;

/// Marks a connection that is reading too slowly. It is sent nothing until it has caught up, and
/// then only the difference between what it knows and the room's current state.
#[derive(Component)]
#[component(storage = "SparseSet")]
pub(crate) struct Backpressured;

/// The state of the exchange with the bridge thread.
#[derive(Resource, Default)]
pub(crate) struct BridgeState {
    /// Whether an inbound batch has arrived since the last outbound batch was sent.
    pub(crate) awaits_response: bool,
    /// Whether the last outbound batch is still unsent. Every connection is then backpressured.
    pub(crate) is_channel_full: bool,
}
