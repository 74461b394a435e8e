//! Quotas that keep idle players, or one subscriber's players, from crowding out all others.
//!
//! The entities over a quota are demoted: they rank after every other entity, at any distance.

use std::net::IpAddr;

use bevy_platform::collections::HashMap;

use super::{activity::PlayerActivity, ranking::RankedSlot};

/// The remaining quotas during one pass over a ranking.
pub(super) struct Quotas<'a> {
    activity: &'a PlayerActivity,
    idle_remaining: usize,
    per_subscriber: usize,
    counts: HashMap<IpAddr, usize>,
}

impl<'a> Quotas<'a> {
    pub(super) fn new(activity: &'a PlayerActivity, idle: usize, per_subscriber: usize) -> Self {
        Self { activity, idle_remaining: idle, per_subscriber, counts: HashMap::new() }
    }

    /// Demotes the slots of `ranking`, which is nearest first, that exceed a quota. Returns how many.
    pub(super) fn apply(&mut self, ranking: &mut [RankedSlot]) -> usize {
        let mut demoted_count = 0;
        for ranked in ranking {
            let is_within_quota = self.try_acquire(ranked.slot());
            *ranked = ranked.with_demotion(!is_within_quota);
            demoted_count += usize::from(!is_within_quota);
        }
        demoted_count
    }

    /// Whether the subscriber of the player in `slot` has used its quota.
    pub(super) fn is_subscriber_full(&self, slot: usize) -> bool {
        let count = self.activity.find_large_group(slot).and_then(|group| self.counts.get(&group));
        count.is_some_and(|&count| count >= self.per_subscriber)
    }

    fn try_acquire(&mut self, slot: usize) -> bool {
        let is_idle = self.activity.is_idle(slot);
        if (is_idle && self.idle_remaining == 0) || self.is_subscriber_full(slot) {
            return false;
        }
        // An idle player uses only the idle quota, so it cannot displace its subscriber's active ones.
        if is_idle {
            self.idle_remaining -= 1;
        } else if let Some(group) = self.activity.find_large_group(slot) {
            *self.counts.entry(group).or_default() += 1;
        }
        true
    }
}
