//! The uniform grid: equivalence to brute force, capacity and density limits.

use bevy::prelude::*;
use rand::{RngExt, SeedableRng, rngs::StdRng};
use thoughts_common::thoughts::{BOUNDARY, Shape};
use thoughts_tracer::{
    GridResolution, RenderScale, Scene,
    host::{
        DEFAULT_GRID_RESOLUTION, MAX_CELL_ENTRIES, MAX_DENSITY_CELL_ENTRIES, Solid, UniformGrid,
    },
};

use crate::fixture::*;

/// Returns `count` seeded random solids within `spread` of `center` along each axis.
fn create_random_solids(count: usize, center: Vec2, spread: f32) -> Vec<Solid> {
    let mut rng = StdRng::seed_from_u64(7);
    let mut create_next = |shape| Solid {
        position: center + spread * (2.0 * Vec2::from_array(rng.random()) - 1.0),
        color: rng.random(),
        ..create_solid(shape, rng.random())
    };
    Shape::ALL.into_iter().cycle().take(count).map(&mut create_next).collect()
}

#[test]
fn grid_traversal_matches_brute_force() {
    let corner = Vec2::splat(BOUNDARY - 10.0);
    let scenes = [
        create_scene(create_random_solids(60, Vec2::ZERO, 12.0)),
        Scene {
            eye: Vec3::new(55.0, 2.0, 56.0),
            focus: Vec3::new(48.0, 1.0, 48.0),
            ..create_scene(create_random_solids(40, corner, 10.0))
        },
        Scene {
            eye: Vec3::new(0.0, 15.0, 0.0),
            ..create_scene(create_random_solids(40, Vec2::ZERO, 8.0))
        },
    ];
    for scene in scenes {
        let (gridded, brute_force) =
            (render(&scene), render_with(&scene, GridResolution(1), RenderScale::default()));
        assert_eq!([gridded.object_count, brute_force.object_count], [scene.solids.len(); 2]);
        gridded.assert_difference(&render(&Scene { solids: Vec::new(), ..scene }), 8, 5_001..);
        // Where two faces are coplanar, the order of the intersection tests decides which is hit.
        gridded.assert_difference(&brute_force, 1, ..=4);
    }
}

#[test]
fn solid_after_ten_thousand_others_is_rendered() {
    let mut solids = create_random_solids(10_000, Vec2::new(0.0, -10.0), 40.0);
    solids.push(Solid {
        position: Vec2::new(0.0, 40.0),
        ..create_solid(Shape::Sphere, LANDING_PHASE)
    });
    let image = render(&Scene {
        eye: Vec3::new(0.0, 5.0, 47.0),
        focus: Vec3::new(0.0, 1.0, 40.0),
        ..create_scene(solids)
    });
    assert_eq!(image.object_count, 10_001);
    assert_greater(get_redness(image.get_pixel(0.0, 1.0, 40.0)), 60);
}

#[test]
fn grid_holds_twenty_thousand_scattered_solids() {
    assert_eq!(
        UniformGrid::from_solids(
            &create_random_solids(20_000, Vec2::ZERO, BOUNDARY),
            DEFAULT_GRID_RESOLUTION
        )
        .object_count,
        20_000
    );
}

#[test]
fn density_limit_drops_coincident_solids_and_keeps_neighbors() {
    let mut solids =
        vec![Solid { color: GREEN, ..create_solid(Shape::Sphere, LANDING_PHASE) }; 10_000];
    solids
        .push(Solid { position: Vec2::new(0.0, 2.0), ..create_solid(Shape::Cube, LANDING_PHASE) });
    let image = render(&create_scene(solids));
    assert_eq!(image.object_count, usize::from(MAX_DENSITY_CELL_ENTRIES) + 1);
    assert_greater(get_redness(image.get_pixel(0.0, 1.0, 2.0)), 60);
}

#[test]
fn cell_entry_count_is_limited() {
    assert_eq!(
        UniformGrid::from_solids(&create_random_solids(1_000, Vec2::ZERO, BOUNDARY), 1)
            .object_count,
        usize::from(MAX_CELL_ENTRIES)
    );
}

#[test]
fn invisible_and_out_of_bounds_solids_are_omitted() {
    let sphere = create_solid(Shape::Sphere, LANDING_PHASE);
    let out_of_bounds = [Vec2::NAN, Vec2::INFINITY, Vec2::new(0.0, -60.0)]
        .map(|position| Solid { position, ..sphere });
    assert_eq!(UniformGrid::from_solids(&out_of_bounds, DEFAULT_GRID_RESOLUTION).object_count, 0);
    assert_eq!(
        UniformGrid::from_solids(&[Solid { presence: 0.0, ..sphere }], DEFAULT_GRID_RESOLUTION)
            .object_count,
        0
    );
    assert_eq!(
        UniformGrid::from_solids(
            &[Solid { position: Vec2::splat(BOUNDARY), ..sphere }],
            DEFAULT_GRID_RESOLUTION
        )
        .object_count,
        1
    );
}
