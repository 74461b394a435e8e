//! One probe's view of its room, and how that compares with the players' actual positions.

use std::{collections::HashMap, mem, ops::Range, time::Instant};

use bevy_math::DVec2;

use super::history::{POSITION_TOLERANCE, PlayerHistory};
use crate::{assignment::RoomAssignment, protocol::ProtocolEvent};

/// How many neighbours a server with interest management must update at the full rate.
const NEIGHBOUR_COUNT: usize = 16;

/// Such a server may treat distances that differ by this many world units as equal.
const DISTANCE_TOLERANCE: f64 = 2.0;

/// Half of a snapshot's quantization step, plus [`POSITION_TOLERANCE`].
const UDP_POSITION_TOLERANCE: f64 = 0.0123 + POSITION_TOLERANCE;

pub(super) struct DeliveryProbe {
    pub(super) player: usize,
    pub(super) room_members: Range<usize>,
    is_udp: bool,
    /// One per player in `room_members`.
    entries: Vec<ProbeEntry>,
    /// How many of `entries` are in view.
    visible_count: usize,
    /// The players in view whose ids belong to no connected simulated player.
    unbound_players: HashMap<String, UnboundPlayer>,
    /// The squared distance to the farthest neighbour. `None` until [`Self::refresh_neighbours`].
    neighbour_radii_squared: Option<NeighbourSets<f64>>,
}

/// What a probe has received about one player.
#[derive(Clone, Default)]
pub(super) struct ProbeEntry {
    /// `None` while the player is not in view.
    pub(super) latest: Option<ReceivedPosition>,
    /// The player's updates before this sequence number have arrived or been superseded.
    pub(super) next_sequence: usize,
    /// The ship updates that arrived in the measurement window.
    pub(super) ship_update_count: u64,
}

#[derive(Clone, Copy)]
pub(super) struct ReceivedPosition {
    position: DVec2,
    pub(super) time: Instant,
}

struct UnboundPlayer {
    latest: ReceivedPosition,
    /// Whether it is a simulated player that has disconnected.
    is_ghost: bool,
}

/// A value for each of a probe's two sets of nearest neighbours.
#[derive(Default)]
struct NeighbourSets<T> {
    /// The nearest among all players in the room.
    actual: T,
    /// The nearest among the players in the probe's view.
    visible: T,
}

/// Which delivery statistics one update counts towards, at one probe.
#[derive(Default)]
pub(super) struct UpdateExpectation {
    pub(super) is_in_scope: bool,
    pub(super) is_nearest_visible: bool,
}

impl DeliveryProbe {
    pub(super) fn new(player: usize, assignment: RoomAssignment) -> Self {
        let room_members = assignment.room_members(player);
        Self {
            player,
            is_udp: assignment.is_udp(player),
            entries: vec![ProbeEntry::default(); room_members.len()],
            room_members,
            visible_count: 0,
            unbound_players: HashMap::new(),
            neighbour_radii_squared: None,
        }
    }

    pub(super) fn entry_mut(&mut self, player: usize) -> &mut ProbeEntry {
        &mut self.entries[player - self.room_members.start]
    }

    /// The entries with their player indices.
    pub(super) fn entries(&self) -> impl Iterator<Item = (usize, &ProbeEntry)> {
        self.room_members.clone().zip(&self.entries)
    }

    /// `None` over UDP: records are in slot order, so additions may precede removals.
    pub(super) fn view_size(&self) -> Option<usize> {
        (!self.is_udp).then(|| self.visible_count + self.unbound_players.len())
    }

    pub(super) fn observe_player(&mut self, player: usize, position: DVec2, time: Instant) {
        let previous = self.entry_mut(player).latest.replace(ReceivedPosition { position, time });
        self.visible_count += usize::from(previous.is_none());
    }

    pub(super) fn remove_player(&mut self, player: usize) {
        let previous = self.entry_mut(player).latest.take();
        self.visible_count -= usize::from(previous.is_some());
    }

    /// Applies an event whose id belongs to no connected simulated player in this room.
    pub(super) fn apply_unbound_event(
        &mut self,
        event: &ProtocolEvent,
        is_ghost: bool,
        time: Instant,
    ) {
        match *event {
            ProtocolEvent::Entered(id, position) => {
                let latest = ReceivedPosition { position, time };
                self.unbound_players.insert(id.into(), UnboundPlayer { latest, is_ghost });
            }
            ProtocolEvent::Moved(id, position) => {
                if let Some(unbound) = self.unbound_players.get_mut(id) {
                    unbound.latest = ReceivedPosition { position, time };
                }
            }
            ProtocolEvent::Left(id) => _ = self.unbound_players.remove(id),
            ProtocolEvent::ShipUpdated(..) | ProtocolEvent::Welcome(_) => {}
        }
    }

