//! The tracer's render target, and the sprite that scales it to fill the view.

use bevy::{
    camera::{RenderTarget, ScalingMode, visibility::RenderLayers},
    image::ImageSampler,
    prelude::*,
    render::render_resource::TextureFormat,
};

use super::material::MATERIAL;

/// Render layer of the traced quad, which separates it from the view camera's sprites.
const CANVAS_LAYER: RenderLayers = RenderLayers::layer(1);

/// Z of the background sprite: behind other sprites, and within the default 2D camera's depth
/// range.
const CANVAS_SPRITE_Z: f32 = -900.0;

pub(super) fn plugin(app: &mut App) {
    app.init_resource::<RenderScale>().add_observer(spawn_canvas);
}

/// Marks the single `Camera2d` that displays the traced image as its background.
///
/// The camera must stay at the origin.
#[derive(Component, Clone, Copy, Debug, Default)]
pub struct TracerView;

/// Traced pixels per view pixel along each axis. Defaults to 1, and is clamped to `0.05..=2.0`.
///
/// Each new size allocates an image, so change it in discrete steps.
#[derive(Resource, Clone, Copy, Debug, PartialEq)]
pub struct RenderScale(pub f32);

impl Default for RenderScale {
    fn default() -> Self {
        Self(1.0)
    }
}

/// The camera that renders the traced quad into an image.
#[derive(Component)]
pub(super) struct Canvas {
    /// Size of the target image, in pixels.
    pub(super) size: UVec2,
}

/// Marks the sprite that displays the canvas image in the view.
#[derive(Component)]
pub(super) struct CanvasSprite;

fn spawn_canvas(
    view: On<Add, TracerView>,
    mut commands: Commands,
    mut meshes: ResMut<Assets<Mesh>>,
    mut images: ResMut<Assets<Image>>,
) {
    let size = UVec2::ONE;
    let image = images.add(create_canvas_image(size));
    let unit_square = OrthographicProjection {
        scaling_mode: ScalingMode::Fixed { width: 1.0, height: 1.0 },
        ..OrthographicProjection::default_2d()
    };
    // The shader antialiases its own edges, and MSAA is slow on a software renderer.
    commands.entity(view.entity).insert(Msaa::Off).with_children(|view| {
        view.spawn((
            Canvas { size },
            Camera2d,
            Camera { order: -1, ..default() },
            RenderTarget::from(image.clone()),
            Projection::Orthographic(unit_square),
            Msaa::Off,
            CANVAS_LAYER,
        ));
        view.spawn((
            Mesh2d(meshes.add(Rectangle::from_length(1.0))),
            MeshMaterial2d(MATERIAL),
            CANVAS_LAYER,
        ));
        view.spawn((
            CanvasSprite,
            Sprite::from_image(image),
            Transform::from_xyz(0.0, 0.0, CANVAS_SPRITE_Z),
        ));
    });
}

pub(super) fn resize_canvas(
    scale: Res<RenderScale>,
    view: Single<&Camera, With<TracerView>>,
    canvas: Single<(&mut Canvas, &mut RenderTarget, &mut Projection)>,
    mut sprite: Single<&mut Sprite, With<CanvasSprite>>,
    mut images: ResMut<Assets<Image>>,
) {
    let Some(view_size) = view.physical_viewport_size() else { return };
    sprite.custom_size = view.logical_viewport_size();

    let (mut canvas, mut target, mut projection) = canvas.into_inner();
    let size = (view_size.as_vec2() * scale.0.clamp(0.05, 2.0)).round().as_uvec2().max(UVec2::ONE);
    if canvas.size != size {
        canvas.size = size;
        sprite.image = images.add(create_canvas_image(size));
        *target = sprite.image.clone().into();
        // Bevy recomputes the target size when the projection changes, but not when the target
        // does.
        projection.set_changed();
    }
}

fn create_canvas_image(size: UVec2) -> Image {
    let image = Image::new_target_texture(size.x, size.y, TextureFormat::Rgba8UnormSrgb, None);
    Image { sampler: ImageSampler::linear(), ..image }
}
