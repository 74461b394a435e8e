//! The rule for players who report their own position.
//!
//! Pages move once per drawn frame and cannot be corrected, so a report that is too far away is
//! followed at a capped speed, not rejected. The cap is above any unmodified page's speed.

use std::time::Duration;

use bevy_ecs::prelude::*;
use bevy_math::Vec2;
use thoughts_protocol::token_bucket::{Rate, TokenBucket};

use super::FloorPosition;

/// The speed limit, in world units per second, with a burst of 0.25 s. A 240 Hz page moves at 68.
pub const FOLLOW_RATE: Rate = Rate { per_second: 100.0, burst: 25.0 };

/// A player's last reported position, until it is reached, and its distance budget.
#[derive(Component, Clone, Copy, Debug)]
pub struct Follower {
    target: Option<FloorPosition>,
    distance_budget: TokenBucket,
}

impl Default for Follower {
    fn default() -> Self {
        Self { target: None, distance_budget: TokenBucket::full(FOLLOW_RATE) }
    }
}

impl Follower {
    /// Replaces the position that the player moves towards.
    pub fn set_target(&mut self, target: FloorPosition) {
        self.target = Some(target);
    }

    /// Returns the position at `now` of a player at `from`, or `None` if it has no target or budget.
    pub fn advance(&mut self, from: Vec2, now: Duration) -> Option<Vec2> {
        let target = self.target?.point();
        let distance = from.distance(target);
        let allowed = self.distance_budget.acquire_up_to(distance, now);
        if allowed >= distance {
            self.target = None;
            return Some(target);
        }
        (allowed > 0.0).then(|| from.lerp(target, allowed / distance))
    }
}
