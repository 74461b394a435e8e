//! The components that a player has in every game.

use std::fmt;

use bevy_ecs::prelude::*;
use bevy_math::Vec2;
use serde::{Deserialize, Serialize, Serializer};

/// Marks an entity that is replicated to the clients in its room, whether or not it is a player.
#[derive(Component, Clone, Copy, Debug, Default)]
#[require(Position)]
pub struct Visible;

/// Marks a client or a bot that has joined its room's game.
#[derive(Component, Clone, Copy, Debug, Default)]
#[require(Visible)]
pub struct Player;

/// Position on the game's plane, in that game's world units. A 3D game maps `y` to its Z axis.
#[derive(Component, Clone, Copy, Debug, Default, PartialEq)]
pub struct Position(pub Vec2);

/// A player's public name, such as `fox4217`. Pages show it as a name tag.
///
/// It is public and does not authenticate anyone. Non-player entities that are [`Visible`] have one
/// too, with a number of at least [`Self::SHORT_COUNT`].
#[derive(Component, Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Deserialize)]
#[component(immutable)]
pub struct PlayerId(u32);

const ANIMALS: [&str; 32] = [
    "ant", "ape", "asp", "auk", "bat", "bee", "cat", "cod", "cub", "doe", "eel", "elk", "emu",
    "ewe", "fly", "fox", "gar", "gnu", "hen", "jay", "kea", "kit", "koi", "moa", "owl", "pug",
    "pup", "ram", "ray", "roe", "tui", "yak",
];

impl PlayerId {
    /// Players' numbers are below this, which keeps their names short.
    pub const SHORT_COUNT: u32 = ANIMALS.len() as u32 * 10_000;

    /// The id with this number.
    pub const fn new(number: u32) -> Self {
        Self(number)
    }

    /// The number behind the name.
    pub const fn number(self) -> u32 {
        self.0
    }

    /// A hash in `0.0..1.0`, for a hue or a phase. Consecutive ids give distant values.
    pub fn fraction(self) -> f32 {
        (f64::from(self.0) * std::f64::consts::GOLDEN_RATIO).fract() as f32
    }
}

impl fmt::Display for PlayerId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let number = self.0 as usize;
        write!(f, "{}{}", ANIMALS[number % ANIMALS.len()], number / ANIMALS.len())
    }
}

/// The name in JSON, and the number in snapshots.
impl Serialize for PlayerId {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        if serializer.is_human_readable() {
            serializer.collect_str(self)
        } else {
            self.0.serialize(serializer)
        }
    }
}
