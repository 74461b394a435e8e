//! Prediction and interpolation on a network with a 150 ms round trip, 30 ms of jitter and 5% loss.

use bevy_ecs::prelude::*;
use bevy_math::Vec2;
use rand::RngExt;
use thoughts_common::{
    input::Input,
    player::{PlayerId, Position},
    thoughts::{Shape, walk::WALK_SPEED},
};
use thoughts_harness::{Conditions, FRAME_DURATION, Lan, for_each_seed, messages};
use thoughts_net::{NetworkStats, Pose};
use thoughts_server::bots::Bot;

use crate::assert_near;

/// The distance that a player at full speed moves in one frame, in world units.
const FRAME_DISTANCE: f32 = WALK_SPEED * FRAME_DURATION.as_secs_f32();

/// Returns a direction in which a player at `position` can walk for three seconds.
fn choose_inward_direction(position: Vec2) -> Vec2 {
    Vec2::new(-position.x.signum(), 0.0)
}

/// Returns the distance that client 0 draws player `id` moving in each of `frame_count` frames.
fn measure_frame_distances(
    lan: &mut Lan,
    id: &str,
    frame_count: usize,
    mut before_frame: impl FnMut(),
) -> Vec<f32> {
    let mut positions = Vec::new();
    for _ in 0..=frame_count {
        before_frame();
        lan.frames(1);
        positions.push(lan.desktops[0].get_all::<Pose>()[id].position);
    }
    positions.windows(2).map(|pair| pair[0].distance(pair[1])).collect()
}

#[track_caller]
fn assert_all_below(distances: &[f32], limit: f32) {
    assert!(
        distances.iter().all(|&distance| distance < limit),
        "expected every frame to move less than {limit}, got {distances:?}"
    );
}

#[track_caller]
fn assert_all_above(distances: &[f32], limit: f32) {
    assert!(
        distances.iter().all(|&distance| distance > limit),
        "expected every frame to move more than {limit}, got {distances:?}"
    );
}

#[test]
fn input_is_predicted_in_the_next_frame_without_correction() {
    for_each_seed(8, |rng| {
        let mut lan = Lan::new(Conditions::BAD, rng.random(), |_| ());
        let direction = choose_inward_direction(lan.join().position());
        let id = lan.desktops[0].id();
        lan.frames(rng.random_range(0..4));

        let start = lan.desktops[0].position();
        lan.desktops[0].input_mut().stick = direction;
        lan.frames(1);
        assert_near(lan.desktops[0].position(), start + direction * FRAME_DISTANCE, 0.01);
        let distances = measure_frame_distances(&mut lan, &id, 120, || ());
        assert_all_above(&distances, FRAME_DISTANCE - 0.01);
        assert_all_below(&distances, FRAME_DISTANCE + 0.01);

        lan.desktops[0].input_mut().stick = Vec2::ZERO;
        assert_all_below(&measure_frame_distances(&mut lan, &id, 60, || ()), 0.01);
    });
}

#[test]
fn shape_change_is_predicted_and_replicated() {
    let mut lan = Lan::new(Conditions::BAD, 1, |_| ());
    lan.join();
    let id = lan.join().id();

    for shape in [Shape::Cube, Shape::Pyramid, Shape::Sphere] {
        lan.desktops[1].input_mut().action = true;
        for _ in 0..60 {
            lan.frames(1);
            assert_eq!(lan.desktops[1].get_local(), Some(shape));
        }
        assert_eq!(lan.desktops[0].get_all::<Shape>()[&id], shape);
    }
}

#[test]
fn player_reporting_at_20_hz_is_interpolated_smoothly() {
    for_each_seed(8, |rng| {
        let mut lan = Lan::new(Conditions::BAD, rng.random(), |_| ());
        lan.join();
        let page = lan.server.join([-45.0, 0.0]);
        lan.frames(60);

        let mut frame = 0;
        let distances = measure_frame_distances(&mut lan, &page.id(), 300, || {
            frame += 1;
            if frame % 3 == 0 {
                page.send(messages::position([
                    f64::from(frame as f32 * FRAME_DISTANCE) - 45.0,
                    0.0,
                ]));
            }
        });

        let errors: Vec<_> = distances[40..]
            .iter()
            .map(|distance| (distance / FRAME_DISTANCE - 1.0).abs())
            .collect();
        let max_error = errors.iter().copied().fold(0.0, f32::max);
        assert!(max_error < 0.5, "expected a relative speed error below 0.5, got {max_error}");
        let smooth_count = errors.iter().filter(|&&error| error < 0.1).count();
        assert!(
            smooth_count > 200,
            "expected over 200 of 260 frames within 10% of the speed, got {smooth_count}"
        );
    });
}

