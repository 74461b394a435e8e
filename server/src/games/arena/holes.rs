//! Black holes: placement, gravity and collisions.
//!
//! The arena is divided into a checkerboard grid, with one hole near the centre of every other cell.

use bevy_ecs::prelude::*;
use bevy_math::{IVec2, Rect, Vec2};
use thoughts_common::arena::{
    Attributes, GRAVITY_RANGE, GravitySource, HOLE_RADIUS, Kind, Standings,
};
use thoughts_engine::{Dice, InRoom, Rooms};
use thoughts_protocol::player::Position;

use super::{
    Arena,
    bounds::inset_bounds,
    index::{ArenaIndex, find_closest_approach},
    lifecycle::destroy_ship,
};

/// The width of a grid cell, in world units.
const CELL_WIDTH: f32 = 1.1;

/// The maximum offset of a hole from its cell's centre on each axis, in world units.
const MAX_OFFSET: f32 = 0.15;

/// The distance within which a hole is a ship's [`GravitySource`], in world units. It exceeds
/// [`GRAVITY_RANGE`], so that the client has the source in time to predict its gravity.
const SOURCE_RANGE: f32 = GRAVITY_RANGE + 0.1;

#[derive(Component)]
pub(super) struct BlackHole;

/// The bundle of a black hole at `position`, for [`Rooms::furnish`].
pub fn hole(position: Vec2) -> impl Bundle {
    (Arena, BlackHole, Attributes::of(Kind::Hole), Position(position))
}

/// Whether `point` may be within the gravity of its cell's hole, even one that has yet to spawn.
pub(super) fn is_near_hole(point: Vec2) -> bool {
    let cell = (point / CELL_WIDTH).floor().as_ivec2();
    is_hole_cell(cell) && point.distance(cell_centre(cell)) < GRAVITY_RANGE + MAX_OFFSET
}

fn is_hole_cell(cell: IVec2) -> bool {
    cell.element_sum() % 2 == 0
}

fn cell_centre(cell: IVec2) -> Vec2 {
    (cell.as_vec2() + 0.5) * CELL_WIDTH
}

/// The cells within an arena's bounds that should have a hole, in row-major order.
fn list_hole_cells(standings: &Standings) -> impl Iterator<Item = IVec2> {
    let area = inset_bounds(standings, 2.0 * MAX_OFFSET);
    let limit = (standings.half_extent() / CELL_WIDTH).ceil() as i32;
    (-limit..limit)
        .flat_map(move |y| (-limit..limit).map(move |x| IVec2::new(x, y)))
        .filter(move |&cell| is_hole_cell(cell) && area.contains(cell_centre(cell)))
}

/// Spawns the missing holes. One that would spawn near a ship is retried on the next run.
pub(super) fn spawn_holes(
    mut rooms: Rooms,
    mut arenas: Query<(Entity, &mut ArenaIndex, &Standings)>,
    holes: Query<(), With<BlackHole>>,
    mut rng: ResMut<Dice>,
) {
    for (room, mut index, standings) in &mut arenas {
        for cell in list_hole_cells(standings) {
            if index.holes.get(&cell).is_some_and(|&hole| holes.contains(hole)) {
                continue;
            }
            let area = Rect::from_center_half_size(cell_centre(cell), Vec2::splat(MAX_OFFSET));
            let position = rng.point_in(area);
            if index.ships.within(position, GRAVITY_RANGE / 2.0).next().is_none() {
                index.holes.insert(cell, rooms.furnish(room, hole(position)).id());
            }
        }
    }
}

/// Sets the [`GravitySource`] of the ships and shots near each hole, and destroys those that
/// passed within [`HOLE_RADIUS`], apart from shielded ships.
pub(super) fn resolve_holes(
    mut commands: Commands,
    holes: Query<(&Position, &InRoom), With<BlackHole>>,
    indexes: Query<&ArenaIndex>,
    mut bodies: Query<(&mut GravitySource, &mut Attributes)>,
) {
    for (&Position(hole_position), room) in &holes {
        let Ok(index) = indexes.get(room.0) else { continue };
        let ships = index.ships.within(hole_position, SOURCE_RANGE);
        let shots = index.shots.within(hole_position, GRAVITY_RANGE);
        for &(position, collider) in ships.chain(shots) {
            let Ok((mut gravity_source, mut attributes)) = bodies.get_mut(collider.entity) else {
                continue;
            };
            gravity_source.0 = Some(hole_position);
            let approach = find_closest_approach(position - hole_position, collider.displacement);
            if approach.distance < HOLE_RADIUS {
                match attributes.kind {
                    Kind::Ship => destroy_ship(&mut attributes),
                    Kind::Shot => commands.entity(collider.entity).try_despawn(),
                    _ => {}
                }
            }
        }
    }
}
