//! Snapshot interpolation: mirrors the remote entities, and moves them smoothly between updates.

use std::{collections::HashMap, mem, time::Duration};

use bevy_app::prelude::*;
use bevy_ecs::prelude::*;
use bevy_time::{Real, Time};
use thoughts_protocol::{
    interpolation::{PlaybackClock, Track},
    player::Player,
    replica::Replica,
    tick::TICK_DURATION,
    udp::snapshot::{Record, Snapshot},
};

use crate::{
    pose::{FadingOut, Pose, update_fades},
    schedule::NetSystems,
    status::ConnectionEnded,
};

pub(crate) fn plugin<R: Replica>(app: &mut App) {
    let interpolate = interpolate_positions::<R>.before(update_fades);
    app.init_resource::<RemoteEntities<R>>()
        .add_systems(Update, interpolate.in_set(NetSystems::Advance))
        .add_observer(clear_remote_entities::<R>);
}

/// The last received state of each of the server's slots.
#[derive(Resource)]
pub(crate) struct RemoteEntities<R: Replica> {
    clock: PlaybackClock,
    slots: HashMap<usize, RemoteSlot<R>>,
}

struct RemoteSlot<R> {
    /// The sequence number of the snapshot that last updated the slot. An empty slot keeps it, so
    /// that a reordered record cannot restore a removed entity.
    sequence: u64,
    occupant: Option<RemoteEntity<R>>,
}

struct RemoteEntity<R> {
    entity: Entity,
    replica: R,
    track: Track,
}

impl<R: Replica> Default for RemoteEntities<R> {
    fn default() -> Self {
        Self { clock: PlaybackClock::default(), slots: HashMap::new() }
    }
}

impl<R: Replica> RemoteEntities<R> {
    /// Applies each record of `snapshot` that is newer than its slot. `now` is the arrival time.
    pub(crate) fn apply_snapshot(
        &mut self,
        snapshot: &Snapshot<R>,
        now: Duration,
        commands: &mut Commands,
    ) {
        let server_time = snapshot.header.tick as f64 * TICK_DURATION.as_secs_f64();
        self.clock.observe(server_time, now.as_secs_f64());
        for &(index, record) in &snapshot.records {
            let slot =
                self.slots.entry(index).or_insert(RemoteSlot { sequence: 0, occupant: None });
            if snapshot.header.sequence > slot.sequence {
                slot.sequence = snapshot.header.sequence;
                slot.apply_record(record, server_time, commands);
            }
        }
    }
}

impl<R: Replica> RemoteSlot<R> {
    /// `server_time` is the time of the record's tick, in seconds.
    fn apply_record(&mut self, record: Record<R>, server_time: f64, commands: &mut Commands) {
        match (record, &mut self.occupant) {
            (Record::Full(replica), Some(occupant)) if replica.id() == occupant.replica.id() => {
                occupant.replica = replica;
            }
            (Record::Full(replica), _) => {
                self.remove_occupant(commands);
                let position = replica.position();
                let entity = commands.spawn((Player, Pose { position, presence: 0.0 })).id();
                let track = Track::new(server_time, position);
                self.occupant = Some(RemoteEntity { entity, replica, track });
            }
            (Record::Motion(motion), Some(occupant)) => occupant.replica.set_motion(motion),
            (Record::Motion(_), None) => {}
            (Record::Removed, _) => self.remove_occupant(commands),
        }
        if let Some(occupant) = &mut self.occupant {
            occupant.track.push(server_time, occupant.replica.position(), R::SLOW_SPEED);
            commands.entity(occupant.entity).insert(occupant.replica);
        }
    }

    fn remove_occupant(&mut self, commands: &mut Commands) {
        if let Some(occupant) = self.occupant.take() {
            commands.entity(occupant.entity).insert(FadingOut);
        }
    }
}

fn interpolate_positions<R: Replica>(
    mut remote_entities: ResMut<RemoteEntities<R>>,
    mut poses: Query<&mut Pose>,
    time: Res<Time<Real>>,
) {
    let playback_time = remote_entities.clock.playback(time.elapsed_secs_f64());
    for slot in remote_entities.slots.values_mut() {
        if let Some(occupant) = &mut slot.occupant
            && let Ok(mut pose) = poses.get_mut(occupant.entity)
        {
            pose.position = occupant.track.position_at(playback_time);
        }
    }
}

fn clear_remote_entities<R: Replica>(
    _: On<ConnectionEnded>,
    mut commands: Commands,
    mut remote_entities: ResMut<RemoteEntities<R>>,
) {
    let stale_entities = mem::take(&mut *remote_entities);
    for mut slot in stale_entities.slots.into_values() {
        slot.remove_occupant(&mut commands);
    }
}
