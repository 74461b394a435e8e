//! End-to-end flow control, by pings.
//!
//! A reverse proxy's buffers hide a slow reader from TCP. But a client answers a ping only after
//! it has read everything before it, so a pong acknowledges bytes across any number of hops. The
//! window of unacknowledged bytes is about what the client has read in the last second, which
//! bounds its lag to about a second at any bandwidth.

use std::{collections::VecDeque, time::Duration};

/// The window before the first pong, and its minimum afterwards, in bytes.
const INITIAL_WINDOW: f32 = 65_536.0;
const MIN_WINDOW: f32 = 32_768.0;

/// The number of pings in one window. More would waste less of it, at the cost of a read each.
const PINGS_PER_WINDOW: f32 = 3.0;

/// The time constant, in seconds, with which acknowledged bytes leave the window. With three pings
/// per window, it makes the window equal to one second of traffic.
const DECAY_SECONDS: f32 = 0.8;

/// A ping that has waited this long for any pong is overdue.
const PONG_TIMEOUT: Duration = Duration::from_secs(2);

/// The maximum number of unanswered pings that are remembered.
const MAX_PENDING_PINGS: usize = 16;

/// A server's ping frame with an 8-byte payload.
pub(super) type PingFrame = [u8; 10];

pub(super) struct SendWindow {
    sent_bytes: u64,
    acknowledged_bytes: u64,
    /// `sent_bytes` at the last ping.
    pinged_bytes: u64,
    /// A decaying sum of acknowledged bytes, as of `last_pong`.
    recent_bytes: f32,
    pending_pings: VecDeque<PendingPing>,
    last_ping: Duration,
    last_pong: Option<Duration>,
    /// While any ping is unanswered: when the first was sent, or the last pong arrived.
    waiting_since: Option<Duration>,
}

struct PendingPing {
    /// Random, so that a client cannot acknowledge what it has not read.
    payload: [u8; 8],
    sent_bytes: u64,
    sent_at: Duration,
}

impl SendWindow {
    pub(super) fn new(now: Duration) -> Self {
        Self {
            sent_bytes: 0,
            acknowledged_bytes: 0,
            pinged_bytes: 0,
            recent_bytes: 0.0,
            pending_pings: VecDeque::new(),
            last_ping: now,
            last_pong: None,
            waiting_since: None,
        }
    }

    /// Counts `byte_count` bytes as sent. Returns a ping to send after them, if one is due.
    pub(super) fn record_sent(&mut self, byte_count: usize, now: Duration) -> Option<PingFrame> {
        self.sent_bytes += byte_count as u64;
        let unpinged_bytes = (self.sent_bytes - self.pinged_bytes) as f32;
        let is_due = unpinged_bytes >= self.size() / PINGS_PER_WINDOW && !self.is_unsupported(now);
        is_due.then(|| self.create_ping(now))
    }

    pub(super) fn create_ping(&mut self, now: Duration) -> PingFrame {
        if self.pending_pings.len() == MAX_PENDING_PINGS {
            self.pending_pings.pop_front();
        }
        let payload: [u8; 8] = rand::random();
        self.pending_pings.push_back(PendingPing {
            payload,
            sent_bytes: self.sent_bytes,
            sent_at: now,
        });
        self.pinged_bytes = self.sent_bytes;
        self.last_ping = now;
        self.waiting_since.get_or_insert(now);

        // FIN with the ping opcode, then the payload's length.
        let mut frame = [0x89, 8, 0, 0, 0, 0, 0, 0, 0, 0];
        frame[2..].copy_from_slice(&payload);
        frame
    }

    /// Returns when the ping that `payload` answers was sent, or `None` for an unsolicited pong.
    pub(super) fn record_pong(&mut self, payload: &[u8], now: Duration) -> Option<Duration> {
        // A client may answer only the latest of several pings.
        let index = self.pending_pings.iter().position(|ping| ping.payload == payload)?;
        let ping = self.pending_pings.drain(..=index).next_back()?;
        let elapsed = self.last_pong.map_or(0.0, |last_pong| (now - last_pong).as_secs_f32());
        self.recent_bytes *= (-elapsed / DECAY_SECONDS).exp();
        self.recent_bytes += (ping.sent_bytes - self.acknowledged_bytes) as f32;
        self.acknowledged_bytes = ping.sent_bytes;
        self.last_pong = Some(now);
        self.waiting_since = (!self.pending_pings.is_empty()).then_some(now);
        Some(ping.sent_at)
    }

