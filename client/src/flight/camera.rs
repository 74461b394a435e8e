//! The overhead camera. The game's Y axis points down the screen.

use bevy::prelude::*;
use thoughts_tracer::{
    Scene, TracerView,
    host::{FLIGHT_PLANE_HEIGHT, OVERHEAD_TAN_HALF_FOV, SPACE_SCALE},
};

use crate::schedule::ClientSystems;

/// Angle from the vertical, in radians: enough to show depth without affecting aim.
const TILT_ANGLE: f32 = 0.33;

/// Positions the scene's camera from the [`CameraFraming`].
pub(super) fn plugin(app: &mut App) {
    app.init_resource::<CameraFraming>()
        .add_systems(Update, update_camera.in_set(ClientSystems::Compose));
}

/// The square that must be in view at any aspect ratio, in game units.
#[derive(Resource, Clone, Copy, Debug, PartialEq)]
pub(crate) struct CameraFraming {
    /// Center of the square.
    pub(crate) center: Vec2,
    /// Half of its side length. Defaults to 0.5.
    pub(crate) half_extent: f32,
}

impl Default for CameraFraming {
    fn default() -> Self {
        Self { center: Vec2::ZERO, half_extent: 0.5 }
    }
}

fn update_camera(
    framing: Res<CameraFraming>,
    view: Option<Single<&Camera, With<TracerView>>>,
    mut scene: ResMut<Scene>,
) {
    let size = view.and_then(|camera| camera.logical_viewport_size()).unwrap_or(Vec2::ONE);
    let (sin, cos) = ops::sin_cos(TILT_ANGLE);
    // The edge nearest to the camera projects the largest, so it sets the distance.
    let fit_factor = cos.max(size.y / size.x.max(1.0));
    let distance = framing.half_extent * SPACE_SCALE * (sin + fit_factor / OVERHEAD_TAN_HALF_FOV);
    let center = framing.center * SPACE_SCALE;
    scene.focus = Vec3::new(center.x, FLIGHT_PLANE_HEIGHT, center.y);
    scene.eye = scene.focus + distance * Vec3::new(0.0, cos, sin);
}
