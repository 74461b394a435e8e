//! Handles control requests.

use bevy_app::AppExit;
use bevy_ecs::{entity_disabling::Disabled, prelude::*, query::Allow};
use thoughts_protocol::disconnect::Disconnect;

use crate::{
    control::{ControlChannel, ControlRequest, IssueTokenRequest},
    monitoring::PendingStatusRequests,
    world::{Members, Rooms, Session, UdpServer, end_session},
};

pub(super) fn handle_requests(
    channel: Res<ControlChannel>,
    mut commands: Commands,
    rooms: Rooms,
    mut udp: Option<ResMut<UdpServer>>,
    mut status_requests: ResMut<PendingStatusRequests>,
    mut exit: MessageWriter<AppExit>,
) {
    // Only those already queued, so that a busy sender cannot prolong the update.
    for request in channel.receiver.try_iter().take(channel.receiver.len()) {
        match request {
            ControlRequest::IssueToken(IssueTokenRequest { join, permit, reply }) => {
                if let Some(udp) = &mut udp {
                    // If the client has stopped waiting, its token expires unused.
                    _ = reply.send(udp.0.issue_token(join, permit));
                }
            }
            ControlRequest::Status(request) => status_requests.0.push(request),
            ControlRequest::CloseRoom(key, reason) => {
                if let Some(room) = rooms.find(&key) {
                    commands.run_system_cached_with(close_room, (room, reason));
                }
            }
            ControlRequest::Stop => _ = exit.write(AppExit::Success),
            ControlRequest::ThreadEnded => _ = exit.write(AppExit::error()),
        }
    }
}

fn close_room(
    In((room, reason)): In<(Entity, Disconnect)>,
    mut commands: Commands,
    rooms: Query<&Members>,
    sessions: Query<Entity, (With<Session>, Allow<Disabled>)>,
) {
    let Ok(members) = rooms.get(room) else { return };
    for session in sessions.iter_many(members.iter()) {
        commands
            .entity(session)
            .queue_silenced(move |session: EntityWorldMut| end_session(session, reason));
    }
}
