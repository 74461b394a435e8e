//! The pinhole camera that maps between pixels and rays.

use bevy_math::{Vec2, Vec3};

/// The tangent of half the vertical field of view, which is about 55°.
pub const TAN_HALF_FOV: f32 = 0.52;

/// Tangent of the angle by which the camera pitches up from its focus, to keep the horizon in view.
pub const TAN_PITCH_OFFSET: f32 = 0.24;

/// [`TAN_HALF_FOV`] of the overhead camera. A narrow field of view limits perspective distortion.
pub const OVERHEAD_TAN_HALF_FOV: f32 = 0.3;

/// A pinhole camera with no roll.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct PinholeCamera {
    /// Camera position in world units: the origin of every primary ray.
    pub eye: Vec3,
    /// Unit vector through the center of the image.
    pub forward: Vec3,
    /// Unit vector towards the right of the image.
    pub right: Vec3,
    /// Unit vector towards the top of the image.
    pub up: Vec3,
    /// Image size in pixels.
    pub viewport: Vec2,
    /// The tangent of half the vertical field of view.
    pub tan_half_fov: f32,
}

impl PinholeCamera {
    /// Creates the Thoughts camera at `eye`, pitched up from `focus` by [`TAN_PITCH_OFFSET`].
    pub fn new(eye: Vec3, focus: Vec3, viewport: Vec2) -> Self {
        Self::looking_at(eye, focus, viewport, TAN_PITCH_OFFSET, TAN_HALF_FOV)
    }

    /// Creates the space camera at `eye`, with `focus` at the center of the image.
    pub fn overhead(eye: Vec3, focus: Vec3, viewport: Vec2) -> Self {
        Self::looking_at(eye, focus, viewport, 0.0, OVERHEAD_TAN_HALF_FOV)
    }

    fn looking_at(
        eye: Vec3,
        focus: Vec3,
        viewport: Vec2,
        tan_pitch: f32,
        tan_half_fov: f32,
    ) -> Self {
        let to_focus = (focus - eye).normalize_or(Vec3::NEG_Z);
        let right = to_focus.cross(Vec3::Y).normalize_or(Vec3::X);
        let forward = (to_focus + tan_pitch * right.cross(to_focus)).normalize();
        Self { eye, forward, right, up: right.cross(forward), viewport, tan_half_fov }
    }

    /// Pixel width in world units, at distance 1 from the eye.
    pub fn pixel_size(&self) -> f32 {
        2.0 * self.tan_half_fov / self.viewport.y
    }

    /// Projects `point` to pixels from the top left. Returns `None` if it is behind the camera.
    pub fn project(&self, point: Vec3) -> Option<Vec2> {
        let offset = point - self.eye;
        let depth = offset.dot(self.forward);
        let lateral_offset = Vec2::new(offset.dot(self.right), -offset.dot(self.up));
        (depth > f32::EPSILON)
            .then(|| self.viewport / 2.0 + lateral_offset / (depth * self.pixel_size()))
    }
}
