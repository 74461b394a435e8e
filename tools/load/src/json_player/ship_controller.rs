//! Generates a ship's controls, and measures the latency until they take effect.
//!
//! Turns and wall bounces preserve a ship's speed. A probe alternates between accelerating and
//! braking, so a speed change with the new sign can only be the effect of its latest controls.

use std::time::{Duration, Instant};

use rand::{Rng, RngExt};

use crate::protocol::ships;

/// The probability of new controls per turn: once a second, and more often for a probe.
const CHANGE_PROBABILITY: f64 = 0.05;
const PROBE_CHANGE_PROBABILITY: f64 = 0.3;

/// A tick of thrust changes the speed by 2%, and rounding by under 0.2%.
const MIN_RELATIVE_SPEED_CHANGE: f64 = 0.005;

/// Controls with no effect after this long are recorded with the elapsed time as their latency.
const EFFECT_TIMEOUT: Duration = Duration::from_secs(1);

#[derive(Default)]
pub(super) struct ShipController {
    /// -1, 0 or 1.
    acceleration: i8,
    last_speed: Option<f64>,
    /// The send time of the controls whose effect is pending.
    pending_since: Option<Instant>,
}

impl ShipController {
    /// Returns a message with new controls, at random and only if no effect is pending.
    pub(super) fn poll_controls(
        &mut self,
        is_probe: bool,
        rng: &mut impl Rng,
        now: Instant,
    ) -> Option<Vec<u8>> {
        let probability = if is_probe { PROBE_CHANGE_PROBABILITY } else { CHANGE_PROBABILITY };
        if self.pending_since.is_some() || !rng.random_bool(probability) {
            return None;
        }
        if is_probe {
            self.acceleration = if self.acceleration == 1 { -1 } else { 1 };
            self.pending_since = Some(now);
        } else {
            self.acceleration = rng.random_range(-1..=1);
        }
        Some(ships::encode_controls(self.acceleration, rng.random_range(-1..=1)))
    }

    /// Returns the pending controls' latency if `speed`, the local ship's, shows their effect.
    pub(super) fn observe_speed(&mut self, speed: f64, now: Instant) -> Option<Duration> {
        let previous_speed = self.last_speed.replace(speed)?;
        let change = (speed / previous_speed - 1.0) * f64::from(self.acceleration);
        if change > MIN_RELATIVE_SPEED_CHANGE {
            Some(now - self.pending_since.take()?)
        } else {
            None
        }
    }

    /// Abandons controls pending for [`EFFECT_TIMEOUT`], and returns the elapsed time.
    pub(super) fn handle_timeout(&mut self, now: Instant) -> Option<Duration> {
        let elapsed = now - self.pending_since?;
        if elapsed < EFFECT_TIMEOUT {
            return None;
        }
        self.pending_since = None;
        Some(elapsed)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn latency_is_reported_once_when_speed_changes_with_sign_of_controls() {
        let start = Instant::now();
        let mut ship =
            ShipController { acceleration: -1, last_speed: Some(0.01), pending_since: Some(start) };
        let latencies = [(1, 0.0102), (2, 0.010199), (3, 0.009996), (4, 0.009796)]
            .map(|(ms, speed)| ship.observe_speed(speed, start + Duration::from_millis(ms)));
        assert_eq!(latencies, [None, None, Some(Duration::from_millis(3)), None]);
    }
}
