//! Chooses which entities are in a view when a room has too many to send them all at full rate.
//!
//! The set is rebuilt on every third base interval: it is ranked by distance, and its farthest
//! entities are replaced by nearer ones. On other intervals only the nearest are chosen again.

use std::time::Duration;

use bevy_math::Vec2;
use fixedbitset::FixedBitSet;
use thoughts_protocol::token_bucket::{Rate, TokenBucket};

use super::{
    SlotTable, ViewDiff,
    activity::SMALL_GROUP_SIZE,
    context::{UpdateContext, ViewOptions},
    quotas::Quotas,
    ranking::{CandidateSearch, RankedSlot, rank_slots},
    tiers::{FULL_RATE_COUNT, UpdateTiers},
};

/// A token bucket limits each view to this many replacements a second, with a burst of one view
/// size. In a dense, moving room, the nearest few hundred change faster than a link could carry.
const REPLACEMENTS_PER_SECOND: f32 = 140.0;

/// In a full view, idle players beyond the nearest `capacity / IDLE_DIVISOR` give way to any other
/// entity, and so do one subscriber's players beyond its nearest `capacity / SUBSCRIBER_DIVISOR`.
const IDLE_DIVISOR: usize = 4;
const SUBSCRIBER_DIVISOR: usize = 8;

pub(super) struct InterestSet {
    /// The maximum number of entities, not counting the client's own player.
    capacity: usize,
    options: ViewOptions,
    replacement_limiter: TokenBucket,
    /// The squared distance within which every entity was at full rate, at the last rebuild.
    full_rate_radius_squared: f32,
    search_radius_hint: f32,
    pub(super) tiers: UpdateTiers,
}

/// A room, and one client's knowledge of it.
pub(super) struct InterestContext<'a> {
    pub(super) table: &'a mut SlotTable,
    /// The slot of the client's own player, if it has one.
    pub(super) local_slot: Option<usize>,
    /// The slots that the client has been sent.
    pub(super) known: &'a mut FixedBitSet,
}

impl InterestContext<'_> {
    /// The centre of the view. A spectator's is the world's origin.
    fn origin(&self) -> Vec2 {
        self.local_slot.map_or(Vec2::ZERO, |slot| self.table.positions[slot])
    }
}

impl InterestSet {
    pub(super) fn new(capacity: usize, options: ViewOptions) -> Self {
        let rate = Rate { per_second: REPLACEMENTS_PER_SECOND, burst: capacity as f32 };
        Self {
            capacity,
            options,
            replacement_limiter: TokenBucket::full(rate),
            full_rate_radius_squared: 0.0,
            search_radius_hint: 0.0,
            tiers: UpdateTiers::default(),
        }
    }

    /// Writes entering slots to `diff.added`, and moves leaving slots from `known` to `diff.removed`.
    ///
    /// Returns whether the set was rebuilt or a base interval has passed.
    pub(super) fn update(
        &mut self,
        context: InterestContext,
        update: UpdateContext,
        force_rebuild: bool,
        diff: &mut ViewDiff,
    ) -> bool {
        diff.added = Vec::new();
        let due_tier_count = self.tiers.advance(update);
        if force_rebuild || self.needs_rebuild(&context, update, due_tier_count) {
            self.rebuild(context, update, diff);
            return true;
        }
        if due_tier_count > 0 {
            self.tiers.reassign_nearest(context.table, context.origin());
        }
        due_tier_count > 0
    }

    /// A rebuild is due with the second tier, or under overload with the third.
    fn needs_rebuild(
        &self,
        context: &InterestContext,
        update: UpdateContext,
        due_tier_count: usize,
    ) -> bool {
        if update.is_overloaded() {
            return due_tier_count >= 3;
        }
        due_tier_count >= 2 || (!update.is_deferred && self.has_nearby_spawn(context))
    }

    fn has_nearby_spawn(&self, context: &InterestContext) -> bool {
        let origin = context.origin();
        let is_near = |spawn: &Vec2| spawn.distance_squared(origin) < self.full_rate_radius_squared;
        self.options.reveals_nearby_spawns && context.table.non_player_spawns.iter().any(is_near)
    }

    fn rebuild(
        &mut self,
        mut context: InterestContext,
        update: UpdateContext,
        diff: &mut ViewDiff,
    ) {
        let now = Duration::from_secs_f64(update.time);
        let mut ranking = self.rank_known(&context);
        let mut candidates = self.find_candidates(&mut context, &ranking, now);
        let is_full = context.table.entity_count() > self.capacity;
        if is_full && context.table.activity.can_exceed_quotas(self.idle_quota()) {
            self.apply_quotas(&mut context, &mut ranking, &mut candidates, now);
        }

        let vacancy_count = self.capacity - ranking.len();
        let replacement_count = self.count_replacements(&ranking, &candidates);
        self.replacement_limiter.acquire_up_to(replacement_count as f32, now);
        candidates.truncate(vacancy_count + replacement_count);
        for replaced in ranking.drain(ranking.len() - replacement_count..) {
            context.known.remove(replaced.slot());
            diff.removed.insert(replaced.slot());
        }
        diff.added.extend(candidates.iter().map(|candidate| candidate.slot()));

        ranking.append(&mut candidates);
        for ranked in &mut ranking {
            *ranked = ranked.with_demotion(false);
        }
        // A stable sort merges the two sorted runs in linear time.
        ranking.sort();
        let boundary = ranking.get(FULL_RATE_COUNT).or(ranking.last());
        self.full_rate_radius_squared = boundary.map_or(f32::MAX, |slot| slot.distance().powi(2));
        self.tiers.assign(ranking, context.table, update);
    }

