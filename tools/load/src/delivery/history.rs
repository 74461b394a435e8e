//! One player's current position and recently sent updates.

use std::{collections::VecDeque, time::Instant};

use bevy_math::DVec2;

use crate::assignment::MAX_PROBES;

/// Half of the 0.01 units that servers may round to, plus a margin for rounding in `f32`.
pub(super) const POSITION_TOLERANCE: f64 = 0.0051;

/// The updates retained per player: 12.8 s of them. One that arrives later counts as lost.
const MAX_RETAINED_UPDATES: usize = 256;

/// One bit per probe index.
pub(super) type ProbeMask = u16;
const _: () = assert!(MAX_PROBES <= ProbeMask::BITS as usize);

/// `id` and `position` are `None` unless the player has joined and is connected.
#[derive(Default)]
pub(super) struct PlayerHistory {
    pub(super) id: Option<String>,
    pub(super) position: Option<DVec2>,
    /// Oldest first.
    updates: VecDeque<SentUpdate>,
    /// The sequence number of the oldest retained update. A player's updates count from 0.
    first_sequence: usize,
}

pub(super) struct SentUpdate {
    pub(super) position: DVec2,
    pub(super) time: Instant,
    /// The probes that expect this update.
    pub(super) in_scope: ProbeMask,
    /// The probes that had its sender among the nearest players in their view.
    pub(super) nearest_visible: ProbeMask,
}

impl PlayerHistory {
    pub(super) fn new(id: String, position: DVec2) -> Self {
        Self { id: Some(id), position: Some(position), ..Self::default() }
    }

    pub(super) fn push(&mut self, update: SentUpdate) {
        if self.updates.len() == MAX_RETAINED_UPDATES {
            self.updates.pop_front();
            self.first_sequence += 1;
        }
        self.position = Some(update.position);
        self.updates.push_back(update);
    }

    /// Returns the updates at `position` from `min_sequence` on, with their sequence numbers.
    pub(super) fn find_matches(
        &self,
        position: DVec2,
        min_sequence: usize,
    ) -> impl DoubleEndedIterator<Item = (usize, &SentUpdate)> {
        let start = min_sequence.saturating_sub(self.first_sequence);
        (self.first_sequence + start..self.first_sequence + self.updates.len())
            .zip(self.updates.range(start..))
            .filter(move |(_, update)| update.position.abs_diff_eq(position, POSITION_TOLERANCE))
    }
}
