//! The resource and components through which a game configures the HUD.

use bevy::prelude::*;

/// The game-specific parameters of the HUD.
#[derive(Resource, Clone, Copy, Debug)]
pub(crate) struct HudConfig {
    /// The controls to list, from left to right.
    pub(crate) key_hints: &'static [KeyHint],
    /// The area that the minimap shows, in game units.
    pub(crate) minimap_bounds: Rect,
    /// World units per game unit.
    pub(crate) world_scale: f32,
    /// Height of a name tag above the floor, in world units.
    pub(crate) name_tag_height: f32,
}

/// The labels of a control's keys and of its action.
#[derive(Clone, Copy, Debug)]
pub(crate) struct KeyHint {
    pub(crate) keys: &'static str,
    pub(crate) action: &'static str,
}

/// Marks a non-player entity that the minimap shows as a ring.
#[derive(Component, Clone, Copy, Debug)]
pub(crate) struct MinimapLandmark;

/// Offset of a player's name tag along -Z, in world units, so that it clears an overhead view.
#[derive(Component, Clone, Copy, Debug)]
pub(crate) struct NameTagOffset(pub(crate) f32);
