//! Decodes received snapshots, and passes each to prediction and to interpolation.

use bevy_app::prelude::*;
use bevy_ecs::prelude::*;
use bevy_renet::RenetClient;
use bevy_time::{Real, Time};
use thoughts_protocol::{
    replica::Replica,
    udp::{GAME_CHANNEL, snapshot::Snapshot},
};

use crate::{
    interpolation::RemoteEntities,
    prediction::Prediction,
    schedule::NetSystems,
    status::{ConnectionStatus, NetworkStats},
};

pub(crate) fn plugin<R: Replica>(app: &mut App) {
    app.add_systems(PreUpdate, apply_snapshots::<R>.in_set(NetSystems::Apply));
}

/// Applies snapshots in order of arrival, and ignores malformed ones.
fn apply_snapshots<R: Replica>(
    mut commands: Commands,
    mut renet: ResMut<RenetClient>,
    mut remote_entities: ResMut<RemoteEntities<R>>,
    mut prediction: ResMut<Prediction<R>>,
    mut stats: ResMut<NetworkStats>,
    mut status: ResMut<ConnectionStatus>,
    time: Res<Time<Real>>,
) {
    while let Some(message) = renet.receive_message(GAME_CHANNEL) {
        let Some(snapshot) = Snapshot::<R>::decode(&message) else { continue };
        status.set_if_neq(ConnectionStatus::Playing);
        prediction.apply_snapshot(&snapshot, time.elapsed(), &mut stats);
        remote_entities.apply_snapshot(&snapshot, time.elapsed(), &mut commands);
    }
}
