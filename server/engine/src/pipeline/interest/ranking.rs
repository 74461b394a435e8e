//! Ranks slots by distance, and finds the nearest entities outside a view.

use bevy_math::Vec2;

use crate::world::Space;

/// A slot and its squared distance, packed so that integer order is distance order. Ties go to the
/// lower slot, which keeps rankings stable. The sign bit demotes a slot behind all others.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct RankedSlot(u64);

impl RankedSlot {
    const DEMOTED: u64 = 1 << 63;

    pub(super) fn new(offset: Vec2, slot: usize) -> Self {
        Self(u64::from(offset.length_squared().to_bits()) << 32 | slot as u64)
    }

    pub(super) fn distance(self) -> f32 {
        f32::from_bits((self.0 >> 32) as u32).abs().sqrt()
    }

    pub(super) fn is_demoted(self) -> bool {
        self.0 & Self::DEMOTED != 0
    }

    pub(super) fn with_demotion(self, is_demoted: bool) -> Self {
        Self(if is_demoted { self.0 | Self::DEMOTED } else { self.0 & !Self::DEMOTED })
    }

    pub(super) fn slot(self) -> usize {
        self.0 as u32 as usize
    }
}

/// Returns `slots` in order of their distance from `origin`.
pub(super) fn rank_slots(
    slots: impl Iterator<Item = usize>,
    positions: &[Vec2],
    origin: Vec2,
    capacity: usize,
) -> Vec<RankedSlot> {
    let mut ranking = Vec::with_capacity(capacity);
    ranking.extend(slots.map(|slot| RankedSlot::new(positions[slot] - origin, slot)));
    ranking.sort_unstable();
    ranking
}

/// A search for the entities that could enter a view.
pub(super) struct CandidateSearch {
    pub(super) origin: Vec2,
    /// The number of free places in the view, which a candidate at any distance can take.
    pub(super) vacancy_count: usize,
    /// That number, plus the number of replacements that the view may make.
    pub(super) max_count: usize,
    /// The distance of the farthest entity in the view.
    pub(super) farthest: f32,
    pub(super) hysteresis: f32,
}

impl CandidateSearch {
    /// Returns up to `max_count` of the slots that satisfy `is_candidate`, nearest first.
    ///
    /// The radius starts at `radius_hint` and doubles. The hint is updated for the next search.
    pub(super) fn run(
        &self,
        index: &Space<u32>,
        radius_hint: &mut f32,
        is_candidate: impl Fn(usize) -> bool,
    ) -> Vec<RankedSlot> {
        // Beyond this radius, a candidate can only fill a vacancy.
        let replacement_radius = self.farthest - self.hysteresis;
        let min_radius = index.cell_width().max(self.hysteresis / 4.0);
        let mut candidates = Vec::new();
        let (mut radius, mut next_radius) = (0.0, min_radius.max(*radius_hint));
        loop {
            let (needed_count, max_radius) = if radius < replacement_radius {
                (self.max_count, replacement_radius)
            } else {
                (self.vacancy_count, f32::INFINITY)
            };
            if candidates.len() >= needed_count {
                break;
            }
            radius = next_radius.min(max_radius);
            next_radius = (2.0 * radius).max(min_radius);
            let mut visited_count = 0;
            candidates.clear();
            // Internal iteration, because `within` flattens nested slices.
            index.within(self.origin, radius).for_each(|&(position, slot)| {
                visited_count += 1;
                if is_candidate(slot as usize) {
                    candidates.push(RankedSlot::new(position - self.origin, slot as usize));
                }
            });
            if visited_count == index.items().len() {
                break;
            }
        }
        if candidates.len() > self.max_count {
            candidates.select_nth_unstable(self.max_count);
            candidates.truncate(self.max_count);
        }
        candidates.sort_unstable();
        *radius_hint = match candidates.get(self.max_count.saturating_sub(1)) {
            Some(last) => last.distance(),
            None => radius.min(self.farthest),
        };
        candidates
    }
}
