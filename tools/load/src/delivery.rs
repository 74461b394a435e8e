//! Matches the updates that probes receive with those that players sent. No I/O and no clock.
//!
//! Servers rewrite timestamps and drop unknown fields, so an update is identified by its sender and
//! its position alone.

mod history;
mod probe;
mod stats;
#[cfg(test)]
mod tests;

use std::{
    collections::HashMap,
    mem,
    time::{Duration, Instant},
};

use bevy_math::DVec2;

pub use self::stats::{DeliveryCounts, ViewStats};
use self::{
    history::{PlayerHistory, ProbeMask, SentUpdate},
    probe::DeliveryProbe,
    stats::DeliveryStats,
};
use crate::{assignment::RoomAssignment, histogram::Percentiles, protocol::ProtocolEvent};

/// How often each probe's nearest neighbours are recomputed. A fifth of the players move meanwhile.
const NEIGHBOUR_REFRESH_INTERVAL: Duration = Duration::from_millis(10);

/// How long an id still identifies a player that has left. After that, a server may reuse it.
const DEPARTED_ID_TTL: Duration = Duration::from_secs(5);

/// The tick rate of the ships protocol, on any server.
const SHIP_UPDATES_PER_SECOND: f64 = 30.0;

/// Which updates a probe expects from the server.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum DeliveryScope {
    /// Every update from its room.
    WholeRoom,
    /// The updates of its nearest neighbours.
    Nearest,
    /// One update per tick for every ship in its room, including its own.
    EveryTick,
}

pub(crate) struct DeliveryTracker {
    scope: DeliveryScope,
    /// `None` outside the measurement window.
    window_start: Option<Instant>,
    neighbours_refreshed_at: Option<Instant>,
    /// The index of each connected player, by id.
    player_indices: HashMap<String, usize>,
    departure_times: HashMap<String, Instant>,
    /// By player index.
    histories: Vec<PlayerHistory>,
    probes: Vec<DeliveryProbe>,
    /// The updates within `scope`.
    in_scope: DeliveryStats,
    /// The updates of the nearest neighbours among the players in each probe's view.
    nearest_visible: DeliveryStats,
    max_staleness: Duration,
    max_view_size: usize,
}

impl DeliveryTracker {
    pub(crate) fn new(assignment: RoomAssignment, scope: DeliveryScope) -> Self {
        let probe_players = assignment.select_probes().into_iter();
        Self {
            scope,
            window_start: None,
            neighbours_refreshed_at: None,
            player_indices: HashMap::new(),
            departure_times: HashMap::new(),
            histories: (0..assignment.player_count).map(|_| PlayerHistory::default()).collect(),
            probes: probe_players.map(|player| DeliveryProbe::new(player, assignment)).collect(),
            in_scope: DeliveryStats::default(),
            nearest_visible: DeliveryStats::default(),
            max_staleness: Duration::ZERO,
            max_view_size: 0,
        }
    }

    /// Returns the probe index of `player`, if it is a probe.
    pub(crate) fn find_probe(&self, player: usize) -> Option<usize> {
        self.probes.iter().position(|probe| probe.player == player)
    }

    pub(crate) fn start_measuring(&mut self, now: Instant) {
        self.window_start = Some(now);
    }

    pub(crate) fn stop_measuring(&mut self, now: Instant) {
        let Some(start) = self.window_start.take() else { return };
        let tick_count = ((now - start).as_secs_f64() * SHIP_UPDATES_PER_SECOND) as u64;
        let is_playing = |player: usize| self.histories[player].position.is_some();
        for probe in self.probes.iter().filter(|probe| is_playing(probe.player)) {
            for (player, entry) in probe.entries().filter(|&(player, _)| is_playing(player)) {
                if self.scope == DeliveryScope::EveryTick {
                    self.in_scope.counts.expected += tick_count;
                    self.in_scope.counts.delivered += entry.ship_update_count.min(tick_count);
                } else if player != probe.player
                    && let Some(latest) = entry.latest
                {
                    self.max_staleness = self.max_staleness.max(now - latest.time.max(start));
                }
            }
        }
    }

    pub(crate) fn record_join(&mut self, player: usize, id: String, position: DVec2) {
        for probe in &mut self.probes {
            probe.bind_id(player, &id);
        }
        self.departure_times.remove(&id);
        self.player_indices.insert(id.clone(), player);
        self.histories[player] = PlayerHistory::new(id, position);
    }

    pub(crate) fn record_leave(&mut self, player: usize, now: Instant) {
        let Some(id) = mem::take(&mut self.histories[player]).id else { return };
        for probe in &mut self.probes {
            probe.unbind_id(player, &id);
        }
        self.player_indices.remove(&id);
        self.departure_times.retain(|_, &mut time| now - time < DEPARTED_ID_TTL);
        self.departure_times.insert(id, now);
    }

    /// Sets a position that the server computed. No probe expects that particular update.
    pub(crate) fn set_position(&mut self, player: usize, position: DVec2) {
        self.histories[player].position = Some(position);
    }

