//! Converts each player to a [`Solid`] in the tracer's scene.

use bevy::prelude::*;
use thoughts_common::{
    player::PlayerId,
    thoughts::{Shape, Tint},
};
use thoughts_net::{LocalPlayer, Pose};
use thoughts_tracer::{Scene, host::Solid};

use crate::schedule::ClientSystems;

/// Rebuilds the [`Scene`] every frame.
pub(super) fn plugin(app: &mut App) {
    app.add_systems(Update, update_scene.in_set(ClientSystems::Compose));
}

fn update_scene(
    time: Res<Time>,
    local_player: Query<(&PlayerId, &Pose, &Tint, &Shape), With<LocalPlayer>>,
    remote_players: Query<(&PlayerId, &Pose, &Tint, &Shape), Without<LocalPlayer>>,
    mut scene: ResMut<Scene>,
) {
    scene.time = time.elapsed_secs_f64();
    scene.solids.clear();
    // The local player goes first, because the tracer drops the last solids in an overfull cell.
    scene.solids.extend(local_player.iter().chain(&remote_players).map(
        |(&id, pose, tint, &shape)| Solid {
            position: pose.position,
            color: tint.rgb(),
            shape,
            phase: id.fraction(),
            presence: pose.presence,
        },
    ));
}
