//! Moves ships and shots, and adds each to its arena's spatial index.
//!
//! A move consumes the entity's [`GravitySource`]. `resolve_holes` sets it again for the next tick.

use std::mem;

use bevy_ecs::prelude::*;
use thoughts_common::{
    arena::{Attributes, GravitySource, Standings},
    ships::Velocity,
};
use thoughts_engine::InRoom;
use thoughts_protocol::{input::Input, player::Position};

use super::{
    bounds::inset_bounds,
    index::{ArenaIndex, Collider},
    weapons::Shot,
};

/// Gravity on a shot, relative to a ship. Shots are too fast for a ship's to curve them visibly.
const SHOT_GRAVITY_SCALE: f32 = 5.0;

/// Moves each flying ship by its input, and recounts each arena's ships.
pub(super) fn move_ships(
    mut ships: Query<(
        Entity,
        &InRoom,
        &Attributes,
        &Input,
        &mut GravitySource,
        &mut Position,
        &mut Velocity,
    )>,
    mut arenas: Query<(&mut ArenaIndex, &Standings)>,
) {
    for (mut index, _) in &mut arenas {
        index.ship_count = 0;
    }
    for (entity, room, &attributes, &input, mut gravity_source, mut position, mut velocity) in
        &mut ships
    {
        let Ok((mut index, standings)) = arenas.get_mut(room.0) else { continue };
        let gravity_source = mem::take(&mut *gravity_source);
        index.ship_count += 1;
        if attributes.is_flying() {
            let start = position.0;
            let flight = attributes.flight(start, gravity_source, standings.half_extent());
            flight.advance(&mut position, &mut velocity, input);
            // Shrinking bounds can displace a ship by more than its speed.
            let displacement = (position.0 - start).clamp_length_max(velocity.0.length());
            index.ships.add(position.0, Collider { entity, attributes, displacement });
        }
    }
}

/// Moves each shot, or despawns it if it has expired or is out of bounds.
pub(super) fn move_shots(
    mut commands: Commands,
    mut shots: Query<(
        Entity,
        &InRoom,
        &Attributes,
        &mut Shot,
        &mut GravitySource,
        &mut Position,
        &mut Velocity,
    )>,
    mut arenas: Query<(&mut ArenaIndex, &Standings)>,
) {
    for (entity, room, &attributes, mut shot, mut gravity_source, mut position, mut velocity) in
        &mut shots
    {
        let Ok((mut index, standings)) = arenas.get_mut(room.0) else { continue };
        // Checked before the move, so that a shot can still hit during its last move.
        if shot.remaining_ticks == 0 || !inset_bounds(standings, 0.0).contains(position.0) {
            commands.entity(entity).despawn();
            continue;
        }
        shot.remaining_ticks -= 1;
        let gravity = mem::take(&mut *gravity_source).acceleration_at(position.0);
        velocity.0 += SHOT_GRAVITY_SCALE * gravity;
        position.0 += velocity.0;
        index.shots.add(position.0, Collider { entity, attributes, displacement: velocity.0 });
    }
}
