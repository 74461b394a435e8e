//! The tick counter and the time of the next tick.

use std::time::Instant;

use bevy_app::prelude::*;
use bevy_ecs::prelude::*;
use bevy_time::{Fixed, Real, Time};
use thoughts_protocol::tick::TICK_DURATION;

/// The number of ticks that have begun. It is 1 during the first tick.
#[derive(Resource, Clone, Copy, Debug, Default)]
pub struct ServerTick(pub u64);

pub(super) fn plugin(app: &mut App) {
    app.insert_resource(Time::<Fixed>::from_duration(TICK_DURATION))
        .init_resource::<ServerTick>()
        .add_systems(FixedFirst, |mut tick: ResMut<ServerTick>| tick.0 += 1);
}

/// Derived from the fixed clock's accumulator, so that late wake-ups do not accumulate as drift.
pub(crate) fn get_next_tick_time(fixed: &Time<Fixed>, real: &Time<Real>) -> Instant {
    let last_update = real.last_update().expect("the App has been updated at least once");
    last_update + fixed.timestep().saturating_sub(fixed.overstep())
}
