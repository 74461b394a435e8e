//! The rules of the arena game.

use bevy_app::FixedPostUpdate;
use bevy_ecs::{entity::EntityHashSet, prelude::*, system::RunSystemOnce};
use bevy_math::Vec2;
use rand::RngExt;
use thoughts_common::{
    arena::{Attributes, Kind, Standings},
    player::{Player, Position},
    ships::Velocity,
};
use thoughts_harness::{Client, TestServer, Value, for_each_seed, json, messages};
use thoughts_server::{
    games::arena::{hole, pellet},
    rooms::{Room, Rooms},
};

use crate::fixtures::assertions::{assert_in_range, assert_not_contains};

/// An arena with no randomly spawned pellets or holes.
struct EmptyArena {
    server: TestServer,
}

#[derive(Component)]
struct SpawnedByTest;

impl EmptyArena {
    fn new() -> Self {
        let mut server = TestServer::with_config(|_| ());
        server.app.add_systems(FixedPostUpdate, despawn_random_entities);
        Self { server }
    }

    fn add_ship(&mut self, mass: u16, position: [f32; 2], velocity: [f32; 2]) -> Client {
        let ship = self.server.enter("arena");
        self.server.entity_of(&ship).insert((
            Attributes { kind: Kind::Ship, mass, score: 0 },
            Position(position.into()),
            Velocity(velocity.into()),
        ));
        ship
    }

    fn spawn(&mut self, bundle: impl Bundle) {
        let mut bundle = Some(bundle);
        let spawn_in_room = move |mut rooms: Rooms, room: Single<Entity, With<Room>>| {
            rooms.furnish(*room, (bundle.take().unwrap(), SpawnedByTest));
        };
        self.server.app.world_mut().run_system_once(spawn_in_room).unwrap();
    }

    fn fire_once(&mut self, ship: &Client) {
        ship.send(messages::controls(0, 0, true));
        ship.send(messages::controls(0, 0, false));
        self.server.update();
    }

    fn get_attributes(&mut self, ship: &Client) -> Attributes {
        self.server.get(ship)
    }
}

fn despawn_random_entities(
    mut commands: Commands,
    entities: Query<(Entity, &Attributes), Without<SpawnedByTest>>,
) {
    for (entity, attributes) in &entities {
        if matches!(attributes.kind, Kind::Pellet | Kind::Hole) {
            commands.entity(entity).despawn();
        }
    }
}

fn create_server_with_bots(seed: u64, bot_count: u32) -> TestServer {
    TestServer::with_config(|config| {
        config.seed = Some(seed);
        config.bots = bot_count;
        config.game = Some("arena".into());
    })
}

fn get_half_extent(server: &mut TestServer) -> f32 {
    server.get_all::<Standings>()[0].half_extent()
}

#[test]
fn pellet_is_eaten_exactly_once_at_maximum_speed() {
    let mut arena = EmptyArena::new();
    let ships = [0.024, -0.024].map(|y| arena.add_ship(10, [-0.045, y], [0.03, 0.0]));
    arena.spawn(pellet(Vec2::ZERO));

    arena.server.steps(4);

    let masses = ships.each_ref().map(|ship| ship.page().local_ship["mass"].as_u64().unwrap());
    assert_eq!(masses.iter().sum::<u64>(), 21, "masses: {masses:?}");
    assert_eq!(ships[0].page().others.len(), 1);
}

#[test]
fn ship_eats_another_only_with_one_and_a_half_times_its_mass() {
    for (mass, expected_kind, expected_mass) in [(14, Kind::Ship, 14), (15, Kind::Wreck, 25)] {
        let mut arena = EmptyArena::new();
        let large = arena.add_ship(mass, [-0.09, 0.0], [0.03, 0.0]);
        let small = arena.add_ship(10, [0.12, 0.0], [-0.03, 0.0]);

        arena.server.steps(6);

        assert_eq!(arena.get_attributes(&small).kind, expected_kind, "against mass {mass}");
        assert_eq!(arena.get_attributes(&large).mass, expected_mass);
    }
}

