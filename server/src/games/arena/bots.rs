//! Bot AI. In order of priority, a bot avoids black holes, flees or attacks, and collects pellets.
//!
//! A bot sets the same [`Input`] as a player, so the same flight rules apply to it.

use bevy_ecs::{prelude::*, query::QueryData};
use bevy_math::Vec2;
use thoughts_common::{
    arena::{Attributes, GRAVITY_RANGE, GravitySource, Kind, Standings},
    ships::{THRUST, TURN, Velocity},
};
use thoughts_engine::{Bot, InRoom, ServerTick};
use thoughts_protocol::{
    input::Input,
    player::{PlayerId, Position},
};

use super::{
    index::{ArenaIndex, find_closest_approach},
    weapons::MUZZLE_SPEED,
};

/// The interval between a bot's decisions, in ticks. Its input is constant in between.
const DECISION_INTERVAL: u32 = 5;

/// The distance within which a bot detects ships, in world units.
const SHIP_DETECTION_RANGE: f32 = 0.42;
/// The distance ahead within which a bot detects pellets, in world units.
const PELLET_DETECTION_RANGE: f32 = 0.3;
/// A bot flees from a ship that can eat it and is nearer than this, in world units.
const FLEE_DISTANCE: f32 = 0.22;
/// The minimum distance between a bot's course and a black hole, in world units.
const HOLE_CLEARANCE: f32 = 0.17;

// Target speeds in world units per tick, all well below a player's maximum.
const CRUISE_SPEED: f32 = 0.0055;
const CHASE_SPEED: f32 = 0.0075;
const FLEE_SPEED: f32 = 0.0105;

/// A bot fires if its target is within this angle of its heading, in radians.
const MAX_AIM_ERROR: f32 = 0.2;

/// The components that a bot's decision reads.
#[derive(QueryData)]
pub(super) struct BotShip {
    entity: Entity,
    id: &'static PlayerId,
    position: &'static Position,
    velocity: &'static Velocity,
    attributes: &'static Attributes,
    gravity_source: &'static GravitySource,
}

/// The result of a bot's decision.
struct Maneuver {
    /// The target heading, of any length.
    direction: Vec2,
    /// The target speed, in world units per tick.
    speed: f32,
    should_fire: bool,
}

/// Updates the input of each bot whose decision is due. Ids stagger the decisions over the ticks.
pub(super) fn update_bot_inputs(
    mut bots: Query<(BotShip, &InRoom, &mut Input), With<Bot>>,
    arenas: Query<(&ArenaIndex, &Standings)>,
    tick: Res<ServerTick>,
) {
    for (bot, room, mut input) in &mut bots {
        let is_due = (tick.0 + u64::from(bot.id.number())).is_multiple_of(DECISION_INTERVAL.into());
        if is_due && let Ok((index, standings)) = arenas.get(room.0) {
            let maneuver = bot
                .avoid_hole()
                .or_else(|| bot.react_to_nearest_ship(index))
                .unwrap_or_else(|| bot.seek_pellet(index));
            *input = bot.compute_input(maneuver, standings);
        }
    }
}

impl BotShipItem<'_, '_> {
    /// Steers away from a black hole, if the current course passes within [`HOLE_CLEARANCE`].
    fn avoid_hole(&self) -> Option<Maneuver> {
        let from_hole = self.position.0 - self.gravity_source.0?;
        let lookahead = self.velocity.0.normalize_or_zero() * GRAVITY_RANGE / 2.0;
        if find_closest_approach(from_hole + lookahead, lookahead).distance < HOLE_CLEARANCE {
            Some(Maneuver { direction: from_hole, speed: FLEE_SPEED, should_fire: false })
        } else {
            None
        }
    }

    /// Flees from, chases or shoots at the nearest unshielded ship, if any.
    fn react_to_nearest_ship(&self, index: &ArenaIndex) -> Option<Maneuver> {
        let in_range = index.ships.within(self.position.0, SHIP_DETECTION_RANGE);
        let candidates = in_range
            .filter(|(_, ship)| ship.entity != self.entity && ship.attributes.kind == Kind::Ship);
        let &(target_position, target) = self.find_nearest(candidates)?;
        let offset = target_position - self.position.0;
        let distance = offset.length() - target.attributes.radius();
        if target.attributes.outweighs(*self.attributes) && distance < FLEE_DISTANCE {
            return Some(Maneuver { direction: -offset, speed: FLEE_SPEED, should_fire: false });
        }

        let can_eat = self.attributes.outweighs(target.attributes);
        // Each bot has its own constant attack range, derived from its id.
        let is_in_attack_range = distance < SHIP_DETECTION_RANGE * self.id.fraction();
        if self.attributes.kind != Kind::Ship || !(can_eat || is_in_attack_range) {
            return None;
        }
        let shot_speed = MUZZLE_SPEED + self.velocity.0.length();
        let lead = target.displacement * offset.length() / shot_speed;
        Some(Maneuver {
            direction: offset + lead,
            speed: if can_eat { CHASE_SPEED } else { CRUISE_SPEED },
            // A hit would reduce the mass that the bot gains by eating the target.
            should_fire: !can_eat,
        })
    }

    /// Steers to the nearest pellet ahead that is clear of black holes, or else flies straight.
    fn seek_pellet(&self, index: &ArenaIndex) -> Maneuver {
        // The search is centred ahead of the bot, to skip pellets inside its turning circle.
        let radius = PELLET_DETECTION_RANGE / 2.0;
        let centre = self.position.0 + self.velocity.0.normalize_or_zero() * radius;
        let candidates = index.pellets.within(centre, radius).filter(|(position, _)| {
            self.gravity_source.0.is_none_or(|hole| hole.distance(*position) > HOLE_CLEARANCE)
        });
        let direction = match self.find_nearest(candidates) {
            Some((position, _)) => position - self.position.0,
            None => self.velocity.0,
        };
        Maneuver { direction, speed: CRUISE_SPEED, should_fire: false }
    }

    fn find_nearest<'a, T>(
        &self,
        candidates: impl Iterator<Item = &'a (Vec2, T)>,
    ) -> Option<&'a (Vec2, T)> {
        // Non-negative floats have the same order as their bit patterns.
        candidates.min_by_key(|(position, _)| position.distance_squared(self.position.0).to_bits())
    }

    /// Returns the input that completes `maneuver` in [`DECISION_INTERVAL`] ticks, if possible.
    fn compute_input(&self, maneuver: Maneuver, standings: &Standings) -> Input {
        let flight =
            self.attributes.flight(self.position.0, *self.gravity_source, standings.half_extent());
        let angle = self.velocity.0.angle_to(maneuver.direction);
        let turn = -angle / (TURN * flight.agility);
        let acceleration = (maneuver.speed / self.velocity.0.length() - 1.0) / THRUST;
        let stick = Vec2::new(turn, acceleration) / DECISION_INTERVAL as f32;
        Input::new(stick, maneuver.should_fire && angle.abs() < MAX_AIM_ERROR)
    }
}
