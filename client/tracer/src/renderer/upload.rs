//! The per-frame upload of the [`Scene`] to the GPU.

use bevy::{
    asset::{RenderAssetUsages, uuid_handle},
    prelude::*,
    render::render_resource::{Extent3d, TextureDimension, TextureFormat},
};

use super::{
    canvas::Canvas,
    material::{MATERIAL, ShaderVariant, TracerMaterial},
    scene::Scene,
    uniforms::{SpaceUniforms, ViewUniforms},
};
use crate::host::{DEFAULT_GRID_RESOLUTION, GRID_TEXTURE_WIDTH, UniformGrid};

const GRID_TEXTURE: Handle<Image> = uuid_handle!("b3e7a914-52cd-4f68-a0b9-1e84d6c7f325");

/// Number of solids or space objects in the last frame's grid, including those out of view.
#[derive(Resource, Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct TracedObjectCount(pub usize);

/// Grid cells per side. Defaults to [`DEFAULT_GRID_RESOLUTION`], and is clamped to `1..=256`.
///
/// With 1, every ray tests every object.
#[derive(Resource, Clone, Copy, Debug, PartialEq, Eq)]
pub struct GridResolution(pub u32);

impl Default for GridResolution {
    fn default() -> Self {
        Self(DEFAULT_GRID_RESOLUTION)
    }
}

pub(super) fn upload_scene(
    scene: Res<Scene>,
    resolution: Res<GridResolution>,
    canvas: Single<&Canvas>,
    mut object_count: ResMut<TracedObjectCount>,
    mut images: ResMut<Assets<Image>>,
    mut materials: ResMut<Assets<TracerMaterial>>,
) -> Result {
    let resolution = resolution.0.clamp(1, 256);
    // An arena can be much wider than the grid, so in a space scene the grid follows the camera.
    let grid_origin = if scene.space.is_some() { scene.focus.xz() } else { Vec2::ZERO };
    let (variant, grid, space) = match &scene.space {
        None => (
            ShaderVariant::Thoughts,
            UniformGrid::from_solids(&scene.solids, resolution),
            default(),
        ),
        Some(space) => (
            ShaderVariant::Space,
            space.build_grid(grid_origin, resolution),
            SpaceUniforms::new(space, grid_origin),
        ),
    };
    object_count.set_if_neq(TracedObjectCount(grid.object_count));
    images.insert(&GRID_TEXTURE, create_grid_texture(&grid))?;

    let view = ViewUniforms::new(&scene, canvas.size.as_vec2(), grid_origin, resolution);
    materials.insert(&MATERIAL, TracerMaterial { view, grid: GRID_TEXTURE, space, variant })?;
    Ok(())
}

fn create_grid_texture(grid: &UniformGrid) -> Image {
    let size = Extent3d {
        width: GRID_TEXTURE_WIDTH as u32,
        height: (grid.texels.len() / GRID_TEXTURE_WIDTH) as u32,
        ..default()
    };
    let words: Vec<_> = grid.texels.as_flattened().iter().map(|word| word.to_le_bytes()).collect();
    let usage = RenderAssetUsages::default();
    Image::new(size, TextureDimension::D2, words.into_flattened(), TextureFormat::Rgba32Uint, usage)
}
