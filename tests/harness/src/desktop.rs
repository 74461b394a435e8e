//! The desktop client's netcode in a headless App.

use std::{any::type_name, collections::BTreeMap, fmt};

use bevy_app::App;
use bevy_ecs::prelude::*;
use bevy_math::Vec2;
use bevy_time::TimePlugin;
use thoughts_common::{player::PlayerId, replica::Replica};
use thoughts_engine::use_single_thread;
use thoughts_net::{ConnectionStatus, LocalInput, LocalPlayer, NetPlugin, Pose};

use crate::wait::wait_until_ok;

/// A desktop client's App, with no window or renderer.
pub struct Desktop(pub App);

impl Desktop {
    /// Creates a client that has not yet connected. It runs on the real clock unless it is part of
    /// a [`Lan`](crate::Lan).
    pub fn new<R: Replica>(plugin: NetPlugin<R>) -> Self {
        let mut app = App::new();
        use_single_thread(app.add_plugins((TimePlugin, plugin)));
        Self(app)
    }

    /// Runs frames in real time until `condition` holds.
    ///
    /// # Panics
    ///
    /// After [`WAIT_TIMEOUT`](crate::WAIT_TIMEOUT), with `description` and the client's state.
    #[track_caller]
    pub fn run_until(&mut self, description: &str, mut condition: impl FnMut(&mut Self) -> bool) {
        wait_until_ok(description, || {
            self.0.update();
            if condition(self) { Ok(()) } else { Err(format!("{self:?}")) }
        });
    }

    /// The input that the client sends at its next tick.
    pub fn input_mut(&mut self) -> Mut<'_, LocalInput> {
        self.0.world_mut().resource_mut()
    }

    /// The connection's status.
    pub fn status(&self) -> ConnectionStatus {
        self.0.world().resource::<ConnectionStatus>().clone()
    }

    /// The local player's `C`, or `None` if the client is not playing.
    pub fn get_local<C: Component + Copy>(&mut self) -> Option<C> {
        let world = self.0.world_mut();
        world.query_filtered::<&C, With<LocalPlayer>>().single(world).ok().copied()
    }

    /// The `C` of every replicated entity, including the local player, by id.
    pub fn get_all<C: Component + Copy>(&mut self) -> BTreeMap<String, C> {
        let world = self.0.world_mut();
        let mut entities = world.query::<(&PlayerId, &C)>();
        entities.iter(world).map(|(id, &component)| (id.to_string(), component)).collect()
    }

    /// The local player's rendered position, in world units. Panics if the client is not playing.
    #[track_caller]
    pub fn position(&mut self) -> Vec2 {
        self.expect_local::<Pose>().position
    }

    /// The local player's id, as JSON clients see it. Panics if the client is not playing.
    #[track_caller]
    pub fn id(&mut self) -> String {
        self.expect_local::<PlayerId>().to_string()
    }

    #[track_caller]
    fn expect_local<C: Component + Copy>(&mut self) -> C {
        let Some(component) = self.get_local() else {
            panic!("expected a local player with a {}, observed {self:?}", type_name::<C>());
        };
        component
    }
}

/// A summary for failure messages.
impl fmt::Debug for Desktop {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        let world = self.0.world();
        let local_position = world
            .try_query_filtered::<&Pose, With<LocalPlayer>>()
            .and_then(|mut poses| poses.single(world).ok().map(|pose| pose.position));
        let entity_count =
            world.try_query::<&PlayerId>().map_or(0, |mut ids| ids.iter(world).len());
        formatter
            .debug_struct("Desktop")
            .field("status", &self.status())
            .field("local_position", &local_position)
            .field("entity_count", &entity_count)
            .finish()
    }
}
