//! The input of the ray tracer: the camera, the time and the objects.

use bevy::prelude::*;

use crate::host::{PinholeCamera, Solid, SpaceScene};

/// The frame to render, in world units. Y is up, and the floor is at Y = 0.
#[derive(Resource, Clone, Debug)]
pub struct Scene {
    /// Camera position. Its Y must be positive.
    pub eye: Vec3,
    /// The point that the camera tracks. In Thoughts it is below the image center, to show the sky.
    pub focus: Vec3,
    /// Animation time in seconds, from any epoch. Drives the bounce, the clouds and the lightning.
    pub time: f64,
    /// Whether lightning is rendered. Defaults to `true`.
    pub has_lightning: bool,
    /// The Thoughts players. Where they exceed the grid's density limits, earlier ones are kept, so
    /// put the local player first.
    pub solids: Vec<Solid>,
    /// The scene of ships or the arena. If set, it is rendered instead of the Thoughts scene.
    pub space: Option<SpaceScene>,
}

impl Default for Scene {
    fn default() -> Self {
        Self {
            eye: Vec3::new(0.0, 5.0, 7.0),
            focus: Vec3::Y,
            time: 0.0,
            has_lightning: true,
            solids: Vec::new(),
            space: None,
        }
    }
}

impl Scene {
    /// Projects `point` to pixels from the top left of an image of `viewport` pixels.
    ///
    /// Returns `None` if it is behind the camera. The result may lie outside the image.
    pub fn project(&self, point: Vec3, viewport: Vec2) -> Option<Vec2> {
        self.get_camera(viewport).project(point)
    }

    pub(super) fn get_camera(&self, viewport: Vec2) -> PinholeCamera {
        match self.space {
            Some(_) => PinholeCamera::overhead(self.eye, self.focus, viewport),
            None => PinholeCamera::new(self.eye, self.focus, viewport),
        }
    }
}
