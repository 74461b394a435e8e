//! The JSON protocol of ships and the arena, as `docs/ships.md` describes it.

use bevy_math::Vec2;
use serde::{Deserialize, Serialize, Serializer};
use thoughts_protocol::{
    input::Input,
    json::{BadInput, Field, read_field, read_object},
    player::PlayerId,
    resume::Secret,
};

use crate::arena::{Attributes, Leader, Standings};

const ACCEL_RULE: &str = "accel must be -1, 0 or 1";
const TURN_RULE: &str = "turn must be -1, 0 or 1";
const FIRE_RULE: &str = "fire must be true or false";

#[derive(Deserialize)]
struct ControlFields<'a> {
    #[serde(borrow)]
    accel: Field<'a>,
    #[serde(borrow)]
    turn: Field<'a>,
    #[serde(borrow)]
    fire: Field<'a>,
}

/// Parses a client message, which holds the state of its controls.
pub fn read_controls(text: &str) -> Result<Input, BadInput> {
    let ControlFields { accel, turn, fire } = read_object(text)?;
    let axis = |value: f64| [-1.0, 0.0, 1.0].contains(&value).then_some(value as f32);
    let (accel, turn) = (read_field(accel, ACCEL_RULE, axis)?, read_field(turn, TURN_RULE, axis)?);
    Ok(Input::new(Vec2::new(turn, accel), read_fire(fire)?))
}

/// Accepts a boolean, 0 or 1. A missing field is `false`.
fn read_fire(field: Field) -> Result<bool, BadInput> {
    if field.is_none() {
        return Ok(false);
    }
    let from_number = |number: f64| [0.0, 1.0].contains(&number).then_some(number == 1.0);
    read_field(field, FIRE_RULE, Some).or_else(|_| read_field(field, FIRE_RULE, from_number))
}

/// A message from the server.
#[derive(Debug, Serialize)]
#[serde(tag = "event", rename_all = "camelCase")]
#[expect(missing_docs, reason = "the fields are those of docs/ships.md")]
pub enum Event<'a> {
    /// An entity entered the view. Only arena entities have attributes.
    CreatePlayer {
        #[serde(flatten)]
        motion: Motion,
        #[serde(flatten)]
        attributes: Option<Attributes>,
    },
    /// Which ship is the connection's own.
    Identity { id: PlayerId, secret: Secret },
    /// An entity moved.
    Update(Motion),
    /// An arena ship's mass, score or lifecycle stage changed.
    Status {
        id: PlayerId,
        #[serde(flatten)]
        attributes: Attributes,
    },
    /// An entity was removed or left the view.
    DestroyPlayer { id: PlayerId },
    /// The arena's size and its leaders.
    Standings { reach: f32, leaders: &'a [Leader] },
    /// The number of players in the room, while the view does not hold them all.
    Population { count: Option<usize> },
    /// The client's last message was rejected.
    Error(&'a BadInput),
}

impl<'a> From<&'a Standings> for Event<'a> {
    fn from(standings: &'a Standings) -> Self {
        Self::Standings { reach: standings.half_extent(), leaders: &standings.leaders }
    }
}

/// An entity's position and velocity, rounded to six decimals on the wire.
#[derive(Clone, Copy, Debug, Serialize)]
pub struct Motion {
    /// The entity's id.
    pub id: PlayerId,
    /// Position in world units.
    #[serde(serialize_with = "write_six_decimals")]
    pub pos: Vec2,
    /// Velocity in world units per tick.
    #[serde(serialize_with = "write_six_decimals")]
    pub vel: Vec2,
}

fn write_six_decimals<S: Serializer>(vector: &Vec2, serializer: S) -> Result<S::Ok, S::Error> {
    // Adding zero turns -0.0 into 0.0.
    ((vector.as_dvec2() * 1e6).round() / 1e6 + 0.0).to_array().serialize(serializer)
}