    /// Whether the App should stop sending until a pong arrives.
    pub(super) fn is_full(&self, now: Duration) -> bool {
        self.unacknowledged_bytes() as f32 >= self.size()
            && self.waiting_since.is_some()
            && !self.is_unsupported(now)
    }

    /// Whether the client has ignored every ping so far. Only TCP then limits what it is sent.
    pub(super) fn is_unsupported(&self, now: Duration) -> bool {
        self.last_pong.is_none() && self.get_wait(now) >= PONG_TIMEOUT
    }

    /// Whether a client that does answer pings has stopped.
    pub(super) fn is_overdue(&self, now: Duration) -> bool {
        self.last_pong.is_some() && self.get_wait(now) >= PONG_TIMEOUT
    }

    /// How long the client has left every pending ping unanswered.
    pub(super) fn get_wait(&self, now: Duration) -> Duration {
        self.waiting_since.map_or(Duration::ZERO, |since| now - since)
    }

    pub(super) fn unacknowledged_bytes(&self) -> u64 {
        self.sent_bytes - self.acknowledged_bytes
    }

    pub(super) fn last_ping(&self) -> Duration {
        self.last_ping
    }

    fn size(&self) -> f32 {
        if self.last_pong.is_some() { self.recent_bytes.max(MIN_WINDOW) } else { INITIAL_WINDOW }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const CYCLE: Duration = Duration::from_millis(50);

    struct Outcome {
        max_lag: Duration,
        blocked_cycle_count: usize,
    }

    /// Simulates 60 s behind an unbounded buffer, and measures all but the first 5. Rates are in
    /// bytes per second.
    fn simulate(send_rate: usize, read_rate: usize, round_trip: Duration) -> Outcome {
        let (mut window, mut pongs) = (SendWindow::new(Duration::ZERO), VecDeque::new());
        let mut outcome = Outcome { max_lag: Duration::ZERO, blocked_cycle_count: 0 };
        let mut drained_at = Duration::ZERO;
        for cycle in 0..1200 {
            let (now, is_measured) = (CYCLE * cycle, cycle >= 100);
            while let Some((_, ping)) = pongs.pop_front_if(|(arrival, _)| *arrival <= now) {
                let ping: PingFrame = ping;
                assert!(window.record_pong(&ping[2..], now).is_some(), "the ping was forgotten");
            }
            if window.is_full(now) {
                outcome.blocked_cycle_count += usize::from(is_measured);
                continue;
            }
            let byte_count = send_rate / 20;
            drained_at =
                drained_at.max(now) + Duration::from_secs_f64(byte_count as f64 / read_rate as f64);
            pongs.extend(
                window.record_sent(byte_count, now).map(|ping| (drained_at + round_trip, ping)),
            );
            if is_measured {
                outcome.max_lag = outcome.max_lag.max(drained_at - now);
            }
        }
        outcome
    }

    #[test]
    fn slow_reader_lags_by_less_than_two_seconds() {
        for (send_rate, read_rate) in [(110_000, 50_000), (400_000, 50_000), (2_000_000, 500_000)] {
            let lag = simulate(send_rate, read_rate, Duration::from_millis(50)).max_lag;
            assert!(lag < Duration::from_secs(2), "lag {lag:?} at {send_rate} and {read_rate} B/s");
        }
    }

    #[test]
    fn fast_reader_is_never_blocked_even_with_a_long_round_trip() {
        for send_rate in [5_000, 110_000, 2_000_000] {
            let outcome = simulate(send_rate, 100_000_000, Duration::from_millis(400));
            assert_eq!(outcome.blocked_cycle_count, 0, "at {send_rate} B/s");
        }
    }

    #[test]
    fn forged_pong_acknowledges_nothing() {
        let mut window = SendWindow::new(Duration::ZERO);
        window.record_sent(100_000, Duration::ZERO).expect("a ping is due");

        assert_eq!(window.record_pong(&100_000_u64.to_be_bytes(), CYCLE), None);
        assert!(window.is_full(CYCLE));
    }

    #[test]
    fn client_that_never_answers_pings_is_not_blocked_for_long() {
        let mut window = SendWindow::new(Duration::ZERO);
        window.record_sent(100_000, Duration::ZERO);

        assert_eq!([CYCLE, PONG_TIMEOUT].map(|now| window.is_full(now)), [true, false]);
    }
}