#[test]
fn remote_udp_player_is_interpolated_without_jumps_or_stops() {
    for_each_seed(8, |rng| {
        let mut lan = Lan::new(Conditions::BAD, rng.random(), |_| ());
        lan.join();
        let direction = choose_inward_direction(lan.join().position());
        let id = lan.desktops[1].id();
        lan.frames(120);

        lan.desktops[1].input_mut().stick = direction;
        let distances = measure_frame_distances(&mut lan, &id, 180, || ());

        assert_all_below(&distances, 1.5 * FRAME_DISTANCE);
        assert_all_above(&distances[40..], 0.4 * FRAME_DISTANCE);
    });
}

#[test]
fn server_correction_is_smoothed() {
    let mut lan = Lan::new(Conditions::BAD, 1, |_| ());
    let (start, id) = (lan.join().position(), lan.desktops[0].id());

    let world = lan.server.app.world_mut();
    world.query::<&mut Position>().single_mut(world).unwrap().0.x += 2.0;
    let distances = measure_frame_distances(&mut lan, &id, 90, || ());

    assert_all_below(&distances, 0.35);
    assert_near(lan.desktops[0].position(), start + Vec2::X * 2.0, 0.001);
}

#[test]
fn clients_converge_on_server_state_after_churn() {
    for_each_seed(4, |rng| {
        let mut lan = Lan::new(Conditions::BAD, rng.random(), |config| config.bots = 40);
        let mut pages = Vec::new();
        for iteration in 0..60 {
            if iteration % 20 == 0 {
                lan.join();
            }
            for desktop in &mut lan.desktops {
                desktop.input_mut().stick = Vec2::from_angle(rng.random_range(0.0..6.3));
                desktop.input_mut().action = rng.random();
            }
            pages.push(lan.server.join([rng.random_range(-50.0..50.0), 0.0]));
            if rng.random_bool(0.8) {
                pages.swap_remove(rng.random_range(0..pages.len())).disconnect();
            }
            lan.frames(rng.random_range(0..8));
        }
        for desktop in &mut lan.desktops {
            desktop.input_mut().stick = Vec2::ZERO;
        }
        let world = lan.server.app.world_mut();
        for bot in world.query_filtered::<Entity, With<Bot>>().iter(world).collect::<Vec<_>>() {
            world.entity_mut(bot).remove::<Input>().insert(Position(Vec2::ONE));
        }
        lan.frames(180);

        let world = lan.server.app.world_mut();
        let mut players = world.query::<(&PlayerId, &Position, &Shape)>();
        for desktop in &mut lan.desktops {
            let (poses, shapes) = (desktop.get_all::<Pose>(), desktop.get_all::<Shape>());
            assert_eq!(poses.len(), players.iter(world).len());
            for (id, position, shape) in players.iter(world) {
                assert_near(poses[&id.to_string()].position, position.0, 0.02);
                assert_eq!(shapes[&id.to_string()], *shape);
            }
        }
    });
}

#[test]
fn new_client_receives_a_room_larger_than_one_tick_of_snapshots() {
    let mut lan =
        Lan::new(Conditions::BAD, 1, |config| (config.bots, config.view_size) = (1000, 0));
    lan.join();

    lan.frames(90);
    let before = lan.desktops[0].get_all::<Position>();
    lan.frames(30);
    let after = lan.desktops[0].get_all::<Position>();

    assert_eq!(before.len(), 1001);
    assert_eq!(before.iter().filter(|&(id, position)| after[id] != *position).count(), 1000);
    let stats = lan.desktops[0].0.world().resource::<NetworkStats>();
    assert_eq!(stats.population, 1001);
    let round_trip = stats.round_trip.as_millis();
    assert!((140..220).contains(&round_trip), "expected an RTT in 140..220 ms, got {round_trip}");
}

#[test]
fn moving_player_costs_at_most_four_bytes_per_tick_and_idle_player_none() {
    let measure_bytes_per_tick = |lan: &mut Lan| {
        lan.frames(60);
        let before = lan.network.bytes_sent_to(lan.client_sockets[0].address);
        lan.frames(60);
        (lan.network.bytes_sent_to(lan.client_sockets[0].address) - before) / 30
    };
    let mut moving = Lan::new(Conditions::default(), 1, |config| config.bots = 200);
    moving.join();
    let mut idle = Lan::new(Conditions::default(), 1, |_| ());
    idle.join();
    let _pages: Vec<_> = (0..200).map(|_| idle.server.join([0.0, 0.0])).collect();

    let moving_bytes = measure_bytes_per_tick(&mut moving);
    assert!(moving_bytes <= 4 * 200, "expected at most 800 bytes per tick, got {moving_bytes}");
    let idle_bytes = measure_bytes_per_tick(&mut idle);
    assert!(idle_bytes < 60, "expected under 60 bytes per tick, got {idle_bytes}");
}

#[test]
fn connection_survives_minutes_of_heavy_reordering() {
    let reordering = Conditions { jitter: Conditions::BAD.round_trip, ..Conditions::BAD };
    let mut lan = Lan::new(reordering, 1, |_| ());
    let id = lan.join().id();

    for _ in 0..4000 {
        lan.run_frame(2 * FRAME_DURATION);
    }

    assert_eq!(lan.desktops[0].id(), id);
}
