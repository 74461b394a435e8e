//! A player's input for one tick.

use bevy_ecs::prelude::*;
use bevy_math::Vec2;
use serde::{Deserialize, Serialize};

/// A two-axis stick and one button, which each game interprets. Every value is valid.
#[derive(Component, Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Input {
    stick: [i8; 2],
    /// Whether the button was pressed.
    pub action: bool,
}

impl Input {
    /// Clamps each axis of `stick` to `-1.0..=1.0` and quantizes it to 8 bits. NaN becomes 0.
    pub fn new(stick: Vec2, action: bool) -> Self {
        Self { stick: stick.to_array().map(|axis| (axis * 127.0).round() as i8), action }
    }

    /// The stick, with each axis in `-1.0..=1.0`.
    pub fn stick(self) -> Vec2 {
        Vec2::from_array(self.stick.map(|axis| f32::from(axis.max(-127)) / 127.0))
    }
}
