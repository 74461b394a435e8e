//! Keyboard controls of a ship.

use bevy::{
    input::keyboard::KeyCode::{
        ArrowDown, ArrowLeft, ArrowRight, ArrowUp, KeyA, KeyD, KeyS, KeyW, Space,
    },
    prelude::*,
};
use thoughts_net::LocalInput;

use crate::{
    keys::{is_any_held, read_axis},
    schedule::ClientSystems,
};

/// Writes the [`LocalInput`].
pub(crate) fn plugin(app: &mut App) {
    app.add_systems(Update, write_local_input.in_set(ClientSystems::Input));
}

fn write_local_input(keys: Res<ButtonInput<KeyCode>>, mut input: ResMut<LocalInput>) {
    let turn = read_axis(&keys, &[ArrowRight, KeyD], &[ArrowLeft, KeyA]);
    let acceleration = read_axis(&keys, &[ArrowDown, KeyS], &[ArrowUp, KeyW]);
    input.stick = Vec2::new(turn, acceleration);
    input.action |= is_any_held(&keys, &[Space]);
}
