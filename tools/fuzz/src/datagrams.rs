//! UDP, in both directions. An input's first byte selects the receiver of the rest.

mod client;
mod server;

use std::{
    net::{IpAddr, Ipv4Addr, SocketAddr},
    time::Duration,
};

use bevy_math::Vec2;
use renet::RenetClient;
use renetcode::{ConnectToken, NETCODE_MAX_PAYLOAD_BYTES};
use thoughts_common::input::Input;
use thoughts_protocol::{
    disconnect::Disconnect,
    udp::{
        DISCONNECT_CHANNEL, GAME_CHANNEL, PROTOCOL_VERSION, connection_config, guard,
        input_packet::{InputPacket, MAX_INPUTS},
    },
};

const TO_DECODERS: u8 = 0;
const TO_CLIENT: u8 = b'c';
const TO_SERVER: u8 = b's';

/// The action is [`PeerAction::SendAuthenticated`].
const AUTHENTICATED_FLAG: u8 = 1;
/// The action's bytes are padded with zeros to the maximum payload size.
const PADDED_FLAG: u8 = 2;

const MAX_ACTIONS: usize = 8;

/// The private key and the server address of [`generate_token`].
const PRIVATE_KEY: [u8; 32] = [7; 32];
const SERVER_ADDRESS: SocketAddr = SocketAddr::new(IpAddr::V4(Ipv4Addr::UNSPECIFIED), 0);

/// One action of the fuzzed peer.
enum PeerAction {
    /// Send a raw datagram, as a sender without the session's keys.
    SendForged(Vec<u8>),
    /// Send a renet packet, encrypted with the session's keys.
    SendAuthenticated(Vec<u8>),
}

pub(crate) fn build_seeds() -> Vec<Vec<u8>> {
    let inputs = vec![Input::new(Vec2::ONE, true); 3];
    let input_message = InputPacket { input_count: 5, inputs, ..InputPacket::default() }.encode();
    let input_packet = build_packet(GAME_CHANNEL, input_message);
    let disconnect_packet = build_packet(DISCONNECT_CHANNEL, Disconnect::Stopping.encode());
    let encode_action = |flags: u8, bytes: &[u8]| [&[flags, bytes.len() as u8], bytes].concat();
    let script = [
        encode_action(0, &[0x15; 60]),
        encode_action(AUTHENTICATED_FLAG, &input_packet),
        encode_action(AUTHENTICATED_FLAG, &disconnect_packet),
    ]
    .concat();
    let seeds = [
        (TO_DECODERS, &input_packet),
        (TO_DECODERS, &disconnect_packet),
        (TO_CLIENT, &script),
        (TO_SERVER, &script),
    ];
    seeds.map(|(receiver, bytes)| [&[receiver][..], bytes].concat()).into()
}

pub(crate) fn check_input(bytes: &[u8]) {
    match bytes {
        [TO_CLIENT, script @ ..] => client::check_input(parse_actions(script)),
        [TO_SERVER, script @ ..] => server::check_input(parse_actions(script)),
        [_, packet @ ..] => check_packet(packet),
        [] => {}
    }
}

/// Parses up to [`MAX_ACTIONS`] actions. Each is a byte of flags, a length, and that many bytes.
fn parse_actions(mut script: &[u8]) -> Vec<PeerAction> {
    let mut actions = Vec::new();
    while actions.len() < MAX_ACTIONS
        && let Some((&[flags, length], rest)) = script.split_first_chunk()
    {
        let (bytes, rest) = rest.split_at(rest.len().min(length.into()));
        script = rest;
        let mut bytes = bytes.to_vec();
        if flags & PADDED_FLAG != 0 {
            bytes.resize(NETCODE_MAX_PAYLOAD_BYTES, 0);
        }
        actions.push(if flags & AUTHENTICATED_FLAG == 0 {
            PeerAction::SendForged(bytes)
        } else {
            PeerAction::SendAuthenticated(bytes)
        });
    }
    actions
}

fn build_packet(channel: u8, message: Vec<u8>) -> Vec<u8> {
    let mut renet = RenetClient::new(connection_config());
    renet.send_message(channel, message);
    renet.get_packets_to_send().remove(0)
}

pub(crate) fn generate_token() -> ConnectToken {
    ConnectToken::generate(
        Duration::ZERO,
        PROTOCOL_VERSION,
        10,
        1,
        -1,
        vec![SERVER_ADDRESS],
        None,
        &PRIVATE_KEY,
    )
    .expect("a token may have one server address")
}

/// A sanitized packet does not panic renet, and its messages round-trip.
fn check_packet(packet: &[u8]) {
    let Some(sanitized) = guard::sanitize_packet(packet) else { return };
    assert!(
        guard::is_unreliable_packet(&sanitized),
        "expected an unreliable packet, got {sanitized:?}"
    );
    assert!(sanitized.len() <= packet.len(), "{packet:?} grew to {sanitized:?}");
    assert_eq!(guard::sanitize_packet(&sanitized).as_ref(), Some(&sanitized));

    let mut renet = RenetClient::new(connection_config());
    renet.process_packet(&sanitized);
    while let Some(message) = renet.receive_message(GAME_CHANNEL) {
        let Some(decoded) = InputPacket::decode(&message) else { continue };
        let limit = decoded.input_count.min(MAX_INPUTS as u64);
        assert!(
            decoded.inputs.len() as u64 <= limit,
            "expected at most {limit} inputs, got {decoded:?}"
        );
        assert!(
            decoded.inputs.iter().all(|input| input.stick().abs().max_element() <= 1.0),
            "expected every axis within ±1, got {decoded:?}"
        );
        assert_eq!(InputPacket::decode(&decoded.encode()), Some(decoded));
    }
    while let Some(message) = renet.receive_message(DISCONNECT_CHANNEL) {
        let Some(reason) = Disconnect::decode(&message) else { continue };
        assert_eq!(Disconnect::decode(&reason.encode()), Some(reason));
    }
}
