//! The admin listener: Prometheus metrics and the status page.

use std::net::Ipv4Addr;

use thoughts_common::{GAMES, thoughts::replica::ThoughtsPlayer};
use thoughts_harness::{
    Desktop, HttpResponse, LiveServer, Value, json, messages, send_request, wait_until,
};
use thoughts_net::{NetPlugin, Pose};

fn start_with_admin(bot_count: u32) -> LiveServer {
    LiveServer::with_config(|config| {
        config.admin_listen = Some((Ipv4Addr::LOCALHOST, 0).into());
        config.bots = bot_count;
    })
}

fn get_admin(server: &LiveServer, path: &str, headers: &[(&str, &str)]) -> HttpResponse {
    send_request(server.admin_address.unwrap(), "GET", path, headers, "")
}

/// The value of the series `thoughts_{name}`.
#[track_caller]
fn parse_metric(metrics: &str, name: &str) -> f64 {
    let prefix = format!("thoughts_{name} ");
    let Some(value) = metrics.lines().find_map(|line| line.strip_prefix(&prefix)) else {
        panic!("expected the series {prefix}in {metrics}");
    };
    value.parse().unwrap()
}

#[test]
fn metrics_count_players_bytes_disconnects_and_rejections() {
    let server = start_with_admin(3);
    let (mut spectator, _player) = (server.watch(), server.join([0.0, 0.0]));
    spectator.read_message_of("player_join");
    let url = server.address.to_string().parse().unwrap();
    let mut desktop = Desktop::new(NetPlugin::<ThoughtsPlayer>::new(url, None, GAMES));
    desktop.run_until("it has a local player", |desktop| desktop.get_local::<Pose>().is_some());
    let mut leaving = server.watch();
    leaving.send(messages::leave());
    leaving.read_close_code();
    server.connect("/ws?room=!", &[]).unwrap_err();

    let metrics = get_admin(&server, "/metrics", &[]).body;

    for (name, expected) in [
        (r#"players{game="thoughts",transport="websocket"}"#, 1.0),
        (r#"players{game="thoughts",transport="udp"}"#, 1.0),
        (r#"players{game="thoughts",transport="bot"}"#, 3.0),
        ("watchers", 1.0),
        ("rooms", 1.0),
        (r#"disconnects_total{reason="left"}"#, 1.0),
        (r#"refusals_total{reason="room_name"}"#, 1.0),
    ] {
        assert_eq!(parse_metric(&metrics, name), expected, "{name} in {metrics}");
    }
    for name in [
        "step_seconds_sum",
        r#"sent_bytes_total{transport="websocket"}"#,
        r#"sent_bytes_total{transport="udp"}"#,
        r#"received_bytes_total{transport="websocket"}"#,
        r#"received_bytes_total{transport="udp"}"#,
    ] {
        assert!(parse_metric(&metrics, name) > 0.0, "expected {name} > 0 in {metrics}");
    }
}

#[test]
fn status_lists_each_room_and_samples_human_players_before_bots() {
    let server = start_with_admin(600);
    let _players = (server.join([3.0, 4.0]), server.connect("/ships/ws?room=Red", &[]).unwrap());
    let get_rooms = || {
        let body = get_admin(&server, "/status.json", &[]).body;
        serde_json::from_str::<Value>(&body).unwrap()["rooms"].take()
    };

    let rooms = wait_until("two rooms, with 601 players and 1 player", get_rooms, |rooms| {
        rooms[0]["players"] == 601 && rooms[1]["players"] == 1
    });

    assert_eq!(rooms[0]["positions"].as_array().unwrap().len(), 512);
    assert_eq!(rooms[0]["positions"][0], json!([3.0, 4.0, "websocket"]));
    assert_eq!([&rooms[1]["game"], &rooms[1]["name"]], ["ships", "red"]);
}

#[test]
fn admin_and_public_listeners_serve_only_their_own_paths() {
    let server = start_with_admin(0);

    for path in ["/metrics", "/status.json"] {
        assert_eq!(server.get(path, &[]).status, 404, "{path} on the public listener");
    }
    for (path, expected) in [("/ws", 404), ("/thoughts.html", 404), ("/", 200)] {
        assert_eq!(get_admin(&server, path, &[]).status, expected, "{path} on the admin listener");
    }
    assert_eq!(LiveServer::default().admin_address, None);
}

#[test]
fn admin_listener_rejects_foreign_host_names_to_prevent_dns_rebinding() {
    let server = start_with_admin(0);

    for (host, expected) in [("site.test:9090", 403), ("LocalHost:9090", 200), ("[::1]", 200)] {
        assert_eq!(get_admin(&server, "/metrics", &[("host", host)]).status, expected, "{host}");
    }
}
