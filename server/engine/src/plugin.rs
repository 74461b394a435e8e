//! The plugins that assemble a server.

use std::marker::PhantomData;

use bevy_app::prelude::*;
use bevy_time::TimePlugin;
use rust_embed::Embed;

use crate::{
    config::Config,
    control::ControlChannel,
    http::WebAssets,
    monitoring,
    overload::OverloadLevel,
    pipeline,
    world::{self, Asked, Game, GameRegistry, UdpGame},
};

/// The pipeline that every game shares. Add games after it with [`GamePlugin`].
pub struct ServerPlugin(pub Config);

impl Plugin for ServerPlugin {
    fn build(&self, app: &mut App) {
        app.add_plugins(TimePlugin)
            .insert_resource(self.0.clone())
            .init_resource::<OverloadLevel>()
            .init_resource::<ControlChannel>()
            .init_resource::<WebAssets>()
            .add_plugins((world::plugin, monitoring::plugin, pipeline::plugin));
    }
}

/// Runs game `G` on the pipeline. Add it after [`ServerPlugin`].
#[derive(Default)]
pub struct GamePlugin<G>(PhantomData<G>);

impl<G: Game> Plugin for GamePlugin<G> {
    fn build(&self, app: &mut App) {
        app.world_mut().resource_mut::<GameRegistry>().register::<G>();
        app.add_message::<Asked<G>>().add_plugins(pipeline::game_plugin::<G>);
    }
}

/// Lets UDP clients play game `G`. Add it after its [`GamePlugin`].
#[derive(Default)]
pub struct UdpGamePlugin<G>(PhantomData<G>);

impl<G: UdpGame> Plugin for UdpGamePlugin<G> {
    fn build(&self, app: &mut App) {
        app.world_mut().resource_mut::<GameRegistry>().enable_udp(G::NAME);
        app.add_plugins(pipeline::udp_game_plugin::<G>);
    }
}

/// Adds static files to the public listener.
pub trait ServeAssets {
    /// Serves each file of the `rust-embed` directory `Assets` at its own path. If two directories
    /// have the same path, the one that was added first wins.
    fn serve_assets<Assets: Embed>(&mut self) -> &mut Self;
}

impl ServeAssets for App {
    fn serve_assets<Assets: Embed>(&mut self) -> &mut Self {
        self.world_mut().get_resource_or_init::<WebAssets>().0.add::<Assets>();
        self
    }
}
