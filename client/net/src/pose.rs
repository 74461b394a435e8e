//! The netcode's output for a renderer, and the fade as entities enter and leave the view.

use bevy_app::prelude::*;
use bevy_ecs::prelude::*;
use bevy_math::Vec2;
use bevy_time::{Real, Time};
use thoughts_protocol::interpolation::FADE_DURATION;

use crate::schedule::NetSystems;

pub(crate) fn plugin(app: &mut App) {
    app.add_systems(Update, update_fades.in_set(NetSystems::Advance));
}

/// How to draw an entity in this frame.
#[derive(Component, Clone, Copy, Debug, PartialEq)]
pub struct Pose {
    /// Position in world units: predicted for the local player, and otherwise interpolated.
    pub position: Vec2,
    /// In `0.0..=1.0`. It rises over [`FADE_DURATION`] seconds after the entity enters the view,
    /// and falls at the same rate after it leaves.
    pub presence: f32,
}

/// Marks an entity that is no longer replicated. It is despawned once it has faded out.
#[derive(Component)]
pub(crate) struct FadingOut;

pub(crate) fn update_fades(
    mut commands: Commands,
    mut poses: Query<(Entity, &mut Pose, Has<FadingOut>)>,
    time: Res<Time<Real>>,
) {
    let amount = time.delta_secs() / FADE_DURATION;
    for (entity, mut pose, is_fading_out) in &mut poses {
        let change = if is_fading_out { -amount } else { amount };
        pose.presence = (pose.presence + change).clamp(0.0, 1.0);
        if is_fading_out && pose.presence == 0.0 {
            commands.entity(entity).despawn();
        }
    }
}
