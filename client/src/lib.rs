//! The desktop client: controls, a camera and a HUD around the netcode and the ray tracer.
//!
//! ```text
//! keys, mouse ─▶ Input ─▶ thoughts_net ─▶ Compose ─▶ Hud
//!                                            └─────▶ thoughts_tracer
//! ```
//!
//! [`run`] is the command's entry point, and [`ClientSystems`] names the stages above.
//! [`thoughts_plugin`], [`ships_plugin`] and [`arena_plugin`] add each game's controls, camera and
//! scene. They need no window or connection, so tests drive them with `App::update`.

mod app;
mod arena;
mod benchmark_scene;
mod cli;
mod error;
mod flight;
mod game;
mod headless;
mod hud;
mod keys;
mod local_server;
#[cfg(target_os = "linux")]
mod mesa;
mod options;
mod render_scale;
mod schedule;
mod ships;
mod thoughts;
mod window;

pub use self::{
    arena::{RespawnPanel, arena_plugin},
    cli::run,
    game::GameKind,
    hud::{
        ConnectionNotice, MAX_NAME_TAGS, NameTagCandidate, connection_notice_plugin,
        select_name_tags,
    },
    options::ClientOptions,
    schedule::{ClientSystems, schedule_plugin},
    ships::ships_plugin,
    thoughts::thoughts_plugin,
};
