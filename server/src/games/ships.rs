//! Ships on the server: every connection gets a ship, which the server simulates from its inputs.

use bevy_app::prelude::*;
use bevy_ecs::prelude::*;
use bevy_math::Vec2;
use rand::RngExt;
use thoughts_common::{
    flight_json::{Event, Motion, read_controls},
    ships::{Flight, PATHS, RADIUS, Velocity, replica::Ship},
};
use thoughts_engine::{
    Body, Bot, Dice, Fact, Frames, Game, GamePlugin, Page, ServerSystems, UdpGame, UdpGamePlugin,
};
use thoughts_protocol::{
    input::Input,
    json::BadInput,
    player::{Player, PlayerId, Position},
    replica::NoBulletin,
};

use super::flight::{self, FlightGame, FlightState, LatchedInput, sample_spawn_velocity};

/// The mean interval between changes of a bot's input, in ticks.
const BOT_INPUT_INTERVAL: u32 = 15;

/// Adds the game and its rules.
pub fn plugin(app: &mut App) {
    let tick = (flight::apply_latched_inputs::<Ships>, update_bot_inputs, move_ships).chain();
    let update = (spawn_players, flight::latch_inputs::<Ships>).chain();
    app.add_plugins((GamePlugin::<Ships>::default(), UdpGamePlugin::<Ships>::default()))
        .configure_sets(FixedUpdate, Rules.in_set(ServerSystems::Simulate))
        .configure_sets(Update, Rules.in_set(ServerSystems::Simulate))
        .add_observer(flight::release_inputs::<Ships>)
        .add_systems(FixedUpdate, tick.in_set(Rules))
        .add_systems(Update, update.in_set(Rules));
}

/// This game's systems, in `FixedUpdate` and `Update`. Order a custom rule before or after it.
#[derive(SystemSet, Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Rules;

/// The game of ships that fly in a box, and the marker component of its connections.
#[derive(Component, Debug, Default)]
pub struct Ships;

impl Game for Ships {
    const NAME: &str = PATHS.name;
    const SOCKET_PATHS: &[&str] = PATHS.socket_paths;
    const PAGE: Option<Page> = Some(Page { file: PATHS.page_file, paths: PATHS.page_paths });
    const ECHOES: bool = true;
    const VIEW_CELL: f32 = 2.0 * RADIUS;

    type Intent = Input;
    type Body = (&'static PlayerId, &'static Position, &'static Velocity);
    type Looks = Self;
    type Bulletin = NoBulletin;

    fn read_text(text: &str) -> Result<Input, BadInput> {
        read_controls(text)
    }

    fn write_text(fact: Fact<Self>, frames: &mut Frames) {
        if let Fact::Gone(id) = fact {
            // The legacy page ignores `destroyPlayer`, so first move the ship off its canvas.
            frames.json(&Event::Update(Motion { id, pos: Vec2::NEG_ONE, vel: Vec2::ZERO }));
        }
        flight::write_events(fact, frames);
    }
}

impl FlightGame for Ships {
    fn read_state((&id, position, velocity): Body<Self>) -> FlightState {
        FlightState { motion: Motion { id, pos: position.0, vel: velocity.0 }, attributes: None }
    }
}

impl UdpGame for Ships {
    type Replica = Ship;

    fn replica((&id, &position, &velocity): Body<Self>) -> Ship {
        Ship { id, position, velocity }
    }
}

/// Gives each new connection or bot a ship at a random position.
fn spawn_players(
    mut commands: Commands,
    new_members: Query<Entity, (With<Ships>, Without<Player>)>,
    mut rng: ResMut<Dice>,
) {
    for entity in &new_members {
        let position = Position(rng.point_in(Flight::PLAIN.bounds));
        let velocity = sample_spawn_velocity(&mut rng);
        commands.entity(entity).insert((Player, position, velocity, LatchedInput::default()));
    }
}

/// At random intervals, gives each bot a random turn and accelerates it towards a random speed.
fn update_bot_inputs(
    mut bots: Query<(&mut Input, &Velocity), (With<Bot>, With<Ships>)>,
    mut rng: ResMut<Dice>,
) {
    for (mut input, velocity) in &mut bots {
        if rng.random_ratio(1, BOT_INPUT_INTERVAL) {
            let target_speed = rng.random_range(0.003..0.012);
            let acceleration = (target_speed - velocity.0.length()) * 200.0;
            let turn = rng.random_range(-0.8f32..0.8).powi(3);
            *input = Input::new(Vec2::new(turn, acceleration), false);
        }
    }
}

fn move_ships(mut ships: Query<(&mut Position, &mut Velocity, &Input), With<Ships>>) {
    for (mut position, mut velocity, &input) in &mut ships {
        Flight::PLAIN.advance(&mut position, &mut velocity, input);
    }
}
