//! The games that were added, with their types erased.

use std::time::Duration;

use bevy_ecs::prelude::*;

use super::{Game, Page};
use crate::config::Config;

/// Every game, in the order in which they were added.
#[derive(Resource, Clone, Default)]
pub(crate) struct GameRegistry(Vec<GameInfo>);

/// The items of one [`Game`], for code that is not generic over it.
#[derive(Clone, Copy)]
pub(crate) struct GameInfo {
    pub(crate) name: &'static str,
    pub(crate) socket_paths: &'static [&'static str],
    pub(crate) page: Option<Page>,
    pub(crate) echoes: bool,
    pub(crate) view_cell: f32,
    pub(crate) reveals_nearby_spawns: bool,
    pub(crate) disconnect_linger: Duration,
    pub(crate) supports_udp: bool,
    pub(super) insert_room_state: fn(&mut EntityCommands),
    pub(super) insert_marker: fn(&mut EntityCommands),
}

/// `--game` names no game that was added.
#[derive(Debug, thiserror::Error)]
#[error("--game must be one of: {}", .0.join(", "))]
pub struct UnknownGameError(Vec<&'static str>);

impl GameRegistry {
    pub(crate) fn register<G: Game>(&mut self) {
        self.0.push(GameInfo {
            name: G::NAME,
            socket_paths: G::SOCKET_PATHS,
            page: G::PAGE,
            echoes: G::ECHOES,
            view_cell: G::VIEW_CELL,
            reveals_nearby_spawns: G::REVEALS_NEARBY_SPAWNS,
            disconnect_linger: G::DISCONNECT_LINGER,
            supports_udp: false,
            insert_room_state: |room| _ = room.insert(G::Bulletin::default()),
            insert_marker: |member| _ = member.insert(G::default()),
        });
    }

    pub(crate) fn enable_udp(&mut self, name: &str) {
        match self.0.iter_mut().find(|game| game.name == name) {
            Some(game) => game.supports_udp = true,
            None => panic!("the GamePlugin of {name} must be added before its UdpGamePlugin"),
        }
    }

    /// Returns the game `name`, which must have been added.
    pub(crate) fn get(&self, name: &str) -> GameInfo {
        self.find(name).unwrap_or_else(|| panic!("no GamePlugin was added for the game {name:?}"))
    }

    /// Returns the game that `--game` names, or else the first that was added.
    pub(crate) fn find_main(&self, config: &Config) -> Result<GameInfo, UnknownGameError> {
        let main = config.game.as_ref().map_or(self.iter().next(), |name| self.find(name));
        main.ok_or_else(|| UnknownGameError(self.names()))
    }

    pub(crate) fn names(&self) -> Vec<&'static str> {
        self.iter().map(|game| game.name).collect()
    }

    pub(crate) fn iter(&self) -> impl Iterator<Item = GameInfo> {
        self.0.iter().copied()
    }

    fn find(&self, name: &str) -> Option<GameInfo> {
        self.iter().find(|game| game.name.eq_ignore_ascii_case(name.trim()))
    }
}
