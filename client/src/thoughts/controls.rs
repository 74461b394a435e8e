//! Keyboard and mouse controls of Thoughts.

use bevy::{
    input::mouse::{AccumulatedMouseScroll, MouseScrollUnit},
    prelude::*,
};
use thoughts_net::LocalInput;

use super::camera::OrbitCamera;
use crate::{keys::read_axis, schedule::ClientSystems};

/// Turn rate with the arrow keys, in radians per second.
const KEY_TURN_RATE: f32 = 2.2;

/// Zoom rate with the arrow keys, in units of [`OrbitCamera::zoom`] per second.
const KEY_ZOOM_RATE: f32 = 1.3;

/// Zoom per wheel notch, in units of [`OrbitCamera::zoom`].
const ZOOM_PER_NOTCH: f32 = 0.12;

/// Change of yaw in radians (`x`) and of slope (`y`) per logical pixel dragged.
const DRAG_SENSITIVITY: Vec2 = Vec2::new(0.006, 0.004);

/// Writes the [`OrbitCamera`] and the [`LocalInput`].
pub(super) fn plugin(app: &mut App) {
    let systems = (orbit_with_keys, orbit_with_mouse, write_local_input);
    app.add_systems(Update, systems.chain().in_set(ClientSystems::Input));
}

fn orbit_with_keys(
    keys: Res<ButtonInput<KeyCode>>,
    time: Res<Time>,
    mut orbit: ResMut<OrbitCamera>,
) {
    let seconds = time.delta_secs();
    orbit.turn(
        read_axis(&keys, &[KeyCode::ArrowLeft], &[KeyCode::ArrowRight]) * KEY_TURN_RATE * seconds,
    );
    orbit.zoom(
        read_axis(&keys, &[KeyCode::ArrowDown], &[KeyCode::ArrowUp]) * KEY_ZOOM_RATE * seconds,
    );
}

fn orbit_with_mouse(
    buttons: Res<ButtonInput<MouseButton>>,
    // Uses cursor motion, because the units of raw motion vary between devices and remote desktops.
    mut cursor: MessageReader<CursorMoved>,
    wheel: Res<AccumulatedMouseScroll>,
    mut orbit: ResMut<OrbitCamera>,
) {
    let drag = cursor.read().filter_map(|event| event.delta).sum::<Vec2>() * DRAG_SENSITIVITY;
    if buttons.any_pressed([MouseButton::Left, MouseButton::Right]) {
        orbit.turn(drag.x);
        orbit.tilt(drag.y);
    }
    let notches = match wheel.unit {
        MouseScrollUnit::Line => wheel.delta.y,
        MouseScrollUnit::Pixel => wheel.delta.y / MouseScrollUnit::SCROLL_UNIT_CONVERSION_FACTOR,
    };
    orbit.zoom(notches * ZOOM_PER_NOTCH);
}

/// Bevy releases every key when the window loses focus, which stops the player.
fn write_local_input(
    keys: Res<ButtonInput<KeyCode>>,
    orbit: Res<OrbitCamera>,
    mut input: ResMut<LocalInput>,
) {
    let forward = orbit.forward() * read_axis(&keys, &[KeyCode::KeyS], &[KeyCode::KeyW]);
    let sideways = orbit.right() * read_axis(&keys, &[KeyCode::KeyA], &[KeyCode::KeyD]);
    input.stick = (forward + sideways).normalize_or_zero();
    input.action |= keys.just_pressed(KeyCode::Space);
}
