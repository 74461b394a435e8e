//! Allocates unique [`PlayerId`]s.

use bevy_app::prelude::*;
use bevy_ecs::{entity_disabling::Disabled, prelude::*, query::Allow};
use bevy_platform::collections::HashSet;
use rand::RngExt;
use thoughts_protocol::player::PlayerId;

use super::Dice;

/// Coprime with [`PlayerId::SHORT_COUNT`], so that every short id is used before any is reused.
const STRIDE: u32 = 197_773;

/// The upper bound of non-player ids: the first number that needs a five-byte varint.
const LONG_ID_LIMIT: u32 = 1 << 28;

pub(super) fn plugin(app: &mut App) {
    let last_short = app.world_mut().resource_mut::<Dice>().random_range(..PlayerId::SHORT_COUNT);
    let last_long = PlayerId::SHORT_COUNT;
    app.insert_resource(IdAllocator { last_short, last_long, in_use: HashSet::new() })
        .add_observer(release_removed_id);
}

/// An id is in use from its allocation until it is removed from its entity.
#[derive(Resource)]
pub(crate) struct IdAllocator {
    last_short: u32,
    last_long: u32,
    in_use: HashSet<PlayerId>,
}

impl IdAllocator {
    /// Allocates a short id for a player, or a long one if all are in use.
    pub(crate) fn allocate_short(&mut self) -> PlayerId {
        for _ in 0..PlayerId::SHORT_COUNT {
            self.last_short = (self.last_short + STRIDE) % PlayerId::SHORT_COUNT;
            let id = PlayerId::new(self.last_short);
            if self.in_use.insert(id) {
                return id;
            }
        }
        self.allocate_long()
    }

    /// Allocates an id for a non-player entity. Memory is exhausted long before these ids are.
    pub(crate) fn allocate_long(&mut self) -> PlayerId {
        loop {
            self.last_long = ((self.last_long + 1) % LONG_ID_LIMIT).max(PlayerId::SHORT_COUNT);
            let id = PlayerId::new(self.last_long);
            if self.in_use.insert(id) {
                return id;
            }
        }
    }
}

fn release_removed_id(
    removed: On<Remove, PlayerId>,
    ids: Query<&PlayerId, Allow<Disabled>>,
    mut allocator: ResMut<IdAllocator>,
) {
    allocator.in_use.remove(ids.get(removed.entity).expect("observers run before the removal"));
}
