//! Clock skew, long uptime, and clients and servers that pause, crash or restart.

use std::{
    collections::BTreeSet,
    sync::{
        Arc,
        atomic::{AtomicUsize, Ordering},
    },
    time::Duration,
};

use bevy_math::Vec2;
use bevy_time::TimeUpdateStrategy;
use crossbeam_channel::Sender;
use thoughts_common::{player::Position, thoughts::replica::ThoughtsPlayer};
use thoughts_engine::UdpServer;
use thoughts_harness::{Conditions, Desktop, Lan, TestServer, messages};
use thoughts_net::{
    ConnectionError, ConnectionStatus, NetPlugin, Pose, connector::Connector,
    transport::ClientTransport,
};
use thoughts_protocol::resume::Secret;
use thoughts_server::simulate::ServerTick;

use crate::assert_near;

const MONTH: Duration = Duration::from_secs(30 * 86_400);

fn run_frame(Desktop(app): &mut Desktop, duration: Duration) {
    app.insert_resource(TimeUpdateStrategy::ManualDuration(duration)).update();
}

#[test]
fn client_connects_with_ten_minutes_of_clock_skew_either_way() {
    let (mut lan, skew) = (Lan::new(Conditions::default(), 1, |_| ()), Duration::from_secs(600));
    lan.server.update();
    lan.server.update_after(skew);

    run_frame(lan.join(), 2 * skew);

    lan.run_until("the client stops playing", |lan| {
        lan.desktops[0].status() != ConnectionStatus::Playing
    });
    lan.run_until("the client is playing", |lan| {
        lan.desktops[0].status() == ConnectionStatus::Playing
    });
}

/// Adds `uptime` to the clocks and `extra_ticks` to the server's tick. Then moves the local player
/// and a remote player for one second, and returns their drawn positions in each frame.
fn record_movement(uptime: Duration, extra_ticks: u64) -> Vec<[Vec2; 2]> {
    let mut lan = Lan::new(Conditions::default(), 1, |_| ());
    lan.join();
    lan.run_frame(uptime);
    lan.frames(10 * 60);
    lan.server.app.world_mut().resource_mut::<ServerTick>().0 += extra_ticks;
    let world = lan.server.app.world_mut();
    world.query::<&mut Position>().single_mut(world).unwrap().0 = Vec2::ZERO;
    let page = lan.server.join([0.0, 0.0]);
    lan.frames(120);

    lan.desktops[0].input_mut().stick = Vec2::X;
    let record_frame = |frame| {
        page.send(messages::position([f64::from(frame) / 5.0, 0.0]));
        lan.frames(1);
        [lan.desktops[0].position(), lan.desktops[0].get_all::<Pose>()[&page.id()].position]
    };
    (0..60).map(record_frame).collect()
}

#[test]
fn movement_is_unchanged_after_thirty_days_and_past_tick_u32_max() {
    let expected = record_movement(Duration::ZERO, 0);
    let actual = record_movement(MONTH, u64::from(u32::MAX) - 390);

    let final_positions = expected[59];
    assert!(
        final_positions.iter().all(|position| position.x > 8.0),
        "expected both players past x = 8, got {final_positions:?}"
    );
    for (expected, actual) in expected.iter().flatten().zip(actual.iter().flatten()) {
        // The tolerance is one tick of movement, since the runs may tick in different frames.
        assert_near(*actual, *expected, 0.41);
    }
}

#[test]
fn restarted_client_joins_at_once_and_its_old_player_times_out() {
    let mut lan = Lan::new(Conditions::default(), 1, |_| ());
    let spectator = lan.server.watch();
    let old_id = lan.join().id();
    // The client is not dropped yet, so it sends no disconnect packet.
    let _crashed_client = lan.desktops.pop();

    let start_tick = lan.server.app.world().resource::<ServerTick>().0;
    let new_id = lan.join().id();
    let elapsed_ticks = lan.server.app.world().resource::<ServerTick>().0 - start_tick;
    assert!(elapsed_ticks < 60, "expected to join in under 60 ticks, took {elapsed_ticks}");
    lan.run_until("the spectator sees the player leave", |_| {
        !spectator.page().others.contains_key(&old_id)
    });
    lan.frames(60);

    assert_eq!(
        (lan.desktops[0].status(), &lan.desktops[0].id()),
        (ConnectionStatus::Playing, &new_id)
    );
    assert_eq!(spectator.page().others.keys().collect::<Vec<_>>(), [&new_id]);
}

