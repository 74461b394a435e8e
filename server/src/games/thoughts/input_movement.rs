//! Players that the server moves by their inputs: UDP clients and bots.

use bevy_app::prelude::*;
use bevy_ecs::prelude::*;
use bevy_math::{Rect, Vec2};
use rand::{RngExt, seq::IndexedRandom};
use thoughts_common::thoughts::{
    BOUNDARY, Shape, Tint,
    walk::{WALK_SPEED, walk},
};
use thoughts_engine::{Bot, Dice};
use thoughts_protocol::{
    input::Input,
    player::{Player, Position},
    tick::TICK_RATE,
};

use super::{MovementSystems, Thoughts};

/// The probability that a bot changes its shape when it chooses a destination.
const SHAPE_CHANGE_PROBABILITY: f64 = 0.2;

pub(super) fn plugin(app: &mut App) {
    let tick = (update_bot_inputs, apply_inputs).chain();
    app.add_systems(FixedUpdate, tick.in_set(MovementSystems::Inputs))
        .add_systems(Update, spawn_players.in_set(MovementSystems::Inputs));
}

/// The time until a bot chooses a new destination.
#[derive(Component, Default)]
struct WanderTimer {
    remaining_ticks: u32,
}

/// Spawns each new UDP client or bot with a random position and tint. A bot's shape is random too.
fn spawn_players(
    mut commands: Commands,
    new_members: Query<(Entity, Has<Bot>), (With<Thoughts>, With<Input>, Without<Player>)>,
    mut rng: ResMut<Dice>,
) {
    for (entity, is_bot) in &new_members {
        let shape = if is_bot {
            *Shape::ALL.choose(&mut **rng).expect("Shape::ALL is not empty")
        } else {
            Shape::default()
        };
        let position = Position(sample_position(&mut rng));
        let tint = Tint::vivid(rng.random());
        commands
            .entity(entity)
            .insert((Player, position, tint, shape))
            .insert_if(WanderTimer::default(), || is_bot);
    }
}

/// Walks each bot towards a random destination until it arrives, or for 1 to 4 seconds at most.
fn update_bot_inputs(
    mut bots: Query<(&mut WanderTimer, &mut Input, &Position)>,
    mut rng: ResMut<Dice>,
) {
    for (mut timer, mut input, position) in &mut bots {
        input.action = false;
        if timer.remaining_ticks > 0 {
            timer.remaining_ticks -= 1;
            continue;
        }
        let offset = sample_position(&mut rng) - position.0;
        let speed_fraction = rng.random_range(0.5..1.0);
        let max_seconds = rng.random_range(1.0..4.0);
        let seconds = (offset.length() / (WALK_SPEED * speed_fraction)).min(max_seconds);
        timer.remaining_ticks = (seconds * TICK_RATE as f32) as u32;
        let stick = offset.normalize_or_zero() * speed_fraction;
        *input = Input::new(stick, rng.random_bool(SHAPE_CHANGE_PROBABILITY));
    }
}

fn apply_inputs(mut players: Query<(&Input, &mut Position, &mut Shape), With<Thoughts>>) {
    for (&input, mut position, mut shape) in &mut players {
        position.set_if_neq(Position(walk(position.0, input)));
        if input.action {
            *shape = shape.next();
        }
    }
}

/// Returns a random position within 90% of [`BOUNDARY`] on each axis.
fn sample_position(rng: &mut Dice) -> Vec2 {
    rng.point_in(Rect::from_center_half_size(Vec2::ZERO, Vec2::splat(0.9 * BOUNDARY)))
}
