//! Input sampling: converts per-frame controls into one [`Input`] per tick.

use std::{mem, time::Duration};

use bevy_ecs::prelude::*;
use bevy_math::Vec2;
use thoughts_protocol::{input::Input, tick::TICK_DURATION};

/// The local player's controls. Write it before [`NetSystems::Advance`](crate::NetSystems::Advance).
#[derive(Resource, Clone, Copy, Debug, Default)]
pub struct LocalInput {
    /// The stick, with each axis in `-1.0..=1.0`. It applies until it is changed. The game defines
    /// its meaning.
    pub stick: Vec2,
    /// Set it for one press of the action button. The netcode clears it once it is sampled.
    pub action: bool,
}

/// Accumulates the controls over the current tick.
///
/// A tick's input is the time-weighted mean of the stick. The local player can therefore be drawn
/// moving from the frame of a key press, and the completed input never contradicts what was drawn.
#[derive(Default)]
pub(crate) struct InputAccumulator {
    /// The time since the tick began. It is less than [`TICK_DURATION`].
    elapsed: Duration,
    /// The integral of the stick over `elapsed`, with time in ticks.
    stick_integral: Vec2,
    action: bool,
}

impl InputAccumulator {
    /// Holds `controls` for `duration`, and returns the input of each tick that this completes.
    pub(crate) fn accumulate(&mut self, controls: LocalInput, duration: Duration) -> Vec<Input> {
        let mut completed_inputs = Vec::new();
        let mut remaining = duration;
        self.action |= controls.action;
        while !remaining.is_zero() {
            let slice = remaining.min(TICK_DURATION - self.elapsed);
            remaining -= slice;
            self.elapsed += slice;
            self.stick_integral += controls.stick * slice.div_duration_f32(TICK_DURATION);
            if self.elapsed == TICK_DURATION {
                let tick = mem::take(self);
                completed_inputs.push(Input::new(tick.stick_integral, tick.action));
            }
        }
        completed_inputs
    }

    /// The elapsed fraction of the current tick, in `0.0..=1.0`.
    pub(crate) fn tick_fraction(&self) -> f32 {
        self.elapsed.div_duration_f32(TICK_DURATION)
    }

    /// The mean input over the elapsed part of the current tick. The stick is 0 if none has elapsed.
    pub(crate) fn partial_input(&self) -> Input {
        Input::new(self.stick_integral / self.tick_fraction(), self.action)
    }
}
