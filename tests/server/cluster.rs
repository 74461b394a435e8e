//! Three server processes that share a room directory in a real Redis.

mod member_health;
mod redis_setup;

use std::{process::Command, sync::Barrier, thread, time::Duration};

use thoughts_common::{GAMES, thoughts::replica::ThoughtsPlayer};
use thoughts_harness::{
    Desktop, HttpResponse, LiveClient, RedisProcess, ServerProcess, Value, find_free_address,
    messages, send_request, wait_until, wait_until_ok,
};
use thoughts_net::{ConnectionStatus, NetPlugin, Pose};

use crate::fixtures::assertions::{
    assert_contains, assert_not_contains, assert_rejected, assert_remote_ids,
};

const SERVER_BINARY: &str = env!("CARGO_BIN_EXE_thoughts-server");

fn create_member_command(redis_url: &str) -> Command {
    let address = find_free_address().to_string();
    let mut command = Command::new(SERVER_BINARY);
    command.args(["--listen", &address, "--advertise", &address, "--redis", redis_url]);
    command.args(["--admin-listen", "0", "--log", "debug"]);
    command
}

fn start_member(redis_url: &str, flags: &[&str]) -> ServerProcess {
    ServerProcess::start(create_member_command(redis_url).args(flags))
}

/// Waits until the directory lists `count` servers that have verified their `--advertise`.
#[track_caller]
fn wait_for_verified_members(server: &ServerProcess, count: usize) {
    wait_until(
        &format!("the directory lists {count} verified servers"),
        || get_cluster_status(server)["servers"].as_array().cloned().unwrap_or_default(),
        |entries| entries.iter().filter(|entry| entry["unverified"] == false).count() == count,
    );
}

fn start_cluster(flags: &[&str]) -> (RedisProcess, [ServerProcess; 3]) {
    let mut redis = RedisProcess::stopped();
    redis.start();
    let servers = [(); 3].map(|()| start_member(&redis.url(), flags));
    wait_for_verified_members(&servers[0], 3);
    (redis, servers)
}

/// Starts a cluster whose first server owns the lobby, with one player in it.
fn start_cluster_with_lobby(flags: &[&str]) -> (RedisProcess, [ServerProcess; 3], LiveClient) {
    let (redis, servers) = start_cluster(flags);
    let player = join(&servers[0], "lobby");
    assert_eq!(get_room_names(&servers[0]), ["lobby"]);
    (redis, servers, player)
}

fn get_status(server: &ServerProcess) -> Value {
    let response = send_request(server.admin_address(), "GET", "/status.json", &[], "");
    serde_json::from_str(&response.body).unwrap_or_else(|error| panic!("{error}: {response:?}"))
}

fn get_cluster_status(server: &ServerProcess) -> Value {
    get_status(server)["cluster"].take()
}

/// The names of the rooms that `server` simulates.
fn get_room_names(server: &ServerProcess) -> Vec<String> {
    let rooms = get_status(server)["rooms"].take();
    rooms.as_array().unwrap().iter().map(|room| room["name"].as_str().unwrap().into()).collect()
}

#[track_caller]
fn try_join(
    server: &ServerProcess,
    room: &str,
    headers: &[(&str, &str)],
) -> Result<LiveClient, HttpResponse> {
    let mut client = LiveClient::connect(server.address, &format!("/ws?room={room}"), headers)?;
    client.read_message_of("game_state");
    client.send(messages::join([0.0, 0.0]));
    Ok(client)
}

#[track_caller]
fn join(server: &ServerProcess, room: &str) -> LiveClient {
    try_join(server, room, &[]).expect("the server should accept the join")
}

#[track_caller]
fn join_with_retry(server: &ServerProcess, room: &str) -> LiveClient {
    wait_until_ok(&format!("a join to {room} is accepted"), || try_join(server, room, &[]))
}

#[track_caller]
fn join_desktop(server: &ServerProcess) -> Desktop {
    let url = server.address.to_string().parse().unwrap();
    let mut desktop = Desktop::new(NetPlugin::<ThoughtsPlayer>::new(url, None, GAMES));
    desktop.run_until("it has a local player", |desktop| desktop.get_local::<Pose>().is_some());
    desktop
}

