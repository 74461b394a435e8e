//! Load shedding: the order in which overload lowers update rates and rejects connections.

use std::time::Duration;

use bevy_math::Vec2;
use thoughts_common::player::Position;
use thoughts_engine::{OverloadController, OverloadLevel};
use thoughts_harness::{messages, wait_until, wait_until_ok};

use crate::fixtures::{
    assertions::assert_rejected,
    crowd::{create_crowd, get_spiral_position, record_update_ticks},
    update_lock::start_with_update_lock,
};

/// Applies a constant `load` for `seconds`, and returns the successive overload levels.
fn apply_load(controller: &mut OverloadController, load: f32, seconds: u32) -> Vec<OverloadLevel> {
    let window = Duration::from_millis(500);
    let mut levels: Vec<_> =
        (0..2 * seconds).map(|_| controller.update_level(load, window)).collect();
    levels.dedup();
    levels
}

#[test]
fn overload_level_rises_and_falls_one_level_at_a_time() {
    let controller = &mut OverloadController::default();
    let rising =
        [OverloadLevel::None, OverloadLevel::Distant, OverloadLevel::Slow, OverloadLevel::Slowest];
    let falling =
        [OverloadLevel::Slowest, OverloadLevel::Slow, OverloadLevel::Distant, OverloadLevel::None];

    assert_eq!(apply_load(controller, 0.9, 60), [OverloadLevel::None]);
    assert_eq!(apply_load(controller, 1.0, 5), rising);
    assert_eq!(apply_load(controller, 1.0, 5), [OverloadLevel::Slowest, OverloadLevel::Full]);
    assert_eq!(apply_load(controller, 0.8, 60), [OverloadLevel::Slowest]);
    assert_eq!(apply_load(controller, 0.3, 10), falling);
}

#[test]
fn overload_lowers_distant_update_rates_first_and_then_all_rates() {
    let (mut server, ids) = create_crowd(200, 256, get_spiral_position);
    let spectator = server.watch();
    // The updates in 3 s of the nearest player, and of the one at rank 40.
    let mut count_updates = |overload_level: OverloadLevel| {
        server.app.insert_resource(overload_level);
        server.steps(30);
        let update_ticks = record_update_ticks(&mut server, &spectator, 90);
        (update_ticks[&ids[0]].len(), update_ticks[&ids[40]].len())
    };

    let (normal_near, normal_far) = count_updates(OverloadLevel::None);
    let (reduced_near, reduced_far) = count_updates(OverloadLevel::Distant);

    assert_eq!(reduced_near, normal_near);
    assert!(
        reduced_far * 2 < normal_far,
        "expected under half of {normal_far} distant updates, observed {reduced_far}"
    );
    for (level, expected) in
        [(OverloadLevel::Slow, 30), (OverloadLevel::Slowest, 12), (OverloadLevel::Full, 12)]
    {
        let (near, _) = count_updates(level);
        assert_eq!(near, expected, "updates of the nearest player at {level:?}");
    }
}

/// One long update makes the measured load exactly 100%. With many short ones, the time for which
/// a busy machine preempts the App between updates would count as idle, and reset the controller.
#[test]
fn overloaded_server_rejects_new_connections_keeps_existing_ones_and_recovers() {
    let (server, update_lock) = start_with_update_lock(|config| {
        // The client answers no pings while the test polls.
        config.limits.timeout = Duration::from_secs(600);
    });
    let mut existing = server.watch();

    let blocked_update = update_lock.lock();
    let rejection = wait_until(
        "GET /ws is rejected",
        || server.get("/ws", &[]),
        |response| response.status != 200,
    );
    assert_rejected(&rejection, 503, "overloaded");
    drop(blocked_update);

    let mut new_player = wait_until_ok("a handshake is accepted", || server.connect("/ws", &[]));
    new_player.read_message_of("game_state");
    new_player.send(messages::join([0.0, 0.0]));
    assert_eq!(existing.read_message_of("player_join")["playerId"], new_player.id());
    new_player.send(messages::position([1.0, 0.0]));
    assert_eq!(existing.read_message_of("position_update")["position"][0], 1.0);
}

#[test]
fn update_due_while_outbound_channel_is_full_is_sent_when_it_drains() {
    let (mut server, ids) = create_crowd(2, 256, get_spiral_position);
    let spectators: Vec<_> = (0..20).map(|_| server.watch()).collect();
    server.app.insert_resource(OverloadLevel::Slowest);
    server.steps(8);

    for _ in 0..6 {
        server.update_without_delivering(Duration::ZERO);
    }
    let world = server.app.world_mut();
    for mut position in world.query::<&mut Position>().iter_mut(world) {
        position.0 = Vec2::ONE;
    }
    server.update_without_delivering(Duration::from_millis(250));
    for _ in 0..3 {
        server.update();
    }

    for (index, spectator) in spectators.iter().enumerate() {
        assert_eq!(spectator.page().position_of(&ids[0]), [1.0, 1.0], "spectator {index}");
    }
}
