//! Each shape's silhouette and bounce animation.

use bevy::prelude::*;
use thoughts_common::thoughts::Shape;
use thoughts_tracer::{
    Scene,
    host::{BOUNCE_PERIOD, Solid},
};

use crate::fixture::*;

/// Returns a horizontal view facing away from the sunset, so that only the solid is red.
fn create_side_view(solid: Solid) -> Scene {
    Scene {
        eye: Vec3::new(-8.0, 1.0, 0.0),
        focus: Vec3::new(0.0, -0.9, 0.0),
        ..create_scene([solid])
    }
}

/// Asserts the silhouette's width for each `(height, width)` in `expected`, in world units.
#[track_caller]
fn assert_widths(solid: Solid, expected: &[(f32, f32)]) {
    let image = render(&create_side_view(solid));
    for &(height, width) in expected {
        let covered = (-150..150)
            .filter(|&z| get_redness(image.get_pixel(0.0, height, z as f32 / 100.0)) > 20)
            .count();
        let measured = covered as f32 / 100.0;
        assert!(
            (measured - width).abs() < 0.16,
            "expected width {width} at height {height}, got {measured}"
        );
    }
}

#[test]
fn sphere_silhouette_is_circular() {
    assert_widths(
        create_solid(Shape::Sphere, LANDING_PHASE),
        &[(0.4, 1.6), (1.0, 2.0), (1.6, 1.6), (2.1, 0.0)],
    );
}

#[test]
fn cube_silhouette_is_square() {
    assert_widths(
        create_solid(Shape::Cube, LANDING_PHASE),
        &[(0.2, 1.9), (1.0, 1.9), (1.7, 1.9), (1.95, 0.0)],
    );
}

#[test]
fn pyramid_silhouette_narrows_to_apex() {
    let widths = [(0.3, 1.8), (1.0, 1.05), (1.5, 0.5), (2.1, 0.0), (2.8, 0.0)];
    assert_widths(create_solid(Shape::Pyramid, LANDING_PHASE), &widths);
}

#[test]
fn bounce_height_is_one_unit() {
    assert_widths(
        create_solid(Shape::Sphere, APEX_PHASE),
        &[(0.9, 0.0), (2.0, 2.0), (2.6, 1.6), (3.15, 0.0)],
    );
}

#[test]
fn solid_is_squashed_on_landing() {
    assert_widths(create_solid(Shape::Sphere, SQUASHED_PHASE), &[(0.76, 2.25), (1.65, 0.0)]);
}

#[test]
fn solid_scales_with_presence() {
    assert_widths(
        Solid { presence: 0.5, ..create_solid(Shape::Sphere, LANDING_PHASE) },
        &[(0.5, 1.0), (1.1, 0.0)],
    );
}

#[test]
fn time_advances_bounce_phase() {
    let resting = create_side_view(create_solid(Shape::Sphere, LANDING_PHASE));
    let is_up = |bounces: f64| {
        let image = render(&Scene { time: bounces * BOUNCE_PERIOD, ..resting.clone() });
        get_redness(image.get_pixel(0.0, 2.7, 0.0)) > 20
    };
    assert_eq!([0.6, 1.0, 1.6].map(is_up), [true, false, true]);
}

#[test]
fn silhouette_is_antialiased() {
    let image = render(&create_side_view(create_solid(Shape::Pyramid, LANDING_PHASE)));
    let face = get_redness(image.get_pixel(0.0, 1.0, 0.0));
    let sky_rows = &image.pixels[..(IMAGE_SIZE.x * (IMAGE_SIZE.y / 2 - 2)) as usize];
    let blended =
        sky_rows.iter().filter(|&&pixel| (0..face / 2).contains(&get_redness(pixel))).count();
    assert!(blended >= 4, "expected at least 4 partly covered pixels, got {blended}");
}