#[test]
fn websockets_are_proxied_to_the_owner_and_desktops_connect_to_it_directly() {
    let (_redis, [_owner, second, third], mut direct) = start_cluster_with_lobby(&[]);
    let mut proxied = join(&second, "Lobby");
    let mut desktop = join_desktop(&third);

    proxied.send(messages::position([3.0, 4.0]));
    direct.read_until("2 remote players", |page| page.others.len() == 2);
    direct.read_until("the proxied player is at [3, 4]", |page| {
        page.position_of(&proxied.id()) == [3.0, 4.0]
    });
    proxied.read_until("2 remote players", |page| page.others.len() == 2);
    for (server, proxied_count) in [(&second, 1), (&third, 0)] {
        assert_eq!(get_room_names(server), [""; 0]);
        assert_eq!(get_cluster_status(server)["forwarded"], proxied_count);
    }

    drop(third);
    desktop.input_mut().action = true;
    // The desktop sends its input only when a tick completes, so it runs until the update arrives.
    let update = std::thread::scope(|scope| {
        let reader = scope.spawn(|| proxied.read_message_of("shape_update"));
        desktop.run_until("the proxied client gets a shape_update", |_| reader.is_finished());
        reader.join().unwrap()
    });
    assert_eq!(update["playerId"], desktop.id());

    let (name, value) = proxied.resume_header();
    assert_eq!(try_join(&second, "lobby", &[(name, &value)]).unwrap().id(), proxied.id());
    assert_eq!(proxied.read_close_code(), 4000);
}

#[test]
fn owner_applies_address_limit_to_the_original_client_address() {
    let (_redis, servers, _player) = start_cluster_with_lobby(&["--max-per-address", "1"]);
    let join_from = |server, address| try_join(server, "lobby", &[("x-forwarded-for", address)]);

    let _connected = join_from(&servers[1], "203.0.113.7").unwrap();

    assert_eq!(join_from(&servers[2], "203.0.113.7").unwrap_err().status, 429);
    join_from(&servers[2], "203.0.113.8").expect("another address should be accepted");
    let wrong_secret = format!("{:032} 203.0.113.9", 0);
    try_join(&servers[0], "lobby", &[("x-thoughts-relayed", &wrong_secret)])
        .expect_err("a proxy header with the wrong secret should be rejected");
}

#[test]
fn concurrent_joins_to_a_new_room_choose_one_owner() {
    let (_redis, servers) = start_cluster(&[]);
    let barrier = Barrier::new(servers.len());

    for room in (0..8).map(|index| format!("race{index}")) {
        let join_concurrently = |server| {
            barrier.wait();
            let mut client = join(server, &room);
            client.read_until("2 remote players", |page| page.others.len() == 2);
            client
        };
        let _clients = thread::scope(|scope| {
            let threads =
                servers.each_ref().map(|server| scope.spawn(move || join_concurrently(server)));
            threads.map(|thread| thread.join().unwrap())
        });

        let room_names = servers.each_ref().map(get_room_names);
        let owner_count = room_names.iter().filter(|names| names.contains(&room)).count();
        assert_eq!(owner_count, 1, "owners of {room} in {room_names:?}");
    }
}

#[test]
fn new_rooms_go_to_least_loaded_servers_and_status_lists_them() {
    let (_redis, servers, _player) = start_cluster_with_lobby(&[]);
    let _lobby_players: Vec<_> = (0..9).map(|_| join(&servers[0], "lobby")).collect();
    let owner_url = format!("http://{}", servers[0].address);
    let get_owner_entry = || {
        let entries = get_cluster_status(&servers[2])["servers"].take();
        entries.as_array()?.iter().find(|entry| entry["url"] == owner_url).cloned()
    };
    wait_until("the owner's entry has a room with 10 connections", get_owner_entry, |entry| {
        entry.as_ref().is_some_and(|entry| entry["rooms"][0]["connections"] == 10)
    });

    let _players = ["a", "b", "c", "d"].map(|room| join(&servers[0], room));

    assert_eq!(get_owner_entry().unwrap()["rooms"][0]["name"], "lobby");
    assert_eq!(get_status(&servers[0])["roomCount"], 1);
    for server in &servers[1..] {
        assert_ne!(get_status(server)["roomCount"], 0, "rooms of {}", server.address);
    }
}

