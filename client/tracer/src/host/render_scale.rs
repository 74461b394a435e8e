//! Dynamic resolution: lowers the render scale when frames are late, and probes for a higher one.
//!
//! With vsync, a frame takes a whole refresh interval regardless of its cost, so headroom cannot be
//! measured. The controller instead probes one level up, and backs off exponentially on failure.
//!
//! `assets/web/js/thoughts/render-scale.js` is a port of this module.

use std::{mem, time::Duration};

/// The parameters of [`RenderScaleController`], which the browser client's port shares.
#[derive(Clone, Copy, Debug)]
pub struct RenderScaleSettings {
    /// Target frame time, in seconds.
    pub target_frame_time: f64,
    /// A batch is late if its mean frame time exceeds the frame budget by this factor.
    pub late_factor: f64,
    /// The level of the lowest scale.
    pub min_level: u32,
    /// The level at the start. It is low, so that a slow GPU is detected with cheap frames.
    pub initial_level: u32,
    /// The level of scale 1. The scale is quantized because each change allocates a texture.
    pub max_level: u32,
    /// Minimum duration of a batch of frames without its longest frame, in seconds.
    pub min_batch_duration: f64,
    /// Minimum number of frames in a batch.
    pub min_batch_frame_count: u32,
    /// Maximum number of on-time batches between probes.
    pub max_probe_interval: u32,
}

/// The settings of both clients.
pub const RENDER_SCALE: RenderScaleSettings = RenderScaleSettings {
    target_frame_time: 1.0 / 60.0,
    late_factor: 1.12,
    min_level: 5,
    initial_level: 10,
    max_level: 20,
    min_batch_duration: 0.4,
    min_batch_frame_count: 3,
    max_probe_interval: 32,
};

/// Computes the render scale from frame times. It reads no clock.
///
/// It starts at scale 0.5, and goes straight to 1 if the first batch of frames is on time.
#[derive(Clone, Debug)]
pub struct RenderScaleController {
    /// The scale multiplied by `max_level`.
    level: u32,
    /// Allowed frame time, in seconds. Above the target while resolution is not the bottleneck.
    frame_budget: f64,
    batch: FrameBatch,
    state: ScalingState,
    /// Number of consecutive on-time batches required before a probe.
    probe_interval: u32,
}

#[derive(Clone, Copy, Debug)]
enum ScalingState {
    /// No batch is complete yet.
    Starting,
    /// The last `on_time_count` batches were on time.
    Steady { on_time_count: u32 },
    /// The level was raised by one after the last batch.
    Probing,
    /// Every batch has been late since one that took `start_frame_time` seconds at `start_level`.
    Decreasing { start_level: u32, start_frame_time: f64 },
}

impl Default for RenderScaleController {
    fn default() -> Self {
        Self {
            level: RENDER_SCALE.initial_level,
            frame_budget: RENDER_SCALE.target_frame_time,
            batch: FrameBatch::default(),
            state: ScalingState::Starting,
            probe_interval: 1,
        }
    }
}

impl RenderScaleController {
    /// The fraction of the view's width and height to render: 0.25 to 1, in steps of 0.05.
    pub fn scale(&self) -> f32 {
        self.level as f32 / RENDER_SCALE.max_level as f32
    }

    /// Records the time between two consecutive frames, which may change [`scale`](Self::scale).
    pub fn record_frame(&mut self, frame_time: Duration) {
        self.batch.add_frame(frame_time.as_secs_f64());
        if !self.batch.is_complete() {
            return;
        }
        let mean_frame_time = mem::take(&mut self.batch).get_trimmed_mean();
        if mean_frame_time > self.frame_budget * RENDER_SCALE.late_factor {
            self.handle_late_batch(mean_frame_time);
        } else {
            self.handle_on_time_batch(mean_frame_time);
        }
    }

    fn handle_late_batch(&mut self, frame_time: f64) {
        match self.state {
            ScalingState::Probing => {
                self.level -= 1;
                self.probe_interval =
                    (self.probe_interval * 2).min(RENDER_SCALE.max_probe_interval);
                self.state = ScalingState::Steady { on_time_count: 0 };
            }
            ScalingState::Starting | ScalingState::Steady { .. } => {
                self.state = ScalingState::Decreasing {
                    start_level: self.level,
                    start_frame_time: frame_time,
                };
                self.decrease_level(frame_time);
            }
            ScalingState::Decreasing { start_level, start_frame_time } => {
                let is_unchanged = frame_time.max(start_frame_time)
                    < frame_time.min(start_frame_time) * RENDER_SCALE.late_factor;
                if is_unchanged && self.level == RENDER_SCALE.min_level {
                    // Resolution is not the bottleneck (a 30 Hz display, for example): restore it.
                    self.level = start_level;
                    self.frame_budget = frame_time;
                    self.state = ScalingState::Steady { on_time_count: 0 };
                } else {
                    self.decrease_level(frame_time);
                }
            }
        }
    }

    fn decrease_level(&mut self, frame_time: f64) {
        // Frame time is proportional to the pixel count, and so to the square of the level.
        let level_within_budget = f64::from(self.level) * (self.frame_budget / frame_time).sqrt();
        self.level = (level_within_budget as u32).max(RENDER_SCALE.min_level);
    }

    fn handle_on_time_batch(&mut self, frame_time: f64) {
        self.frame_budget = self.frame_budget.min(frame_time).max(RENDER_SCALE.target_frame_time);
        let on_time_count = match self.state {
            ScalingState::Starting => {
                self.level = RENDER_SCALE.max_level;
                1
            }
            ScalingState::Steady { on_time_count } => on_time_count.saturating_add(1),
            ScalingState::Decreasing { .. } => 1,
            ScalingState::Probing => {
                self.probe_interval = 1;
                1
            }
        };
        if on_time_count >= self.probe_interval && self.level < RENDER_SCALE.max_level {
            self.level += 1;
            self.state = ScalingState::Probing;
        } else {
            self.state = ScalingState::Steady { on_time_count };
        }
    }
}

/// Statistics of consecutive frames. Times are in seconds.
#[derive(Clone, Copy, Debug, Default)]
struct FrameBatch {
    frame_count: u32,
    total_time: f64,
    max_frame_time: f64,
}

impl FrameBatch {
    fn add_frame(&mut self, frame_time: f64) {
        self.frame_count += 1;
        self.total_time += frame_time;
        self.max_frame_time = self.max_frame_time.max(frame_time);
    }

    fn is_complete(&self) -> bool {
        self.total_time - self.max_frame_time >= RENDER_SCALE.min_batch_duration
            && self.frame_count >= RENDER_SCALE.min_batch_frame_count
    }

    /// Returns the mean frame time without the longest frame, so that a single spike is ignored.
    fn get_trimmed_mean(&self) -> f64 {
        (self.total_time - self.max_frame_time) / f64::from(self.frame_count - 1)
    }
}
