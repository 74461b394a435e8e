//! The notice that shows the connection status and the last error while not connected.

use bevy::prelude::*;
use thoughts_net::ConnectionStatus;

use super::style::{
    PRIMARY_TEXT_COLOR, WARNING_COLOR, create_label, create_panel, set_text_if_changed,
};
use crate::schedule::ClientSystems;

/// Shows the [`ConnectionNotice`] unless the [`ConnectionStatus`] is `Playing`.
pub fn connection_notice_plugin(app: &mut App) {
    app.add_systems(Startup, spawn_notice);
    app.add_systems(Update, update_notice.in_set(ClientSystems::Hud));
}

/// Marks the notice's panel, at the center of the view.
#[derive(Component)]
pub struct ConnectionNotice;

#[derive(Component)]
enum NoticeLine {
    Headline,
    Cause,
}

fn spawn_notice(mut commands: Commands) {
    commands.spawn((
        ConnectionNotice,
        create_panel(Node {
            position_type: PositionType::Absolute,
            align_self: AlignSelf::Center,
            justify_self: JustifySelf::Center,
            width: px(460),
            padding: UiRect::axes(px(24), px(18)),
            flex_direction: FlexDirection::Column,
            row_gap: px(8),
            ..default()
        }),
        GlobalZIndex(1),
        children![
            (
                NoticeLine::Headline,
                create_label("", 20.0, WARNING_COLOR),
                TextLayout::justify(Justify::Center)
            ),
            (
                NoticeLine::Cause,
                create_label("", 14.0, PRIMARY_TEXT_COLOR),
                TextLayout::justify(Justify::Center)
            ),
        ],
    ));
}

fn update_notice(
    status: Res<ConnectionStatus>,
    mut notice: Single<&mut Visibility, With<ConnectionNotice>>,
    mut lines: Query<(&NoticeLine, &mut Text)>,
) {
    let (headline, cause) = match &*status {
        ConnectionStatus::Playing => {
            notice.set_if_neq(Visibility::Hidden);
            return;
        }
        ConnectionStatus::Connecting => ("Connecting...", "Waiting for the server".into()),
        ConnectionStatus::Retrying(error) => ("Not connected. Trying again...", error.to_string()),
        ConnectionStatus::Ended(error) => ("Not connected", error.to_string()),
    };
    notice.set_if_neq(Visibility::Inherited);
    for (line, text) in &mut lines {
        match line {
            NoticeLine::Headline => set_text_if_changed(text, headline.into()),
            NoticeLine::Cause => set_text_if_changed(text, cause.clone()),
        }
    }
}
