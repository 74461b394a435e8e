//! The players' movement: a random walk within a square.

use std::{f64::consts::TAU, time::Duration};

use bevy_math::DVec2;
use rand::{RngExt, rngs::SmallRng};
use serde::{Deserialize, Serialize};
use thoughts_common::thoughts::BOUNDARY;

/// The maximum change of heading per move, in radians.
const MAX_TURN: f64 = 0.2;

/// The distance of a cluster's centre from the origin along each axis, in world units.
const CLUSTER_OFFSET: f64 = 25.0;

/// How the players are distributed over the floor.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, clap::ValueEnum)]
#[serde(rename_all = "snake_case")]
pub enum Layout {
    /// Over the whole floor.
    Spread,
    /// In four groups, each 10 units wide.
    Clusters,
    /// Within about a unit of one point.
    Spot,
}

/// It uses `f64`, so that positions serialize to 17 digits as a browser client's do.
pub(crate) struct RandomWalk {
    pub(crate) rng: SmallRng,
    position: DVec2,
    heading: DVec2,
    centre: DVec2,
    half_extent: f64,
    /// In world units per second.
    speed: f64,
}

impl RandomWalk {
    pub(crate) fn new(layout: Layout, mut rng: SmallRng) -> Self {
        let mut random_offset = || if rng.random() { CLUSTER_OFFSET } else { -CLUSTER_OFFSET };
        // 12 is a browser client's speed at 60 Hz. Denser layouts are slower, so that neighbours
        // change at a similar rate, but each move still exceeds the 0.01 that servers round to.
        let (centre, half_extent, speed) = match layout {
            Layout::Spread => (DVec2::ZERO, f64::from(BOUNDARY), 12.0),
            Layout::Clusters => (DVec2::new(random_offset(), random_offset()), 5.0, 2.4),
            Layout::Spot => (DVec2::ZERO, 1.0, 0.5),
        };
        let mut random_coordinate = || rng.random_range(-half_extent..half_extent);
        let position = centre + DVec2::new(random_coordinate(), random_coordinate());
        let heading = DVec2::from_angle(rng.random_range(0.0..TAU));
        Self { rng, position, heading, centre, half_extent, speed }
    }

    pub(crate) fn position(&self) -> DVec2 {
        self.position
    }

    /// Continues from `position`, if that is within the square.
    pub(crate) fn resume_from(&mut self, position: DVec2) {
        if (position - self.centre).abs().max_element() <= self.half_extent {
            self.position = position;
        }
    }

    /// Moves for `duration` and returns the new position. The heading reflects before a move would
    /// leave the square, so the speed is constant.
    pub(crate) fn advance(&mut self, duration: Duration) -> DVec2 {
        let distance = self.speed * duration.as_secs_f64();
        let turn = DVec2::from_angle(self.rng.random_range(-MAX_TURN..MAX_TURN));
        let heading = turn.rotate(self.heading);
        let offset = self.position + heading * distance - self.centre;
        let is_outside = offset.abs().cmpgt(DVec2::splat(self.half_extent));
        self.heading = DVec2::select(is_outside, -heading, heading);
        self.position += self.heading * distance;
        self.position
    }
}
