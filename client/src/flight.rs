//! The controls, camera and scene shared by ships and the arena.

pub(crate) mod controls;

mod camera;
mod scene;

use std::f32::consts::TAU;

use bevy::prelude::*;
use thoughts_common::{player::PlayerId, ships::Velocity};
use thoughts_net::Pose;
use thoughts_tracer::host::{FLIGHT_PLANE_HEIGHT, SPACE_SCALE};

pub(crate) use self::{camera::CameraFraming, scene::WorldBounds};
use crate::hud::{HudConfig, KeyHint};

pub(crate) const TURN_KEY_HINT: KeyHint = KeyHint { keys: "A D", action: "turn" };
pub(crate) const SPEED_KEY_HINT: KeyHint = KeyHint { keys: "W S", action: "speed" };

/// Renders the [`WorldBounds`] and every entity that has a [`Pose`] and a [`Velocity`].
pub(crate) fn scene_plugin(app: &mut App) {
    app.add_plugins((camera::plugin, scene::plugin));
}

/// Returns the HUD configuration of a flight game. `minimap_bounds` is in game units.
pub(crate) fn create_hud_config(key_hints: &'static [KeyHint], minimap_bounds: Rect) -> HudConfig {
    HudConfig {
        key_hints,
        minimap_bounds,
        world_scale: SPACE_SCALE,
        name_tag_height: FLIGHT_PLANE_HEIGHT,
    }
}

/// Returns a benchmark entity at `position`. `index` determines its id, color and heading.
pub(crate) fn create_stationary_entity(index: u32, position: Vec2) -> (PlayerId, Pose, Velocity) {
    let id = PlayerId::new(index);
    (id, Pose { position, presence: 1.0 }, Velocity(Vec2::from_angle(TAU * id.fraction())))
}
