//! The headless renderer that all tests share, and helpers to build scenes and inspect pixels.

use std::{
    fmt::Debug,
    ops::RangeBounds,
    sync::{LazyLock, mpsc},
    thread,
};

use bevy::{app::TerminalCtrlCHandlerPlugin, camera::RenderTarget, prelude::*};
use thoughts_common::thoughts::Shape;
use thoughts_tracer::{
    GridResolution, RenderScale, Scene, TracedObjectCount, TracerPlugin, TracerView, host::Solid,
    offscreen,
};

pub(crate) const IMAGE_SIZE: UVec2 = UVec2::new(256, 144);

/// Bounce phase at which a solid touches the floor and is not yet squashed.
pub(crate) const LANDING_PHASE: f32 = 0.0;
/// Bounce phase of maximum squash.
pub(crate) const SQUASHED_PHASE: f32 = 0.1;
/// Bounce phase of maximum height.
pub(crate) const APEX_PHASE: f32 = 0.6;

pub(crate) const RED: [f32; 3] = [1.0, 0.0, 0.0];
pub(crate) const GREEN: [f32; 3] = [0.0, 1.0, 0.0];

/// A red solid at the origin.
pub(crate) fn create_solid(shape: Shape, phase: f32) -> Solid {
    Solid { position: Vec2::ZERO, color: RED, shape, phase, presence: 1.0 }
}

/// Returns a scene of `solids` at time zero, with the default camera.
pub(crate) fn create_scene(solids: impl IntoIterator<Item = Solid>) -> Scene {
    Scene { solids: solids.into_iter().collect(), ..default() }
}

pub(crate) fn render(scene: &Scene) -> RenderedImage {
    render_with(scene, GridResolution::default(), RenderScale::default())
}

pub(crate) fn render_with(
    scene: &Scene,
    resolution: GridResolution,
    scale: RenderScale,
) -> RenderedImage {
    static REQUEST_SENDER: LazyLock<mpsc::Sender<RenderRequest>> = LazyLock::new(|| {
        let (sender, requests) = mpsc::channel();
        thread::spawn(|| run_render_thread(requests));
        sender
    });
    let (reply, receiver) = mpsc::channel();
    REQUEST_SENDER
        .send(RenderRequest { scene: scene.clone(), resolution, scale, reply })
        .expect("the render thread is running");
    receiver.recv().expect("the render thread replies to every request")
}

struct RenderRequest {
    scene: Scene,
    resolution: GridResolution,
    scale: RenderScale,
    reply: mpsc::Sender<RenderedImage>,
}

/// Serves all tests from one thread: an App is not `Send`, and compiling the shader takes longer
/// than rendering every image.
fn run_render_thread(requests: mpsc::Receiver<RenderRequest>) {
    let mut app = App::new();
    app.add_plugins((offscreen::plugins().disable::<TerminalCtrlCHandlerPlugin>(), TracerPlugin));
    let target = offscreen::create_target(app.world_mut(), IMAGE_SIZE);
    app.world_mut().spawn((Camera2d, TracerView, RenderTarget::from(target.clone())));
    for RenderRequest { scene, resolution, scale, reply } in requests {
        app.insert_resource(scene.clone()).insert_resource(resolution).insert_resource(scale);
        let image = offscreen::capture_frame(&mut app, &target).expect("the shader compiles");
        let bytes = image.data.expect("a screenshot has data");
        let pixels = bytes
            .chunks(4)
            .map(|rgba| IVec3::new(rgba[0].into(), rgba[1].into(), rgba[2].into()))
            .collect();
        let object_count = app.world().resource::<TracedObjectCount>().0;
        reply
            .send(RenderedImage { scene, pixels, object_count })
            .expect("the requesting test is waiting for the reply");
    }
}

pub(crate) struct RenderedImage {
    scene: Scene,
    /// sRGB channels from 0 to 255, in row-major order.
    pub(crate) pixels: Vec<IVec3>,
    pub(crate) object_count: usize,
}

impl RenderedImage {
    /// Returns the pixel to which the world point (`x`, `y`, `z`) projects.
    pub(crate) fn get_pixel(&self, x: f32, y: f32, z: f32) -> IVec3 {
        let position = self
            .scene
            .project(Vec3::new(x, y, z), IMAGE_SIZE.as_vec2())
            .expect("the point is in front of the camera");
        assert!(
            position.cmpge(Vec2::ZERO).all() && position.cmplt(IMAGE_SIZE.as_vec2()).all(),
            "({x}, {y}, {z}) projects to {position}, outside {IMAGE_SIZE}"
        );
        self.pixels[position.y as usize * IMAGE_SIZE.x as usize + position.x as usize]
    }

    /// Counts the pixels that differ from `other` by more than `tolerance` in any channel.
    pub(crate) fn count_differing_pixels(&self, other: &Self, tolerance: i32) -> usize {
        self.pixels
            .iter()
            .zip(&other.pixels)
            .filter(|&(&a, &b)| (a - b).abs().max_element() > tolerance)
            .count()
    }

    /// Asserts that the result of [`Self::count_differing_pixels`] is within `expected`.
    #[track_caller]
    pub(crate) fn assert_difference(
        &self,
        other: &Self,
        tolerance: i32,
        expected: impl RangeBounds<usize> + Debug,
    ) {
        let count = self.count_differing_pixels(other, tolerance);
        assert!(
            expected.contains(&count),
            "expected {expected:?} pixels to differ by over {tolerance}, got {count}"
        );
    }
}

#[track_caller]
pub(crate) fn assert_greater<T: PartialOrd + Debug>(actual: T, threshold: T) {
    assert!(actual > threshold, "expected a value greater than {threshold:?}, got {actual:?}");
}

/// Returns the red channel minus the larger of the other two.
pub(crate) fn get_redness(pixel: IVec3) -> i32 {
    pixel.x - pixel.y.max(pixel.z)
}

/// The mean of the channels.
pub(crate) fn get_brightness(pixel: IVec3) -> i32 {
    pixel.element_sum() / 3
}
