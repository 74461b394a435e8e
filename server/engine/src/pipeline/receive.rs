//! The Receive stage: turns transport events and control requests into entities and messages.

mod connect;
mod control;
mod udp;
mod websocket;

use bevy_app::prelude::*;
use bevy_ecs::prelude::*;

use crate::world::{Game, ServerSystems, UdpServer};

/// Each game parses only the messages of its own connections, so their order does not matter.
#[derive(SystemSet, Clone, Debug, PartialEq, Eq, Hash)]
struct ParseMessages;

pub(super) fn plugin(app: &mut App) {
    let receive = (
        // This runs first because it sets the clock that connect tokens are issued with.
        udp::receive_datagrams.run_if(resource_exists::<UdpServer>),
        websocket::receive_events,
        control::handle_requests,
    );
    app.add_plugins(websocket::plugin)
        .configure_sets(PreUpdate, ParseMessages.in_set(ServerSystems::Receive))
        .add_systems(
            PreUpdate,
            receive.chain().in_set(ServerSystems::Receive).before(ParseMessages),
        )
        .add_systems(FixedPostUpdate, udp::enforce_limits);
}

pub(super) fn game_plugin<G: Game>(app: &mut App) {
    let parse = websocket::parse_messages::<G>.in_set(ParseMessages).ambiguous_with(ParseMessages);
    app.add_systems(PreUpdate, parse);
}
