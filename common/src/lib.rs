//! The components, movement rules and JSON formats of the three built-in games.
//!
//! The server simulates with these rules, and clients predict with them. Nothing here opens a
//! socket or reads a clock.

pub mod arena;
pub mod flight_json;
pub mod ships;
pub mod thoughts;

use thoughts_protocol::server_url::GamePaths;
pub use thoughts_protocol::{input, json, player, replica};

/// The URL paths of every built-in game.
pub const GAMES: &[GamePaths] = &[thoughts::PATHS, ships::PATHS, arena::PATHS];
