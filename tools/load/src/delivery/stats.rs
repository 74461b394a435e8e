//! The totals that the delivery tracker accumulates.

use std::time::Duration;

use serde::{Deserialize, Serialize};

use crate::histogram::{DurationHistogram, Percentiles};

/// Counts of the updates that were sent in the measurement window.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct DeliveryCounts {
    /// Positions or controls that all WebSocket players sent.
    pub sent: u64,
    /// Updates that the probes should have received.
    pub expected: u64,
    /// Expected updates that arrived. One that the server replaced with a newer one is not counted.
    pub delivered: u64,
    /// Messages that a client could not parse, in the whole run.
    pub unreadable: u64,
}

/// Statistics of the probes' views, for a server with interest management.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct ViewStats {
    /// The updates of the 16 nearest among the players in each probe's view.
    pub nearest_visible: DeliveryCounts,
    /// The time from send to receipt of those updates.
    pub nearest_visible_latency_ms: Option<Percentiles>,
    /// The longest time between two updates of a moving player in a probe's view.
    pub max_staleness_ms: f64,
    /// The largest number of players in a probe's view.
    pub max_size: usize,
}

#[derive(Default)]
pub(super) struct DeliveryStats {
    pub(super) counts: DeliveryCounts,
    pub(super) latencies: DurationHistogram,
}

impl DeliveryCounts {
    /// Returns `delivered / expected`, or `None` if no update was expected.
    pub fn delivered_fraction(&self) -> Option<f64> {
        (self.expected > 0).then(|| self.delivered as f64 / self.expected as f64)
    }
}

impl DeliveryStats {
    /// Counts an update that `probe_count` probes expect.
    pub(super) fn record_sent(&mut self, probe_count: u32) {
        self.counts.sent += 1;
        self.counts.expected += u64::from(probe_count);
    }

    pub(super) fn record_delivered(&mut self, latency: Duration) {
        self.counts.delivered += 1;
        self.latencies.record(latency);
    }
}
