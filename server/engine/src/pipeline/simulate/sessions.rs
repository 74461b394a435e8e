//! Suspends and expires the sessions of disconnected players.

use std::time::Duration;

use bevy_app::prelude::*;
use bevy_ecs::{entity_disabling::Disabled, prelude::*};
use thoughts_protocol::{disconnect::Disconnect, resume::RESUME_TIMEOUT};
use thoughts_transport::{Budget, Usage};

use crate::{
    config::Config,
    world::{Disconnected, ServerSystems, Session, TimeoutClock, end_session, suspend_session},
};

/// The minimum interval between passes over all disconnected sessions.
const CHECK_INTERVAL: Duration = Duration::from_millis(100);

/// The fewest disconnected sessions that a subscriber may have, however low `--max-per-address` is.
const MIN_SESSIONS_PER_SUBSCRIBER: usize = 16;

pub(super) fn plugin(app: &mut App) {
    // Before Receive, so that a secret does not work in the update in which it expires.
    app.add_systems(PreUpdate, expire_sessions.before(ServerSystems::Receive));
}

fn expire_sessions(
    mut commands: Commands,
    sessions: Query<(Entity, &Session, &Disconnected, Has<Disabled>)>,
    config: Res<Config>,
    clock: Res<TimeoutClock>,
    mut next_check: Local<Duration>,
) {
    if clock.now < *next_check {
        return;
    }
    *next_check = clock.now + CHECK_INTERVAL;

    let mut resumable = Vec::new();
    for (entity, session, disconnected, is_suspended) in &sessions {
        let &Disconnected { reason, since, suspend_at } = disconnected;
        if clock.now - since > RESUME_TIMEOUT {
            commands
                .entity(entity)
                .queue_silenced(move |entity: EntityWorldMut| end_session(entity, reason));
            continue;
        }
        if !is_suspended && clock.now >= suspend_at {
            commands.entity(entity).queue_silenced(suspend_session);
        }
        resumable.push((since, Usage { id: entity, subscriber: session.subscriber, amount: 1 }));
    }

    let budget = Budget {
        per_subscriber: config.max_per_address.get().max(MIN_SESSIONS_PER_SUBSCRIBER),
        total: config.limits.suspended_sessions,
    };
    // Newest first, so that a subscriber's oldest sessions are evicted.
    resumable.sort_unstable_by_key(|&(since, _)| std::cmp::Reverse(since));
    for entity in budget.select_evictions(resumable.into_iter().map(|(_, usage)| usage).collect()) {
        commands
            .entity(entity)
            .queue_silenced(|entity: EntityWorldMut| end_session(entity, Disconnect::Evicted));
    }
}
