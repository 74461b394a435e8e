//! The scene of ships and the arena, and its texel encoding.

use std::f32::consts::TAU;

use bevy_math::{Rect, Vec2};

use super::grid::{GridEntry, UniformGrid, quantize_phase, quantize_unit};

/// World units per game unit. At this scale a new ship is slightly smaller than a grid cell.
pub const SPACE_SCALE: f32 = 25.0;

/// Height of all objects above the ground plane that receives their shadows, in world units.
pub const FLIGHT_PLANE_HEIGHT: f32 = 2.0;

/// Maximum number of black holes rendered in one frame.
pub const MAX_BLACK_HOLES: usize = 16;

/// An object's halo radius is its radius times this factor, plus [`HALO_MARGIN`].
pub(super) const HALO_RADIUS_FACTOR: f32 = 1.7;

/// Constant term of the halo radius, in world units.
pub(super) const HALO_MARGIN: f32 = 0.7;

/// Quantization step of an object's 10-bit radius, in world units.
pub(super) const RADIUS_STEP: f32 = 1.0 / 256.0;

/// The contents of a ships or arena frame, in world units. The game's Y axis is the world's Z axis.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct SpaceScene {
    /// The rectangle enclosed by the walls, in X and Z.
    pub bounds: Rect,
    /// Ships, pellets and shots. Where they exceed the grid's density limits, earlier ones are
    /// kept.
    pub objects: Vec<SpaceObject>,
    /// Only one black hole deflects a given ray, so they should be at least 12 radii apart.
    pub black_holes: Vec<BlackHoleInstance>,
}

/// Selects the geometry and the halo of a [`SpaceObject`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum SpaceObjectKind {
    /// A two-winged hull with an exhaust flame.
    Ship,
    /// A ship inside a spherical shield.
    ShieldedShip,
    /// An emissive sphere.
    Pellet,
    /// An emissive trail with no geometry.
    Shot,
}

/// The render state of a ship, a pellet or a shot.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct SpaceObject {
    /// X and Z in world units.
    pub position: Vec2,
    /// Heading in radians, from +X towards +Z.
    pub heading: f32,
    /// Distance from the center to the nose, in world units. At most 2.5.
    pub radius: f32,
    /// sRGB channels, from 0 to 1.
    pub color: [f32; 3],
    /// The geometry and halo to draw.
    pub kind: SpaceObjectKind,
    /// Whether to draw the ring that marks the local player.
    pub is_local_player: bool,
}

/// The render state of a black hole.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct BlackHoleInstance {
    /// X and Z in world units.
    pub position: Vec2,
    /// Radius of its shadow (the dark core), in world units.
    pub radius: f32,
}

impl SpaceScene {
    /// Builds a grid of `resolution` by `resolution` cells, centered on `center`, from the objects.
    pub fn build_grid(&self, center: Vec2, resolution: u32) -> UniformGrid {
        UniformGrid::from_entries(
            self.objects.iter().filter_map(|object| object.to_grid_entry(center)),
            resolution,
        )
    }

    /// Returns up to [`MAX_BLACK_HOLES`] black holes, sorted by increasing distance from `center`.
    pub fn find_nearest_black_holes(&self, center: Vec2) -> Vec<BlackHoleInstance> {
        let distance = |hole: &BlackHoleInstance| hole.position.distance_squared(center);
        let mut black_holes = self.black_holes.clone();
        black_holes.sort_unstable_by(|a, b| distance(a).total_cmp(&distance(b)));
        black_holes.truncate(MAX_BLACK_HOLES);
        black_holes
    }
}

impl SpaceObject {
    /// Encodes the object relative to `center`. Returns `None` if its radius quantizes to zero.
    fn to_grid_entry(self, center: Vec2) -> Option<GridEntry> {
        let [red, green, blue] = self.color.map(|channel| quantize_unit(channel, 63));
        let color = red | green << 6 | blue << 12;
        let radius = ((self.radius / RADIUS_STEP).round() as u32).min(1023);
        let is_local_player = u32::from(self.is_local_player);
        (radius > 0).then_some(GridEntry {
            position: self.position - center,
            half_extent: HALO_RADIUS_FACTOR * self.radius + HALO_MARGIN,
            appearance: color | (self.kind as u32) << 18 | radius << 21 | is_local_player << 31,
            phase: quantize_phase(self.heading / TAU),
        })
    }
}
