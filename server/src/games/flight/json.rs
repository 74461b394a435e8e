//! Encodes the JSON events of `docs/ships.md`.

use thoughts_common::{
    arena::{Attributes, Standings},
    flight_json::{Event, Motion},
};
use thoughts_engine::{Body, Fact, Frames, Game};

/// A game that uses the JSON protocol of ships and the arena.
pub(crate) trait FlightGame: Game {
    /// Returns the state that clients receive for the entity with `body`.
    fn read_state(body: Body<Self>) -> FlightState;

    /// Returns the standings in `room_state`, or `None` if the game has none.
    fn read_standings(_room_state: &Self::Bulletin) -> Option<&Standings> {
        None
    }
}

/// An entity's state in the JSON protocol.
pub(crate) struct FlightState {
    pub(crate) motion: Motion,
    /// `None` in a game whose entities have no attributes.
    pub(crate) attributes: Option<Attributes>,
}

/// Appends the events for `fact` to `frames`, one text frame each.
pub(crate) fn write_events<G: FlightGame>(fact: Fact<G>, frames: &mut Frames) {
    match fact {
        Fact::Welcome { id, secret, body } => {
            if let Some(body) = body {
                write_creation(G::read_state(body), frames);
            }
            frames.json(&Event::Identity { id, secret });
        }
        Fact::Crowd(bodies) => {
            for body in bodies {
                write_creation(G::read_state(body), frames);
            }
        }
        Fact::Shown(body) => write_creation(G::read_state(body), frames),
        Fact::Moved(body) => frames.json(&Event::Update(G::read_state(body).motion)),
        Fact::Reshaped(body) => {
            if let FlightState { motion, attributes: Some(attributes) } = G::read_state(body) {
                frames.json(&Event::Status { id: motion.id, attributes });
            }
        }
        Fact::Gone(id) => frames.json(&Event::DestroyPlayer { id }),
        Fact::Bulletin(room_state) => {
            if let Some(standings) = G::read_standings(room_state) {
                frames.json(&Event::from(standings));
            }
        }
        Fact::Population(count) => frames.json(&Event::Population { count }),
        Fact::Refused(error) => frames.json(&Event::Error(error)),
    }
}

fn write_creation(FlightState { motion, attributes }: FlightState, frames: &mut Frames) {
    frames.json(&Event::CreatePlayer { motion, attributes });
}