#[test]
fn holding_fire_shoots_three_times_a_second() {
    let mut arena = EmptyArena::new();
    let ship = arena.add_ship(10, [0.0, 0.0], [0.001, 0.0]);

    ship.send(messages::controls(0, 0, true));
    arena.server.update();
    arena.server.steps(60);

    let is_shot =
        |message: &&Value| message["event"] == "createPlayer" && message["kind"] == "shot";
    assert_eq!(ship.received().iter().filter(is_shot).count(), 6);
    assert_eq!(arena.get_attributes(&ship), Attributes { kind: Kind::Ship, mass: 10, score: 0 });
}

#[test]
fn fastest_shot_cannot_tunnel_through_smallest_ship() {
    for_each_seed(40, |rng| {
        let mut arena = EmptyArena::new();
        let shooter = arena.add_ship(6, [-0.6, 0.0], [0.03, 0.0]);
        let target_position = [rng.random_range(0.2..0.4), rng.random_range(-0.02..0.02)];
        let target = arena.add_ship(7, target_position, [-0.03, 0.0]);

        arena.fire_once(&shooter);
        arena.server.steps(16);

        let kind = Kind::Ship;
        assert_eq!(arena.get_attributes(&shooter), Attributes { kind, mass: 6, score: 2 });
        assert_eq!(arena.get_attributes(&target), Attributes { kind, mass: 5, score: 0 });
    });
}

#[test]
fn wrecked_ship_loses_half_its_score_and_respawns_with_temporary_shield() {
    let mut arena = EmptyArena::new();
    let shooter = arena.add_ship(10, [0.0, 0.0], [0.001, 0.0]);
    let target = arena.add_ship(5, [0.2, 0.0], [0.001, 0.0]);
    arena.server.entity_of(&target).get_mut::<Attributes>().unwrap().score = 30;

    arena.fire_once(&shooter);
    arena.server.steps(16);
    assert_eq!(arena.get_attributes(&shooter).score, 10);
    assert_eq!(target.page().local_ship["kind"], "wreck");
    let standings = shooter.received().into_iter().rfind(|message| message["event"] == "standings");
    assert_eq!(
        standings.expect("the shooter should receive standings")["leaders"],
        json!([{"id": target.id(), "score": 15}, {"id": shooter.id(), "score": 10}])
    );

    arena.server.steps(60);
    let respawned = Attributes { kind: Kind::Shielded, mass: 10, score: 15 };
    assert_eq!(arena.get_attributes(&target), respawned);
    arena.server.steps(90);
    assert_eq!(arena.get_attributes(&target).kind, Kind::Ship);
}

#[test]
fn shield_blocks_shots_and_eating_until_its_ship_fires() {
    let mut arena = EmptyArena::new();
    let attacker = arena.add_ship(40, [-0.2, 0.0], [0.01, 0.0]);
    let shielded = arena.add_ship(10, [0.0, 0.0], [0.001, 0.0]);
    arena.server.entity_of(&shielded).get_mut::<Attributes>().unwrap().kind = Kind::Shielded;

    arena.fire_once(&attacker);
    arena.server.steps(40);
    let unharmed = Attributes { kind: Kind::Shielded, mass: 10, score: 0 };
    assert_eq!(arena.get_attributes(&shielded), unharmed);

    arena.fire_once(&shielded);
    arena.server.steps(1);
    assert_eq!(arena.get_attributes(&shielded).kind, Kind::Ship);
}

#[test]
fn hole_deflects_ships_and_shots_and_wrecks_ships_that_enter() {
    let mut arena = EmptyArena::new();
    let passing = arena.add_ship(10, [-0.4, 0.2], [0.012, 0.0]);
    let falling = arena.add_ship(10, [0.0, -0.3], [0.0, 0.004]);
    arena.spawn(hole(Vec2::ZERO));

    arena.fire_once(&passing);
    arena.server.steps(18);
    let shot = passing.page().others.values().find(|entity| entity["kind"] == "shot").cloned();
    let shot = shot.expect("the shot should be in flight");
    assert_in_range("the shot's y velocity", shot["vel"][1].as_f64().unwrap(), ..-0.003);
    arena.server.steps(32);

    assert_in_range("the ship's y velocity", arena.server.get::<Velocity>(&passing).0.y, ..-0.003);
    assert_eq!(arena.get_attributes(&passing).kind, Kind::Ship);
    assert_eq!(arena.get_attributes(&falling).kind, Kind::Wreck);
}

