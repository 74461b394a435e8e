//! Shadows, reflections and the floor.

use bevy::prelude::*;
use thoughts_common::thoughts::{BOUNDARY, Shape};
use thoughts_tracer::{Scene, host::Solid};

use crate::fixture::*;

#[test]
fn each_shape_casts_shadow_away_from_sun() {
    let empty = render(&create_scene([]));
    for shape in Shape::ALL {
        let image = render(&create_scene([create_solid(shape, APEX_PHASE)]));
        let dimming = |x, z| {
            get_brightness(empty.get_pixel(x, 0.0, z)) - get_brightness(image.get_pixel(x, 0.0, z))
        };
        assert!(
            dimming(2.4, -0.5) > 30,
            "{shape:?}: expected dimming > 30, got {}",
            dimming(2.4, -0.5)
        );
        assert_eq!(dimming(-2.4, 0.5), 0);
    }
}

#[test]
fn floor_reflects_solid() {
    let empty = Scene { eye: Vec3::new(-8.0, 3.0, 1.0), focus: Vec3::NEG_Y, ..default() };
    let red = Scene { solids: vec![create_solid(Shape::Cube, APEX_PHASE)], ..empty.clone() };
    let [empty, red] =
        [empty, red].map(|scene| get_redness(render(&scene).get_pixel(-0.86, -1.9, 0.0)));
    assert_greater(red, empty + 40);
}

#[test]
fn solid_reflects_solid_behind_camera() {
    let mirror = Scene {
        eye: Vec3::new(4.0, 1.0, 0.0),
        ..create_scene([create_solid(Shape::Cube, LANDING_PHASE)])
    };
    let mut both = mirror.clone();
    both.solids.push(Solid {
        position: Vec2::new(6.0, 0.0),
        color: GREEN,
        ..create_solid(Shape::Cube, LANDING_PHASE)
    });
    let get_green = |scene| render(scene).get_pixel(0.86, 1.05, 0.0).y;
    assert_greater(get_green(&both), get_green(&mirror) + 30);
}

#[test]
fn distant_floor_does_not_alias() {
    let render_from = |x| {
        render(&Scene { eye: Vec3::new(x, 3.0, 45.0), focus: Vec3::new(x, 1.0, 38.0), ..default() })
    };
    let (before, after) = (render_from(0.0), render_from(0.3));
    for (x, z) in (-20..20).flat_map(|x| (-40..-10).map(move |z| (x as f32, z as f32))) {
        let change = get_brightness(before.get_pixel(x, 0.0, z))
            - get_brightness(after.get_pixel(x + 0.3, 0.0, z));
        assert!(change.abs() < 10, "expected a change under 10 at ({x}, {z}), got {change}");
    }
}

#[test]
fn boundary_is_emissive() {
    let focus = Vec3::new(BOUNDARY, 0.0, 0.0);
    let image = render(&Scene { eye: focus + Vec3::new(0.0, 5.0, 5.0), focus, ..default() });
    let [inside, line, outside] =
        [-3.0, 0.08, 3.0].map(|offset| image.get_pixel(BOUNDARY + offset, 0.0, 0.0).z);
    assert!(
        line > inside + 50 && line > outside + 50,
        "expected line {line} to exceed inside {inside} and outside {outside} by over 50"
    );
}
