//! The rule for players who send inputs: the desktop client and bots.

use bevy_math::Vec2;
use thoughts_protocol::{input::Input, tick::TICK_DURATION};

use super::BOUNDARY;

/// World units per second, at full stick deflection in any direction.
pub const WALK_SPEED: f32 = 12.0;

/// Returns the position of a player at `from` after one tick of `input`.
pub fn walk(from: Vec2, input: Input) -> Vec2 {
    let displacement =
        input.stick().clamp_length_max(1.0) * WALK_SPEED * TICK_DURATION.as_secs_f32();
    (from + displacement).clamp(Vec2::splat(-BOUNDARY), Vec2::splat(BOUNDARY))
}
