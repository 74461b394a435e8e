//! Encodes view diffs with each game's JSON codec. Each event is encoded once, and its bytes shared.

use bevy_app::prelude::*;
use bevy_ecs::prelude::*;
use bevy_time::Time;
use fixedbitset::FixedBitSet;
use thoughts_protocol::{
    player::PlayerId,
    resume::Secret,
    token_bucket::{Rate, TokenBucket},
};
use thoughts_transport::channel::{ByteRange, OutboundBatch, SocketId};
use tracing::debug;

use super::{SendSystems, websocket::Outbox};
use crate::{
    pipeline::interest::{PopulationUpdate, SlotTable, ViewDiff},
    world::{Fact, Game, InRoom, Refused, Room, WebSocketClient},
};

/// The rate limit on error replies to one client.
const ERROR_REPLY_RATE: Rate = Rate { per_second: 5.0, burst: 50.0 };

pub(super) fn plugin(app: &mut App) {
    app.register_required_components::<Room, JsonCache>()
        .register_required_components::<WebSocketClient, ErrorReplyLimiter>()
        .add_systems(PostUpdate, clear_caches.in_set(SendSystems::FlushWebSockets));
}

#[derive(Component)]
pub(super) struct ErrorReplyLimiter(TokenBucket);

impl Default for ErrorReplyLimiter {
    fn default() -> Self {
        Self(TokenBucket::full(ERROR_REPLY_RATE))
    }
}

/// The encoded event of each slot, if any client has needed it yet.
type RangesBySlot = Vec<Option<ByteRange>>;

/// Where a room's events are in this update's batch.
#[derive(Component, Default)]
pub(super) struct JsonCache {
    removed: RangesBySlot,
    added: RangesBySlot,
    moved: RangesBySlot,
    reshaped: RangesBySlot,
    /// The first client's moves. Without interest sets, every client's are the same.
    first_moves: Option<(FixedBitSet, ByteRange)>,
    /// The last initial state. Clients that connect together usually have the same one.
    initial: Option<(Vec<usize>, ByteRange)>,
    room_state: Option<ByteRange>,
}

/// Appends one client's frames to the batch.
struct ClientWriter<'a> {
    batch: &'a mut OutboundBatch,
    socket: SocketId,
}

impl ClientWriter<'_> {
    /// Encodes and delivers `fact`, and returns its range for other clients to share.
    fn write_fact<G: Game>(&mut self, fact: Fact<G>) -> ByteRange {
        let range = self.batch.store(|frames| G::write_text(fact, frames));
        self.write_range(range);
        range
    }

    // Its generic callers are compiled in each game's crate, and call it for every client and entity.
    #[inline]
    fn write_range(&mut self, range: ByteRange) {
        self.batch.deliver(self.socket, range);
    }

    /// Delivers the range in `cached`, or else encodes the fact and caches it.
    fn write_cached<'a, G: Game>(
        &mut self,
        cached: &mut Option<ByteRange>,
        get_fact: impl FnOnce() -> Fact<'a, G>,
    ) {
        match *cached {
            Some(range) => self.write_range(range),
            None => *cached = Some(self.write_fact(get_fact())),
        }
    }

    fn write_slots<'a, G: Game>(
        &mut self,
        slots: impl Iterator<Item = usize>,
        cache: &mut RangesBySlot,
        get_fact: impl Fn(usize) -> Fact<'a, G>,
    ) {
        for slot in slots {
            if cache.len() <= slot {
                cache.resize(slot + 1, None);
            }
            self.write_cached(&mut cache[slot], || get_fact(slot));
        }
    }
}

