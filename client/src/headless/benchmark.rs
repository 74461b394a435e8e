//! `--benchmark`: measures the frame time.
//!
//! The scene and the camera path are deterministic, and no server competes for the CPU.

use std::{
    io::{self, Write},
    time::{Duration, Instant},
};

use bevy::{prelude::*, render::renderer::RenderAdapterInfo};
use serde_json::json;
use thoughts_tracer::{TracedObjectCount, offscreen};

use crate::{benchmark_scene::FRAMES_PER_LOOP, error::ClientError, options::ClientOptions};

/// Whole loops of the camera path are rendered until this much time has elapsed.
const MIN_DURATION: Duration = Duration::from_secs(3);

/// Renders the benchmark scene, and prints the result as one line of JSON.
pub(crate) fn run(options: &ClientOptions) -> Result<(), ClientError> {
    let (mut app, _) = super::create_app(options);
    app.add_plugins(options.game.unwrap_or_default().create_benchmark_plugin(options.bots));
    if !offscreen::wait_for_pipelines(&mut app) {
        return Err(ClientError::Rendering);
    }

    let start = Instant::now();
    let mut frame_times = Vec::new();
    while start.elapsed() < MIN_DURATION {
        for _ in 0..FRAMES_PER_LOOP {
            frame_times.push(measure_frame_time(&mut app));
        }
    }
    if app.should_exit().is_some() {
        return Err(ClientError::Rendering);
    }
    frame_times.sort_unstable();

    let report = json!({
        "frame_ms": frame_times[frame_times.len() / 2].as_micros() as f64 / 1000.0,
        "players_drawn": app.world().resource::<TracedObjectCount>().0,
        "frames": frame_times.len(),
        "size": options.size.to_array(),
        "gpu": app.world().resource::<RenderAdapterInfo>().name,
    });
    writeln!(io::stdout(), "{report}").map_err(ClientError::Print)
}

fn measure_frame_time(app: &mut App) -> Duration {
    let start = Instant::now();
    offscreen::render_frame(app);
    start.elapsed()
}
