//! The arena's benchmark scene: a static arena, with a camera that circles the central black hole.

use bevy::{diagnostic::FrameCount, prelude::*};
use thoughts_common::arena::{Attributes, INITIAL_MASS, Kind};

use crate::{
    benchmark_scene::{get_loop_angle, get_scatter_position},
    flight::{self, CameraFraming, WorldBounds, create_stationary_entity},
    schedule::ClientSystems,
};

// These approximate the server's layout. Lengths are in game units.
const HALF_EXTENT_PER_SQRT_SHIP: f32 = 0.3;
const MIN_HALF_EXTENT: f32 = 0.9;
const MAX_HALF_EXTENT: f32 = 40.0;
const PELLETS_PER_UNIT_AREA: f32 = 14.0;
const HOLE_SPACING: f32 = 1.1;

/// Radius of the camera's path, in game units.
const CAMERA_PATH_RADIUS: f32 = 0.4;

/// Spawns an arena of `ship_count` ships without a server, and moves the camera every frame.
pub(crate) fn plugin(ship_count: u32) -> impl Plugin {
    move |app: &mut App| {
        let half_extent = (HALF_EXTENT_PER_SQRT_SHIP * (ship_count as f32).sqrt())
            .clamp(MIN_HALF_EXTENT, MAX_HALF_EXTENT);
        let bounds = Rect::from_center_half_size(Vec2::ZERO, Vec2::splat(half_extent));
        app.add_plugins(flight::scene_plugin)
            .insert_resource(WorldBounds(bounds))
            .add_systems(Update, move_camera.in_set(ClientSystems::Input));
        spawn_ships_and_pellets(app.world_mut(), ship_count, half_extent);
        spawn_black_holes(app.world_mut(), half_extent);
    }
}

fn spawn_ships_and_pellets(world: &mut World, ship_count: u32, half_extent: f32) {
    let pellet_count = (PELLETS_PER_UNIT_AREA * 4.0 * half_extent * half_extent) as u32;
    world.spawn_batch((0..ship_count + pellet_count).map(|index| {
        let attributes = if index < ship_count {
            Attributes { mass: INITIAL_MASS * (1 + index % 4) as u16, ..Attributes::of(Kind::Ship) }
        } else {
            Attributes::of(Kind::Pellet)
        };
        let position = (get_scatter_position(index) * 2.0 - 1.0) * half_extent;
        (create_stationary_entity(index, position), attributes)
    }));
}

fn spawn_black_holes(world: &mut World, half_extent: f32) {
    let max_index = (half_extent / HOLE_SPACING) as i32;
    for x in -max_index..=max_index {
        for y in -max_index..=max_index {
            let position = IVec2::new(x, y).as_vec2() * HOLE_SPACING;
            world.spawn((create_stationary_entity(0, position), Attributes::of(Kind::Hole)));
        }
    }
}

fn move_camera(frame_count: Res<FrameCount>, mut framing: ResMut<CameraFraming>) {
    framing.center = Vec2::from_angle(get_loop_angle(&frame_count)) * CAMERA_PATH_RADIUS;
}
