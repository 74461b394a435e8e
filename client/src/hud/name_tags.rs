//! Name tags above the nearest remote players.

use bevy::prelude::*;
use thoughts_common::{player::PlayerId, thoughts::Tint};
use thoughts_net::{LocalPlayer, Pose};
use thoughts_tracer::{Scene, TracerView};

use super::{
    config::{HudConfig, NameTagOffset},
    style::{PANEL_COLOR, PRIMARY_TEXT_COLOR, create_label, set_text_if_changed},
};
use crate::schedule::ClientSystems;

/// Maximum number of visible name tags. More would obscure the players.
pub const MAX_NAME_TAGS: usize = 10;

/// Maximum distance of a tagged player from the camera's focus, in world units.
const MAX_DISTANCE: f32 = 26.0;

/// Name tags fade out over this distance before [`MAX_DISTANCE`], in world units.
const FADE_DISTANCE: f32 = 4.0;

/// Screen area reserved for a name tag, in UI pixels.
const NAME_TAG_SIZE: Vec2 = Vec2::new(68.0, 22.0);

/// Maintains a fixed pool of name tags, so that UI cost is independent of the player count.
pub(super) fn plugin(app: &mut App) {
    app.add_systems(Startup, spawn_name_tags);
    app.add_systems(Update, update_name_tags.in_set(ClientSystems::Hud));
}

/// A player that is in view and in range of a name tag.
#[derive(Clone, Copy, Debug)]
pub struct NameTagCandidate {
    /// The player's id, which is the tag's text.
    pub id: PlayerId,
    /// Bottom center of the tag, in UI pixels.
    pub screen_position: Vec2,
    /// Distance from the camera's focus, in world units.
    pub distance: f32,
    /// Opacity of the tag, from 0 to 1.
    pub opacity: f32,
}

impl NameTagCandidate {
    fn overlaps(&self, other: &Self) -> bool {
        (self.screen_position - other.screen_position).abs().cmplt(NAME_TAG_SIZE).all()
    }
}

/// Returns up to [`MAX_NAME_TAGS`] candidates, nearest first, omitting any that overlap a nearer one.
pub fn select_name_tags(mut candidates: Vec<NameTagCandidate>) -> Vec<NameTagCandidate> {
    candidates.sort_unstable_by(|a, b| a.distance.total_cmp(&b.distance));
    let mut selected = Vec::<NameTagCandidate>::with_capacity(MAX_NAME_TAGS);
    for candidate in candidates {
        if selected.len() == MAX_NAME_TAGS {
            break;
        }
        if !selected.iter().any(|other| other.overlaps(&candidate)) {
            selected.push(candidate);
        }
    }
    selected
}

/// The background node of a name tag. `text` is its child.
#[derive(Component)]
struct NameTag {
    text: Entity,
}

fn spawn_name_tags(mut commands: Commands) {
    for _ in 0..MAX_NAME_TAGS {
        let text = commands
            .spawn((create_label("", 12.0, PRIMARY_TEXT_COLOR), TextLayout::no_wrap()))
            .id();
        let node = Node {
            position_type: PositionType::Absolute,
            padding: UiRect::axes(px(8), px(2)),
            border_radius: BorderRadius::MAX,
            ..default()
        };
        let bottom_center_anchor = UiTransform::from_translation(Val2::percent(-50, -100));
        let tag =
            (NameTag { text }, node, bottom_center_anchor, Visibility::Hidden, GlobalZIndex(-1));
        commands.spawn(tag).add_child(text);
    }
}

fn update_name_tags(
    (config, scene, ui_scale): (Res<HudConfig>, Res<Scene>, Res<UiScale>),
    camera: Single<&Camera, With<TracerView>>,
    players: Query<(&PlayerId, &Pose, Option<&NameTagOffset>), (With<Tint>, Without<LocalPlayer>)>,
    mut tags: Query<(&NameTag, &mut Node, &mut BackgroundColor, &mut Visibility)>,
    mut texts: Query<(&mut Text, &mut TextColor)>,
) {
    let Some(view_size) = camera.logical_viewport_size() else { return };
    let view_size = view_size / ui_scale.0;
    let visible_area = Rect::from_corners(Vec2::ZERO, view_size).inflate(-NAME_TAG_SIZE.x / 2.0);
    let mut candidates = Vec::new();
    for (&id, pose, offset) in &players {
        let position = pose.position * config.world_scale;
        let distance = position.distance(scene.focus.xz());
        let opacity = ((MAX_DISTANCE - distance) / FADE_DISTANCE).min(1.0) * pose.presence;
        let offset = offset.map_or(0.0, |offset| offset.0);
        let anchor = Vec3::new(position.x, config.name_tag_height, position.y - offset);
        if opacity > 0.0
            && let Some(screen_position) = scene.project(anchor, view_size)
            && visible_area.contains(screen_position)
        {
            candidates.push(NameTagCandidate { id, screen_position, distance, opacity });
        }
    }
    let mut selected = select_name_tags(candidates);
    // Sorting by id keeps each tag's text unchanged when the order by distance changes.
    selected.sort_unstable_by_key(|candidate| candidate.id);

    let mut selected = selected.into_iter();
    for (tag, mut node, mut background, mut visibility) in &mut tags {
        let Some(NameTagCandidate { id, screen_position, opacity, .. }) = selected.next() else {
            visibility.set_if_neq(Visibility::Hidden);
            continue;
        };
        visibility.set_if_neq(Visibility::Inherited);
        (node.left, node.top) = (px(screen_position.x), px(screen_position.y));
        background.0 = PANEL_COLOR.with_alpha(PANEL_COLOR.alpha() * opacity);
        let (text, mut color) = texts.get_mut(tag.text).expect("a name tag has a text entity");
        set_text_if_changed(text, id.to_string());
        color.0 = PRIMARY_TEXT_COLOR.with_alpha(opacity);
    }
}
