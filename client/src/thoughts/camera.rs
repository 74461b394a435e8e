//! The camera that orbits the local player.

use std::f32::consts::TAU;

use bevy::prelude::*;
use thoughts_net::{LocalPlayer, Pose};
use thoughts_tracer::{
    Scene,
    host::{ORBIT_BASE_HEIGHT, ORBIT_DISTANCE, ORBIT_FOCUS_HEIGHT, ORBIT_SLOPE},
};

use crate::schedule::ClientSystems;

/// Positions the scene's camera from the [`OrbitCamera`].
pub(super) fn plugin(app: &mut App) {
    app.init_resource::<OrbitCamera>();
    app.add_systems(
        Update,
        (follow_local_player, update_camera).chain().in_set(ClientSystems::Compose),
    );
}

/// The camera's position relative to the point that it orbits.
#[derive(Resource, Clone, Copy, Debug, PartialEq)]
pub(super) struct OrbitCamera {
    /// World X and Z of that point. Unchanged while there is no local player.
    pub(super) center: Vec2,
    /// Yaw in radians, clockwise from -Z.
    yaw: f32,
    /// Horizontal distance from `center`, within [`ORBIT_DISTANCE`].
    distance: f32,
    /// Height gained per unit of `distance`, within [`ORBIT_SLOPE`].
    slope: f32,
}

impl Default for OrbitCamera {
    fn default() -> Self {
        Self {
            center: Vec2::ZERO,
            yaw: 0.0,
            distance: ORBIT_DISTANCE.initial,
            slope: ORBIT_SLOPE.initial,
        }
    }
}

impl OrbitCamera {
    /// Turns the view right by `angle` radians.
    pub(super) fn turn(&mut self, angle: f32) {
        self.yaw = (self.yaw + angle).rem_euclid(TAU);
    }

    /// Zooms in: divides the distance by e to the power of `amount`.
    pub(super) fn zoom(&mut self, amount: f32) {
        self.distance = ORBIT_DISTANCE.clamp(self.distance * ops::exp(-amount));
    }

    /// Adds `slope` to the camera's slope. A positive value looks down more steeply.
    pub(super) fn tilt(&mut self, slope: f32) {
        self.slope = ORBIT_SLOPE.clamp(self.slope + slope);
    }

    /// Unit vector in X and Z that points up the screen.
    pub(super) fn forward(&self) -> Vec2 {
        Vec2::from_angle(self.yaw).rotate(Vec2::NEG_Y)
    }

    /// Unit vector in X and Z that points right on the screen.
    pub(super) fn right(&self) -> Vec2 {
        self.forward().perp()
    }
}

fn follow_local_player(
    local_player: Single<&Pose, With<LocalPlayer>>,
    mut orbit: ResMut<OrbitCamera>,
    mut is_initialized: Local<bool>,
) {
    orbit.center = local_player.position;
    // Initially face the center of the floor, where the remote players are.
    if !*is_initialized {
        *is_initialized = true;
        orbit.yaw = ops::atan2(-local_player.position.x, local_player.position.y);
    }
}

fn update_camera(orbit: Res<OrbitCamera>, mut scene: ResMut<Scene>) {
    let eye_position = orbit.center - orbit.forward() * orbit.distance;
    scene.eye =
        Vec3::new(eye_position.x, ORBIT_BASE_HEIGHT + orbit.slope * orbit.distance, eye_position.y);
    scene.focus = Vec3::new(orbit.center.x, ORBIT_FOCUS_HEIGHT, orbit.center.y);
}
