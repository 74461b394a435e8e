//! A game's replicated state for the UDP protocol: its encodings and its prediction rule.

use bevy_ecs::prelude::*;
use bevy_math::Vec2;
use serde::{Deserialize, Serialize, de::DeserializeOwned};

use crate::{input::Input, player::PlayerId};

/// A player's components, as the server sends them and the client keeps them.
pub trait Replica: Bundle + Copy {
    /// The game's name.
    const GAME: &str;
    /// The size of a [`Self::motion`], up to 8.
    const MOTION_BYTES: usize;
    /// A lower bound on a moving player's speed, in world units per second, for interpolation.
    const SLOW_SPEED: f32;

    /// The room's own state. Every snapshot carries it.
    type Bulletin: Component + Clone + Default + Serialize + DeserializeOwned;

    /// The entity's id.
    fn id(&self) -> PlayerId;

    /// Position in world units.
    fn position(&self) -> Vec2;

    /// Simulates one tick of `input`, with the same rule as the server.
    fn advance(&mut self, input: Input, room_state: &Self::Bulletin);

    /// Appends the full state. Fields that [`Self::advance`] reads must not be quantized.
    fn write_whole(&self, bytes: &mut Vec<u8>);

    /// Reads what [`Self::write_whole`] wrote, if it holds only valid values.
    fn read_whole(bytes: &[u8]) -> Option<Self>;

    /// The state that changes with movement, quantized into the low [`Self::MOTION_BYTES`] bytes.
    fn motion(&self) -> u64;

    /// Applies a [`Self::motion`]. Every value of `motion` must give a valid state.
    fn set_motion(&mut self, motion: u64);
}

/// The room state of a game that has none.
#[derive(Component, Clone, Copy, Debug, Default, Serialize, Deserialize)]
pub struct NoBulletin;

/// Quantizes points in a square that is centred on the origin.
#[derive(Clone, Copy, Debug)]
pub struct Quantizer {
    /// Half the square's width, in world units.
    pub half_extent: f32,
    /// The bits for each axis, up to 24.
    pub bits: u32,
}

impl Quantizer {
    /// Encodes the nearest representable point in the low `2 * bits` bits.
    #[inline]
    pub fn pack(self, point: Vec2) -> u64 {
        let levels = (point / self.half_extent).clamp(Vec2::NEG_ONE, Vec2::ONE) * self.half_range();
        let levels = (levels + self.half_range() + 0.5).as_uvec2();
        u64::from(levels.x) | u64::from(levels.y) << self.bits
    }

    /// Decodes the point in the low bits of `packed`. It is always within the square.
    pub fn unpack(self, packed: u64) -> Vec2 {
        let levels = [packed, packed >> self.bits].map(|axis| (axis % (1 << self.bits)) as f32);
        ((Vec2::from(levels) - self.half_range()) / self.half_range()).min(Vec2::ONE)
            * self.half_extent
    }

    fn half_range(self) -> f32 {
        ((1 << (self.bits - 1)) - 1) as f32
    }
}
