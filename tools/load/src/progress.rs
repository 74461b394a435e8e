//! The progress of a running load test.

use std::{fmt, time::Duration};

/// The phases of a load test, in order.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum LoadPhase {
    /// Players connect, and start moving as soon as they have joined.
    Joining,
    /// All players move, but nothing is measured yet.
    WarmingUp,
    /// Delivery, latency, bandwidth and CPU time are measured.
    Measuring,
    /// Players stop moving, and the probes' views converge on their final positions.
    Converging,
}

/// The current state of a load test.
#[derive(Clone, Copy, Debug)]
pub struct LoadProgress {
    /// The current phase.
    pub phase: LoadPhase,
    /// The time since the test started.
    pub elapsed: Duration,
    /// The number of players that have joined and are still connected.
    pub playing_count: usize,
}

impl fmt::Display for LoadProgress {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let phase = match self.phase {
            LoadPhase::Joining => "joining",
            LoadPhase::WarmingUp => "warming up",
            LoadPhase::Measuring => "measuring",
            LoadPhase::Converging => "converging",
        };
        write!(f, "{:.1} s: {phase}, {} playing", self.elapsed.as_secs_f64(), self.playing_count)
    }
}
