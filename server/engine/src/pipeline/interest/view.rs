//! What one client knows of its room, and the changes that it has yet to be sent.

use bevy_ecs::prelude::*;
use fixedbitset::FixedBitSet;
use thoughts_protocol::player::PlayerId;

use super::{
    PopulationUpdate, SlotTable, ViewDiff,
    context::{UpdateContext, ViewOptions},
    interest_set::{InterestContext, InterestSet},
    tiers::SMALL_ROOM_SIZE,
};
use crate::overload::OverloadLevel;

/// One client's replication state.
#[derive(Component, Default)]
#[require(ViewDiff)]
pub(crate) struct View {
    options: ViewOptions,
    is_initialized: bool,
    /// The slots that the client has been sent.
    known: FixedBitSet,
    /// Whether the last update was deferred.
    was_deferred: bool,
    pending_removals: Vec<PlayerId>,
    pending_moves: FixedBitSet,
    pending_reshapes: FixedBitSet,
    sent_room_state_version: u64,
    sent_population: Option<usize>,
    turn: u64,
    /// Present only while the room is too large to send in full at full rate.
    interest_set: Option<Box<InterestSet>>,
}

impl View {
    pub(super) fn new(options: ViewOptions) -> Self {
        Self { options, ..Self::default() }
    }

    pub(crate) fn contains(&self, slot: usize) -> bool {
        self.known.contains(slot)
    }

    /// Under load shedding, the index of the last update interval in which the client was updated.
    pub(crate) fn turn(&self) -> u64 {
        self.turn
    }

    pub(super) fn is_initialized(&self) -> bool {
        self.is_initialized
    }

    /// Records the room's changes for a client that can be sent nothing now.
    ///
    /// Only known entities are tracked. So the memory is bounded by the view's size, and an entity
    /// that joins and leaves in the meantime is never sent.
    pub(super) fn record_while_blocked(&mut self, table: &SlotTable) {
        self.was_deferred = true;
        if !table.has_changes() {
            return;
        }
        if !self.known.is_subset(&table.occupied) {
            let removed = self.known.difference(&table.occupied);
            self.pending_removals.extend(removed.map(|slot| table.entry(slot).id));
            self.known.intersect_with(&table.occupied);
        }
        self.pending_moves.union_with(&table.moved);
        self.pending_reshapes.union_with(&table.reshaped);
    }

    /// Returns whether load shedding allows an update now. It allows one in each update interval.
    pub(super) fn try_start_turn(&mut self, time: f64, level: OverloadLevel) -> bool {
        let Some(interval) = level.update_interval() else { return true };
        let previous_turn = self.turn;
        self.turn = (time / interval.as_secs_f64()) as u64;
        self.turn != previous_turn
    }

    /// Whether there may be something to send although nothing changed in the room.
    pub(super) fn has_pending_changes(&self, update: UpdateContext) -> bool {
        let is_tier_due = || self.interest_set.as_ref().is_some_and(|set| set.tiers.is_due(update));
        !self.is_initialized || (!update.is_deferred && (self.was_deferred || is_tier_due()))
    }

