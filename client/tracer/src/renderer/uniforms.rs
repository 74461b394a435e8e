//! The uniform blocks. Each must match the layout of the WGSL struct of the same name.

use bevy::{prelude::*, render::render_resource::ShaderType};

use super::scene::Scene;
use crate::host::{FLIGHT_PLANE_HEIGHT, MAX_BLACK_HOLES, SpaceScene, wrap_shader_time};

/// Declared and documented in `camera.wgsl`.
#[derive(ShaderType, Clone)]
pub(super) struct ViewUniforms {
    eye: Vec3,
    time: f32,
    forward: Vec3,
    pixel_size: f32,
    right: Vec3,
    lightning_intensity: f32,
    up: Vec3,
    grid_resolution: f32,
    viewport: Vec2,
}

impl ViewUniforms {
    /// `viewport` is in pixels. The eye is stored relative to `grid_origin`, a world X and Z.
    pub(super) fn new(
        scene: &Scene,
        viewport: Vec2,
        grid_origin: Vec2,
        grid_resolution: u32,
    ) -> Self {
        let camera = scene.get_camera(viewport);
        Self {
            eye: camera.eye - Vec3::new(grid_origin.x, 0.0, grid_origin.y),
            time: wrap_shader_time(scene.time),
            forward: camera.forward,
            pixel_size: camera.pixel_size(),
            right: camera.right,
            lightning_intensity: if scene.has_lightning { 1.0 } else { 0.0 },
            up: camera.up,
            grid_resolution: grid_resolution as f32,
            viewport,
        }
    }
}

/// Declared and documented in `space/background.wgsl`.
#[derive(ShaderType, Clone, Default)]
pub(super) struct SpaceUniforms {
    bounds: Vec4,
    grid_origin: Vec2,
    hole_count: u32,
    holes: [Vec4; MAX_BLACK_HOLES],
}

impl SpaceUniforms {
    /// Positions are stored relative to `grid_origin`, a world X and Z.
    pub(super) fn new(space: &SpaceScene, grid_origin: Vec2) -> Self {
        let nearest = space.find_nearest_black_holes(grid_origin);
        let mut holes = [Vec4::ZERO; MAX_BLACK_HOLES];
        for (packed, hole) in holes.iter_mut().zip(&nearest) {
            let position = hole.position - grid_origin;
            *packed = Vec4::new(position.x, FLIGHT_PLANE_HEIGHT, position.y, hole.radius);
        }
        let (min, max) = (space.bounds.min - grid_origin, space.bounds.max - grid_origin);
        let bounds = Vec4::new(min.x, min.y, max.x, max.y);
        Self { bounds, grid_origin, hole_count: nearest.len() as u32, holes }
    }
}
