//! Flag parsing and game selection.

use std::{num::NonZeroUsize, time::Duration};

use bevy::math::UVec2;
use clap::Parser;
use thoughts_client::{ClientOptions, GameKind};
use thoughts_harness::LiveServer;
use thoughts_protocol::server_url::ServerUrl;

/// Much longer than the client's own timeout, so that a busy machine does not cause the fallback.
const PROBE_TIMEOUT: Duration = Duration::from_secs(60);

fn parse_flags(flags: &[&str]) -> ClientOptions {
    ClientOptions::try_parse_from(["thoughts-client"].iter().chain(flags)).unwrap()
}

#[test]
fn size_accepts_whitespace_and_any_multiplication_sign() {
    for size in ["640x360", "640X360", " 640 x 360", "640×360", "640*360\n"] {
        assert_eq!(parse_flags(&["--size", size]).size, UVec2::new(640, 360), "{size:?}");
    }
}

#[test]
fn bots_and_room_ignore_whitespace_and_case() {
    let options = parse_flags(&["--bots", " 7 ", "--room", " Attic"]);

    assert_eq!((options.bots, options.room.unwrap().as_str()), (7, "attic"));
}

#[test]
fn default_is_local_server_with_bots() {
    let options = parse_flags(&[]);

    assert_eq!((options.url, options.bots), (None, 24));
}

#[test]
fn game_name_is_case_insensitive() {
    for (name, game) in
        [("Thoughts", GameKind::Thoughts), ("SHIPS", GameKind::Ships), (" arena", GameKind::Arena)]
    {
        assert_eq!(parse_flags(&["--game", name]).game, Some(game));
    }
}

#[test]
fn game_flag_takes_precedence_over_url_path() {
    for (requested, path, game, socket_path) in [
        (None, "/arena", GameKind::Arena, "/arena/ws"),
        (None, "/play/ships/?room=red", GameKind::Ships, "/play/ships/ws?room=red"),
        (None, "/ships/ws", GameKind::Ships, "/ships/ws"),
        (None, "/thoughts.html", GameKind::Thoughts, "/v1/games/thoughts-ws"),
        (Some(GameKind::Thoughts), "", GameKind::Thoughts, "/v1/games/thoughts-ws"),
        (Some(GameKind::Arena), "/play", GameKind::Arena, "/play/arena/ws"),
        (Some(GameKind::Ships), "/arena", GameKind::Ships, "/ships/ws"),
        (Some(GameKind::Ships), "/ws", GameKind::Ships, "/ws"),
    ] {
        let url: ServerUrl = format!("127.0.0.1:1{path}").parse().unwrap();

        let (resolved, url) = GameKind::resolve(requested, &url, PROBE_TIMEOUT);

        let socket_url =
            url.for_game(resolved.name(), thoughts_common::GAMES).socket_url(None).to_string();
        assert_eq!((resolved, socket_url), (game, format!("http://127.0.0.1:1{socket_path}")));
    }
}

#[test]
fn address_without_path_selects_main_game_of_server() {
    for game in [GameKind::Thoughts, GameKind::Arena] {
        let server = LiveServer::with_config(|config| config.game = Some(game.name().into()));

        let (resolved, url) =
            GameKind::resolve(None, &server.address.to_string().parse().unwrap(), PROBE_TIMEOUT);

        assert_eq!((resolved, url.url().path()), (game, "/ws"));
    }
}

#[test]
fn game_detection_leaves_the_only_connection_slot_free() {
    let server = LiveServer::with_config(|config| {
        config.game = Some("arena".into());
        config.max_per_address = NonZeroUsize::MIN;
        config.limits.connections = 1;
    });

    let (resolved, _) =
        GameKind::resolve(None, &server.address.to_string().parse().unwrap(), PROBE_TIMEOUT);

    assert_eq!(resolved, GameKind::Arena);
    let response = server.post("/ws", &[], r#"{"version":1}"#);
    assert_eq!(response.status, 200, "{response:?}");
}

#[test]
fn main_game_of_full_server_is_detected() {
    let server = LiveServer::with_config(|config| {
        config.game = Some("arena".into());
        config.limits.connections = 0;
    });

    let (resolved, _) =
        GameKind::resolve(None, &server.address.to_string().parse().unwrap(), PROBE_TIMEOUT);

    assert_eq!(resolved, GameKind::Arena);
}
