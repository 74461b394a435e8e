//! Selection of the game to play.

use std::{str::FromStr, sync::mpsc, thread, time::Duration};

use bevy::prelude::*;
use thoughts_common::{
    GAMES, arena::replica::ArenaEntity, replica::Replica, ships::replica::Ship,
    thoughts::replica::ThoughtsPlayer,
};
use thoughts_net::{ConnectionError, NetPlugin, connector::HttpConnector};
use thoughts_protocol::{room::RoomName, server_url::ServerUrl};

use crate::{arena, ships, thoughts};

/// One of the built-in games.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum GameKind {
    /// Bouncing shapes in a storm.
    #[default]
    Thoughts,
    /// Flight in a box.
    Ships,
    /// Flight among black holes, shots and pellets.
    Arena,
}

impl GameKind {
    const ALL: [Self; 3] = [Self::Thoughts, Self::Ships, Self::Arena];

    /// The game's name in URLs and flags.
    pub fn name(self) -> &'static str {
        match self {
            Self::Thoughts => ThoughtsPlayer::GAME,
            Self::Ships => Ship::GAME,
            Self::Arena => ArenaEntity::GAME,
        }
    }

    /// Returns the game to play and its URL.
    ///
    /// The game is `requested` if set, or else the one in `url`'s path, or else the server's main
    /// game. The last case blocks for up to `probe_timeout`, and falls back to Thoughts.
    pub fn resolve(
        requested: Option<Self>,
        url: &ServerUrl,
        probe_timeout: Duration,
    ) -> (Self, ServerUrl) {
        if let Some(game) = requested.or_else(|| url.find_game(GAMES)?.parse().ok()) {
            return (game, url.clone());
        }
        let socket_url = url.socket_url(None);
        let connector = HttpConnector::new(socket_url.clone(), ThoughtsPlayer::GAME);
        let (sender, receiver) = mpsc::sync_channel(1);
        thread::spawn(move || {
            // The receiver is dropped after `probe_timeout`.
            _ = sender.send(query_main_game(&connector));
        });
        let game = match receiver.recv_timeout(probe_timeout) {
            Ok(Some(name)) => name.parse().unwrap_or_default(),
            // An error recurs when the netcode connects, and the HUD reports it then.
            _ => Self::default(),
        };
        (game, socket_url.as_str().parse().expect("a socket URL is a valid ServerUrl"))
    }

    /// Returns the plugin with the game's netcode, controls, camera and scene.
    pub(crate) fn create_plugin(self, url: ServerUrl, room: Option<RoomName>) -> impl Plugin {
        move |app: &mut App| {
            let (url, room) = (url.clone(), room.clone());
            match self {
                Self::Thoughts => app.add_plugins((
                    NetPlugin::<ThoughtsPlayer>::new(url, room, GAMES),
                    thoughts::thoughts_plugin,
                )),
                Self::Ships => {
                    app.add_plugins((NetPlugin::<Ship>::new(url, room, GAMES), ships::ships_plugin))
                }
                Self::Arena => app.add_plugins((
                    NetPlugin::<ArenaEntity>::new(url, room, GAMES),
                    arena::arena_plugin,
                )),
            };
        }
    }

    /// Returns the plugin with the game's benchmark scene, which has `player_count` players.
    pub(crate) fn create_benchmark_plugin(self, player_count: u32) -> impl Plugin {
        move |app: &mut App| {
            match self {
                Self::Thoughts => app.add_plugins(thoughts::benchmark_scene::plugin(player_count)),
                Self::Ships => app.add_plugins(ships::benchmark_scene_plugin(player_count)),
                Self::Arena => app.add_plugins(arena::benchmark_scene::plugin(player_count)),
            };
        }
    }
}

/// Returns the name of the game at `connector`'s URL, or `None` to select the connector's own game.
fn query_main_game(connector: &HttpConnector) -> Option<String> {
    if let Some(name) = connector.detect_game().ok()? {
        return Some(name);
    }
    // Older servers name their game only in a token response.
    match connector.open_transport(None) {
        Err(ConnectionError::OtherGame(name)) => Some(name),
        _ => None,
    }
}

impl FromStr for GameKind {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let is_match = |game: &Self| game.name().eq_ignore_ascii_case(text.trim());
        Self::ALL.into_iter().find(is_match).ok_or("expected thoughts, ships or arena")
    }
}
