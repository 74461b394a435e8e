//! An authoritative multiplayer game engine: a headless Bevy `App` behind WebSockets and UDP.
//!
//! A game implements [`Game`], adds it with [`GamePlugin`], and writes its rules as ordinary systems
//! in [`ServerSystems::Simulate`]. [`run`] supplies the flags, the sockets and the limits.
//!
//! ```no_run
//! use thoughts_engine::prelude::*;
//!
//! fn apply_wind(mut positions: Query<&mut Position, With<Player>>) {
//!     for mut position in &mut positions {
//!         position.0.x += 0.1;
//!     }
//! }
//!
//! thoughts_engine::run(|config| {
//!     let mut app = App::new();
//!     app.add_plugins(ServerPlugin(config))
//!         .add_systems(FixedUpdate, apply_wind.in_set(ServerSystems::Simulate));
//!     app
//! });
//! ```
//!
//! Data flows one way, through the stages of [`ServerSystems`]. The App never touches a TCP socket:
//! it exchanges batches with the bridge thread over a [`BridgeChannel`], so a test can replace the
//! bridge and drive the whole server with `App::update`.
//!
//! The `cluster` feature adds `--redis` and `--advertise`, for several servers that share rooms.

// Each module imports only those above it in this list.
mod config;

mod overload;

mod world;

mod monitoring;

mod control;

mod pipeline;

#[cfg(feature = "cluster")]
mod cluster;

mod http;

mod plugin;

mod runtime;

pub use thoughts_transport::{Limits, admission::Origin, channel::Frames};

#[cfg(feature = "cluster")]
pub use self::{cluster::ClusterConfigError, config::RedisUrl};
pub use self::{
    config::{Config, MAX_BOTS, parse_network},
    control::{ControlChannel, ControlRequest, IssueTokenRequest},
    monitoring::StatusRequest,
    overload::{OverloadController, OverloadLevel},
    pipeline::{Joined, Left, Moved, Posted, Reshaped},
    plugin::{GamePlugin, ServeAssets, ServerPlugin, UdpGamePlugin},
    runtime::{BackgroundServer, Server, ServerAddresses, ServerError, run, use_single_thread},
    world::{
        Asked, Body, Bot, BridgeChannel, Connection, Dice, Disconnected, Fact, Game, InRoom,
        Leaving, Members, Page, Refused, Room, Rooms, ServerSystems, ServerTick, Space, UdpGame,
        UdpServer, UnknownGameError, WebSocketClient,
    },
};

/// What a game's code usually needs, including the preludes of `bevy_app` and `bevy_ecs`.
pub mod prelude {
    pub use bevy_app::prelude::*;
    pub use bevy_ecs::prelude::*;
    pub use bevy_math::{Rect, Vec2};
    pub use thoughts_protocol::{
        disconnect::Disconnect,
        input::Input,
        json::{BadInput, ErrorCode},
        player::{Player, PlayerId, Position, Visible},
        replica::{NoBulletin, Replica},
        tick::{TICK_DURATION, TICK_RATE},
    };

    pub use crate::{
        Asked, Body, Bot, Config, Connection, Dice, Disconnected, Fact, Frames, Game, GamePlugin,
        InRoom, Joined, Leaving, Left, Members, Moved, Page, Posted, Refused, Reshaped, Room,
        Rooms, ServeAssets, ServerPlugin, ServerSystems, ServerTick, Space, UdpGame, UdpGamePlugin,
        WebSocketClient,
    };
}
