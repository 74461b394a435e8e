//! No interruption loses a player: a cut handshake, a limit, or the server's own pause.

use std::{
    io::{Read, Write},
    num::NonZeroUsize,
    process::Command,
    thread,
    time::Duration,
};

use rand::RngExt;
use thoughts_harness::{
    Desktop, LiveClient, LiveServer, ServerProcess, TestRng, for_each_seed, json, messages,
    wait_until, wait_until_ok,
};
use thoughts_net::{NetPlugin, Pose};

use crate::fixtures::update_lock::start_with_update_lock;

/// Returns the last secret in `bytes` that is complete, as a client would have parsed it.
fn find_secret(bytes: &[u8]) -> Option<String> {
    let text = String::from_utf8_lossy(bytes);
    let (secret, _) = text.split_once(r#""secret":""#)?.1.split_once('"')?;
    Some(secret.into())
}

/// Starts to resume with `secret`, and drops the connection after a random number of bytes of the
/// request or of the response. Returns the new secret if it had arrived by then.
fn resume_and_cut(server: &LiveServer, secret: &str, rng: &mut TestRng) -> Option<String> {
    let request = format!(
        "GET /ws HTTP/1.1\r\nHost: test\r\nConnection: Upgrade\r\nUpgrade: websocket\r\n\
         Sec-WebSocket-Version: 13\r\nSec-WebSocket-Key: AAAAAAAAAAAAAAAAAAAAAA==\r\n\
         Sec-WebSocket-Protocol: resume.{secret}\r\n\r\n"
    );
    let mut stream = server.connect_tcp();
    if rng.random_ratio(1, 4) {
        stream.write_all(&request.as_bytes()[..rng.random_range(0..request.len())]).unwrap();
        return None;
    }
    stream.write_all(request.as_bytes()).unwrap();
    // The HTTP response and the welcome together are longer than this.
    let mut response = Vec::new();
    _ = stream.take(rng.random_range(0..400)).read_to_end(&mut response);
    find_secret(&response)
}

#[test]
fn websocket_player_survives_cuts_at_any_byte_of_the_handshake() {
    let server = LiveServer::default();
    for_each_seed(12, |rng| {
        let mut spectator = server.watch();
        let mut player = server.join([3.0, 4.0]);
        player.send(messages::shape(2));
        let id = player.id();
        spectator.read_until("the player is a pyramid", |page| {
            page.others.get(&id).is_some_and(|other| other["shape"] == 2)
        });
        let mut secret = player.page.secret.clone().unwrap();

        for _ in 0..rng.random_range(1..20) {
            secret = resume_and_cut(&server, &secret, rng).unwrap_or(secret);
        }

        // An abandoned handshake can reach the App last, and replace this connection first.
        let welcome = wait_until_ok("a welcome", || {
            let offer = format!("resume.{secret}");
            let mut client = server.connect("/ws", &[("sec-websocket-protocol", &offer)]).unwrap();
            let text = client.socket.read().map_err(|error| error.to_string())?.to_string();
            serde_json::from_str::<serde_json::Value>(&text).map_err(|_| text)
        });
        let expected = json!({"playerId": id, "position": [3.0, 0, 4.0], "color": [0.8, 0.2, 0.6], "shape": 2});
        assert_eq!(welcome["resumed"], expected);
    });
}

#[track_caller]
fn assert_resumes(server: &LiveServer, path: &str, previous: &LiveClient) -> LiveClient {
    let (name, value) = previous.resume_header();
    let mut client =
        server.connect(path, &[(name, &value), ("x-forwarded-for", "192.0.2.1")]).unwrap();
    assert_eq!(client.read_message_of("welcome")["playerId"], previous.id());
    client
}

#[test]
fn valid_secret_is_admitted_at_every_limit_and_an_invalid_one_is_not() {
    let server = LiveServer::with_config(|config| {
        config.max_per_address = NonZeroUsize::MIN;
        config.limits.connections = 1;
        config.limits.rooms = 1;
    });
    let address = ("x-forwarded-for", "192.0.2.1");
    let mut stale = server.connect("/ws?room=a", &[address]).unwrap();
    stale.read_message_of("welcome");

    let invalid = ("sec-websocket-protocol", &*format!("resume.{:032}", 0));
    assert_eq!(server.connect("/ws?room=a", &[address, invalid]).unwrap_err().status, 429);
    assert_resumes(&server, "/ws?room=a", &stale);
}

#[test]
fn valid_secret_is_admitted_under_overload() {
    let (server, update_lock) = start_with_update_lock(|config| config.limits.timeout *= 100);
    let stale = server.watch();
    let blocked_update = update_lock.lock();
    wait_until("status 503", || server.get("/ws", &[]).status, |&status| status == 503);

    let (name, value) = stale.resume_header();
    let mut resumed = server.connect("/ws", &[(name, &value)]).unwrap();
    drop(blocked_update);

    assert_eq!(resumed.read_message_of("welcome")["playerId"], stale.id());
}

#[test]
fn old_secret_is_retired_once_the_new_connection_has_answered_pings() {
    let server =
        LiveServer::with_config(|config| config.limits.ping_interval = Duration::from_millis(100));
    let first = server.watch();
    let mut second = assert_resumes(&server, "/ws", &first);
    // Each read answers the ping before it. The error reply shows that the App has seen the pongs.
    let mut ping_count = 0;
    while ping_count < 3 {
        ping_count += usize::from(second.socket.read().unwrap().is_ping());
    }
    second.send("not JSON");
    second.read_message_of("error");

    let (name, value) = first.resume_header();
    let mut third = server.connect("/ws", &[(name, &value)]).unwrap();

    assert_ne!(third.read_message_of("welcome")["playerId"], first.id());
}

#[test]
fn heartbeats_are_sent_only_to_a_client_that_asks() {
    let server = LiveServer::default();
    let mut legacy = server.watch();
    let mut client = server.connect("/ws?heartbeat=1", &[]).unwrap();

    let types = [(); 4].map(|()| client.read_message()["type"].clone());
    let _player = server.join([0.0, 0.0]);

    assert_eq!(json!(types), json!(["welcome", "game_state", "heartbeat", "heartbeat"]));
    assert_eq!(legacy.read_message()["type"], "player_join");
}

#[cfg(unix)]
#[test]
fn nobody_is_dropped_for_a_pause_of_the_server() {
    const PAUSE: Duration = Duration::from_secs(17);
    let server = ServerProcess::start(&mut Command::new(env!("CARGO_BIN_EXE_thoughts-server")));
    let url = server.address.to_string().parse().unwrap();
    let plugin = NetPlugin::<thoughts_common::thoughts::replica::ThoughtsPlayer>::new(
        url,
        None,
        thoughts_common::GAMES,
    );
    let mut desktop = Desktop::new(plugin);
    desktop.run_until("it is playing", |desktop| desktop.get_local::<Pose>().is_some());
    let (mut idle, mut busy) =
        (LiveClient::watch(server.address), LiveClient::join(server.address, [0.0, 0.0]));
    idle.read_until("2 players", |page| page.others.len() == 2);

    server.suspend();
    // 90 messages for each second of the pause, which is more than the rate limit's burst.
    for _ in 0..90 * PAUSE.as_secs() {
        busy.send(messages::shape(0));
    }
    thread::sleep(PAUSE);
    server.resume();
    busy.send(messages::position([1.0, 0.0]));
    idle.read_until("the busy player has moved", |page| page.position_of(&busy.id()) == [1.0, 0.0]);
    // Timeouts have been checked by the time that the next ping is due.
    while !idle.socket.read().unwrap().is_ping() {}

    let players = LiveClient::watch(server.address).page.others;
    let mut expected = [busy.id(), desktop.id()];
    expected.sort();
    assert_eq!(players.into_keys().collect::<Vec<_>>(), expected);
}
