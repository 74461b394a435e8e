//! Interest management for a UDP client in a crowded room, on a lossy network.

use std::collections::{BTreeMap, BTreeSet};

use bevy_ecs::prelude::*;
use bevy_math::Vec2;
use rand::{RngExt, seq::IndexedRandom};
use thoughts_common::player::{PlayerId, Position};
use thoughts_engine::OverloadLevel;
use thoughts_harness::{Conditions, FRAME_DURATION, Lan, for_each_seed, messages};
use thoughts_net::{NetworkStats, Pose};
use thoughts_server::{
    bots::Bot,
    connection::{Disconnect, Leaving},
};

use crate::assert_near;

fn list_bots(lan: &mut Lan) -> Vec<Entity> {
    let world = lan.server.app.world_mut();
    world.query_filtered::<Entity, With<Bot>>().iter(world).collect()
}

#[test]
fn view_converges_on_the_nearest_players_despite_packet_loss() {
    for_each_seed(6, |rng| {
        let view_size = *[5, 40, 100].choose(rng).unwrap();
        let mut lan = Lan::new(Conditions::BAD, rng.random(), |config| {
            (config.bots, config.view_size) = (120, view_size);
        });
        let local_id = lan.join().id();
        for _ in 0..25 {
            let leaving_bot = *list_bots(&mut lan).choose(rng).unwrap();
            lan.server.app.world_mut().entity_mut(leaving_bot).insert(Leaving(Disconnect::Left));
            lan.server
                .connect("thoughts", "lobby")
                .send(messages::join([rng.random_range(-50.0..50.0), 0.0]));
            lan.server
                .app
                .insert_resource(*[OverloadLevel::None, OverloadLevel::Slow].choose(rng).unwrap());
            lan.desktops[0].input_mut().stick = Vec2::from_angle(rng.random_range(0.0..6.3));
            let outage = Conditions { loss: 1.0, ..Conditions::BAD };
            lan.network.set_conditions(if rng.random_bool(0.2) { outage } else { Conditions::BAD });
            lan.frames(rng.random_range(1..10));

            let world = lan.desktops[0].0.world_mut();
            let mut poses = world.query::<(&PlayerId, &Pose)>();
            let opaque_players: Vec<_> =
                poses.iter(world).filter(|(_, pose)| pose.presence == 1.0).collect();
            let distinct_ids: BTreeSet<_> = opaque_players.iter().map(|(id, _)| id).collect();
            assert_eq!(
                opaque_players.len(),
                distinct_ids.len(),
                "expected no duplicate id in {opaque_players:?}"
            );
            assert!(
                opaque_players.len() <= view_size + 1,
                "expected at most {} players, got {}",
                view_size + 1,
                opaque_players.len()
            );
        }

        lan.network.set_conditions(Conditions::BAD);
        lan.desktops[0].input_mut().stick = Vec2::ZERO;
        for bot in list_bots(&mut lan) {
            lan.server.app.world_mut().entity_mut(bot).remove_with_requires::<Bot>();
        }
        // Players who have stopped rank as moving for up to 240 frames.
        lan.frames(480);

        let world = lan.server.app.world_mut();
        let mut players = world.query::<(&PlayerId, &Position)>();
        let mut unmatched_positions: BTreeMap<_, _> =
            players.iter(world).map(|(id, position)| (id.to_string(), position.0)).collect();
        let (origin, poses) = (unmatched_positions[&local_id], lan.desktops[0].get_all::<Pose>());
        assert_eq!(poses.len(), view_size + 1);
        assert_eq!(lan.desktops[0].0.world().resource::<NetworkStats>().population, 121);
        for (id, pose) in &poses {
            let Some(position) = unmatched_positions.remove(id) else {
                panic!("the client draws {id}, which is not on the server")
            };
            assert_near(pose.position, position, 0.02);
        }
        let view_radius =
            poses.values().map(|pose| pose.position.distance(origin)).fold(0.0, f32::max);
        for (id, position) in &unmatched_positions {
            let distance = position.distance(origin);
            assert!(
                distance + 2.05 >= view_radius,
                "expected {id} at distance {distance} in a view that extends to {view_radius}"
            );
        }
    });
}

#[test]
fn distant_player_with_infrequent_updates_moves_smoothly() {
    let mut lan = Lan::new(Conditions::BAD, 1, |config| config.bots = 150);
    lan.join();
    lan.frames(1);
    let world = lan.server.app.world_mut();
    let players: Vec<_> = world.query_filtered::<Entity, With<Position>>().iter(world).collect();
    for player in players {
        world.entity_mut(player).insert(Position(Vec2::splat(-40.0)));
    }
    let mut moving_player = Entity::PLACEHOLDER;
    for bot in list_bots(&mut lan) {
        moving_player =
            lan.server.app.world_mut().entity_mut(bot).remove_with_requires::<Bot>().id();
    }
    let id = lan.server.app.world().get::<PlayerId>(moving_player).unwrap().to_string();

    let frame_distance = 10.0 * FRAME_DURATION.as_secs_f32();
    let drawn_xs: Vec<_> = (0..480u16)
        .map(|frame| {
            let position = Vec2::new(f32::from(frame) * frame_distance - 40.0, 40.0);
            lan.server.app.world_mut().entity_mut(moving_player).insert(Position(position));
            lan.frames(1);
            lan.desktops[0].get_all::<Pose>().get(&id).map(|pose| pose.position.x)
        })
        .collect();

    let distances: Vec<_> =
        drawn_xs[270..].windows(2).map(|pair| pair[1].unwrap() - pair[0].unwrap()).collect();
    assert!(
        distances.iter().all(|distance| (0.5..1.5).contains(&(distance / frame_distance))),
        "expected every frame to move 0.5 to 1.5 times {frame_distance}, got {distances:?}"
    );
}