    pub(crate) fn record_sent_position(&mut self, player: usize, position: DVec2, now: Instant) {
        let mut update = SentUpdate { position, time: now, in_scope: 0, nearest_visible: 0 };
        if self.window_start.is_some() {
            if self.scope == DeliveryScope::Nearest {
                self.refresh_neighbours_if_due(now);
            }
            for (index, probe) in self.probes.iter().enumerate() {
                let expectation = probe.classify_update(player, position, &self.histories);
                update.in_scope |= ProbeMask::from(expectation.is_in_scope) << index;
                update.nearest_visible |= ProbeMask::from(expectation.is_nearest_visible) << index;
            }
            self.in_scope.record_sent(update.in_scope.count_ones());
            self.nearest_visible.record_sent(update.nearest_visible.count_ones());
        }
        self.histories[player].push(update);
    }

    pub(crate) fn record_sent_controls(&mut self) {
        self.in_scope.counts.sent += u64::from(self.window_start.is_some());
    }

    /// Records the time from a ship's controls to their effect, or to their timeout.
    pub(crate) fn record_control_latency(&mut self, latency: Duration) {
        if self.window_start.is_some() {
            self.in_scope.latencies.record(latency);
        }
    }

    /// Applies an event to a probe's view, and counts the delivery if it matches a sent update.
    pub(crate) fn record_event(&mut self, probe_index: usize, event: ProtocolEvent, now: Instant) {
        let Some(id) = event.subject_id() else { return };
        let probe = &mut self.probes[probe_index];
        let player = match self.player_indices.get(id) {
            Some(&player) if probe.room_members.contains(&player) => player,
            // The server may have other clients, and one of ours may not have its welcome yet.
            _ => {
                let departure_time = self.departure_times.get(id);
                let is_ghost = departure_time.is_some_and(|&time| now - time < DEPARTED_ID_TTL);
                probe.apply_unbound_event(&event, is_ghost, now);
                self.max_view_size = self.max_view_size.max(probe.view_size().unwrap_or(0));
                return;
            }
        };
        let previous = probe.entry_mut(player).latest;
        if let (Some(previous), Some(start)) = (previous, self.window_start) {
            self.max_staleness = self.max_staleness.max(now - previous.time.max(start));
        }
        let history = &self.histories[player];
        let matched = match event {
            ProtocolEvent::Entered(_, position) => {
                probe.observe_player(player, position, now);
                self.max_view_size = self.max_view_size.max(probe.view_size().unwrap_or(0));
                history.find_matches(position, probe.entry_mut(player).next_sequence).next_back()
            }
            // Browser clients ignore an update for a player that is not in their view.
            ProtocolEvent::Moved(_, position) if previous.is_some() => {
                probe.observe_player(player, position, now);
                history.find_matches(position, probe.entry_mut(player).next_sequence).next()
            }
            ProtocolEvent::ShipUpdated(..) if previous.is_some() => {
                probe.entry_mut(player).ship_update_count += u64::from(self.window_start.is_some());
                None
            }
            ProtocolEvent::Left(_) => {
                probe.remove_player(player);
                None
            }
            _ => None,
        };
        let Some((sequence, update)) = matched else { return };
        probe.entry_mut(player).next_sequence = sequence + 1;
        let probe_bit: ProbeMask = 1 << probe_index;
        if update.in_scope & probe_bit != 0 {
            self.in_scope.record_delivered(now - update.time);
        }
        if update.nearest_visible & probe_bit != 0 {
            self.nearest_visible.record_delivered(now - update.time);
        }
    }

    pub(crate) fn record_unreadable_message(&mut self) {
        self.in_scope.counts.unreadable += 1;
    }

    pub(crate) fn counts(&self) -> DeliveryCounts {
        self.in_scope.counts
    }

    pub(crate) fn latency(&self) -> Option<Percentiles> {
        self.in_scope.latencies.percentiles()
    }

    /// Returns `None` unless the scope is [`DeliveryScope::Nearest`].
    pub(crate) fn view_stats(&self) -> Option<ViewStats> {
        (self.scope == DeliveryScope::Nearest).then(|| ViewStats {
            nearest_visible: self.nearest_visible.counts,
            nearest_visible_latency_ms: self.nearest_visible.latencies.percentiles(),
            max_staleness_ms: self.max_staleness.as_micros() as f64 / 1000.0,
            max_size: self.max_view_size,
        })
    }

    /// Counts the wrong positions, missing players and ghosts in the connected probes' views.
    pub(crate) fn count_view_errors(&self) -> usize {
        let is_nearest_only = self.scope == DeliveryScope::Nearest;
        self.probes
            .iter()
            .filter(|probe| self.histories[probe.player].position.is_some())
            .map(|probe| probe.count_errors(&self.histories, is_nearest_only))
            .sum()
    }

    fn refresh_neighbours_if_due(&mut self, now: Instant) {
        if self.neighbours_refreshed_at.is_none_or(|time| now - time >= NEIGHBOUR_REFRESH_INTERVAL)
        {
            self.neighbours_refreshed_at = Some(now);
            for probe in &mut self.probes {
                probe.refresh_neighbours(&self.histories);
            }
        }
    }
}
