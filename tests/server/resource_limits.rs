//! Each resource has a limit per subscriber and a total, at which the worst offender goes first.

use std::{io::Write, num::NonZeroUsize};

use thoughts_harness::{LiveClient, LiveServer, TestServer, messages, send_request, wait_until};
use thoughts_protocol::{
    disconnect::Disconnect,
    room::{RoomKey, RoomName},
};
use thoughts_server::config::Config;
use thoughts_transport::admission::{
    Admission, ConnectionPermit, JoinRequest, PermitPurpose, RejectReason,
};

use crate::fixtures::{
    assertions::{assert_in_range, assert_rejected},
    frames::{encode_frame, encode_ping_flood, lift_inbound_limits},
};

const OFFENDER: &str = "192.0.2.1";
const BYSTANDER: &str = "192.0.2.2";

#[track_caller]
fn connect_from(server: &LiveServer, address: &str, path: &str) -> LiveClient {
    let mut client = server.connect(path, &[("x-forwarded-for", address)]).unwrap();
    client.read_message_of("game_state");
    client
}

fn create_admission(configure: impl FnOnce(&mut Config)) -> Admission {
    let mut config = Config::default();
    configure(&mut config);
    Admission::new(config.to_admission_policy())
}

fn count_disconnects(server: &LiveServer, reason: &str) -> u64 {
    let response = send_request(server.admin_address.unwrap(), "GET", "/status.json", &[], "");
    let status: serde_json::Value = serde_json::from_str(&response.body).unwrap();
    status["disconnects"][reason].as_u64().unwrap_or(0)
}

#[test]
fn connect_loop_gets_a_burst_of_256_and_is_then_rate_limited() {
    let admission = create_admission(|_| ());
    let acquire =
        |address: &str, purpose| admission.acquire(address.parse().ok(), purpose).map(drop);

    let admitted =
        (0..100_000).take_while(|_| acquire(OFFENDER, PermitPurpose::New).is_ok()).count();

    assert_in_range("the number of connections admitted", admitted, 256..1000);
    assert!(acquire(BYSTANDER, PermitPurpose::New).is_ok(), "another address was rejected");
    assert!(acquire(OFFENDER, PermitPurpose::Resume).is_ok(), "a resume was rejected");
}

#[test]
fn connection_rate_rejection_is_429_with_its_cause() {
    let server =
        LiveServer::with_config(|config| config.max_per_address = NonZeroUsize::new(8).unwrap());

    let rejection = wait_until(
        "a rejection that names the rate",
        || (0..50).find_map(|_| server.connect("/ws", &[("x-forwarded-for", OFFENDER)]).err()),
        |rejection| {
            rejection.as_ref().is_some_and(|rejection| rejection.body.contains("new connections"))
        },
    );

    assert_eq!(rejection.unwrap().status, 429);
}

#[test]
fn flood_of_file_requests_is_limited_for_its_address_alone() {
    let admission = create_admission(|_| ());
    let charge = |address: &str| {
        admission.charge_file_request(address.parse().unwrap(), &Default::default())
    };

    let admitted = (0..1_000_000).take_while(|_| charge(OFFENDER).is_ok()).count();

    assert_in_range("the number of requests admitted", admitted, 10_240..20_000);
    assert!(charge(BYSTANDER).is_ok(), "another address was rejected");
}

#[test]
fn ipv6_site_is_limited_to_16_times_a_subscriber() {
    let admission =
        create_admission(|config| config.max_per_address = NonZeroUsize::new(2).unwrap());
    let acquire = |address: String| admission.acquire(address.parse().ok(), PermitPurpose::New);

    let permits: Vec<_> =
        (0..100).filter_map(|subnet| acquire(format!("2001:db8:0:{subnet:x}::1")).ok()).collect();

    assert_eq!(permits.len(), 32);
    assert!(acquire("2001:db8:1::1".into()).is_ok(), "another /48 was rejected");
}

