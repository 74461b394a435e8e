//! A ship's lifecycle: it spawns shielded, becomes vulnerable, is destroyed, and respawns.

use bevy_ecs::prelude::*;
use bevy_math::Vec2;
use thoughts_common::{
    arena::{Attributes, INITIAL_MASS, Kind, Standings},
    ships::{RADIUS, Velocity},
};
use thoughts_engine::{Dice, InRoom};
use thoughts_protocol::{
    player::{Player, Position, Visible},
    tick::TICK_RATE,
};

use super::{
    Arena,
    bounds::{inset_bounds, target_half_extent},
    holes::is_near_hole,
    index::ArenaIndex,
    weapons::Weapon,
};
use crate::games::flight::{LatchedInput, sample_spawn_velocity};

/// The duration of the spawn shield.
const SHIELD_TICKS: u32 = 3 * TICK_RATE;

/// The delay from a ship's destruction to its respawn.
const RESPAWN_TICKS: u32 = 2 * TICK_RATE;

/// The delay from a ship's destruction to the move to its spawn position. The wreck moves while it
/// is still invisible, so that no client draws it interpolating across the arena.
const RELOCATION_TICKS: u32 = RESPAWN_TICKS - TICK_RATE / 2;

/// Each second a ship loses its mass divided by this, rounded down, so that no lead is permanent.
const MASS_DECAY_DIVISOR: u16 = 50;

/// The number of random positions from which a spawn position is chosen.
const SPAWN_CANDIDATE_COUNT: usize = 8;

/// Ships within this distance count against a candidate spawn position, in world units.
const SPAWN_CLEARANCE: f32 = 0.3;

/// A ship's lifecycle stage, and the time that it has spent in that stage.
#[derive(Component)]
pub(super) struct Lifecycle {
    kind: Kind,
    elapsed_ticks: u32,
}

/// Turns a ship into a wreck, and halves its score.
pub(super) fn destroy_ship(attributes: &mut Attributes) {
    *attributes = Attributes { kind: Kind::Wreck, score: attributes.score / 2, ..*attributes };
}

/// Gives each new connection or bot a shielded ship, and expands the bounds for it.
pub(super) fn spawn_players(
    mut commands: Commands,
    new_members: Query<(Entity, &InRoom), (With<Arena>, Without<Visible>)>,
    mut arenas: Query<(&mut ArenaIndex, &mut Standings)>,
    mut rng: ResMut<Dice>,
) {
    // Expand for all of them first, so that simultaneous joins spread over the final bounds.
    for (_, room) in &new_members {
        let Ok((mut index, mut standings)) = arenas.get_mut(room.0) else { continue };
        index.ship_count += 1;
        let target = target_half_extent(index.ship_count);
        if standings.half_extent_hundredths < target {
            standings.half_extent_hundredths = target;
        }
    }
    for (entity, room) in &new_members {
        let Ok((index, standings)) = arenas.get(room.0) else { continue };
        let position = Position(find_spawn_position(index, standings, &mut rng));
        let velocity = sample_spawn_velocity(&mut rng);
        commands.entity(entity).insert((
            Player,
            Attributes { kind: Kind::Shielded, mass: INITIAL_MASS, score: 0 },
            position,
            velocity,
            Lifecycle { kind: Kind::Shielded, elapsed_ticks: 0 },
            Weapon::default(),
            LatchedInput::default(),
        ));
    }
}

/// Expires shields, relocates and respawns wrecks, and applies mass decay.
pub(super) fn advance_lifecycle(
    mut ships: Query<(&InRoom, &mut Lifecycle, &mut Attributes, &mut Position, &mut Velocity)>,
    arenas: Query<(&ArenaIndex, &Standings)>,
    mut rng: ResMut<Dice>,
) {
    for (room, mut lifecycle, mut attributes, mut position, mut velocity) in &mut ships {
        let kind = attributes.kind;
        let elapsed_ticks =
            if lifecycle.kind == kind { lifecycle.elapsed_ticks.wrapping_add(1) } else { 0 };
        *lifecycle = Lifecycle { kind, elapsed_ticks };
        match (kind, elapsed_ticks) {
            (Kind::Shielded, SHIELD_TICKS) => attributes.kind = Kind::Ship,
            (Kind::Wreck, RELOCATION_TICKS) => {
                let Ok((index, standings)) = arenas.get(room.0) else { continue };
                position.0 = find_spawn_position(index, standings, &mut rng);
                *velocity = sample_spawn_velocity(&mut rng);
            }
            (Kind::Wreck, RESPAWN_TICKS) => {
                attributes.kind = Kind::Shielded;
                attributes.mass = INITIAL_MASS;
            }
            (Kind::Ship, _) if elapsed_ticks.is_multiple_of(TICK_RATE) => {
                let mass = attributes.mass - attributes.mass / MASS_DECAY_DIVISOR;
                attributes.set_if_neq(Attributes { mass, ..*attributes });
            }
            _ => {}
        }
    }
}

/// Samples candidate positions, and prefers one away from black holes, then the fewest ships nearby.
fn find_spawn_position(index: &ArenaIndex, standings: &Standings, rng: &mut Dice) -> Vec2 {
    let area = inset_bounds(standings, 2.0 * RADIUS);
    (0..SPAWN_CANDIDATE_COUNT)
        .map(|_| rng.point_in(area))
        .min_by_key(|&point| {
            (is_near_hole(point), index.ships.within(point, SPAWN_CLEARANCE).count())
        })
        .expect("SPAWN_CANDIDATE_COUNT is not 0")
}
