//! The controls, camera and scene of Thoughts, through `App::update`.

use std::time::Duration;

use bevy::{
    input::{
        ButtonState, InputPlugin,
        keyboard::{Key, KeyboardFocusLost, KeyboardInput},
        mouse::{MouseScrollUnit, MouseWheel},
        touch::TouchPhase,
    },
    prelude::*,
    time::{TimePlugin, TimeUpdateStrategy},
};
use thoughts_client::{schedule_plugin, thoughts_plugin};
use thoughts_common::{
    player::PlayerId,
    thoughts::{Shape, Tint},
};
use thoughts_net::{LocalInput, LocalPlayer, Pose};
use thoughts_tracer::Scene;

const VIEW_SIZE: Vec2 = Vec2::new(1280.0, 720.0);
const START: Vec2 = Vec2::new(0.0, 20.0);

/// The Thoughts plugin without a window, netcode or tracer. Each update advances time by 100 ms.
struct ThoughtsTestApp(App);

impl ThoughtsTestApp {
    fn new() -> Self {
        Self::starting_at(START)
    }

    fn starting_at(start: Vec2) -> Self {
        let mut app = App::new();
        app.add_plugins((TimePlugin, InputPlugin, schedule_plugin, thoughts_plugin))
            .insert_resource(TimeUpdateStrategy::ManualDuration(Duration::from_millis(100)))
            .init_resource::<LocalInput>()
            .init_resource::<Scene>()
            .add_message::<CursorMoved>();
        app.world_mut().spawn(create_player(1, Vec2::ZERO));
        app.world_mut().spawn((create_player(2, start), LocalPlayer));
        app.update();
        Self(app)
    }

    fn send(&mut self, message: impl Message) {
        self.0.world_mut().write_message(message);
        self.0.update();
    }

    /// Sends a key event whose logical key is Cyrillic, so that only `key_code` can match.
    fn send_key(&mut self, key_code: KeyCode, state: ButtonState) {
        let (logical_key, window) = (Key::Character("Ц".into()), Entity::PLACEHOLDER);
        self.send(KeyboardInput {
            key_code,
            logical_key,
            state,
            text: None,
            repeat: false,
            window,
        });
    }

    fn hold_key(&mut self, key: KeyCode, frame_count: u32) {
        self.send_key(key, ButtonState::Pressed);
        for _ in 1..frame_count {
            self.0.update();
        }
        self.send_key(key, ButtonState::Released);
    }

    fn move_cursor(&mut self, delta: Vec2) {
        self.send(CursorMoved { window: Entity::PLACEHOLDER, position: delta, delta: Some(delta) });
    }

    fn get_local_input(&self) -> &LocalInput {
        self.0.world().resource()
    }

    fn get_scene(&self) -> &Scene {
        self.0.world().resource()
    }

    /// Asserts the horizontal distance from the camera to `START`, in world units.
    #[track_caller]
    fn assert_camera_distance(&self, expected: f32) {
        let distance = self.get_scene().eye.xz().distance(START);
        assert!((distance - expected).abs() < 1e-4, "expected distance {expected}, got {distance}");
    }

    fn project_to_screen(&self, position: Vec2) -> Vec2 {
        self.get_scene().project(Vec3::new(position.x, 0.0, position.y), VIEW_SIZE).unwrap()
    }
}

fn create_player(index: u32, position: Vec2) -> impl Bundle {
    let tint = Tint::new([0.5; 3]).unwrap();
    (PlayerId::new(index), Pose { position, presence: 1.0 }, tint, Shape::Cube)
}

#[test]
fn wasd_moves_in_screen_directions_at_any_camera_yaw() {
    let mut app = ThoughtsTestApp::new();
    for _ in 0..5 {
        for (key, direction) in [
            (KeyCode::KeyW, Vec2::NEG_Y),
            (KeyCode::KeyA, Vec2::NEG_X),
            (KeyCode::KeyS, Vec2::Y),
            (KeyCode::KeyD, Vec2::X),
        ] {
            app.send_key(key, ButtonState::Pressed);

            let step = app.project_to_screen(START + app.get_local_input().stick)
                - app.project_to_screen(START);
            assert!(
                step.normalize().abs_diff_eq(direction, 0.01),
                "{key:?}: expected direction {direction}, got {step}"
            );
            app.send_key(key, ButtonState::Released);
        }
        app.hold_key(KeyCode::ArrowLeft, 6);
    }
}

