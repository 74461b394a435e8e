//! Collects one update's WebSocket output, and sends it to the bridge.

use bevy_app::prelude::*;
use bevy_ecs::prelude::*;
use bevy_time::{Fixed, Real, Time};
use thoughts_transport::channel::OutboundBatch;

use super::SendSystems;
use crate::{
    monitoring::Counters,
    world::{BridgeChannel, BridgeState, Leaving, ServerTick, WebSocketClient, get_next_tick_time},
};

pub(super) fn plugin(app: &mut App) {
    let flush = (request_tick_alignment.run_if(resource_changed::<ServerTick>), send_batch).chain();
    app.init_resource::<Outbox>()
        .add_systems(PostUpdate, flush.in_set(SendSystems::FlushWebSockets))
        .add_observer(close_socket);
}

/// The batch that is being filled.
#[derive(Resource, Default)]
pub(super) struct Outbox {
    pub(super) batch: OutboundBatch,
    /// The number of clients in the batch whose game aligns I/O with ticks.
    pub(super) tick_aligned_count: usize,
}

/// Asks the bridge to align its next cycle with the next tick, if most clients benefit.
fn request_tick_alignment(
    clients: Query<(), With<WebSocketClient>>,
    mut outbox: ResMut<Outbox>,
    (fixed, real): (Res<Time<Fixed>>, Res<Time<Real>>),
) {
    if 2 * outbox.tick_aligned_count > clients.iter().len() {
        outbox.batch.next_tick = Some(get_next_tick_time(&fixed, &real));
    }
}

fn send_batch(
    channel: Res<BridgeChannel>,
    mut bridge: ResMut<BridgeState>,
    mut outbox: ResMut<Outbox>,
    mut counters: ResMut<Counters>,
) {
    outbox.batch.is_response = bridge.awaits_response;
    if outbox.batch.is_empty() {
        return;
    }
    let byte_count = outbox.batch.delivered_bytes();
    let is_sent = channel.0.try_send(&mut outbox.batch);
    outbox.tick_aligned_count = 0;
    bridge.is_channel_full = !is_sent;
    if is_sent {
        bridge.awaits_response = false;
        counters.sent_bytes.websocket += byte_count;
    }
}

fn close_socket(
    removed: On<Remove, WebSocketClient>,
    clients: Query<(&WebSocketClient, Option<&Leaving>)>,
    mut outbox: ResMut<Outbox>,
) {
    if let Ok((client, leaving)) = clients.get(removed.entity) {
        outbox.batch.closes.push((client.0, Leaving::get_reason(leaving)));
    }
}
