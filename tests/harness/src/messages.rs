//! Builders for the JSON messages that clients send.

use serde_json::{Value, json};

/// `player_join` at `[x, z]`, as a pink sphere.
pub fn join([x, z]: [f64; 2]) -> Value {
    json!({"type": "player_join", "position": [x, 0, z], "color": [0.8, 0.2, 0.6], "shape": 0})
}

/// `position_update` to `[x, z]`.
pub fn position([x, z]: [f64; 2]) -> Value {
    json!({"type": "position_update", "position": [x, 0, z]})
}

/// `shape_update`. Valid shapes are 0 to 2.
pub fn shape(shape: u8) -> Value {
    json!({"type": "shape_update", "shape": shape})
}

/// `player_leave`.
pub fn leave() -> Value {
    json!({"type": "player_leave"})
}

/// A ship's controls. Valid values of `accel` and `turn` are -1, 0 and 1.
pub fn controls(accel: i8, turn: i8, fire: bool) -> Value {
    json!({"accel": accel, "turn": turn, "fire": fire})
}