#[test]
fn room_of_killed_server_fails_over_and_desktop_reconnects() {
    let (_redis, [owner, second, third], _player) = start_cluster_with_lobby(&[]);
    let mut desktop = join_desktop(&second);

    drop(owner);
    assert_rejected(&try_join(&third, "lobby", &[]).unwrap_err(), 503, "not answering");
    let _new_player = join_with_retry(&third, "lobby");
    desktop
        .run_until("it is disconnected", |desktop| desktop.status() != ConnectionStatus::Playing);
    desktop.run_until("it is playing", |desktop| desktop.status() == ConnectionStatus::Playing);

    let (page, id) = (LiveClient::watch(third.address).page, desktop.id());
    assert!(page.others.contains_key(&id), "expected player {id} in {page:?}");
}

#[test]
fn graceful_shutdown_closes_proxied_sockets_with_1001_and_releases_leases() {
    let (_redis, [mut owner, mut second, third], _player) = start_cluster_with_lobby(&[]);
    let (mut via_second, mut via_third) = (join(&second, "lobby"), join(&third, "lobby"));

    second.send_signal("TERM");
    assert_eq!(via_second.read_close_code(), 1001);
    owner.send_signal("TERM");
    assert_eq!(via_third.read_close_code(), 1001);

    assert_eq!([owner.wait_for_exit().code(), second.wait_for_exit().code()], [Some(0); 2]);
    let _new_player = join(&third, "lobby");
    assert_eq!(get_room_names(&third), ["lobby"]);
}

#[test]
fn suspended_server_that_lost_its_lease_closes_the_room_with_1012() {
    let (_redis, [suspended, second, _third], mut player) = start_cluster_with_lobby(&[]);

    suspended.suspend();
    let new_player = join_with_retry(&second, "lobby");
    assert_remote_ids(&new_player.page, &[]);
    suspended.resume();

    assert_eq!(player.read_close_code(), 1012);
    join(&suspended, "lobby").read_until("the new owner's player is visible", |page| {
        page.others.contains_key(&new_player.id())
    });
}

#[test]
fn rooms_survive_redis_outage_and_are_registered_again_after_data_loss() {
    let (mut redis, servers, mut player) = start_cluster_with_lobby(&[]);
    let mut proxied = join(&servers[1], "lobby");

    redis.kill();
    for (server, room) in [(&servers[0], "new"), (&servers[2], "lobby")] {
        assert_rejected(&try_join(server, room, &[]).unwrap_err(), 503, "Redis");
    }
    let _direct = join(&servers[0], "lobby");
    proxied.send(messages::shape(1));
    player.read_message_of("shape_update");
    assert_eq!(get_cluster_status(&servers[0])["reachable"], false);

    // Make the owner the last server to reconnect to Redis.
    servers[0].suspend();
    redis.start();
    wait_until(
        "the third server reaches Redis",
        || get_cluster_status(&servers[2]),
        |cluster| cluster["reachable"] == true,
    );
    let late_player = thread::scope(|scope| {
        let join_thread = scope.spawn(|| join(&servers[2], "lobby"));
        // Lets the join reach Redis before the owner does. The test must pass in either order.
        thread::sleep(Duration::from_millis(100));
        servers[0].resume();
        join_thread.join().unwrap()
    });

    let (page, id) = (&late_player.page, player.id());
    assert!(page.others.contains_key(&id), "expected player {id} in {page:?}");
    join_with_retry(&servers[1], "new");
}

#[test]
fn redis_password_and_resume_secret_are_never_logged() {
    let mut redis = RedisProcess::stopped();
    let server = start_member(&redis.url(), &[]);
    let misconfigured = start_member(&redis.url().replace("horse", "horse-staple"), &[]);
    redis.start();
    let player = join_with_retry(&server, "lobby");
    let (name, value) = player.resume_header();
    try_join(&server, "lobby", &[(name, &value)]).unwrap();
    assert_eq!(try_join(&misconfigured, "lobby", &[]).unwrap_err().status, 503);

    let mut output = get_status(&server).to_string();
    for mut process in [server, misconfigured] {
        process.send_signal("TERM");
        process.wait_for_exit();
        output += &process.log();
    }
    for flags in [&["--help"][..], &[], &["--advertise", "a.test"]] {
        let url = format!("redis://:{}@host:not-a-port", RedisProcess::PASSWORD);
        let result =
            Command::new(SERVER_BINARY).args(flags).env("THOUGHTS_REDIS", url).output().unwrap();
        output += &String::from_utf8([result.stdout, result.stderr].concat()).unwrap();
    }

    assert_contains(&output, "needs --advertise");
    assert_contains(&output, "--redis must be");
    assert_not_contains(&output, RedisProcess::PASSWORD);
    assert_not_contains(&output, &player.page.secret.unwrap());
}
