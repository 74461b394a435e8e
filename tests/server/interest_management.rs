//! Interest management: what a client receives when its room has more players than its view size.

use std::{collections::BTreeMap, num::NonZeroUsize, time::Duration};

use bevy_ecs::prelude::*;
use bevy_math::Vec2;
use rand::{RngExt, seq::IndexedRandom};
use thoughts_common::player::{Player, PlayerId, Position};
use thoughts_engine::OverloadLevel;
use thoughts_harness::{
    Client, LiveServer, PageModel, TestRng, TestServer, Value, for_each_seed, messages,
};
use thoughts_transport::channel::SocketEvent;

use crate::fixtures::{
    assertions::{assert_in_range, assert_rejected},
    crowd::{create_crowd, get_spiral_position, record_update_ticks},
};

fn count_joins_and_leaves(client: &Client) -> usize {
    let is_join_or_leave =
        |message: &&Value| message["type"] == "player_join" || message["type"] == "player_leave";
    client.received().iter().filter(is_join_or_leave).count()
}

fn get_player_ids(players: &[Value]) -> Vec<&str> {
    players.iter().map(|player| player["playerId"].as_str().unwrap()).collect()
}

/// Asserts that `page` has the `view_size` nearest of `positions`, each at its current position.
fn assert_view_is_nearest(page: &PageModel, view_size: usize, positions: &BTreeMap<String, Vec2>) {
    /// How much nearer a candidate may be than a visible player without replacing it.
    const HYSTERESIS: f32 = 2.001;

    let mut candidates = positions.clone();
    let origin = candidates.remove(page.id.as_ref().unwrap()).unwrap_or_default();
    assert_eq!(page.others.len(), view_size.min(candidates.len()));
    let mut max_distance = 0.0f32;
    for id in page.others.keys() {
        let expected = candidates.remove(id).unwrap_or_else(|| panic!("{id} is not on the server"));
        let actual = page.position_of(id);
        assert!(
            expected.as_dvec2().abs_diff_eq(actual.into(), 0.006),
            "expected {id} at {expected}, observed {actual:?}"
        );
        max_distance = max_distance.max(expected.distance(origin));
    }
    for position in candidates.values() {
        let distance = position.distance(origin);
        assert_in_range("a hidden player's distance", distance, max_distance - HYSTERESIS..);
    }
}

#[test]
fn spectator_receives_players_nearest_to_origin_in_order_and_the_population() {
    let (mut server, ids) = create_crowd(300, 256, |index| get_spiral_position(299.0 - index));
    let spectator = server.connect("thoughts", "lobby");

    server.update();

    let game_state = &spectator.received()[1];
    let expected: Vec<_> = ids.iter().rev().take(256).collect();
    assert_eq!(get_player_ids(game_state["players"].as_array().unwrap()), expected);
    assert_eq!(spectator.page().population, Some(300));
}

#[test]
fn view_recenters_on_join_and_adds_nearest_players_first() {
    let (mut server, ids) = create_crowd(90, 10, |index| Vec2::new(index - 45.0, 0.0));

    let player = server.join([50.0, 0.0]);

    let mut joins = player.received();
    joins.retain(|message| message["type"] == "player_join");
    assert_eq!(get_player_ids(&joins), ids.iter().rev().take(10).collect::<Vec<_>>());
}

#[test]
fn small_room_or_zero_view_size_replicates_every_player_on_every_tick() {
    for (player_count, view_size) in [(64, 256), (300, 0)] {
        let (mut server, ids) = create_crowd(player_count, view_size, get_spiral_position);
        let spectator = server.watch();

        let update_ticks = record_update_ticks(&mut server, &spectator, 10);

        for id in &ids {
            assert_eq!(update_ticks[id].len(), 10, "updates of {id} with view size {view_size}");
        }
        assert_eq!(spectator.page().population, None);
    }
}

#[test]
fn nearest_players_update_on_every_tick_and_the_rest_at_least_once_a_second() {
    let (mut server, ids) = create_crowd(300, 256, get_spiral_position);
    let spectator = server.watch();

    let update_ticks = record_update_ticks(&mut server, &spectator, 90);

    let counts: Vec<_> = ids[..256].iter().map(|id| update_ticks[id].len()).collect();
    assert_eq!(counts[..24], [90; 24]);
    assert_in_range("the update count at rank 40", counts[40], ..30);
    assert_in_range("the update count at rank 80", counts[80], ..counts[40]);
    assert_in_range("the update count at rank 200", counts[200], ..counts[80]);
    for ticks in update_ticks.values() {
        assert_in_range("the tick of the first update", ticks[0], ..30);
        for pair in ticks.windows(2) {
            assert_in_range("the ticks between updates", pair[1] - pair[0], ..30);
        }
    }
}

#[test]
fn view_is_stable_among_coincident_or_equidistant_players() {
    let layouts: [fn(f32) -> Vec2; 2] =
        [|_| Vec2::splat(3.0), |index| Vec2::from_angle(index) * 20.0];
    for get_position in layouts {
        let (mut server, _) = create_crowd(200, 50, get_position);
        let player = server.join([0.0, 0.0]);
        player.received();

        for tick in 0..60 {
            player.send(messages::position([0.4 * f64::from(tick % 3 - 1), 0.0]));
            server.steps(1);
        }

        assert_eq!(count_joins_and_leaves(&player), 0);
        assert_eq!(player.page().others.len(), 50);
    }
}

