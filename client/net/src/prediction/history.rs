//! The inputs that have been sent, kept for retransmission and for replay.

use std::{collections::VecDeque, time::Duration};

use thoughts_protocol::{
    input::Input,
    udp::input_packet::{Acks, InputPacket, MAX_INPUTS},
};

/// The maximum number of inputs in the history: two seconds of ticks.
const MAX_HISTORY_LENGTH: usize = 60;

/// The most recent inputs that the server has not consumed. Counts start at the connection.
#[derive(Default)]
pub(super) struct InputHistory {
    /// Oldest first.
    entries: VecDeque<SentInput>,
    /// The number of inputs that the client has produced.
    sent_count: u64,
    /// The number of inputs that the server has acknowledged, whether consumed or still buffered.
    acknowledged_count: u64,
}

struct SentInput {
    input: Input,
    sent_at: Duration,
}

impl InputHistory {
    /// Appends `input`, and drops the oldest entry beyond [`MAX_HISTORY_LENGTH`].
    pub(super) fn push(&mut self, input: Input, sent_at: Duration) {
        self.entries.push_back(SentInput { input, sent_at });
        self.sent_count += 1;
        self.retain_newest(MAX_HISTORY_LENGTH);
    }

    /// Records that the server has received `count` inputs. If that is more than before, returns
    /// the send time of the last of them, provided that it is still in the history.
    pub(super) fn acknowledge(&mut self, count: u64) -> Option<Duration> {
        let has_advanced = count > self.acknowledged_count;
        self.acknowledged_count = count;
        if !has_advanced {
            return None;
        }
        let entry = self.entries.iter().nth_back(self.count_inputs_after(count))?;
        Some(entry.sent_at)
    }

    /// Drops the entries that are among the first `consumed_count` inputs.
    pub(super) fn discard_consumed(&mut self, consumed_count: u64) {
        self.retain_newest(self.count_inputs_after(consumed_count));
    }

    /// Iterates over the inputs, oldest first.
    pub(super) fn iter(&self) -> impl Iterator<Item = Input> {
        self.entries.iter().map(|entry| entry.input)
    }

    /// Builds a packet with `acks` and the newest unacknowledged inputs, up to [`MAX_INPUTS`].
    pub(super) fn build_packet(&self, acks: Acks) -> InputPacket {
        let count = self.count_inputs_after(self.acknowledged_count).min(MAX_INPUTS);
        let inputs = self.iter().skip(self.entries.len().saturating_sub(count)).collect();
        InputPacket { acks, input_count: self.sent_count, inputs }
    }

    /// The number of inputs that were produced after the first `count`.
    fn count_inputs_after(&self, count: u64) -> usize {
        self.sent_count.saturating_sub(count) as usize
    }

    fn retain_newest(&mut self, count: usize) {
        self.entries.drain(..self.entries.len().saturating_sub(count));
    }
}
