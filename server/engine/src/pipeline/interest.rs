//! The Interest stage: decides which entities and changes each client is sent, for every game and
//! wire format.
//!
//! A room's entities occupy numbered slots, so "which moved" and "which this client knows" are bit
//! sets. A client's diff costs one pass over a few words, not over every entity.

mod activity;
mod context;
mod diff;
mod interest_set;
mod quotas;
mod ranking;
mod slot_table;
mod tiers;
mod view;

use std::{num::NonZeroUsize, time::Duration};

use bevy_app::prelude::*;
use bevy_ecs::prelude::*;
use bevy_time::Time;
use thoughts_protocol::player::PlayerId;

use self::context::{UpdateContext, ViewOptions};
pub(super) use self::{
    diff::{PopulationUpdate, ViewDiff},
    slot_table::SlotTable,
    view::View,
};
use super::{Joined, Left, Moved, Posted, Reshaped};
use crate::{
    config::Config,
    overload::OverloadLevel,
    world::{
        Backpressured, BridgeState, GameRegistry, InRoom, RequestedViewSize, Room, ServerSystems,
        Session, WebSocketClient,
    },
};

/// How long the views' clock waits for the next inbound batch: just over the longest bridge cycle.
const BATCH_TIMEOUT: Duration = Duration::from_millis(60);

pub(super) fn plugin(app: &mut App) {
    let systems = (update_slot_tables, update_views).chain();
    app.register_required_components::<Room, SlotTable>()
        .register_required_components::<RequestedViewSize, View>()
        .add_systems(PostUpdate, systems.in_set(ServerSystems::Interest))
        .add_observer(configure_view);
}

fn configure_view(
    added: On<Add, RequestedViewSize>,
    mut connections: Query<(&mut View, &RequestedViewSize, &InRoom, Has<WebSocketClient>)>,
    rooms: Query<&Room>,
    games: Res<GameRegistry>,
    config: Res<Config>,
) -> Result {
    let (mut view, requested, room, is_websocket) = connections.get_mut(added.entity)?;
    let game = games.get(rooms.get(room.0)?.0.game);
    *view = View::new(ViewOptions {
        size: NonZeroUsize::new(config.view_size).into_iter().chain(requested.0).min(),
        hysteresis: game.view_cell,
        // A UDP snapshot has a separate field for the client's own player.
        echoes: game.echoes && is_websocket,
        reveals_nearby_spawns: game.reveals_nearby_spawns,
    });
    Ok(())
}

fn update_slot_tables(
    mut tables: Query<&mut SlotTable>,
    sessions: Query<&Session>,
    time: Res<Time>,
    (mut left, mut joined): (MessageReader<Left>, MessageReader<Joined>),
    mut moved: MessageReader<Moved>,
    mut reshaped: MessageReader<Reshaped>,
    mut posted: MessageReader<Posted>,
) {
    for mut table in &mut tables {
        table.begin_update(time.elapsed());
    }
    // A lookup fails if a rule has despawned the whole room.
    for left in left.read() {
        if let Ok(mut table) = tables.get_mut(left.room) {
            table.remove(left.player);
        }
    }
    for joined in joined.read() {
        if let Ok(mut table) = tables.get_mut(joined.room) {
            let subscriber =
                sessions.get(joined.player).ok().and_then(|session| session.subscriber);
            table.insert(joined, subscriber);
        }
    }
    for moved in moved.read() {
        if let Ok(mut table) = tables.get_mut(moved.room) {
            table.mark_moved(moved.player, moved.position.0);
        }
    }
    for reshaped in reshaped.read() {
        if let Ok(mut table) = tables.get_mut(reshaped.room) {
            table.mark_reshaped(reshaped.player);
        }
    }
    for posted in posted.read() {
        if let Ok(mut table) = tables.get_mut(posted.room) {
            table.mark_room_state_changed();
        }
    }
}

fn update_views(
    mut clients: Query<(Entity, &PlayerId, &InRoom, &mut View, &mut ViewDiff, Has<Backpressured>)>,
    mut tables: Query<&mut SlotTable>,
    bridge: Res<BridgeState>,
    overload_level: Res<OverloadLevel>,
    time: Res<Time>,
    mut last_batch: Local<Option<Duration>>,
) {
    // The clock advances with inbound batches. An update that fell due between two could not be
    // written before the second, and would be encoded twice.
    if bridge.awaits_response {
        *last_batch = Some(time.elapsed());
    }
    let now = match *last_batch {
        Some(last_batch) if time.elapsed() - last_batch < BATCH_TIMEOUT => last_batch,
        _ => time.elapsed(),
    };
    let (now, overload_level) = (now.as_secs_f64(), *overload_level);
    for (client, id, room, mut view, mut diff, is_backpressured) in &mut clients {
        let table = tables.get_mut(room.0).expect("a room outlives its members").into_inner();
        if is_backpressured && view.is_initialized() {
            view.record_while_blocked(table);
            continue;
        }
        // Each client's clock has its own offset, which spreads periodic work over the updates.
        let time = now + f64::from(id.fraction());
        let is_deferred =
            if bridge.is_channel_full { true } else { !view.try_start_turn(time, overload_level) };
        let update = UpdateContext { time, is_deferred, overload_level };
        if table.has_changes() || view.has_pending_changes(update) {
            view.update(table, table.find_slot(client), update, &mut diff);
        }
    }
}