pub(super) fn encode_diffs<G: Game>(
    clients: Query<
        (Entity, &WebSocketClient, &PlayerId, &Secret, &InRoom, &ViewDiff),
        (With<G>, Changed<ViewDiff>),
    >,
    mut rooms: Query<(&SlotTable, &G::Bulletin, &mut JsonCache)>,
    bodies: Query<G::Body>,
    outbox: ResMut<Outbox>,
) {
    let outbox = outbox.into_inner();
    for (entity, &WebSocketClient(socket), &id, &secret, room, diff) in &clients {
        let (table, room_state, cache) =
            rooms.get_mut(room.0).expect("a room outlives its members");
        let cache = cache.into_inner();
        let mut writer = ClientWriter { batch: &mut outbox.batch, socket };
        let get_body = |slot| {
            bodies.get(table.entry(slot).entity).unwrap_or_else(|error| {
                panic!("an entity of game {} lacks a component of its Body: {error}", G::NAME)
            })
        };

        if let Some(initial) = &diff.initial {
            writer.write_fact::<G>(Fact::Welcome { id, secret, body: bodies.get(entity).ok() });
            match &cache.initial {
                Some((slots, range)) if slots == initial => writer.write_range(*range),
                _ => {
                    let fact = Fact::<G>::Crowd(initial.iter().copied().map(get_body).collect());
                    cache.initial = Some((initial.clone(), writer.write_fact(fact)));
                }
            }
        }
        match diff.population {
            PopulationUpdate::Unchanged => {}
            PopulationUpdate::Count(count) => {
                _ = writer.write_fact::<G>(Fact::Population(Some(count)));
            }
            PopulationUpdate::Cleared => _ = writer.write_fact::<G>(Fact::Population(None)),
        }
        if diff.has_room_state {
            writer.write_cached(&mut cache.room_state, || Fact::<G>::Bulletin(room_state));
        }

        for &id in &diff.removed_earlier {
            writer.write_fact::<G>(Fact::Gone(id));
        }
        let get_removal = |slot| Fact::<G>::Gone(table.entry(slot).id);
        writer.write_slots(diff.removed.ones(), &mut cache.removed, get_removal);
        let get_addition = |slot| Fact::<G>::Shown(get_body(slot));
        writer.write_slots(diff.added.iter().copied(), &mut cache.added, get_addition);
        match &cache.first_moves {
            Some((slots, range)) if *slots == diff.moved => writer.write_range(*range),
            _ => {
                let start = writer.batch.offset();
                let get_move = |slot| Fact::<G>::Moved(get_body(slot));
                writer.write_slots(diff.moved.ones(), &mut cache.moved, get_move);
                if cache.first_moves.is_none() {
                    cache.first_moves = Some((diff.moved.clone(), writer.batch.range_from(start)));
                }
            }
        }
        let get_reshape = |slot| Fact::<G>::Reshaped(get_body(slot));
        writer.write_slots(diff.reshaped.ones(), &mut cache.reshaped, get_reshape);
        outbox.tick_aligned_count += usize::from(G::ALIGNS_IO_WITH_TICKS);
    }
}

pub(super) fn encode_errors<G: Game>(
    mut refused: MessageReader<Refused>,
    mut clients: Query<(&WebSocketClient, &PlayerId, &mut ErrorReplyLimiter), With<G>>,
    mut outbox: ResMut<Outbox>,
    time: Res<Time>,
) {
    for Refused { connection, fault } in refused.read() {
        let Ok((&WebSocketClient(socket), id, mut limiter)) = clients.get_mut(*connection) else {
            continue;
        };
        let is_within_rate = limiter.0.try_acquire(time.elapsed());
        if is_within_rate {
            debug!(%id, fault.message, "bad input");
            ClientWriter { batch: &mut outbox.batch, socket }.write_fact::<G>(Fact::Refused(fault));
        }
    }
}

fn clear_caches(mut caches: Query<&mut JsonCache, Changed<JsonCache>>) {
    for cache in &mut caches {
        let JsonCache { removed, added, moved, reshaped, first_moves, initial, room_state } =
            cache.into_inner();
        [removed, added, moved, reshaped].into_iter().for_each(Vec::clear);
        (*first_moves, *initial, *room_state) = (None, None, None);
    }
}
