//! The update loop: updates the App when input arrives or a tick is due, and sleeps in between.

use std::time::{Duration, Instant};

use bevy_app::prelude::*;
use bevy_ecs::{entity_disabling::Disabled, prelude::*, schedule::SingleThreadedExecutor};
use crossbeam_channel::Select;

use crate::{
    control::ControlChannel,
    monitoring::Counters,
    overload::{LoadMonitor, Worker},
    world::{BridgeChannel, BridgeState, Session, TimeoutClock, UdpServer, get_next_tick_time},
};

/// The interval between updates while the only sessions are suspended ones.
const EXPIRY_CHECK_INTERVAL: Duration = Duration::from_secs(1);

pub(super) fn run_app(mut app: App, load: &LoadMonitor) -> AppExit {
    app.finish();
    app.cleanup();
    use_single_thread(&mut app);

    let events = app.world().resource::<BridgeChannel>().0.inbound.clone();
    let requests = app.world().resource::<ControlChannel>().receiver.clone();
    let mut input = Select::new();
    input.recv(&events);
    input.recv(&requests);
    let world = app.world_mut();
    let mut wake_up = WakeUpSchedule {
        active_sessions: world.query_filtered(),
        suspended_sessions: world.query_filtered(),
    };
    loop {
        *app.world_mut().resource_mut() = load.get_level();
        let start = Instant::now();
        load.measure(Worker::App, || app.update());
        let tick = *app.world().resource();
        app.world_mut().resource_mut::<Counters>().record_update(start.elapsed(), tick);
        if let Some(exit) = app.should_exit() {
            return exit;
        }

        let deadline = wake_up.get_deadline(app.world(), start);
        app.world_mut().resource_mut::<TimeoutClock>().next_update = deadline;
        match deadline {
            Some(deadline) => _ = input.ready_deadline(deadline),
            None => _ = input.ready(),
        }
    }
}

/// Decides how long the runner may sleep if no input arrives.
struct WakeUpSchedule {
    /// The sessions that need ticks: those that are connected or still in play.
    active_sessions: QueryState<(), With<Session>>,
    suspended_sessions: QueryState<(), (With<Session>, With<Disabled>)>,
}

impl WakeUpSchedule {
    /// Returns when the update after the one that began at `start` is due, if ever.
    fn get_deadline(&mut self, world: &World, start: Instant) -> Option<Instant> {
        let next_tick = get_next_tick_time(world.resource(), world.resource());
        let udp_interval = world.get_resource::<UdpServer>().and_then(|udp| udp.0.read_interval());
        if let Some(interval) = udp_interval {
            Some(next_tick.min(start + interval))
        } else if self.active_sessions.iter(world).len() > 0
            || world.resource::<BridgeState>().is_channel_full
        {
            Some(next_tick)
        } else if self.suspended_sessions.iter(world).len() > 0 {
            Some(start + EXPIRY_CHECK_INTERVAL)
        } else {
            None
        }
    }
}

/// Runs every schedule on the calling thread, as a server does.
///
/// A renderer in the same build enables Bevy's multi-threaded executor, whose synchronization costs
/// more than these systems do.
pub fn use_single_thread(app: &mut App) {
    for (_, schedule) in app.world_mut().resource_mut::<Schedules>().iter_mut() {
        schedule.set_executor(SingleThreadedExecutor::new());
    }
}
