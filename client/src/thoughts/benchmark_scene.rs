//! The Thoughts benchmark scene: stationary players and a fixed camera path.

use bevy::{diagnostic::FrameCount, prelude::*};
use thoughts_common::{
    player::PlayerId,
    thoughts::{BOUNDARY, Shape, Tint},
};
use thoughts_net::Pose;

use super::{
    camera::{self, OrbitCamera},
    scene,
};
use crate::{
    benchmark_scene::{get_loop_angle, get_scatter_position},
    schedule::ClientSystems,
};

/// Spawns `player_count` players without a server, and moves the camera every frame.
pub(crate) fn plugin(player_count: u32) -> impl Plugin {
    move |app: &mut App| {
        app.add_plugins((camera::plugin, scene::plugin));
        app.world_mut().spawn_batch((0..player_count).map(create_player));
        app.add_systems(Update, move_camera.in_set(ClientSystems::Input));
    }
}

fn create_player(index: u32) -> (PlayerId, Pose, Tint, Shape) {
    let point = get_scatter_position(index);
    let pose = Pose { position: (point * 2.0 - 1.0) * BOUNDARY, presence: 1.0 };
    let tint = Tint::new([point.x, point.y, 0.6]).expect("scatter coordinates are in 0..1");
    (PlayerId::new(index), pose, tint, Shape::ALL[index as usize % Shape::ALL.len()])
}

/// Circles the center of the floor while turning in the opposite direction, so that the views face
/// both inward and outward.
fn move_camera(frame_count: Res<FrameCount>, mut orbit: ResMut<OrbitCamera>) {
    let angle = get_loop_angle(&frame_count);
    *orbit = OrbitCamera::default();
    orbit.center = Vec2::from_angle(angle) * BOUNDARY / 2.0;
    orbit.turn(-angle);
}
