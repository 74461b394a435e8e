//! The windowed mode.

use bevy::{prelude::*, winit::WinitSettings};

use crate::{
    app::{self, create_camera, create_log_plugin},
    error::ClientError,
    hud,
    options::ClientOptions,
    render_scale,
};

/// Opens the window, and runs `game_plugin` until the window is closed.
pub(crate) fn run(options: &ClientOptions, game_plugin: impl Plugin) -> Result<(), ClientError> {
    let window = Window {
        title: "Thoughts".into(),
        name: Some("thoughts".into()),
        resolution: options.size.into(),
        ..default()
    };
    let mut app = App::new();
    app.add_plugins((
        DefaultPlugins
            .set(create_log_plugin())
            .set(WindowPlugin { primary_window: Some(window), ..default() }),
        app::plugin(options),
        game_plugin,
        hud::plugin,
        render_scale::plugin,
    ));
    // Update continuously, so that the connection stays alive while the window is unfocused.
    app.insert_resource(WinitSettings::game());
    app.world_mut().spawn(create_camera());
    match app.run() {
        AppExit::Success => Ok(()),
        // Ctrl-C, which shells report as 128 + SIGINT.
        AppExit::Error(code) if code.get() == 130 => Ok(()),
        AppExit::Error(_) => Err(ClientError::Rendering),
    }
}
