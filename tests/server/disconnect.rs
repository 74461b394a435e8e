//! A player's leave is broadcast exactly once, however it disconnects.

use thoughts_harness::{TestServer, json, messages};
use thoughts_server::connection::{Connection, Disconnect, Leaving};

use crate::fixtures::assertions::{assert_received_nothing, assert_remote_ids};

#[test]
fn leave_is_broadcast_once_for_leave_message_disconnect_or_both() {
    for (sends_leave, disconnects) in [(true, false), (false, true), (true, true)] {
        let mut server = TestServer::new();
        let (player, spectator) = (server.join([0.0, 0.0]), server.watch());

        if sends_leave {
            player.send(messages::leave());
            server.update();
            assert_eq!(player.close_reason(), Some(Disconnect::Left));
        }
        if disconnects {
            player.disconnect();
        }
        server.steps(3);

        assert_eq!(
            spectator.received(),
            [json!({"type": "player_leave", "playerId": player.id()})]
        );
        assert_eq!(server.count::<Connection>(), 1);
    }
}

#[test]
fn spectator_disconnect_is_not_broadcast() {
    let mut server = TestServer::new();
    let player = server.join([0.0, 0.0]);

    server.watch().disconnect();
    server.watch().send(messages::leave());
    server.steps(2);

    assert_received_nothing(&player);
}

#[test]
fn join_and_leave_in_one_batch_are_both_broadcast() {
    let mut server = TestServer::new();
    let (player, spectator) = (server.watch(), server.watch());

    player.send(messages::join([0.0, 0.0]));
    player.disconnect();
    server.steps(2);

    let message_types: Vec<_> =
        spectator.received().iter().map(|message| message["type"].clone()).collect();
    assert_eq!(message_types, ["player_join", "player_leave"]);
}

#[test]
fn messages_after_player_leave_are_ignored() {
    let mut server = TestServer::new();
    let (player, spectator) = (server.watch(), server.watch());

    player.send(messages::leave());
    player.send(messages::join([0.0, 0.0]));
    server.steps(2);

    assert_received_nothing(&spectator);
}

#[test]
fn rule_can_remove_a_player_by_marking_or_despawning_it() {
    let mut server = TestServer::new();
    let [marked, despawned, remaining] = [(); 3].map(|()| server.join([0.0, 0.0]));

    server.entity_of(&marked).insert(Leaving(Disconnect::Removed));
    server.entity_of(&despawned).despawn();
    server.update();

    assert_eq!([marked.close_reason(), despawned.close_reason()], [Some(Disconnect::Removed); 2]);
    assert_remote_ids(&remaining.page(), &[]);
}
