//! Assigns each player a room, a transport and a position in the send order, and selects probes.

use std::{num::NonZeroUsize, ops::Range};

/// Enough probes for a sample, and few enough that parsing takes a small part of a core.
const PROBE_COUNT: usize = 8;

/// With up to this many players, every player is a probe.
pub(crate) const MAX_PROBES: usize = 16;

/// Players are indexed in connection order, and fill one room after another.
#[derive(Clone, Copy)]
pub(crate) struct RoomAssignment {
    pub(crate) player_count: usize,
    /// How many of the players use UDP.
    pub(crate) udp_count: usize,
    room_size: usize,
}

impl RoomAssignment {
    pub(crate) fn new(
        player_count: usize,
        room_size: Option<NonZeroUsize>,
        udp_count: usize,
    ) -> Self {
        let room_size = room_size.map_or(player_count.max(1), NonZeroUsize::get);
        Self { player_count, udp_count, room_size }
    }

    /// UDP players are evenly spaced. With both transports the first player uses WebSocket and the
    /// last uses UDP, so each transport has a probe.
    pub(crate) fn is_udp(self, player: usize) -> bool {
        let udp_count_before = |index| index * self.udp_count / self.player_count;
        udp_count_before(player + 1) > udp_count_before(player)
    }

    pub(crate) fn websocket_count(self) -> usize {
        self.player_count - self.udp_count
    }

    pub(crate) fn room_count(self) -> usize {
        self.player_count.div_ceil(self.room_size)
    }

    pub(crate) fn room_index(self, player: usize) -> usize {
        player / self.room_size
    }

    /// The players in the room of `player`, including it.
    pub(crate) fn room_members(self, player: usize) -> Range<usize> {
        let first = self.room_index(player) * self.room_size;
        first..self.player_count.min(first + self.room_size)
    }

    /// Spaces the probes from the first player to the last, as servers tend to write in that order.
    pub(crate) fn select_probes(self) -> Vec<usize> {
        if self.player_count <= MAX_PROBES {
            return (0..self.player_count).collect();
        }
        (0..PROBE_COUNT).map(|probe| probe * (self.player_count - 1) / (PROBE_COUNT - 1)).collect()
    }

    /// The players, interleaved by room so that each room's updates are evenly spaced too.
    pub(crate) fn send_order(self) -> Vec<usize> {
        let mut players: Vec<_> = (0..self.player_count).collect();
        players.sort_by_key(|player| player % self.room_size);
        players
    }
}
