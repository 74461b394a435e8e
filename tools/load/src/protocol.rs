//! The client side of the JSON protocols.
//!
//! It shares no codec with our server, so that every server is measured by the same rules.

pub(crate) mod ships;
pub(crate) mod thoughts;

use bevy_math::DVec2;

/// The game whose JSON protocol the players use.
#[derive(Clone, Copy, Debug, PartialEq, Eq, clap::ValueEnum)]
pub enum GameProtocol {
    /// Players send their positions.
    Thoughts,
    /// Players send controls, and the server simulates their ships.
    Ships,
}

impl GameProtocol {
    /// Parses `message` as a browser client does: as one JSON value, ignoring unknown types.
    pub(crate) fn parse(
        self,
        message: &[u8],
        on_event: impl FnMut(ProtocolEvent),
    ) -> anyhow::Result<()> {
        match self {
            Self::Thoughts => thoughts::parse_message(message, on_event),
            Self::Ships => ships::parse_message(message, on_event),
        }
    }
}

/// The part of a server message that is measured. The string is a player id.
pub(crate) enum ProtocolEvent<'a> {
    /// The server assigned this id to the connection.
    Welcome(&'a str),
    /// A player entered the view, at this position.
    Entered(&'a str, DVec2),
    /// A player moved to this position.
    Moved(&'a str, DVec2),
    /// A ship advanced one tick, at this speed.
    ShipUpdated(&'a str, f64),
    /// A player left the view.
    Left(&'a str),
}

impl<'a> ProtocolEvent<'a> {
    /// The id of the player whose state in the view changes, or `None` for a welcome.
    pub(crate) fn subject_id(&self) -> Option<&'a str> {
        match *self {
            Self::Welcome(_) => None,
            Self::Entered(id, _)
            | Self::Moved(id, _)
            | Self::ShipUpdated(id, _)
            | Self::Left(id) => Some(id),
        }
    }
}
