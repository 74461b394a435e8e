//! What ships and the arena share: input latching, the JSON encoder and the spawn velocity.

mod input;
mod json;

use rand::RngExt;
use thoughts_common::ships::Velocity;
use thoughts_engine::Dice;

pub(super) use self::{
    input::{LatchedInput, apply_latched_inputs, latch_inputs, release_inputs},
    json::{FlightGame, FlightState, write_events},
};

/// Returns a velocity in a random direction, with a speed of 0.003 to 0.01 world units per tick.
pub(super) fn sample_spawn_velocity(rng: &mut Dice) -> Velocity {
    // The range is slightly narrower, so that the speed is still within it after JSON rounding.
    Velocity(rng.direction() * rng.random_range(0.003_002..0.009_998))
}
