//! The packet that the server sends each tick: a header, then one record per changed slot.
//!
//! Each record holds a slot's current state, so no snapshot depends on an earlier one arriving.
//! A record starts with one varint: the slots skipped since the last, times 8, plus a tag.

use std::marker::PhantomData;

use serde::{Deserialize, Serialize};

use super::MAX_MESSAGE_BYTES;
use crate::replica::Replica;

const TAG_BITS: u32 = 3;
/// Tags up to this one are followed by the motions of that many slots and one more.
const LONGEST_RUN: u8 = 5;
/// This tag is followed by a length and a full replica.
const FULL: u8 = 6;
/// This tag is followed by nothing.
const REMOVED: u8 = 7;

/// The maximum size of a record, and of the replica after its slot prefix and length.
const MAX_RECORD_BYTES: usize = 64;
const MAX_REPLICA_BYTES: usize = MAX_RECORD_BYTES - 8;

/// Slot numbers stay below this, which bounds what a server can make a client remember.
pub const MAX_SLOTS: usize = 1 << 20;

/// What every snapshot starts with.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Header {
    /// Counts this client's snapshots, from 1.
    pub sequence: u64,
    /// The server's tick number.
    pub tick: u64,
    /// How many of the client's inputs have been applied or dropped.
    pub inputs_consumed: u64,
    /// How many more are in the server's input buffer.
    pub inputs_buffered: u8,
    /// How many players are in the room.
    pub population: u32,
}

/// One slot's state in a snapshot.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Record<R> {
    /// The full state of the entity in the slot.
    Full(R),
    /// The new position of a known entity, as a [`Replica::motion`].
    Motion(u64),
    /// The slot is empty, or its entity is outside the client's view.
    Removed,
}

/// A decoded snapshot.
pub struct Snapshot<R: Replica> {
    /// Its header.
    pub header: Header,
    /// The room's current state.
    pub room_state: R::Bulletin,
    /// The client's player, unquantized, if it has one.
    pub local_player: Option<R>,
    /// Its records, in ascending slot order.
    pub records: Vec<(usize, Record<R>)>,
}

impl<R: Replica> Snapshot<R> {
    /// Decodes a snapshot. Returns `None` if any part of `bytes` is malformed.
    pub fn decode(bytes: &[u8]) -> Option<Self> {
        let ((header, room_state, local_player), mut rest) =
            postcard::take_from_bytes::<(_, _, &[u8])>(bytes).ok()?;
        let local_player =
            if local_player.is_empty() { None } else { Some(R::read_whole(local_player)?) };
        let (mut records, mut slot) = (Vec::new(), 0);
        while !rest.is_empty() {
            let prefix: u32;
            (prefix, rest) = postcard::take_from_bytes(rest).ok()?;
            slot += (prefix >> TAG_BITS) as usize;
            let mut push = |record| {
                records.push((slot, record));
                slot += 1;
            };
            match (prefix % (1 << TAG_BITS)) as u8 {
                REMOVED => push(Record::Removed),
                FULL => {
                    let replica;
                    (replica, rest) = postcard::take_from_bytes(rest).ok()?;
                    push(Record::Full(R::read_whole(replica)?));
                }
                run => {
                    let motions;
                    (motions, rest) =
                        rest.split_at_checked((run as usize + 1) * R::MOTION_BYTES)?;
                    let number =
                        |bytes: &[u8]| bytes.iter().rfold(0, |n, &b| n << 8 | u64::from(b));
                    motions.chunks(R::MOTION_BYTES).map(number).map(Record::Motion).for_each(push);
                }
            }
            if slot > MAX_SLOTS {
                return None;
            }
        }
        Some(Self { header, room_state, local_player, records })
    }
}

/// Builds one snapshot. Add records in ascending slot order, while [`Self::has_capacity`].
pub struct SnapshotWriter<R> {
    bytes: Vec<u8>,
    next_slot: usize,
    /// The byte offset of the tag of the last record, if that is a run of motions.
    open_run: Option<usize>,
    game: PhantomData<R>,
}

impl<R: Replica> SnapshotWriter<R> {
    /// A snapshot with no records yet.
    pub fn new(header: Header, room_state: &R::Bulletin, local_player: Option<&R>) -> Self {
        let bytes = Vec::with_capacity(MAX_MESSAGE_BYTES);
        let mut writer = Self { bytes, next_slot: 0, open_run: None, game: PhantomData };
        writer.write(&(header, room_state));
        writer.write_replica(local_player);
        writer
    }

    /// Whether any one more record would fit.
    pub fn has_capacity(&self) -> bool {
        self.bytes.len() + MAX_RECORD_BYTES <= MAX_MESSAGE_BYTES
    }

    /// Adds a [`Replica::motion`].
    #[inline]
    pub fn write_motion(&mut self, slot: usize, motion: u64) {
        match self.open_run {
            Some(tag) if slot == self.next_slot && self.bytes[tag] % 8 < LONGEST_RUN => {
                self.bytes[tag] += 1;
                self.next_slot += 1;
            }
            _ => self.open_run = Some(self.begin_record(slot, 0)),
        }
        self.bytes.extend_from_slice(&motion.to_le_bytes()[..R::MOTION_BYTES]);
    }

    /// Adds the full state of the entity in `slot`, or a removal if there is none.
    pub fn write_full(&mut self, slot: usize, replica: Option<&R>) {
        self.open_run = None;
        self.begin_record(slot, if replica.is_some() { FULL } else { REMOVED });
        if replica.is_some() {
            self.write_replica(replica);
        }
    }

    /// Returns the encoded snapshot.
    pub fn finish(self) -> Vec<u8> {
        self.bytes
    }

    /// Starts a record, and returns the offset of the byte whose low bits hold its tag.
    #[inline]
    fn begin_record(&mut self, slot: usize, tag: u8) -> usize {
        let start = self.bytes.len();
        match ((slot - self.next_slot) as u32) << TAG_BITS | u32::from(tag) {
            // Nearly every varint is its own single byte.
            prefix @ ..0x80 => self.bytes.push(prefix as u8),
            prefix => self.write(&prefix),
        }
        self.next_slot = slot + 1;
        start
    }

    fn write_replica(&mut self, replica: Option<&R>) {
        let length_offset = self.bytes.len();
        self.bytes.push(0);
        if let Some(replica) = replica {
            replica.write_whole(&mut self.bytes);
        }
        let length = self.bytes.len() - length_offset - 1;
        assert!(
            length <= MAX_REPLICA_BYTES,
            "a replica of game {} encodes to {length} bytes; the limit is {MAX_REPLICA_BYTES}",
            R::GAME
        );
        self.bytes[length_offset] = length as u8;
    }

    fn write(&mut self, value: &impl Serialize) {
        postcard::to_io(value, &mut self.bytes).expect("writing to a Vec cannot fail");
    }
}
