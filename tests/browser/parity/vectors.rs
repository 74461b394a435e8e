//! Prints the test vectors of `parity.test.js` as JSON: seeded inputs to the logic that the pages
//! port to JavaScript, with the Rust results.

use std::{array, time::Duration};

use bevy_math::{Vec2, Vec3};
use rand::{Rng, RngExt, SeedableRng, rngs::Xoshiro256PlusPlus};
use serde_json::{Value, json};
use thoughts_common::{
    input::Input,
    replica::Replica,
    thoughts::{Shape, Tint, replica::ThoughtsPlayer, walk::walk},
};
use thoughts_net::Backoff;
use thoughts_protocol::interpolation::{PlaybackClock, Track};
use thoughts_tracer::host::{PinholeCamera, RenderScaleController, Solid, UniformGrid};

const CASE_COUNT: usize = 32;

fn main() {
    let rng = &mut Xoshiro256PlusPlus::seed_from_u64(1);
    let intervals = [0.033, 0.05, 0.25, 0.9];
    let vectors = json!({
        "grids": [
            generate_grid(0, 1.0, 26, rng),
            generate_grid(300, 53.0, 26, rng),
            generate_grid(2000, 50.0, 64, rng),
            generate_grid(600, 2.0, 64, rng),
            generate_grid(9, 9.0, 1, rng),
        ],
        "projections": generate_cases(generate_projection, rng),
        "moves": generate_cases(generate_move, rng),
        "colors": generate_cases(generate_color, rng),
        "tracks": intervals.map(|interval| generate_track(interval, rng)),
        "reconnections": generate_reconnections(rng),
        "renderScales": generate_cases(generate_render_scales, rng),
    });
    println!("{vectors}");
}

fn generate_cases<R>(generate_case: fn(&mut R) -> Value, rng: &mut R) -> Vec<Value> {
    (0..CASE_COUNT).map(|_| generate_case(rng)).collect()
}

/// A point within `±half_extent`, in multiples of 1/64, which are exact in both `f32` and `f64`.
fn generate_point(half_extent: f32, rng: &mut impl Rng) -> Vec2 {
    let point = Vec2::from_array(array::from_fn(|_| rng.random_range(-half_extent..half_extent)));
    (point * 64.0).round() / 64.0
}

/// `solid_count` solids within `±half_extent`, packed into a grid of `size` cells per side.
fn generate_grid(solid_count: usize, half_extent: f32, size: u32, rng: &mut impl Rng) -> Value {
    let generate_solid = |_| Solid {
        position: generate_point(half_extent, rng) + 1.0 / 1024.0,
        color: array::from_fn(|_| f32::from(rng.random::<u8>()) / 255.0),
        shape: Shape::ALL[rng.random_range(0..3)],
        phase: rng.random(),
        presence: f32::from(rng.random_range(0..=63u8)) / 63.0,
    };
    let solids: Vec<_> = (0..solid_count).map(generate_solid).collect();
    let words = UniformGrid::from_solids(&solids, size).texels.into_flattened();
    let solids = solids.iter().map(|&Solid { position, color, shape, phase, presence }| {
        let [x, z] = position.to_array();
        json!({"x": x, "z": z, "color": color, "shape": shape, "phase": phase, "presence": presence})
    });
    json!({"size": size, "solids": solids.collect::<Vec<_>>(), "words": words})
}

fn generate_projection(rng: &mut impl Rng) -> Value {
    let [eye, focus, point] = [5.0, 1.0, 3.0].map(|height| {
        let [x, z] = generate_point(50.0, rng).to_array();
        Vec3::new(x, height, z)
    });
    let pixel = PinholeCamera::new(eye, focus, Vec2::new(800.0, 450.0)).project(point);
    json!({"eye": eye, "focus": focus, "point": point, "pixel": pixel})
}

/// One tick of movement. Some start on the boundary.
fn generate_move(rng: &mut impl Rng) -> Value {
    let from = generate_point(70.0, rng).clamp(Vec2::splat(-50.0), Vec2::splat(50.0));
    let input = Input::new(generate_point(1.0, rng), false);
    json!({"from": from, "direction": input.stick(), "to": walk(from, input)})
}

fn generate_color(rng: &mut impl Rng) -> Value {
    let hue = rng.random();
    json!({"hue": hue, "rgb": Tint::vivid(hue)})
}

/// 400 frames at 60 Hz, with an update every `mean_interval` seconds on average. One update in ten
/// repeats the position.
fn generate_track(mean_interval: f64, rng: &mut impl Rng) -> Vec<Value> {
    let mut clock = PlaybackClock::default();
    let mut position = Vec2::ZERO;
    let mut track = Track::new(1000.0, position);
    let mut frames = Vec::new();
    for frame in 0..400 {
        let now = f64::from(frame) / 60.0;
        let mut update = Value::Null;
        if frame == 0 || rng.random_bool(1.0 / 60.0 / mean_interval) {
            let time = 1000.0 + now - rng.random_range(0.0..0.01);
            let displacement = generate_point(mean_interval as f32 * 12.0, rng);
            if rng.random_bool(0.9) {
                position += displacement;
            }
            clock.observe(time, now);
            track.push(time, position, ThoughtsPlayer::SLOW_SPEED);
            update = json!({"time": time, "position": position});
        }
        let rendered = track.position_at(clock.playback(now));
        frames.push(json!({"now": now, "update": update, "rendered": rendered}));
    }
    frames
}

/// 200 consecutive failures. Most are failed attempts, and the rest are around the stable duration.
fn generate_reconnections(rng: &mut impl Rng) -> Vec<Value> {
    let mut backoff = Backoff::default();
    let mut failures = Vec::new();
    for _ in 0..200 {
        let open_seconds = if rng.random_bool(0.3) { rng.random_range(3..=7) } else { 0 };
        let jitter = rng.random();
        let delay = backoff.next_delay(Duration::from_secs(open_seconds), jitter).as_secs_f64();
        failures.push(json!({"openDuration": open_seconds, "jitter": jitter, "delay": delay}));
    }
    failures
}

/// 1,500 frames on a vsync display, with occasional spikes and changes of the GPU's load.
fn generate_render_scales(rng: &mut impl Rng) -> Value {
    let mut controller = RenderScaleController::default();
    let refresh_rate = [30.0, 60.0, 60.0, 144.0][rng.random_range(0..4)];
    let mut full_scale_time = 0.0;
    let (mut frame_times, mut scales) = (Vec::new(), Vec::new());
    for frame in 0..1500 {
        if frame == 0 || rng.random_bool(0.002) {
            full_scale_time = [0.005, 0.02, 0.035, 0.15, 4.0][rng.random_range(0..5)];
        }
        let spike_time = if rng.random_bool(0.005) { rng.random_range(0.1..2.0) } else { 0.0 };
        let render_time = full_scale_time * f64::from(controller.scale()).powi(2) + spike_time;
        let frame_time =
            Duration::from_secs_f64((render_time * refresh_rate).ceil() / refresh_rate);
        controller.record_frame(frame_time);
        frame_times.push(frame_time.as_secs_f64());
        scales.push(controller.scale());
    }
    json!({"frameTimes": frame_times, "scales": scales})
}
