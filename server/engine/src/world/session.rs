//! Sessions. A client's entity is its session, and outlives any one connection.
//!
//! | State | Components |
//! |---|---|
//! | Connected | [`Connection`](super::Connection) and that of its transport |
//! | Disconnected, and still in play | [`Disconnected`] |
//! | Suspended | [`Disconnected`] and Bevy's `Disabled`, so that no rule or client sees it |

mod lifecycle;
mod secrets;

use std::{net::IpAddr, time::Duration};

use bevy_app::prelude::*;
use bevy_ecs::prelude::*;
use thoughts_protocol::disconnect::Disconnect;

pub(crate) use self::{
    lifecycle::{attach_connection, end_connection, end_session, suspend_session},
    secrets::{SessionDirectory, retire_old_secrets},
};

pub(super) fn plugin(app: &mut App) {
    app.add_plugins(secrets::plugin);
}

/// Marks an entity that belongs to a client, whether or not it is connected.
#[derive(Component)]
#[require(secrets::ValidSecrets)]
pub(crate) struct Session {
    /// The subscriber address of its latest connection, or `None` for a program on this machine.
    pub(crate) subscriber: Option<IpAddr>,
}

/// Marks a player whose connection has ended, and whose client can still resume.
///
/// Rules see it for [`Game::DISCONNECT_LINGER`](super::Game::DISCONNECT_LINGER), with an idle
/// `Input`. The entity is then disabled, with all its components, until it resumes or expires.
#[derive(Component, Clone, Copy, Debug)]
pub struct Disconnected {
    /// Why the connection ended.
    pub reason: Disconnect,
    /// When it ended, and when the player leaves play, on the `TimeoutClock`.
    pub(crate) since: Duration,
    pub(crate) suspend_at: Duration,
}
