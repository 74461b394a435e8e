//! The server applies one input per tick, regardless of the client's frame rate or send rate.

use std::{collections::BTreeSet, time::Duration};

use bevy_math::Vec2;
use thoughts_common::{
    input::Input,
    player::Position,
    thoughts::{BOUNDARY, walk::walk},
};
use thoughts_harness::{Conditions, Lan, RawClient, TestServer};
use thoughts_net::ConnectionStatus;
use thoughts_protocol::{
    tick::TICK_DURATION,
    udp::input_packet::{InputPacket, MAX_INPUTS},
};
use thoughts_server::config::Config;

fn move_player_to_origin(lan: &mut Lan) {
    let world = lan.server.app.world_mut();
    world.query::<&mut Position>().single_mut(world).unwrap().0 = Vec2::ZERO;
}

fn get_distance_from_origin(lan: &mut Lan) -> f32 {
    let world = lan.server.app.world_mut();
    world.query::<&Position>().single(world).unwrap().0.length()
}

#[test]
fn distance_walked_is_equal_at_30_60_and_240_hz() {
    for frame_rate in [30, 60, 240] {
        let mut lan = Lan::new(Conditions::default(), 1, |_| ());
        lan.join();
        move_player_to_origin(&mut lan);

        lan.desktops[0].input_mut().stick = Vec2::X;
        for _ in 0..2 * frame_rate {
            lan.run_frame(Duration::from_secs(1) / frame_rate);
        }
        lan.desktops[0].input_mut().stick = Vec2::ZERO;
        lan.frames(30);

        let distance = get_distance_from_origin(&mut lan);
        assert!(
            (distance - 24.0).abs() < 0.01,
            "expected 24 units at {frame_rate} Hz, got {distance}"
        );
        assert_eq!(lan.desktops[0].status(), ConnectionStatus::Playing);
    }
}

#[test]
fn excess_inputs_neither_increase_speed_nor_disconnect() {
    let mut lan = Lan::new(Conditions::default(), 1, |_| ());
    let mut client = RawClient::connect(&mut lan, "thoughts");
    move_player_to_origin(&mut lan);

    let inputs = vec![Input::new(Vec2::ONE, false); MAX_INPUTS];
    for packet_number in 1..=150 {
        let input_count = packet_number * MAX_INPUTS as u64;
        client.send_input(&InputPacket {
            input_count,
            inputs: inputs.clone(),
            ..InputPacket::default()
        });
        if packet_number % 5 == 0 {
            lan.run_frame(TICK_DURATION);
        }
    }
    let distance = get_distance_from_origin(&mut lan);
    assert!((distance - 12.0).abs() < 0.01, "expected 12 units in one second, got {distance}");

    lan.frames(120);
    // The input buffer holds at most 8 inputs, each of which moves 0.4 units.
    let (distance, limit) = (get_distance_from_origin(&mut lan), 12.0 + 8.0 * 0.4);
    assert!(distance < limit, "expected under {limit} units, got {distance}");
}

#[test]
fn player_stops_at_the_boundary_and_ignores_a_nan_stick() {
    let corner = Vec2::splat(BOUNDARY);
    assert_eq!(walk(corner - 0.1, Input::new(Vec2::INFINITY, false)), corner);
    assert_eq!(walk(Vec2::ONE, Input::new(Vec2::NAN, false)), Vec2::ONE);
}

#[test]
fn bots_wander_and_change_shape() {
    let config = Config { bots: 10, seed: Some(1), ..Config::default() };
    let mut server = TestServer::with_app(thoughts_server::new_app(config));
    let spectator = server.watch();
    let initial_page = spectator.page().clone();

    server.steps(300);

    assert_eq!(initial_page.others.len(), 10);
    for id in initial_page.others.keys() {
        assert_ne!(
            spectator.page().position_of(id),
            initial_page.position_of(id),
            "bot {id} did not move"
        );
    }
    let types: BTreeSet<_> = spectator
        .received()
        .iter()
        .filter_map(|message| message["type"].as_str().map(String::from))
        .collect();
    assert!(types.contains("shape_update"), "expected a shape_update, got the types {types:?}");
}
