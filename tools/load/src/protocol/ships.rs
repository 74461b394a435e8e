//! The client side of the ships protocol.

use std::borrow::Cow;

use bevy_math::DVec2;
use serde::Deserialize;

use super::ProtocolEvent;

#[derive(Deserialize)]
struct ShipsServerFields<'a> {
    #[serde(borrow, default)]
    event: Cow<'a, str>,
    #[serde(borrow, default)]
    id: Cow<'a, str>,
    #[serde(rename = "vel")]
    velocity: Option<DVec2>,
}

/// Ships never stop, so their positions cannot be checked at rest, and are not parsed.
pub(super) fn parse_message(
    text: &[u8],
    mut on_event: impl FnMut(ProtocolEvent),
) -> anyhow::Result<()> {
    let message: ShipsServerFields = serde_json::from_str(str::from_utf8(text)?)?;
    let id = &*message.id;
    match (&*message.event, message.velocity) {
        ("update", Some(velocity)) => on_event(ProtocolEvent::ShipUpdated(id, velocity.length())),
        ("createPlayer", _) => on_event(ProtocolEvent::Entered(id, DVec2::ZERO)),
        ("destroyPlayer", _) => on_event(ProtocolEvent::Left(id)),
        ("identity", _) => on_event(ProtocolEvent::Welcome(id)),
        _ => {}
    }
    Ok(())
}

/// Encodes the only client message. `acceleration` and `turn` are -1, 0 or 1.
pub(crate) fn encode_controls(acceleration: i8, turn: i8) -> Vec<u8> {
    format!(r#"{{"accel":{acceleration},"turn":{turn}}}"#).into_bytes()
}