#[test]
fn full_server_evicts_an_ipv6_site_before_a_smaller_address() {
    let admission = create_admission(|config| config.limits.connections = 14);
    let enter_lobby = |address: String| {
        let mut permit = admission.acquire(address.parse().ok(), PermitPurpose::New).ok()?;
        permit.enter_room(&RoomKey { game: "thoughts", name: RoomName::default() }).ok()?;
        Some(permit)
    };
    let class = [(); 4].map(|()| enter_lobby(BYSTANDER.into()).unwrap());
    let site: Vec<_> =
        (0..100).filter_map(|subnet| enter_lobby(format!("2001:db8:0:{subnet:x}::1"))).collect();

    let _admitted = enter_lobby("192.0.2.3".into()).unwrap();

    let count_revoked =
        |permits: &[ConnectionPermit]| permits.iter().filter(|permit| permit.is_revoked()).count();
    assert_eq!([site.len(), count_revoked(&site), count_revoked(&class)], [10, 1, 0]);
}

#[test]
fn resuming_cannot_raise_an_address_past_twice_its_limit() {
    let admission = create_admission(|_| ());
    let acquire = |purpose| admission.acquire(OFFENDER.parse().ok(), purpose);

    let purposes =
        [PermitPurpose::New, PermitPurpose::Resume].into_iter().flat_map(|purpose| [purpose; 256]);
    let _permits: Vec<_> = purposes
        .map(|purpose| acquire(purpose).map_err(|reason| reason.to_string()).unwrap())
        .collect();

    let rejection = acquire(PermitPurpose::Resume).err();
    assert!(matches!(rejection, Some(RejectReason::AddressFull(256))), "observed {rejection:?}");
}

#[test]
fn full_server_evicts_the_address_with_the_most_connections() {
    let server = LiveServer::with_config(|config| config.limits.connections = 4);
    let mut bystander = connect_from(&server, BYSTANDER, "/ws");
    let mut offenders = [(); 3].map(|()| connect_from(&server, OFFENDER, "/ws"));
    assert_rejected(
        &server.connect("/ws", &[("x-forwarded-for", OFFENDER)]).unwrap_err(),
        503,
        "full",
    );

    let mut admitted = connect_from(&server, "192.0.2.3", "/ws");

    assert_eq!(offenders[2].read_close_code(), 1013);
    admitted.send(messages::join([0.0, 0.0]));
    assert_eq!(bystander.read_message_of("player_join")["playerId"], admitted.id());
}

#[test]
fn address_opens_at_most_64_rooms_and_can_still_join_existing_ones() {
    let server = LiveServer::with_config(|config| config.limits.timeout *= 100);
    let _bystander = connect_from(&server, BYSTANDER, "/ws?room=existing");
    let _clients: Vec<_> = (0..64)
        .map(|index| connect_from(&server, OFFENDER, &format!("/ws?room=r{index}")))
        .collect();

    let rejection = server.connect("/ws?room=extra", &[("x-forwarded-for", OFFENDER)]).unwrap_err();

    assert_rejected(&rejection, 429, "too many rooms (the limit is 64)");
    connect_from(&server, OFFENDER, "/ws?room=existing");
    connect_from(&server, OFFENDER, "/ws");
    connect_from(&server, BYSTANDER, "/ws?room=extra");
}

#[test]
fn room_that_waits_for_a_resume_still_counts_against_its_opener() {
    let server = LiveServer::with_config(|config| {
        config.limits.rooms_per_address = 1;
        config.admin_listen = Some(config.listen);
    });
    let mut player = connect_from(&server, OFFENDER, "/ws?room=first");
    player.send(messages::join([0.0, 0.0]));
    player.send(messages::leave());
    drop(player);
    wait_until("the player has left", || count_disconnects(&server, "left"), |&count| count == 1);

    let rejection =
        server.connect("/ws?room=second", &[("x-forwarded-for", OFFENDER)]).unwrap_err();

    assert_rejected(&rejection, 429, "too many rooms");
}

