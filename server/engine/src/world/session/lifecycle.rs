//! The transitions between a session's states, as entity commands.
//!
//! Any insertion or removal can run a game's observer that despawns the entity, so each step checks
//! that it still exists.

use bevy_ecs::{entity_disabling::Disabled, prelude::*};
use thoughts_protocol::{
    disconnect::Disconnect,
    input::Input,
    player::{Player, Visible},
};
use thoughts_transport::admission::JoinRequest;

use super::{Disconnected, Session, secrets::rotate_secrets};
use crate::world::{
    Backpressured, Connection, GameRegistry, InRoom, Leaving, RequestedViewSize, Room,
    TimeoutClock, UdpClient, WebSocketClient, room::HeldLease,
};

/// Gives a new or resumed session its connection. `client` is the component of its transport.
pub(crate) fn attach_connection(
    mut session: EntityWorldMut,
    join: JoinRequest,
    client: impl Bundle,
) {
    let room = session.get::<InRoom>().copied();
    // The client may have noticed that its old connection is dead before the server has.
    if session.contains::<Connection>() {
        session.insert_if_new(Leaving(Disconnect::Replaced));
        detach_connection(&mut session);
    }
    if !session.is_despawned() && session.contains::<Disabled>() {
        session.remove::<Disabled>();
        insert_if_alive(&mut session, Visible);
    }
    remove_if_alive::<(Leaving, Disconnected)>(&mut session);
    if session.is_despawned() {
        // Its transport is closed by despawning it, as for any connection.
        let world = session.into_world_mut();
        return world.spawn((client, Leaving(Disconnect::Removed))).despawn();
    }
    session.insert((
        Session { subscriber: join.subscriber },
        Connection,
        client,
        join.secret,
        RequestedViewSize(join.view_size),
    ));
    if !session.is_despawned() {
        rotate_secrets(&mut session, join.resume, join.secret, join.room);
    }
    if let (Some(lease), Some(InRoom(room))) = (join.room_lease, room)
        && let Ok(mut room) = session.into_world_mut().get_entity_mut(room)
    {
        room.insert(HeldLease { _lease: lease });
    }
}

/// Handles an entity that is [`Leaving`]. A player that can resume stays, without its connection.
/// Any other entity is despawned.
pub(crate) fn end_connection(mut entity: EntityWorldMut) {
    let reason = Leaving::get_reason(entity.get());
    let can_resume = reason != Disconnect::Removed
        && entity.contains::<Session>()
        && entity.contains::<Connection>()
        && entity.contains::<Player>();
    let room = entity.get().and_then(|&InRoom(room)| entity.world().get::<Room>(room));
    let game = match room {
        Some(Room(key)) if can_resume => entity.resource::<GameRegistry>().get(key.game),
        _ => return entity.despawn(),
    };
    let since = entity.resource::<TimeoutClock>().now;
    let suspend_at = since + game.disconnect_linger;
    detach_connection(&mut entity);
    remove_if_alive::<Leaving>(&mut entity);
    insert_if_alive(&mut entity, Disconnected { reason, since, suspend_at });
    if game.disconnect_linger.is_zero() {
        suspend_session(entity);
    }
}

/// Takes a [`Disconnected`] player out of play. It keeps every other component.
pub(crate) fn suspend_session(mut session: EntityWorldMut) {
    remove_if_alive::<Visible>(&mut session);
    insert_if_alive(&mut session, Disabled);
}

/// Ends a session in any state, so that it cannot be resumed.
pub(crate) fn end_session(mut session: EntityWorldMut, reason: Disconnect) {
    let reason = session.get().map_or(reason, |&Leaving(reason)| reason);
    // It is enabled first, so that the queries of removal observers find it.
    session.remove::<(Session, Disabled)>();
    insert_if_alive(&mut session, Leaving(reason));
    if !session.is_despawned() && !session.contains::<Connection>() {
        session.despawn();
    }
}

/// Closes the connection, and removes the state that each stage keeps for it.
fn detach_connection(session: &mut EntityWorldMut) {
    if session.is_despawned() {
        return;
    }
    let has_input = session.contains::<Input>();
    session.remove_with_requires::<(Connection, WebSocketClient, UdpClient, RequestedViewSize, Backpressured)>();
    if has_input {
        insert_if_alive(session, Input::default());
    }
}

fn insert_if_alive(session: &mut EntityWorldMut, bundle: impl Bundle) {
    if !session.is_despawned() {
        session.insert(bundle);
    }
}

fn remove_if_alive<B: Bundle>(session: &mut EntityWorldMut) {
    if !session.is_despawned() {
        session.remove::<B>();
    }
}
