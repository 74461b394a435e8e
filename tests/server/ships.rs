//! The ships game: its flight model and its JSON protocol.

use std::f32::consts::PI;

use bevy_math::Vec2;
use rand::RngExt;
use thoughts_common::{
    player::{Player, Position},
    ships::Velocity,
};
use thoughts_harness::{Client, LiveServer, TestServer, Value, for_each_seed, json, messages};
use thoughts_server::{bots::Bot, rooms::Room};

use crate::fixtures::assertions::{assert_contains, assert_in_range, assert_not_contains};

fn add_ship(server: &mut TestServer, position: [f32; 2], velocity: [f32; 2]) -> Client {
    let ship = server.enter("ships");
    server.entity_of(&ship).insert((Position(position.into()), Velocity(velocity.into())));
    ship
}

fn parse_vec2(value: &Value) -> Vec2 {
    serde_json::from_value(value.clone()).unwrap()
}

fn take_event_names(client: &Client) -> Vec<Value> {
    client.received().iter().map(|message| message["event"].clone()).collect()
}

#[test]
fn new_client_receives_its_ship_then_its_identity() {
    for_each_seed(30, |rng| {
        let mut server = TestServer::with_config(|config| config.seed = Some(rng.random()));
        let (first, second) = (server.enter("ships"), server.connect("ships", "lobby"));

        server.update();

        assert_eq!(take_event_names(&second), ["createPlayer", "identity", "createPlayer"]);
        assert_eq!(first.page().others[&second.id()], second.page().local_ship);
        let speed = parse_vec2(&second.page().local_ship["vel"]).length();
        assert_in_range("the initial speed", speed, 0.003..=0.01);
    });
}

#[test]
fn each_tick_updates_every_ship_to_six_decimals() {
    let mut server = TestServer::new();
    let (ship, other) =
        (add_ship(&mut server, [0.5, 0.25], [0.001_234_56, 0.0]), server.enter("ships"));
    ship.received();

    server.steps(1);
    let update = json!({"event": "update", "id": ship.id(), "pos": [0.501235, 0.25], "vel": [0.001235, 0.0]});
    assert_eq!(ship.received()[0], update);
    assert_eq!(other.received()[0], update);

    server.steps(30);
    assert_eq!(take_event_names(&ship), vec!["update"; 60]);
}

#[test]
fn controls_persist_until_changed_and_turning_preserves_speed() {
    let mut server = TestServer::new();
    let ship = add_ship(&mut server, [0.5, 0.5], [0.005, 0.0]);
    let mut fly = |accel, turn, tick_count| {
        ship.send(json!({"accel": accel, "turn": turn}));
        server.update();
        server.steps(tick_count);
        server.get::<Velocity>(&ship).0
    };

    let (actual, expected) = (fly(0, 1, 600 + 1), Vec2::from_angle(-PI / 30.0) * 0.005);
    assert!(actual.abs_diff_eq(expected, 1e-6), "expected velocity {expected}, observed {actual}");
    for (accel, turn, tick_count, expected) in [
        (1, 0, 10, 0.005 * 1.02f32.powi(10)),
        (1, -1, 200, 0.03),
        (-1, 0, 1, 0.03 * 0.98),
        (-1, 0, 300, 0.001),
    ] {
        let speed = fly(accel, turn, tick_count).length();
        assert!((speed - expected).abs() < 1e-6, "expected speed {expected}, observed {speed}");
    }
}

#[test]
fn ship_reflects_at_a_wall() {
    let mut server = TestServer::new();
    let ship = add_ship(&mut server, [0.975, 0.5], [0.02, 0.01]);

    server.steps(1);

    assert_eq!(
        (&ship.page().local_ship["pos"], &ship.page().local_ship["vel"]),
        (&json!([0.965, 0.51]), &json!([-0.02, 0.01]))
    );
}

#[test]
fn ships_stay_in_bounds_under_random_controls() {
    for_each_seed(4, |rng| {
        let mut server = TestServer::with_config(|config| {
            config.seed = Some(rng.random());
            config.bots = 3;
        });
        let ship = add_ship(&mut server, [0.02, 0.02], [0.0, 0.0]);
        for _ in 0..20 {
            ship.send(messages::controls(
                rng.random_range(-1..=2).min(1),
                rng.random_range(-1..=1),
                false,
            ));
            server.steps(rng.random_range(1..40));
        }
        let mut updates = ship.received();
        updates.retain(|message| message["event"] == "update");
        assert_in_range("the update count", updates.len(), 20..);
        for update in updates {
            let offset = (parse_vec2(&update["pos"]) - 0.5).abs().max_element();
            assert_in_range("the offset from the center", offset, ..=0.480_001);
            assert_in_range("the speed", parse_vec2(&update["vel"]).length(), 0.000_999..0.030_002);
        }
    });
}

