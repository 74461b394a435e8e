//! The output of interest management for one client.

use bevy_ecs::prelude::*;
use fixedbitset::FixedBitSet;
use thoughts_protocol::player::PlayerId;

/// What to send a client, as slots of its room's `SlotTable`. It is valid only in an update in which
/// it changed.
///
/// `removed`, `added` and the union of `moved` and `reshaped` are disjoint.
#[derive(Component, Default)]
pub(crate) struct ViewDiff {
    /// Only in a client's first diff: the entities that were in the room before it.
    pub(crate) initial: Option<Vec<usize>>,
    /// Entities that left while the client was backpressured. Their slots may have been reused.
    pub(crate) removed_earlier: Vec<PlayerId>,
    pub(crate) removed: FixedBitSet,
    /// In a large room, this and `initial` are ordered nearest first.
    pub(crate) added: Vec<usize>,
    pub(crate) moved: FixedBitSet,
    pub(crate) reshaped: FixedBitSet,
    pub(crate) has_room_state: bool,
    pub(crate) population: PopulationUpdate,
}

/// A change to the player count that a client shows.
#[derive(Clone, Copy, Default)]
pub(crate) enum PopulationUpdate {
    #[default]
    Unchanged,
    /// The view is truncated, and the room has this many players.
    Count(usize),
    /// The view holds the whole room again, so the client can count for itself.
    Cleared,
}
