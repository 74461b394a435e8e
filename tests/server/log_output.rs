//! The server binary with a standard error that is full or closed.

use std::{
    io::{self, ErrorKind, Write},
    os::{fd::OwnedFd, unix::net::UnixStream},
    process::Command,
};

use thoughts_harness::{LiveClient, ServerProcess, find_free_address, send_request, wait_until};

use crate::fixtures::assertions::assert_contains;

const SERVER_BINARY: &str = env!("CARGO_BIN_EXE_thoughts-server");

/// Returns the reading and writing ends of a stream whose next write blocks. It is a socket, as
/// journald's is, because the standard library cannot fill a pipe without blocking.
fn create_full_stream() -> (UnixStream, OwnedFd) {
    let (reader, mut writer) = UnixStream::pair().unwrap();
    writer.set_nonblocking(true).unwrap();
    let error = loop {
        if let Err(error) = writer.write(b"\n") {
            break error;
        }
    };
    assert_eq!(error.kind(), ErrorKind::WouldBlock);
    writer.set_nonblocking(false).unwrap();
    (reader, writer.into())
}

#[test]
fn full_stderr_blocks_no_join_health_check_or_shutdown() {
    let (_reader, stderr) = create_full_stream();
    let mut command = Command::new(SERVER_BINARY);
    command.args(["--log", "debug", "--allow-origin", "a.test"]);
    let mut server = ServerProcess::start_with_stderr(&mut command, stderr);
    let mut spectator = LiveClient::watch(server.address);

    // The HTTP thread logs the rejection, and the App logs the invalid message.
    LiveClient::connect(server.address, "/ws", &[("origin", "https://b.test")]).unwrap_err();
    spectator.send("not JSON");
    let _player = LiveClient::join(server.address, [0.0, 0.0]);

    spectator.read_message_of("player_join");
    assert_eq!(send_request(server.address, "GET", "/healthz", &[], "").status, 200);
    server.send_signal("TERM");
    assert_eq!(spectator.read_close_code(), 1001);
    assert_eq!(server.wait_for_exit().code(), Some(0));
}

#[test]
fn full_stderr_does_not_block_an_exit_with_an_error() {
    for flags in [["--bots", "many"], ["--game", "chess"]] {
        let (_reader, stderr) = create_full_stream();

        let mut server =
            ServerProcess::spawn_with_stderr(Command::new(SERVER_BINARY).args(flags), stderr);

        assert_eq!(server.wait_for_exit().code(), Some(2), "{flags:?}");
    }
}

#[test]
fn lines_for_a_closed_stderr_are_counted_as_dropped() {
    let (_, stderr) = io::pipe().unwrap();
    let admin_address = find_free_address();
    let mut command = Command::new(SERVER_BINARY);
    command.args(["--admin-listen", &admin_address.to_string()]);
    let server = ServerProcess::start_with_stderr(&mut command, stderr);

    LiveClient::watch(server.address);

    let metrics = wait_until(
        "a line is counted as dropped by the output",
        || send_request(admin_address, "GET", "/metrics", &[], "").body,
        |metrics| {
            let prefix = r#"thoughts_dropped_log_lines_total{reason="output"} "#;
            metrics.lines().filter_map(|line| line.strip_prefix(prefix)).any(|count| count != "0")
        },
    );
    assert_contains(&metrics, r#"thoughts_dropped_log_lines_total{reason="rate_limit"} 0"#);
}
