//! No datagram panics the server or the client, including those that panic renet or renetcode.

use std::{net::SocketAddr, panic::catch_unwind, time::Duration};

use bevy_math::Vec2;
use rand::RngExt;
use renet::RenetClient;
use renetcode::{ClientAuthentication, NetcodeClient};
use thoughts_engine::UdpServer;
use thoughts_harness::{Conditions, Lan, RawClient, for_each_seed};
use thoughts_net::ConnectionStatus;
use thoughts_protocol::udp::{DISCONNECT_CHANNEL, connection_config};
use thoughts_server::connection::Connection;

/// Netcode payload datagrams that panic renetcode: the sequence number is too long, overflows, or
/// leaves no space for the authentication tag.
fn build_invalid_datagrams() -> [Vec<u8>; 3] {
    [vec![0xf5; 40], [&[0x85][..], &[0xff; 39]].concat(), vec![0x75; 18]]
}

/// A packet that panics renet: slice 9 of 2, on the unreliable channel.
fn build_invalid_slice_packet() -> Vec<u8> {
    [&[3, 0, 0, 0, 9, 2, 0x44, 0xb0][..], &[0; 1200]].concat()
}

fn count_dropped_datagrams(lan: &Lan) -> u64 {
    lan.server.app.world().resource::<UdpServer>().dropped_datagrams()
}

#[test]
fn unguarded_libraries_panic_on_invalid_input() {
    let [too_long, overflowing, too_short] = build_invalid_datagrams();
    let mut datagrams = vec![too_long, too_short];
    // Overflow is checked only in debug builds.
    if cfg!(debug_assertions) {
        datagrams.push(overflowing);
    }
    for datagram in datagrams {
        let server_addr = SocketAddr::from(([127, 0, 0, 1], 1));
        let authentication = ClientAuthentication::Unsecure {
            protocol_id: 0,
            client_id: 0,
            server_addr,
            user_data: None,
        };
        let mut netcode = NetcodeClient::new(Duration::ZERO, authentication).unwrap();
        let mut buffer = datagram.clone();
        let result = catch_unwind(move || netcode.process_packet(&mut buffer).is_some());
        assert!(result.is_err(), "expected renetcode to panic on {datagram:02x?}, got {result:?}");
    }
    let packet = build_invalid_slice_packet();
    let result = catch_unwind(|| RenetClient::new(connection_config()).process_packet(&packet));
    assert!(result.is_err(), "expected renet to panic on an invalid slice index, but it returned");
}

#[test]
fn random_datagrams_are_dropped_on_both_sides_and_counted() {
    let mut lan = Lan::new(Conditions::default(), 1, |_| ());
    let start = lan.join().position();
    let (client, server) = (lan.client_sockets[0].clone(), lan.server_socket.clone());
    let initial_count = count_dropped_datagrams(&lan);

    let mut invalid_datagrams = Vec::from(build_invalid_datagrams());
    for_each_seed(256, |rng| {
        let length = [0, 1, 17, 18, 24, 60, 1078, 1400][rng.random_range(0..8)];
        invalid_datagrams.push((0..length).map(|_| rng.random()).collect());
    });
    for datagram in &invalid_datagrams {
        client.send_to(datagram, server.address);
        server.send_to(datagram, client.address);
        lan.network.bind().send_to(datagram, server.address);
    }
    lan.desktops[0].input_mut().stick = Vec2::X;
    lan.frames(10);

    // A corrupt keep-alive is not counted: like a valid one, it yields no result from renetcode.
    let dropped_count = count_dropped_datagrams(&lan) - initial_count;
    let threshold = 2 * invalid_datagrams.len() as u64 * 9 / 10;
    assert!(dropped_count > threshold, "expected over {threshold} drops, got {dropped_count}");
    assert_eq!(lan.desktops[0].status(), ConnectionStatus::Playing);
    let distance = lan.desktops[0].position().x - start.x;
    assert!(distance > 1.0, "expected the player to move over 1 unit, got {distance}");
}

#[test]
fn authenticated_slice_is_dropped_before_renet() {
    let mut lan = Lan::new(Conditions::default(), 1, |_| ());
    let (token, socket) = (lan.issue_token("thoughts"), lan.network.bind());
    let authentication = ClientAuthentication::Secure { connect_token: token };
    let mut netcode = NetcodeClient::new(Duration::ZERO, authentication).unwrap();
    lan.run_until("the UDP handshake completes", |lan| {
        let mut buffer = [0; 1400];
        while let Some((length, _)) = socket.receive_from(&mut buffer) {
            netcode.process_packet(&mut buffer[..length]);
        }
        if let Some((datagram, _)) = netcode.update(Duration::ZERO) {
            socket.send_to(datagram, lan.server_address());
        }
        netcode.is_connected()
    });

    let (_, datagram) = netcode.generate_payload_packet(&build_invalid_slice_packet()).unwrap();
    socket.send_to(datagram, lan.server_address());
    lan.frames(2);

    assert_eq!(count_dropped_datagrams(&lan), 1);
    assert_eq!(lan.server.count::<Connection>(), 1);
}

#[test]
fn malformed_message_or_flood_disconnects_only_its_sender() {
    let mut lan = Lan::new(Conditions::default(), 1, |_| ());
    lan.join();
    let [mut malformed_client, mut flooding_client] =
        [(); 2].map(|()| RawClient::connect(&mut lan, "thoughts"));

    malformed_client.send(vec![0xff; 40]);
    for _ in 0..1100 {
        flooding_client.send_input(&Default::default());
    }
    lan.frames(4);

    assert_eq!(lan.server.count::<Connection>(), 1);
    assert_eq!(lan.desktops[0].status(), ConnectionStatus::Playing);
}

/// Empty messages do not count towards renet's memory limit, so unread ones would accumulate.
#[test]
fn client_that_sends_on_the_disconnect_channel_is_disconnected() {
    let mut lan = Lan::new(Conditions::default(), 1, |_| ());
    let mut client = RawClient::connect(&mut lan, "thoughts");

    client.send_on(DISCONNECT_CHANNEL, Vec::new());
    lan.frames(4);

    assert_eq!(lan.server.count::<Connection>(), 0);
}
