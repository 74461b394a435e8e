//! The periodic tasks of the event loop.

use std::time::{Duration, Instant};

use thoughts_protocol::tick::TICK_DURATION;

use crate::{
    assignment::RoomAssignment,
    schedule::{RoundRobin, SEND_INTERVAL},
};

/// How often UDP probes poll for snapshots. A `ClientTransport` does not expose its socket to mio.
const UDP_POLL_INTERVAL: Duration = Duration::from_millis(2);

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum TaskKind {
    /// A WebSocket player sends its position or its controls.
    JsonSend,
    /// A UDP player receives, then sends an input packet.
    UdpTick,
    /// A UDP probe only receives.
    UdpPoll,
    /// A random player disconnects and is replaced.
    Churn,
}

pub(super) struct PeriodicTask {
    pub(super) kind: TaskKind,
    pub(super) schedule: RoundRobin,
}

/// Returns the tasks that have at least one turn, with schedules that start now.
pub(super) fn create_tasks(
    assignment: RoomAssignment,
    churn_per_second: usize,
) -> Vec<PeriodicTask> {
    let is_udp = |&player: &usize| assignment.is_udp(player);
    let (udp_players, json_players) = assignment.send_order().into_iter().partition(is_udp);
    let udp_probes = assignment.select_probes().into_iter().filter(is_udp).collect();
    let mut tasks = Vec::new();
    for (kind, players, interval) in [
        (TaskKind::JsonSend, json_players, SEND_INTERVAL),
        (TaskKind::UdpTick, udp_players, TICK_DURATION),
        (TaskKind::UdpPoll, udp_probes, UDP_POLL_INTERVAL),
        (TaskKind::Churn, vec![0; churn_per_second], Duration::from_secs(1)),
    ] {
        if !players.is_empty() {
            let schedule = RoundRobin::new(players, interval, Instant::now());
            tasks.push(PeriodicTask { kind, schedule });
        }
    }
    tasks
}
