//! The Thoughts JSON protocol, as `docs/protocol.md` describes it.

use bevy_math::Vec2;
use serde::{Deserialize, Serialize, Serializer};
use thoughts_protocol::{
    json::{BadInput, ErrorCode, Field, read_field, read_object},
    player::{PlayerId, Position},
    resume::Secret,
};

use super::{BOUNDARY, FloorPosition, Intent, Shape, SpawnRequest, Tint};

const TYPE_RULE: &str = "type must be player_join, position_update, shape_update or player_leave";
const POSITION_RULE: &str = "position must be [x, y, z], each a number from -50 to 50";
const COLOR_RULE: &str = "color must be [r, g, b], each a number from 0 to 1";
const SHAPE_RULE: &str = "shape must be 0 (sphere), 1 (cube) or 2 (pyramid)";

/// The fields that the server reads. Others, such as a `playerId`, are ignored.
#[derive(Deserialize)]
struct IntentFields<'a> {
    #[serde(borrow, rename = "type")]
    kind: Field<'a>,
    #[serde(borrow)]
    position: Field<'a>,
    #[serde(borrow)]
    color: Field<'a>,
    #[serde(borrow)]
    shape: Field<'a>,
}

/// Parses and validates a client message.
pub fn read_intent(text: &str) -> Result<Intent, BadInput> {
    let fields: IntentFields = read_object(text)?;
    let mut kind: String = read_field(fields.kind, TYPE_RULE, Some).unwrap_or_default();
    kind.make_ascii_lowercase();
    match kind.trim() {
        "player_join" => Ok(Intent::Join(SpawnRequest {
            position: read_position(fields.position)?,
            tint: read_field(fields.color, COLOR_RULE, Tint::new)?,
            // The oldest pages know only spheres.
            shape: fields.shape.map_or(Ok(Shape::Sphere), |raw| read_shape(Some(raw)))?,
        })),
        "position_update" => read_position(fields.position).map(Intent::ReportPosition),
        "shape_update" => read_shape(fields.shape).map(Intent::SetShape),
        "player_leave" => Ok(Intent::Leave),
        _ => Err(BadInput::new(ErrorCode::UnknownType, TYPE_RULE)),
    }
}

fn read_position(field: Field) -> Result<FloorPosition, BadInput> {
    read_field(field, POSITION_RULE, |[x, y, z]: [f32; 3]| {
        if y.abs() <= BOUNDARY { FloorPosition::new(Vec2::new(x, z)) } else { None }
    })
}

fn read_shape(field: Field) -> Result<Shape, BadInput> {
    read_field(field, SHAPE_RULE, Shape::from_number)
}

/// A message from the server, with the time at which it was written.
#[derive(Debug, Serialize)]
pub struct Stamped<'a> {
    /// The message.
    #[serde(flatten)]
    pub message: ServerMessage<'a>,
    /// Milliseconds since the Unix epoch.
    pub timestamp: u64,
}

/// A message from the server.
#[derive(Debug, Serialize)]
#[serde(tag = "type", rename_all = "snake_case", rename_all_fields = "camelCase")]
#[expect(missing_docs, reason = "the fields are those of docs/protocol.md")]
pub enum ServerMessage<'a> {
    /// The first message: the connection's own id, and the player that it has resumed, if any.
    Welcome {
        player_id: PlayerId,
        secret: Secret,
        #[serde(skip_serializing_if = "Option::is_none")]
        resumed: Option<PlayerState>,
    },
    /// The second message: the other players in the view.
    GameState { players: Vec<PlayerState> },
    /// A player joined or entered the view.
    PlayerJoin(PlayerState),
    /// A player moved.
    PositionUpdate {
        player_id: PlayerId,
        #[serde(serialize_with = "write_position")]
        position: Position,
    },
    /// A player changed shape.
    ShapeUpdate { player_id: PlayerId, shape: Shape },
    /// A player left the room or the view.
    PlayerLeave { player_id: PlayerId },
    /// The number of players in the room, while the view does not hold them all.
    Population { count: Option<usize> },
    /// The client's last message was rejected.
    Error(&'a BadInput),
}

/// The public state of one player.
#[derive(Clone, Copy, Debug, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct PlayerState {
    /// The player's id.
    pub player_id: PlayerId,
    /// Position in world units, written as `[x, 0, z]` with two decimals.
    #[serde(serialize_with = "write_position")]
    pub position: Position,
    /// Its colour.
    pub color: Tint,
    /// Its shape.
    pub shape: Shape,
}

fn write_position<S: Serializer>(position: &Position, serializer: S) -> Result<S::Ok, S::Error> {
    // Adding zero turns -0.0 into 0.0.
    let rounded = (position.0 * 100.0).round() / 100.0 + 0.0;
    (rounded.x, 0, rounded.y).serialize(serializer)
}

impl Serialize for Shape {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_u8(*self as u8)
    }
}

impl Serialize for Tint {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        self.rgb().serialize(serializer)
    }
}
