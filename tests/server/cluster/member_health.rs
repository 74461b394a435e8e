//! A member that is unreachable or overloaded gets no new rooms.

use std::{
    io,
    net::{SocketAddr, TcpListener, TcpStream},
    process::Command,
    sync::{
        Arc,
        atomic::{AtomicBool, Ordering},
    },
    thread,
    time::Duration,
};

use bevy_app::Update;
use thoughts_harness::{
    LiveClient, LiveServer, RedisProcess, ServerProcess, find_free_address, wait_until,
    wait_until_ok,
};

use super::{
    SERVER_BINARY, get_cluster_status, get_room_names, join, join_with_retry, start_member,
    wait_for_verified_members,
};

/// Starts Redis and a member that owns the lobby, so that any idle member is less loaded.
fn start_healthy_member() -> (RedisProcess, ServerProcess, [LiveClient; 3]) {
    let mut redis = RedisProcess::stopped();
    redis.start();
    let server = start_member(&redis.url(), &[]);
    wait_for_verified_members(&server, 1);
    let players = [(); 3].map(|()| join_with_retry(&server, "lobby"));
    wait_until(
        "the directory has its 3 connections",
        || get_cluster_status(&server),
        |cluster| cluster["servers"][0]["connections"] == 3,
    );
    (redis, server, players)
}

fn start_member_advertising(redis: &RedisProcess, advertised_url: &str) -> ServerProcess {
    let mut command = Command::new(SERVER_BINARY);
    command.args(["--redis", &redis.url(), "--advertise", advertised_url, "--admin-listen", "0"]);
    ServerProcess::start(&mut command)
}

/// Asserts that the first join to each of two new rooms succeeds, and that `owner` gets both.
#[track_caller]
fn assert_new_rooms_go_to(owner: &ServerProcess, entry_points: [&ServerProcess; 2]) {
    let _players = [join(entry_points[0], "a"), join(entry_points[1], "b")];
    let names = get_room_names(owner);
    let has_both = ["a", "b"].iter().all(|room| names.iter().any(|name| name == room));
    assert!(has_both, "expected rooms a and b on {}, observed {names:?}", owner.address);
}

/// Relays one connection from `listener` to `target`.
fn relay_connection(listener: &TcpListener, target: SocketAddr) {
    let (client, _) = wait_until_ok("a client connects to the relay", || listener.accept());
    client.set_nonblocking(false).unwrap();
    let server = TcpStream::connect(target).unwrap();
    let (mut from_client, mut to_server) =
        (client.try_clone().unwrap(), server.try_clone().unwrap());
    thread::spawn(move || io::copy(&mut from_client, &mut to_server));
    thread::spawn(move || io::copy(&mut &server, &mut &client));
}

#[test]
fn member_with_a_wrong_advertise_gets_no_rooms_and_logs_the_cause() {
    let (redis, healthy, _players) = start_healthy_member();
    let other_service = LiveServer::default();
    let misconfigured = [find_free_address(), other_service.address]
        .map(|address| start_member_advertising(&redis, &address.to_string()));

    for (server, cause) in misconfigured.iter().zip(["refused", "another process answered"]) {
        server.wait_for_log("--advertise does not reach this server");
        server.wait_for_log(cause);
        server.wait_for_log("sharing rooms through Redis");
    }

    assert_new_rooms_go_to(&healthy, [&healthy, &misconfigured[0]]);
}

#[test]
fn only_member_serves_rooms_even_if_it_cannot_reach_its_own_advertise() {
    let mut redis = RedisProcess::stopped();
    redis.start();
    let server = start_member_advertising(&redis, &find_free_address().to_string());

    let _player = join_with_retry(&server, "lobby");

    assert_eq!(get_room_names(&server), ["lobby"]);
}

#[test]
fn failed_forward_claims_the_room_again_and_the_unreachable_member_logs_the_cause() {
    let (redis, healthy, _players) = start_healthy_member();
    let relay = TcpListener::bind(find_free_address()).unwrap();
    relay.set_nonblocking(true).unwrap();
    let unreachable = start_member_advertising(&redis, &relay.local_addr().unwrap().to_string());
    // Only the member's own check gets through, as with a firewall between the machines.
    relay_connection(&relay, unreachable.address);
    wait_for_verified_members(&healthy, 2);
    drop(relay);

    assert_new_rooms_go_to(&healthy, [&healthy, &unreachable]);

    healthy.wait_for_log("cannot forward to another server");
    unreachable.wait_for_log("another server cannot reach --advertise");
}

#[test]
fn overloaded_member_gets_no_rooms() {
    let (redis, healthy, _players) = start_healthy_member();
    let (address, is_slow) = (find_free_address(), Arc::new(AtomicBool::new(false)));
    let is_slow_in_app = is_slow.clone();
    let overloaded = LiveServer::with_app(
        |config| {
            config.listen = address;
            config.advertise = Some(address.to_string().parse().unwrap());
            config.redis = Some(redis.url().parse().unwrap());
        },
        |config| {
            let mut app = thoughts_server::new_app(config);
            app.add_systems(Update, move || {
                if is_slow_in_app.load(Ordering::Relaxed) {
                    thread::sleep(Duration::from_millis(500));
                }
            });
            app
        },
    );
    wait_for_verified_members(&healthy, 2);
    // A connection keeps its App updating, and leaves it less loaded than the healthy member.
    let mut spectator = overloaded.connect("/ws?room=slow", &[]).unwrap();
    spectator.read_message_of("game_state");

    is_slow.store(true, Ordering::Relaxed);
    wait_until(
        "the directory lists an overloaded member",
        || get_cluster_status(&healthy)["servers"].as_array().cloned().unwrap_or_default(),
        |entries| entries.iter().any(|entry| entry["strain"].as_u64() > Some(0)),
    );

    assert_new_rooms_go_to(&healthy, [&healthy, &healthy]);
}
