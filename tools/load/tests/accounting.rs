//! Tests the delivery statistics against a mock server with known faults.

use std::{
    net::{SocketAddr, TcpListener, TcpStream},
    sync::{Arc, Mutex, mpsc},
    thread,
    time::{Duration, Instant},
};

use clap::Parser;
use serde_json::{Value, json};
use thoughts_load::{LoadOptions, LoadReport, Shortfall};
use tungstenite::{WebSocket, protocol::Role};

const PLAYER_COUNT: usize = 3;

/// Allows 8 s for convergence. A test whose views never converge waits that long.
const TIMEOUT_SCALE: u32 = 4;

const RELAY_NOW: RelayAction = RelayAction::Delay(Duration::ZERO);

#[test]
fn correct_server_delivers_every_update() {
    let report = run_against_mock(|_, _| RELAY_NOW);
    let delivery = report.delivery;
    assert_eq!(delivery.expected, delivery.sent * (PLAYER_COUNT as u64 - 1), "\n{report}");
    assert_eq!(delivery.delivered_fraction(), Some(1.0), "\n{report}");
    let counts = (report.joined, report.dropped, report.wrong_at_rest);
    assert_eq!(counts, (PLAYER_COUNT, 0, 0), "\n{report}");
}

#[test]
fn discarded_updates_count_as_lost_and_wrong_at_rest() {
    let report = run_against_mock(|player, _| match player {
        0 => RelayAction::Discard,
        _ => RELAY_NOW,
    });
    // Players send in round-robin order, so player 0 always sends a third, rounded either way.
    // Two probes expect each update.
    let sent = report.delivery.sent;
    let expected_losses = [sent / 3 * 2, sent.div_ceil(3) * 2];
    let lost = report.delivery.expected - report.delivery.delivered;
    assert!(expected_losses.contains(&lost), "lost {lost}, expected {expected_losses:?}\n{report}");
    assert_eq!(report.wrong_at_rest, PLAYER_COUNT - 1, "\n{report}");
    assert_shortfall(&report, Shortfall::Lost);
}

#[test]
fn delayed_updates_count_as_delivered_but_slow() {
    let report = run_against_mock(|_, _| RelayAction::Delay(Duration::from_millis(150)));
    assert_eq!(report.delivery.delivered_fraction(), Some(1.0), "\n{report}");
    let p50 = report.latency_ms.unwrap().p50;
    assert!(p50 >= 150.0, "p50 is {p50} ms, expected at least 150\n{report}");
    assert_shortfall(&report, Shortfall::Slow);
}

#[test]
fn closed_connection_counts_as_dropped_and_its_ghost_is_detected() {
    let report = run_against_mock(|player, message_index| match (player, message_index) {
        (0, 2) => RelayAction::Disconnect,
        _ => RELAY_NOW,
    });
    assert_eq!((report.dropped, report.wrong_at_rest), (1, PLAYER_COUNT - 1), "\n{report}");
    assert_shortfall(&report, Shortfall::Dropped);
}

#[track_caller]
fn assert_shortfall(report: &LoadReport, expected: Shortfall) {
    let LoadReport { holds, shortfalls, .. } = report;
    assert!(
        !holds && shortfalls.contains(&expected),
        "expected a failure with {expected:?}; holds is {holds}, with {shortfalls:?}\n{report}"
    );
}

/// What the mock server does with a position update.
enum RelayAction {
    Delay(Duration),
    Discard,
    Disconnect,
}

/// Takes the sender's index and the message's index. Message 0 is the join, and is always relayed.
type RelayPolicy = fn(usize, usize) -> RelayAction;

type MockSocket = WebSocket<TcpStream>;

fn run_against_mock(policy: RelayPolicy) -> LoadReport {
    let address = start_mock_server(policy).to_string();
    let players = format!("--players={PLAYER_COUNT}");
    let mut options = LoadOptions::parse_from(["load", &address, &players, "--seconds=2"]);
    options.timeout_scale = TIMEOUT_SCALE;
    thoughts_load::run_load_test(&options, |_| {}).unwrap()
}

/// Starts a relay that sends no welcome until all players have connected, so needs no `game_state`.
fn start_mock_server(policy: RelayPolicy) -> SocketAddr {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let address = listener.local_addr().unwrap();
    thread::spawn(move || {
        let accept = |stream: Result<TcpStream, _>| tungstenite::accept(stream.unwrap()).unwrap();
        let readers: Vec<_> = listener.incoming().take(PLAYER_COUNT).map(accept).collect();
        let mut writers = Vec::new();
        for (player, reader) in readers.iter().enumerate() {
            let stream = reader.get_ref().try_clone().unwrap();
            let mut writer = WebSocket::from_raw_socket(stream, Role::Server, None);
            let welcome = json!({ "type": "welcome", "playerId": player.to_string() });
            writer.send(welcome.to_string().into()).unwrap();
            writers.push(Mutex::new(writer));
        }
        let writers = Arc::new(writers);
        for (player, reader) in readers.into_iter().enumerate() {
            let writers = writers.clone();
            thread::spawn(move || relay_messages(player, reader, &writers, policy));
        }
    });
    address
}

fn relay_messages(
    player: usize,
    mut reader: MockSocket,
    writers: &[Mutex<MockSocket>],
    policy: RelayPolicy,
) {
    let (sender, delayed_messages) = mpsc::channel::<(Instant, Value)>();
    thread::scope(|scope| {
        scope.spawn(move || {
            for (deadline, message) in delayed_messages {
                thread::sleep(deadline - Instant::now());
                for (_, writer) in writers.iter().enumerate().filter(|&(index, _)| index != player)
                {
                    // The recipient may have disconnected.
                    _ = writer.lock().unwrap().send(message.to_string().into());
                }
            }
        });
        for message_index in 0.. {
            let Ok(text) = reader.read() else { break };
            let mut message: Value = serde_json::from_slice(&text.into_data()).unwrap();
            message["playerId"] = player.to_string().into();
            let action = if message_index == 0 { RELAY_NOW } else { policy(player, message_index) };
            match action {
                RelayAction::Delay(delay) => {
                    sender.send((Instant::now() + delay, message)).unwrap();
                }
                RelayAction::Discard => {}
                RelayAction::Disconnect => writers[player].lock().unwrap().close(None).unwrap(),
            }
        }
        drop(sender);
    });
}
