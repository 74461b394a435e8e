//! The local player's name, the player count, the round-trip time and the frame rate.

use std::time::Duration;

use bevy::{
    diagnostic::{DiagnosticsStore, FrameTimeDiagnosticsPlugin},
    prelude::*,
    time::common_conditions::on_real_timer,
};
use thoughts_common::{player::PlayerId, thoughts::Tint};
use thoughts_net::{ConnectionStatus, LocalPlayer, NetworkStats};

use super::style::{
    PANEL_MARGIN, PRIMARY_TEXT_COLOR, SECONDARY_TEXT_COLOR, create_label, create_panel,
    lighten_tint, set_text_if_changed,
};
use crate::schedule::ClientSystems;

/// Interval between updates of the statistics, which would be unreadable if updated every frame.
const REFRESH_INTERVAL: Duration = Duration::from_millis(250);

pub(super) fn plugin(app: &mut App) {
    app.add_plugins(FrameTimeDiagnosticsPlugin::new(30));
    app.add_systems(Startup, spawn_stats_panel);
    let systems = (update_name, update_stats.run_if(on_real_timer(REFRESH_INTERVAL)));
    app.add_systems(Update, systems.in_set(ClientSystems::Hud));
}

#[derive(Component)]
struct LocalPlayerName;

#[derive(Component, Clone, Copy)]
enum HudStat {
    PlayerCount,
    RoundTrip,
    FrameRate,
}

fn spawn_stats_panel(mut commands: Commands, windows: Query<(), With<Window>>) {
    let mut panel = commands.spawn((
        create_panel(Node {
            position_type: PositionType::Absolute,
            left: PANEL_MARGIN,
            top: PANEL_MARGIN,
            min_width: px(168),
            padding: UiRect::axes(px(13), px(10)),
            flex_direction: FlexDirection::Column,
            row_gap: px(4),
            ..default()
        }),
        children![
            (LocalPlayerName, create_label("Thoughts", 18.0, PRIMARY_TEXT_COLOR)),
            create_row("players", HudStat::PlayerCount),
            create_row("round trip", HudStat::RoundTrip),
        ],
    ));
    // A screenshot has no frame rate.
    if !windows.is_empty() {
        panel.with_child(create_row("frame rate", HudStat::FrameRate));
    }
}

fn create_row(name: &'static str, stat: HudStat) -> impl Bundle {
    (
        Node { justify_content: JustifyContent::SpaceBetween, column_gap: px(12), ..default() },
        children![
            create_label(name, 13.0, SECONDARY_TEXT_COLOR),
            (stat, create_label("-", 13.0, PRIMARY_TEXT_COLOR))
        ],
    )
}

fn update_name(
    local_player: Single<(&PlayerId, &Tint), With<LocalPlayer>>,
    name: Single<(&mut Text, &mut TextColor), With<LocalPlayerName>>,
) {
    let ((id, &tint), (text, mut color)) = (*local_player, name.into_inner());
    set_text_if_changed(text, id.to_string());
    color.set_if_neq(lighten_tint(tint).into());
}

fn update_stats(
    status: Res<ConnectionStatus>,
    stats: Res<NetworkStats>,
    diagnostics: Res<DiagnosticsStore>,
    mut texts: Query<(&HudStat, &mut Text)>,
) {
    let is_playing = matches!(*status, ConnectionStatus::Playing);
    for (stat, text) in &mut texts {
        let content = match stat {
            HudStat::PlayerCount => is_playing.then(|| stats.population.to_string()),
            HudStat::RoundTrip => {
                is_playing.then(|| format!("{} ms", stats.round_trip.as_millis()))
            }
            HudStat::FrameRate => diagnostics
                .get(&FrameTimeDiagnosticsPlugin::FRAME_TIME)
                .and_then(|frame_ms| frame_ms.average())
                .map(|frame_ms| format!("{:.0} fps", 1000.0 / frame_ms)),
        };
        set_text_if_changed(text, content.unwrap_or_else(|| "-".into()));
    }
}
