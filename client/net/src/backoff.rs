//! Exponential backoff with jitter, for reconnecting. `assets/web/js/backoff.js` is a port of it.

use std::time::Duration;

use thoughts_protocol::resume::{
    INITIAL_RECONNECT_DELAY, MAX_RECONNECT_DELAY, STABLE_CONNECTION_DURATION,
};

/// Computes the delay before each reconnection attempt. It reads no clock and no RNG.
///
/// The delay's upper bound starts at [`INITIAL_RECONNECT_DELAY`] and doubles with each failure, up
/// to [`MAX_RECONNECT_DELAY`]. Jitter picks a delay from the upper half of that range, so that the
/// clients of a restarted server do not all reconnect at once.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Backoff {
    upper_bound: Duration,
}

impl Default for Backoff {
    fn default() -> Self {
        Self { upper_bound: INITIAL_RECONNECT_DELAY }
    }
}

impl Backoff {
    /// Records a failure, and returns the delay before the next attempt.
    ///
    /// `open_duration` is how long the connection was open, or zero if the attempt failed. Only one
    /// above [`STABLE_CONNECTION_DURATION`] resets the upper bound, so a client also backs off from
    /// a server that accepts it and then disconnects it.
    ///
    /// `jitter` is a uniform random number in `0.0..=1.0`. 0 gives half of the current upper bound,
    /// and 1 gives all of it.
    pub fn next_delay(&mut self, open_duration: Duration, jitter: f64) -> Duration {
        if open_duration > STABLE_CONNECTION_DURATION {
            self.upper_bound = INITIAL_RECONNECT_DELAY;
        }
        let delay = self.upper_bound.mul_f64(0.5 + 0.5 * jitter);
        self.upper_bound = (self.upper_bound * 2).min(MAX_RECONNECT_DELAY);
        delay
    }
}
