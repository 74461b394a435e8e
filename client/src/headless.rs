//! The headless modes, which render to an image and need no display.

pub(crate) mod benchmark;
pub(crate) mod screenshot;

use bevy::{app::TerminalCtrlCHandlerPlugin, camera::RenderTarget, prelude::*};
use thoughts_tracer::offscreen;

use crate::{
    app::{self, create_camera, create_log_plugin},
    options::ClientOptions,
};

/// Returns an App that the caller updates manually, and its camera's render target.
fn create_app(options: &ClientOptions) -> (App, Handle<Image>) {
    // No runner reads the `AppExit` from Bevy's Ctrl-C handler, so keep the default signal action.
    let default_plugins =
        offscreen::plugins().set(create_log_plugin()).disable::<TerminalCtrlCHandlerPlugin>();
    let mut app = App::new();
    app.add_plugins((default_plugins, app::plugin(options)));
    let target = offscreen::create_target(app.world_mut(), options.size);
    app.world_mut().spawn((create_camera(), RenderTarget::from(target.clone())));
    (app, target)
}
