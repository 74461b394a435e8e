//! Keyboard state helpers. Keys are identified by physical position, independent of the layout.

use bevy::prelude::*;

/// Whether any of `key_codes` is pressed, or was pressed and released within this frame.
pub(crate) fn is_any_held(keys: &ButtonInput<KeyCode>, key_codes: &[KeyCode]) -> bool {
    key_codes.iter().any(|&key| keys.pressed(key) || keys.just_pressed(key))
}

/// Returns -1 if only a `negative` key is held, 1 if only a `positive` key is held, and otherwise
/// 0.
pub(crate) fn read_axis(
    keys: &ButtonInput<KeyCode>,
    negative: &[KeyCode],
    positive: &[KeyCode],
) -> f32 {
    f32::from(is_any_held(keys, positive)) - f32::from(is_any_held(keys, negative))
}
