//! Flags and environment variables, as people and tools write them.

use std::{ffi::OsString, iter, process::Command};

use clap::CommandFactory;
use thoughts_cli::CommandLine;
use thoughts_harness::{LiveClient, ServerProcess};
use thoughts_server::config::Config;

use crate::fixtures::assertions::{assert_contains, assert_not_contains};

const SERVER_BINARY: &str = env!("CARGO_BIN_EXE_thoughts-server");

/// Returns the `Debug` text of the parsed [`Config`].
#[track_caller]
fn parse_config(arguments: &[&str], variables: &[(&str, &str)]) -> String {
    let all_arguments = iter::once(&"thoughts-server").chain(arguments).map(OsString::from);
    let command_line = CommandLine::new(Config::command(), all_arguments, |name| {
        variables.iter().find(|(key, _)| name == *key).map(|(_, value)| value.into())
    });
    match command_line.parse::<Config>() {
        Ok(config) => format!("{config:?}"),
        Err(error) => panic!("expected {arguments:?} {variables:?} to parse, observed {error}"),
    }
}

/// Runs the server, asserts that it exits with 2, and returns its standard error.
#[track_caller]
fn run_to_usage_error(arguments: &[&str], variables: &[(&str, &str)]) -> String {
    let mut command = Command::new(SERVER_BINARY);
    let output = command.args(arguments).envs(variables.iter().copied()).output().unwrap();
    let stderr = String::from_utf8(output.stderr).unwrap();
    assert_eq!(output.status.code(), Some(2), "{arguments:?} {variables:?}: {stderr}");
    stderr
}

#[test]
fn every_spelling_of_a_setting_gives_the_same_config() {
    for (flag, canonical, spellings) in [
        ("--listen", "127.0.0.1:9000", &["9000.0", "LOCALHOST:9000"][..]),
        ("--udp-listen", "[::1]:9000", &[]),
        ("--admin-listen", "9090", &[]),
        ("--game", "ships", &[]),
        ("--bots", "1", &["1.0", "+1", "01"]),
        ("--view-size", "10", &["10.00"]),
        ("--max-per-address", "2", &["2.0"]),
        ("--log", "debug", &["DEBUG", "Debug"]),
        ("--advertise", "http://a.test:1", &["HTTP://A.TEST:1/"]),
        ("--allow-origin", "[::1]", &[]),
        (
            "--allow-origin",
            "a.test,https://b.test",
            &[
                "A.test, HTTPS://B.TEST/,",
                "a.test https://b.test",
                r#""a.test", 'https://b.test'"#,
                r#"["a.test", "https://b.test"]"#,
            ],
        ),
        ("--trusted-proxy", "10.0.0.2,fd00::/8", &[" ::ffff:10.0.0.2 ,, FD00::/8\n"]),
    ] {
        let expected = parse_config(&[flag, canonical], &[]);
        let variable = format!("THOUGHTS_{}", flag[2..].replace('-', "_").to_uppercase());
        let wrapped = ["{}", " {} ", "{}\r", "\"{}\"", " ' {} '\r\n", "'\"{}\"'"]
            .map(|pattern| pattern.replace("{}", canonical));

        for value in wrapped.iter().map(String::as_str).chain(spellings.iter().copied()) {
            assert_eq!(parse_config(&[], &[(&variable, value)]), expected, "{variable}={value:?}");
            assert_eq!(parse_config(&[flag, value], &[]), expected, "{flag} {value:?}");
            assert_eq!(parse_config(&[&format!("{flag}={value}")], &[]), expected, "{value:?}");
        }
    }
}

#[test]
fn flag_overrides_its_variable() {
    let arguments = ["--bots", "3", "--allow-origin=a.test", "--allow-origin", "b.test"];
    let variables = [("THOUGHTS_BOTS", "many"), ("THOUGHTS_ALLOW_ORIGIN", "c.test")];

    assert_eq!(parse_config(&arguments, &variables), parse_config(&arguments, &[]));
}

#[test]
fn quoted_variables_work_and_blank_ones_are_unset() {
    let server = ServerProcess::start(Command::new(SERVER_BINARY).envs([
        ("THOUGHTS_ALLOW_ORIGIN", "\"example.org\""),
        ("THOUGHTS_GAME", "'Thoughts'\r"),
        ("THOUGHTS_REDIS", "\"\""),
        ("THOUGHTS_BOTS", " \r"),
        ("THOUGHTS_TRUSTED_PROXY", "[]"),
    ]));
    let connect_from = |origin| LiveClient::connect(server.address, "/ws", &[("origin", origin)]);

    connect_from("https://example.org").unwrap().read_message_of("game_state");
    assert_eq!(connect_from("https://example.com").unwrap_err().status, 403);
}

#[test]
fn invalid_variable_exits_with_2_and_is_named() {
    for (variable, value) in [
        ("THOUGHTS_LISTEN", "99999"),
        ("THOUGHTS_UDP_LISTEN", "99999"),
        ("THOUGHTS_ADMIN_LISTEN", "99999"),
        ("THOUGHTS_GAME", "chess"),
        ("THOUGHTS_BOTS", "1.5"),
        ("THOUGHTS_BOTS", "1.000"),
        ("THOUGHTS_VIEW_SIZE", "-1"),
        ("THOUGHTS_ALLOW_ORIGIN", "a.test;b.test"),
        ("THOUGHTS_TRUSTED_PROXY", "10.0.0.2, proxy"),
        ("THOUGHTS_MAX_PER_ADDRESS", "0"),
        ("THOUGHTS_REDIS", "127.0.0.1:1"),
        ("THOUGHTS_ADVERTISE", "ftp://a.test"),
        ("THOUGHTS_LOG", "loud"),
    ] {
        let stderr = run_to_usage_error(&[], &[(variable, value)]);

        assert_eq!(stderr.lines().count(), 1, "{variable}={value}: {stderr}");
        assert_contains(&stderr, variable);
    }
    let stderr = run_to_usage_error(&["--bots", "many"], &[("THOUGHTS_BOTS", "1")]);
    assert_not_contains(&stderr, "THOUGHTS_BOTS");
}

#[test]
fn redis_url_in_the_wrong_setting_is_printed_without_its_password() {
    let url = "redis://:hunter2@127.0.0.1:1";
    for stderr in [
        run_to_usage_error(&[url], &[]),
        run_to_usage_error(&["--advertise", url], &[]),
        run_to_usage_error(&[], &[("THOUGHTS_BOTS", url)]),
    ] {
        assert_not_contains(&stderr, "hunter2");
    }
}

#[test]
fn port_variable_without_listen_gets_a_hint_as_the_first_line() {
    // The invalid game ends the server before it binds the default port.
    let (arguments, port) = (["--game", "chess"], ("PORT", "8081"));

    let stderr = run_to_usage_error(&arguments, &[port]);
    assert_contains(stderr.lines().next().unwrap(), "THOUGHTS_LISTEN=0.0.0.0:8081");

    let stderr = run_to_usage_error(&arguments, &[port, ("THOUGHTS_LISTEN", "8081")]);
    assert_not_contains(&stderr, "PORT");
}