#[test]
fn coincident_ships_with_zero_velocity_stay_finite() {
    for game in ["ships", "arena"] {
        let mut server = TestServer::new();
        for ship in [server.enter(game), server.enter(game)] {
            server.entity_of(&ship).insert((Position(Vec2::splat(0.5)), Velocity(Vec2::ZERO)));
            ship.send(messages::controls(0, 0, true));
        }

        server.steps(30);

        for Position(position) in server.get_all::<Position>() {
            assert!(
                position.is_finite(),
                "expected a finite position in {game}, observed {position}"
            );
        }
        for Velocity(velocity) in server.get_all::<Velocity>() {
            assert!(
                velocity.is_finite(),
                "expected a finite velocity in {game}, observed {velocity}"
            );
        }
    }
}

#[test]
fn invalid_controls_change_nothing_and_the_error_names_the_field() {
    let mut server = TestServer::new();
    let (ship, other) = (add_ship(&mut server, [0.5, 0.5], [0.005, 0.0]), server.enter("ships"));
    ship.received();
    for (invalid, expected_text) in [
        (r#"{"accel":2,"turn":1}"#, "accel"),
        (r#"{"accel":1,"turn":0.5}"#, "turn"),
        (r#"{"accel":null,"turn":1}"#, "accel"),
        (r#"{"accel":1e999,"turn":1}"#, "accel"),
        (r#"{"accel":1,"turn":"1"}"#, "turn"),
        (r#"{"accel":1,"turn":1,"fire":-1}"#, "fire"),
        (r#"{"accel":1,"#, "JSON"),
        ("[1,1]", "object"),
    ] {
        ship.send(invalid);
        server.update();
        let [error] = ship.received().try_into().expect("there should be exactly one reply");
        assert_eq!(error["event"], "error", "reply to {invalid}");
        assert_contains(error["message"].as_str().unwrap(), expected_text);
    }
    server.steps(1);
    assert_eq!(server.get::<Velocity>(&ship).0, Vec2::new(0.005, 0.0));
    assert_not_contains(&json!(take_event_names(&other)).to_string(), "error");

    ship.send(r#" { "turn": -0.0, "accel": 1.0, "fire": 0, "extra": [] } "#);
    server.steps(2);
    let speed = server.get::<Velocity>(&ship).0.x;
    assert!(speed > 0.005, "expected acceleration from 0.005, observed {speed}");
}

#[test]
fn leaving_ship_is_moved_off_screen_for_legacy_pages_then_destroyed() {
    let mut server = TestServer::new();
    let (leaving, remaining) = (server.enter("ships"), server.enter("ships"));

    leaving.disconnect();
    server.update();

    let off_screen =
        json!({"event": "update", "id": leaving.id(), "pos": [-1.0, -1.0], "vel": [0.0, 0.0]});
    assert_eq!(
        remaining.received(),
        [off_screen, json!({"event": "destroyPlayer", "id": leaving.id()})]
    );
}

#[test]
fn secondary_games_have_bots_only_while_a_client_is_connected_or_can_resume() {
    let mut server = TestServer::with_config(|config| config.bots = 5);
    let clients = [server.enter("ships"), server.enter("arena")];
    server.steps(20);
    assert_eq!((clients[0].page().others.len(), server.count::<Bot>()), (5, 15));

    for client in &clients {
        client.disconnect();
    }
    server.steps(2);
    server.update_after(std::time::Duration::from_secs(31));

    assert_eq!(
        [server.count::<Room>(), server.count::<Player>(), server.count::<Position>()],
        [1, 5, 5]
    );
}

#[test]
fn game_flag_selects_the_game_at_the_root_paths() {
    let server = LiveServer::with_config(|config| config.game = Some(" Ships".into()));
    let [mut root_client, mut ships_client] =
        ["/ws", "/ships/ws"].map(|path| server.connect(path, &[]).unwrap());
    ships_client.read_message_of("identity");

    root_client.read_until("its own ship and the other client's", |page| {
        page.id.is_some() && page.others.contains_key(&ships_client.id())
    });
    ships_client.socket.close(None).unwrap();
    root_client.read_message_of("destroyPlayer");

    assert_eq!(server.get("/", &[]).body, server.get("/ships", &[]).body);
    assert_contains(&server.get("/arena/?room=a", &[]).head, "location: ../arena?room=a");
    server.connect("/v1/games/thoughts-ws", &[]).unwrap().read_message_of("welcome");
    server.connect("/arena/ws", &[]).unwrap().read_message_of("standings");
}
