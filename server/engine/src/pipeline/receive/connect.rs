//! Gives a new connection, on either transport, its session.

use bevy_ecs::{prelude::*, system::SystemParam};
use thoughts_protocol::disconnect::Disconnect;
use thoughts_transport::admission::JoinRequest;

use crate::world::{ConnectionRef, Rooms, SessionDirectory, attach_connection, end_session};

#[derive(SystemParam)]
pub(super) struct SessionOpener<'w, 's> {
    rooms: Rooms<'w, 's>,
    directory: Res<'w, SessionDirectory>,
}

impl SessionOpener<'_, '_> {
    /// Attaches `client`, the component of the connection's transport, to the session that `join`
    /// resumes, or else to a new one.
    pub(super) fn connect(&mut self, join: JoinRequest, client: impl Bundle) -> ConnectionRef {
        let resumed = join.resume.and_then(|secret| self.directory.find(secret, &join.room));
        let entity = resumed.unwrap_or_else(|| self.rooms.spawn_member(join.room.clone()).id());
        let connection = ConnectionRef { entity, secret: join.secret };
        let is_rejected = join.must_resume && resumed.is_none();
        let attach = |session: EntityWorldMut| attach_connection(session, join, client);
        self.commands().entity(entity).queue_silenced(attach);
        if is_rejected {
            // Its secret was retired after admission. It must reconnect under the ordinary limits.
            connection.queue(self.commands(), |session| end_session(session, Disconnect::Lost));
        }
        connection
    }

    /// The queue that holds the attachments. A connection's later commands must follow them in it.
    pub(super) fn commands(&mut self) -> Commands<'_, '_> {
        self.rooms.commands()
    }
}
