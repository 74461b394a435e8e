//! The kinds of abuse, and the counts that show that each occurred.

use std::fmt;

use serde::{Deserialize, Serialize};

/// What an abusive client does after it has joined.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum AbuseBehaviour {
    /// Never reads, and repeats its position so that it does not time out as silent.
    NeverRead,
    /// Resets its connection and reconnects, at most 50 times a second.
    ResetLoop,
    /// Sends 280 valid messages of 4 KiB a second.
    LargeMessages,
    /// Keeps a named room of its own open.
    OpenRooms,
    /// Stands still at the first player's start position.
    IdleCrowd,
}

/// The totals of all clients with one behaviour, over the warm-up and the measurement window.
#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
pub struct AbuseCounts {
    /// Connection attempts.
    pub attempts: u64,
    /// Handshakes that the server answered with an HTTP error.
    pub rejections: u64,
    /// Connections that opened and sent `player_join`.
    pub joins: u64,
    /// Open connections that the server ended.
    pub disconnects: u64,
    /// Messages sent after `player_join`.
    pub messages: u64,
}

impl fmt::Display for AbuseBehaviour {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::NeverRead => "Never reading",
            Self::ResetLoop => "Reset loop",
            Self::LargeMessages => "4 KiB messages",
            Self::OpenRooms => "Opening rooms",
            Self::IdleCrowd => "Idle crowd",
        })
    }
}

impl fmt::Display for AbuseCounts {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { attempts, rejections, joins, disconnects, messages } = self;
        write!(f, "{attempts} attempts, {rejections} rejected, {joins} joined, ")?;
        write!(f, "{disconnects} disconnected, {messages} messages")
    }
}