    /// Brings the view up to date with `table`, and writes the difference to `diff`.
    pub(super) fn update(
        &mut self,
        table: &mut SlotTable,
        local_slot: Option<usize>,
        update: UpdateContext,
        diff: &mut ViewDiff,
    ) {
        diff.removed_earlier = std::mem::take(&mut self.pending_removals);
        diff.removed.clone_from(&self.known);
        diff.removed.difference_with(&table.occupied);
        self.known.difference_with(&diff.removed);

        let remote_count = table.entity_count() - usize::from(local_slot.is_some());
        let capacity = self.options.size.map(|size| size.get() - usize::from(self.options.echoes));
        let is_truncated = capacity.is_some_and(|capacity| remote_count > capacity);
        let is_periodic_update = match capacity {
            Some(capacity) if is_truncated || table.player_count() > SMALL_ROOM_SIZE => {
                self.select_nearest(capacity, table, local_slot, update, diff)
            }
            _ => {
                self.select_all(table, local_slot, diff);
                true
            }
        };
        // An added entity is sent with its current state, so this comes before it becomes known.
        self.collect_changes(table, update, diff);
        self.known.extend(diff.added.iter().copied());
        if self.options.echoes
            && let Some(slot) = local_slot
        {
            self.add_local_player(slot, diff);
        }

        diff.population = PopulationUpdate::Unchanged;
        diff.has_room_state = false;
        if !update.is_deferred {
            if is_periodic_update {
                diff.population =
                    self.diff_population(is_truncated.then_some(table.player_count()));
            }
            diff.has_room_state = self.sent_room_state_version != table.room_state_version;
            self.sent_room_state_version = table.room_state_version;
        }
        diff.initial =
            if self.is_initialized { None } else { Some(self.split_initial(table, diff)) };
        self.is_initialized = true;
        self.was_deferred = update.is_deferred;
    }

    /// Returns whether the interest set did periodic work.
    fn select_nearest(
        &mut self,
        capacity: usize,
        table: &mut SlotTable,
        local_slot: Option<usize>,
        update: UpdateContext,
        diff: &mut ViewDiff,
    ) -> bool {
        // When a spectator becomes a player, its view's centre jumps from the world's origin.
        let has_just_joined = local_slot.is_some_and(|slot| table.spawned.contains(slot));
        let force_rebuild = self.interest_set.is_none() || has_just_joined;
        let set = self
            .interest_set
            .get_or_insert_with(|| Box::new(InterestSet::new(capacity, self.options)));
        let context = InterestContext { table, local_slot, known: &mut self.known };
        set.update(context, update, force_rebuild, diff)
    }

    fn select_all(&mut self, table: &SlotTable, local_slot: Option<usize>, diff: &mut ViewDiff) {
        self.interest_set = None;
        let mut unknown = table.occupied.clone();
        unknown.difference_with(&self.known);
        diff.added = unknown.ones().filter(|&slot| Some(slot) != local_slot).collect();
    }

    /// Adds the room's changes to the pending sets, and moves those that are due to `diff`.
    fn collect_changes(&mut self, table: &SlotTable, update: UpdateContext, diff: &mut ViewDiff) {
        let deferred_slots = self.interest_set.as_ref().and_then(|set| set.tiers.deferred_slots());
        for (pending, changed, due) in [
            (&mut self.pending_moves, &table.moved, &mut diff.moved),
            (&mut self.pending_reshapes, &table.reshaped, &mut diff.reshaped),
        ] {
            due.clear();
            if pending.is_clear() && changed.is_clear() {
                continue;
            }
            pending.union_with(changed);
            pending.intersect_with(&self.known);
            if !update.is_deferred {
                due.union_with(pending);
                if let Some(deferred_slots) = deferred_slots {
                    due.difference_with(deferred_slots);
                }
                pending.difference_with(due);
            }
        }
    }

    fn add_local_player(&mut self, slot: usize, diff: &mut ViewDiff) {
        // In the first update, the welcome message carries the client's own player.
        if self.is_initialized && !self.known.contains(slot) {
            diff.added.push(slot);
        }
        self.known.grow_and_insert(slot);
    }

    fn diff_population(&mut self, population: Option<usize>) -> PopulationUpdate {
        if self.sent_population == population {
            return PopulationUpdate::Unchanged;
        }
        self.sent_population = population;
        population.map_or(PopulationUpdate::Cleared, PopulationUpdate::Count)
    }

    /// Moves the entities for the client's initial state out of `diff.added`.
    ///
    /// Without an interest set, those that spawned in this update stay behind. Clients that connect
    /// together then have the same initial state, and share its encoding.
    fn split_initial(&self, table: &SlotTable, diff: &mut ViewDiff) -> Vec<usize> {
        let is_initial =
            |slot: &mut usize| self.interest_set.is_some() || !table.spawned.contains(*slot);
        diff.added.extract_if(.., is_initial).collect()
    }
}
