//! The players of Thoughts as the shader draws them, and their texel encoding.

use bevy_math::Vec2;
use thoughts_common::thoughts::Shape;

use super::grid::{GridEntry, UniformGrid, quantize_phase, quantize_unit};

/// Half-extent of a fully squashed solid along X and Z, in world units.
pub const SOLID_HALF_EXTENT: f32 = 1.125;

/// The render state of one Thoughts player.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Solid {
    /// X and Z in world units.
    pub position: Vec2,
    /// sRGB channels, from 0 to 1.
    pub color: [f32; 3],
    /// Sphere, cube or pyramid.
    pub shape: Shape,
    /// Bounce phase at time zero, from 0 to 1. The solid lands at phase 0.
    pub phase: f32,
    /// Scale from 0 to 1, for the spawn and despawn animations.
    pub presence: f32,
}

impl Solid {
    /// Encodes the solid. Returns `None` if its scale quantizes to zero.
    fn to_grid_entry(self) -> Option<GridEntry> {
        let [red, green, blue] = self.color.map(|channel| quantize_unit(channel, 255));
        let presence = quantize_unit(self.presence, 63);
        (presence > 0).then_some(GridEntry {
            position: self.position,
            half_extent: SOLID_HALF_EXTENT,
            appearance: red | green << 8 | blue << 16 | (self.shape as u32) << 24 | presence << 26,
            phase: quantize_phase(self.phase),
        })
    }
}

impl UniformGrid {
    /// Builds a grid of `resolution` by `resolution` cells from `solids`.
    ///
    /// Omits solids that are invisible, outside the grid, or over a density limit.
    pub fn from_solids(solids: &[Solid], resolution: u32) -> Self {
        Self::from_entries(solids.iter().copied().filter_map(Solid::to_grid_entry), resolution)
    }
}