#[test]
fn view_replacements_are_rate_limited() {
    let (mut server, _) = create_crowd(600, 100, get_spiral_position);
    let spectator = server.watch();

    for tick in 0..90 {
        let world = server.app.world_mut();
        for (index, mut position) in world.query::<&mut Position>().iter_mut(world).enumerate() {
            position.0 = get_spiral_position(((tick * 101 + index) % 600) as f32 / 2.0);
        }
        server.steps(1);
    }

    // A replacement is a leave and a join. The limit is a burst of 100, then 140 a second.
    let message_count = count_joins_and_leaves(&spectator);
    assert_in_range("joins and leaves in 3 s", message_count, 600..=2 * (100 + 3 * 140));
}

#[test]
fn view_size_includes_local_ship_and_population_is_cleared_when_all_fit() {
    let mut server = TestServer::with_config(|config| config.view_size = 4);
    let ships: Vec<_> = (0..6).map(|_| server.enter("ships")).collect();
    server.steps(10);
    assert_eq!((ships[0].page().others.len(), ships[0].page().population), (3, Some(6)));

    for ship in &ships[3..] {
        ship.disconnect();
    }
    server.steps(10);

    assert_eq!((ships[0].page().others.len(), ships[0].page().population), (2, None));
}

#[test]
fn view_parameter_can_lower_view_size_but_not_raise_it() {
    let server = LiveServer::with_config(|config| {
        config.bots = 30;
        config.view_size = 20;
    });
    for (view, expected) in [("5", 5), ("%205.0", 5), ("999", 20), ("0", 20)] {
        let mut client = server.connect(&format!("/ws?view={view}"), &[]).unwrap();
        let game_state = client.read_message_of("game_state");
        assert_eq!(game_state["players"].as_array().unwrap().len(), expected, "view={view}");
    }
    for view in ["-1", "2.5", "many", "NaN"] {
        assert_rejected(
            &server.connect(&format!("/ws?view={view}"), &[]).unwrap_err(),
            400,
            "view",
        );
    }
}

#[test]
fn multiple_bridge_threads_serve_one_room() {
    let server = LiveServer::with_config(|config| {
        config.bridge_threads = NonZeroUsize::new(3);
        config.view_size = 0;
        // The spectators answer no pings until all of them have connected.
        config.limits.timeout = Duration::from_secs(600);
    });
    let mut spectators: Vec<_> = (0..140).map(|_| server.watch()).collect();

    let mut player = server.join([0.0, 0.0]);
    player.send(messages::position([1.0, 2.0]));

    for spectator in &mut spectators {
        spectator.read_until("one player, at [1, 2]", |page| {
            page.others.len() == 1 && page.position_of(&player.id()) == [1.0, 2.0]
        });
    }
}

/// The page model also fails on a duplicate join, or an update for an unknown id.
#[test]
fn views_stay_bounded_and_converge_after_random_operations() {
    for_each_seed(12, |rng| {
        let view_size = *[3, 20, 70].choose(rng).unwrap();
        let spread = *[0.0, 4.0, 50.0].choose(rng).unwrap();
        let pick_position =
            |rng: &mut TestRng| [(); 2].map(|()| rng.random_range(-1.0..1.0) * spread);
        let (mut server, _) = create_crowd(rng.random_range(0..90), view_size, |index| {
            get_spiral_position(index) * spread as f32 / 50.0
        });
        let mut clients: Vec<Client> = Vec::new();
        for _ in 0..300 {
            match (rng.random_range(0..12), clients.choose(rng)) {
                (0, _) | (_, None) => clients.push(server.connect("thoughts", "lobby")),
                (1, Some(_)) if rng.random() => clients.swap_remove(0).disconnect(),
                (2..4, Some(client)) => client.send(messages::join(pick_position(rng))),
                (4, Some(client)) => client.push_event(SocketEvent::Backpressured),
                (5, Some(client)) => client.push_event(SocketEvent::Drained),
                (6, _) => {
                    let overload_levels =
                        [OverloadLevel::None, OverloadLevel::Distant, OverloadLevel::Slow];
                    server.app.insert_resource(*overload_levels.choose(rng).unwrap());
                }
                (_, Some(client)) => client.send(messages::position(pick_position(rng))),
            }
            match rng.random_range(0..3) {
                0 => server.steps(1),
                1 => server.update(),
                _ => {}
            }
            for client in &clients {
                assert_in_range(
                    "the remote player count",
                    client.page().others.len(),
                    ..=view_size,
                );
            }
        }

        for client in &clients {
            client.push_event(SocketEvent::Drained);
        }
        // Players who have stopped rank as moving for up to 120 ticks.
        server.steps(220);

        let world = server.app.world_mut();
        let mut players = world.query_filtered::<(&PlayerId, &Position), With<Player>>();
        let positions =
            players.iter(world).map(|(id, position)| (id.to_string(), position.0)).collect();
        for client in &clients {
            assert_view_is_nearest(&client.page(), view_size, &positions);
        }
    });
}

#[test]
fn shot_enters_a_full_view_in_the_tick_that_fires_it() {
    let mut server = TestServer::with_config(|config| {
        config.game = Some("arena".into());
        config.bots = 100;
    });
    let shooter = server.enter("arena");
    server.steps(40);

    for _ in 0..3 {
        shooter.send(messages::controls(0, 0, true));
        shooter.send(messages::controls(0, 0, false));
        server.update();
        shooter.received();
        server.steps(1);

        let origin = server.get::<Position>(&shooter).0.as_dvec2();
        let nearest_shot_distance = (shooter.received().iter())
            .filter(|message| message["kind"] == "shot")
            .map(|shot| shooter.page().position_of(shot["id"].as_str().unwrap()))
            .map(|position| origin.distance(position.into()))
            .fold(f64::INFINITY, f64::min);
        assert_in_range("the distance to the nearest new shot", nearest_shot_distance, ..0.08);
        server.steps(11);
    }
}
