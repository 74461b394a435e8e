//! The resource usage of the server and of the load tool.

use serde::{Deserialize, Serialize};

use crate::{histogram::Percentiles, usage::ProcessUsage};

/// The fraction of the scheduled updates that the tool must send for a test to be valid.
pub(super) const MIN_OFFERED_FRACTION: f64 = 0.95;

/// The fraction of a core above which the tool's own queueing adds to the latencies.
const SATURATED_CPU: f64 = 0.95;

/// The p99 send lateness above which updates arrive in bursts that a server may coalesce.
const MAX_LATENESS_MS: f64 = 10.0;

/// A server's CPU and memory usage.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct ServerCost {
    /// CPU usage of all threads in the measurement window, as a fraction of one core.
    pub cpu: f64,
    /// Resident memory before the first connection.
    pub resident_bytes_before: u64,
    /// Resident memory at the end of the window.
    pub resident_bytes: u64,
    /// The growth between the two, per player that joined. `None` if none did.
    pub bytes_per_connection: Option<u64>,
}

/// The load tool's CPU usage, and how closely it kept its schedule.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct ToolCost {
    /// CPU usage in the measurement window, as a fraction of one core.
    pub cpu: f64,
    /// How long after their deadlines updates were sent.
    pub lateness_ms: Option<Percentiles>,
    /// The fraction of the scheduled updates that were sent, from 0 to 1.
    pub offered: f64,
    /// Whether `cpu` exceeded 0.95, so that the results may understate the server.
    pub saturated: bool,
    /// Whether the p99 of `lateness_ms` exceeded 10 ms, with the same consequence.
    pub sent_late: bool,
}

/// The server's resource usage at one instant.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct ResourceSample {
    /// The time since the start of the measurement window.
    pub seconds: f64,
    /// Resident memory.
    pub resident_bytes: u64,
    /// The number of open file descriptors. `None` for another user's process.
    pub descriptors: Option<usize>,
}

impl ServerCost {
    pub(crate) fn new(
        idle: ProcessUsage,
        start: ProcessUsage,
        end: ProcessUsage,
        connection_count: usize,
    ) -> Self {
        let growth = end.resident_bytes.saturating_sub(idle.resident_bytes);
        Self {
            cpu: end.cpu_since(start),
            resident_bytes_before: idle.resident_bytes,
            resident_bytes: end.resident_bytes,
            bytes_per_connection: growth.checked_div(connection_count as u64),
        }
    }
}

impl ToolCost {
    pub(crate) fn new(cpu: f64, lateness_ms: Option<Percentiles>, offered: f64) -> Self {
        let sent_late = lateness_ms.is_some_and(|lateness| lateness.p99 > MAX_LATENESS_MS);
        Self { cpu, lateness_ms, offered, saturated: cpu > SATURATED_CPU, sent_late }
    }

    /// Whether the tool, rather than the server, may have been the bottleneck.
    pub fn is_overloaded(&self) -> bool {
        self.saturated || self.sent_late || self.offered < MIN_OFFERED_FRACTION
    }
}
