//! What all the players sent and received during the measurement window.

use std::time::{Duration, Instant};

use serde::{Deserialize, Serialize};
use thoughts_protocol::tick::TICK_DURATION;

use crate::{
    assignment::RoomAssignment,
    histogram::{DurationHistogram, Percentiles},
    schedule::SEND_INTERVAL,
};

pub(crate) struct WindowStats {
    /// The window's duration. Zero until [`Self::finish`].
    pub(crate) seconds: f64,
    /// How long after their deadlines the sends happened.
    pub(crate) lateness: DurationHistogram,
    pub(crate) snapshots: SnapshotCounts,
    assignment: RoomAssignment,
    start_time: Instant,
    send_count: u64,
    /// By player index.
    received_bytes: Vec<u64>,
    received_messages: u64,
}

/// Totals over all UDP players.
#[derive(Default)]
pub(crate) struct SnapshotCounts {
    /// Inferred from sequence numbers.
    pub(crate) sent: u64,
    pub(crate) received: u64,
    /// The ticks for which at least one snapshot arrived.
    pub(crate) received_ticks: u64,
    pub(crate) input_latencies: DurationHistogram,
}

/// Received bytes per second, over a group of players.
pub(crate) struct ReceiveRates {
    pub(crate) mean: f64,
    pub(crate) max: f64,
}

/// The results of the UDP players in the measurement window.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct UdpClientStats {
    /// The number of UDP players.
    pub players: usize,
    /// The mean receive rate per player, including IP and UDP headers.
    pub kbit_per_second: f64,
    /// The highest receive rate of any player.
    pub worst_kbit_per_second: f64,
    /// The fraction of sent snapshots that arrived, by their sequence numbers, from 0 to 1.
    pub snapshots_delivered: f64,
    /// The fraction of the 30 ticks a second for which a snapshot arrived, from 0 to 1.
    pub ticks_delivered: f64,
    /// The time from a probe's input to the first snapshot that acknowledges it.
    pub latency_ms: Option<Percentiles>,
    /// The number that lost their connection after joining.
    pub dropped: usize,
}

impl WindowStats {
    pub(crate) fn start(assignment: RoomAssignment) -> Self {
        Self {
            seconds: 0.0,
            lateness: DurationHistogram::default(),
            snapshots: SnapshotCounts::default(),
            assignment,
            start_time: Instant::now(),
            send_count: 0,
            received_bytes: vec![0; assignment.player_count],
            received_messages: 0,
        }
    }

    pub(crate) fn finish(self) -> Self {
        Self { seconds: self.start_time.elapsed().as_secs_f64(), ..self }
    }

    pub(crate) fn record_send(&mut self, lateness: Duration) {
        self.send_count += 1;
        self.lateness.record(lateness);
    }

    pub(crate) fn record_received(&mut self, player: usize, bytes: u64, messages: u64) {
        self.received_bytes[player] += bytes;
        self.received_messages += messages;
    }

    /// The fraction of the scheduled sends that happened. It is 1 if none were scheduled.
    pub(crate) fn offered_fraction(&self) -> f64 {
        let json_sends =
            self.assignment.websocket_count() as f64 * self.seconds / SEND_INTERVAL.as_secs_f64();
        let scheduled = json_sends + self.expected_udp_ticks();
        if scheduled > 0.0 { (self.send_count as f64 / scheduled).min(1.0) } else { 1.0 }
    }

    pub(crate) fn websocket_rates(&self) -> ReceiveRates {
        self.compute_rates(|player| !self.assignment.is_udp(player))
    }

    pub(crate) fn messages_per_player_second(&self) -> f64 {
        self.received_messages as f64
            / self.assignment.websocket_count().max(1) as f64
            / self.seconds
    }

    /// Returns `None` if no player uses UDP.
    pub(crate) fn summarize_udp(&self, dropped: usize) -> Option<UdpClientStats> {
        if self.assignment.udp_count == 0 {
            return None;
        }
        let rates = self.compute_rates(|player| self.assignment.is_udp(player));
        let SnapshotCounts { sent, received, received_ticks, ref input_latencies } = self.snapshots;
        Some(UdpClientStats {
            players: self.assignment.udp_count,
            kbit_per_second: rates.mean * 8.0 / 1000.0,
            worst_kbit_per_second: rates.max * 8.0 / 1000.0,
            snapshots_delivered: (received as f64 / sent.max(1) as f64).min(1.0),
            ticks_delivered: (received_ticks as f64 / self.expected_udp_ticks()).min(1.0),
            latency_ms: input_latencies.percentiles(),
            dropped,
        })
    }

    fn compute_rates(&self, is_included: impl Fn(usize) -> bool) -> ReceiveRates {
        let players = (0..self.assignment.player_count).filter(|&player| is_included(player));
        let rates: Vec<_> =
            players.map(|player| self.received_bytes[player] as f64 / self.seconds).collect();
        ReceiveRates {
            mean: rates.iter().sum::<f64>() / rates.len().max(1) as f64,
            max: rates.into_iter().fold(0.0, f64::max),
        }
    }

    fn expected_udp_ticks(&self) -> f64 {
        self.assignment.udp_count as f64 * self.seconds / TICK_DURATION.as_secs_f64()
    }
}
