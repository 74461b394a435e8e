//! The client side of the Thoughts protocol.

use std::{borrow::Cow, time::SystemTime};

use bevy_math::DVec2;
use serde::{Deserialize, Serialize};

use super::ProtocolEvent;

/// The fields of any server message, and of an entry in `game_state`. This is not a tagged enum,
/// because serde buffers a whole message to deserialize one.
#[derive(Deserialize)]
struct ThoughtsServerFields<'a> {
    #[serde(borrow, default, rename = "type")]
    kind: Cow<'a, str>,
    #[serde(borrow, default, rename = "playerId")]
    id: Cow<'a, str>,
    position: Option<[f64; 3]>,
    #[serde(borrow, default)]
    players: Vec<ThoughtsServerFields<'a>>,
}

#[derive(Serialize)]
#[serde(tag = "type", rename_all = "snake_case")]
enum SimulatedClientMessage {
    PlayerJoin { position: (f64, u8, f64), color: [f64; 3], shape: u8, timestamp: u64 },
    PositionUpdate { position: (f64, u8, f64), timestamp: u64 },
}

pub(super) fn parse_message(
    text: &[u8],
    mut on_event: impl FnMut(ProtocolEvent),
) -> anyhow::Result<()> {
    let message: ThoughtsServerFields = serde_json::from_str(str::from_utf8(text)?)?;
    match (&*message.kind, message.position.map(project_to_floor)) {
        ("position_update", Some(position)) => {
            on_event(ProtocolEvent::Moved(&message.id, position));
        }
        ("player_join", Some(position)) => on_event(ProtocolEvent::Entered(&message.id, position)),
        ("player_leave", _) => on_event(ProtocolEvent::Left(&message.id)),
        ("welcome", _) => on_event(ProtocolEvent::Welcome(&message.id)),
        ("game_state", _) => {
            for player in &message.players {
                if let Some(position) = player.position {
                    on_event(ProtocolEvent::Entered(&player.id, project_to_floor(position)));
                }
            }
        }
        _ => {}
    }
    Ok(())
}

/// Encodes a `player_join` message.
pub(crate) fn encode_join(position: DVec2, color: [f64; 3]) -> Vec<u8> {
    let (position, timestamp) = ((position.x, 0, position.y), unix_time_ms());
    encode_message(&SimulatedClientMessage::PlayerJoin { position, color, shape: 0, timestamp })
}

/// Encodes a `position_update` message.
pub(crate) fn encode_position_update(position: DVec2) -> Vec<u8> {
    let (position, timestamp) = ((position.x, 0, position.y), unix_time_ms());
    encode_message(&SimulatedClientMessage::PositionUpdate { position, timestamp })
}

fn encode_message(message: &SimulatedClientMessage) -> Vec<u8> {
    serde_json::to_vec(message).expect("a message with only numeric fields serializes")
}

fn project_to_floor([x, _, z]: [f64; 3]) -> DVec2 {
    DVec2::new(x, z)
}

fn unix_time_ms() -> u64 {
    SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default().as_millis() as u64
}
