//! The client's transport, against a server that sends arbitrary bytes.

use std::time::Duration;

use renetcode::{NetcodeServer, ServerAuthentication, ServerConfig, ServerResult};
use thoughts_harness::{Conditions, MemoryNetwork};
use thoughts_net::transport::{ClientTransport, UdpPath};
use thoughts_protocol::{
    resume::Secret,
    udp::{PROTOCOL_VERSION, guard},
};

use super::{PRIVATE_KEY, PeerAction, SERVER_ADDRESS, check_packet, generate_token};

/// Forged datagrams neither block the handshake nor reach renet, and no authenticated packet ends
/// the connection.
pub(super) fn check_input(actions: Vec<PeerAction>) {
    let network = MemoryNetwork::new(Conditions::default(), 0);
    let (server_socket, client_socket) = (network.bind(), network.bind());
    let client_address = client_socket.address;
    let path = UdpPath { socket: Box::new(client_socket), server: server_socket.address };
    let mut transport = ClientTransport::new(generate_token(), Secret::random(), vec![path]);
    let mut server = NetcodeServer::new(ServerConfig {
        current_time: Duration::ZERO,
        max_clients: 1,
        protocol_id: PROTOCOL_VERSION,
        public_addresses: vec![SERVER_ADDRESS],
        authentication: ServerAuthentication::Secure { private_key: PRIVATE_KEY },
    });
    let mut receive_packets = || {
        let mut packets = Vec::new();
        transport
            .receive(Duration::ZERO, |packet| packets.push(packet.to_vec()))
            .expect("the connection must stay open");
        packets
    };

    let mut buffer = [0; 1400];
    for _ in 0..3 {
        if let Some(PeerAction::SendForged(datagram)) = actions.first() {
            server_socket.send_to(datagram, client_address);
        }
        let packets = receive_packets();
        assert!(packets.is_empty(), "expected no packet during the handshake, got {packets:?}");
        while let Some((length, _)) = server_socket.receive_from(&mut buffer) {
            if let ServerResult::PacketToSend { payload, .. }
            | ServerResult::ClientConnected { payload, .. } =
                server.process_packet(client_address, &mut buffer[..length])
            {
                server_socket.send_to(payload, client_address);
            }
        }
    }

    for action in actions {
        let (datagram, expected) = match action {
            PeerAction::SendForged(datagram) => (datagram, None),
            PeerAction::SendAuthenticated(packet) => {
                check_packet(&packet);
                let (_, datagram) = server
                    .generate_payload_packet(1, &packet)
                    .expect("the handshake must have completed");
                (datagram.to_vec(), guard::sanitize_packet(&packet))
            }
        };
        // The second copy is a replay, which must be dropped.
        server_socket.send_to(&datagram, client_address);
        server_socket.send_to(&datagram, client_address);
        assert_eq!(receive_packets(), Vec::from_iter(expected));
    }
}
