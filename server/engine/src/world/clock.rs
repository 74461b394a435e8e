//! The clock for timeouts, which stands still while the server is paused.

use std::time::{Duration, Instant};

use bevy_app::prelude::*;
use bevy_ecs::{message::MessageUpdateSystems, prelude::*};
use bevy_time::{Real, Time, TimeSystems};

/// An update that starts this much later than it was due follows a pause: the process was stopped,
/// the machine was suspended, or the previous update blocked.
const PAUSE_THRESHOLD: Duration = Duration::from_secs(1);

pub(super) fn plugin(app: &mut App) {
    app.init_resource::<TimeoutClock>()
        .add_systems(First, advance_clock.after(TimeSystems).after(MessageUpdateSystems));
}

/// Real time without the server's own pauses, so that no client times out because of one.
#[derive(Resource, Default)]
pub(crate) struct TimeoutClock {
    pub(crate) now: Duration,
    /// The duration of the pause just before this update, if there was one.
    pub(crate) pause: Option<Duration>,
    /// When the runner means to start the next update at the latest, unless it sleeps until input.
    pub(crate) next_update: Option<Instant>,
}

fn advance_clock(mut clock: ResMut<TimeoutClock>, time: Res<Time<Real>>) {
    let due_and_actual = clock.next_update.take().zip(time.last_update());
    let delay = due_and_actual.map(|(due, actual)| actual.saturating_duration_since(due));
    let pause = delay.filter(|&delay| delay >= PAUSE_THRESHOLD);
    clock.now += time.delta().saturating_sub(pause.unwrap_or_default());
    clock.pause = pause;
}
