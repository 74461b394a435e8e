//! Collects the App's part of the status report, on request.

use std::{cmp::Reverse, collections::BTreeMap};

use bevy_app::prelude::*;
use bevy_ecs::prelude::*;
use thoughts_protocol::player::{Player, Position};
use tokio::sync::oneshot;

use super::{
    Counters,
    status::{AppStatus, InputSource, PlayerCount, RoomStatus},
};
use crate::{
    overload::OverloadLevel,
    world::{
        Connection, Disconnected, GameRegistry, Members, Room, ServerSystems, UdpClient, UdpServer,
        WebSocketClient,
    },
};

/// The maximum number of rooms in a report, and of positions in each.
const MAX_ROOMS: usize = 100;
const MAX_POSITIONS: usize = 512;

pub(super) fn plugin(app: &mut App) {
    let has_requests = |requests: Res<PendingStatusRequests>| !requests.0.is_empty();
    app.init_resource::<PendingStatusRequests>()
        .add_systems(PostUpdate, report_status.after(ServerSystems::Send).run_if(has_requests));
}

/// A request for the App's status, which is answered at the end of the update.
pub struct StatusRequest(pub(crate) oneshot::Sender<AppStatus>);

#[derive(Resource, Default)]
pub(crate) struct PendingStatusRequests(pub(crate) Vec<StatusRequest>);

fn report_status(
    mut requests: ResMut<PendingStatusRequests>,
    rooms: Query<(&Room, &Members)>,
    players: Query<
        (&Position, Has<WebSocketClient>, Has<UdpClient>),
        (With<Player>, Without<Disconnected>),
    >,
    spectators: Query<(), (With<Connection>, Without<Player>)>,
    (games, counters, overload_level): (Res<GameRegistry>, Res<Counters>, Res<OverloadLevel>),
    udp: Option<Res<UdpServer>>,
) {
    let sources = [InputSource::Websocket, InputSource::Udp, InputSource::Bot];
    let mut counts: BTreeMap<_, _> =
        games.iter().flat_map(|game| sources.map(|source| ((game.name, source), 0))).collect();
    let mut room_statuses = Vec::new();
    for (Room(key), members) in &rooms {
        let mut positions = Vec::new();
        for (Position(position), is_websocket, is_udp) in players.iter_many(members.iter()) {
            let source = match (is_websocket, is_udp) {
                (true, _) => InputSource::Websocket,
                (_, true) => InputSource::Udp,
                _ => InputSource::Bot,
            };
            *counts.entry((key.game, source)).or_default() += 1;
            positions.push((position.x, position.y, source));
        }
        let players = positions.len();
        positions.sort_by_key(|&(_, _, source)| source == InputSource::Bot);
        positions.truncate(MAX_POSITIONS);
        let name = key.name.to_string();
        room_statuses.push(RoomStatus { game: key.game, name, players, positions });
    }
    let room_count = room_statuses.len();
    room_statuses.sort_by(|a, b| get_sort_key(a).cmp(&get_sort_key(b)));
    room_statuses.truncate(MAX_ROOMS);

    let to_player_count = |((game, transport), count)| PlayerCount { game, transport, count };
    let status = AppStatus {
        overload_level: *overload_level,
        counters: counters.clone(),
        dropped_datagrams: udp.map_or(0, |udp| udp.dropped_datagrams()),
        players: counts.into_iter().map(to_player_count).collect(),
        spectator_count: spectators.iter().len(),
        room_count,
        rooms: room_statuses,
    };
    for StatusRequest(reply) in requests.0.drain(..) {
        _ = reply.send(status.clone());
    }
}

fn get_sort_key(room: &RoomStatus) -> impl Ord {
    (Reverse(room.players), room.game, &room.name)
}