#[test]
fn diagonal_input_is_normalized() {
    let mut app = ThoughtsTestApp::new();

    app.send_key(KeyCode::KeyW, ButtonState::Pressed);
    app.send_key(KeyCode::KeyD, ButtonState::Pressed);

    let (stick, expected) = (app.get_local_input().stick, Vec2::new(1.0, -1.0).normalize());
    assert!(stick.abs_diff_eq(expected, 1e-5), "expected {expected}, got {stick}");
}

#[test]
fn focus_loss_releases_movement_keys() {
    let mut app = ThoughtsTestApp::new();
    app.send_key(KeyCode::KeyW, ButtonState::Pressed);
    assert_ne!(app.get_local_input().stick, Vec2::ZERO);

    app.send(KeyboardFocusLost);

    assert_eq!(app.get_local_input().stick, Vec2::ZERO);
}

#[test]
fn space_press_is_latched_until_consumed_and_counts_once() {
    let mut app = ThoughtsTestApp::new();
    app.send_key(KeyCode::Space, ButtonState::Pressed);
    app.0.update();
    assert!(app.get_local_input().action);

    app.0.world_mut().resource_mut::<LocalInput>().action = false;
    app.0.update();

    assert!(!app.get_local_input().action);
}

#[test]
fn camera_starts_seven_units_behind_local_player_with_horizon_in_view() {
    let app = ThoughtsTestApp::new();

    assert_eq!(app.get_scene().focus.xz(), START);
    app.assert_camera_distance(7.0);
    let horizon = app.project_to_screen(START + Vec2::NEG_Y * 1e4).y;
    assert!(
        (0.1..0.5).contains(&(horizon / VIEW_SIZE.y)),
        "expected the horizon at 10% to 50% of the height, got y = {horizon}"
    );
}

#[test]
fn camera_initially_faces_floor_center() {
    let app = ThoughtsTestApp::starting_at(Vec2::new(30.0, -40.0));

    let x = app.project_to_screen(Vec2::ZERO).x;
    assert!((x - VIEW_SIZE.x / 2.0).abs() < 1.0, "expected the origin centered, got x = {x}");
}

#[test]
fn zoom_is_clamped_between_two_and_fifteen_units() {
    let mut app = ThoughtsTestApp::new();

    app.hold_key(KeyCode::ArrowUp, 50);
    app.assert_camera_distance(2.0);

    let (unit, window, phase) = (MouseScrollUnit::Line, Entity::PLACEHOLDER, TouchPhase::Moved);
    app.send(MouseWheel { unit, x: 0.0, y: -100.0, window, phase });
    app.assert_camera_distance(15.0);
}

#[test]
fn mouse_orbits_only_while_dragging_and_stays_above_floor() {
    let mut app = ThoughtsTestApp::new();
    let eye = app.get_scene().eye;
    app.move_cursor(Vec2::new(200.0, 0.0));
    assert_eq!(app.get_scene().eye, eye);

    app.0.world_mut().resource_mut::<ButtonInput<MouseButton>>().press(MouseButton::Left);
    app.move_cursor(Vec2::new(200.0, -5000.0));

    let dragged = app.get_scene().eye;
    assert!(
        dragged.x < eye.x - 1.0 && dragged.y > 0.0,
        "expected left of {eye} and y > 0, got {dragged}"
    );
    app.assert_camera_distance(7.0);
}

#[test]
fn scene_lists_local_player_first_and_gives_distinct_phases() {
    let app = ThoughtsTestApp::new();

    let solids = &app.get_scene().solids;
    let [local, remote] = &solids[..] else { panic!("expected 2 solids, got {solids:?}") };
    assert_eq!([local.position, remote.position], [START, Vec2::ZERO]);
    assert!((local.phase - remote.phase).abs() > 0.1, "expected distinct phases, got {solids:?}");
}
