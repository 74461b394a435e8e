//! The Send stage: encodes each client's view diff, and passes the bytes to its transport.

mod delta;
mod json;
mod snapshots;
mod udp;
mod websocket;

use bevy_app::prelude::*;
use bevy_ecs::prelude::*;

use crate::world::{Game, ServerSystems, ServerTick, UdpGame, UdpServer};

/// The parts of the stage. Within one, each game touches only its own connections, so the order of
/// the games does not matter.
#[derive(SystemSet, Clone, Debug, PartialEq, Eq, Hash)]
enum SendSystems {
    EncodeJson,
    FlushWebSockets,
    /// Runs once per tick.
    EncodeSnapshots,
    /// Runs once per tick. It is last, so that the bridge does not wait for it.
    FlushUdp,
}

pub(super) fn plugin(app: &mut App) {
    use SendSystems::*;
    let is_udp_due = || resource_changed::<ServerTick>.and_then(resource_exists::<UdpServer>);
    let sets = (
        EncodeJson,
        FlushWebSockets,
        EncodeSnapshots.run_if(is_udp_due()),
        FlushUdp.run_if(is_udp_due()),
    );
    app.configure_sets(PostUpdate, sets.chain().in_set(ServerSystems::Send)).add_plugins((
        json::plugin,
        websocket::plugin,
        snapshots::plugin,
        udp::plugin,
    ));
}

pub(super) fn game_plugin<G: Game>(app: &mut App) {
    let set = || SendSystems::EncodeJson;
    let encode = (json::encode_diffs::<G>, json::encode_errors::<G>).chain();
    app.add_systems(PostUpdate, encode.in_set(set()).ambiguous_with(set()));
}

pub(super) fn udp_game_plugin<G: UdpGame>(app: &mut App) {
    let set = || SendSystems::EncodeSnapshots;
    app.add_systems(
        PostUpdate,
        snapshots::encode_snapshots::<G>.in_set(set()).ambiguous_with(set()),
    );
}
