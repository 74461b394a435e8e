//! A ship in snapshots.

use std::f32::consts::TAU;

use bevy_ecs::prelude::*;
use bevy_math::Vec2;
use thoughts_protocol::{
    input::Input,
    player::{PlayerId, Position},
    replica::{NoBulletin, Quantizer, Replica},
    tick::TICK_RATE,
};

use super::{Flight, MAX_SPEED, MIN_SPEED, Velocity};

const QUANTIZER: Quantizer = Quantizer { half_extent: 0.5, bits: 12 };
const CENTRE: Vec2 = Vec2::splat(0.5);

/// The replicated state of a ship.
#[derive(Bundle, Clone, Copy, Debug, PartialEq)]
pub struct Ship {
    /// The player's id.
    pub id: PlayerId,
    /// Position in box widths, with each axis in `0.0..=1.0`.
    pub position: Position,
    /// Velocity. For remote players, only the direction is kept current.
    pub velocity: Velocity,
}

impl Replica for Ship {
    const GAME: &str = super::PATHS.name;
    const MOTION_BYTES: usize = 4;
    const SLOW_SPEED: f32 = MIN_SPEED * TICK_RATE as f32 / 2.0;

    type Bulletin = NoBulletin;

    fn id(&self) -> PlayerId {
        self.id
    }

    fn position(&self) -> Vec2 {
        self.position.0
    }

    fn advance(&mut self, input: Input, _: &NoBulletin) {
        Flight::PLAIN.advance(&mut self.position, &mut self.velocity, input);
    }

    fn write_whole(&self, bytes: &mut Vec<u8>) {
        let state = (self.id, self.position.0, self.velocity.0);
        postcard::to_io(&state, bytes).expect("writing to a Vec cannot fail");
    }

    fn read_whole(bytes: &[u8]) -> Option<Self> {
        let (id, position, velocity): (_, Vec2, Vec2) = postcard::from_bytes(bytes).ok()?;
        let is_valid = position.distance(CENTRE) <= 1.0 && velocity.length() <= 2.0 * MAX_SPEED;
        is_valid.then_some(Self { id, position: Position(position), velocity: Velocity(velocity) })
    }

    fn motion(&self) -> u64 {
        QUANTIZER.pack(self.position.0 - CENTRE) << 8 | u64::from(self.velocity.bearing())
    }

    fn set_motion(&mut self, motion: u64) {
        self.position.0 = QUANTIZER.unpack(motion >> 8) + CENTRE;
        self.velocity.set_bearing(motion as u8);
    }
}

impl Velocity {
    /// Its direction, in 256ths of a turn.
    pub(crate) fn bearing(self) -> u8 {
        (self.0.to_angle() * (256.0 / TAU)).round() as i32 as u8
    }

    pub(crate) fn set_bearing(&mut self, bearing: u8) {
        self.0 = Vec2::from_angle(f32::from(bearing) * (TAU / 256.0)) * self.0.length();
    }
}
