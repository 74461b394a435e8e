//! Ships: flight in a box. Distances are in box widths, speeds in those per tick, and `y` is down.

pub mod replica;

use std::f32::consts::PI;

use bevy_ecs::prelude::*;
use bevy_math::{Rect, Vec2, ops};
use thoughts_protocol::{input::Input, player::Position, server_url::GamePaths};

/// The URL paths of the game's socket and page.
pub const PATHS: GamePaths = GamePaths {
    name: "ships",
    socket_paths: &["/ships/ws"],
    page_file: "ships.html",
    page_paths: &["/ships"],
};

/// A ship's radius, in box widths.
pub const RADIUS: f32 = 0.02;

/// The minimum speed, in box widths per tick.
pub const MIN_SPEED: f32 = 0.001;

/// The maximum speed, in box widths per tick.
pub const MAX_SPEED: f32 = 0.03;

/// The fraction of its speed that a ship gains or loses in a tick.
pub const THRUST: f32 = 0.02;

/// The radians that a ship turns in a tick.
pub const TURN: f32 = PI / 30.0;

/// Displacement per tick. A ship points along it.
#[derive(Component, Clone, Copy, Debug, Default, PartialEq)]
pub struct Velocity(pub Vec2);

/// The parameters of one tick of flight, other than the ship's motion and input.
#[derive(Clone, Copy, Debug)]
pub struct Flight {
    /// The area that the ship's centre stays within.
    pub bounds: Rect,
    /// Scales [`TURN`].
    pub agility: f32,
    /// The velocity that gravity adds in this tick.
    pub gravity: Vec2,
}

impl Flight {
    /// Flight in the ships game.
    pub const PLAIN: Self = Self {
        bounds: Rect { min: Vec2::splat(RADIUS), max: Vec2::splat(1.0 - RADIUS) },
        agility: 1.0,
        gravity: Vec2::ZERO,
    };

    /// Simulates one tick. The stick's `x` turns, with 1 to the left, and its `y` accelerates.
    pub fn advance(
        self,
        Position(position): &mut Position,
        Velocity(velocity): &mut Velocity,
        input: Input,
    ) {
        let Vec2 { x: turn, y: accel } = input.stick();
        let (heading, speed) = (*velocity + self.gravity).normalize_and_length();
        let (sin, cos) = ops::sin_cos(-turn * TURN * self.agility);
        let speed = (speed * (1.0 + accel * THRUST)).clamp(MIN_SPEED, MAX_SPEED);
        *velocity = Vec2::new(cos, sin).rotate(heading) * speed;

        let Rect { min, max } = self.bounds;
        let unbounded = *position + *velocity;
        *position = (2.0 * unbounded.max(min).min(max) - unbounded).max(min).min(max);
        *velocity = Vec2::select(unbounded.cmplt(min), velocity.abs(), *velocity);
        *velocity = Vec2::select(unbounded.cmpgt(max), -velocity.abs(), *velocity);
    }
}
