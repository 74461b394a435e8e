//! Shots: spawning, hit detection and damage.

use bevy_ecs::prelude::*;
use bevy_math::Vec2;
use thoughts_common::{
    arena::{Attributes, INITIAL_MASS, Kind, MAX_MASS, PARTICLE_RADIUS, Standings},
    ships::{MAX_SPEED, Velocity},
};
use thoughts_engine::{Dice, InRoom, Rooms};
use thoughts_protocol::{input::Input, player::Position};

use super::{
    Arena,
    eating::{pellet, pellet_spawn_area},
    index::{ArenaIndex, find_closest_approach},
    lifecycle::destroy_ship,
};

/// A shot's speed relative to its ship, in world units per tick.
pub(super) const MUZZLE_SPEED: f32 = 0.025;

const SHOT_LIFETIME_TICKS: u8 = 20;

/// The minimum interval between a ship's shots.
const COOLDOWN_TICKS: u8 = 10;

/// A hit removes the target's mass divided by this, and at least [`MIN_DAMAGE`].
const DAMAGE_DIVISOR: u16 = 10;
const MIN_DAMAGE: u16 = 2;

/// A hit that leaves a ship with less mass destroys it. A new ship survives two hits.
const MIN_MASS: u16 = INITIAL_MASS / 2;

/// The distance from a ship's edge to the pellets that it drops when hit, in world units. It keeps
/// the ship from eating them at once.
const DROP_DISTANCE: f32 = 0.05;

/// The shooter's score for a hit that the target survives.
const HIT_SCORE: u32 = 2;
/// The shooter's score for a hit that destroys the target.
const KILL_SCORE: u32 = 10;

#[derive(Component, Default)]
pub(super) struct Weapon {
    remaining_cooldown_ticks: u8,
}

#[derive(Component)]
pub(super) struct Shot {
    shooter: Entity,
    pub(super) remaining_ticks: u8,
}

/// A shot's contact with a ship.
struct ShotHit {
    target: Entity,
    target_position: Vec2,
    /// The time as a fraction of the tick, in `0.0..=1.0`.
    time: f32,
}

/// Spawns a shot for each flying ship whose input has `action` set and whose cooldown has ended.
pub(super) fn spawn_shots(
    mut rooms: Rooms,
    mut ships: Query<(Entity, &InRoom, &Input, &Position, &Velocity, &mut Attributes, &mut Weapon)>,
) {
    for (shooter, room, input, position, velocity, mut attributes, mut weapon) in &mut ships {
        weapon.remaining_cooldown_ticks = weapon.remaining_cooldown_ticks.saturating_sub(1);
        if input.action && weapon.remaining_cooldown_ticks == 0 && attributes.is_flying() {
            weapon.remaining_cooldown_ticks = COOLDOWN_TICKS;
            // Firing ends the spawn shield.
            attributes.set_if_neq(Attributes { kind: Kind::Ship, ..*attributes });
            let heading = velocity.0.normalize_or_zero();
            let motion = (
                Position(position.0 + heading * attributes.radius()),
                Velocity(velocity.0 + heading * MUZZLE_SPEED),
            );
            let shot = Shot { shooter, remaining_ticks: SHOT_LIFETIME_TICKS };
            rooms.furnish(room.0, (Arena, shot, Attributes::of(Kind::Shot), motion));
        }
    }
}

/// Despawns each shot that hit a ship, damages the ship, and scores for the shooter.
pub(super) fn resolve_hits(
    mut commands: Commands,
    mut rooms: Rooms,
    shots: Query<(Entity, &Shot, &InRoom, &Position, &Velocity)>,
    arenas: Query<(&ArenaIndex, &Standings)>,
    mut all_attributes: Query<&mut Attributes>,
    mut rng: ResMut<Dice>,
) {
    for (entity, shot, room, &position, &velocity) in &shots {
        let Ok((index, standings)) = arenas.get(room.0) else { continue };
        let is_valid_target = |ship| {
            ship != shot.shooter
                && all_attributes.get(ship).is_ok_and(|attributes| attributes.is_flying())
        };
        let Some(hit) = find_first_hit(index, position, velocity, is_valid_target) else {
            continue;
        };
        commands.entity(entity).despawn();

        let mut target = all_attributes.get_mut(hit.target).expect("a valid target has Attributes");
        if target.kind == Kind::Shielded {
            continue;
        }
        let damage = (target.mass / DAMAGE_DIVISOR).max(MIN_DAMAGE);
        // Half of the lost mass is dropped as pellets.
        let area = pellet_spawn_area(standings);
        for _ in 0..damage / 2 {
            let point = hit.target_position + rng.direction() * (target.radius() + DROP_DISTANCE);
            rooms.furnish(room.0, pellet(point.max(area.min).min(area.max)));
        }
        target.mass = target.mass.saturating_sub(damage);
        let is_kill = target.mass < MIN_MASS;
        if is_kill {
            destroy_ship(&mut target);
        }
        if let Ok(mut shooter) = all_attributes.get_mut(shot.shooter) {
            let points = if is_kill { KILL_SCORE } else { HIT_SCORE };
            shooter.score = shooter.score.saturating_add(points);
        }
    }
}

/// Finds the first ship that a shot touched on its way to `position` in this tick. The test is
/// swept, so a fast shot cannot tunnel through a ship.
fn find_first_hit(
    index: &ArenaIndex,
    Position(position): Position,
    Velocity(displacement): Velocity,
    is_valid_target: impl Fn(Entity) -> bool,
) -> Option<ShotHit> {
    let max_ship_radius = Attributes { kind: Kind::Ship, mass: MAX_MASS, score: 0 }.radius();
    let search_radius = displacement.length() + MAX_SPEED + max_ship_radius + PARTICLE_RADIUS;
    let mut first_hit: Option<ShotHit> = None;
    for &(target_position, ship) in index.ships.within(position, search_radius) {
        let approach =
            find_closest_approach(position - target_position, displacement - ship.displacement);
        if approach.distance < ship.attributes.radius() + PARTICLE_RADIUS
            && first_hit.as_ref().is_none_or(|hit| approach.time < hit.time)
            && is_valid_target(ship.entity)
        {
            first_hit = Some(ShotHit { target: ship.entity, target_position, time: approach.time });
        }
    }
    first_hit
}
