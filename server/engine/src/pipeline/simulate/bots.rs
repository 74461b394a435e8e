//! Spawns the bots that `--bots` asks for.

use bevy_app::prelude::*;
use bevy_ecs::prelude::*;
use thoughts_protocol::room::RoomKey;

use crate::{
    config::Config,
    world::{Bot, GameRegistry, KeepsRoomOpen, Room, Rooms, ServerSystems},
};

/// The maximum number of bots in a game other than the main one. Any client can cause those to be
/// spawned, so they must be cheap.
const MAX_ON_DEMAND_BOTS: u32 = 100;

pub(super) fn plugin(app: &mut App) {
    app.add_systems(Startup, spawn_main_game_bots)
        .add_systems(PreUpdate, spawn_on_demand_bots.after(ServerSystems::Receive));
}

fn spawn_main_game_bots(mut rooms: Rooms, config: Res<Config>, games: Res<GameRegistry>) {
    let Ok(game) = games.find_main(&config) else { return };
    for _ in 0..config.bots {
        rooms.spawn_member(RoomKey { game: game.name, name: config.bot_room.clone() }).insert(Bot);
    }
}

/// The other games have bots only while a client keeps their room open.
fn spawn_on_demand_bots(
    mut rooms: Rooms,
    new_rooms: Query<&Room, Added<Room>>,
    config: Res<Config>,
    games: Res<GameRegistry>,
) {
    for Room(key) in new_rooms.iter().filter(|Room(key)| key.name == config.bot_room) {
        if games.find_main(&config).is_ok_and(|main| main.name != key.game) {
            for _ in 0..config.bots.min(MAX_ON_DEMAND_BOTS) {
                rooms.spawn_member(key.clone()).insert(Bot).remove::<KeepsRoomOpen>();
            }
        }
    }
}
