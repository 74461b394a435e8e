//! The status report. It serializes to `/status.json`, whose keys match the metric names.

use serde::{Deserialize, Serialize};

use super::counters::{Counters, CountsByReason};
use crate::overload::OverloadLevel;

/// The whole report.
#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct ServerStatus {
    pub(crate) version: &'static str,
    pub(crate) uptime_seconds: f64,
    #[serde(flatten)]
    pub(crate) app: AppStatus,
    #[serde(rename = "refusals")]
    pub(crate) rejections: CountsByReason,
    pub(crate) cluster: Option<ClusterStatus>,
}

/// The part of the report that the App provides.
#[derive(Clone, Debug, Serialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct AppStatus {
    #[serde(rename = "strain")]
    pub(super) overload_level: OverloadLevel,
    #[serde(flatten)]
    pub(super) counters: Counters,
    pub(super) dropped_datagrams: u64,
    /// One entry for each game and transport, even if its count is zero.
    pub(super) players: Vec<PlayerCount>,
    #[serde(rename = "watchers")]
    pub(super) spectator_count: usize,
    pub(super) room_count: usize,
    /// The largest rooms, largest first.
    pub(super) rooms: Vec<RoomStatus>,
}

/// Where a player's input comes from: the `transport` label of `thoughts_players`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, strum::IntoStaticStr)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
pub(super) enum InputSource {
    Websocket,
    Udp,
    Bot,
}

#[derive(Clone, Debug, Serialize)]
pub(super) struct PlayerCount {
    pub(super) game: &'static str,
    pub(super) transport: InputSource,
    pub(super) count: usize,
}

#[derive(Clone, Debug, Serialize)]
pub(super) struct RoomStatus {
    pub(super) game: &'static str,
    pub(super) name: String,
    pub(super) players: usize,
    /// Each player's `x`, `y` and source. If the list is truncated, bots are left out first.
    pub(super) positions: Vec<(f32, f32, InputSource)>,
}

#[derive(Serialize)]
pub(crate) struct ClusterStatus {
    /// Whether Redis answered.
    pub(crate) reachable: bool,
    #[serde(rename = "self")]
    pub(crate) own_url: String,
    /// The number of sockets that this server proxies to another.
    pub(crate) forwarded: usize,
    pub(crate) servers: Vec<MemberReport>,
}

/// What a cluster member publishes with each heartbeat.
#[derive(Serialize, Deserialize)]
pub(crate) struct MemberReport {
    pub(crate) url: String,
    /// The connections in its own rooms. A proxied connection counts at the room's owner.
    pub(crate) connections: usize,
    pub(crate) rooms: Vec<RoomReport>,
    /// Its overload level, from 0 to 4. New rooms go to the members with the lowest.
    #[serde(default, rename = "strain")]
    pub(crate) overload_level: u8,
    /// Whether its `--advertise` URL has yet to reach it. It gets no new rooms until then.
    #[serde(default, rename = "unverified")]
    pub(crate) is_unverified: bool,
}

#[derive(Serialize, Deserialize)]
pub(crate) struct RoomReport {
    pub(crate) game: String,
    pub(crate) name: String,
    pub(crate) connections: usize,
}
