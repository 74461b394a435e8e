//! A spatial index for radius queries.

use bevy_math::{UVec2, Vec2};

/// The mean number of items per cell. With fewer, visiting cells would dominate the cost.
const ITEMS_PER_CELL: usize = 2;

/// A uniform grid over its items' bounding box, rebuilt in linear time after they move.
///
/// Each row of cells is contiguous in memory, so a query scans a few short slices.
#[doc(alias = "SpatialIndex")]
pub struct Space<T> {
    added: Vec<(Vec2, T)>,
    /// By cell, and within a cell in the order in which they were added.
    items: Vec<(Vec2, T)>,
    /// The index in `items` of each cell's first item, followed by the item count.
    starts: Vec<u32>,
    origin: Vec2,
    cells_per_unit: f32,
    cells_per_side: u32,
}

impl<T> Default for Space<T> {
    fn default() -> Self {
        let (added, items) = Default::default();
        Self {
            added,
            items,
            starts: vec![0; 2],
            origin: Vec2::ZERO,
            cells_per_unit: 0.0,
            cells_per_side: 1,
        }
    }
}

impl<T: Copy> Space<T> {
    /// Adds an item for the next [`Self::rebuild`].
    pub fn add(&mut self, position: Vec2, item: T) {
        self.added.push((position, item));
    }

    /// Replaces its items with those that were added since the last call.
    pub fn rebuild(&mut self) {
        let bounds =
            |(low, high): (Vec2, Vec2), &(position, _): &_| (low.min(position), high.max(position));
        let (low, high) = self.added.iter().fold((Vec2::MAX, Vec2::MIN), bounds);
        self.cells_per_side = (self.added.len() / ITEMS_PER_CELL).isqrt().max(1) as u32;
        self.cells_per_unit =
            self.cells_per_side as f32 / (high - low).max_element().max(f32::EPSILON);
        self.origin = low;

        self.starts.clear();
        self.starts.resize((self.cells_per_side * self.cells_per_side) as usize + 1, 0);
        let index = |cell: UVec2| cell.y * self.cells_per_side + cell.x;
        let cells: Vec<_> =
            self.added.iter().map(|&(position, _)| index(self.find_cell(position))).collect();
        for &cell in &cells {
            self.starts[cell as usize] += 1;
        }
        let mut end = 0;
        for count in &mut self.starts {
            end += *count;
            *count = end;
        }
        // Filling each cell from its end leaves the entry at the cell's start.
        self.items.clone_from(&self.added);
        for (item, cell) in self.added.drain(..).zip(cells).rev() {
            self.starts[cell as usize] -= 1;
            self.items[self.starts[cell as usize] as usize] = item;
        }
    }

    /// Every item.
    pub fn items(&self) -> &[(Vec2, T)] {
        &self.items
    }

    /// The width of a cell, in world units.
    pub fn cell_width(&self) -> f32 {
        self.cells_per_unit.recip()
    }

    /// The items that are at most `radius` from `centre`.
    pub fn within(&self, centre: Vec2, radius: f32) -> impl Iterator<Item = &(Vec2, T)> {
        let (low, high) = (self.find_cell(centre - radius), self.find_cell(centre + radius));
        let start =
            move |row, column| self.starts[(row * self.cells_per_side + column) as usize] as usize;
        (low.y..high.y + 1)
            .flat_map(move |row| &self.items[start(row, low.x.min(high.x))..start(row, high.x + 1)])
            .filter(move |(position, _)| position.distance_squared(centre) <= radius * radius)
    }

    fn find_cell(&self, point: Vec2) -> UVec2 {
        ((point - self.origin) * self.cells_per_unit)
            .as_uvec2()
            .min(UVec2::splat(self.cells_per_side - 1))
    }
}
