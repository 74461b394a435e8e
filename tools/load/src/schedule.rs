//! A round-robin schedule that spaces the players' sends evenly in time.

use std::time::{Duration, Instant};

/// Browser clients send their position 20 times a second.
pub(crate) const SEND_INTERVAL: Duration = Duration::from_millis(50);

/// Gives each player one turn per interval.
pub(crate) struct RoundRobin {
    players: Vec<usize>,
    interval: Duration,
    next_index: usize,
    round_start: Instant,
}

/// A turn whose deadline has passed.
pub(crate) struct DueTurn {
    pub(crate) player: usize,
    pub(crate) lateness: Duration,
}

impl RoundRobin {
    pub(crate) fn new(players: Vec<usize>, interval: Duration, start: Instant) -> Self {
        Self { players, interval, next_index: 0, round_start: start }
    }

    /// The deadline of the next turn, or `None` if there are no players.
    pub(crate) fn next_deadline(&self) -> Option<Instant> {
        let turn_count = self.players.len() as u32;
        Some(self.round_start + (self.interval * self.next_index as u32).checked_div(turn_count)?)
    }

    /// Returns the next turn and advances, if its deadline has passed.
    pub(crate) fn pop_due(&mut self, now: Instant) -> Option<DueTurn> {
        let lateness = now.checked_duration_since(self.next_deadline()?)?;
        let turn = DueTurn { player: self.players[self.next_index], lateness };
        // Skip the rounds missed in a stall: a server may coalesce a burst, which counts as loss.
        let missed_rounds = (lateness.as_nanos() / self.interval.as_nanos()) as u32;
        self.round_start += self.interval * missed_rounds;
        self.next_index += 1;
        if self.next_index == self.players.len() {
            self.next_index = 0;
            self.round_start += self.interval;
        }
        Some(turn)
    }
}

#[cfg(test)]
mod tests {
    use std::iter;

    use super::*;

    #[test]
    fn turns_are_evenly_spaced_and_a_stall_causes_no_burst() {
        let start = Instant::now();
        let mut schedule = RoundRobin::new(vec![0, 1], SEND_INTERVAL, start);
        let mut pop_all_due = |milliseconds| -> Vec<_> {
            let now = start + Duration::from_millis(milliseconds);
            iter::from_fn(|| schedule.pop_due(now)).map(|turn| turn.player).collect()
        };
        assert_eq!(pop_all_due(24), [0]);
        assert_eq!(pop_all_due(25), [1]);
        assert_eq!(pop_all_due(1030), [0, 1]);
    }
}
