//! Players that report positions instead of sending inputs: JSON clients.
//!
//! The server moves such a player towards its reported position at a bounded speed.

use bevy_app::prelude::*;
use bevy_ecs::prelude::*;
use bevy_time::{Time, Virtual};
use thoughts_common::thoughts::{FloorPosition, Intent, Shape, SpawnRequest, follow::Follower};
use thoughts_engine::{Asked, Leaving, Refused, WebSocketClient};
use thoughts_protocol::{
    disconnect::Disconnect,
    json::{BadInput, ErrorCode},
    player::{Player, Position},
};

use super::{MovementSystems, Thoughts};

pub(super) fn plugin(app: &mut App) {
    // Spawning is last, so that a request right after a join is replicated as a separate change.
    let update =
        (reset_for_new_connections, record_requests, apply_requests, spawn_players).chain();
    app.add_systems(Update, update.in_set(MovementSystems::PositionReports))
        .add_systems(FixedUpdate, follow_targets.in_set(MovementSystems::PositionReports));
}

/// A connection's requests that have not been applied yet. The latest of each type wins.
#[derive(Component, Default)]
pub(super) struct PendingRequests {
    join_state: JoinState,
    spawn: Option<SpawnRequest>,
    position: Option<FloorPosition>,
    shape: Option<Shape>,
}

/// A connection's state according to the messages that it has sent, applied or not.
#[derive(Clone, Copy, Default)]
enum JoinState {
    #[default]
    Spectating,
    Joined,
    Left,
}

/// A resumed player has already joined, on either transport. Its `player_join` is then only a
/// position report, so reconnecting cannot teleport it.
fn reset_for_new_connections(
    mut commands: Commands,
    mut connections: Query<(Entity, &mut PendingRequests, Has<Player>), Added<WebSocketClient>>,
) {
    for (connection, mut pending, is_player) in &mut connections {
        pending.join_state = if is_player { JoinState::Joined } else { JoinState::Spectating };
        if is_player {
            commands.entity(connection).insert_if_new(Follower::default());
        }
    }
}

fn record_requests(
    mut commands: Commands,
    mut requests: MessageReader<Asked<Thoughts>>,
    mut connections: Query<&mut PendingRequests>,
    mut rejections: MessageWriter<Refused>,
) {
    for &Asked { connection, intent } in requests.read() {
        let Ok(mut pending) = connections.get_mut(connection) else { continue };
        match (pending.join_state, intent) {
            (JoinState::Left, _) => {}
            (_, Intent::Leave) => {
                pending.join_state = JoinState::Left;
                commands.entity(connection).insert(Leaving(Disconnect::Left));
            }
            (JoinState::Spectating, Intent::Join(spawn)) => {
                pending.join_state = JoinState::Joined;
                pending.spawn = Some(spawn);
            }
            (JoinState::Spectating, _) => {
                let fault = BadInput::new(ErrorCode::NotJoined, "send player_join first");
                rejections.write(Refused { connection, fault });
            }
            // A second join counts as a position report, so that it cannot teleport the player.
            (JoinState::Joined, Intent::Join(spawn)) => {
                pending.position = Some(spawn.position);
                pending.shape = Some(spawn.shape);
            }
            (JoinState::Joined, Intent::ReportPosition(target)) => pending.position = Some(target),
            (JoinState::Joined, Intent::SetShape(shape)) => pending.shape = Some(shape),
        }
    }
}

fn apply_requests(
    mut players: Query<
        (&mut PendingRequests, &mut Follower, &mut Position, &mut Shape),
        Changed<PendingRequests>,
    >,
    time: Res<Time<Virtual>>,
) {
    for (mut pending, mut follower, position, mut shape) in &mut players {
        if let Some(target) = pending.position.take() {
            follower.set_target(target);
            move_towards_target(&mut follower, position, &time);
        }
        if let Some(requested_shape) = pending.shape.take() {
            *shape = requested_shape;
        }
    }
}

fn spawn_players(
    mut commands: Commands,
    mut connections: Query<(Entity, &mut PendingRequests), Changed<PendingRequests>>,
) {
    for (connection, mut pending) in &mut connections {
        // Not `take`, which would mark the component as changed even without a request.
        if let Some(SpawnRequest { position, tint, shape }) = pending.spawn {
            pending.spawn = None;
            let player = (Player, Position(position.point()), tint, shape, Follower::default());
            commands.entity(connection).insert(player);
        }
    }
}

/// Moves the players that have not reached their last reported position.
fn follow_targets(mut players: Query<(&mut Follower, &mut Position)>, time: Res<Time<Virtual>>) {
    for (mut follower, position) in &mut players {
        move_towards_target(&mut follower, position, &time);
    }
}

fn move_towards_target(follower: &mut Follower, mut position: Mut<Position>, time: &Time<Virtual>) {
    if let Some(new_position) = follower.advance(position.0, time.elapsed()) {
        position.0 = new_position;
    }
}