#[test]
fn at_the_room_limit_the_lobby_opens_and_the_worst_opener_loses_a_room() {
    let server = LiveServer::with_config(|config| config.limits.rooms = 2);
    let _in_larger_room = [(); 2].map(|()| connect_from(&server, OFFENDER, "/ws?room=larger"));
    let mut in_smaller_room = connect_from(&server, OFFENDER, "/ws?room=smaller");
    let rejection = server.connect("/ws?room=third", &[("x-forwarded-for", OFFENDER)]).unwrap_err();
    assert_rejected(&rejection, 503, "2 rooms");

    let _in_lobby = connect_from(&server, OFFENDER, "/ws");
    let _in_new_room = connect_from(&server, BYSTANDER, "/ws?room=third");

    assert_eq!(in_smaller_room.read_close_code(), 1013);
}

#[test]
fn large_messages_within_the_message_rate_exceed_the_byte_rate() {
    let server = LiveServer::default();
    let mut client = server.watch();

    // The server may close the socket before it has read them all.
    _ = client.socket.get_mut().write_all(&encode_frame(0x81, &[b' '; 4096]).repeat(900));

    assert_eq!(client.read_close_code(), 1008);
}

#[test]
fn heavy_senders_of_one_address_are_limited_together() {
    let server =
        LiveServer::with_config(|config| config.limits.heavy_senders.per_subscriber = 20_000);
    let mut light = connect_from(&server, OFFENDER, "/ws");
    let mut heavy = connect_from(&server, OFFENDER, "/ws");

    // 200 KiB is within one connection's burst.
    heavy.socket.get_mut().write_all(&encode_frame(0x81, &[b' '; 4096]).repeat(50)).unwrap();

    assert_eq!(heavy.read_close_code(), 1008);
    let player = server.join([0.0, 0.0]);
    assert_eq!(light.read_message_of("player_join")["playerId"], player.id());
}

#[test]
fn stalled_readers_over_the_total_budget_are_evicted_before_their_timeout() {
    let server = LiveServer::with_config(|config| {
        lift_inbound_limits(config);
        config.admin_listen = Some(config.listen);
        config.limits.timeout *= 100;
        config.limits.backlog_bytes = usize::MAX;
        config.limits.queued_bytes.total = 64 << 10;
    });
    let mut bystander = connect_from(&server, BYSTANDER, "/ws");

    let _stalled = [(); 3].map(|()| {
        let mut client = connect_from(&server, OFFENDER, "/ws");
        _ = client.socket.get_mut().write_all(&encode_ping_flood());
        client
    });

    wait_until(
        "3 stalled readers are evicted",
        || count_disconnects(&server, "stalled"),
        |&count| count == 3,
    );
    let player = server.join([0.0, 0.0]);
    assert_eq!(bystander.read_message_of("player_join")["playerId"], player.id());
}

#[test]
fn churn_from_other_addresses_cannot_evict_a_suspended_session() {
    let mut server = TestServer::with_config(|config| config.limits.suspended_sessions = 300);
    let join_and_drop = |server: &mut TestServer, host: u8| {
        let lobby = RoomKey { game: "ships", name: RoomName::default() };
        let subscriber = Some([192, 0, 2, host].into());
        let client = server.connect_with(JoinRequest { subscriber, ..lobby.into() });
        server.update();
        client.push_event(thoughts_transport::channel::SocketEvent::Closed(Disconnect::Lost));
        server.steps(1);
        client
    };
    let bystander = join_and_drop(&mut server, 9);

    let churn: Vec<_> = (0..400).map(|index| join_and_drop(&mut server, index as u8 % 2)).collect();
    server.steps(5);

    let is_resumed = [&bystander, &churn[0], &churn[399]].map(|previous| {
        let client = server.resume("ships", "lobby", previous);
        server.update();
        client.id() == previous.id()
    });
    assert_eq!(is_resumed, [true, false, true]);
}
