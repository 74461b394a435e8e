//! The order of the client's systems within a frame.

use bevy::prelude::*;
use thoughts_net::NetSystems;

/// The stages of a frame, in order. They run in [`Update`].
#[derive(SystemSet, Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum ClientSystems {
    /// Converts keyboard and mouse state to `LocalInput`. The netcode runs next.
    Input,
    /// Writes the camera and the entities to the tracer's `Scene`.
    Compose,
    /// Updates the HUD.
    Hud,
}

/// Orders the [`ClientSystems`] around the netcode's systems.
pub fn schedule_plugin(app: &mut App) {
    use ClientSystems::{Compose, Hud, Input};
    app.configure_sets(Update, (Input, NetSystems::Advance, Compose, Hud).chain());
}
