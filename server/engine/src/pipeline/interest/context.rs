//! The inputs of a view's update.

use std::num::NonZeroUsize;

use crate::overload::OverloadLevel;

/// The settings of one view. They never change.
#[derive(Clone, Copy, Default)]
pub(super) struct ViewOptions {
    /// The maximum number of entities in the view. With `None`, every entity is sent at full rate.
    pub(super) size: Option<NonZeroUsize>,
    /// How much nearer, in world units, an entity must be to replace another.
    pub(super) hysteresis: f32,
    /// Whether the client's own player is in the view.
    pub(super) echoes: bool,
    /// Whether a non-player entity that spawns nearby triggers a rebuild.
    pub(super) reveals_nearby_spawns: bool,
}

/// The conditions of one update, for one client.
#[derive(Clone, Copy)]
pub(super) struct UpdateContext {
    /// Seconds on the client's own clock.
    pub(super) time: f64,
    /// Whether changes must wait, because the bridge is busy or the server is shedding load.
    pub(super) is_deferred: bool,
    pub(super) overload_level: OverloadLevel,
}

impl UpdateContext {
    pub(super) fn is_overloaded(self) -> bool {
        self.overload_level != OverloadLevel::None
    }
}
