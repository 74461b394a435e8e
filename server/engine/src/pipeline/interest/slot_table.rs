//! A room's replicated entities by slot, and which of them changed in this update.

use std::{cmp::Reverse, collections::BinaryHeap, net::IpAddr, time::Duration};

use bevy_ecs::{entity::EntityHashMap, prelude::*};
use bevy_math::Vec2;
use fixedbitset::FixedBitSet;
use thoughts_protocol::player::PlayerId;

use super::activity::PlayerActivity;
use crate::{pipeline::Joined, world::Space};

/// The entity in a slot.
#[derive(Clone, Copy)]
pub(crate) struct SlotEntry {
    pub(crate) entity: Entity,
    pub(crate) id: PlayerId,
}

/// A removed entity's slot keeps its entry until the next update, so that it can be announced.
#[derive(Component, Default)]
pub(crate) struct SlotTable {
    entries: Vec<SlotEntry>,
    slots: EntityHashMap<usize>,
    /// The lowest is reused first, which keeps the bit sets dense.
    free_slots: BinaryHeap<Reverse<usize>>,
    /// The slots that were vacated in this update.
    vacated_slots: Vec<usize>,
    has_changes: bool,
    pub(super) activity: PlayerActivity,
    player_count: usize,
    pub(super) positions: Vec<Vec2>,
    all_index: LazyIndex,
    active_index: LazyIndex,
    /// Players, and other entities that have ever moved.
    pub(super) mobile: FixedBitSet,
    /// Incremented whenever the room's state changes.
    pub(super) room_state_version: u64,
    pub(super) occupied: FixedBitSet,
    pub(super) spawned: FixedBitSet,
    /// The positions of the non-player entities in `spawned`.
    pub(super) non_player_spawns: Vec<Vec2>,
    pub(super) moved: FixedBitSet,
    pub(super) reshaped: FixedBitSet,
}

/// A spatial index of slots, which is rebuilt only when a view queries it.
#[derive(Default)]
struct LazyIndex {
    space: Space<u32>,
    is_current: bool,
}

impl LazyIndex {
    fn get_or_rebuild(
        &mut self,
        slots: impl Iterator<Item = usize>,
        positions: &[Vec2],
    ) -> &Space<u32> {
        if !self.is_current {
            for slot in slots {
                self.space.add(positions[slot], slot as u32);
            }
            self.space.rebuild();
            self.is_current = true;
        }
        &self.space
    }
}

impl SlotTable {
    pub(crate) fn entry(&self, slot: usize) -> SlotEntry {
        self.entries[slot]
    }

    pub(crate) fn player_count(&self) -> usize {
        self.player_count
    }

    pub(super) fn entity_count(&self) -> usize {
        self.slots.len()
    }

    pub(super) fn find_slot(&self, entity: Entity) -> Option<usize> {
        self.slots.get(&entity).copied()
    }

    pub(super) fn get_spatial_index(&mut self) -> &Space<u32> {
        self.all_index.get_or_rebuild(self.occupied.ones(), &self.positions)
    }

    /// Returns an index of every entity but the idle players, and the activity that it reflects.
    pub(super) fn get_active_index(&mut self) -> (&Space<u32>, &PlayerActivity) {
        let slots = self.occupied.ones().filter(|&slot| !self.activity.is_idle(slot));
        (self.active_index.get_or_rebuild(slots, &self.positions), &self.activity)
    }

    pub(super) fn has_changes(&self) -> bool {
        self.has_changes
    }

    /// Clears the changes of the previous update.
    pub(super) fn begin_update(&mut self, now: Duration) {
        let is_new_period = self.activity.advance(now);
        self.active_index.is_current &= !is_new_period;
        if self.has_changes {
            self.has_changes = false;
            self.free_slots.extend(self.vacated_slots.drain(..).map(Reverse));
            self.spawned.clear();
            self.non_player_spawns.clear();
            self.moved.clear();
            self.reshaped.clear();
        }
    }

    pub(super) fn insert(&mut self, joined: &Joined, subscriber: Option<IpAddr>) {
        let &Joined { player: entity, id, is_player, position, .. } = joined;
        let slot = self.free_slots.pop().map_or(self.entries.len(), |Reverse(slot)| slot);
        match self.entries.get_mut(slot) {
            Some(entry) => *entry = SlotEntry { entity, id },
            None => self.entries.push(SlotEntry { entity, id }),
        }
        self.slots.insert(entity, slot);
        self.positions.resize(self.entries.len(), Vec2::ZERO);
        self.positions[slot] = position.0;
        self.mobile.grow(slot + 1);
        self.mobile.set(slot, is_player);
        self.occupied.grow_and_insert(slot);
        self.spawned.grow_and_insert(slot);
        if is_player {
            self.player_count += 1;
            self.activity.insert_player(slot, subscriber);
        } else {
            self.non_player_spawns.push(position.0);
        }
        self.invalidate_positions();
    }

    pub(super) fn remove(&mut self, entity: Entity) {
        if let Some(slot) = self.slots.remove(&entity) {
            self.occupied.remove(slot);
            let was_player = self.activity.remove(slot);
            self.player_count -= usize::from(was_player);
            self.vacated_slots.push(slot);
            self.invalidate_positions();
        }
    }

    pub(super) fn mark_moved(&mut self, entity: Entity, position: Vec2) {
        if let Some(slot) = self.find_slot(entity) {
            self.positions[slot] = position;
            self.moved.grow_and_insert(slot);
            self.mobile.insert(slot);
            self.activity.mark_changed(slot);
            self.invalidate_positions();
        }
    }

    pub(super) fn mark_reshaped(&mut self, entity: Entity) {
        if let Some(slot) = self.find_slot(entity) {
            self.reshaped.grow_and_insert(slot);
            self.activity.mark_changed(slot);
            self.active_index.is_current = false;
            self.has_changes = true;
        }
    }

    pub(super) fn mark_room_state_changed(&mut self) {
        self.room_state_version += 1;
        self.has_changes = true;
    }

    fn invalidate_positions(&mut self) {
        self.has_changes = true;
        self.all_index.is_current = false;
        self.active_index.is_current = false;
    }
}

#[cfg(test)]
impl SlotTable {
    /// Inserts an entity at `x` on the X axis, and returns it.
    pub(super) fn insert_at(&mut self, x: f32, is_player: bool) -> Entity {
        let number = self.entries.len() as u32;
        let player = Entity::from_raw_u32(number).expect("a small index is valid");
        let position = thoughts_protocol::player::Position(Vec2::new(x, 0.0));
        let (id, room) = (PlayerId::new(number), Entity::PLACEHOLDER);
        self.insert(&Joined { player, id, is_player, position, room }, None);
        player
    }
}
