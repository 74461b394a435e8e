//! UDP sockets: source addresses, address families, batched reads and I/O errors.

use std::{
    net::{SocketAddr, UdpSocket},
    time::Duration,
};

use renetcode::{ClientAuthentication, NetcodeClient};
use thoughts_harness::{Conditions, LiveServer, MemoryNetwork, WAIT_TIMEOUT, wait_until};
use thoughts_net::transport::{ClientTransport, UdpPath};
use thoughts_protocol::{
    resume::Secret,
    room::{RoomKey, RoomName},
    udp::{DatagramSocket, token::TokenResponse},
};
use thoughts_transport::{
    Limits,
    udp::{UdpConnection, UdpEndpoint, bind_udp},
};

use crate::faulty_socket::FaultySocket;

/// Asserts that the handshake's replies and the session's datagrams all come from `server_ip`.
#[track_caller]
fn assert_replies_come_from(server: &LiveServer, server_ip: &str) {
    let destination = SocketAddr::new(server_ip.parse().unwrap(), server.udp_address.port());
    let response = server.post("/ws", &[], r#"{"version":1}"#);
    let connect_token =
        serde_json::from_str::<TokenResponse>(&response.body).unwrap().token().unwrap();
    let authentication = ClientAuthentication::Secure { connect_token };
    let mut client = NetcodeClient::new(Duration::ZERO, authentication).unwrap();
    let socket =
        UdpSocket::bind(if destination.is_ipv4() { "127.0.0.1:0" } else { "[::1]:0" }).unwrap();
    socket.set_read_timeout(Some(WAIT_TIMEOUT)).unwrap();

    let mut buffer = [0; 1400];
    for _ in 0..4 {
        if let Some((datagram, _)) = client.update(Duration::ZERO) {
            socket.send_to(datagram, destination).unwrap();
        }
        let (length, source) = socket.recv_from(&mut buffer).expect("the server should reply");
        assert_eq!(source, destination);
        client.process_packet(&mut buffer[..length]);
    }
    assert!(client.is_connected(), "expected a connection to {destination} after 4 datagrams");
}

#[test]
fn wildcard_socket_replies_from_the_destination_address() {
    let server = LiveServer::with_config(|config| config.udp_listen = "0.0.0.0:0".parse().ok());
    for server_ip in ["127.0.0.2", "127.0.0.1"] {
        assert_replies_come_from(&server, server_ip);
    }
}

#[test]
fn ipv6_wildcard_socket_serves_both_families() {
    if UdpSocket::bind("[::1]:0").is_err() {
        eprintln!("skipped: this machine has no IPv6 loopback address");
        return;
    }
    let server = LiveServer::with_config(|config| config.udp_listen = "[::]:0".parse().ok());
    for server_ip in ["127.0.0.2", "::1"] {
        assert_replies_come_from(&server, server_ip);
    }
}

#[test]
fn batched_reads_keep_order_and_truncate_oversized_datagrams() {
    let mut socket = bind_udp("127.0.0.1:0".parse().unwrap()).unwrap();
    let sender = UdpSocket::bind("127.0.0.1:0").unwrap();
    let mut expected: Vec<_> = (0..40).map(|index| vec![index; usize::from(index)]).collect();
    for datagram in &mut expected {
        sender.send_to(datagram, socket.local_addr().unwrap()).unwrap();
        datagram.truncate(32);
    }

    let (mut buffer, mut received) = ([0; 32], Vec::new());
    let read_datagrams = || {
        while let Ok((length, _)) = socket.receive(&mut buffer) {
            received.push(buffer[..length].to_vec());
        }
        received.len()
    };
    wait_until("40 datagrams are read", read_datagrams, |&count| count >= expected.len());

    assert_eq!(received, expected);
}

/// An endpoint and a client transport, each on a [`FaultySocket`].
struct SocketPair {
    endpoint: UdpEndpoint<()>,
    transport: ClientTransport,
    connection: Option<UdpConnection>,
    server_socket: FaultySocket,
    client_socket: FaultySocket,
}

impl SocketPair {
    fn new() -> Self {
        let network = MemoryNetwork::new(Conditions::default(), 1);
        let server_socket = network.bind();
        let server = server_socket.address;
        let [server_socket, client_socket] = [server_socket, network.bind()].map(FaultySocket::new);
        let mut endpoint = UdpEndpoint::new(server_socket.clone());
        let room = RoomKey { game: "thoughts", name: RoomName::default() };
        let token = endpoint.issue_token(room.into(), None);
        let path = UdpPath { socket: Box::new(client_socket.clone()), server };
        let transport = ClientTransport::new(token, Secret::random(), vec![path]);
        Self { endpoint, transport, connection: None, server_socket, client_socket }
    }

    /// Runs the three rounds of a handshake, in which every read loop starts with `reset_count` errors.
    fn run_handshake(&mut self, reset_count: u64) {
        for _ in 0..3 {
            self.client_socket.lock_faults().reset_count = reset_count;
            self.server_socket.lock_faults().reset_count = reset_count;
            self.transport.receive(Duration::ZERO, |_| ()).unwrap();
            let mut connect = |_, peer| {
                let connection = UdpConnection::new(peer, &Limits::default(), Duration::ZERO);
                self.connection = Some(connection);
            };
            while self.endpoint.receive(&mut [0; 1400], &mut connect).is_some() {}
        }
    }
}

#[test]
fn reading_continues_after_a_reset_on_both_sides() {
    let mut pair = SocketPair::new();

    pair.run_handshake(2);

    assert!(pair.transport.is_connected(), "expected a connection after 3 rounds, got none");
    assert_eq!(pair.endpoint.dropped_datagrams(), 6);
}

#[test]
fn blocked_send_counts_as_dropped_and_not_as_sent() {
    let mut pair = SocketPair::new();
    pair.run_handshake(0);
    let mut connection = pair.connection.expect("the handshake should complete");
    let mut send_snapshot = |is_send_blocked| {
        pair.server_socket.lock_faults().is_send_blocked = is_send_blocked;
        connection.queue_snapshot(vec![1; 100]);
        (connection.flush(&mut pair.endpoint), pair.endpoint.dropped_datagrams())
    };

    assert_eq!(send_snapshot(true), (0, 1));
    let (sent_bytes, dropped_count) = send_snapshot(false);
    assert!(sent_bytes > 100, "expected over 100 bytes to be sent, got {sent_bytes}");
    assert_eq!(dropped_count, 1);
}
