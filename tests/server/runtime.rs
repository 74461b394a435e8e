//! The runner and the watchdog: tick deadlines, idling, panics and hangs.

use std::{
    net::TcpStream,
    sync::{
        Arc,
        atomic::{AtomicU64, Ordering},
        mpsc,
    },
    thread,
    time::Duration,
};

use bevy_app::{AppExit, Startup, Update};
use bevy_ecs::prelude::*;
use bevy_time::{Fixed, Time};
use thoughts_common::player::Player;
use thoughts_engine::{Server, ServerError};
use thoughts_harness::{LiveClient, LiveServer, WAIT_TIMEOUT, find_free_address, wait_until};
use thoughts_server::{config::Config, connection::Connection, simulate::ServerTick};

/// The timestep is an hour, and every update leaves the fixed clock `REMAINDER` short of the next
/// tick, as a very late update would. A runner that sleeps for a whole timestep, or until input
/// arrives, times out. One that wakes at a shorter constant interval runs updates with no tick.
/// Waking late cannot fail the test.
#[test]
fn runner_wakes_at_the_deadline_of_the_fixed_clock_without_input() {
    const TIMESTEP: Duration = Duration::from_secs(3600);
    const REMAINDER: Duration = Duration::from_millis(100);

    let (tick_sender, tick_receiver) = mpsc::channel();
    let report_tick_and_skip_ahead =
        move |_: Single<&Connection>, tick: Res<ServerTick>, mut clock: ResMut<Time<Fixed>>| {
            _ = tick_sender.send(tick.0);
            let skipped = (TIMESTEP - REMAINDER).saturating_sub(clock.overstep());
            clock.accumulate_overstep(skipped);
        };
    let server = LiveServer::with_app(
        |config| config.limits.timeout = TIMESTEP,
        |config| {
            let mut app = thoughts_server::new_app(config);
            app.add_systems(Startup, |mut clock: ResMut<Time<Fixed>>| clock.set_timestep(TIMESTEP));
            app.add_systems(Update, report_tick_and_skip_ahead);
            app
        },
    );

    let _idle_client = server.watch();

    for expected_tick in 0..10 {
        let tick = tick_receiver.recv_timeout(WAIT_TIMEOUT);
        assert_eq!(tick, Ok(expected_tick), "expected exactly one tick per update");
    }
}

#[test]
fn server_with_no_connections_stops_updating_even_with_bots() {
    let update_count = Arc::new(AtomicU64::new(0));
    let shared_count = update_count.clone();
    let new_app = move |config| {
        let mut app = thoughts_server::new_app(config);
        app.add_systems(Update, move || _ = shared_count.fetch_add(1, Ordering::Relaxed));
        app
    };
    let server = LiveServer::with_app(|config| config.bots = 5, new_app);
    let count_updates_in_one_second = || {
        let count_before = update_count.load(Ordering::Relaxed);
        thread::sleep(Duration::from_secs(1));
        update_count.load(Ordering::Relaxed) - count_before
    };

    let mut spectator = server.watch();
    spectator.read_message_of("position_update");
    drop(spectator);

    wait_until("0 updates in one second", count_updates_in_one_second, |&count| count == 0);
}

#[test]
fn simulation_panic_closes_sockets_with_1001_and_returns_an_error() {
    let address = find_free_address();
    let (bound_sender, bound_receiver) = mpsc::channel();
    let server_thread = thread::spawn(move || {
        let mut app = thoughts_server::new_app(Config { listen: address, ..Config::default() });
        app.add_systems(Update, |_: Single<&Player>| -> () { panic!("intentional test panic") });
        let server = Server::bind(app).unwrap();
        bound_sender.send(()).unwrap();
        server.run()
    });
    bound_receiver.recv().expect("the server should bind its address");

    assert_eq!(LiveClient::join(address, [0.0, 0.0]).read_close_code(), 1001);

    let result = server_thread.join();
    assert!(
        matches!(result, Ok(Err(ServerError::Failed))),
        "expected ServerError::Failed, observed {result:?}"
    );
    TcpStream::connect(address).expect_err("the listener should be closed");
}

#[test]
fn watchdog_detects_hung_simulation() {
    let (exit_sender, exit_receiver) = crossbeam_channel::bounded(1);
    let config = Config { listen: ([127, 0, 0, 1], 0).into(), ..Config::default() };
    let mut app = thoughts_server::new_app(config);
    app.add_systems(Update, move |mut exit: MessageWriter<AppExit>| {
        exit.write(exit_receiver.recv_timeout(WAIT_TIMEOUT).unwrap_or(AppExit::error()));
    });
    let server = Server::bind(app).unwrap();

    let unblock_update = move || _ = exit_sender.send(AppExit::Success);
    server.spawn_watchdog(Duration::from_millis(600), unblock_update).unwrap();

    server.run().expect("the watchdog should fire before the blocked update times out");
}
