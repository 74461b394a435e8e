//! Which of a room's players are idle, and which share a subscriber with many others.

use std::{collections::HashMap, net::IpAddr, time::Duration};

use fixedbitset::FixedBitSet;

/// A player is idle after a whole period with no change: between one and two of these.
const ACTIVITY_PERIOD: Duration = Duration::from_secs(2);

/// A subscriber with more players than this in one room is subject to quotas.
pub(super) const SMALL_GROUP_SIZE: usize = 8;

/// Per-slot state for prioritizing players. Non-player entities are never idle.
#[derive(Default)]
pub(super) struct PlayerActivity {
    players: FixedBitSet,
    /// The players that have changed in this period.
    changed: FixedBitSet,
    /// The players that have not changed in this period or the last.
    idle: FixedBitSet,
    period_index: u32,
    subscribers: Vec<Option<IpAddr>>,
    slots_by_subscriber: HashMap<IpAddr, Vec<usize>>,
    /// The players whose subscriber has more than [`SMALL_GROUP_SIZE`].
    in_large_group: FixedBitSet,
}

impl PlayerActivity {
    /// Adds a player, which is idle until it changes.
    pub(super) fn insert_player(&mut self, slot: usize, subscriber: Option<IpAddr>) {
        self.players.grow_and_insert(slot);
        self.idle.grow_and_insert(slot);
        self.changed.grow(slot + 1);
        self.in_large_group.grow(slot + 1);
        self.subscribers.resize(self.subscribers.len().max(slot + 1), None);
        self.subscribers[slot] = subscriber;
        if let Some(subscriber) = subscriber {
            let slots = self.slots_by_subscriber.entry(subscriber).or_default();
            slots.push(slot);
            if slots.len() > SMALL_GROUP_SIZE {
                self.in_large_group.extend(slots.iter().copied());
            }
        }
    }

    /// Removes the entity in `slot`, and returns whether it was a player.
    pub(super) fn remove(&mut self, slot: usize) -> bool {
        if !self.players.contains(slot) {
            return false;
        }
        for slots in
            [&mut self.players, &mut self.changed, &mut self.idle, &mut self.in_large_group]
        {
            slots.remove(slot);
        }
        if let Some(subscriber) = self.subscribers[slot]
            && let Some(slots) = self.slots_by_subscriber.get_mut(&subscriber)
        {
            slots.retain(|&other| other != slot);
            if slots.len() == SMALL_GROUP_SIZE {
                for &other in slots.iter() {
                    self.in_large_group.remove(other);
                }
            } else if slots.is_empty() {
                self.slots_by_subscriber.remove(&subscriber);
            }
        }
        true
    }

    pub(super) fn mark_changed(&mut self, slot: usize) {
        if self.players.contains(slot) {
            self.changed.insert(slot);
            self.idle.remove(slot);
        }
    }

    /// Starts a new period if one is due, and returns whether it did.
    pub(super) fn advance(&mut self, now: Duration) -> bool {
        let period_index = now.div_duration_f64(ACTIVITY_PERIOD) as u32;
        if period_index == self.period_index {
            return false;
        }
        self.period_index = period_index;
        self.idle.clone_from(&self.players);
        self.idle.difference_with(&self.changed);
        self.changed.clear();
        true
    }

    pub(super) fn is_idle(&self, slot: usize) -> bool {
        self.idle.contains(slot)
    }

    /// Returns the subscriber of the player in `slot`, if it has many players in the room.
    pub(super) fn find_large_group(&self, slot: usize) -> Option<IpAddr> {
        if self.in_large_group.contains(slot) { self.subscribers[slot] } else { None }
    }

    /// Whether any quota could be exceeded, if `idle_quota` players may be idle.
    pub(super) fn can_exceed_quotas(&self, idle_quota: usize) -> bool {
        !self.in_large_group.is_clear() || self.idle.count_ones(..) > idle_quota
    }
}
