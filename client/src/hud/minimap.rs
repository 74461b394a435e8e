//! The minimap: a top-down view with -Z up.
//!
//! Players are rasterized into one image, because a UI node per player would make layout too slow.

use bevy::{
    asset::RenderAssetUsages,
    prelude::*,
    render::render_resource::{Extent3d, TextureDimension, TextureFormat},
};
use thoughts_common::{ships::Velocity, thoughts::Tint};
use thoughts_net::{LocalPlayer, Pose};
use thoughts_tracer::Scene;

use super::{
    config::{HudConfig, MinimapLandmark},
    style::{
        BORDER_COLOR, PANEL_MARGIN, PRIMARY_TEXT_COLOR, WARNING_COLOR, create_panel, lighten_tint,
    },
};
use crate::schedule::ClientSystems;

/// Side length of the minimap, in UI pixels.
const MINIMAP_SIZE: f32 = 150.0;

/// Side length of the player image, in texels. Two texels per pixel antialias the dots.
const IMAGE_SIZE: usize = 300;

/// Side length of the marker of the local player's position and direction, in UI pixels.
const MARKER_SIZE: f32 = 56.0;

/// Diameter of a landmark's ring, in texels.
const RING_DIAMETER: usize = 18;

/// Dots are drawn smaller when the player count exceeds this.
const SMALL_DOT_THRESHOLD: usize = 300;

pub(super) fn plugin(app: &mut App) {
    app.add_systems(Startup, spawn_minimap);
    app.add_systems(Update, (draw_entities, update_marker).in_set(ClientSystems::Hud));
}

#[derive(Component)]
struct MinimapImage;

#[derive(Component)]
struct MinimapMarker;

fn spawn_minimap(mut commands: Commands, mut images: ResMut<Assets<Image>>) {
    let entity_image = images.add(create_square_image(IMAGE_SIZE, |_| [0; 4]));
    let marker = images.add(create_square_image(2 * MARKER_SIZE as usize, get_marker_texel));
    let create_absolute_node = |width, height| Node {
        position_type: PositionType::Absolute,
        width: px(width),
        height: px(height),
        ..default()
    };
    commands.spawn((
        create_panel(Node {
            position_type: PositionType::Absolute,
            right: PANEL_MARGIN,
            top: PANEL_MARGIN,
            padding: px(7).all(),
            ..default()
        }),
        children![(
            Node { width: px(MINIMAP_SIZE), height: px(MINIMAP_SIZE), ..default() },
            children![
                (
                    Node { top: percent(50), ..create_absolute_node(MINIMAP_SIZE, 1.0) },
                    BackgroundColor(BORDER_COLOR)
                ),
                (
                    Node { left: percent(50), ..create_absolute_node(1.0, MINIMAP_SIZE) },
                    BackgroundColor(BORDER_COLOR)
                ),
                (
                    MinimapImage,
                    create_absolute_node(MINIMAP_SIZE, MINIMAP_SIZE),
                    ImageNode::new(entity_image)
                ),
                (
                    MinimapMarker,
                    create_absolute_node(MARKER_SIZE, MARKER_SIZE),
                    ImageNode::new(marker)
                ),
            ],
        )],
    ));
}

/// Creates an image of `side` by `side` texels. `get_texel` takes coordinates from -1 to 1.
fn create_square_image(side: usize, get_texel: impl Fn(Vec2) -> [u8; 4]) -> Image {
    let point = |index| Vec2::new((index % side) as f32, (index / side) as f32) + 0.5;
    let data = (0..side * side).flat_map(|index| get_texel(point(index) * 2.0 / side as f32 - 1.0));
    Image::new(
        Extent3d { width: side as u32, height: side as u32, depth_or_array_layers: 1 },
        TextureDimension::D2,
        data.collect(),
        TextureFormat::Rgba8UnormSrgb,
        RenderAssetUsages::default(),
    )
}

