//! A backpressured client receives current state, not history.

use std::time::Duration;

use rand::{RngExt, seq::IndexedRandom};
use thoughts_harness::{Client, TestServer, Value, for_each_seed, json, messages};
use thoughts_protocol::tick::TICK_DURATION;
use thoughts_transport::channel::SocketEvent;

use crate::fixtures::assertions::{assert_in_range, assert_received_nothing};

#[test]
fn backpressured_client_receives_only_the_latest_position_after_draining() {
    let mut server = TestServer::new();
    let (player, reader) = (server.join([0.0, 0.0]), server.watch());

    reader.push_event(SocketEvent::Backpressured);
    for x in 1..=20 {
        player.send(messages::position([x.into(), 0.0]));
        server.steps(1);
    }
    assert_received_nothing(&reader);
    reader.push_event(SocketEvent::Drained);
    server.update();

    assert_eq!(reader.received().len(), 1);
    assert_eq!(reader.page().position_of(&player.id()), [20.0, 0.0]);
}

#[test]
fn joins_and_leaves_during_backpressure_cancel_out() {
    let mut server = TestServer::new();
    let (known, reader) = (server.join([0.0, 0.0]), server.watch());
    reader.push_event(SocketEvent::Backpressured);

    known.disconnect();
    for _ in 0..50 {
        server.join([0.0, 0.0]).disconnect();
    }
    let remaining = server.join([0.0, 0.0]);
    assert_received_nothing(&reader);
    reader.push_event(SocketEvent::Drained);
    server.update();

    let summarize = |message: &Value| json!([message["type"], message["playerId"]]);
    let expected = [json!(["player_leave", known.id()]), json!(["player_join", remaining.id()])];
    assert_eq!(reader.received().iter().map(summarize).collect::<Vec<_>>(), expected);
}

#[test]
fn full_outbound_channel_neither_blocks_the_app_nor_queues_positions() {
    let mut server = TestServer::new();
    let (player, reader) = (server.join([0.0, 0.0]), server.watch());

    for x in 1..=40 {
        player.send(messages::position([x.into(), 0.0]));
        server.update_without_delivering(TICK_DURATION);
    }
    server.steps(3);

    assert_in_range("the message count", reader.received().len(), ..10);
    assert_eq!(reader.page().position_of(&player.id()), [40.0, 0.0]);
}

#[test]
fn pages_converge_after_random_joins_moves_leaves_and_backpressure() {
    for_each_seed(20, |rng| {
        let mut server = TestServer::new();
        let mut players: Vec<(Client, [f64; 2])> = Vec::new();
        for _ in 0..400 {
            let position = [(); 2].map(|()| f64::from(rng.random_range(-200..=200)) / 4.0);
            let index = rng.random_range(0..players.len().max(1));
            match (rng.random_range(0..12), players.get_mut(index)) {
                (0..2, _) | (_, None) => {
                    let client = server.connect("thoughts", "lobby");
                    client.send(messages::join(position));
                    players.push((client, position));
                }
                (2, Some(_)) => players.swap_remove(index).0.disconnect(),
                (3, Some((client, _))) => client.push_event(SocketEvent::Backpressured),
                (4, Some((client, _))) => client.push_event(SocketEvent::Drained),
                (5..9, Some((client, reported_position))) => {
                    client.send(messages::position(position));
                    *reported_position = position;
                }
                (9, _) => server.update_without_delivering(TICK_DURATION),
                _ => server.update_after(*[Duration::ZERO, TICK_DURATION].choose(rng).unwrap()),
            }
        }
        for (client, _) in &players {
            client.push_event(SocketEvent::Drained);
        }
        server.steps(50);

        for (viewer, _) in &players {
            assert_eq!(viewer.page().others.len(), players.len() - 1);
            for (remote, reported_position) in
                players.iter().filter(|(remote, _)| remote.id() != viewer.id())
            {
                assert_eq!(viewer.page().position_of(&remote.id()), *reported_position);
            }
        }
    });
}
