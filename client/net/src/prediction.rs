//! Client-side prediction and server reconciliation of the local player.
//!
//! Each input is applied at once, with the server's rule. Each snapshot replaces the predicted
//! state with the server's, and replays the inputs that the server has not consumed. Any difference
//! becomes a visual offset that decays to zero.

mod history;

use std::time::Duration;

use bevy_app::prelude::*;
use bevy_ecs::prelude::*;
use bevy_math::{Vec2, ops};
use bevy_renet::{RenetClient, client_connected};
use bevy_time::{Real, Time};
use thoughts_protocol::{
    input::Input,
    player::Player,
    replica::Replica,
    udp::{GAME_CHANNEL, input_packet::Acks, snapshot::Snapshot},
};

use self::history::InputHistory;
use crate::{
    input::{InputAccumulator, LocalInput},
    pose::{FadingOut, Pose, update_fades},
    schedule::NetSystems,
    status::{ConnectionEnded, NetworkStats},
};

/// The most time that one frame converts into inputs. The server's input buffer would drop more.
const MAX_FRAME_DURATION: Duration = Duration::from_millis(250);

/// The time constant of a correction's exponential decay, in seconds.
const CORRECTION_TIME_CONSTANT: f32 = 0.1;

pub(crate) fn plugin<R: Replica>(app: &mut App) {
    let systems = (predict_and_send_inputs::<R>.run_if(client_connected), publish_prediction::<R>);
    app.init_resource::<Prediction<R>>()
        .insert_resource(RoomState::<R>(Default::default()))
        .add_systems(Update, systems.chain().after(update_fades).in_set(NetSystems::Advance))
        .add_observer(reset_prediction::<R>);
}

/// Marks the entity that this client controls.
#[derive(Component, Debug)]
pub struct LocalPlayer;

/// The room state in the newest snapshot, such as a leaderboard. It is the default value while
/// there is no connection.
#[derive(Resource)]
pub struct RoomState<R: Replica>(pub R::Bulletin);

/// The prediction state of the current connection.
#[derive(Resource)]
pub(crate) struct Prediction<R: Replica> {
    /// The local player in the newest snapshot, with every input in `history` applied.
    replica: Option<R>,
    room_state: R::Bulletin,
    history: InputHistory,
    accumulator: InputAccumulator,
    acks: Acks,
    /// The drawn position minus the predicted position, in world units.
    correction_offset: Vec2,
}

/// The local player between two ticks.
struct PredictedFrame<R> {
    /// The state at the end of the current tick, if the mean input stays as it is.
    replica: R,
    /// The position to draw, in world units.
    position: Vec2,
}

impl<R: Replica> Default for Prediction<R> {
    fn default() -> Self {
        Self {
            replica: None,
            room_state: R::Bulletin::default(),
            history: InputHistory::default(),
            accumulator: InputAccumulator::default(),
            acks: Acks::default(),
            correction_offset: Vec2::ZERO,
        }
    }
}

impl<R: Replica> Prediction<R> {
    /// Acknowledges `snapshot`, which arrived at `now`. If it is the newest so far, also updates
    /// `stats` and reconciles with it.
    pub(crate) fn apply_snapshot(
        &mut self,
        snapshot: &Snapshot<R>,
        now: Duration,
        stats: &mut NetworkStats,
    ) {
        let header = &snapshot.header;
        let is_newest = header.sequence > self.acks.newest();
        self.acks.insert(header.sequence);
        if !is_newest {
            return;
        }

        stats.population = header.population;
        let received_count = header.inputs_consumed.saturating_add(header.inputs_buffered.into());
        let acknowledged_send_time = self.history.acknowledge(received_count);
        if let Some(sent_at) = acknowledged_send_time {
            stats.round_trip = smooth_round_trip(stats.round_trip, now - sent_at);
        }

        self.room_state.clone_from(&snapshot.room_state);
        self.history.discard_consumed(header.inputs_consumed);
        self.reconcile(snapshot.local_player);
    }

    /// Replays the history on `server_state`, and adds the prediction error to the offset.
    fn reconcile(&mut self, server_state: Option<R>) {
        let previous = self.replica;
        self.replica = server_state;
        if let Some(replica) = &mut self.replica {
            for input in self.history.iter() {
                replica.advance(input, &self.room_state);
            }
        }
        self.correction_offset = match (previous, self.replica) {
            (Some(previous), Some(corrected)) => {
                self.correction_offset + previous.position() - corrected.position()
            }
            _ => Vec2::ZERO,
        };
    }

    /// Simulates one tick of `input`, and records it as sent at `now`.
    fn predict_tick(&mut self, input: Input, now: Duration) {
        if let Some(replica) = &mut self.replica {
            replica.advance(input, &self.room_state);
        }
        self.history.push(input, now);
    }

    /// Extends the prediction into the current tick. Returns `None` if there is no local player.
    fn predict_frame(&self) -> Option<PredictedFrame<R>> {
        let mut replica = self.replica?;
        let start = replica.position();
        replica.advance(self.accumulator.partial_input(), &self.room_state);
        let position = start.lerp(replica.position(), self.accumulator.tick_fraction());
        Some(PredictedFrame { replica, position: position + self.correction_offset })
    }
}

/// Adds `sample` to an exponential moving `average` with weight 1/8. A zero `average` is unset.
fn smooth_round_trip(average: Duration, sample: Duration) -> Duration {
    if average.is_zero() { sample } else { (average * 7 + sample) / 8 }
}

/// Samples [`LocalInput`], predicts each tick that this frame completes, and sends their inputs.
fn predict_and_send_inputs<R: Replica>(
    mut prediction: ResMut<Prediction<R>>,
    mut controls: ResMut<LocalInput>,
    mut renet: ResMut<RenetClient>,
    time: Res<Time<Real>>,
) {
    let inputs = prediction.accumulator.accumulate(*controls, time.delta().min(MAX_FRAME_DURATION));
    controls.action = false;
    for &input in &inputs {
        prediction.predict_tick(input, time.elapsed());
    }
    if !inputs.is_empty() {
        let packet = prediction.history.build_packet(prediction.acks);
        renet.send_message(GAME_CHANNEL, packet.encode());
    }
    prediction.correction_offset *= ops::exp(-time.delta_secs() / CORRECTION_TIME_CONSTANT);
}

/// Writes [`RoomState`], and spawns, updates or fades out the [`LocalPlayer`] entity.
fn publish_prediction<R: Replica>(
    mut commands: Commands,
    prediction: Res<Prediction<R>>,
    mut room_state: ResMut<RoomState<R>>,
    local_player: Option<Single<(Entity, &mut Pose), With<LocalPlayer>>>,
) {
    room_state.0.clone_from(&prediction.room_state);
    match (prediction.predict_frame(), local_player.map(Single::into_inner)) {
        (Some(frame), Some((entity, mut pose))) => {
            pose.position = frame.position;
            commands.entity(entity).insert(frame.replica);
        }
        (Some(frame), None) => {
            let pose = Pose { position: frame.position, presence: 0.0 };
            commands.spawn((LocalPlayer, Player, frame.replica, pose));
        }
        (None, Some((entity, _))) => {
            commands.entity(entity).remove::<LocalPlayer>().insert(FadingOut);
        }
        (None, None) => {}
    }
}

fn reset_prediction<R: Replica>(
    _: On<ConnectionEnded>,
    mut prediction: ResMut<Prediction<R>>,
    mut stats: ResMut<NetworkStats>,
) {
    *prediction = Prediction::default();
    *stats = NetworkStats::default();
}
