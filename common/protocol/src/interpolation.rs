//! Snapshot interpolation: smooth motion from unevenly timed positions. Times are in seconds.

use std::collections::VecDeque;

use bevy_math::Vec2;

use crate::tick::TICK_DURATION;

const TICK_SECONDS: f64 = TICK_DURATION.as_secs_f64();

/// The interpolation delay after a snapshot's mean arrival time. It covers the next update, one
/// lost datagram, some jitter, and the smoothing in [`Track::position_at`].
pub const DELAY: f64 = 4.0 * TICK_SECONDS;

/// The longest gap between updates that [`DELAY`] covers.
pub const MAX_COVERED_GAP: f64 = 2.0 * TICK_SECONDS;

/// The playback speed, relative to real time, of an entity whose updates arrived late.
pub const CATCH_UP_SPEED: f64 = 1.25;

/// Over UDP, an infrequent update is repeated until it is acknowledged. Updates within this time of
/// one are treated as repeats, not as a higher update rate.
pub const REPEAT_DURATION: f64 = 0.35;

/// The duration of the fade when an entity enters or leaves the view.
pub const FADE_DURATION: f32 = 0.3;

/// The maximum number of samples in a [`Track`], which bounds one that is not being drawn.
pub const MAX_SAMPLES: usize = 32;

/// Estimates the offset between local time and the server timestamps of arriving messages.
#[derive(Clone, Copy, Debug, Default)]
pub struct PlaybackClock {
    offset: f64,
    samples: u32,
}

impl PlaybackClock {
    /// Records a message with timestamp `server_time` that arrived at local time `now`.
    pub fn observe(&mut self, server_time: f64, now: f64) {
        let error = server_time - now - self.offset;
        // Jitter is averaged out, but an error this large resets the estimate.
        self.samples = if error.abs() > 0.5 { 1 } else { (self.samples + 1).min(64) };
        self.offset += error / f64::from(self.samples);
    }

    /// The server time that should be on screen at `now`.
    pub fn playback(&self, now: f64) -> f64 {
        now + self.offset - DELAY
    }
}

/// One player's recent positions, by server time.
#[derive(Clone, Debug)]
pub struct Track {
    /// Never empty, and in order of time.
    samples: VecDeque<(f64, Vec2)>,
    /// The server time of the newest position.
    moved_at: f64,
    /// The playback time when it was last drawn.
    drawn_at: f64,
    /// Additional delay for an entity with infrequent updates, such as a distant one.
    lag: f64,
    target_lag: f64,
    /// The server time of the last infrequent update.
    infrequent_at: f64,
}

impl Track {
    /// Creates a track whose first sample is `position` at server time `time`.
    pub fn new(time: f64, position: Vec2) -> Self {
        let samples = VecDeque::from([(time, position)]);
        Self {
            samples,
            moved_at: time,
            drawn_at: time - DELAY,
            lag: 0.0,
            target_lag: 0.0,
            infrequent_at: time,
        }
    }

    /// Appends a sample. Movement slower than `slow_speed`, in world units per second, is treated
    /// as a stop followed by a move.
    pub fn push(&mut self, time: f64, position: Vec2, slow_speed: f32) {
        let (last_time, last_position) = self.samples[self.samples.len() - 1];
        if position == last_position {
            return;
        }
        let longest = f64::from(position.distance(last_position) / slow_speed).max(MAX_COVERED_GAP);
        let travel = (time - self.moved_at).min(longest).clamp(TICK_SECONDS / 2.0, 1.0);
        self.moved_at = time;
        // A shorter run of repeats lengthens the next gap by the same amount.
        let repeat_time = if self.target_lag > 0.0 {
            (time - travel - self.infrequent_at).min(REPEAT_DURATION)
        } else {
            0.0
        };
        // A shorter gap is caused by packet loss, and does not indicate a lower update rate.
        let lag = if travel > DELAY + TICK_SECONDS / 2.0 {
            travel + repeat_time - MAX_COVERED_GAP
        } else {
            0.0
        };
        if lag > 0.0 || time >= self.infrequent_at + REPEAT_DURATION {
            self.target_lag = lag;
        }
        if lag > 0.0 {
            self.infrequent_at = time;
        }

        // What has been drawn cannot be changed without a jump, so a late move happens later.
        // The shift is bounded, because the server's clock stops if the server stalls.
        let drawn_until = (self.drawn_at - self.lag + TICK_SECONDS).min(time + DELAY);
        let start = (time - travel).max(last_time).max(drawn_until);
        if start > last_time {
            self.samples.push_back((start, last_position));
        }
        self.samples.push_back((time.max(start + travel / CATCH_UP_SPEED), position));
        self.samples.drain(..self.samples.len().saturating_sub(MAX_SAMPLES));
    }

    /// Returns the interpolated position at a [`PlaybackClock::playback`] time.
    pub fn position_at(&mut self, playback: f64) -> Vec2 {
        // Changing the lag changes the player's speed, so it changes slowly.
        let elapsed = (playback - self.drawn_at).max(0.0);
        let drift = (4.0 * (self.target_lag - self.lag)).clamp(-0.4, 0.5);
        self.lag += drift * elapsed.min(0.25);
        self.drawn_at = playback;

        let time = playback - self.lag;
        while self.samples.len() > 1 && self.samples[1].0 <= time - TICK_SECONDS {
            self.samples.pop_front();
        }
        // A client that reports at 20 Hz moves on two ticks out of three. Averaging three ticks
        // removes that aliasing.
        let [before, at, after] = [-1.0, 0.0, 1.0].map(|n| self.sample(time + n * TICK_SECONDS));
        at + ((before - at) + (after - at)) / 3.0
    }

    fn sample(&self, time: f64) -> Vec2 {
        let next = self.samples.partition_point(|&(at, _)| at <= time);
        let (start, from) = self.samples[next.saturating_sub(1)];
        match self.samples.get(next) {
            Some(&(end, to)) if next > 0 => from.lerp(to, ((time - start) / (end - start)) as f32),
            _ => from,
        }
    }
}
