//! The arena's HUD: the local player's mass and score, the leaderboard, and the respawn panel.

use bevy::prelude::*;
use thoughts_common::{
    arena::{Attributes, Kind, replica::ArenaEntity},
    player::PlayerId,
    thoughts::Tint,
};
use thoughts_net::{LocalPlayer, RoomState};

use crate::{
    hud::style::{
        BORDER_COLOR, PANEL_MARGIN, PRIMARY_TEXT_COLOR, SECONDARY_TEXT_COLOR, WARNING_COLOR,
        create_label, create_panel, lighten_tint, set_text_if_changed,
    },
    schedule::ClientSystems,
};

/// Maximum number of leaderboard rows.
const MAX_LEADERBOARD_ROWS: usize = 5;

/// Spawns and updates the scoreboard and the respawn panel.
pub(super) fn plugin(app: &mut App) {
    app.add_systems(Startup, (spawn_scoreboard, spawn_respawn_panel));
    app.add_systems(
        Update,
        (update_local_player_stats, update_leaderboard, update_respawn_panel)
            .in_set(ClientSystems::Hud),
    );
}

/// Marks the panel that is visible while the local player's ship is a wreck.
#[derive(Component)]
pub struct RespawnPanel;

#[derive(Component)]
enum LocalPlayerStat {
    Mass,
    Score,
}

/// The leaderboard row at `index`, and its two text entities.
#[derive(Component)]
struct LeaderboardRow {
    index: usize,
    name: Entity,
    score: Entity,
}

fn create_row_node() -> Node {
    Node { justify_content: JustifyContent::SpaceBetween, column_gap: px(12), ..default() }
}

fn spawn_scoreboard(mut commands: Commands) {
    let create_stat_row = |name, stat: LocalPlayerStat| {
        let node = Node { align_items: AlignItems::Center, ..create_row_node() };
        (
            node,
            children![
                create_label(name, 13.0, SECONDARY_TEXT_COLOR),
                (stat, create_label("-", 18.0, PRIMARY_TEXT_COLOR))
            ],
        )
    };
    let scoreboard = commands
        .spawn((
            create_panel(Node {
                position_type: PositionType::Absolute,
                right: PANEL_MARGIN,
                bottom: PANEL_MARGIN,
                min_width: px(166),
                padding: UiRect::axes(px(13), px(10)),
                flex_direction: FlexDirection::Column,
                row_gap: px(4),
                ..default()
            }),
            children![
                create_stat_row("mass", LocalPlayerStat::Mass),
                create_stat_row("score", LocalPlayerStat::Score),
                (Node { height: px(1), ..default() }, BackgroundColor(BORDER_COLOR)),
            ],
        ))
        .id();
    for index in 0..MAX_LEADERBOARD_ROWS {
        let [name, score] =
            [(); 2].map(|()| commands.spawn(create_label("", 13.0, PRIMARY_TEXT_COLOR)).id());
        commands
            .spawn((LeaderboardRow { index, name, score }, create_row_node(), ChildOf(scoreboard)))
            .add_children(&[name, score]);
    }
}

fn spawn_respawn_panel(mut commands: Commands) {
    commands.spawn((
        RespawnPanel,
        create_panel(Node {
            position_type: PositionType::Absolute,
            justify_self: JustifySelf::Center,
            top: percent(24),
            padding: UiRect::axes(px(24), px(14)),
            flex_direction: FlexDirection::Column,
            align_items: AlignItems::Center,
            row_gap: px(6),
            ..default()
        }),
        Visibility::Hidden,
        children![
            create_label("Wrecked", 22.0, WARNING_COLOR),
            create_label("A new ship is on its way", 14.0, PRIMARY_TEXT_COLOR)
        ],
    ));
}

fn update_local_player_stats(
    local_player: Option<Single<&Attributes, With<LocalPlayer>>>,
    mut stats: Query<(&LocalPlayerStat, &mut Text)>,
) {
    for (stat, text) in &mut stats {
        let content = local_player.as_ref().map(|attributes| match stat {
            LocalPlayerStat::Mass => attributes.mass.to_string(),
            LocalPlayerStat::Score => attributes.score.to_string(),
        });
        set_text_if_changed(text, content.unwrap_or_else(|| "-".into()));
    }
}

fn update_leaderboard(
    standings: Res<RoomState<ArenaEntity>>,
    local_player: Option<Single<&PlayerId, With<LocalPlayer>>>,
    mut rows: Query<(&LeaderboardRow, &mut Node)>,
    mut texts: Query<(&mut Text, &mut TextColor)>,
) {
    for (row, node) in &mut rows {
        let leader = standings.0.leaders.get(row.index);
        let display = if leader.is_some() { Display::Flex } else { Display::None };
        node.map_unchanged(|node| &mut node.display).set_if_neq(display);
        let Some(leader) = leader else { continue };

        let [(name, mut color), (score, _)] = texts
            .get_many_mut([row.name, row.score])
            .expect("a leaderboard row has a name and a score text");
        let suffix =
            if local_player.as_ref().is_some_and(|id| ***id == leader.id) { " (you)" } else { "" };
        set_text_if_changed(name, format!("{} {}{suffix}", row.index + 1, leader.id));
        set_text_if_changed(score, leader.score.to_string());
        color.set_if_neq(lighten_tint(Tint::vivid(leader.id.fraction())).into());
    }
}

fn update_respawn_panel(
    local_player: Option<Single<&Attributes, With<LocalPlayer>>>,
    mut visibility: Single<&mut Visibility, With<RespawnPanel>>,
) {
    let is_wrecked = local_player.is_some_and(|attributes| attributes.kind == Kind::Wreck);
    visibility.set_if_neq(if is_wrecked { Visibility::Inherited } else { Visibility::Hidden });
}
