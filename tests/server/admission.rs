//! HTTP admission: socket paths, origins, connection limits and the health check.

use std::{
    io::{Read, Write},
    num::NonZeroUsize,
    time::Duration,
};

use axum::http::Request;
use thoughts_harness::{LiveServer, messages, wait_until};
use thoughts_server::config::Config;
use thoughts_transport::admission::ConnectRequest;

use crate::fixtures::{
    assertions::{assert_contains, assert_not_contains, assert_rejected},
    update_lock::start_with_update_lock,
};

/// The status of a WebSocket handshake: 101 if it is accepted.
fn get_handshake_status(server: &LiveServer, path: &str, headers: &[(&str, &str)]) -> u16 {
    server.connect(path, headers).map_or_else(|rejection| rejection.status, |_| 101)
}

#[test]
fn every_socket_path_joins_the_same_lobby() {
    let server = LiveServer::default();
    let mut spectator = server.watch();

    for path in ["/ws?room=LOBBY", "/v1/games/thoughts-ws", "/games/v1/thoughts-ws?other=1"] {
        let mut player = server.connect(path, &[("origin", "https://elsewhere.test")]).unwrap();
        player.send(messages::join([0.0, 0.0]));
        let id = player.read_message_of("welcome")["playerId"].clone();
        assert_eq!(spectator.read_message_of("player_join")["playerId"], id);
    }
    assert_eq!(get_handshake_status(&server, "/nowhere", &[]), 404);
}

#[test]
fn plain_get_reports_the_handshake_result_to_any_origin() {
    let server = LiveServer::default();

    let rejection = server.get("/ws?room=%3Cb%3E", &[]);

    assert_eq!(
        (rejection.status, get_handshake_status(&server, "/ws?room=%3Cb%3E", &[])),
        (400, 400)
    );
    assert_contains(&rejection.body, "1 to 32");
    assert_not_contains(&rejection.body, "<b>");
    assert_contains(&rejection.head, "access-control-allow-origin: *");
    assert_eq!(server.get("/ws", &[]).status, 200);
}

#[test]
fn origin_allowlist_admits_only_listed_and_same_origins() {
    let server = LiveServer::with_config(|config| {
        config.allow_origin =
            ["HTTPS://Game.test/", "old.test"].map(|text| text.parse().unwrap()).into();
    });
    let connect_from = |origin: &str| get_handshake_status(&server, "/ws", &[("origin", origin)]);

    let same_origin = format!("http://{}", server.address);
    for origin in ["https://game.test", "http://old.test", "https://old.test", &same_origin] {
        assert_eq!(connect_from(origin), 101, "{origin}");
    }
    for origin in ["http://game.test", "https://game.test:1", "https://game.test.evil.test", "null"]
    {
        assert_eq!(connect_from(origin), 403, "{origin}");
    }
    assert_eq!(get_handshake_status(&server, "/ws", &[]), 101);
}

#[test]
fn address_limit_counts_the_last_forwarded_address() {
    let server = LiveServer::with_config(|config| config.max_per_address = NonZeroUsize::MIN);
    let connect_from =
        |address| get_handshake_status(&server, "/ws", &[("x-forwarded-for", address)]);
    let first = server.connect("/ws", &[("x-forwarded-for", "192.0.2.1")]).unwrap();
    let _second = server.connect("/ws", &[("x-forwarded-for", "2001:db8::1")]).unwrap();
    let _local = [server.watch(), server.watch()];

    for address in ["192.0.2.1", "192.0.2.9, 192.0.2.1", "::ffff:192.0.2.1", "[2001:db8::2]:5"] {
        assert_eq!(connect_from(address), 429, "{address}");
    }
    assert_eq!([connect_from("192.0.2.1, 192.0.2.2"), connect_from("2001:db8:0:1::1")], [101, 101]);
    assert_eq!(connect_from("unknown"), 400);

    drop(first);
    wait_until(
        "status 101 after a disconnect",
        || connect_from("192.0.2.1"),
        |&status| status == 101,
    );
}

/// Loopback peers are always trusted, so this cannot be tested over a socket.
#[test]
fn forwarded_address_is_accepted_only_from_a_trusted_proxy() {
    let config = Config { trusted_proxy: vec!["10.0.0.0/8".parse().unwrap()], ..Config::default() };
    let request = Request::get("/ws").header("x-forwarded-for", "192.0.2.1").body(()).unwrap();
    let (request, ()) = request.into_parts();

    for (peer, expected) in [("10.1.2.3", "192.0.2.1"), ("198.51.100.7", "198.51.100.7")] {
        let connect_request = ConnectRequest::parse(
            &request,
            peer.parse().unwrap(),
            "thoughts",
            &config.to_admission_policy(),
            None,
        );
        assert_eq!(connect_request.unwrap().address, expected.parse().ok(), "peer {peer}");
    }
}

#[test]
fn huge_view_parameter_means_unlimited() {
    let server = LiveServer::with_config(|config| {
        config.view_size = 0;
        config.bots = 100;
    });
    let mut client = server.connect("/ws?view=1e30", &[]).unwrap();

    client.send(messages::join([0.0, 0.0]));
    client.read_message_of("position_update");

    assert_eq!(client.page.others.len(), 100);
}

#[test]
fn full_server_names_the_limit_that_was_reached() {
    let server = LiveServer::with_config(|config| {
        config.limits.connections = 2;
        config.limits.rooms = 1;
    });
    let _first = server.watch();

    let over_room_limit = server.get("/ws?room=other", &[]);
    let _second = server.watch();
    let over_connection_limit = server.get("/ws", &[]);

    assert_rejected(&over_room_limit, 503, "1 rooms");
    assert_rejected(&over_connection_limit, 503, "2 connections");
    assert_eq!(get_handshake_status(&server, "/ws", &[]), 503);
}

#[test]
fn request_head_is_limited_to_16_kib() {
    let server = LiveServer::default();

    for (padding_bytes, expected) in [(15 << 10, 200), (17 << 10, 431)] {
        let response = server.get("/healthz", &[("x-padding", &"x".repeat(padding_bytes))]);
        assert_eq!(response.status, expected, "{padding_bytes} bytes of padding");
    }
}

#[test]
fn incomplete_request_head_times_out() {
    let server = LiveServer::with_config(|config| {
        config.limits.request_head_time = Duration::from_millis(500);
    });
    let mut stream = server.connect_tcp();

    stream.write_all(b"GET /ws HTTP/1.1\r\n").unwrap();

    stream.read_to_end(&mut Vec::new()).expect("the server should close the connection");
}

#[test]
fn healthz_is_200_while_idle_and_503_while_an_update_is_blocked() {
    let (server, update_lock) = start_with_update_lock(|_| ());
    let wait_for_status = |expected: u16| {
        let description = format!("/healthz returns {expected}");
        wait_until(
            &description,
            || server.get("/healthz", &[]),
            |response| response.status == expected,
        );
    };

    wait_for_status(200);
    let blocked_update = update_lock.lock();
    // An idle App does not update. The new connection wakes it.
    let _client = server.connect("/ws", &[]);
    wait_for_status(503);
    drop(blocked_update);
    wait_for_status(200);
}
