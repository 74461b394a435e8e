//! Helpers to run the `thoughts-client` binary.

use std::{
    fs,
    path::{Path, PathBuf},
    process::Command,
    time::Duration,
};

use thoughts_harness::LiveServer;

/// Starts a server that keeps a spectator connected while the test blocks on a slow client.
pub(crate) fn start_server_with_long_timeout() -> LiveServer {
    LiveServer::with_config(|config| config.limits.timeout = Duration::from_secs(600))
}

/// Returns a command that runs the client with `flags`, no display and the default log level.
pub(crate) fn create_client_command(flags: &[&str]) -> Command {
    let mut command = Command::new(env!("CARGO_BIN_EXE_thoughts-client"));
    command.args(flags).env_remove("XDG_RUNTIME_DIR");
    command.env_remove("DISPLAY").env_remove("WAYLAND_DISPLAY").env_remove("RUST_LOG");
    command
}

/// Creates an empty directory. `name` must be unique to the calling test.
pub(crate) fn create_output_directory(name: &str) -> PathBuf {
    let directory = Path::new(env!("CARGO_TARGET_TMPDIR")).join("client").join(name);
    _ = fs::remove_dir_all(&directory);
    fs::create_dir_all(&directory).unwrap();
    directory
}

/// Asserts that `command` exits with 1 or 2, and prints one error line that contains `expected`.
#[track_caller]
pub(crate) fn assert_fails_with(command: &mut Command, expected: &str) {
    let output = command.output().unwrap();
    let (status, stderr) = (output.status, String::from_utf8_lossy(&output.stderr));
    assert!(
        matches!(status.code(), Some(1 | 2)),
        "expected exit code 1 or 2, got {status}: {stderr}"
    );
    assert!(
        stderr.lines().count() == 1 && stderr.contains(expected),
        "expected one line containing {expected:?}, got {stderr:?}"
    );
}

/// Asserts that `command` succeeds with empty standard error, and returns its standard output.
#[track_caller]
pub(crate) fn run_successfully(command: &mut Command) -> String {
    let output = command.output().unwrap();
    assert!(
        output.status.success() && output.stderr.is_empty(),
        "expected success and empty stderr, got {output:?}"
    );
    String::from_utf8(output.stdout).unwrap()
}
