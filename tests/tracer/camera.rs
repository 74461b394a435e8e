//! The camera and the render scale.

use bevy::prelude::*;
use thoughts_common::thoughts::Shape;
use thoughts_tracer::{GridResolution, RenderScale, Scene};

use crate::fixture::*;

#[test]
fn default_camera_shows_horizon_above_focus() {
    let (scene, viewport) = (Scene::default(), Vec2::new(1600.0, 900.0));
    let focus = scene.project(scene.focus, viewport).unwrap() / viewport;
    let horizon = scene.project(Vec3::new(0.0, 0.0, -1e5), viewport).unwrap() / viewport;
    assert!(
        (focus.x - 0.5).abs() < 1e-4 && (0.5..0.8).contains(&focus.y),
        "expected the focus at x = 0.5 and y in 0.5..0.8, got {focus}"
    );
    assert!(
        (0.15..0.4).contains(&horizon.y),
        "expected the horizon at y in 0.15..0.4, got {horizon}"
    );
}

#[test]
fn point_behind_camera_does_not_project() {
    assert_eq!(Scene::default().project(Vec3::new(0.0, 5.0, 20.0), IMAGE_SIZE.as_vec2()), None);
}

#[test]
fn half_render_scale_fills_view_with_blurrier_image() {
    let scene = create_scene([create_solid(Shape::Pyramid, APEX_PHASE)]);
    let (full, half) =
        (render(&scene), render_with(&scene, GridResolution::default(), RenderScale(0.5)));
    half.assert_difference(&full, 4, 501..);
    half.assert_difference(&full, 40, ..full.pixels.len() / 50);
}