    /// Moves what was received about `id` to the entry of `player`, which has just learned its id.
    pub(super) fn bind_id(&mut self, player: usize, id: &str) {
        if !self.room_members.contains(&player) {
            return;
        }
        if let Some(UnboundPlayer { latest, .. }) = self.unbound_players.remove(id) {
            self.observe_player(player, latest.position, latest.time);
        }
    }

    /// Resets the entry of a disconnected `player`. It is a ghost until the server removes it.
    pub(super) fn unbind_id(&mut self, player: usize, id: &str) {
        if !self.room_members.contains(&player) {
            return;
        }
        let entry = mem::take(self.entry_mut(player));
        if let Some(latest) = entry.latest {
            self.visible_count -= 1;
            self.unbound_players.insert(id.into(), UnboundPlayer { latest, is_ghost: true });
        }
    }

    /// Recomputes the neighbour radii. After the first call, only updates within them are expected.
    pub(super) fn refresh_neighbours(&mut self, histories: &[PlayerHistory]) {
        if self.is_udp {
            return;
        }
        let get_radius = |distances: &[f64]| {
            distances.get(NEIGHBOUR_COUNT - 1).copied().unwrap_or(f64::INFINITY)
        };
        let NeighbourSets { actual, visible } = self.find_neighbour_distances(histories);
        self.neighbour_radii_squared =
            Some(NeighbourSets { actual: get_radius(&actual), visible: get_radius(&visible) });
    }

    /// Classifies an update that `player` sends from `position`. A UDP probe expects none, since
    /// snapshot delivery is counted separately.
    pub(super) fn classify_update(
        &self,
        player: usize,
        position: DVec2,
        histories: &[PlayerHistory],
    ) -> UpdateExpectation {
        if self.is_udp || player == self.player || !self.room_members.contains(&player) {
            return UpdateExpectation::default();
        }
        let (Some(radii), Some(origin)) =
            (&self.neighbour_radii_squared, histories[self.player].position)
        else {
            return UpdateExpectation { is_in_scope: true, is_nearest_visible: false };
        };
        let distance_squared = origin.distance_squared(position);
        UpdateExpectation {
            is_in_scope: distance_squared <= radii.actual,
            is_nearest_visible: distance_squared <= radii.visible
                && self.entries[player - self.room_members.start].latest.is_some(),
        }
    }

    /// Counts the wrong positions, missing players and ghosts in this view.
    pub(super) fn count_errors(&self, histories: &[PlayerHistory], is_nearest_only: bool) -> usize {
        let tolerance = if self.is_udp { UDP_POSITION_TOLERANCE } else { POSITION_TOLERANCE };
        let mut error_count =
            self.unbound_players.values().filter(|player| player.is_ghost).count();
        for (player, entry) in self.remote_entries() {
            let is_wrong = match (entry.latest, histories[player].position) {
                (Some(latest), Some(actual)) => !latest.position.abs_diff_eq(actual, tolerance),
                (None, Some(_)) => !is_nearest_only,
                (latest, None) => latest.is_some(),
            };
            error_count += usize::from(is_wrong);
        }
        if is_nearest_only {
            error_count += self.count_missing_neighbours(histories);
        }
        error_count
    }

    fn remote_entries(&self) -> impl Iterator<Item = (usize, &ProbeEntry)> {
        self.entries().filter(|&(player, _)| player != self.player)
    }

    /// Counts the actual neighbours with no visible neighbour of the same rank within
    /// [`DISTANCE_TOLERANCE`] of their distance.
    fn count_missing_neighbours(&self, histories: &[PlayerHistory]) -> usize {
        let NeighbourSets { actual, visible } = self.find_neighbour_distances(histories);
        let is_missing = |&rank: &usize| {
            let max_distance = actual[rank].sqrt() + DISTANCE_TOLERANCE;
            visible.get(rank).is_none_or(|squared| squared.sqrt() > max_distance)
        };
        (0..actual.len()).filter(is_missing).count()
    }

    /// Returns the squared distances to the neighbours' actual positions, in ascending order.
    fn find_neighbour_distances(&self, histories: &[PlayerHistory]) -> NeighbourSets<Vec<f64>> {
        let mut distances = NeighbourSets::default();
        let Some(origin) = histories[self.player].position else { return distances };
        for (player, entry) in self.remote_entries() {
            let Some(position) = histories[player].position else { continue };
            let distance_squared = origin.distance_squared(position);
            insert_if_nearest(&mut distances.actual, distance_squared);
            if entry.latest.is_some() {
                insert_if_nearest(&mut distances.visible, distance_squared);
            }
        }
        distances
    }
}

/// Keeps the [`NEIGHBOUR_COUNT`] smallest distances in `nearest`, in ascending order.
fn insert_if_nearest(nearest: &mut Vec<f64>, distance: f64) {
    if nearest.get(NEIGHBOUR_COUNT - 1).is_none_or(|&farthest| distance < farthest) {
        nearest.truncate(NEIGHBOUR_COUNT - 1);
        nearest.insert(nearest.partition_point(|&nearer| nearer < distance), distance);
    }
}
