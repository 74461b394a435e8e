//! The server binary: flags, logs and signals.

use std::{
    net::{TcpListener, TcpStream},
    process::Command,
};

use thoughts_harness::{LiveClient, ServerProcess, messages};

use crate::fixtures::assertions::{assert_contains, assert_in_range, assert_remote_ids};

const SERVER_BINARY: &str = env!("CARGO_BIN_EXE_thoughts-server");

#[test]
fn invalid_flag_or_busy_port_prints_one_line_and_fails() {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let busy_address = listener.local_addr().unwrap().to_string();
    for (flags, expected_text) in [
        (["--listen", &busy_address], busy_address.as_str()),
        (["--listen", "99999"], "--listen"),
        (["--trusted-proxy", "10.0.0.0/99"], "--trusted-proxy"),
        (["--max-per-address", "0"], "--max-per-address"),
        (["--game", "chess"], "thoughts, ships, arena"),
        (["--colour", "red"], "--colour"),
        (["--bot", "5"], "did you mean --bots"),
    ] {
        let output = Command::new(SERVER_BINARY).args(flags).output().unwrap();

        let stderr = String::from_utf8(output.stderr).unwrap();
        let expected_code = if expected_text == busy_address { 1 } else { 2 };
        assert_eq!(output.status.code(), Some(expected_code), "{flags:?}: {stderr}");
        assert_eq!(stderr.lines().count(), 1, "{flags:?}: {stderr}");
        assert_contains(&stderr, expected_text);
    }
}

#[test]
fn rejected_origins_are_logged_with_the_flag_name_and_rate_limited() {
    let mut server =
        ServerProcess::start(Command::new(SERVER_BINARY).env("THOUGHTS_ALLOW_ORIGIN", "a.test"));

    for _ in 0..100 {
        LiveClient::connect(server.address, "/ws", &[("origin", "https://b.test")]).unwrap_err();
    }
    server.send_signal("TERM");
    server.wait_for_exit();

    let log = server.log();
    assert_contains(&log, "--allow-origin");
    assert_contains(&log, "https://b.test");
    assert_in_range("the log's line count", log.lines().count(), ..20);
}

#[test]
fn termination_signal_closes_sockets_with_1001_and_exits_cleanly() {
    for signal in ["TERM", "INT"] {
        let mut server = ServerProcess::start(&mut Command::new(SERVER_BINARY));
        let mut client = LiveClient::watch(server.address);

        server.send_signal(signal);

        assert_eq!(client.read_close_code(), 1001);
        assert_eq!(server.wait_for_exit().code(), Some(0), "SIG{signal}");
    }
}

#[test]
fn descriptor_exhaustion_keeps_existing_players_and_recovers() {
    let shell_arguments = ["-c", r#"ulimit -n 40 && exec "$0""#, SERVER_BINARY];
    let server = ServerProcess::start(Command::new("sh").args(shell_arguments));
    let mut spectator = LiveClient::watch(server.address);
    let mut player = LiveClient::watch(server.address);

    let idle_streams: Vec<_> =
        (0..60).map(|_| TcpStream::connect(server.address).unwrap()).collect();
    server.wait_for_log("cannot accept");
    player.send(messages::join([0.0, 0.0]));
    spectator.read_message_of("player_join");
    drop(idle_streams);

    assert_eq!(LiveClient::watch(server.address).page.others.len(), 1);
    assert_in_range("the log's line count", server.log().lines().count(), ..20);
}

#[test]
fn empty_environment_variable_is_treated_as_unset() {
    let mut command = Command::new(SERVER_BINARY);
    let server = ServerProcess::start(command.env("THOUGHTS_BOTS", "").env("THOUGHTS_REDIS", ""));

    assert_remote_ids(&LiveClient::watch(server.address).page, &[]);
}

#[test]
fn sighup_keeps_the_server_and_its_clients_running() {
    let mut server = ServerProcess::start(&mut Command::new(SERVER_BINARY));
    let mut spectator = LiveClient::watch(server.address);

    server.send_signal("HUP");
    server.wait_for_log("ignored SIGHUP");

    let _player = LiveClient::join(server.address, [0.0, 0.0]);
    spectator.read_message_of("player_join");
    server.send_signal("TERM");
    assert_eq!(spectator.read_close_code(), 1001);
    assert_eq!(server.wait_for_exit().code(), Some(0));
}

#[test]
fn legacy_socket_path_serves_thoughts_whatever_the_main_game() {
    let server = ServerProcess::start(Command::new(SERVER_BINARY).args(["--game", "ships"]));

    LiveClient::connect(server.address, "/thoughts-ws", &[]).unwrap().read_message_of("game_state");
}

/// `IPV6_V6ONLY` decides this, and its default is a system setting that a test must not change.
#[test]
fn unspecified_ipv6_listener_accepts_both_address_families() {
    if TcpListener::bind("[::1]:0").is_err() {
        return eprintln!("skipped: this machine has no IPv6");
    }
    let listener = thoughts_transport::http::bind_tcp("[::]:0".parse().unwrap()).unwrap();
    let port = listener.local_addr().unwrap().port();

    assert!(!socket2::SockRef::from(&listener).only_v6().unwrap(), "expected IPV6_V6ONLY off");
    for host in ["127.0.0.1", "::1"] {
        TcpStream::connect((host, port)).unwrap_or_else(|error| panic!("{host}: {error}"));
    }
}
