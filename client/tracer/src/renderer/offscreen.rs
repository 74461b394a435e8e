//! Headless rendering, one frame per call, for screenshots, benchmarks and tests.

use std::{sync::mpsc, thread};

use bevy::{
    app::{PluginGroupBuilder, PluginsState},
    prelude::*,
    render::{
        RenderApp, RenderPlugin,
        pipelined_rendering::PipelinedRenderingPlugin,
        render_resource::{PipelineCache, PollType, TextureFormat},
        renderer::RenderDevice,
        view::screenshot::{Screenshot, ScreenshotCaptured},
    },
    window::ExitCondition,
    winit::WinitPlugin,
};

/// Frames until a new camera or size takes effect: measure the view, resize the canvas, render.
const WARM_UP_FRAMES: u32 = 3;

/// Maximum number of frames to wait for pipeline compilation, or for a GPU readback.
const MAX_WAIT_FRAMES: u32 = 600;

/// Returns Bevy's default plugins, without a window or pipelined rendering.
///
/// Add [`TracerPlugin`](super::TracerPlugin) after them.
pub fn plugins() -> PluginGroupBuilder {
    DefaultPlugins
        .set(WindowPlugin {
            primary_window: None,
            exit_condition: ExitCondition::DontExit,
            ..default()
        })
        .set(RenderPlugin { synchronous_pipeline_compilation: true, ..default() })
        .disable::<WinitPlugin>()
        .disable::<PipelinedRenderingPlugin>()
}

/// Creates a render target of `size` pixels. Attach it to a camera with `RenderTarget::from`.
pub fn create_target(world: &mut World, size: UVec2) -> Handle<Image> {
    world.add_asset(Image::new_target_texture(size.x, size.y, TextureFormat::Rgba8UnormSrgb, None))
}

/// Renders one frame and blocks until the GPU is idle. The first call also finishes plugin setup.
///
/// # Panics
///
/// If the GPU device is lost.
pub fn render_frame(app: &mut App) {
    if app.plugins_state() != PluginsState::Cleaned {
        while app.plugins_state() == PluginsState::Adding {
            thread::yield_now();
        }
        app.finish();
        app.cleanup();
    }
    app.update();
    let device = app.world().resource::<RenderDevice>();
    device
        .poll(PollType::wait_indefinitely())
        .expect("polling the GPU without a timeout fails only if the device is lost");
}

/// Renders frames until every pipeline is compiled and the image is complete.
///
/// Returns `false` if that takes more than 600 frames.
pub fn wait_for_pipelines(app: &mut App) -> bool {
    let mut idle_frame_count = 0;
    for _ in 0..MAX_WAIT_FRAMES {
        render_frame(app);
        let pipelines = app.sub_app(RenderApp).world().resource::<PipelineCache>();
        let is_idle = pipelines.waiting_pipelines().next().is_none();
        idle_frame_count = if is_idle { idle_frame_count + 1 } else { 0 };
        if idle_frame_count == WARM_UP_FRAMES {
            return true;
        }
    }
    false
}

/// Calls [`wait_for_pipelines`], then returns the next frame rendered to `target`, as 8-bit sRGB.
///
/// Returns `None` if pipeline compilation or the readback does not finish.
pub fn capture_frame(app: &mut App, target: &Handle<Image>) -> Option<Image> {
    if !wait_for_pipelines(app) {
        return None;
    }
    let (sender, receiver) = mpsc::channel();
    app.world_mut().spawn(Screenshot::image(target.clone())).observe(
        move |captured: On<ScreenshotCaptured>| {
            // The receiver has been dropped if the readback finishes after the frame limit.
            sender.send(captured.image.clone()).ok();
        },
    );
    for _ in 0..MAX_WAIT_FRAMES {
        render_frame(app);
        if let Ok(image) = receiver.try_recv() {
            return Some(image);
        }
    }
    None
}
