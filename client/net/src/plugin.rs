//! The plugin that adds the netcode to an App.

use std::{marker::PhantomData, sync::Arc};

use bevy_app::prelude::*;
use bevy_ecs::prelude::*;
use bevy_renet::{RenetClient, RenetClientPlugin, RenetReceive, RenetSend};
use thoughts_protocol::{
    replica::Replica,
    room::RoomName,
    server_url::{GamePaths, ServerUrl},
};

use crate::{
    connection::{self, ReconnectState},
    connector::{Connector, HttpConnector},
    input::LocalInput,
    interpolation, pose, prediction,
    schedule::NetSystems,
    snapshots,
    status::{ConnectionStatus, NetworkStats},
};

/// Connects to a game whose replicated state is `R`. It requires `TimePlugin`.
pub struct NetPlugin<R> {
    connector: Arc<dyn Connector>,
    game: PhantomData<R>,
}

impl<R: Replica> NetPlugin<R> {
    /// Connects to `url` if it is a socket URL, and otherwise to the game's socket on that server.
    ///
    /// `room` overrides the room in `url`. `games` lists the paths that `url` may end with.
    pub fn new(url: ServerUrl, room: Option<RoomName>, games: &[GamePaths]) -> Self {
        let socket_url = url.for_game(R::GAME, games).socket_url(room.as_ref());
        Self::with_connector(HttpConnector::new(socket_url, R::GAME))
    }
}

impl<R> NetPlugin<R> {
    /// Connects through `connector`, such as one for a simulated network.
    pub fn with_connector(connector: impl Connector + 'static) -> Self {
        Self { connector: Arc::new(connector), game: PhantomData }
    }
}

impl<R: Replica> Plugin for NetPlugin<R> {
    fn build(&self, app: &mut App) {
        let has_client = || resource_exists::<RenetClient>;
        app.add_plugins(RenetClientPlugin)
            .init_resource::<LocalInput>()
            .init_resource::<ConnectionStatus>()
            .init_resource::<NetworkStats>()
            .insert_resource(ReconnectState::new(self.connector.clone()))
            .configure_sets(PreUpdate, RenetReceive.after(RenetClientPlugin::update_system))
            .configure_sets(PreUpdate, NetSystems::Apply.after(RenetReceive).run_if(has_client()))
            .configure_sets(PostUpdate, RenetSend.run_if(has_client()))
            .add_plugins((
                connection::plugin,
                snapshots::plugin::<R>,
                interpolation::plugin::<R>,
                pose::plugin,
                prediction::plugin::<R>,
            ));
    }
}
