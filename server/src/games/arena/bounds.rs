//! An arena's bounds, whose area is proportional to its number of ships.
//!
//! Half extents here are in hundredths of a world unit, as in [`Standings`].

use bevy_ecs::prelude::*;
use bevy_math::{Rect, Vec2, ops};
use thoughts_common::arena::{Attributes, Standings};
use thoughts_engine::InRoom;
use thoughts_protocol::player::{Player, Position, Visible};

use super::{index::ArenaIndex, weapons::Shot};

const MIN_HALF_EXTENT: u16 = 90;
const MAX_HALF_EXTENT: u16 = 4000;

/// The target half extent is this times the square root of the number of ships.
const HALF_EXTENT_SCALE: f32 = 30.0;

/// The distance from a ship that resumed out of bounds to the expanded wall.
const RESUME_MARGIN: u16 = 30;

/// Each run of [`shrink_bounds`] removes the excess half extent divided by this, rounded up.
const SHRINK_DIVISOR: u16 = 50;

/// The half extent for an arena of `ship_count` ships.
pub(super) fn target_half_extent(ship_count: usize) -> u16 {
    let half_extent = (HALF_EXTENT_SCALE * ops::sqrt(ship_count as f32)) as u16;
    half_extent.clamp(MIN_HALF_EXTENT, MAX_HALF_EXTENT)
}

/// Returns the part of an arena that is at least `margin` world units from its walls.
pub(super) fn inset_bounds(standings: &Standings, margin: f32) -> Rect {
    let half_size = (standings.half_extent() - margin).max(0.0);
    Rect::from_center_half_size(Vec2::ZERO, Vec2::splat(half_size))
}

/// Expands the bounds to contain each resumed ship, since they may have shrunk while it was away.
pub(super) fn expand_for_resumed_ships(
    new_ships: Query<(&Position, &InRoom), (Added<Visible>, With<Player>, With<Attributes>)>,
    mut arenas: Query<&mut Standings>,
) {
    for (position, room) in &new_ships {
        let required_half_extent = (position.0.abs().max_element() * 100.0) as u16;
        if let Ok(mut standings) = arenas.get_mut(room.0)
            && standings.half_extent_hundredths <= required_half_extent
        {
            standings.half_extent_hundredths = required_half_extent + RESUME_MARGIN;
        }
    }
}

/// Shrinks oversized bounds gradually, and despawns the pellets and black holes left outside.
pub(super) fn shrink_bounds(
    mut commands: Commands,
    mut arenas: Query<(&ArenaIndex, &mut Standings)>,
    static_entities: Query<
        (Entity, &Position, &InRoom),
        (With<Attributes>, Without<Player>, Without<Shot>),
    >,
) {
    let mut has_any_shrunk = false;
    for (index, mut standings) in &mut arenas {
        let target = target_half_extent(index.ship_count);
        let excess = standings.half_extent_hundredths.saturating_sub(target);
        if excess > 0 {
            standings.half_extent_hundredths -= excess.div_ceil(SHRINK_DIVISOR);
            has_any_shrunk = true;
        }
    }
    if !has_any_shrunk {
        return;
    }
    for (entity, position, room) in &static_entities {
        if let Ok((_, standings)) = arenas.get(room.0)
            && !inset_bounds(standings, 0.0).contains(position.0)
        {
            commands.entity(entity).despawn();
        }
    }
}
