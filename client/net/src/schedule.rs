//! The netcode's system sets.

use bevy_ecs::prelude::*;

/// The netcode's stages within a frame.
#[derive(SystemSet, Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum NetSystems {
    /// Applies the received snapshots to the world. In [`PreUpdate`](bevy_app::PreUpdate).
    Apply,
    /// Reads [`LocalInput`](crate::LocalInput) and writes every [`Pose`](crate::Pose). In
    /// [`Update`](bevy_app::Update).
    Advance,
}
