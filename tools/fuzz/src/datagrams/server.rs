//! The server's transport and sessions, against a client that sends arbitrary bytes.

use std::{cell::RefCell, time::Duration};

use renetcode::{ClientAuthentication, NetcodeClient};
use thoughts_common::player::Position;
use thoughts_harness::{Conditions, Lan, MemorySocket, RawClient};
use thoughts_protocol::{tick::TICK_DURATION, udp::input_packet::InputPacket};
use thoughts_server::connection::Connection;

use super::PeerAction;

/// Building an App is far slower than running one input, so inputs share it. Each opens a connection.
struct ServerFixture {
    lan: Lan,
    /// A well-behaved client, which must be unaffected.
    other_client: RawClient,
    /// The socket of the fuzzed connection.
    socket: MemorySocket,
    /// A socket that never has a token.
    unauthenticated_socket: MemorySocket,
}

thread_local! {
    static FIXTURE: RefCell<ServerFixture> = RefCell::new(ServerFixture::new());
}

/// A forged datagram has no effect and gets no reply. An authenticated packet can end only its own
/// connection.
pub(super) fn check_input(actions: Vec<PeerAction>) {
    FIXTURE.with_borrow_mut(|fixture| fixture.run_actions(&actions));
}

impl ServerFixture {
    fn new() -> Self {
        let mut lan = Lan::new(Conditions::default(), 0, |_| ());
        let other_client = RawClient::connect(&mut lan, "thoughts");
        Self {
            socket: lan.network.bind(),
            unauthenticated_socket: lan.network.bind(),
            lan,
            other_client,
        }
    }

    fn run_actions(&mut self, actions: &[PeerAction]) {
        let server_address = self.lan.server_address();
        let authentication =
            ClientAuthentication::Secure { connect_token: self.lan.issue_token("thoughts") };
        let mut netcode = NetcodeClient::new(Duration::ZERO, authentication)
            .expect("secure authentication cannot fail");

        // Send the forged datagrams before, during and after the handshake.
        for _ in 0..3 {
            for action in actions {
                let PeerAction::SendForged(datagram) = action else { continue };
                self.socket.send_to(datagram, server_address);
                self.unauthenticated_socket.send_to(datagram, server_address);
            }
            if let Some((datagram, _)) = netcode.update(Duration::ZERO) {
                self.socket.send_to(datagram, server_address);
            }
            self.lan.server.update();
            let mut buffer = [0; 1400];
            while let Some((length, _)) = self.socket.receive_from(&mut buffer) {
                netcode.process_packet(&mut buffer[..length]);
            }
        }
        assert!(netcode.is_connected(), "expected the handshake to complete in 3 updates");
        assert_eq!(self.lan.server.count::<Connection>(), 2);

        for action in actions {
            let PeerAction::SendAuthenticated(packet) = action else { continue };
            let (_, datagram) =
                netcode.generate_payload_packet(packet).expect("the client is connected");
            self.socket.send_to(datagram, server_address);
        }
        self.other_client.send_input(&InputPacket::default());
        self.lan.server.update_after(TICK_DURATION);
        for Position(position) in self.lan.server.get_all::<Position>() {
            assert!(position.is_finite(), "expected a finite position, got {position}");
        }
        assert!(
            !self.other_client.received().is_empty(),
            "expected a snapshot for the other client, got none"
        );

        let (_, datagram) = netcode.disconnect().expect("a disconnect packet can be encoded");
        self.socket.send_to(datagram, server_address);
        self.lan.server.update();
        while self.socket.receive_from(&mut [0; 1400]).is_some() {}
        assert_eq!(self.lan.server.count::<Connection>(), 1);
        assert_eq!(self.lan.network.bytes_sent_to(self.unauthenticated_socket.address), 0);
    }
}
