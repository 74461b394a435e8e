//! The components that say how an entity is controlled, and the one way to remove it.

use std::num::NonZeroUsize;

use bevy_ecs::prelude::*;
use thoughts_protocol::{
    disconnect::Disconnect, input::Input, resume::Secret, udp::input_packet::Acks,
};
use thoughts_transport::{channel::SocketId, udp::UdpConnection};

use super::InputBuffer;

/// Marks a connected client. It is a spectator until its game inserts `Player`.
#[derive(Component, Debug, Default)]
pub struct Connection;

/// Identifies one connection of a session. Another may have replaced it on the same entity.
#[derive(Clone, Copy)]
pub(crate) struct ConnectionRef {
    pub(crate) entity: Entity,
    /// The secret that it was given, which no other connection has.
    pub(crate) secret: Secret,
}

impl ConnectionRef {
    /// Queues `command`, to run only if this is still the entity's connection.
    pub(crate) fn queue(
        self,
        mut commands: Commands,
        command: impl FnOnce(EntityWorldMut) + Send + 'static,
    ) {
        commands.entity(self.entity).queue_silenced(move |entity: EntityWorldMut| {
            if entity.contains::<Connection>() && entity.get() == Some(&self.secret) {
                command(entity);
            }
        });
    }

    pub(crate) fn disconnect(self, commands: Commands, reason: Disconnect) {
        self.queue(commands, move |mut entity| _ = entity.insert_if_new(Leaving(reason)));
    }
}

/// The socket of a [`Connection`] over WebSocket.
#[derive(Component, Clone, Copy, Debug, PartialEq, Eq)]
#[component(immutable)]
pub struct WebSocketClient(pub SocketId);

/// The renet connection of a [`Connection`] over UDP.
#[derive(Component)]
#[require(InputBuffer, ReceivedAcks)]
pub(crate) struct UdpClient(pub(crate) UdpConnection);

/// The snapshots that a UDP client has acknowledged.
#[derive(Component, Default)]
pub(crate) struct ReceivedAcks(pub(crate) Acks);

/// The view size in a connection's `?view=` parameter, if any.
#[derive(Component)]
pub(crate) struct RequestedViewSize(pub(crate) Option<NonZeroUsize>);

/// Marks a player with no connection. A system of its game writes its [`Input`].
#[derive(Component, Debug)]
#[require(Input)]
pub struct Bot;

/// Insert this to remove a connection or a player. Other clients are told once, and its connection
/// is closed with this reason. With [`Disconnect::Removed`], its client cannot resume.
#[derive(Component, Clone, Copy, Debug)]
#[component(storage = "SparseSet")]
pub struct Leaving(pub Disconnect);

impl Leaving {
    /// The reason for a despawn. Without the component, a rule despawned the entity directly.
    pub(crate) fn get_reason(leaving: Option<&Self>) -> Disconnect {
        leaving.map(|leaving| leaving.0).unwrap_or_default()
    }
}
