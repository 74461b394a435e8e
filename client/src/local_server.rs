//! The in-process server that is used when no URL is given.

use std::net::Ipv4Addr;

use thoughts_engine::{BackgroundServer, Config, ServerError};
use thoughts_protocol::{room::RoomName, server_url::ServerUrl};

use crate::game::GameKind;

/// A server on its own thread, listening on an ephemeral loopback port. It stops when dropped.
pub(crate) struct LocalServer(BackgroundServer);

impl LocalServer {
    /// Starts the server, with `bots` bots playing `game` in `bot_room`.
    pub(crate) fn start(
        game: GameKind,
        bots: u32,
        bot_room: RoomName,
    ) -> Result<Self, ServerError> {
        let listen = (Ipv4Addr::LOCALHOST, 0).into();
        let game = Some(game.name().into());
        let config = Config { listen, game, bots, bot_room, ..Config::default() };
        BackgroundServer::start(|| thoughts_server::new_app(config)).map(Self)
    }

    pub(crate) fn url(&self) -> ServerUrl {
        self.0
            .addresses()
            .public
            .to_string()
            .parse()
            .expect("a socket address is a valid ServerUrl")
    }
}
