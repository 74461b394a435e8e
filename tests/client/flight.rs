//! The controls, cameras, scenes and scoreboard of ships and the arena, through `App::update`.

use std::time::Duration;

use bevy::{
    prelude::*,
    time::{TimePlugin, TimeUpdateStrategy},
};
use thoughts_client::{RespawnPanel, arena_plugin, schedule_plugin, ships_plugin};
use thoughts_common::{
    arena::{Attributes, Kind, Leader, Standings, replica::ArenaEntity},
    player::PlayerId,
    ships::Velocity,
};
use thoughts_net::{LocalInput, LocalPlayer, Pose, RoomState};
use thoughts_tracer::{
    Scene,
    host::{FLIGHT_PLANE_HEIGHT, SPACE_SCALE, SpaceObjectKind, SpaceScene},
};

const VIEW_SIZE: Vec2 = Vec2::splat(600.0);
const SHIP: Attributes = Attributes { kind: Kind::Ship, mass: 40, score: 17 };

/// A flight game's plugin without a window, netcode or tracer. Each update advances time by 20 ms.
struct FlightTestApp(App);

impl FlightTestApp {
    fn new(plugin: impl Plugin) -> Self {
        let leaders = vec![Leader { id: PlayerId::new(15), score: 99 }];
        let mut app = App::new();
        app.add_plugins((TimePlugin, schedule_plugin, plugin))
            .insert_resource(TimeUpdateStrategy::ManualDuration(Duration::from_millis(20)))
            .insert_resource(RoomState::<ArenaEntity>(Standings {
                half_extent_hundredths: 4000,
                leaders,
            }))
            .init_resource::<ButtonInput<KeyCode>>()
            .init_resource::<LocalInput>()
            .init_resource::<Scene>()
            .update();
        Self(app)
    }

    fn spawn(&mut self, position: Vec2, components: impl Bundle) -> Entity {
        let base = (PlayerId::new(1), Pose { position, presence: 1.0 }, Velocity(Vec2::X));
        let entity = self.0.world_mut().spawn((base, components)).id();
        self.0.update();
        entity
    }

    fn insert_and_update(&mut self, entity: Entity, components: impl Bundle, frame_count: u32) {
        self.0.world_mut().entity_mut(entity).insert(components);
        for _ in 0..frame_count {
            self.0.update();
        }
    }

    /// Returns the input after a frame in which `keys` are already held and `action` starts
    /// cleared.
    fn hold_keys(&mut self, keys: &[KeyCode]) -> LocalInput {
        let mut input = ButtonInput::default();
        for &key in keys {
            input.press(key);
        }
        input.clear();
        self.0.insert_resource(input).world_mut().resource_mut::<LocalInput>().action = false;
        self.0.update();
        *self.0.world().resource()
    }

    fn get_space_scene(&self) -> &SpaceScene {
        self.0.world().resource::<Scene>().space.as_ref().unwrap()
    }

    fn project_to_screen(&self, position: Vec2) -> Vec2 {
        let point =
            Vec3::new(position.x * SPACE_SCALE, FLIGHT_PLANE_HEIGHT, position.y * SPACE_SCALE);
        self.0.world().resource::<Scene>().project(point, VIEW_SIZE).unwrap() / VIEW_SIZE
    }

    #[track_caller]
    fn assert_centered(&self, position: Vec2) {
        let projected = self.project_to_screen(position);
        assert!(
            projected.abs_diff_eq(Vec2::splat(0.5), 0.01),
            "expected [0.5, 0.5], got {projected}"
        );
    }

    fn get_texts(&mut self) -> Vec<String> {
        let world = self.0.world_mut();
        world.query::<&Text>().iter(world).map(|text| text.0.clone()).collect()
    }

    fn is_respawn_panel_visible(&mut self) -> bool {
        let world = self.0.world_mut();
        world.query_filtered::<&Visibility, With<RespawnPanel>>().single(world).unwrap()
            != Visibility::Hidden
    }
}

