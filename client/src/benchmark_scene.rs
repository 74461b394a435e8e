//! Entity placement and camera timing shared by the games' benchmark scenes.

use std::f32::consts::TAU;

use bevy::{diagnostic::FrameCount, math::DVec2, prelude::*};

/// Number of frames in one loop of the camera path.
pub(crate) const FRAMES_PER_LOOP: u32 = 16;

/// Increment of the R2 low-discrepancy sequence, which covers the unit square evenly at any length.
const R2_INCREMENT: DVec2 = DVec2::new(0.754_877_666_246_693, 0.569_840_290_998_053);

/// Returns the point at `index` in the R2 sequence, within the unit square.
pub(crate) fn get_scatter_position(index: u32) -> Vec2 {
    (R2_INCREMENT * f64::from(index) + 0.5).fract().as_vec2()
}

/// Returns the current frame's angle along the camera path, in radians.
pub(crate) fn get_loop_angle(frame_count: &FrameCount) -> f32 {
    TAU * (frame_count.0 % FRAMES_PER_LOOP) as f32 / FRAMES_PER_LOOP as f32
}
