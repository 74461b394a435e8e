//! Input latching: a WebSocket client's input applies to every tick until it sends another.

use std::mem;

use bevy_ecs::prelude::*;
use thoughts_engine::{Asked, Connection, Game, WebSocketClient};
use thoughts_protocol::input::Input;

/// The last input of a WebSocket client. It is unused on the ships of bots and UDP clients.
#[derive(Component, Default)]
#[require(Input)]
pub(crate) struct LatchedInput {
    latest: Input,
    /// Whether any input since the last tick had `action` set, so that a short press is not lost.
    was_action_pressed: bool,
}

/// Stores each received input in its sender's [`LatchedInput`].
pub(crate) fn latch_inputs<G: Game<Intent = Input>>(
    mut requests: MessageReader<Asked<G>>,
    mut latches: Query<&mut LatchedInput>,
) {
    for &Asked { connection, intent: input } in requests.read() {
        if let Ok(mut latch) = latches.get_mut(connection) {
            latch.latest = input;
            latch.was_action_pressed |= input.action;
        }
    }
}

/// Releases the controls when a connection ends, so that they do not apply again after a resume.
pub(crate) fn release_inputs<G: Game>(
    removed: On<Remove, Connection>,
    mut latches: Query<&mut LatchedInput, With<G>>,
) {
    if let Ok(mut latch) = latches.get_mut(removed.entity) {
        *latch = LatchedInput::default();
    }
}

/// Sets each WebSocket player's [`Input`] for this tick.
pub(crate) fn apply_latched_inputs<G: Game>(
    mut ships: Query<(&mut LatchedInput, &mut Input), (With<G>, With<WebSocketClient>)>,
) {
    for (mut latch, mut input) in &mut ships {
        *input = latch.latest;
        input.action |= mem::take(&mut latch.was_action_pressed);
    }
}
