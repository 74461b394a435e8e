//! App setup shared by the windowed and headless modes.

use bevy::{
    log::{Level, LogPlugin},
    prelude::*,
};
use thoughts_tracer::{Scene, TracerPlugin, TracerView};

use crate::{options::ClientOptions, schedule::schedule_plugin};

/// Logs only errors, unless `RUST_LOG` sets another level.
pub(crate) fn create_log_plugin() -> LogPlugin {
    // The Vulkan loader logs an error for each incompatible driver, and the local server logs one
    // for each redundant disconnect packet.
    let filter = "wgpu_hal=off,renetcode=off".into();
    LogPlugin { level: Level::ERROR, filter, ..default() }
}

/// Adds the ray tracer and the frame's system order.
pub(crate) fn plugin(options: &ClientOptions) -> impl Plugin {
    let has_lightning = !options.calm;
    move |app: &mut App| {
        app.add_plugins((schedule_plugin, TracerPlugin));
        app.world_mut().resource_mut::<Scene>().has_lightning = has_lightning;
    }
}

/// Returns the camera that displays the traced scene and the HUD.
pub(crate) fn create_camera() -> impl Bundle {
    // The tracer and the UI antialias their own edges.
    (Camera2d, TracerView, IsDefaultUiCamera, Msaa::Off)
}
