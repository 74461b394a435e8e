//! The packet that a client sends each tick: recent inputs and snapshot acknowledgements.

use serde::{Deserialize, Serialize};

use crate::input::Input;

/// The maximum number of inputs in a packet. Fewer consecutive lost packets lose no input.
pub const MAX_INPUTS: usize = 12;

/// The client's only message type.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct InputPacket {
    /// The snapshots that have arrived.
    pub acks: Acks,
    /// How many inputs the client has made since it connected.
    pub input_count: u64,
    /// The most recent inputs that the server has not confirmed, oldest first.
    pub inputs: Vec<Input>,
}

impl InputPacket {
    /// Encodes the packet with postcard.
    pub fn encode(&self) -> Vec<u8> {
        postcard::to_stdvec(self).expect("serializing integers cannot fail")
    }

    /// Decodes a packet. Returns `None` if `bytes` are malformed or hold too many inputs.
    pub fn decode(bytes: &[u8]) -> Option<Self> {
        let packet: Self = postcard::from_bytes(bytes).ok()?;
        (packet.inputs.len() as u64 <= packet.input_count.min(MAX_INPUTS as u64)).then_some(packet)
    }
}

/// Which of the latest [`Acks::WINDOW`] snapshots have arrived, by sequence number.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Acks {
    newest: u64,
    /// Bit `n` stands for `newest - n`.
    bits: u64,
}

impl Acks {
    /// The number of sequence numbers that are tracked.
    pub const WINDOW: usize = u64::BITS as usize;

    /// Records that snapshot `sequence` has arrived.
    pub fn insert(&mut self, sequence: u64) {
        if sequence > self.newest {
            self.bits = shift_left(self.bits, sequence - self.newest);
            self.newest = sequence;
        }
        self.bits |= shift_left(1, self.newest - sequence);
    }

    /// Whether that snapshot is known to have arrived.
    pub fn contains(&self, sequence: u64) -> bool {
        sequence <= self.newest && self.bits & shift_left(1, self.newest - sequence) != 0
    }

    /// The highest sequence number that has arrived, or 0.
    pub fn newest(&self) -> u64 {
        self.newest
    }
}

fn shift_left(bits: u64, count: u64) -> u64 {
    bits.unbounded_shl(count.try_into().unwrap_or(u32::MAX))
}
