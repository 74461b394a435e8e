//! The rate limits on what one connection sends, on either transport.

use std::time::Duration;

use thoughts_protocol::{disconnect::Disconnect, token_bucket::TokenBucket};

use crate::Limits;

/// A smaller message counts as this many bytes in the mean rate, since it costs as much to process.
const MIN_MESSAGE_COST: usize = 128;

/// The time constant of the mean rate, in seconds.
const MEAN_RATE_SECONDS: f32 = 4.0;

/// The mean rate, in bytes per second, above which a connection is a heavy sender. A page that
/// moves and changes shape as fast as it can sends about 6,500.
const HEAVY_RATE: f32 = 8192.0;

/// Token buckets for one connection's messages and bytes, and its mean rate.
pub(crate) struct InboundLimiter {
    messages: TokenBucket,
    bytes: TokenBucket,
    /// An exponential moving average, in bytes per second, as of `mean_rate_time`.
    mean_rate: f32,
    mean_rate_time: Duration,
}

impl InboundLimiter {
    pub(crate) fn new(limits: &Limits, now: Duration) -> Self {
        Self {
            messages: TokenBucket::full(limits.message_rate),
            bytes: TokenBucket::full(limits.byte_rate),
            mean_rate: 0.0,
            mean_rate_time: now,
        }
    }

    /// Charges for `message_count` messages of `byte_count` bytes in all.
    pub(crate) fn charge(
        &mut self,
        message_count: usize,
        byte_count: usize,
        now: Duration,
    ) -> Result<(), Disconnect> {
        self.mean_rate +=
            byte_count.max(message_count * MIN_MESSAGE_COST) as f32 / MEAN_RATE_SECONDS;
        let (messages, bytes) = (message_count as f32, byte_count as f32);
        let has_messages = self.messages.acquire_up_to(messages, now) >= messages;
        let has_bytes = self.bytes.acquire_up_to(bytes, now) >= bytes;
        if has_messages && has_bytes { Ok(()) } else { Err(Disconnect::TooFast) }
    }

    /// Returns the mean rate in bytes per second, if the connection is a heavy sender.
    pub(crate) fn measure_heavy_rate(&mut self, now: Duration) -> Option<usize> {
        let elapsed = now.saturating_sub(self.mean_rate_time).as_secs_f32();
        self.mean_rate /= 1.0 + elapsed / MEAN_RATE_SECONDS;
        self.mean_rate_time = now;
        (self.mean_rate > HEAVY_RATE).then_some(self.mean_rate as usize)
    }

    /// Allows for the messages that were queued while the server was paused for `pause`.
    pub(crate) fn credit_pause(&mut self, pause: Duration, limits: &Limits) {
        self.messages.credit(pause);
        self.bytes.credit(pause);
        self.mean_rate -= limits.byte_rate.per_second * pause.as_secs_f32() / MEAN_RATE_SECONDS;
    }
}
