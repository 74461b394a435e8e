//! The JSON examples in the protocol documentation match the server's real messages.

use thoughts_harness::{TestServer, Value};

const THOUGHTS_DOCUMENT: &str = include_str!("../../docs/protocol.md");
const SHIPS_DOCUMENT: &str = include_str!("../../docs/ships.md");

/// Parses the `json` code blocks of the section whose title starts with `heading`.
fn parse_examples(document: &str, heading: &str) -> Vec<Value> {
    let section = document.split("\n## ").find(|section| section.starts_with(heading)).unwrap();
    let blocks = section.split("```json\n").skip(1).map(|rest| rest.split("```").next().unwrap());
    blocks.map(|block| serde_json::from_str(block).unwrap()).collect()
}

#[test]
fn thoughts_examples_match_a_real_session() {
    let mut server = TestServer::new();
    let [join, changes @ .., leave]: [Value; 4] =
        parse_examples(THOUGHTS_DOCUMENT, "Client to server").try_into().unwrap();
    let (spectator, player) = (server.watch(), server.watch());

    player.send(join);
    server.update();
    let new_client = server.connect("thoughts", "lobby");
    server.update();
    let mut received = new_client.received();
    for message in changes.into_iter().chain([leave]) {
        player.send(message);
        server.update();
    }
    spectator.send(r#"{"type":"shape_update","shape":3}"#);
    server.update();
    received.extend(spectator.received());

    let received = Value::from(received).to_string();
    let received = received.replace(&player.id(), "fox4217").replace(&new_client.id(), "owl88");
    let secret = new_client.page().secret.clone().unwrap();
    let received = received.replace(&secret, "5f0c9e1b7a34d2688be1403c97d5a6f2");
    let mut documented = parse_examples(THOUGHTS_DOCUMENT, "Server to client");
    for example in &mut documented {
        let timestamp = example.as_object_mut().unwrap().remove("timestamp");
        assert!(timestamp.is_some(), "expected a timestamp in {example}");
    }
    assert_eq!(received, Value::from(documented).to_string());
}

#[test]
fn ships_examples_have_the_fields_of_real_messages() {
    let get_fields = |message: &Value| {
        let names: Vec<_> = message.as_object().unwrap().keys().cloned().collect();
        (message["event"].clone(), names)
    };
    let documented = parse_examples(SHIPS_DOCUMENT, "The protocol");
    let (controls, events) = documented.split_first().unwrap();
    let mut server = TestServer::new();
    let clients = ["ships", "arena", "ships"].map(|game| server.connect(game, "lobby"));

    clients[1].send(controls);
    clients[0].send(r#"{"accel":0,"turn":2}"#);
    server.steps(3);
    clients[2].disconnect();
    server.steps(1);

    let received: Vec<_> = clients.iter().flat_map(|client| client.received()).collect();
    assert_eq!(received.iter().filter(|message| message["event"] == "error").count(), 1);
    for event in events {
        assert!(
            received.iter().any(|message| get_fields(message) == get_fields(event)),
            "expected a message with the fields of {event}, observed {received:?}"
        );
    }
}