#[test]
fn heavier_ship_turns_more_slowly() {
    let mut arena = EmptyArena::new();
    let ships =
        [(10, -0.5), (160, 0.5)].map(|(mass, x)| arena.add_ship(mass, [x, 0.0], [0.005, 0.0]));

    for ship in &ships {
        ship.send(messages::controls(0, -1, false));
    }
    arena.server.update();
    arena.server.steps(1);

    let [light, heavy] = ships.map(|ship| arena.server.get::<Velocity>(&ship).0.to_angle());
    assert_in_range("the ratio of turn rates", light / heavy, 1.999..2.001);
}

#[test]
fn bounds_scale_with_player_count_and_contain_all_entities() {
    let mut server = TestServer::with_config(|_| ());
    let clients: Vec<_> = (0..36).map(|_| server.connect("arena", "lobby")).collect();
    server.update();
    assert_eq!(get_half_extent(&mut server), 1.8);

    for client in &clients[1..] {
        client.disconnect();
    }
    // The ships stay in play for the first 300 ticks.
    server.steps(1500);

    assert_eq!(get_half_extent(&mut server), 0.9);
    for position in server.get_all::<Position>() {
        assert_in_range("the largest coordinate", position.0.abs().max_element(), ..=0.9);
    }
    let kinds = server.get_all::<Attributes>().into_iter().map(|attributes| attributes.kind);
    assert_eq!(kinds.filter(|&kind| kind == Kind::Hole).count(), 2);
}

#[test]
fn same_seed_and_inputs_give_identical_finite_output() {
    fn play(seed: u64, controls: [[i8; 3]; 20]) -> Vec<Value> {
        let mut server = create_server_with_bots(seed, 10);
        let player = server.enter("arena");
        for [accel, turn, fire] in controls {
            player.send(messages::controls(accel % 2, turn % 2, fire > 0));
            server.steps(15);
            let half_extent = get_half_extent(&mut server);
            let world = server.app.world_mut();
            for position in world.query_filtered::<&Position, With<Player>>().iter(world) {
                let coordinate = position.0.abs().max_element();
                assert_in_range("a ship's largest coordinate", coordinate, ..half_extent);
            }
        }
        player.received()
    }

    for_each_seed(2, |rng| {
        let (seed, controls) = (rng.random(), rng.random());

        let (first_run, second_run) = (play(seed, controls), play(seed, controls));

        for (index, (first, second)) in first_run.iter().zip(&second_run).enumerate() {
            assert_eq!(first.to_string(), second.to_string(), "message {index}");
            // A number that is not finite is serialized as null.
            assert_not_contains(&first.to_string(), "null");
        }
        assert_eq!(first_run.len(), second_run.len());
        assert_in_range("the message count", first_run.len(), 300..);
    });
}

#[test]
fn bots_score_fight_and_rarely_fall_into_holes() {
    let mut server = create_server_with_bots(1, 30);
    let (mut wreck_count, mut hole_wreck_count) = (0, 0);
    let mut flying_ships = EntityHashSet::new();
    for _ in 0..1800 {
        server.steps(1);
        let world = server.app.world_mut();
        let entities: Vec<_> =
            world.query::<(Entity, &Attributes, &Position)>().iter(world).collect();
        let is_near_hole = |point: Vec2| {
            entities.iter().any(|(_, attributes, position)| {
                attributes.kind == Kind::Hole && position.0.distance(point) < 0.06
            })
        };
        for &(entity, attributes, position) in &entities {
            if attributes.is_flying() {
                flying_ships.insert(entity);
            } else if flying_ships.contains(&entity) {
                flying_ships.remove(&entity);
                wreck_count += 1;
                hole_wreck_count += usize::from(is_near_hole(position.0));
            }
        }
    }

    assert_in_range("the wreck count", wreck_count, 15..90);
    assert!(
        hole_wreck_count * 5 < wreck_count,
        "expected holes to cause under 20% of {wreck_count} wrecks, observed {hole_wreck_count}"
    );
    assert_in_range("the best score", server.get_all::<Standings>()[0].leaders[0].score, 61..);
}
