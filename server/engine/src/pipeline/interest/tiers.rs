//! Update rates by distance rank.
//!
//! The nearest entities are updated whenever they change. The rest are in three tiers, each of
//! which is updated at a multiple of one base interval.

use bevy_math::Vec2;
use fixedbitset::FixedBitSet;

use super::{
    SlotTable, activity::SMALL_GROUP_SIZE, context::UpdateContext, quotas::Quotas,
    ranking::RankedSlot,
};
use crate::overload::OverloadLevel;

/// In a room with at most this many players, every entity is updated at full rate.
pub(super) const SMALL_ROOM_SIZE: usize = 64;

/// The number of entities that are updated at full rate in a larger room.
pub(super) const FULL_RATE_COUNT: usize = 24;

/// The base interval, in seconds.
const INTERVAL: f64 = 0.14;

/// The base interval while clients are updated at 4 Hz. Two of these are exactly one update, so the
/// last tier never waits for a fourth.
const SLOWEST_INTERVAL: f64 = 0.125;

/// Each tier's period, in base intervals. Each divides the next, and the last is under a second.
const TIER_PERIODS: [u64; 3] = [1, 3, 6];

/// The rank at which each tier starts, normally and under overload.
const TIER_RANKS: [usize; 3] = [FULL_RATE_COUNT, 44, 108];
const OVERLOADED_TIER_RANKS: [usize; 3] = [FULL_RATE_COUNT, FULL_RATE_COUNT, 32];

#[derive(Default)]
pub(super) struct UpdateTiers {
    interval_index: u64,
    /// The number of tiers that are sent in this update.
    due_count: usize,
    /// The mobile entities in the view, as of the last [`Self::assign`].
    mobile_slots: Vec<u32>,
    /// Those of them that were over their subscriber's quota.
    over_quota: FixedBitSet,
    /// For each tier, the slots in it or in a farther one.
    slots_from_tier: [FixedBitSet; 3],
}

impl UpdateTiers {
    pub(super) fn is_due(&self, update: UpdateContext) -> bool {
        get_interval_index(update) != self.interval_index
    }

    /// Advances the clock, and returns the number of tiers that are due in this update.
    pub(super) fn advance(&mut self, update: UpdateContext) -> usize {
        let previous = self.interval_index;
        if !update.is_deferred {
            self.interval_index = get_interval_index(update);
        }
        let has_elapsed = |period: &&u64| self.interval_index / **period != previous / **period;
        self.due_count = TIER_PERIODS.iter().filter(has_elapsed).count();
        self.due_count
    }

    /// The slots whose changes wait for a later update.
    pub(super) fn deferred_slots(&self) -> Option<&FixedBitSet> {
        self.slots_from_tier.get(self.due_count)
    }

    /// Assigns every tier from `ranking`, which lists the view nearest first.
    ///
    /// Idle players rank last, and so do a subscriber's players after its nearest few.
    pub(super) fn assign(
        &mut self,
        mut ranking: Vec<RankedSlot>,
        table: &SlotTable,
        update: UpdateContext,
    ) {
        self.slots_from_tier.iter_mut().for_each(FixedBitSet::clear);
        self.mobile_slots.clear();
        self.over_quota.clear();
        if table.player_count() <= SMALL_ROOM_SIZE {
            return;
        }
        // An entity that never moves costs nothing to keep current, so it takes no rank.
        ranking.retain(|ranked| table.mobile[ranked.slot()]);
        if table.activity.can_exceed_quotas(0) {
            Quotas::new(&table.activity, 0, SMALL_GROUP_SIZE).apply(&mut ranking);
            ranking.sort();
            let demoted =
                ranking.iter().filter(|ranked| ranked.is_demoted()).map(|ranked| ranked.slot());
            self.over_quota.extend(demoted.filter(|&slot| !table.activity.is_idle(slot)));
        }
        self.mobile_slots.extend(ranking.iter().map(|ranked| ranked.slot() as u32));
        let ranks = if update.is_overloaded() { OVERLOADED_TIER_RANKS } else { TIER_RANKS };
        for (tier, first_rank) in self.slots_from_tier.iter_mut().zip(ranks) {
            tier.grow(table.occupied.len());
            for &slot in self.mobile_slots.iter().skip(first_rank) {
                tier.insert(slot as usize);
            }
        }
    }

    /// Chooses the full-rate entities again. This is far cheaper than ranking the whole view.
    pub(super) fn reassign_nearest(&mut self, table: &SlotTable, origin: Vec2) {
        if self.mobile_slots.len() <= FULL_RATE_COUNT {
            return;
        }
        let rank = |slot: usize| {
            let is_demoted = table.activity.is_idle(slot) || self.over_quota.contains(slot);
            RankedSlot::new(table.positions[slot] - origin, slot).with_demotion(is_demoted)
        };
        let mut ranking: Vec<_> =
            self.mobile_slots.iter().map(|&slot| rank(slot as usize)).collect();
        ranking.select_nth_unstable(FULL_RATE_COUNT);
        let (nearest, rest) = ranking.split_at(FULL_RATE_COUNT);
        for ranked in rest {
            self.slots_from_tier[0].insert(ranked.slot());
        }
        for tier in &mut self.slots_from_tier {
            for ranked in nearest {
                tier.remove(ranked.slot());
            }
        }
    }
}

fn get_interval_index(update: UpdateContext) -> u64 {
    let is_slowest = update.overload_level >= OverloadLevel::Slowest;
    (update.time / if is_slowest { SLOWEST_INTERVAL } else { INTERVAL }) as u64
}

#[cfg(test)]
mod tests {
    use super::{super::ranking::rank_slots, *};

    fn at_interval(index: u32) -> UpdateContext {
        let time = (f64::from(index) + 0.5) * INTERVAL;
        UpdateContext { time, is_deferred: false, overload_level: OverloadLevel::None }
    }

    /// Tiers for 200 players in a row, whose slots are their ranks.
    fn create_tiers() -> (UpdateTiers, SlotTable) {
        let (mut tiers, mut table) = (UpdateTiers::default(), SlotTable::default());
        for x in 0..200 {
            table.insert_at(x as f32, true);
        }
        tiers.assign(rank_slots(0..200, &table.positions, Vec2::ZERO, 0), &table, at_interval(0));
        (tiers, table)
    }

    #[test]
    fn each_tier_is_due_at_its_own_period() {
        let (mut tiers, _) = create_tiers();

        let first_deferred_ranks = [0, 1, 2, 3, 4, 5, 6].map(|index| {
            tiers.advance(at_interval(index));
            tiers.deferred_slots().and_then(FixedBitSet::minimum)
        });

        let expected = [Some(24), Some(44), Some(44), Some(108), Some(44), Some(44), None];
        assert_eq!(first_deferred_ranks, expected);
    }

    #[test]
    fn a_tier_that_falls_due_under_backpressure_is_sent_afterwards() {
        let (mut tiers, _) = create_tiers();

        assert_eq!(tiers.advance(UpdateContext { is_deferred: true, ..at_interval(6) }), 0);
        assert_eq!(tiers.advance(at_interval(7)), 3);
    }

    #[test]
    fn the_nearest_entities_get_the_full_rate_without_a_new_ranking() {
        let (mut tiers, table) = create_tiers();

        tiers.reassign_nearest(&table, Vec2::new(199.0, 0.0));

        let deferred = tiers.deferred_slots().expect("no tier is due");
        assert_eq!(deferred.zeroes().collect::<Vec<_>>(), (176..200).collect::<Vec<_>>());
    }
}
