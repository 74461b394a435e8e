//! Pellet spawning, and ships that eat pellets and smaller ships.

use bevy_ecs::{entity::EntityHashSet, prelude::*};
use bevy_math::{Rect, Vec2};
use thoughts_common::{
    arena::{Attributes, Kind, MAX_MASS, PARTICLE_RADIUS, Standings},
    ships::MAX_SPEED,
};
use thoughts_engine::{Dice, Rooms};
use thoughts_protocol::player::Position;

use super::{
    Arena,
    bounds::inset_bounds,
    index::{ArenaIndex, find_closest_approach},
    lifecycle::destroy_ship,
};

/// The target number of pellets per square world unit.
const PELLET_DENSITY: f32 = 14.0;

/// Each tick spawns the number of missing pellets divided by this, rounded up.
const RESPAWN_DIVISOR: usize = 30;

/// The minimum distance from a pellet to a wall, in world units. It lets the largest ship reach a
/// pellet in a corner.
const WALL_MARGIN: f32 = 0.04;

/// The mass that a ship gains from a pellet.
const PELLET_MASS: u16 = 1;

#[derive(Component)]
pub(super) struct Pellet;

/// The bundle of a pellet at `position`, for [`Rooms::furnish`].
pub fn pellet(position: Vec2) -> impl Bundle {
    (Arena, Pellet, Attributes::of(Kind::Pellet), Position(position))
}

/// The area in which pellets may spawn.
pub(super) fn pellet_spawn_area(standings: &Standings) -> Rect {
    inset_bounds(standings, WALL_MARGIN)
}

/// Restores [`PELLET_DENSITY`] gradually, so that eaten pellets are not all replaced at once.
pub(super) fn spawn_pellets(
    mut rooms: Rooms,
    arenas: Query<(Entity, &ArenaIndex, &Standings)>,
    mut rng: ResMut<Dice>,
) {
    for (room, index, standings) in &arenas {
        let area = pellet_spawn_area(standings);
        let target_count = (area.size().element_product() * PELLET_DENSITY) as usize;
        let missing_count = target_count.saturating_sub(index.pellets.items().len());
        for _ in 0..missing_count.div_ceil(RESPAWN_DIVISOR) {
            rooms.furnish(room, pellet(rng.point_in(area)));
        }
    }
}

/// A ship eats each pellet that it touched at any time during the tick.
pub(super) fn eat_pellets(
    mut commands: Commands,
    indexes: Query<&ArenaIndex>,
    mut all_attributes: Query<&mut Attributes>,
    mut eaten_pellets: Local<EntityHashSet>,
) {
    for index in &indexes {
        for &(position, ship) in index.ships.items() {
            let contact_distance = ship.attributes.radius() + PARTICLE_RADIUS;
            let search_radius = contact_distance + ship.displacement.length();
            for &(pellet_position, pellet) in index.pellets.within(position, search_radius) {
                let approach = find_closest_approach(position - pellet_position, ship.displacement);
                if approach.distance < contact_distance
                    && !eaten_pellets.contains(&pellet)
                    && let Ok(mut attributes) = all_attributes.get_mut(ship.entity)
                    && attributes.is_flying()
                {
                    eaten_pellets.insert(pellet);
                    add_mass(&mut attributes, PELLET_MASS);
                    commands.entity(pellet).despawn();
                }
            }
        }
    }
    eaten_pellets.clear();
}

/// A ship eats each ship that it [outweighs](Attributes::outweighs) and whose centre it covered
/// during the tick. Shielded ships neither eat ships nor are eaten.
pub(super) fn eat_ships(indexes: Query<&ArenaIndex>, mut all_attributes: Query<&mut Attributes>) {
    for index in &indexes {
        for &(position, ship) in index.ships.items() {
            let radius = ship.attributes.radius();
            let search_radius = radius + ship.displacement.length() + MAX_SPEED;
            for &(target_position, target) in index.ships.within(position, search_radius) {
                if !ship.attributes.outweighs(target.attributes) {
                    continue;
                }
                let approach = find_closest_approach(
                    position - target_position,
                    ship.displacement - target.displacement,
                );
                if approach.distance < radius
                    && let Ok([mut attributes, mut target_attributes]) =
                        all_attributes.get_many_mut([ship.entity, target.entity])
                    && attributes.kind == Kind::Ship
                    && target_attributes.kind == Kind::Ship
                {
                    add_mass(&mut attributes, target_attributes.mass);
                    destroy_ship(&mut target_attributes);
                }
            }
        }
    }
}

/// Adds `mass` to a ship's mass, up to [`MAX_MASS`], and to its score.
fn add_mass(attributes: &mut Attributes, mass: u16) {
    attributes.mass = attributes.mass.saturating_add(mass).min(MAX_MASS);
    attributes.score = attributes.score.saturating_add(mass.into());
}