#[test]
fn arrows_and_wasd_turn_and_accelerate() {
    for mut app in [FlightTestApp::new(ships_plugin), FlightTestApp::new(arena_plugin)] {
        for (keys, stick) in [
            ([KeyCode::ArrowLeft, KeyCode::KeyA], Vec2::X),
            ([KeyCode::ArrowRight, KeyCode::KeyD], Vec2::NEG_X),
            ([KeyCode::ArrowUp, KeyCode::KeyW], Vec2::Y),
            ([KeyCode::ArrowDown, KeyCode::KeyS], Vec2::NEG_Y),
        ] {
            for held in [&keys[..1], &keys[1..], &keys] {
                assert_eq!(app.hold_keys(held).stick, stick, "{held:?}");
            }
        }
        assert_eq!(app.hold_keys(&[KeyCode::KeyA, KeyCode::ArrowUp]).stick, Vec2::ONE);
        assert_eq!(app.hold_keys(&[]).stick, Vec2::ZERO);
    }
}

#[test]
fn space_fires_while_held() {
    let mut app = FlightTestApp::new(arena_plugin);

    assert!(app.hold_keys(&[KeyCode::Space]).action && app.hold_keys(&[KeyCode::Space]).action);
    assert!(!app.hold_keys(&[]).action);
}

#[test]
fn ships_camera_shows_whole_bounds_with_y_down() {
    let app = FlightTestApp::new(ships_plugin);

    for corner in [Vec2::ZERO, Vec2::X, Vec2::Y, Vec2::ONE] {
        let position = app.project_to_screen(corner);
        assert!(
            position.abs_diff_eq(corner, 0.15) && position == position.clamp(Vec2::ZERO, Vec2::ONE),
            "expected a position in view and within 0.15 of {corner}, got {position}"
        );
    }
}

#[test]
fn arena_camera_follows_local_player() {
    let (mut app, start) = (FlightTestApp::new(arena_plugin), Vec2::new(30.0, -20.0));
    let local_player = app.spawn(start, (SHIP, LocalPlayer));
    app.assert_centered(start);

    app.insert_and_update(local_player, Pose { position: start + 1.0, presence: 1.0 }, 50);

    app.assert_centered(start + 1.0);
}

#[test]
fn heading_is_smoothed_along_shortest_arc() {
    let mut app = FlightTestApp::new(ships_plugin);
    let ship = app.spawn(Vec2::ZERO, ());
    app.insert_and_update(ship, Velocity(Vec2::from_angle(3.0)), 50);

    app.insert_and_update(ship, Velocity(Vec2::from_angle(-3.0)), 1);

    let heading = app.get_space_scene().objects[0].heading;
    assert!((3.01..3.1).contains(&heading), "expected a heading in 3.01..3.1, got {heading}");
}

#[test]
fn scene_lists_local_ship_first_and_omits_wrecks() {
    let mut app = FlightTestApp::new(arena_plugin);
    for kind in [Kind::Pellet, Kind::Wreck, Kind::Hole] {
        app.spawn(Vec2::ONE, Attributes { kind, ..SHIP });
    }
    app.spawn(Vec2::ZERO, (SHIP, LocalPlayer));

    let objects = &app.get_space_scene().objects;
    let [ship, pellet] = &objects[..] else { panic!("expected 2 objects, got {objects:?}") };
    let radius = SHIP.radius() * SPACE_SCALE;
    assert!(
        ship.is_local_player && (ship.radius - radius).abs() < 1e-4,
        "expected the local player with radius {radius}, got {ship:?}"
    );
    assert_eq!(
        (pellet.kind, app.get_space_scene().black_holes.len()),
        (SpaceObjectKind::Pellet, 1)
    );
}

#[test]
fn shots_and_pellets_fade_out_faster_than_ships() {
    for (kind, is_invisible) in [(Kind::Shot, true), (Kind::Pellet, true), (Kind::Ship, false)] {
        let mut app = FlightTestApp::new(arena_plugin);
        let entity = app.spawn(Vec2::ZERO, Attributes { kind, ..SHIP });

        app.insert_and_update(entity, Pose { position: Vec2::ZERO, presence: 0.6 }, 1);

        assert_eq!(app.get_space_scene().objects[0].radius == 0.0, is_invisible, "{kind:?}");
    }
}

#[test]
fn scoreboard_shows_stats_leaders_and_respawn_panel() {
    let mut app = FlightTestApp::new(arena_plugin);
    let local_player = app.spawn(Vec2::ZERO, (SHIP, LocalPlayer));
    let texts = app.get_texts();
    for expected in ["40", "17", "1 fox0", "99"] {
        assert!(texts.iter().any(|text| text == expected), "expected {expected:?} in {texts:?}");
    }
    assert!(!app.is_respawn_panel_visible());

    app.insert_and_update(local_player, Attributes { kind: Kind::Wreck, ..SHIP }, 1);

    assert!(app.is_respawn_panel_visible());
}
