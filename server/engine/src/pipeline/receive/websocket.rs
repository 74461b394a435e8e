//! Turns the bridge's socket events into connections and validated client messages.

use bevy_app::prelude::*;
use bevy_ecs::{prelude::*, system::SystemParam};
use bevy_platform::collections::HashMap;
use thoughts_protocol::{
    json::{BadInput, ErrorCode},
    resume::Secret,
};
use thoughts_transport::channel::{SocketEvent, SocketId};

use super::connect::SessionOpener;
use crate::{
    monitoring::Counters,
    world::{
        Asked, Backpressured, BridgeChannel, BridgeState, ConnectionRef, Game, Refused,
        WebSocketClient, retire_old_secrets,
    },
};

pub(super) fn plugin(app: &mut App) {
    app.init_resource::<SocketIndex>().add_message::<TextReceived>().add_observer(unindex_socket);
}

/// The connection of each open socket.
#[derive(Resource, Default)]
struct SocketIndex(HashMap<SocketId, ConnectionRef>);

/// A text message that its game has not parsed yet.
#[derive(Message)]
pub(super) struct TextReceived {
    connection: ConnectionRef,
    text: String,
}

pub(super) fn receive_events(
    channel: Res<BridgeChannel>,
    mut bridge: ResMut<BridgeState>,
    mut handler: SocketEventHandler,
) {
    // Only those already queued, so that a busy bridge cannot prolong the update.
    let inbound = &channel.0.inbound;
    for batch in inbound.try_iter().take(inbound.len()) {
        for (socket, event) in batch {
            handler.handle_event(socket, event);
        }
        bridge.awaits_response = true;
    }
}

#[derive(SystemParam)]
pub(super) struct SocketEventHandler<'w, 's> {
    sessions: SessionOpener<'w, 's>,
    index: ResMut<'w, SocketIndex>,
    counters: ResMut<'w, Counters>,
    texts: MessageWriter<'w, TextReceived>,
    refused: MessageWriter<'w, Refused>,
}

impl SocketEventHandler<'_, '_> {
    fn handle_event(&mut self, socket: SocketId, event: SocketEvent) {
        match (event, self.index.0.get(&socket).copied()) {
            (SocketEvent::Opened(join), _) => {
                let connection = self.sessions.connect(join, WebSocketClient(socket));
                self.index.0.insert(socket, connection);
            }
            // The App has closed this socket, and the bridge has not processed that yet.
            (_, None) => {}
            (SocketEvent::Text(text), Some(connection)) => {
                self.counters.received_bytes.websocket += text.len() as u64;
                self.texts.write(TextReceived { connection, text });
            }
            (SocketEvent::Binary, Some(connection)) => {
                let message = "a message must be JSON in a text frame, not a binary one";
                let fault = BadInput::new(ErrorCode::MalformedJson, message);
                self.refused.write(Refused { connection: connection.entity, fault });
            }
            (SocketEvent::Established, Some(connection)) => {
                connection.queue(self.sessions.commands(), retire_old_secrets);
            }
            (SocketEvent::Backpressured, Some(connection)) => {
                connection
                    .queue(self.sessions.commands(), |mut entity| _ = entity.insert(Backpressured));
            }
            (SocketEvent::Drained, Some(connection)) => {
                connection.queue(self.sessions.commands(), |mut entity| {
                    entity.remove::<Backpressured>();
                });
            }
            (SocketEvent::Closed(reason), Some(connection)) => {
                connection.disconnect(self.sessions.commands(), reason);
            }
        }
    }
}

pub(super) fn parse_messages<G: Game>(
    mut texts: MessageReader<TextReceived>,
    connections: Query<&Secret, With<G>>,
    mut asked: MessageWriter<Asked<G>>,
    mut refused: MessageWriter<Refused>,
) {
    for &TextReceived { connection, ref text } in texts.read() {
        // A message must not act on a session that another connection has since taken over.
        let ConnectionRef { entity: connection, secret } = connection;
        if connections.get(connection) == Ok(&secret) {
            match G::read_text(text) {
                Ok(intent) => _ = asked.write(Asked { connection, intent }),
                Err(fault) => _ = refused.write(Refused { connection, fault }),
            }
        }
    }
}

fn unindex_socket(
    removed: On<Remove, WebSocketClient>,
    clients: Query<&WebSocketClient>,
    mut index: ResMut<SocketIndex>,
) {
    let client = clients.get(removed.entity).expect("observers run before the removal");
    index.0.remove(&client.0);
}
