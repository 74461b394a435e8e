//! Chooses the overload level from measured load, with hysteresis.

use std::time::Duration;

use super::OverloadLevel;

/// The utilization above which a thread is overloaded, and below which it has spare capacity.
const HIGH_UTILIZATION: f32 = 0.95;
const LOW_UTILIZATION: f32 = 0.7;

/// How long an overload must last to raise the level by one.
const ESCALATION_DELAY: Duration = Duration::from_secs(1);

/// How long an overload must last at the lowest update rate before connections are rejected.
const REJECTION_DELAY: Duration = Duration::from_secs(3);

/// How long there must be spare capacity to lower the level by one.
const RECOVERY_DELAY: Duration = Duration::from_millis(1500);

/// Turns utilization samples into an [`OverloadLevel`].
#[derive(Debug, Default)]
pub struct OverloadController {
    level: OverloadLevel,
    high_duration: Duration,
    low_duration: Duration,
}

impl OverloadController {
    /// The current level.
    pub fn level(&self) -> OverloadLevel {
        self.level
    }

    /// Records the busiest thread's `utilization`, in `0.0..=1.0`, over the last `window`.
    /// Returns the new level.
    pub fn update_level(&mut self, utilization: f32, window: Duration) -> OverloadLevel {
        let is_high = utilization > HIGH_UTILIZATION;
        let is_low = utilization < LOW_UTILIZATION;
        self.high_duration = if is_high { self.high_duration + window } else { Duration::ZERO };
        self.low_duration = if is_low { self.low_duration + window } else { Duration::ZERO };

        let delay = match self.level {
            OverloadLevel::Slowest => REJECTION_DELAY,
            _ => ESCALATION_DELAY,
        };
        let mut decrement = self.low_duration.div_duration_f32(RECOVERY_DELAY) as usize;
        if self.level == OverloadLevel::Full && !is_high {
            // Connections are accepted again as soon as the lowest update rate is sustainable.
            decrement = decrement.max(1);
        }
        let index = if self.high_duration >= delay {
            (self.level as usize + 1).min(OverloadLevel::Full as usize)
        } else {
            (self.level as usize).saturating_sub(decrement)
        };
        if index != self.level as usize {
            *self = Self { level: OverloadLevel::ALL[index], ..Self::default() };
        }
        self.level
    }
}
