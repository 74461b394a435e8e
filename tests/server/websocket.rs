//! The WebSocket bridge over real sockets: frames, limits, pings and closing.

use std::{
    io::{Read, Write},
    net::Shutdown,
    sync::mpsc::{self, Receiver},
    time::Duration,
};

use bevy_app::Last;
use bevy_ecs::prelude::*;
use thoughts_harness::{LiveServer, WAIT_TIMEOUT, messages, wait_until, wait_until_ok};
use thoughts_server::{config::Config, connection::Disconnect, simulate::Left};
use tungstenite::{
    Message,
    protocol::frame::{
        Frame,
        coding::{Data, OpCode},
    },
};

use crate::fixtures::{
    assertions::{assert_in_range, assert_remote_ids},
    frames::{encode_frame, encode_header, encode_ping_flood, lift_inbound_limits},
};

/// Starts a server, and returns a receiver of the reason for each player's leave.
fn start_with_leave_reasons(
    configure: impl FnOnce(&mut Config),
) -> (LiveServer, Receiver<Disconnect>) {
    let (reason_sender, reason_receiver) = mpsc::channel();
    let server = LiveServer::with_app(configure, |config| {
        let mut app = thoughts_server::new_app(config);
        app.add_systems(Last, move |mut leaves: MessageReader<Left>| {
            for leave in leaves.read() {
                _ = reason_sender.send(leave.reason);
            }
        });
        app
    });
    (server, reason_receiver)
}

/// Sends `bytes` from a player, and returns its close code once a spectator has seen it leave.
#[track_caller]
fn get_close_code_after(bytes: &[u8]) -> u16 {
    let server = LiveServer::default();
    let (mut spectator, mut player) = (server.watch(), server.join([0.0, 0.0]));
    spectator.read_message_of("player_join");
    player.socket.get_mut().write_all(bytes).unwrap();
    assert_eq!(spectator.read_message_of("player_leave")["playerId"], player.id());
    player.read_close_code()
}

#[test]
fn each_disconnect_reason_has_its_close_code() {
    // Each case is one write, so the message rate does not depend on the test thread's speed.
    for (case, bytes, expected) in [
        ("player_leave", encode_frame(0x81, messages::leave().to_string().as_bytes()), 1000),
        ("an unmasked frame", vec![0x81, 0x01, b'x'], 1002),
        ("invalid UTF-8", encode_frame(0x81, &[0xff]), 1007),
        ("1,500 messages", encode_frame(0x81, b"{}").repeat(1500), 1008),
        ("the header of a 4,097-byte frame", encode_header(0x81, 4097), 1009),
    ] {
        assert_eq!(get_close_code_after(&bytes), expected, "{case}");
    }
}

#[test]
fn empty_fragments_count_against_the_message_rate_limit() {
    let server = LiveServer::default();
    let mut client = server.watch();

    let fragments = [encode_frame(0x01, b""), encode_frame(0x00, b"").repeat(3000)].concat();
    client.socket.get_mut().write_all(&fragments).unwrap();

    assert_eq!(client.read_close_code(), 1008);
}

#[test]
fn maximum_size_message_can_be_fragmented_around_a_ping() {
    let server = LiveServer::default();
    let (mut spectator, mut player) = (server.watch(), server.watch());
    let text = format!("{:4096}", messages::join([1.0, 2.0]).to_string());
    let (head, tail) = text.split_at(20);
    let build_fragment = |text: &str, opcode, is_final| {
        Message::Frame(Frame::message(text.to_owned(), OpCode::Data(opcode), is_final))
    };

    player.socket.send(build_fragment(head, Data::Text, false)).unwrap();
    player.socket.send(Message::Ping("payload".into())).unwrap();
    assert_eq!(player.socket.read().unwrap(), Message::Pong("payload".into()));
    player.socket.send(build_fragment(tail, Data::Continue, true)).unwrap();

    let timestamp = spectator.read_message_of("player_join")["timestamp"].as_u64().unwrap();
    assert_in_range("the Unix time in ms", timestamp, 1_700_000_000_001..);
}

#[test]
fn message_pipelined_with_the_handshake_is_processed() {
    let server = LiveServer::default();
    let mut spectator = server.watch();
    let handshake = "GET /ws HTTP/1.1\r\nhost: x\r\nconnection: keep-alive, Upgrade\r\n\
        upgrade: WebSocket\r\nsec-websocket-version: 13\r\n\
        sec-websocket-key: AAAAAAAAAAAAAAAAAAAAAA==\r\n\r\n";
    let join = encode_frame(0x81, messages::join([7.0, 7.0]).to_string().as_bytes());

    let mut stream = server.connect_tcp();
    stream.write_all(&[handshake.as_bytes(), &join].concat()).unwrap();

    assert_eq!(spectator.read_message_of("player_join")["position"][0], 7.0);
}

