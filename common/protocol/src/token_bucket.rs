//! A token bucket, for rate limits on messages, bytes and distance.

use std::time::Duration;

/// The refill rate and capacity of a [`TokenBucket`].
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Rate {
    /// Tokens added per second.
    pub per_second: f32,
    /// The bucket's capacity, in tokens.
    pub burst: f32,
}

/// A rate limiter. Every `now` argument is the time since the same arbitrary epoch.
#[derive(Clone, Copy, Debug)]
pub struct TokenBucket {
    rate: Rate,
    tokens: f32,
    refilled_at: Duration,
}

impl TokenBucket {
    /// Creates a bucket that holds `rate.burst` tokens.
    pub const fn full(rate: Rate) -> Self {
        Self { rate, tokens: rate.burst, refilled_at: Duration::ZERO }
    }

    /// Takes up to `requested` tokens, and returns the number taken.
    pub fn acquire_up_to(&mut self, requested: f32, now: Duration) -> f32 {
        let acquired = requested.min(self.available(now));
        self.tokens -= acquired;
        acquired
    }

    /// Takes one token if a whole one is available, and returns whether it did.
    pub fn try_acquire(&mut self, now: Duration) -> bool {
        let has_token = self.available(now) >= 1.0;
        if has_token {
            self.tokens -= 1.0;
        }
        has_token
    }

    /// Returns the number of tokens in the bucket at `now`.
    pub fn available(&mut self, now: Duration) -> f32 {
        self.refill(now);
        self.tokens
    }

    /// Returns the number of tokens at `now`, as a fraction of the burst.
    pub fn fill_ratio(&mut self, now: Duration) -> f32 {
        self.available(now) / self.rate.burst
    }

    /// Adds the tokens that `duration` refills, even beyond the burst.
    pub fn credit(&mut self, duration: Duration) {
        self.tokens += duration.as_secs_f32() * self.rate.per_second;
    }

    fn refill(&mut self, now: Duration) {
        let added = now.saturating_sub(self.refilled_at).as_secs_f32() * self.rate.per_second;
        self.tokens = (self.tokens + added).min(self.rate.burst.max(self.tokens));
        self.refilled_at = self.refilled_at.max(now);
    }
}
