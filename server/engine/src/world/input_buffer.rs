//! A jitter buffer for a client's inputs, which yields one per tick however fast they arrive.

use std::collections::VecDeque;

use bevy_ecs::prelude::*;
use thoughts_protocol::{input::Input, udp::input_packet::InputPacket};

/// The capacity of the buffer, about 0.25 s of input. When it is full, the oldest is dropped.
const MAX_BUFFER_LENGTH: usize = 8;

/// The length that absorbs normal jitter. Above it, idle inputs are skipped to reduce latency.
const TARGET_BUFFER_LENGTH: usize = 2;

/// The inputs that a client has sent ahead of the server's tick.
#[derive(Component, Default)]
#[require(Input)]
pub(crate) struct InputBuffer {
    inputs: VecDeque<Input>,
    /// The highest `input_count` of any packet.
    received_count: u64,
}

impl InputBuffer {
    /// Appends the inputs in `packet` that no earlier packet held.
    pub(crate) fn push_packet(&mut self, packet: &InputPacket) {
        let new_count = packet.input_count.saturating_sub(self.received_count);
        let new_count = new_count.min(packet.inputs.len() as u64) as usize;
        self.inputs.extend(&packet.inputs[packet.inputs.len() - new_count..]);
        self.received_count = self.received_count.max(packet.input_count);
        while self.inputs.len() > MAX_BUFFER_LENGTH {
            // Reconciliation hides one lost tick of movement, but not a lost button press.
            self.inputs[1].action |= self.inputs[0].action;
            self.inputs.pop_front();
        }
    }

    /// Returns the input for this tick, or the idle input if the buffer is empty.
    pub(crate) fn pop_input(&mut self) -> Input {
        while self.inputs.len() > TARGET_BUFFER_LENGTH && self.inputs[0] == Input::default() {
            self.inputs.pop_front();
        }
        self.inputs.pop_front().unwrap_or_default()
    }

    /// The number of inputs that have been applied or dropped.
    pub(crate) fn consumed_count(&self) -> u64 {
        self.received_count - self.inputs.len() as u64
    }

    pub(crate) fn buffered_count(&self) -> u8 {
        self.inputs.len() as u8
    }
}
