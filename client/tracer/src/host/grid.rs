//! The acceleration structure: a uniform grid with a linked list per cell, packed into a texture.

use bevy_math::{UVec2, Vec2};
use thoughts_common::thoughts::BOUNDARY;

/// Half-extent of the grid along X and Z, in world units. It contains a solid on the boundary.
pub const GRID_HALF_EXTENT: f32 = BOUNDARY + 2.0;

/// Default number of cells per side. Fewer cells speed up sparse scenes and slow down dense ones.
pub const DEFAULT_GRID_RESOLUTION: u32 = 64;

/// Width of the grid texture, in texels. Must be a power of two.
pub const GRID_TEXTURE_WIDTH: usize = 256;

/// Maximum number of entries in one cell, which bounds the cost of a ray.
pub const MAX_CELL_ENTRIES: u8 = 96;

/// Cells per side of the finer grid that limits density. Each cell is 0.5 world units wide.
pub const DENSITY_GRID_RESOLUTION: u32 = 208;

/// Maximum number of objects centered in one density cell.
///
/// Further objects would be hidden inside the others, and would fill the neighboring cells.
pub const MAX_DENSITY_CELL_ENTRIES: u8 = 8;

/// Number of low bits in a texel's last word that hold the phase. The rest hold the next index.
pub const PHASE_BITS: u32 = 12;

/// An object to insert into a [`UniformGrid`].
pub(super) struct GridEntry {
    /// X and Z relative to the grid's center, in world units.
    pub(super) position: Vec2,
    /// Half-extent of the bounding square, in world units.
    pub(super) half_extent: f32,
    /// Bit fields for the shader. Must be nonzero, because zero marks an empty cell.
    pub(super) appearance: u32,
    /// Bounce phase or heading, from [`quantize_phase`].
    pub(super) phase: u32,
}

impl GridEntry {
    /// Whether the bounding square is inside the grid. False for a NaN position.
    fn is_in_bounds(&self) -> bool {
        self.position.abs().cmplt(Vec2::splat(GRID_HALF_EXTENT - self.half_extent)).all()
    }

    /// Returns the index of each cell that the bounding square overlaps.
    fn get_overlapped_cells(&self, resolution: u32) -> impl Iterator<Item = usize> + Clone {
        let min = get_cell(self.position - self.half_extent, resolution);
        let max = get_cell(self.position + self.half_extent, resolution);
        (min.y..=max.y)
            .flat_map(move |z| (min.x..=max.x).map(move |x| (z * resolution + x) as usize))
    }
}

/// The contents of the grid's `RGBA32UI` texture.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct UniformGrid {
    /// Whole rows of [`GRID_TEXTURE_WIDTH`] texels: each cell's list head, then all other entries.
    pub texels: Vec<[u32; 4]>,
    /// Number of distinct objects in the grid.
    pub object_count: usize,
}

impl UniformGrid {
    /// Inserts each entry into every cell that it overlaps.
    ///
    /// An entry that is out of bounds, or would exceed [`MAX_DENSITY_CELL_ENTRIES`] or
    /// [`MAX_CELL_ENTRIES`], is omitted from all cells, so that no object is partly drawn.
    pub(super) fn from_entries(entries: impl Iterator<Item = GridEntry>, resolution: u32) -> Self {
        let cell_count = resolution.pow(2) as usize;
        let mut grid = Self { texels: vec![[0; 4]; cell_count], object_count: 0 };
        let mut entry_counts = vec![0; cell_count];
        let mut densities = vec![0; DENSITY_GRID_RESOLUTION.pow(2) as usize];
        for entry in entries.filter(GridEntry::is_in_bounds) {
            let UVec2 { x, y } = get_cell(entry.position, DENSITY_GRID_RESOLUTION);
            let density = &mut densities[(y * DENSITY_GRID_RESOLUTION + x) as usize];
            let cells = entry.get_overlapped_cells(resolution);
            if *density == MAX_DENSITY_CELL_ENTRIES
                || cells.clone().any(|cell| entry_counts[cell] == MAX_CELL_ENTRIES)
            {
                continue;
            }
            for cell in cells {
                grid.prepend_entry(cell, &entry);
                entry_counts[cell] += 1;
            }
            *density += 1;
            grid.object_count += 1;
        }
        // Rounding up to a power of two makes texture reallocation rare.
        grid.texels.resize(grid.texels.len().next_power_of_two().max(GRID_TEXTURE_WIDTH), [0; 4]);
        grid
    }

    /// Makes `entry` the head of `cell`'s list. The previous head moves to the end of the texture.
    fn prepend_entry(&mut self, cell: usize, entry: &GridEntry) {
        let head @ [_, _, head_appearance, _] = self.texels[cell];
        let mut next_index = 0;
        if head_appearance != 0 {
            next_index = self.texels.len() as u32;
            self.texels.push(head);
        }
        let [x, z] = entry.position.to_array().map(f32::to_bits);
        self.texels[cell] = [x, z, entry.appearance, entry.phase | next_index << PHASE_BITS];
    }
}

/// Maps `value`, clamped to `0.0..=1.0`, to the nearest integer in `0..=max`.
pub(super) fn quantize_unit(value: f32, max: u8) -> u32 {
    (value.clamp(0.0, 1.0) * f32::from(max)).round() as u32
}

/// Maps the fractional part of `cycles` to an integer of [`PHASE_BITS`] bits.
pub(super) fn quantize_phase(cycles: f32) -> u32 {
    (cycles.rem_euclid(1.0) * (1 << PHASE_BITS) as f32) as u32 % (1 << PHASE_BITS)
}

/// Returns the column and row of `point` in a grid with `resolution` cells per side.
fn get_cell(point: Vec2, resolution: u32) -> UVec2 {
    let cells_per_unit = resolution as f32 / (2.0 * GRID_HALF_EXTENT);
    ((point + GRID_HALF_EXTENT) * cells_per_unit).as_uvec2().min(UVec2::splat(resolution - 1))
}
