//! Thoughts on the server: its [`Game`] implementation, and the order of its systems.

mod input_movement;
mod position_reports;

use std::time::SystemTime;

use bevy_app::prelude::*;
use bevy_ecs::prelude::*;
use thoughts_common::thoughts::{
    Intent, PATHS, Shape, Tint,
    json::{PlayerState, ServerMessage, Stamped, read_intent},
    replica::ThoughtsPlayer,
};
use thoughts_engine::{
    Body, Fact, Frames, Game, GamePlugin, Page, ServerSystems, UdpGame, UdpGamePlugin,
};
use thoughts_protocol::{
    json::BadInput,
    player::{PlayerId, Position},
    replica::NoBulletin,
};

/// Adds the game and its rules.
pub fn plugin(app: &mut App) {
    let system_sets = || {
        (
            Rules.in_set(ServerSystems::Simulate),
            (MovementSystems::PositionReports, MovementSystems::Inputs).chain().in_set(Rules),
        )
    };
    app.add_plugins((GamePlugin::<Thoughts>::default(), UdpGamePlugin::<Thoughts>::default()))
        .configure_sets(FixedUpdate, system_sets())
        .configure_sets(Update, system_sets())
        .add_plugins((position_reports::plugin, input_movement::plugin));
}

/// This game's systems, in `FixedUpdate` and `Update`. Order a custom rule before or after it.
#[derive(SystemSet, Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Rules;

/// The systems for each source of movement.
#[derive(SystemSet, Clone, Copy, Debug, PartialEq, Eq, Hash)]
enum MovementSystems {
    PositionReports,
    Inputs,
}

/// The game of shapes that bounce in a storm, and the marker component of its connections.
#[derive(Component, Debug, Default)]
#[require(position_reports::PendingRequests)]
pub struct Thoughts;

impl Game for Thoughts {
    const NAME: &str = PATHS.name;
    const SOCKET_PATHS: &[&str] = PATHS.socket_paths;
    const PAGE: Option<Page> = Some(Page { file: PATHS.page_file, paths: PATHS.page_paths });

    type Intent = Intent;
    type Body = (&'static PlayerId, &'static Position, &'static Tint, &'static Shape);
    type Looks = Shape;
    type Bulletin = NoBulletin;

    fn read_text(text: &str) -> Result<Intent, BadInput> {
        read_intent(text)
    }

    fn write_text(fact: Fact<Self>, frames: &mut Frames) {
        let to_state = |(&player_id, &position, &color, &shape)| PlayerState {
            player_id,
            position,
            color,
            shape,
        };
        let message = match fact {
            Fact::Welcome { id: player_id, secret, body } => {
                ServerMessage::Welcome { player_id, secret, resumed: body.map(to_state) }
            }
            Fact::Crowd(bodies) => {
                ServerMessage::GameState { players: bodies.into_iter().map(to_state).collect() }
            }
            Fact::Shown(body) => ServerMessage::PlayerJoin(to_state(body)),
            Fact::Moved((&player_id, &position, ..)) => {
                ServerMessage::PositionUpdate { player_id, position }
            }
            Fact::Reshaped((&player_id, .., &shape)) => {
                ServerMessage::ShapeUpdate { player_id, shape }
            }
            Fact::Gone(player_id) => ServerMessage::PlayerLeave { player_id },
            Fact::Bulletin(NoBulletin) => return,
            Fact::Population(count) => ServerMessage::Population { count },
            Fact::Refused(error) => ServerMessage::Error(error),
        };
        let timestamp = SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default().as_millis() as u64;
        frames.json(&Stamped { message, timestamp });
    }
}

impl UdpGame for Thoughts {
    type Replica = ThoughtsPlayer;

    fn replica((&id, &position, &tint, &shape): Body<Self>) -> ThoughtsPlayer {
        ThoughtsPlayer { id, position, tint, shape }
    }
}
