//! The bridge's clock, which stands still while the server is paused.

use std::time::{Duration, Instant};

/// With open sockets, cycles start at most about 0.5 s apart. A longer gap than this is a pause:
/// the process was stopped, the machine was suspended, or the App blocked the bridge.
const PAUSE_THRESHOLD: Duration = Duration::from_millis(1500);

/// Excluding pauses keeps them from counting towards any client's timeout.
pub(super) struct CycleClock {
    epoch: Instant,
    now: Duration,
}

impl CycleClock {
    pub(super) fn new() -> Self {
        Self { epoch: Instant::now(), now: Duration::ZERO }
    }

    /// Starts a cycle. Returns the duration of the pause since the last one, if there was a pause.
    pub(super) fn begin_cycle(&mut self) -> Option<Duration> {
        let gap = self.epoch.elapsed() - self.now;
        if gap >= PAUSE_THRESHOLD {
            self.epoch += gap;
            return Some(gap);
        }
        self.now += gap;
        None
    }

    /// The time at the start of the current cycle.
    pub(super) fn now(&self) -> Duration {
        self.now
    }

    pub(super) fn to_instant(&self, time: Duration) -> Instant {
        self.epoch + time
    }
}
