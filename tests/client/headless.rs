//! The binary without a display: screenshots, the benchmark and error messages.

use std::{collections::HashSet, fs, net::TcpListener, path::Path};

use bevy::{
    asset::RenderAssetUsages,
    image::{CompressedImageFormats, ImageSampler, ImageType},
    prelude::*,
};
use thoughts_harness::{LiveServer, Value};

use crate::process::{
    assert_fails_with, create_client_command, create_output_directory, run_successfully,
    start_server_with_long_timeout,
};

fn read_png(path: &Path) -> Image {
    let (bytes, image_type) = (fs::read(path).unwrap(), ImageType::Extension("png"));
    let (formats, usage) = (CompressedImageFormats::NONE, RenderAssetUsages::default());
    Image::from_buffer(&bytes, image_type, formats, true, ImageSampler::Default, usage).unwrap()
}

#[test]
fn screenshot_without_url_renders_at_requested_size() {
    let path = create_output_directory("local-server").join("an image");

    run_successfully(
        create_client_command(&["--size", "322x181", "--room", "attic", "--screenshot"]).arg(&path),
    );

    let image = read_png(&path);
    assert_eq!(image.size(), UVec2::new(322, 181));
    let colors: HashSet<_> = image.data.as_ref().unwrap().chunks(4).collect();
    assert!(colors.len() > 1000, "expected over 1000 colors, got {}", colors.len());
}

#[test]
fn screenshot_with_url_joins_and_leaves_server() {
    let (server, path) =
        (start_server_with_long_timeout(), create_output_directory("url").join("image.png"));
    let mut spectator = server.watch();
    let mut command =
        create_client_command(&[&format!("ws://{}/ws", server.address), "--size", "160x90"]);

    // The messages are read after the client exits, so no read timeout limits its running time.
    run_successfully(command.arg("--screenshot").arg(&path));

    let joined = spectator.read_message_of("player_join");
    assert_eq!(spectator.read_message_of("player_leave")["playerId"], joined["playerId"]);

    assert_eq!(read_png(&path).size(), UVec2::new(160, 90));
}

#[test]
fn screenshot_renders_ships_and_arena_on_local_server() {
    for game in ["ships", "arena"] {
        let path = create_output_directory(game).join("image.png");

        run_successfully(
            create_client_command(&["--game", game, "--size", "320x180", "--screenshot"])
                .arg(&path),
        );

        let image = read_png(&path);
        let colors: HashSet<_> = image.data.as_ref().unwrap().chunks(4).collect();
        assert!(colors.len() > 1000, "{game}: expected over 1000 colors, got {}", colors.len());
    }
}

#[test]
fn game_flag_overrides_main_game_of_server() {
    let server = LiveServer::with_config(|config| config.game = Some("ships".into()));
    let (address, path) =
        (server.address.to_string(), create_output_directory("other-game").join("image.png"));

    for game in ["thoughts", "arena"] {
        run_successfully(
            create_client_command(&[&address, "--game", game, "--size", "64x36", "--screenshot"])
                .arg(&path),
        );
    }
}

#[test]
fn benchmark_renders_ships_and_arena() {
    for game in ["ships", "arena"] {
        let stdout = run_successfully(&mut create_client_command(&[
            "--benchmark",
            "--game",
            game,
            "--size",
            "96x54",
        ]));

        let report: Value = serde_json::from_str(stdout.lines().last().unwrap()).unwrap();
        assert!(
            report["players_drawn"].as_u64().unwrap() >= 24,
            "expected players_drawn >= 24, got {report}"
        );
    }
}

#[test]
fn screenshot_fails_without_server() {
    let path = create_output_directory("no-server").join("image.png");
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let address = listener.local_addr().unwrap().to_string();
    std::thread::spawn(move || drop(listener.accept()));

    assert_fails_with(create_client_command(&[&address, "--screenshot"]).arg(&path), "cannot join");

    assert!(!path.exists());
}

#[test]
fn screenshot_fails_if_path_is_not_writable() {
    let path = create_output_directory("unwritable").join("absent/image.png");

    assert_fails_with(
        create_client_command(&["--size", "64x36", "--screenshot"]).arg(path),
        "image.png",
    );
}

#[test]
fn benchmark_renders_every_bot_and_prints_json() {
    let stdout = run_successfully(&mut create_client_command(&[
        "--benchmark",
        "--bots",
        "2000",
        "--size",
        "96x54",
    ]));

    let report: Value = serde_json::from_str(stdout.lines().last().unwrap()).unwrap();
    assert_eq!(report["players_drawn"], 2000);
    assert!(report["frame_ms"].as_f64().unwrap() > 0.0, "expected frame_ms > 0, got {report}");
}

#[test]
fn invalid_flag_is_named_in_one_error_line() {
    for (flags, expected) in [
        (&["--size", "1280"][..], "--size"),
        (&["--size", "0x720"], "--size"),
        (&["--size", "99999x720"], "--size"),
        (&["--bots", "-1"], "--bots"),
        (&["--room", "a b"], "--room"),
        (&["--game", "chess"], "--game"),
        (&["--colour"], "--colour"),
        (&["ftp://localhost"], "scheme"),
        (&["--benchmark", "--screenshot", "a.png"], "--screenshot"),
    ] {
        assert_fails_with(&mut create_client_command(flags), expected);
    }
}
