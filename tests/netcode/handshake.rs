//! The UDP handshake: nonces, several paths, and the release of abandoned tokens.

use std::{collections::HashMap, num::NonZeroUsize, thread, time::Duration};

use renetcode::{ClientAuthentication, ConnectToken, NetcodeClient};
use thoughts_engine::UdpServer;
use thoughts_harness::{
    Conditions, FRAME_DURATION, Lan, LiveServer, MemorySocket, RawClient, wait_until,
};
use thoughts_net::transport::{ClientTransport, UdpPath};
use thoughts_protocol::{
    resume::Secret,
    udp::{DatagramSocket, token::TokenResponse},
};
use thoughts_server::connection::Connection;
use thoughts_transport::udp::bind_udp;

use crate::faulty_socket::FaultySocket;

/// The interval at which a client repeats a handshake datagram.
const RETRY_INTERVAL: Duration = Duration::from_millis(250);

fn new_netcode_client(connect_token: ConnectToken) -> NetcodeClient {
    NetcodeClient::new(Duration::ZERO, ClientAuthentication::Secure { connect_token }).unwrap()
}

/// Sends `client`'s next handshake datagram from `socket`, and returns the server's replies.
fn exchange_datagrams(
    lan: &mut Lan,
    client: &mut NetcodeClient,
    socket: &MemorySocket,
) -> Vec<Vec<u8>> {
    let (datagram, _) = client.update(RETRY_INTERVAL).expect("a datagram should be due");
    socket.send_to(datagram, lan.server_address());
    lan.frames(1);
    let (mut buffer, mut replies) = ([0; 1400], Vec::new());
    while let Some((length, _)) = socket.receive_from(&mut buffer) {
        replies.push(buffer[..length].to_vec());
    }
    replies
}

fn read_sequence(datagram: &[u8]) -> u64 {
    let (mut bytes, length) = ([0; 8], usize::from(datagram[0] >> 4));
    bytes[..length].copy_from_slice(&datagram[1..=length]);
    u64::from_le_bytes(bytes)
}

#[test]
fn no_two_datagrams_under_one_key_share_a_sequence_number() {
    let mut lan = Lan::new(Conditions::BAD, 1, |_| ());
    let server_socket = FaultySocket::new(lan.server_socket.clone());
    lan.server.app.insert_resource(UdpServer::new(server_socket.clone()));
    // The round trip exceeds the retry interval, so the server sends several challenges.
    lan.network.set_conditions(Conditions { round_trip: 3 * RETRY_INTERVAL, ..Conditions::BAD });

    lan.join();
    lan.frames(120);

    let sent = &server_socket.lock_faults().sent;
    let challenge_count = sent.iter().filter(|datagram| datagram[0] % 16 == 2).count();
    assert!(challenge_count > 1, "expected several challenges, got {challenge_count}");
    assert!(sent.len() > 2 * challenge_count, "expected session datagrams, got {}", sent.len());
    let mut prefixes = HashMap::new();
    for datagram in sent {
        let sequence = read_sequence(datagram);
        let earlier_prefix = prefixes.insert(sequence, datagram[0]);
        assert_eq!(earlier_prefix, None, "sequence number {sequence} was used twice");
    }
}

#[test]
fn client_connects_whichever_path_loses_its_replies() {
    for faulty_index in 0..2 {
        let mut lan = Lan::new(Conditions::default(), 1, |_| ());
        let sockets = [(); 2].map(|()| FaultySocket::new(lan.network.bind()));
        sockets[faulty_index].lock_faults().drops_inbound = true;
        let server = lan.server_address();
        let paths = sockets.map(|socket| UdpPath { socket: Box::new(socket), server });
        let mut transport =
            ClientTransport::new(lan.issue_token("thoughts"), Secret::random(), paths.into());

        lan.run_until(&format!("the client connects without path {faulty_index}"), |_| {
            transport.receive(FRAME_DURATION, |_| ()).unwrap();
            transport.is_connected()
        });

        assert_eq!(lan.server.count::<Connection>(), 1);
    }
}

#[test]
fn response_is_accepted_only_on_the_path_of_its_challenge() {
    let mut lan = Lan::new(Conditions::default(), 1, |_| ());
    let mut client = new_netcode_client(lan.issue_token("thoughts"));
    let (first_socket, second_socket) = (lan.network.bind(), lan.network.bind());
    assert_eq!(exchange_datagrams(&mut lan, &mut client, &first_socket).len(), 1);
    let mut challenges = exchange_datagrams(&mut lan, &mut client, &second_socket);
    client.process_packet(&mut challenges[0]);

    let replies = exchange_datagrams(&mut lan, &mut client, &first_socket);
    assert_eq!((replies.len(), lan.server.count::<Connection>()), (0, 0));

    exchange_datagrams(&mut lan, &mut client, &second_socket);
    assert_eq!(lan.server.count::<Connection>(), 1);
}

#[test]
fn connecting_address_cannot_present_a_second_token() {
    let mut lan = Lan::new(Conditions::default(), 1, |_| ());
    let socket = lan.network.bind();

    let reply_counts = [(); 2].map(|()| {
        let mut client = new_netcode_client(lan.issue_token("thoughts"));
        exchange_datagrams(&mut lan, &mut client, &socket).len()
    });

    assert_eq!(reply_counts, [1, 0]);
}

#[test]
fn unconfirmed_connection_ends_when_its_token_expires() {
    let mut lan = Lan::new(Conditions::default(), 1, |_| ());
    let _client = RawClient::connect(&mut lan, "thoughts");

    lan.frames(9 * 60);
    assert_eq!(lan.server.count::<Connection>(), 1);
    lan.frames(70);
    assert_eq!(lan.server.count::<Connection>(), 0);
}

#[test]
fn cancelled_handshake_revokes_its_token() {
    let mut lan = Lan::new(Conditions::default(), 1, |_| ());
    let token = lan.issue_token("thoughts");
    let path = UdpPath { socket: Box::new(lan.network.bind()), server: lan.server_address() };
    let mut transport = ClientTransport::new(token.clone(), Secret::random(), vec![path]);
    transport.receive(Duration::ZERO, |_| ()).unwrap();

    drop(transport);
    lan.frames(1);

    let socket = lan.network.bind();
    let replies = exchange_datagrams(&mut lan, &mut new_netcode_client(token), &socket);
    assert_eq!(replies.len(), 0);
}

#[test]
fn unused_and_abandoned_tokens_release_the_per_address_limit() {
    let server = LiveServer::with_config(|config| config.max_per_address = NonZeroUsize::MIN);
    let request_token =
        |address| server.post("/ws", &[("x-forwarded-for", address)], r#"{"version":1}"#);
    let addresses = ["192.0.2.1", "192.0.2.2"];
    let [_unused, abandoned] = addresses.map(|address| {
        serde_json::from_str::<TokenResponse>(&request_token(address).body).unwrap()
    });
    let mut client = new_netcode_client(abandoned.token().unwrap());
    let (request, _) = client.update(Duration::ZERO).unwrap();
    let mut socket = bind_udp("127.0.0.1:0".parse().unwrap()).unwrap();
    socket.send(request, server.udp_address.into()).unwrap();

    for address in addresses {
        let get_status = || {
            // Stay below the connection rate limit.
            thread::sleep(RETRY_INTERVAL);
            request_token(address).status
        };
        wait_until(&format!("{address} gets a new token"), get_status, |&status| status == 200);
    }
}
