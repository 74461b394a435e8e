//! Which clients receive which messages in the Thoughts JSON protocol.

use std::collections::HashSet;

use thoughts_harness::{TestServer, json, messages};

use crate::fixtures::assertions::assert_received_nothing;

#[test]
fn new_connection_receives_welcome_then_game_state() {
    let mut server = TestServer::new();
    let player = server.join([12.5, -8.3]);
    let _spectator = server.watch();

    let new_client = server.connect("thoughts", "lobby");
    server.update();

    let state = json!({
        "playerId": player.id(), "position": [12.5, 0, -8.3], "color": [0.8, 0.2, 0.6], "shape": 0,
    });
    let welcome =
        json!({"type": "welcome", "playerId": new_client.id(), "secret": new_client.page().secret});
    assert_eq!(new_client.received(), [welcome, json!({"type": "game_state", "players": [state]})]);
}

#[test]
fn changes_are_broadcast_to_players_and_spectators_but_not_the_sender() {
    let mut server = TestServer::new();
    let (player, spectator, sender) = (server.join([0.0, 0.0]), server.watch(), server.watch());

    for message in [messages::join([1.0, 2.0]), messages::position([1.5, 2.5]), messages::shape(2)]
    {
        sender.send(&message);
        server.update();

        let mut expected = message;
        expected["playerId"] = sender.id().into();
        assert_eq!(player.received(), [expected.clone()]);
        assert_eq!(spectator.received(), [expected]);
        assert_received_nothing(&sender);
    }
}

#[test]
fn late_joiner_receives_current_positions_and_shapes() {
    let mut server = TestServer::new();
    let player = server.join([0.0, 0.0]);
    player.send(messages::position([5.0, 6.0]));
    player.send(messages::shape(1));
    server.update();

    let late_joiner = server.watch();

    assert_eq!(late_joiner.page().position_of(&player.id()), [5.0, 6.0]);
    assert_eq!(late_joiner.page().others[&player.id()]["shape"], 1);
}

#[test]
fn positions_are_rounded_to_two_decimals_with_zero_y() {
    let mut server = TestServer::new();
    let (player, spectator) = (server.join([0.0, 0.0]), server.watch());

    player.send(r#"{"type":"position_update","position":[1.2349999999999999,0.7,-0.001]}"#);
    server.update();

    let position = spectator.received()[0]["position"].to_string();
    let expected = ["[1.23,0,0.0]", "[1.24,0,0.0]"];
    assert!(
        expected.contains(&position.as_str()),
        "expected one of {expected:?}, observed {position}"
    );
}

#[test]
fn legacy_join_before_welcome_ignores_its_player_id_and_defaults_its_shape() {
    let mut server = TestServer::new();
    let player = server.join([0.0, 0.0]);

    let legacy = server.connect("thoughts", "lobby");
    let (id, color) = (player.id(), [1, 0, 0]);
    legacy.send(
        json!({"type": "player_join", "playerId": id, "position": [9, 0, 9], "color": color}),
    );
    server.update();

    assert_eq!(player.page().others[&legacy.id()]["shape"], 0);
    assert_eq!(legacy.page().others.keys().collect::<Vec<_>>(), [&id]);
    assert_eq!(legacy.page().position_of(&id), [0.0, 0.0]);
}

#[test]
fn move_in_same_batch_as_join_is_broadcast_in_the_next_update() {
    let mut server = TestServer::new();
    let (player, spectator) = (server.watch(), server.watch());

    player.send(messages::join([1.0, 1.0]));
    player.send(messages::position([2.0, 2.0]));
    server.update();
    assert_eq!(spectator.page().position_of(&player.id()), [1.0, 1.0]);
    server.update();
    assert_eq!(spectator.page().position_of(&player.id()), [2.0, 2.0]);
}

#[test]
fn idle_room_sends_no_messages() {
    let mut server = TestServer::new();
    let (player, spectator) = (server.join([0.0, 0.0]), server.watch());
    player.send(messages::position([1.0, 1.0]));
    server.update();
    spectator.received();

    server.steps(60);

    assert_received_nothing(&spectator);
}

#[test]
fn player_ids_are_short_and_unique() {
    let mut server = TestServer::new();
    let clients: Vec<_> = (0..500).map(|_| server.connect("thoughts", "lobby")).collect();
    server.update();

    let ids: HashSet<_> = clients.iter().map(|client| client.id()).collect();

    assert_eq!(ids.len(), clients.len());
    for id in ids {
        assert!(id.len() <= 9, "expected at most 9 bytes, observed {id:?}");
    }
}
