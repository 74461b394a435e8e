//! Clouds, lightning and the clock.

use bevy::prelude::*;
use thoughts_common::thoughts::Shape;
use thoughts_tracer::{Scene, host::CLOCK_PERIOD};

use crate::fixture::*;

/// Time of peak brightness of the first lightning strike, in seconds.
const STRIKE_TIME: f64 = 28.45;

fn render_at(time: f64, has_lightning: bool) -> RenderedImage {
    render(&Scene {
        time,
        has_lightning,
        ..create_scene([create_solid(Shape::Sphere, APEX_PHASE)])
    })
}

#[test]
fn lightning_illuminates_floor_and_solids() {
    let (stormy, calm) = (render_at(STRIKE_TIME, true), render_at(STRIKE_TIME, false));
    // Samples several tiles, because a single one may reflect a bright gap in the clouds.
    let sample_floor = |image: &RenderedImage| {
        [-3.0, -1.0, 1.0, 3.0].map(|x| get_brightness(image.get_pixel(x, 0.0, 1.0)))
    };
    let (lit, unlit) = (sample_floor(&stormy), sample_floor(&calm));
    assert!(
        lit.iter().zip(unlit).all(|(&lit, unlit)| lit > unlit),
        "expected {lit:?} > {unlit:?} on every tile"
    );
    assert_greater(lit.iter().sum(), unlit.iter().sum::<i32>() + 4 * 10);
    assert_greater(stormy.get_pixel(0.7, 1.5, 0.7).x, calm.get_pixel(0.7, 1.5, 0.7).x + 10);
}

#[test]
fn bolt_is_visible_only_with_lightning_enabled() {
    let count_white_sky_pixels = |has_lightning| {
        let image = render(&Scene { time: STRIKE_TIME, has_lightning, ..default() });
        image.pixels[..(IMAGE_SIZE.x * IMAGE_SIZE.y / 6) as usize]
            .iter()
            .filter(|pixel| pixel.min_element() > 235)
            .count()
    };
    assert_greater(count_white_sky_pixels(true), 10);
    assert_eq!(count_white_sky_pixels(false), 0);
}

#[test]
fn lightning_setting_has_no_effect_between_strikes() {
    assert_eq!(
        render_at(STRIKE_TIME + 1.0, true)
            .count_differing_pixels(&render_at(STRIKE_TIME + 1.0, false), 0),
        0
    );
}

#[test]
fn clouds_move_over_time() {
    let later = render(&Scene { time: 5.0, ..default() });
    later.assert_difference(&render(&Scene::default()), 8, 501..);
}

#[test]
fn image_loses_no_precision_after_a_month() {
    let month = (30.0 * 86_400.0 / CLOCK_PERIOD).ceil() * CLOCK_PERIOD;
    assert_eq!(render_at(month + 0.3, true).count_differing_pixels(&render_at(0.3, true), 1), 0);
}

#[test]
fn clock_wraps_without_discontinuity() {
    render_at(CLOCK_PERIOD - 0.001, true).assert_difference(
        &render_at(CLOCK_PERIOD + 0.001, true),
        4,
        ..10,
    );
}
