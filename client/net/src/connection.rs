//! The connection's lifecycle: connects, moves packets between the transport and renet, and
//! reconnects after an error.

use std::{mem, sync::Arc, time::Duration};

use bevy_app::prelude::*;
use bevy_ecs::prelude::*;
use bevy_renet::{RenetClient, RenetReceive, RenetSend};
use bevy_time::{Real, Time};
use crossbeam_channel::{Receiver, bounded};
use thoughts_protocol::{
    disconnect::Disconnect,
    resume::Secret,
    udp::{DISCONNECT_CHANNEL, connection_config},
};
use tracing::warn;

use crate::{
    backoff::Backoff,
    connector::Connector,
    error::ConnectionError,
    status::{ConnectionEnded, ConnectionStatus},
    transport::ClientTransport,
};

/// The most that one frame counts towards the handshake's timeout. The first frame can take seconds.
const MAX_HANDSHAKE_FRAME_DURATION: Duration = Duration::from_millis(500);

pub(crate) fn plugin(app: &mut App) {
    let receive = (
        receive_packets.pipe(handle_error).run_if(resource_exists::<ClientTransport>),
        poll_connector.pipe(handle_error).run_if(not(resource_exists::<ClientTransport>)),
    );
    app.add_systems(PreUpdate, receive.chain().in_set(RenetReceive))
        .add_systems(PostUpdate, send_packets.in_set(RenetSend))
        .add_systems(Last, disconnect.run_if(on_message::<AppExit>));
}

/// The state that outlives a connection.
#[derive(Resource)]
pub(crate) struct ReconnectState {
    connector: Arc<dyn Connector>,
    /// Receives the result of the attempt in progress.
    pending_attempt: Option<Receiver<Result<ClientTransport, ConnectionError>>>,
    /// The secret of the last connection that completed its handshake.
    resume_secret: Option<Secret>,
    /// The earliest [`Time::elapsed`] for the next attempt, or `None` if there must be no other.
    next_attempt_at: Option<Duration>,
    /// How long the current connection has been open, from the end of its handshake.
    open_duration: Duration,
    backoff: Backoff,
}

impl ReconnectState {
    pub(crate) fn new(connector: Arc<dyn Connector>) -> Self {
        Self {
            connector,
            pending_attempt: None,
            resume_secret: None,
            next_attempt_at: Some(Duration::ZERO),
            open_duration: Duration::ZERO,
            backoff: Backoff::default(),
        }
    }
}

/// Starts an attempt when one is due, and inserts its transport when it succeeds.
fn poll_connector(
    mut commands: Commands,
    state: ResMut<ReconnectState>,
    time: Res<Time<Real>>,
) -> Result<(), ConnectionError> {
    let state = state.into_inner();
    if state.next_attempt_at.is_none_or(|due_at| time.elapsed() < due_at) {
        return Ok(());
    }
    let attempt = state.pending_attempt.get_or_insert_with(|| {
        let (sender, receiver) = bounded(1);
        state.connector.connect(state.resume_secret, sender);
        receiver
    });
    let Ok(result) = attempt.try_recv() else { return Ok(()) };
    state.pending_attempt = None;
    commands.insert_resource(result?);
    commands.insert_resource(RenetClient::new(connection_config()));
    Ok(())
}

fn receive_packets(
    mut transport: ResMut<ClientTransport>,
    mut renet: ResMut<RenetClient>,
    mut state: ResMut<ReconnectState>,
    time: Res<Time<Real>>,
) -> Result<(), ConnectionError> {
    let elapsed = if transport.is_connected() {
        state.open_duration += time.delta();
        time.delta()
    } else {
        time.delta().min(MAX_HANDSHAKE_FRAME_DURATION)
    };
    let result = transport.receive(elapsed, |packet| renet.process_packet(packet));
    // The server's reason takes precedence over the transport's less specific error.
    if let Some(reason) = receive_disconnect_reason(&mut renet) {
        return Err(ConnectionError::Disconnected(reason));
    }
    result?;
    if transport.is_connected() {
        renet.set_connected();
        state.resume_secret = Some(transport.secret());
    }
    if renet.is_disconnected() { Err(ConnectionError::Lost) } else { Ok(()) }
}

/// Drains the channel up to the first valid reason. Empty messages do not count towards renet's
/// memory limit, so unread ones could accumulate without bound.
fn receive_disconnect_reason(renet: &mut RenetClient) -> Option<Disconnect> {
    while let Some(message) = renet.receive_message(DISCONNECT_CHANNEL) {
        if let Some(reason) = Disconnect::decode(&message) {
            return Some(reason);
        }
    }
    None
}

/// On an error, disconnects, reports the error, and schedules the next attempt.
fn handle_error(
    In(result): In<Result<(), ConnectionError>>,
    mut commands: Commands,
    mut state: ResMut<ReconnectState>,
    mut status: ResMut<ConnectionStatus>,
    time: Res<Time<Real>>,
) {
    let Err(error) = result else { return };
    let open_duration = mem::take(&mut state.open_duration);
    // Reconnecting after `Replaced` would take the player back from the newer connection.
    let new_status = if error == ConnectionError::Disconnected(Disconnect::Replaced) {
        state.next_attempt_at = None;
        ConnectionStatus::Ended(error.clone())
    } else {
        let delay = state.backoff.next_delay(open_duration, rand::random());
        state.next_attempt_at = Some(time.elapsed() + delay);
        ConnectionStatus::Retrying(error.clone())
    };
    if *status != new_status {
        warn!("{error}");
        *status = new_status;
    }
    disconnect(commands.reborrow());
    commands.trigger(ConnectionEnded);
}

fn send_packets(mut transport: ResMut<ClientTransport>, mut renet: ResMut<RenetClient>) {
    for packet in renet.get_packets_to_send() {
        transport.send(&packet);
    }
}

/// Drops the transport, which sends the disconnect packets.
fn disconnect(mut commands: Commands) {
    commands.remove_resource::<ClientTransport>();
    commands.remove_resource::<RenetClient>();
}
