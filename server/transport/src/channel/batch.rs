//! One update's WebSocket output: frames that are encoded once, and the sockets that share them.

use std::{ops::Range, time::Instant};

use thoughts_protocol::disconnect::Disconnect;

use super::{Frames, SocketId};

/// The maximum buffer capacity of a batch that is reused, in bytes.
const MAX_RECYCLED_BYTES: usize = 4 << 20;

/// A range of complete WebSocket frames in an [`OutboundBatch`].
#[derive(Clone, Copy, Debug)]
pub struct ByteRange {
    start: u32,
    end: u32,
}

/// The frames for the bridge to write, and the sockets for it to close afterwards.
#[derive(Debug, Default)]
pub struct OutboundBatch {
    bytes: Vec<u8>,
    ranges: Vec<ByteRange>,
    /// Each socket's indices into `ranges`.
    deliveries: Vec<(SocketId, Range<usize>)>,
    /// The sockets to close after their deliveries are written.
    pub closes: Vec<(SocketId, Disconnect)>,
    /// Whether the App has processed an inbound batch since it sent the last outbound one.
    pub is_response: bool,
    /// The time of the next tick, if the bridge should align its next cycle with it.
    pub next_tick: Option<Instant>,
}

impl OutboundBatch {
    /// Stores the frames that `write` appends, for any number of sockets to share.
    pub fn store(&mut self, write: impl FnOnce(&mut Frames)) -> ByteRange {
        let start = self.offset();
        write(&mut Frames::new(&mut self.bytes));
        self.range_from(start)
    }

    /// The offset at which the next frame will be stored.
    #[inline]
    pub fn offset(&self) -> u32 {
        u32::try_from(self.bytes.len()).expect("an outbound batch is smaller than 4 GiB")
    }

    /// Returns the range of all frames stored since [`Self::offset`] was `start`.
    #[inline]
    pub fn range_from(&self, start: u32) -> ByteRange {
        ByteRange { start, end: self.offset() }
    }

    /// Appends `range` to the output of `socket`. Adjacent ranges are merged.
    #[inline]
    pub fn deliver(&mut self, socket: SocketId, range: ByteRange) {
        if range.start == range.end {
            return;
        }
        let index = self.ranges.len();
        match (self.deliveries.last_mut(), self.ranges.last_mut()) {
            (Some((last_socket, _)), Some(last_range))
                if *last_socket == socket && last_range.end == range.start =>
            {
                last_range.end = range.end;
                return;
            }
            (Some((last_socket, indices)), _) if *last_socket == socket => indices.end += 1,
            _ => self.deliveries.push((socket, index..index + 1)),
        }
        self.ranges.push(range);
    }

    /// Each socket with its bytes, in order. A socket may appear more than once.
    pub fn deliveries(&self) -> impl Iterator<Item = (SocketId, impl Iterator<Item = &[u8]>)> {
        let slice = |range: &ByteRange| &self.bytes[range.start as usize..range.end as usize];
        self.deliveries
            .iter()
            .map(move |(socket, indices)| (*socket, self.ranges[indices.clone()].iter().map(slice)))
    }

    /// The total size of all deliveries, in bytes.
    pub fn delivered_bytes(&self) -> u64 {
        self.ranges.iter().map(|range| u64::from(range.end - range.start)).sum()
    }

    /// Whether the bridge has nothing to do for this batch, and is not waiting for it.
    pub fn is_empty(&self) -> bool {
        self.deliveries.is_empty() && self.closes.is_empty() && !self.is_response
    }

    /// Returns an empty batch that reuses these buffers, unless they are too large to keep.
    pub(super) fn into_cleared(self) -> Option<Self> {
        let Self { mut bytes, mut ranges, mut deliveries, .. } = self;
        bytes.clear();
        ranges.clear();
        deliveries.clear();
        let capacity = bytes.capacity() + ranges.capacity() * size_of::<ByteRange>();
        (capacity <= MAX_RECYCLED_BYTES).then(|| Self {
            bytes,
            ranges,
            deliveries,
            ..Self::default()
        })
    }
}
