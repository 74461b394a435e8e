//! A ship, pellet, shot or black hole in snapshots.

use bevy_ecs::prelude::*;
use bevy_math::Vec2;
use thoughts_protocol::{
    input::Input,
    player::{PlayerId, Position},
    replica::{Quantizer, Replica},
};

use super::{Attributes, GravitySource, Standings};
use crate::ships::{Velocity, replica::Ship};

/// Covers the largest arena, with a resolution of about 0.0001 world units.
const QUANTIZER: Quantizer = Quantizer { half_extent: 64.0, bits: 20 };

/// The replicated state of an arena entity.
#[derive(Bundle, Clone, Copy, Debug, PartialEq)]
pub struct ArenaEntity {
    /// The entity's id.
    pub id: PlayerId,
    /// Position in world units, within the walls.
    pub position: Position,
    /// Velocity. For remote entities, only the direction is kept current.
    pub velocity: Velocity,
    /// Type, mass and score.
    pub attributes: Attributes,
    /// The black hole in range. It is kept current only for the local player.
    pub gravity_source: GravitySource,
}

type FullEntityState = (PlayerId, Vec2, Vec2, Attributes, Option<Vec2>);

impl Replica for ArenaEntity {
    const GAME: &str = super::PATHS.name;
    const MOTION_BYTES: usize = 6;
    const SLOW_SPEED: f32 = Ship::SLOW_SPEED;

    type Bulletin = Standings;

    fn id(&self) -> PlayerId {
        self.id
    }

    fn position(&self) -> Vec2 {
        self.position.0
    }

    fn advance(&mut self, input: Input, standings: &Standings) {
        if self.attributes.is_flying() {
            let flight = self.attributes.flight(
                self.position.0,
                self.gravity_source,
                standings.half_extent(),
            );
            flight.advance(&mut self.position, &mut self.velocity, input);
        }
    }

    fn write_whole(&self, bytes: &mut Vec<u8>) {
        let state: FullEntityState =
            (self.id, self.position.0, self.velocity.0, self.attributes, self.gravity_source.0);
        postcard::to_io(&state, bytes).expect("writing to a Vec cannot fail");
    }

    fn read_whole(bytes: &[u8]) -> Option<Self> {
        let (id, position, velocity, attributes, gravity_source): FullEntityState =
            postcard::from_bytes(bytes).ok()?;
        let vectors = [position, velocity, gravity_source.unwrap_or_default()];
        let (position, velocity, gravity_source) =
            (Position(position), Velocity(velocity), GravitySource(gravity_source));
        let is_valid = vectors.iter().all(|vector| vector.length() <= 2.0 * QUANTIZER.half_extent);
        is_valid.then_some(Self { id, position, velocity, attributes, gravity_source })
    }

    fn motion(&self) -> u64 {
        QUANTIZER.pack(self.position.0) << 8 | u64::from(self.velocity.bearing())
    }

    fn set_motion(&mut self, motion: u64) {
        self.position.0 = QUANTIZER.unpack(motion >> 8);
        self.velocity.set_bearing(motion as u8);
    }
}