#[test]
fn close_frame_is_echoed_and_removes_the_player_before_tcp_closes() {
    let server = LiveServer::default();
    let (mut spectator, mut player) = (server.watch(), server.join([0.0, 0.0]));

    player.socket.close(None).unwrap();

    assert_eq!(spectator.read_message_of("player_leave")["playerId"], player.id());
    let mut bytes = Vec::new();
    player.socket.get_mut().read_to_end(&mut bytes).unwrap();
    assert!(bytes.ends_with(&[0x88, 0x00]), "expected an empty close frame last in {bytes:?}");
}

#[test]
fn disconnect_right_after_join_broadcasts_join_then_leave() {
    let server = LiveServer::default();
    let mut spectator = server.watch();

    server.join([0.0, 0.0]).socket.get_mut().shutdown(Shutdown::Both).unwrap();

    assert_eq!(spectator.read_message()["type"], "player_join");
    assert_eq!(spectator.read_message()["type"], "player_leave");
}

#[test]
fn pongs_keep_idle_client_connected_while_unresponsive_client_times_out() {
    let (server, leave_reasons) = start_with_leave_reasons(|config| {
        config.limits.ping_interval = Duration::from_millis(100);
        config.limits.timeout = Duration::from_secs(5);
    });
    let mut idle = server.watch();
    let unresponsive = server.join([0.0, 0.0]);

    // `idle` connected first and sends only pongs, so without them it would be closed no later.
    assert_eq!(idle.read_message_of("player_leave")["playerId"], unresponsive.id());
    assert_eq!(leave_reasons.recv_timeout(WAIT_TIMEOUT), Ok(Disconnect::Silent));
}

#[test]
fn client_over_the_backlog_limit_is_disconnected_and_others_continue() {
    let (server, leave_reasons) = start_with_leave_reasons(|config| {
        lift_inbound_limits(config);
        config.limits.backlog_bytes = 64 << 10;
    });
    let (mut spectator, mut stalled) = (server.watch(), server.join([0.0, 0.0]));
    spectator.read_message_of("player_join");

    let pings = encode_ping_flood();
    wait_until(
        "a write error, because the server closed the socket",
        || stalled.socket.get_mut().write_all(&pings).err(),
        Option::is_some,
    );

    assert_eq!(spectator.read_message_of("player_leave")["playerId"], stalled.id());
    assert_eq!(leave_reasons.recv_timeout(WAIT_TIMEOUT), Ok(Disconnect::Stalled));
    let new_player = server.join([0.0, 0.0]);
    assert_eq!(spectator.read_message_of("player_join")["playerId"], new_player.id());
}

#[test]
fn backpressured_client_receives_only_the_latest_position_when_it_reads_again() {
    let server = LiveServer::with_config(|config| {
        lift_inbound_limits(config);
        config.limits.timeout = Duration::from_secs(600);
    });
    let (mut paused, mut spectator) = (server.watch(), server.watch());
    let mut player = server.join([0.0, 0.0]);
    socket2::SockRef::from(paused.socket.get_ref()).set_recv_buffer_size(32 << 10).unwrap();
    paused.socket.get_mut().write_all(&encode_ping_flood()).unwrap();
    // Once the spectator has seen this join, the server has read all the pings before it.
    paused.send(messages::join([0.0, 0.0]));
    spectator.read_until("2 players", |page| page.others.len() == 2);

    for x in 1..=20 {
        player.send(messages::position([x.into(), 0.0]));
        spectator.read_message_of("position_update");
    }

    assert_eq!(paused.read_message_of("position_update")["position"][0], 20.0);
    assert_eq!(paused.page.position_of(&player.id()), [20.0, 0.0]);
}

#[test]
fn client_that_keeps_sending_but_never_reads_times_out() {
    let (server, leave_reasons) = start_with_leave_reasons(|config| {
        lift_inbound_limits(config);
        config.limits.timeout = Duration::from_secs(5);
    });
    let mut stalled = server.join([0.0, 0.0]);
    server
        .watch()
        .read_until("the player has joined", |page| page.others.contains_key(&stalled.id()));

    stalled.socket.get_mut().write_all(&encode_ping_flood()).unwrap();
    let reason = wait_until_ok("the player leaves", || {
        // Keeps the idle timeout from expiring. It fails once the server has closed the socket.
        _ = stalled.socket.send(Message::text(messages::shape(1).to_string()));
        leave_reasons.try_recv()
    });

    assert_eq!(reason, Disconnect::Stalled);
    assert_remote_ids(&server.watch().page, &[]);
}
