//! The results of a load test, and its verdict.

mod costs;
mod table;

use std::{collections::BTreeMap, fmt};

use serde::{Deserialize, Serialize};

use self::costs::MIN_OFFERED_FRACTION;
pub use self::costs::{ResourceSample, ServerCost, ToolCost};
use crate::{
    abuse::AbuseStats,
    delivery::{DeliveryCounts, ViewStats},
    faults::FaultStats,
    histogram::Percentiles,
    walk::Layout,
    window_stats::UdpClientStats,
};

/// The fraction of expected updates that must arrive, without and with `--near`.
const MIN_DELIVERED_FRACTION: f64 = 0.97;
const MIN_NEAR_DELIVERED_FRACTION: f64 = 0.9;

const MAX_P99_MS: f64 = 100.0;

/// The results of a load test. It displays as a table, and serializes to the `--json` output.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct LoadReport {
    /// The URL of the WebSocket endpoint.
    pub url: String,
    /// The requested number of players.
    pub players: usize,
    /// The number of rooms.
    pub rooms: usize,
    /// How the players were distributed over the floor.
    pub layout: Layout,
    /// The duration of the measurement window.
    pub seconds: f64,
    /// The number of players that joined, without replacements.
    pub joined: usize,
    /// The time from the first connection to the last join.
    pub join_seconds: f64,
    /// The number of players that lost their connection after joining.
    pub dropped: usize,
    /// The number of players that `--churn` disconnected.
    pub churned: usize,
    /// The number of their replacements that failed to join.
    pub not_replaced: usize,
    /// The number of failed connections by error message, before or after joining.
    pub disconnect_reasons: BTreeMap<String, usize>,
    /// How many updates reached the probes.
    pub delivery: DeliveryCounts,
    /// The time from sending a position to its receipt by a probe, or from controls to effect.
    pub latency_ms: Option<Percentiles>,
    /// The mean receive rate per WebSocket player, with frame headers but without TCP headers.
    pub bytes_per_player_second: f64,
    /// The highest receive rate of any WebSocket player.
    pub worst_bytes_per_second: f64,
    /// The mean message rate per WebSocket player.
    pub messages_per_player_second: f64,
    /// Wrong positions, missing players and ghosts in the probes' views after all players stopped.
    pub wrong_at_rest: usize,
    /// Statistics of the probes' views, with `--near`.
    pub views: Option<ViewStats>,
    /// The results of the UDP players, if any.
    pub udp: Option<UdpClientStats>,
    /// What the faulty clients did, if any. It does not affect the verdict.
    pub faults: Option<FaultStats>,
    /// What the clients of `--abuse` did. It does not affect the verdict.
    pub abuse: Option<AbuseStats>,
    /// The server's memory and file descriptors during the window, with `--pid`.
    pub samples: Vec<ResourceSample>,
    /// How many players new spectators saw after all had disconnected. Bots and other clients
    /// count, so it does not affect the verdict. `None` without `--pid`, or without a welcome.
    pub ghosts: Option<usize>,
    /// The server's CPU and memory usage, with `--pid`.
    pub server: Option<ServerCost>,
    /// The load tool's own CPU usage and timing.
    pub tool: ToolCost,
    /// Whether the server sustained the load: `shortfalls` is empty.
    pub holds: bool,
    /// The criteria that the test failed.
    pub shortfalls: Vec<Shortfall>,
}

/// A criterion that a load test failed. The serialized names are a stable interface.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Shortfall {
    /// A player failed to join.
    NotJoined,
    /// A player lost its connection.
    Dropped,
    /// Under 97% of the expected updates arrived, or under 90% with `--near`.
    Lost,
    /// The 99th percentile of latency exceeded 100 ms.
    Slow,
    /// A probe's view was wrong after all players had stopped.
    WrongAtRest,
    /// The tool sent under 95% of the scheduled updates, so the load was lower than requested.
    Underloaded,
}

impl LoadReport {
    /// The delivered fraction that the verdict uses: the lower of the two transports'.
    pub fn worst_delivered_fraction(&self) -> Option<f64> {
        let counts = self.dense_view_stats().map_or(self.delivery, |views| views.nearest_visible);
        let udp = self.udp.map(|udp| udp.ticks_delivered.min(udp.snapshots_delivered));
        counts.delivered_fraction().into_iter().chain(udp).reduce(f64::min)
    }

    /// The p99 latency that the verdict uses: the higher of the two transports'.
    pub fn worst_p99_ms(&self) -> Option<f64> {
        let json = self
            .dense_view_stats()
            .map_or(self.latency_ms, |views| views.nearest_visible_latency_ms);
        let udp = self.udp.and_then(|udp| udp.latency_ms);
        json.into_iter().chain(udp).map(|latency| latency.p99).reduce(f64::max)
    }

    /// Returns "holds", or "fails" with the shortfalls.
    pub fn format_verdict(&self) -> String {
        let reasons: Vec<_> = self.shortfalls.iter().map(Shortfall::to_string).collect();
        if self.holds { "holds".into() } else { format!("fails: {}", reasons.join(", ")) }
    }

    /// Sets `holds` and `shortfalls` from the measurements.
    pub(crate) fn with_verdict(self) -> Self {
        let min_fraction =
            if self.views.is_some() { MIN_NEAR_DELIVERED_FRACTION } else { MIN_DELIVERED_FRACTION };
        let delivered = self.worst_delivered_fraction();
        let mut shortfalls = Vec::new();
        for (shortfall, has_failed) in [
            (Shortfall::NotJoined, self.joined < self.players || self.not_replaced > 0),
            (Shortfall::Dropped, self.dropped > 0),
            (Shortfall::Lost, delivered.is_some_and(|fraction| fraction < min_fraction)),
            (Shortfall::Slow, self.worst_p99_ms().is_some_and(|p99| p99 > MAX_P99_MS)),
            (Shortfall::WrongAtRest, self.wrong_at_rest > 0),
            (Shortfall::Underloaded, self.tool.offered < MIN_OFFERED_FRACTION),
        ] {
            if has_failed {
                shortfalls.push(shortfall);
            }
        }
        Self { holds: shortfalls.is_empty(), shortfalls, ..self }
    }

    /// In a dense layout many players tie for nearest, and a server may choose among them. The
    /// verdict then uses the nearest players in view instead of the actual nearest.
    fn dense_view_stats(&self) -> Option<ViewStats> {
        match self.layout {
            Layout::Spread => None,
            Layout::Clusters | Layout::Spot => self.views,
        }
    }
}

impl fmt::Display for Shortfall {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::NotJoined => f.write_str("not all players joined"),
            Self::Dropped => f.write_str("players dropped"),
            Self::Lost => f.write_str("too few updates delivered"),
            Self::Slow => write!(f, "p99 over {MAX_P99_MS} ms"),
            Self::WrongAtRest => f.write_str("positions wrong at rest"),
            Self::Underloaded => f.write_str("the tool sent too few updates"),
        }
    }
}
