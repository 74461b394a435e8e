//! The stages of the pipeline, as system sets.

use bevy_app::prelude::*;
use bevy_ecs::prelude::*;

/// The stages of one update, in the order in which they run.
#[derive(SystemSet, Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum ServerSystems {
    /// Turns transport events into connections and validated input. In [`PreUpdate`].
    Receive,
    /// The games' rules: in [`FixedUpdate`] for each tick, then in [`Update`].
    Simulate,
    /// Writes [`Joined`](crate::Joined), [`Moved`](crate::Moved) and the other change messages. In
    /// [`PostUpdate`].
    ChangeDetection,
    /// Interest management: decides which changes each client is sent. In [`PostUpdate`].
    Interest,
    /// Encodes the changes and passes them to the transports. In [`PostUpdate`].
    Send,
}

pub(super) fn plugin(app: &mut App) {
    use ServerSystems::*;
    app.configure_sets(PreUpdate, Receive)
        .configure_sets(FixedUpdate, Simulate)
        .configure_sets(Update, Simulate)
        .configure_sets(PostUpdate, (ChangeDetection, Interest, Send).chain());
}
