//! The head-up display (HUD). It renders at full resolution, regardless of the render scale.

pub(crate) mod style;

mod config;
mod connection_notice;
mod key_hints;
mod minimap;
mod name_tags;
mod stats_panel;

use bevy::prelude::*;
use thoughts_tracer::TracerView;

pub(crate) use self::config::{HudConfig, KeyHint, MinimapLandmark, NameTagOffset};
pub use self::{
    connection_notice::{ConnectionNotice, connection_notice_plugin},
    name_tags::{MAX_NAME_TAGS, NameTagCandidate, select_name_tags},
};
use crate::schedule::ClientSystems;

/// The HUD is scaled down in a view smaller than this, in logical pixels.
const FULL_SCALE_VIEW_SIZE: Vec2 = Vec2::new(880.0, 600.0);

const MIN_UI_SCALE: f32 = 0.4;

/// Adds the HUD. The game must insert a [`HudConfig`], and a `Tint` on each player to display.
pub(crate) fn plugin(app: &mut App) {
    app.add_plugins((
        name_tags::plugin,
        minimap::plugin,
        stats_panel::plugin,
        key_hints::plugin,
        connection_notice_plugin,
    ));
    app.add_systems(Update, update_ui_scale.in_set(ClientSystems::Hud));
}

fn update_ui_scale(camera: Single<&Camera, With<TracerView>>, ui_scale: ResMut<UiScale>) {
    if let Some(view_size) = camera.logical_viewport_size() {
        let scale = (view_size / FULL_SCALE_VIEW_SIZE).min_element().clamp(MIN_UI_SCALE, 1.0);
        ui_scale.map_unchanged(|ui_scale| &mut ui_scale.0).set_if_neq(scale);
    }
}
