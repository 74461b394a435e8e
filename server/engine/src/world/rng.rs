//! The simulation's random number generator.

use std::{
    f32::consts::TAU,
    ops::{Deref, DerefMut},
};

use bevy_ecs::prelude::*;
use bevy_math::{Rect, Vec2};
use rand::{RngExt, SeedableRng, rngs::Xoshiro256PlusPlus};

use crate::config::Config;

/// The RNG for game rules. With [`Config::seed`], the simulation is deterministic.
#[doc(alias = "Rng")]
#[derive(Resource)]
pub struct Dice(Xoshiro256PlusPlus);

impl FromWorld for Dice {
    fn from_world(world: &mut World) -> Self {
        let seed = world.resource::<Config>().seed.unwrap_or_else(rand::random);
        Self(Xoshiro256PlusPlus::seed_from_u64(seed))
    }
}

impl Dice {
    /// Returns a uniformly distributed point in `area`.
    pub fn point_in(&mut self, area: Rect) -> Vec2 {
        area.min + area.size() * Vec2::new(self.random(), self.random())
    }

    /// Returns a uniformly distributed unit vector.
    pub fn direction(&mut self) -> Vec2 {
        Vec2::from_angle(self.random_range(0.0..TAU))
    }
}

impl Deref for Dice {
    type Target = Xoshiro256PlusPlus;

    fn deref(&self) -> &Self::Target {
        &self.0
    }
}

impl DerefMut for Dice {
    fn deref_mut(&mut self) -> &mut Self::Target {
        &mut self.0
    }
}
