//! Encodes each UDP client's unacknowledged changes as snapshots, once per tick.

use bevy_app::prelude::*;
use bevy_ecs::prelude::*;
use fixedbitset::FixedBitSet;
use thoughts_protocol::{
    replica::Replica,
    udp::snapshot::{Header, SnapshotWriter},
};

use super::{
    SendSystems,
    delta::{DeltaTracker, DirtySlots},
};
use crate::{
    overload::OverloadLevel,
    pipeline::interest::{SlotTable, View, ViewDiff},
    world::{InRoom, InputBuffer, ReceivedAcks, Room, ServerTick, UdpClient, UdpGame},
};

/// The maximum number of snapshots for one client in one tick: about 2,800 moving players.
const MAX_SNAPSHOTS_PER_TICK: usize = 8;

pub(super) fn plugin(app: &mut App) {
    let record =
        record_diffs.after(SendSystems::FlushWebSockets).before(SendSystems::EncodeSnapshots);
    app.register_required_components::<Room, MotionCache>()
        .register_required_components::<UdpClient, DeltaTracker>()
        .add_systems(PostUpdate, record);
}

/// A room's quantized motions by slot, so that each is computed once per tick.
#[derive(Component, Default)]
pub(super) struct MotionCache {
    tick: u64,
    cached_slots: FixedBitSet,
    motions: Vec<u64>,
}

impl MotionCache {
    /// Computes the motions of those `slots` that are not cached for `tick`.
    fn fill<R: Replica>(
        &mut self,
        tick: u64,
        slots: &FixedBitSet,
        get_replica: impl Fn(usize) -> Option<R>,
    ) {
        if self.tick != tick {
            self.tick = tick;
            self.cached_slots.clear();
        }
        self.motions.resize(self.motions.len().max(slots.len()), 0);
        if slots.is_subset(&self.cached_slots) {
            return;
        }
        let mut missing = slots.clone();
        missing.difference_with(&self.cached_slots);
        for slot in missing.ones() {
            if let Some(replica) = get_replica(slot) {
                self.motions[slot] = replica.motion();
                self.cached_slots.grow_and_insert(slot);
            }
        }
    }
}

fn record_diffs(mut clients: Query<(&ViewDiff, &mut DeltaTracker), Changed<ViewDiff>>) {
    for (diff, mut delta) in &mut clients {
        delta.record_diff(diff);
    }
}

pub(super) fn encode_snapshots<G: UdpGame>(
    mut clients: Query<
        (Entity, &InRoom, &View, &InputBuffer, &ReceivedAcks, &mut DeltaTracker, &mut UdpClient),
        With<G>,
    >,
    mut rooms: Query<(&SlotTable, &G::Bulletin, &mut MotionCache)>,
    bodies: Query<G::Body>,
    tick: Res<ServerTick>,
    overload_level: Res<OverloadLevel>,
) {
    let is_throttled = overload_level.update_interval().is_some();
    for (entity, room, view, inputs, acks, delta, mut client) in &mut clients {
        let delta = delta.into_inner();
        let is_new_turn = delta.last_turn != view.turn();
        delta.last_turn = view.turn();
        if !client.0.is_confirmed() || (is_throttled && !is_new_turn) {
            continue;
        }
        let (table, room_state, cache) =
            rooms.get_mut(room.0).expect("a room outlives its members");
        let cache = cache.into_inner();
        let get_replica = |entity| bodies.get(entity).ok().map(G::replica);
        let get_visible =
            |slot| if view.contains(slot) { get_replica(table.entry(slot).entity) } else { None };
        delta.acknowledge(acks.0);
        delta.begin_tick();
        cache.fill(tick.0, &delta.unacknowledged().any, get_visible);

        let local_player = get_replica(entity);
        for _ in 0..MAX_SNAPSHOTS_PER_TICK {
            let header = Header {
                sequence: delta.next_sequence(),
                tick: tick.0,
                inputs_consumed: inputs.consumed_count(),
                inputs_buffered: inputs.buffered_count(),
                population: table.player_count() as u32,
            };
            let mut snapshot = SnapshotWriter::new(header, room_state, local_player.as_ref());
            let (slots, start) = (delta.unacknowledged(), delta.next_slot);
            let overflow = write_records(&mut snapshot, slots, start, &cache.motions, &get_visible);
            client.0.queue_snapshot(snapshot.finish());
            delta.record_sent(start, overflow.unwrap_or(usize::MAX));
            delta.next_slot = overflow.unwrap_or(0);
            if overflow.is_none() {
                break;
            }
        }
    }
}

/// Writes the records of `slots` from `start` on. Returns the first slot that did not fit.
fn write_records<R: Replica>(
    snapshot: &mut SnapshotWriter<R>,
    slots: &DirtySlots,
    start: usize,
    motions: &[u64],
    get_visible: &dyn Fn(usize) -> Option<R>,
) -> Option<usize> {
    for slot in slots.any.ones().filter(|&slot| slot >= start) {
        if !snapshot.has_capacity() {
            return Some(slot);
        } else if slots.full.contains(slot) {
            snapshot.write_full(slot, get_visible(slot).as_ref());
        } else {
            snapshot.write_motion(slot, motions[slot]);
        }
    }
    None
}
