//! Delta compression: tracks the slots whose current state a UDP client may not have.
//!
//! No snapshot is retransmitted. A changed slot's current state is sent on every tick, until the
//! client acknowledges a snapshot that included it after its last change.

use std::collections::VecDeque;

use bevy_ecs::prelude::*;
use fixedbitset::FixedBitSet;
use thoughts_protocol::udp::input_packet::Acks;

use crate::pipeline::interest::ViewDiff;

/// The maximum number of unacknowledged snapshots that are tracked: over a second at the most
/// snapshots per tick.
const MAX_IN_FLIGHT: usize = 256;

/// Slots that need to be sent, by the record type that they need.
#[derive(Default)]
pub(super) struct DirtySlots {
    /// Those that need at least their motion.
    pub(super) any: FixedBitSet,
    /// Those that need a full record or a removal.
    pub(super) full: FixedBitSet,
}

impl DirtySlots {
    fn remove_all(&mut self, other: &Self) {
        self.any.difference_with(&other.any);
        self.full.difference_with(&other.full);
    }
}

#[derive(Component, Default)]
pub(super) struct DeltaTracker {
    /// The turn of the client's view at the last tick.
    pub(super) last_turn: u64,
    /// Changed since the last tick.
    changed: DirtySlots,
    unacknowledged: DirtySlots,
    /// For each unacknowledged snapshot, its slots that have not changed since.
    in_flight: VecDeque<(u64, DirtySlots)>,
    sequence: u64,
    /// Where the last tick ran out of snapshots, so that high slots are not starved.
    pub(super) next_slot: usize,
}

impl DeltaTracker {
    pub(super) fn record_diff(&mut self, diff: &ViewDiff) {
        self.changed.full.extend(diff.initial.iter().flatten().chain(&diff.added).copied());
        self.changed.full.union_with(&diff.removed);
        self.changed.full.union_with(&diff.reshaped);
        self.changed.any.union_with(&self.changed.full);
        self.changed.any.union_with(&diff.moved);
    }

    pub(super) fn acknowledge(&mut self, acks: Acks) {
        // One that is missing but older than the newest has been superseded, or soon will be.
        while let Some((sequence, sent_slots)) =
            self.in_flight.pop_front_if(|(sequence, _)| *sequence <= acks.newest())
        {
            if acks.contains(sequence) {
                self.unacknowledged.remove_all(&sent_slots);
            }
        }
    }

    /// Marks the slots that changed since the last tick as unacknowledged.
    pub(super) fn begin_tick(&mut self) {
        for (_, sent_slots) in &mut self.in_flight {
            sent_slots.remove_all(&self.changed);
        }
        self.unacknowledged.any.union_with(&self.changed.any);
        self.unacknowledged.full.union_with(&self.changed.full);
        self.changed.any.clear();
        self.changed.full.clear();
    }

    /// The slots that this tick's snapshots should include.
    pub(super) fn unacknowledged(&self) -> &DirtySlots {
        &self.unacknowledged
    }

    pub(super) fn next_sequence(&self) -> u64 {
        self.sequence + 1
    }

    /// Records that the next snapshot included every unacknowledged slot in `start..end`.
    pub(super) fn record_sent(&mut self, start: usize, end: usize) {
        let clip = |slots: &FixedBitSet| {
            if slots.is_clear() {
                return FixedBitSet::new();
            }
            let mut part = slots.clone();
            part.remove_range(..start.min(part.len()));
            part.remove_range(end.min(part.len())..);
            part
        };
        let sent_slots = DirtySlots {
            any: clip(&self.unacknowledged.any),
            full: clip(&self.unacknowledged.full),
        };
        self.sequence += 1;
        if self.in_flight.len() == MAX_IN_FLIGHT {
            self.in_flight.pop_front();
        }
        self.in_flight.push_back((self.sequence, sent_slots));
    }
}
