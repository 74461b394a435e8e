//! The schedule, as seen by a programmer who adds a system.

use bevy_app::prelude::*;
use bevy_ecs::{
    prelude::*,
    schedule::{LogLevel, ScheduleBuildSettings},
};
use thoughts_common::player::{Player, Position};
use thoughts_harness::{TestServer, messages};
use thoughts_server::{
    ServerSystems,
    simulate::{Joined, Left, Moved, Reshaped},
};

#[test]
fn schedules_have_no_ambiguous_system_order() {
    let mut server = TestServer::new();
    let strict = ScheduleBuildSettings {
        ambiguity_detection: LogLevel::Error,
        hierarchy_detection: LogLevel::Error,
        ..Default::default()
    };
    server.app.configure_schedules(strict);

    let player = server.join([0.0, 0.0]);
    server.steps(2);

    assert_eq!(player.close_reason(), None);
}

#[test]
fn component_change_by_a_rule_is_replicated() {
    fn move_east(mut players: Query<&mut Position, With<Player>>) {
        for mut position in &mut players {
            position.0.x += 1.0;
        }
    }
    let mut server = TestServer::new();
    server.app.add_systems(FixedUpdate, move_east.in_set(ServerSystems::Simulate));
    let (player, spectator) = (server.join([0.0, 0.0]), server.watch());

    server.steps(3);

    assert_eq!(spectator.page().position_of(&player.id()), [3.0, 0.0]);
}

#[test]
fn each_change_writes_one_bevy_message() {
    fn count_messages<M: Message>(server: &TestServer) -> usize {
        server.app.world().resource::<Messages<M>>().len()
    }
    let mut server = TestServer::new();
    // After the first update, Bevy keeps messages until a tick has run, and this test runs none.
    let player = server.join([0.0, 0.0]);

    for message in [messages::position([1.0, 0.0]), messages::shape(1), messages::leave()] {
        player.send(message);
        server.update();
    }

    let counters = [
        count_messages::<Joined>,
        count_messages::<Moved>,
        count_messages::<Reshaped>,
        count_messages::<Left>,
    ];
    assert_eq!(counters.map(|counter| counter(&server)), [1; 4], "joins, moves, shapes, leaves");
}
