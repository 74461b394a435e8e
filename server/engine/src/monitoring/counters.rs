//! Monotonic counters of ticks, bytes and disconnects.

use std::{collections::BTreeMap, mem, time::Duration};

use bevy_app::prelude::*;
use bevy_ecs::prelude::*;
use prometheus_client::metrics::histogram::{Histogram, exponential_buckets};
use serde::Serialize;
use thoughts_protocol::player::PlayerId;
use tracing::debug;

use crate::world::{Connection, Leaving, ServerTick};

pub(super) fn plugin(app: &mut App) {
    app.init_resource::<Counters>().add_observer(count_disconnect);
}

/// Counts by the name of a reason.
pub(super) type CountsByReason = BTreeMap<&'static str, u64>;

/// Totals since the server started. The JSON keys match the names of the Prometheus metrics.
#[derive(Resource, Clone, Debug, Serialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct Counters {
    #[serde(rename = "steps")]
    tick_count: u64,
    /// The time spent in updates, up to the last tick.
    #[serde(rename = "stepSeconds")]
    tick_seconds: f64,
    /// That time for each tick: its own update, plus the updates since the previous tick.
    #[serde(skip)]
    pub(super) tick_histogram: Histogram,
    #[serde(skip)]
    time_since_tick: Duration,
    /// WebSocket frames and UDP payloads.
    pub(crate) sent_bytes: BytesByTransport,
    /// Text messages and UDP payloads.
    pub(crate) received_bytes: BytesByTransport,
    pub(super) disconnects: CountsByReason,
}

#[derive(Clone, Copy, Debug, Default, Serialize)]
pub(crate) struct BytesByTransport {
    pub(crate) websocket: u64,
    pub(crate) udp: u64,
}

impl Default for Counters {
    fn default() -> Self {
        Self {
            tick_count: 0,
            tick_seconds: 0.0,
            // From 0.0625 ms to 128 ms.
            tick_histogram: Histogram::new(exponential_buckets(0.001 / 16.0, 2.0, 12)),
            time_since_tick: Duration::ZERO,
            sent_bytes: BytesByTransport::default(),
            received_bytes: BytesByTransport::default(),
            disconnects: CountsByReason::new(),
        }
    }
}

impl Counters {
    /// Records an update that took `duration` and ended at `tick`.
    pub(crate) fn record_update(&mut self, duration: Duration, tick: ServerTick) {
        self.time_since_tick += duration;
        let new_ticks = tick.0 - self.tick_count;
        self.tick_count = tick.0;
        if new_ticks > 0 {
            let seconds = mem::take(&mut self.time_since_tick).as_secs_f64();
            self.tick_seconds += seconds;
            for _ in 0..new_ticks {
                self.tick_histogram.observe(seconds / new_ticks as f64);
            }
        }
    }
}

fn count_disconnect(
    removed: On<Remove, Connection>,
    connections: Query<(&PlayerId, Option<&Leaving>)>,
    mut counters: ResMut<Counters>,
) {
    if let Ok((id, leaving)) = connections.get(removed.entity) {
        let reason = Leaving::get_reason(leaving);
        debug!(%id, %reason, "disconnected");
        *counters.disconnects.entry(reason.into()).or_default() += 1;
    }
}
