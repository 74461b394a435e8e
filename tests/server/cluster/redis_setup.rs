//! Redis as operators set it up: with TLS, an ACL or renamed commands, or not answering.

use std::net::TcpListener;

use thoughts_harness::{RedisProcess, ServerProcess, find_free_address, send_request};

use super::{
    create_member_command, get_cluster_status, join, join_with_retry, start_member, try_join,
    wait_for_verified_members,
};
use crate::fixtures::assertions::{assert_contains, assert_not_contains, assert_rejected};

/// Variables that replace the system's CA certificates with none.
const NO_CA_STORE: [(&str, &str); 2] =
    [("SSL_CERT_FILE", "/nonexistent/ca.pem"), ("SSL_CERT_DIR", "/nonexistent")];

/// Asserts that two members share the lobby, so that one forwards to the other.
#[track_caller]
fn assert_lobby_is_shared(servers: &[ServerProcess; 2]) {
    wait_for_verified_members(&servers[0], 2);
    let player = join_with_retry(&servers[0], "lobby");
    join(&servers[1], "lobby").read_until("the other member's player is visible", |page| {
        page.others.contains_key(&player.id())
    });
}

#[test]
#[cfg_attr(not(target_os = "linux"), ignore = "needs SSL_CERT_FILE")]
fn members_share_rooms_through_redis_with_tls_and_verify_its_certificate() {
    let mut redis = RedisProcess::stopped_with_tls();
    redis.start();

    let servers = [(); 2].map(|()| {
        let mut command = create_member_command(&redis.url());
        ServerProcess::start(command.env("SSL_CERT_FILE", redis.ca_file()))
    });
    assert_lobby_is_shared(&servers);

    let without_ca = start_member(&redis.url(), &[]);
    assert_rejected(&try_join(&without_ca, "lobby", &[]).unwrap_err(), 503, "Redis");
}

#[test]
fn cluster_without_tls_needs_no_ca_store() {
    let mut redis = RedisProcess::stopped();
    redis.start();

    let servers = [(); 2]
        .map(|()| ServerProcess::start(create_member_command(&redis.url()).envs(NO_CA_STORE)));

    assert_lobby_is_shared(&servers);
}

#[test]
fn acl_in_the_manual_is_sufficient_and_a_missing_command_is_logged() {
    let manual = include_str!("../../../docs/scaling.md");
    let rules = manual.lines().find_map(|line| line.strip_prefix("user thoughts on >PASSWORD "));
    let rules: Vec<_> = rules.expect("docs/scaling.md should have an ACL").split(' ').collect();
    let password_rule = format!(">{}", RedisProcess::PASSWORD);
    let mut arguments = Vec::new();
    for (user, extra_rules) in [("complete", &[][..]), ("incomplete", &["-zadd"])] {
        arguments.extend(["--user", user, "on", &password_rule]);
        arguments.extend(rules.iter().chain(extra_rules));
    }
    let mut redis = RedisProcess::stopped();
    let get_url = |redis: &RedisProcess, user| redis.url().replace("//:", &format!("//{user}:"));
    redis.start_with_arguments(&arguments);

    assert_lobby_is_shared(&[(); 2].map(|()| start_member(&get_url(&redis, "complete"), &[])));

    let log = start_member(&get_url(&redis, "incomplete"), &[]).wait_for_log("cannot use Redis");
    assert_contains(&log, "run this command");
    assert_not_contains(&log, RedisProcess::PASSWORD);
}

#[test]
fn redis_error_that_quotes_the_password_is_logged_without_it() {
    let mut redis = RedisProcess::stopped();
    redis.start_with_arguments(&["--rename-command", "AUTH", ""]);

    let log = start_member(&redis.url(), &[]).wait_for_log("cannot use Redis");

    assert_contains(&log, "unknown command 'AUTH'");
    assert_not_contains(&log, RedisProcess::PASSWORD);
}

#[test]
fn pages_and_health_checks_are_served_while_redis_does_not_answer() {
    let address = find_free_address();
    let _silent_redis = TcpListener::bind(address).unwrap();
    let server = start_member(&format!("redis://{address}"), &[]);

    for path in ["/healthz", "/"] {
        assert_eq!(send_request(server.address, "GET", path, &[], "").status, 200, "{path}");
    }
    assert_rejected(&try_join(&server, "lobby", &[]).unwrap_err(), 503, "Redis");
    assert_eq!(get_cluster_status(&server)["reachable"], false);
}
