//! The Bevy host of the ray tracer: a 2D material on a full-screen quad.

pub mod offscreen;

mod canvas;
mod material;
mod scene;
mod uniforms;
mod upload;

use bevy::{asset::AssetEventSystems, camera::CameraUpdateSystems, prelude::*};

pub use self::{
    canvas::{RenderScale, TracerView},
    scene::Scene,
    upload::{GridResolution, TracedObjectCount},
};

/// Ray traces the [`Scene`], and displays it as the background of the [`TracerView`] camera.
pub struct TracerPlugin;

impl Plugin for TracerPlugin {
    fn build(&self, app: &mut App) {
        app.add_plugins((material::plugin, canvas::plugin))
            .init_resource::<Scene>()
            .init_resource::<GridResolution>()
            .init_resource::<TracedObjectCount>()
            .add_systems(
                PostUpdate,
                (canvas::resize_canvas, upload::upload_scene)
                    .chain()
                    .before(CameraUpdateSystems)
                    .before(AssetEventSystems),
            );
    }
}
