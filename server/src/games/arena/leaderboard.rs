//! The leaderboard.

use std::cmp::Reverse;

use bevy_ecs::{entity::EntityHashMap, prelude::*};
use thoughts_common::arena::{Attributes, Leader, Standings};
use thoughts_engine::InRoom;
use thoughts_protocol::player::{Player, PlayerId};

const LEADERBOARD_LENGTH: usize = 5;

/// Sets each arena's leaders to its highest scores. The lower id wins a tie.
pub(super) fn update_leaderboard(
    ships: Query<(&PlayerId, &Attributes, &InRoom), With<Player>>,
    mut arenas: Query<&mut Standings>,
) {
    let sort_key = |leader: &Leader| (Reverse(leader.score), leader.id);
    let mut leaders_by_room = EntityHashMap::<Vec<Leader>>::new();
    for (&id, &Attributes { score, .. }, room) in &ships {
        let candidate = Leader { id, score };
        let leaders = leaders_by_room.entry(room.0).or_default();
        let index = leaders.partition_point(|leader| sort_key(leader) < sort_key(&candidate));
        leaders.insert(index, candidate);
        leaders.truncate(LEADERBOARD_LENGTH);
    }
    for (room, leaders) in leaders_by_room {
        if let Ok(standings) = arenas.get_mut(room) {
            standings.map_unchanged(|standings| &mut standings.leaders).set_if_neq(leaders);
        }
    }
}
