//! Invalid input changes no state, and only its sender receives an error.

use rand::{RngExt, seq::IndexedRandom};
use thoughts_common::thoughts::{Intent, json::read_intent};
use thoughts_harness::{TestServer, for_each_seed, messages};
use thoughts_transport::channel::SocketEvent;

use crate::fixtures::assertions::{assert_contains, assert_in_range, assert_received_nothing};

#[test]
fn each_invalid_message_gets_an_error_that_only_its_sender_receives() {
    let position = |value| format!(r#"{{"type":"position_update","position":{value}}}"#);
    let shape = |value| format!(r#"{{"type":"shape_update","shape":{value}}}"#);
    let color = |value| format!(r#"{{"type":"player_join","position":[0,0,0],"color":{value}}}"#);
    let malformed = ["", "{", "null", "[1]", "{}{}", r#"{"type":NaN}"#].map(String::from);
    let untyped = ["{}", r#"{"type":7}"#, r#"{"type":"dance"}"#].map(String::from);
    let positions = ["[50.01,0,0]", "[0,0,1e39]", "[null,0,0]", "[0,0]", "[0,0,0,0]", r#""0""#];
    let cases: [(&[String], _, _); 5] = [
        (&malformed, "malformed_json", "JSON"),
        (&untyped, "unknown_type", "type must be player_join"),
        (&positions.map(position), "invalid_field", "position must be [x, y, z]"),
        (&["3", "-1", "0.5", "null", "true"].map(shape), "invalid_field", "shape must be 0"),
        (&["[1.1,0,0]", "[0,0]", r#""red""#].map(color), "invalid_field", "color must be"),
    ];

    let mut server = TestServer::new();
    let (sender, spectator) = (server.join([1.0, 1.0]), server.watch());
    for (messages, code, explanation) in cases {
        for message in messages {
            sender.send(message);
            server.update();

            let [reply] = sender.received().try_into().expect("there should be exactly one reply");
            assert_eq!([&reply["type"], &reply["code"]], ["error", code], "{message}");
            assert_contains(reply["message"].as_str().unwrap(), explanation);
        }
    }
    assert_received_nothing(&spectator);
    assert_eq!(sender.close_reason(), None);
}

#[test]
fn rejected_join_can_be_retried() {
    let mut server = TestServer::new();
    let (player, spectator) = (server.watch(), server.watch());

    player.send(messages::join([99.0, 0.0]));
    player.send(messages::position([1.0, 0.0]));
    player.push_event(SocketEvent::Binary);
    player.send(messages::join([50.0, -50.0]));
    server.update();

    let mut codes: Vec<_> =
        player.received().iter().map(|reply| reply["code"].to_string()).collect();
    codes.sort();
    assert_eq!(codes, [r#""invalid_field""#, r#""malformed_json""#, r#""not_joined""#]);
    assert_eq!(spectator.page().position_of(&player.id()), [50.0, -50.0]);
}

#[test]
fn error_replies_are_rate_limited_and_the_limit_refills() {
    let mut server = TestServer::new();
    let sender = server.watch();

    for _ in 0..500 {
        sender.send("?");
    }
    server.update();
    assert_eq!(sender.received().len(), 50);

    server.steps(10);
    sender.send("?");
    server.update();
    assert_eq!(sender.received().len(), 1);
}

#[test]
fn mutated_messages_never_parse_to_out_of_range_values() {
    let insertions = ["-", "9", "e99", ".", ",", "[", "]", "\"", "null", "\\u0000", "é", " "];
    let mut accepted_count = 0;
    for_each_seed(2000, |rng| {
        let mut text = messages::join([49.0, -49.0]).to_string();
        for _ in 0..rng.random_range(1..4) {
            let index = text.floor_char_boundary(rng.random_range(0..text.len()));
            text.insert_str(index, insertions.choose(rng).unwrap());
        }
        if let Ok(Intent::Join(join)) = read_intent(&text) {
            accepted_count += 1;
            let (position, rgb) = (join.position.point(), join.tint.rgb());
            assert!(position.abs().max_element() <= 50.0, "{text} parsed to position {position}");
            assert!(
                rgb.iter().all(|channel| (0.0..=1.0).contains(channel)),
                "{text} parsed to color {rgb:?}"
            );
        }
    });
    assert_in_range("the number of mutations that parse", accepted_count, 1..);
}
