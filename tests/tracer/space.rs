//! Ships, pellets, shots and black holes.

use bevy::prelude::*;
use thoughts_tracer::{
    GridResolution, RenderScale, Scene,
    host::{BlackHoleInstance, FLIGHT_PLANE_HEIGHT, SpaceObject, SpaceObjectKind, SpaceScene},
};

use crate::fixture::*;

const BLACK_HOLE: BlackHoleInstance = BlackHoleInstance { position: Vec2::ZERO, radius: 1.25 };

fn create_ship(heading: f32) -> SpaceObject {
    let kind = SpaceObjectKind::Ship;
    SpaceObject {
        position: Vec2::ZERO,
        heading,
        radius: 2.0,
        color: RED,
        kind,
        is_local_player: false,
    }
}

/// Returns an overhead view of `center`, with a vertical half-extent of about 5 world units.
fn create_space_scene(
    center: Vec2,
    objects: &[SpaceObject],
    black_holes: &[BlackHoleInstance],
) -> Scene {
    let bounds = Rect::from_center_half_size(Vec2::ZERO, Vec2::splat(1000.0));
    let focus = Vec3::new(center.x, FLIGHT_PLANE_HEIGHT, center.y);
    let space =
        Some(SpaceScene { bounds, objects: objects.into(), black_holes: black_holes.into() });
    Scene { eye: focus + Vec3::new(0.0, 16.0, 4.0), focus, space, ..default() }
}

fn render_space(objects: &[SpaceObject], black_holes: &[BlackHoleInstance]) -> RenderedImage {
    render(&create_space_scene(Vec2::ZERO, objects, black_holes))
}

fn get_plane_pixel(image: &RenderedImage, position: Vec2) -> IVec3 {
    image.get_pixel(position.x, FLIGHT_PLANE_HEIGHT, position.y)
}

#[test]
fn ship_points_along_heading() {
    for heading in [0.0, 1.0, 2.5, -2.0] {
        let image = render_space(&[create_ship(heading)], &[]);

        let is_hull = |x, z| {
            get_redness(get_plane_pixel(&image, Vec2::from_angle(heading).rotate(Vec2::new(x, z))))
                > 90
        };
        assert!(
            is_hull(1.3, 0.0) && is_hull(-0.8, 0.8) && is_hull(-0.8, -0.8),
            "expected hull at the nose and wing tips for heading {heading}"
        );
        assert!(
            !is_hull(-1.3, 0.0) && !is_hull(0.8, 0.9) && !is_hull(0.8, -0.9),
            "expected no hull behind the ship or beside the nose for heading {heading}"
        );
    }
}

#[test]
fn shield_and_local_player_ring_are_visible() {
    let plain = render_space(&[create_ship(0.0)], &[]);
    for marked in [
        SpaceObject { kind: SpaceObjectKind::ShieldedShip, ..create_ship(0.0) },
        SpaceObject { is_local_player: true, ..create_ship(0.0) },
    ] {
        println!("{marked:?}");
        render_space(&[marked], &[]).assert_difference(&plain, 60, 101..);
    }
}

#[test]
fn pellets_and_shots_are_emissive() {
    for kind in [SpaceObjectKind::Pellet, SpaceObjectKind::Shot] {
        let image = render_space(&[SpaceObject { kind, radius: 0.15, ..create_ship(0.0) }], &[]);

        let red = get_plane_pixel(&image, Vec2::ZERO).x;
        assert!(red > 180, "{kind:?}: expected red > 180, got {red}");
    }
}

#[test]
fn black_hole_has_dark_core_and_bright_ring() {
    let image = render_space(&[], &[BLACK_HOLE]);

    let core_brightness = get_brightness(get_plane_pixel(&image, Vec2::ZERO));
    assert!(core_brightness < 4, "expected core brightness < 4, got {core_brightness}");
    for side in [Vec2::X, Vec2::NEG_X, Vec2::Y, Vec2::NEG_Y] {
        let red = get_plane_pixel(&image, side * 1.5).x;
        assert!(red > 150, "side {side}: expected red > 150, got {red}");
    }
}

#[test]
fn lensing_displaces_nearby_object_outwards() {
    let pellet = SpaceObject {
        position: Vec2::X * 3.0,
        radius: 0.3,
        color: GREEN,
        kind: SpaceObjectKind::Pellet,
        ..create_ship(0.0)
    };
    let measure_apparent_x = |black_holes: &[BlackHoleInstance]| {
        let image = render_space(&[pellet], black_holes);
        let is_green = |&x: &f32| {
            let pixel = get_plane_pixel(&image, Vec2::X * x);
            pixel.y > 170 && pixel.y > pixel.x + 40
        };
        let green_positions: Vec<_> =
            (200..450).map(|step| step as f32 / 100.0).filter(is_green).collect();
        green_positions.iter().sum::<f32>() / green_positions.len() as f32
    };

    let (straight, bent) = (measure_apparent_x(&[]), measure_apparent_x(&[BLACK_HOLE]));

    assert!(
        (straight - 3.0).abs() < 0.08 && bent > straight + 0.1,
        "expected x = 3 without lensing and over 0.1 more with it, got {straight} and {bent}"
    );
}

#[test]
fn lensing_distorts_background_only_within_range() {
    let empty = render_space(&[], &[]);
    let render_hole_at =
        |x| render_space(&[], &[BlackHoleInstance { position: Vec2::X * x, ..BLACK_HOLE }]);

    // The accretion disk is out of view in both images.
    render_hole_at(14.5).assert_difference(&empty, 6, 51..);
    assert_eq!(render_hole_at(30.0).count_differing_pixels(&empty, 1), 0);
}

#[test]
fn grid_follows_camera_to_corner_of_largest_arena() {
    let corner = Vec2::splat(990.0);
    let objects = [create_ship(0.0), SpaceObject { position: corner, ..create_ship(0.0) }];

    let image = render(&create_space_scene(corner, &objects, &[]));

    assert_eq!(image.object_count, 1);
    assert_greater(get_redness(get_plane_pixel(&image, corner + Vec2::X * 1.3)), 90);
}

#[test]
fn grid_traversal_matches_brute_force() {
    let get_position = |n: f32| Vec2::from_angle(n * 2.4) * (2.0 + n / 5.0);
    let ships = (0..24u8).map(f32::from).map(|n| SpaceObject {
        position: get_position(n),
        radius: 0.6,
        ..create_ship(n)
    });
    let scene = create_space_scene(Vec2::ZERO, &ships.collect::<Vec<_>>(), &[BLACK_HOLE]);

    let brute_force = render_with(&scene, GridResolution(1), RenderScale::default());

    render(&scene).assert_difference(&brute_force, 8, ..10);
}
