//! The arena: resizing bounds, a camera that follows the local player, and the scoreboard.

pub(crate) mod benchmark_scene;

mod scoreboard;

use bevy::prelude::*;
use thoughts_common::{
    arena::{Attributes, replica::ArenaEntity},
    ships::RADIUS,
};
use thoughts_net::{LocalPlayer, NetSystems, Pose, RoomState};

pub use self::scoreboard::RespawnPanel;
use crate::{
    flight::{self, CameraFraming, WorldBounds},
    hud::{HudConfig, KeyHint},
    schedule::ClientSystems,
};

/// Half-extent of the view around a ship of the initial size, in game units.
const BASE_VIEW_HALF_EXTENT: f32 = 0.42;

/// The view's half-extent is proportional to the ship's radius raised to this power.
const VIEW_GROWTH_EXPONENT: f32 = 0.35;

/// Exponential decay rate of the camera's position error, per second.
const FOLLOW_DECAY_RATE: f32 = 12.0;

/// Exponential decay rate of the camera's zoom error, per second.
const ZOOM_DECAY_RATE: f32 = 2.0;

/// Maximum half-extent of the minimap, in game units. The server replicates little beyond it.
const MAX_MINIMAP_HALF_EXTENT: f32 = 2.5;

const KEY_HINTS: &[KeyHint] =
    &[flight::TURN_KEY_HINT, flight::SPEED_KEY_HINT, KeyHint { keys: "Space", action: "fire" }];

/// Adds the arena's controls, camera, scene and scoreboard.
pub fn arena_plugin(app: &mut App) {
    app.add_plugins((flight::scene_plugin, flight::controls::plugin, scoreboard::plugin));
    let minimap_bounds = Rect::from_center_half_size(Vec2::ZERO, Vec2::ONE);
    app.insert_resource(flight::create_hud_config(KEY_HINTS, minimap_bounds));
    let systems = (follow_local_player, update_bounds).chain();
    app.add_systems(Update, systems.after(NetSystems::Advance).before(ClientSystems::Compose));
}

fn follow_local_player(
    local_player: Single<(&Pose, &Attributes), With<LocalPlayer>>,
    time: Res<Time>,
    mut framing: ResMut<CameraFraming>,
    mut is_initialized: Local<bool>,
) {
    let (pose, attributes) = *local_player;
    let relative_radius = (attributes.radius() / RADIUS).max(1.0);
    let half_extent = BASE_VIEW_HALF_EXTENT * ops::powf(relative_radius, VIEW_GROWTH_EXPONENT);
    if *is_initialized {
        framing.center.smooth_nudge(&pose.position, FOLLOW_DECAY_RATE, time.delta_secs());
        framing.half_extent.smooth_nudge(&half_extent, ZOOM_DECAY_RATE, time.delta_secs());
    } else {
        *framing = CameraFraming { center: pose.position, half_extent };
        *is_initialized = true;
    }
}

fn update_bounds(
    standings: Res<RoomState<ArenaEntity>>,
    framing: Res<CameraFraming>,
    mut bounds: ResMut<WorldBounds>,
    mut hud_config: ResMut<HudConfig>,
) {
    let half_extent = standings.0.half_extent();
    // The half-extent is 0 until the first room state arrives.
    if half_extent > 0.0 {
        bounds.0 = Rect::from_center_half_size(Vec2::ZERO, Vec2::splat(half_extent));
        let minimap_half_size = Vec2::splat(half_extent.min(MAX_MINIMAP_HALF_EXTENT));
        let max_offset = half_extent - minimap_half_size;
        let minimap_center = framing.center.clamp(-max_offset, max_offset);
        hud_config.minimap_bounds = Rect::from_center_half_size(minimap_center, minimap_half_size);
    }
}
