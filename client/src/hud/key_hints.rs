//! The list of controls at the bottom of the view.

use bevy::prelude::*;

use super::{
    config::{HudConfig, KeyHint},
    style::{
        BORDER_COLOR, PANEL_MARGIN, PRIMARY_TEXT_COLOR, SECONDARY_TEXT_COLOR, create_label,
        create_panel,
    },
};

pub(super) fn plugin(app: &mut App) {
    app.add_systems(Startup, spawn_key_hints);
}

fn spawn_key_hints(mut commands: Commands, config: Res<HudConfig>) {
    let mut panel = commands.spawn(create_panel(Node {
        position_type: PositionType::Absolute,
        left: PANEL_MARGIN,
        bottom: PANEL_MARGIN,
        padding: UiRect { right: px(12), ..px(7).all() },
        column_gap: px(16),
        ..default()
    }));
    for &KeyHint { keys, action } in config.key_hints {
        panel.with_child((
            Node { align_items: AlignItems::Center, column_gap: px(7), ..default() },
            children![create_key_cap(keys), create_label(action, 13.0, SECONDARY_TEXT_COLOR)],
        ));
    }
}

fn create_key_cap(keys: &str) -> impl Bundle {
    let padding = UiRect::axes(px(7), px(3));
    (
        Node { padding, border_radius: BorderRadius::all(px(5)), ..default() },
        BackgroundColor(BORDER_COLOR),
        children![create_label(keys.to_owned(), 13.0, PRIMARY_TEXT_COLOR)],
    )
}
