//! The fixed timestep of the simulation.

use std::time::Duration;

/// Simulation ticks per second.
pub const TICK_RATE: u32 = 30;

/// The duration of one simulation tick.
pub const TICK_DURATION: Duration = Duration::from_nanos(1_000_000_000 / TICK_RATE as u64);
