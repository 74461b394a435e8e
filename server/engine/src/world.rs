//! The components, resources and messages that the pipeline's stages share.

mod backpressure;
mod clock;
mod connection;
mod endpoints;
mod game;
mod ids;
mod input_buffer;
mod registry;
mod rng;
mod room;
mod schedule;
mod session;
mod space;
mod tick;

use bevy_app::App;

pub(crate) use self::{
    backpressure::{Backpressured, BridgeState},
    clock::TimeoutClock,
    connection::{ConnectionRef, ReceivedAcks, RequestedViewSize, UdpClient},
    ids::IdAllocator,
    input_buffer::InputBuffer,
    registry::{GameInfo, GameRegistry},
    room::KeepsRoomOpen,
    session::{
        Session, SessionDirectory, attach_connection, end_connection, end_session,
        retire_old_secrets, suspend_session,
    },
    tick::get_next_tick_time,
};
pub use self::{
    connection::{Bot, Connection, Leaving, WebSocketClient},
    endpoints::{BridgeChannel, UdpServer},
    game::{Asked, Body, Fact, Game, Page, Refused, UdpGame},
    registry::UnknownGameError,
    rng::Dice,
    room::{InRoom, Members, Room, Rooms},
    schedule::ServerSystems,
    session::Disconnected,
    space::Space,
    tick::ServerTick,
};

pub(crate) fn plugin(app: &mut App) {
    app.init_resource::<GameRegistry>()
        .init_resource::<Dice>()
        .init_resource::<BridgeState>()
        .add_message::<Refused>()
        .add_plugins((
            schedule::plugin,
            clock::plugin,
            tick::plugin,
            ids::plugin,
            room::plugin,
            session::plugin,
        ));
}
