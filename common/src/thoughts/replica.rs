//! A Thoughts player in snapshots.

use bevy_ecs::prelude::*;
use bevy_math::Vec2;
use thoughts_protocol::{
    input::Input,
    player::{PlayerId, Position},
    replica::{NoBulletin, Quantizer, Replica},
};

use super::{
    BOUNDARY, FloorPosition, Shape, Tint,
    walk::{WALK_SPEED, walk},
};

/// A resolution of about 0.024 world units.
const QUANTIZER: Quantizer = Quantizer { half_extent: BOUNDARY, bits: 12 };

/// The replicated state of a Thoughts player.
#[derive(Bundle, Clone, Copy, Debug, PartialEq)]
pub struct ThoughtsPlayer {
    /// The player's id.
    pub id: PlayerId,
    /// Position in world units, within `±BOUNDARY`.
    pub position: Position,
    /// Its colour.
    pub tint: Tint,
    /// Its shape.
    pub shape: Shape,
}

/// The id's number, the exact position, 8-bit colour, and the shape's number.
type FullPlayerState = (u32, Vec2, [u8; 3], u8);

impl Replica for ThoughtsPlayer {
    const GAME: &str = super::PATHS.name;
    const MOTION_BYTES: usize = 3;
    const SLOW_SPEED: f32 = WALK_SPEED / 2.0;

    type Bulletin = NoBulletin;

    fn id(&self) -> PlayerId {
        self.id
    }

    fn position(&self) -> Vec2 {
        self.position.0
    }

    fn advance(&mut self, input: Input, _: &NoBulletin) {
        self.position.0 = walk(self.position.0, input);
        if input.action {
            self.shape = self.shape.next();
        }
    }

    fn write_whole(&self, bytes: &mut Vec<u8>) {
        let rgb = self.tint.rgb().map(|channel| (channel * 255.0).round() as u8);
        let state: FullPlayerState = (self.id.number(), self.position.0, rgb, self.shape as u8);
        postcard::to_io(&state, bytes).expect("writing to a Vec cannot fail");
    }

    fn read_whole(bytes: &[u8]) -> Option<Self> {
        let (id, position, rgb, shape): FullPlayerState = postcard::from_bytes(bytes).ok()?;
        Some(Self {
            id: PlayerId::new(id),
            position: Position(FloorPosition::nearest(position)?.point()),
            tint: Tint::new(rgb.map(|channel| f32::from(channel) / 255.0))?,
            shape: Shape::from_number(shape.into())?,
        })
    }

    fn motion(&self) -> u64 {
        QUANTIZER.pack(self.position.0)
    }

    fn set_motion(&mut self, motion: u64) {
        self.position.0 = QUANTIZER.unpack(motion);
    }
}
