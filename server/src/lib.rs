//! The three built-in games on [`thoughts_engine`], and the facade for writing rules for them.
//!
//! [`new_app`] builds the server's App, and [`cli::run`] serves it. A new game that needs none of
//! the built-in ones depends on the engine alone.

pub mod games;

mod assets;

use bevy_app::App;
pub use thoughts_engine::ServerSystems;
use thoughts_engine::{Config, ServerPlugin};

/// Returns an App with the engine's pipeline, the built-in games and their pages.
pub fn new_app(config: Config) -> App {
    let mut app = App::new();
    app.add_plugins((ServerPlugin(config), games::plugin, assets::plugin));
    app
}

/// Players with no connection.
pub mod bots {
    pub use thoughts_engine::Bot;
}

/// The server as a command.
pub mod cli {
    pub use thoughts_engine::run;
}

/// The server's settings.
pub mod config {
    pub use thoughts_engine::{Config, Limits};
}

/// Connections, and how to remove one.
pub mod connection {
    pub use thoughts_engine::{Connection, Disconnected, Leaving, prelude::Disconnect};
}

/// The simulation's RNG.
pub mod dice {
    pub use thoughts_engine::Dice;
}

/// The API for adding a game.
pub mod game {
    pub use thoughts_engine::{Asked, Body, Fact, Game, GamePlugin, Page, Refused};
}

/// Rooms and their members.
pub mod rooms {
    pub use thoughts_engine::{InRoom, Members, Room, Rooms};
}

/// The output buffer of a game's JSON codec.
pub mod send {
    pub use thoughts_engine::Frames;
}

/// The tick counter, and the messages that report what the rules did.
pub mod simulate {
    pub use thoughts_engine::{Joined, Left, Moved, Posted, Reshaped, ServerTick};
}

/// A spatial index.
pub mod space {
    pub use thoughts_engine::Space;
}

/// The API for opening a game to UDP clients.
pub mod udp {
    pub use thoughts_engine::{UdpGame, UdpGamePlugin};
}
