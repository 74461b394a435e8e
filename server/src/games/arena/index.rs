//! Collision detection: each arena's spatial indexes (broad phase) and a swept test (narrow phase).

use bevy_ecs::prelude::*;
use bevy_math::{IVec2, Vec2};
use bevy_platform::collections::HashMap;
use thoughts_common::arena::Attributes;
use thoughts_engine::{InRoom, Space};
use thoughts_protocol::player::Position;

use super::eating::Pellet;

/// The entities of one arena, by position. It is a component of the room.
#[derive(Component, Default)]
pub(super) struct ArenaIndex {
    /// The number of ships, including wrecks.
    pub(super) ship_count: usize,
    /// The flying ships, as of the end of their last move.
    pub(super) ships: Space<Collider>,
    pub(super) shots: Space<Collider>,
    pub(super) pellets: Space<Entity>,
    /// The black hole last spawned in each grid cell. It may have been despawned since.
    pub(super) holes: HashMap<IVec2, Entity>,
}

/// A moving entity in an [`ArenaIndex`].
#[derive(Clone, Copy)]
pub(super) struct Collider {
    pub(super) entity: Entity,
    /// A copy from the time of the move. Collisions later in the tick do not update it.
    pub(super) attributes: Attributes,
    /// The change of position in this tick, in world units.
    pub(super) displacement: Vec2,
}

/// The moment of a tick at which two entities were nearest to each other.
pub(super) struct ClosestApproach {
    /// The distance between their centres, in world units.
    pub(super) distance: f32,
    /// The time as a fraction of the tick, in `0.0..=1.0`.
    pub(super) time: f32,
}

/// Finds the closest approach of two entities that moved linearly during a tick.
///
/// `offset` is their relative position at the end of the tick, and `displacement` is the change of
/// `offset` during it.
pub(super) fn find_closest_approach(offset: Vec2, displacement: Vec2) -> ClosestApproach {
    let length_squared = displacement.length_squared().max(f32::MIN_POSITIVE);
    let time_before_end = (offset.dot(displacement) / length_squared).clamp(0.0, 1.0);
    ClosestApproach {
        distance: (offset - displacement * time_before_end).length(),
        time: 1.0 - time_before_end,
    }
}

/// Adds the pellets and rebuilds every index. The movement systems have added ships and shots.
pub(super) fn rebuild_indexes(
    mut indexes: Query<&mut ArenaIndex>,
    pellets: Query<(Entity, &Position, &InRoom), With<Pellet>>,
) {
    for (pellet, position, room) in &pellets {
        if let Ok(mut index) = indexes.get_mut(room.0) {
            index.pellets.add(position.0, pellet);
        }
    }
    for mut index in &mut indexes {
        index.ships.rebuild();
        index.shots.rebuild();
        index.pellets.rebuild();
    }
}
