//! The secrets that resume each session.
//!
//! Every connection is given a new secret, but the reply that carries it can be lost. So the secret
//! that a client presented stays valid until the client shows that it has a newer one, either by
//! presenting it or by staying connected.

use std::{
    collections::HashMap,
    sync::{Arc, Mutex, MutexGuard},
};

use bevy_app::prelude::*;
use bevy_ecs::{entity_disabling::Disabled, prelude::*, query::Allow};
use thoughts_protocol::{disconnect::Disconnect, resume::Secret, room::RoomKey};

use super::Session;
use crate::world::Leaving;

/// The maximum number of valid secrets of one session: the one presented, and those issued for it.
const MAX_VALID_SECRETS: usize = 5;

pub(super) fn plugin(app: &mut App) {
    app.init_resource::<SessionDirectory>()
        .add_observer(revoke_on_kick)
        .add_observer(revoke_on_removal);
}

/// Maps each valid secret to its session. The HTTP thread shares it, for admission control.
#[derive(Resource, Clone, Default)]
pub(crate) struct SessionDirectory(Arc<Mutex<HashMap<Secret, (Entity, RoomKey)>>>);

impl SessionDirectory {
    /// Returns the session that `secret` resumes in `room`.
    pub(crate) fn find(&self, secret: Secret, room: &RoomKey) -> Option<Entity> {
        match self.lock().get(&secret) {
            Some((session, session_room)) if session_room == room => Some(*session),
            _ => None,
        }
    }

    fn revoke(&self, secrets: impl Iterator<Item = Secret>) {
        let mut sessions = self.lock();
        for secret in secrets {
            sessions.remove(&secret);
        }
    }

    fn lock(&self) -> MutexGuard<'_, HashMap<Secret, (Entity, RoomKey)>> {
        self.0.lock().expect("no thread panics while it holds the session directory")
    }
}

/// The secret that the client is known to have, then those issued since, oldest first.
#[derive(Component, Default)]
pub(crate) struct ValidSecrets(Vec<Secret>);

/// Makes `issued` valid, after the client presented `presented`.
pub(super) fn rotate_secrets(
    session: &mut EntityWorldMut,
    presented: Option<Secret>,
    issued: Secret,
    room: RoomKey,
) {
    let (directory, entity) = (session.resource::<SessionDirectory>().clone(), session.id());
    let Some(mut secrets) = session.get_mut::<ValidSecrets>() else { return };
    if secrets.0.first().copied() != presented {
        directory.revoke(secrets.0.extract_if(.., |secret| Some(*secret) != presented));
    }
    if secrets.0.len() == MAX_VALID_SECRETS {
        directory.revoke(secrets.0.drain(1..2));
    }
    secrets.0.push(issued);
    directory.lock().insert(issued, (entity, room));
}

/// Revokes every secret but that of the current connection, which the client now has.
pub(crate) fn retire_old_secrets(mut session: EntityWorldMut) {
    let directory = session.resource::<SessionDirectory>().clone();
    let current = session.get::<Secret>().copied();
    if let Some(mut secrets) = session.get_mut::<ValidSecrets>() {
        directory.revoke(secrets.0.extract_if(.., |secret| Some(*secret) != current));
    }
}

fn revoke_on_kick(
    inserted: On<Insert, Leaving>,
    mut sessions: Query<(&Leaving, &mut ValidSecrets), Allow<Disabled>>,
    directory: Res<SessionDirectory>,
) {
    if let Ok((Leaving(Disconnect::Removed), mut secrets)) = sessions.get_mut(inserted.entity) {
        directory.revoke(secrets.0.drain(..));
    }
}

fn revoke_on_removal(
    removed: On<Remove, Session>,
    mut sessions: Query<&mut ValidSecrets, Allow<Disabled>>,
    directory: Res<SessionDirectory>,
) {
    if let Ok(mut secrets) = sessions.get_mut(removed.entity) {
        directory.revoke(secrets.0.drain(..));
    }
}
