//! The Thoughts game: its controls, orbit camera and scene.

pub(crate) mod benchmark_scene;

mod camera;
mod controls;
mod scene;

use bevy::prelude::*;
use thoughts_common::thoughts::BOUNDARY;
use thoughts_tracer::host::NAME_TAG_HEIGHT;

use crate::hud::{HudConfig, KeyHint};

const KEY_HINTS: &[KeyHint] = &[
    KeyHint { keys: "WASD", action: "move" },
    KeyHint { keys: "Arrows", action: "orbit, zoom" },
    KeyHint { keys: "Space", action: "shape" },
];

/// Adds the controls, camera and scene of Thoughts.
pub fn thoughts_plugin(app: &mut App) {
    app.add_plugins((camera::plugin, controls::plugin, scene::plugin));
    app.insert_resource(HudConfig {
        key_hints: KEY_HINTS,
        minimap_bounds: Rect::from_center_half_size(Vec2::ZERO, Vec2::splat(BOUNDARY)),
        world_scale: 1.0,
        name_tag_height: NAME_TAG_HEIGHT,
    });
}
