//! The Simulate stage: what the engine does around the games' rules.
//!
//! It expires sessions, spawns bots, and applies buffered inputs.

mod bots;
mod sessions;

use bevy_app::prelude::*;
use bevy_ecs::prelude::*;
use thoughts_protocol::input::Input;

use crate::world::InputBuffer;

pub(super) fn plugin(app: &mut App) {
    app.add_plugins((bots::plugin, sessions::plugin))
        .add_systems(FixedPreUpdate, apply_buffered_inputs);
}

fn apply_buffered_inputs(mut clients: Query<(&mut InputBuffer, &mut Input)>) {
    for (mut buffer, mut input) in &mut clients {
        *input = buffer.pop_input();
    }
}