    fn rank_known(&self, context: &InterestContext) -> Vec<RankedSlot> {
        let remote_slots = context.known.ones().filter(|&slot| Some(slot) != context.local_slot);
        let capacity = self.capacity.min(context.table.entity_count());
        rank_slots(remote_slots, &context.table.positions, context.origin(), capacity)
    }

    /// Returns the nearest entities outside the view, as many as could enter it, nearest first.
    fn find_candidates(
        &mut self,
        context: &mut InterestContext,
        ranking: &[RankedSlot],
        now: Duration,
    ) -> Vec<RankedSlot> {
        let origin = context.origin();
        let InterestContext { table, local_slot, known } = context;
        let is_candidate = |slot| !known.contains(slot) && Some(slot) != *local_slot;
        if table.entity_count() <= self.capacity {
            // Every entity fits, so no search is needed.
            let slots = table.occupied.ones().filter(|&slot| is_candidate(slot));
            return rank_slots(slots, &table.positions, origin, 0);
        }
        let search = CandidateSearch {
            origin,
            vacancy_count: self.capacity - ranking.len(),
            max_count: self.count_max_additions(ranking, now),
            farthest: ranking.last().map_or(0.0, |farthest| farthest.distance()),
            hysteresis: self.options.hysteresis,
        };
        search.run(table.get_spatial_index(), &mut self.search_radius_hint, is_candidate)
    }

    fn count_max_additions(&mut self, ranking: &[RankedSlot], now: Duration) -> usize {
        let replacement_budget = self.replacement_limiter.available(now) as usize;
        (self.capacity - ranking.len()).saturating_add(replacement_budget)
    }

    /// Demotes the known entities and candidates that exceed a quota, adds as candidates the nearest
    /// entities that could replace them, and sorts both lists by priority.
    fn apply_quotas(
        &mut self,
        context: &mut InterestContext,
        ranking: &mut Vec<RankedSlot>,
        candidates: &mut Vec<RankedSlot>,
        now: Duration,
    ) {
        let (origin, max_additions) = (context.origin(), self.count_max_additions(ranking, now));
        let InterestContext { table, local_slot, known } = context;
        let mut merged = [ranking.as_slice(), candidates].concat();
        merged.sort();
        let (active_index, activity) = table.get_active_index();
        let subscriber_quota = (self.capacity / SUBSCRIBER_DIVISOR).max(SMALL_GROUP_SIZE);
        let mut quotas = Quotas::new(activity, self.idle_quota(), subscriber_quota);
        let demoted_count = quotas.apply(&mut merged);
        if demoted_count == 0 {
            return;
        }

        let max_count = demoted_count.min(max_additions);
        let hysteresis = self.options.hysteresis;
        let search = CandidateSearch {
            origin,
            vacancy_count: max_count,
            max_count,
            farthest: 0.0,
            hysteresis,
        };
        let listed: FixedBitSet = candidates.iter().map(|candidate| candidate.slot()).collect();
        let mut additional = search.run(active_index, &mut 0.0, |slot| {
            let is_new =
                !known.contains(slot) && !listed.contains(slot) && Some(slot) != *local_slot;
            is_new && !quotas.is_subscriber_full(slot)
        });
        quotas.apply(&mut additional);
        merged.append(&mut additional);
        merged.sort();
        (*ranking, *candidates) =
            merged.into_iter().partition(|ranked| known.contains(ranked.slot()));
        candidates.truncate(max_additions);
    }

    fn idle_quota(&self) -> usize {
        self.capacity.div_ceil(IDLE_DIVISOR)
    }

    /// Counts the candidates, after those that fill vacancies, that are near enough to replace one
    /// of the farthest entities in `ranking`.
    fn count_replacements(&self, ranking: &[RankedSlot], candidates: &[RankedSlot]) -> usize {
        let vacancy_count = self.capacity - ranking.len();
        let pairs = candidates.iter().skip(vacancy_count).zip(ranking.iter().rev());
        let outranks = |(candidate, known): &(&RankedSlot, &RankedSlot)| {
            let is_nearer = candidate.distance() + self.options.hysteresis < known.distance();
            match (candidate.is_demoted(), known.is_demoted()) {
                (false, true) => true,
                (true, false) => false,
                _ => is_nearer,
            }
        };
        pairs.take_while(outranks).count()
    }
}

#[cfg(test)]
mod tests;
