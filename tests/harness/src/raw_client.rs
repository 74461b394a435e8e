//! A UDP client that sends only what the test tells it to.

use std::{iter, time::Duration};

use renet::RenetClient;
use thoughts_net::transport::ClientTransport;
use thoughts_protocol::udp::{GAME_CHANNEL, connection_config, input_packet::InputPacket};

use crate::lan::{FRAME_DURATION, Lan};

/// A UDP connection with no App, prediction or automatic acknowledgements.
pub struct RawClient {
    transport: ClientTransport,
    renet: RenetClient,
}

impl RawClient {
    /// Connects to the lobby of `game`, running `lan` until the handshake completes.
    #[track_caller]
    pub fn connect(lan: &mut Lan, game: &'static str) -> Self {
        let mut transport = lan.open_transport(game);
        lan.run_until("the raw client completes its handshake", |_| {
            let result = transport.receive(FRAME_DURATION, |_| ());
            result.is_ok() && transport.is_connected()
        });
        Self { transport, renet: RenetClient::new(connection_config()) }
    }

    /// Encodes and sends an input packet.
    pub fn send_input(&mut self, packet: &InputPacket) {
        self.send(packet.encode());
    }

    /// Sends arbitrary bytes as a message on the game channel.
    pub fn send(&mut self, message: Vec<u8>) {
        self.send_on(GAME_CHANNEL, message);
    }

    /// Sends arbitrary bytes as a message on `channel`.
    pub fn send_on(&mut self, channel: u8, message: Vec<u8>) {
        self.renet.send_message(channel, message);
        for packet in self.renet.get_packets_to_send() {
            self.transport.send(&packet);
        }
    }

    /// Takes the game-channel messages received since the last call.
    pub fn received(&mut self) -> Vec<Vec<u8>> {
        _ = self.transport.receive(Duration::ZERO, |packet| self.renet.process_packet(packet));
        iter::from_fn(|| self.renet.receive_message(GAME_CHANNEL)).map(Vec::from).collect()
    }
}
