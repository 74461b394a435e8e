//! `--screenshot`: joins a room, and saves the player's view as a PNG.

use std::{
    io,
    path::Path,
    thread,
    time::{Duration, Instant},
};

use bevy::{image::ImageFormat, prelude::*};
use thoughts_net::{ConnectionStatus, LocalPlayer, NetworkStats, Pose};
use thoughts_protocol::tick::TICK_DURATION;
use thoughts_tracer::offscreen;

use crate::{error::ClientError, hud, options::ClientOptions, schedule::ClientSystems};

/// Timeout for joining the room.
const JOIN_TIMEOUT: Duration = Duration::from_secs(30);

/// Minimum time between joining and the capture, so that the HUD's statistics stabilize.
const MIN_CAPTURE_DELAY: Duration = Duration::from_secs(1);

/// Maximum wait for all players to fade in. In a busy room, some player is always fading in.
const MAX_CAPTURE_DELAY: Duration = Duration::from_secs(5);

/// While this resource exists, the scene and the HUD are not updated.
#[derive(Resource)]
struct SceneFrozen;

/// Joins the game of `game_plugin`, waits for the world state, and writes a PNG to `path`.
pub(crate) fn take_screenshot(
    options: &ClientOptions,
    game_plugin: impl Plugin,
    path: &Path,
) -> Result<(), ClientError> {
    let (mut app, target) = super::create_app(options);
    app.add_plugins((game_plugin, hud::plugin));
    let is_not_frozen = not(resource_exists::<SceneFrozen>);
    app.configure_sets(Update, (ClientSystems::Compose, ClientSystems::Hud).run_if(is_not_frozen));

    // With a software renderer, a frame can be slow enough to disrupt the connection. So the
    // cameras are inactive until the world state has arrived, and the scene is frozen from then on.
    set_cameras_active(&mut app, false);
    wait_for_world(&mut app)?;
    app.insert_resource(SceneFrozen);
    set_cameras_active(&mut app, true);
    let image = offscreen::capture_frame(&mut app, &target).ok_or(ClientError::Rendering)?;

    // `AppExit` makes the netcode send its disconnect packet, as when the window closes.
    app.world_mut().write_message(AppExit::Success);
    offscreen::render_frame(&mut app);
    write_png(image, path).map_err(|source| ClientError::Write { path: path.into(), source })
}

fn set_cameras_active(app: &mut App, is_active: bool) {
    let world = app.world_mut();
    for mut camera in world.query::<&mut Camera>().iter_mut(world) {
        camera.is_active = is_active;
    }
}

fn wait_for_world(app: &mut App) -> Result<(), ClientError> {
    let start = Instant::now();
    while !has_joined(app.world_mut()) {
        if start.elapsed() > JOIN_TIMEOUT {
            return Err(ClientError::Join("the server did not let us in".into()));
        }
        update_app(app)?;
    }
    let join_time = Instant::now();
    while join_time.elapsed() < MIN_CAPTURE_DELAY
        || (join_time.elapsed() < MAX_CAPTURE_DELAY && !are_all_players_visible(app.world_mut()))
    {
        update_app(app)?;
    }
    Ok(())
}

fn update_app(app: &mut App) -> Result<(), ClientError> {
    thread::sleep(TICK_DURATION / 8);
    offscreen::render_frame(app);
    match app.world().resource::<ConnectionStatus>() {
        ConnectionStatus::Retrying(error) | ConnectionStatus::Ended(error) => {
            Err(ClientError::Join(error.to_string()))
        }
        ConnectionStatus::Connecting | ConnectionStatus::Playing => Ok(()),
    }
}

fn has_joined(world: &mut World) -> bool {
    world.query::<&LocalPlayer>().iter(world).next().is_some()
}

fn are_all_players_visible(world: &mut World) -> bool {
    let visible_count =
        world.query::<&Pose>().iter(world).filter(|pose| pose.presence >= 1.0).count();
    visible_count >= world.resource::<NetworkStats>().population as usize
}

fn write_png(image: Image, path: &Path) -> io::Result<()> {
    let png = ImageFormat::Png.as_image_crate_format().expect("Bevy's `png` feature is enabled");
    let pixels = image.try_into_dynamic().map_err(io::Error::other)?.to_rgb8();
    pixels.save_with_format(path, png).map_err(io::Error::other)
}
