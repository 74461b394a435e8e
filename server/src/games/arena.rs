//! The arena on the server: its [`Game`] implementation, and the order of its systems.

mod bots;
mod bounds;
mod eating;
mod holes;
mod index;
mod leaderboard;
mod lifecycle;
mod movement;
mod weapons;

use std::time::Duration;

use bevy_app::prelude::*;
use bevy_ecs::prelude::*;
use thoughts_common::{
    arena::{Attributes, GravitySource, PATHS, Standings, replica::ArenaEntity},
    flight_json::{Motion, read_controls},
    ships::Velocity,
};
use thoughts_engine::{
    Body, Fact, Frames, Game, GamePlugin, Page, ServerSystems, ServerTick, UdpGame, UdpGamePlugin,
};
use thoughts_protocol::{
    input::Input,
    json::BadInput,
    player::{PlayerId, Position},
};

use super::flight::{self, FlightGame, FlightState};

pub use self::{eating::pellet, holes::hole};

/// The interval between updates of the bounds, the black holes and the leaderboard, in ticks.
const MAINTENANCE_INTERVAL: u64 = 15;

/// Adds the game and its rules.
pub fn plugin(app: &mut App) {
    let inputs = (flight::apply_latched_inputs::<Arena>, bots::update_bot_inputs);
    let movement = (movement::move_ships, movement::move_shots, index::rebuild_indexes);
    let collisions =
        (holes::resolve_holes, weapons::resolve_hits, eating::eat_ships, eating::eat_pellets);
    let spawning = (weapons::spawn_shots, lifecycle::advance_lifecycle, eating::spawn_pellets);
    let maintenance = (bounds::shrink_bounds, holes::spawn_holes, leaderboard::update_leaderboard);
    let tick = (
        bounds::expand_for_resumed_ships,
        inputs.chain(),
        movement.chain(),
        collisions.chain(),
        spawning.chain(),
        maintenance.chain().run_if(is_maintenance_tick),
    );
    let tick = tick.chain().run_if(any_with_component::<Standings>);
    let update = (lifecycle::spawn_players, flight::latch_inputs::<Arena>).chain();
    app.add_plugins((GamePlugin::<Arena>::default(), UdpGamePlugin::<Arena>::default()))
        .register_required_components::<Standings, index::ArenaIndex>()
        .configure_sets(FixedUpdate, Rules.in_set(ServerSystems::Simulate))
        .configure_sets(Update, Rules.in_set(ServerSystems::Simulate))
        .add_observer(flight::release_inputs::<Arena>)
        .add_systems(FixedUpdate, tick.in_set(Rules))
        .add_systems(Update, update.in_set(Rules));
}

fn is_maintenance_tick(tick: Res<ServerTick>) -> bool {
    tick.0 % MAINTENANCE_INTERVAL == 1
}

/// This game's systems, in `FixedUpdate` and `Update`. Order a custom rule before or after it.
#[derive(SystemSet, Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Rules;

/// The game of ships that shoot, eat and grow among black holes, and the marker component of its
/// connections and entities.
#[derive(Component, Debug, Default)]
#[require(Velocity, GravitySource)]
pub struct Arena;

impl Game for Arena {
    const NAME: &str = PATHS.name;
    const SOCKET_PATHS: &[&str] = PATHS.socket_paths;
    const PAGE: Option<Page> = Some(Page { file: PATHS.page_file, paths: PATHS.page_paths });
    const ECHOES: bool = true;
    /// Disconnecting must not be a way to escape a hunter.
    const DISCONNECT_LINGER: Duration = Duration::from_secs(10);
    const VIEW_CELL: f32 = 0.1;

    type Intent = Input;
    type Body = (
        &'static PlayerId,
        &'static Position,
        &'static Velocity,
        &'static Attributes,
        &'static GravitySource,
    );
    type Looks = Attributes;
    type Bulletin = Standings;

    fn read_text(text: &str) -> Result<Input, BadInput> {
        read_controls(text)
    }

    fn write_text(fact: Fact<Self>, frames: &mut Frames) {
        flight::write_events(fact, frames);
    }
}

impl FlightGame for Arena {
    fn read_state((&id, position, velocity, &attributes, _): Body<Self>) -> FlightState {
        let motion = Motion { id, pos: position.0, vel: velocity.0 };
        FlightState { motion, attributes: Some(attributes) }
    }

    fn read_standings(standings: &Standings) -> Option<&Standings> {
        Some(standings)
    }
}

impl UdpGame for Arena {
    type Replica = ArenaEntity;

    fn replica(
        (&id, &position, &velocity, &attributes, &gravity_source): Body<Self>,
    ) -> ArenaEntity {
        ArenaEntity { id, position, velocity, attributes, gravity_source }
    }
}