/// Returns the marker's color at `point`: a dot, and a fading 90° view cone along +X.
fn get_marker_texel(point: Vec2) -> [u8; 4] {
    let dot = (0.15 - point.length()) * 30.0;
    let cone = ((point.x - point.y.abs()) * 20.0).clamp(0.0, 1.0) * (1.0 - point.length()) * 0.4;
    PRIMARY_TEXT_COLOR.with_alpha(dot.max(cone).clamp(0.0, 1.0)).to_srgba().to_u8_array()
}

/// Maps `point` from game units to minimap coordinates, clamped to 0 to 1.
fn to_minimap_position(config: &HudConfig, point: Vec2) -> Vec2 {
    ((point - config.minimap_bounds.min) / config.minimap_bounds.size())
        .clamp(Vec2::ZERO, Vec2::ONE)
}

fn draw_entities(
    config: Res<HudConfig>,
    players: Query<(&Pose, &Tint), Without<LocalPlayer>>,
    landmarks: Query<&Pose, With<MinimapLandmark>>,
    entity_image: Single<&ImageNode, With<MinimapImage>>,
    mut images: ResMut<Assets<Image>>,
) {
    // The dot's shape: the number of transparent texels at each end of each row.
    let row_insets: &[usize] = if players.iter().len() > SMALL_DOT_THRESHOLD {
        &[1, 0, 0, 1]
    } else {
        &[3, 1, 1, 0, 0, 0, 1, 1, 3]
    };
    let mut texels = vec![[0; 4]; IMAGE_SIZE * IMAGE_SIZE];
    for pose in landmarks.iter().filter(|pose| config.minimap_bounds.contains(pose.position)) {
        draw_ring(
            &mut texels,
            to_minimap_position(&config, pose.position),
            WARNING_COLOR.with_alpha(pose.presence),
        );
    }
    // Players within 1% outside the bounds are drawn at the edge.
    let visible_bounds = config.minimap_bounds.inflate(config.minimap_bounds.width() / 100.0);
    for (pose, &tint) in players.iter().filter(|(pose, _)| visible_bounds.contains(pose.position)) {
        let color = lighten_tint(tint).with_alpha(pose.presence).to_u8_array();
        let corner = (to_minimap_position(&config, pose.position)
            * (IMAGE_SIZE - row_insets.len()) as f32)
            .as_usizevec2();
        for (row, inset) in row_insets.iter().enumerate() {
            let start = (corner.y + row) * IMAGE_SIZE + corner.x;
            texels[start + inset..start + row_insets.len() - inset].fill(color);
        }
    }
    let mut image =
        images.get_mut(&entity_image.image).expect("the ImageNode holds a strong handle");
    image.data = Some(texels.into_flattened());
}

fn draw_ring(texels: &mut [[u8; 4]], position: Vec2, color: Color) {
    let corner = (position * (IMAGE_SIZE - RING_DIAMETER) as f32).as_usizevec2();
    let radius = (RING_DIAMETER - 1) as f32 / 2.0;
    for (row, column) in (0..RING_DIAMETER * RING_DIAMETER)
        .map(|index| (index / RING_DIAMETER, index % RING_DIAMETER))
    {
        let distance = (Vec2::new(column as f32, row as f32) - radius).length();
        if (radius - 2.5..radius).contains(&distance) {
            texels[(corner.y + row) * IMAGE_SIZE + corner.x + column] =
                color.to_srgba().to_u8_array();
        }
    }
}

/// The marker points along a ship's velocity. Without a ship, it points in the view direction.
fn update_marker(
    config: Res<HudConfig>,
    scene: Res<Scene>,
    ship: Option<Single<(&Pose, &Velocity), With<LocalPlayer>>>,
    mut marker: Single<&mut UiTransform, With<MinimapMarker>>,
) {
    let (position, direction) = match ship.as_deref() {
        Some((pose, velocity)) => (pose.position, velocity.0),
        None => (scene.focus.xz() / config.world_scale, (scene.focus - scene.eye).xz()),
    };
    let corner = to_minimap_position(&config, position) * MINIMAP_SIZE - MARKER_SIZE / 2.0;
    marker.translation = Val2::px(corner.x, corner.y);
    marker.rotation = Rot2::radians(direction.to_angle());
}
