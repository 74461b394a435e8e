//! The arena: the flight of [ships](crate::ships), among black holes, shots and pellets.
//!
//! Its box is centred on the origin. The rules here are those that a client predicts.

pub mod replica;

use bevy_ecs::prelude::*;
use bevy_math::{Rect, Vec2, ops};
use serde::{Deserialize, Serialize};
use thoughts_protocol::{player::PlayerId, server_url::GamePaths};

use crate::ships::{self, Flight};

/// The URL paths of the game's socket and page.
pub const PATHS: GamePaths = GamePaths {
    name: "arena",
    socket_paths: &["/arena/ws"],
    page_file: "arena.html",
    page_paths: &["/arena"],
};

/// The mass of a new ship, which has the [radius](ships::RADIUS) of one in the ships game.
pub const INITIAL_MASS: u16 = 10;

/// No ship grows past this mass.
pub const MAX_MASS: u16 = 250;

/// A ship can eat another if it has this many times its mass.
pub const EATING_RATIO: f32 = 1.5;

/// The radius of a pellet, and of a shot.
pub const PARTICLE_RADIUS: f32 = 0.006;

/// A black hole destroys a ship or shot whose centre is within this distance, in world units.
pub const HOLE_RADIUS: f32 = 0.05;

/// The range of a black hole's gravity, in world units.
pub const GRAVITY_RANGE: f32 = 0.4;

/// A black hole's pull on a ship, times the square of their distance.
const GRAVITY: f32 = 8e-6;

/// The type of an arena entity, including the stage of a ship's lifecycle.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Kind {
    /// A ship in play.
    Ship,
    /// A new ship. Nothing can harm it, and it eats only pellets.
    Shielded,
    /// A destroyed ship that is waiting to respawn. It is not drawn, and has no collisions.
    Wreck,
    /// A static pickup that adds mass to the ship that eats it.
    Pellet,
    /// A projectile that a ship has fired.
    Shot,
    /// A black hole.
    Hole,
}

/// An entity's replicated state other than its motion.
#[derive(Component, Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Attributes {
    /// The entity's type.
    pub kind: Kind,
    /// A ship's mass, and otherwise 0.
    pub mass: u16,
    /// A ship's score, and otherwise 0.
    pub score: u32,
}

impl Attributes {
    /// The attributes of a pellet, a shot or a hole.
    pub const fn of(kind: Kind) -> Self {
        Self { kind, mass: 0, score: 0 }
    }

    /// Whether it is a ship that flies.
    pub fn is_flying(self) -> bool {
        matches!(self.kind, Kind::Ship | Kind::Shielded)
    }

    /// Whether its mass is at least [`EATING_RATIO`] times that of `other`.
    pub fn outweighs(self, other: Self) -> bool {
        f32::from(self.mass) >= EATING_RATIO * f32::from(other.mass)
    }

    /// The radius in world units. A ship's area is proportional to its mass.
    pub fn radius(self) -> f32 {
        match self.kind {
            Kind::Pellet | Kind::Shot => PARTICLE_RADIUS,
            Kind::Hole => HOLE_RADIUS,
            Kind::Ship | Kind::Shielded | Kind::Wreck => ships::RADIUS * self.scale(),
        }
    }

    /// The flight parameters of this ship at `position`. Heavier ships turn more slowly.
    pub fn flight(self, position: Vec2, gravity: GravitySource, half_extent: f32) -> Flight {
        Flight {
            bounds: Rect::from_center_half_size(
                Vec2::ZERO,
                Vec2::splat((half_extent - self.radius()).max(0.0)),
            ),
            agility: 1.0 / ops::sqrt(self.scale().max(1.0)),
            gravity: gravity.acceleration_at(position),
        }
    }

    fn scale(self) -> f32 {
        ops::sqrt(f32::from(self.mass) / f32::from(INITIAL_MASS))
    }
}

/// The black hole that a ship or a shot is near, if any. Holes are too far apart for two to pull.
#[derive(Component, Clone, Copy, Debug, Default, PartialEq)]
pub struct GravitySource(pub Option<Vec2>);

impl GravitySource {
    /// The velocity that it adds in one tick to a ship at `position`.
    pub fn acceleration_at(self, position: Vec2) -> Vec2 {
        self.0.map_or(Vec2::ZERO, |hole| {
            let (towards, distance) = (hole - position).normalize_and_length();
            let strength = |distance: f32| GRAVITY / (distance * distance);
            towards * (strength(distance.max(HOLE_RADIUS)) - strength(GRAVITY_RANGE)).max(0.0)
        })
    }
}

/// An arena's room state: its size and its leaderboard.
#[derive(Component, Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Standings {
    /// The distance from the centre to each wall, in hundredths of a world unit.
    pub half_extent_hundredths: u16,
    /// The best scores, highest first.
    pub leaders: Vec<Leader>,
}

impl Standings {
    /// The distance from the centre to each wall, in world units.
    pub fn half_extent(&self) -> f32 {
        f32::from(self.half_extent_hundredths) / 100.0
    }
}

/// A leaderboard entry.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Leader {
    /// The player's id.
    pub id: PlayerId,
    /// The player's score.
    pub score: u32,
}
