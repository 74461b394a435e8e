//! The reasons for which a connection ends.

use serde::{Deserialize, Serialize};

/// Why a connection ended.
#[derive(
    Clone,
    Copy,
    Debug,
    Default,
    PartialEq,
    Eq,
    Hash,
    thiserror::Error,
    Serialize,
    Deserialize,
    strum::IntoStaticStr,
)]
#[strum(serialize_all = "snake_case")]
pub enum Disconnect {
    /// The client sent a leave message or closed the connection.
    #[error("the client left")]
    Left,
    /// The connection was reset, or ended without a closing handshake.
    #[error("the connection was lost")]
    Lost,
    /// Nothing was received from the client within the timeout.
    #[error("nothing was received within the timeout")]
    Silent,
    /// The client stopped reading, and its send backlog reached a limit.
    #[error("the client stopped reading")]
    Stalled,
    /// The client exceeded the message size limit.
    #[error("a message was too large")]
    TooLarge,
    /// The client exceeded a rate limit.
    #[error("too many messages")]
    TooFast,
    /// The client sent a malformed WebSocket frame or UDP packet.
    #[error("a frame was malformed")]
    BadFrame,
    /// The client sent a text frame that is not UTF-8.
    #[error("a text message was not UTF-8")]
    BadText,
    /// A game rule removed the player, which cannot then resume.
    #[default]
    #[error("removed by the server")]
    Removed,
    /// The server is stopping.
    #[error("the server is stopping")]
    Stopping,
    /// Another connection resumed its player. The client must not reconnect.
    #[error("this player has resumed on another connection")]
    Replaced,
    /// Another cluster member now owns the room.
    #[error("the room has moved to another server")]
    RoomMoved,
    /// The server reached its limit on connections or rooms, and this subscriber held the most.
    #[error("the server is full, and your address was using the most of it")]
    Evicted,
}

impl Disconnect {
    /// The WebSocket close code of [`Self::Replaced`].
    pub const REPLACED_CODE: u16 = 4000;

    /// Encodes it for the [`DISCONNECT_CHANNEL`](crate::udp::DISCONNECT_CHANNEL).
    pub fn encode(self) -> Vec<u8> {
        postcard::to_stdvec(&self).expect("serializing a unit variant cannot fail")
    }

    /// Decodes the output of [`Self::encode`]. Returns `None` if `bytes` are malformed.
    pub fn decode(bytes: &[u8]) -> Option<Self> {
        postcard::from_bytes(bytes).ok()
    }
}
