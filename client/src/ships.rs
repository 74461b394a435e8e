//! The ships game: a fixed unit square that is entirely in view.

use bevy::prelude::*;

use crate::{
    benchmark_scene::get_scatter_position,
    flight::{self, CameraFraming, WorldBounds, create_stationary_entity},
    hud::KeyHint,
};

const BOUNDS: Rect = Rect { min: Vec2::ZERO, max: Vec2::ONE };

/// [`BOUNDS`] with a margin of 0.03 game units.
const FRAMING: CameraFraming = CameraFraming { center: Vec2::splat(0.5), half_extent: 0.53 };

const KEY_HINTS: &[KeyHint] = &[flight::TURN_KEY_HINT, flight::SPEED_KEY_HINT];

/// Adds the controls, camera and scene of the ships game.
pub fn ships_plugin(app: &mut App) {
    app.add_plugins((scene_plugin, flight::controls::plugin));
    app.insert_resource(flight::create_hud_config(KEY_HINTS, BOUNDS));
}

/// Spawns the benchmark scene: `ship_count` stationary ships, without a server.
pub(crate) fn benchmark_scene_plugin(ship_count: u32) -> impl Plugin {
    move |app: &mut App| {
        app.add_plugins(scene_plugin);
        let create_ship = |index| create_stationary_entity(index, get_scatter_position(index));
        app.world_mut().spawn_batch((0..ship_count).map(create_ship));
    }
}

fn scene_plugin(app: &mut App) {
    app.add_plugins(flight::scene_plugin)
        .insert_resource(WorldBounds(BOUNDS))
        .insert_resource(FRAMING);
}