#[test]
fn paused_client_keeps_its_player_and_catches_up() {
    for (pause_seconds, pause_count) in [(1, 5), (6, 2), (20, 1)] {
        let mut lan = Lan::new(Conditions::default(), 1, |_| ());
        let (page, id) = (lan.server.join([0.0, 0.0]), lan.join().id());

        let mut paused_client = lan.desktops.remove(0);
        for pause_number in 1..=pause_count {
            page.send(messages::position([f64::from(pause_number * 40 / pause_count), 0.0]));
            for _ in 0..pause_seconds * 10 {
                lan.run_frame(Duration::from_millis(100));
            }
            run_frame(&mut paused_client, Duration::from_secs(pause_seconds));
        }
        lan.desktops.push(paused_client);
        lan.frames(90);

        let poses = lan.desktops[0].get_all::<Pose>();
        assert_eq!((poses.len(), lan.desktops[0].id()), (2, id), "after {pause_seconds} s");
        let x = poses[&page.id()].position.x;
        assert!((x - 40.0).abs() < 0.02, "expected x = 40 after {pause_seconds} s, got {x}");
    }
}

#[test]
fn fifty_clients_reconnect_with_jitter_and_no_stale_players() {
    let mut lan = Lan::new(Conditions::default(), 1, |_| ());
    let mut clients = Vec::new();
    for _ in 0..50 {
        lan.join();
        clients.append(&mut lan.desktops);
    }
    lan.desktops = clients;

    lan.server = TestServer::new();
    lan.server.app.insert_resource(UdpServer::new(lan.server_socket.clone()));
    lan.run_frame(Duration::ZERO);
    lan.run_frame(Duration::from_secs(5));
    let mut socket_counts = BTreeSet::new();
    for _ in 0..40 {
        lan.run_frame(Duration::from_millis(50));
        socket_counts.insert(lan.client_sockets.len());
    }

    assert!(
        socket_counts.len() > 3,
        "expected reconnects in at least 3 different frames, got socket counts {socket_counts:?}"
    );
    let ids: BTreeSet<_> = lan.desktops.iter_mut().map(Desktop::id).collect();
    assert_eq!(ids.len(), 50);
    for desktop in &mut lan.desktops {
        assert_eq!(desktop.get_all::<Pose>().into_keys().collect::<BTreeSet<_>>(), ids);
    }
}

/// Fails every attempt, and counts them.
struct FailingConnector {
    attempt_count: Arc<AtomicUsize>,
}

impl Connector for FailingConnector {
    fn connect(
        &self,
        _: Option<Secret>,
        result_sender: Sender<Result<ClientTransport, ConnectionError>>,
    ) {
        self.attempt_count.fetch_add(1, Ordering::Relaxed);
        _ = result_sender.send(Err(ConnectionError::Lost));
    }
}

#[test]
fn retries_back_off_to_at_most_eight_seconds() {
    let attempt_count = Arc::<AtomicUsize>::default();
    let connector = FailingConnector { attempt_count: attempt_count.clone() };
    let mut desktop = Desktop::new(NetPlugin::<ThoughtsPlayer>::with_connector(connector));

    for _ in 0..600 {
        run_frame(&mut desktop, Duration::from_millis(100));
    }

    // Five attempts with growing delays, and then one every 4 to 8 s.
    let count = attempt_count.load(Ordering::Relaxed);
    assert!((11..=19).contains(&count), "expected 11 to 19 attempts in 60 s, got {count}");
}
