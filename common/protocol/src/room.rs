//! Room names and keys.

use std::{fmt, str::FromStr};

/// Identifies a room. Each game has its own namespace of room names.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct RoomKey {
    /// The name of the room's game.
    pub game: &'static str,
    /// The room's name within that game.
    pub name: RoomName,
}

/// A room's name: 1 to 32 ASCII letters, digits, `-` or `_`, in lower case. The default is `lobby`.
#[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct RoomName(Box<str>);

/// An error from parsing a [`RoomName`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[error("a room name is 1 to {} letters (a to z), digits, '-' or '_'", RoomName::MAX_LENGTH)]
pub struct ParseRoomNameError;

impl RoomName {
    /// The maximum length, in bytes.
    pub const MAX_LENGTH: usize = 32;

    /// The name as text.
    pub fn as_str(&self) -> &str {
        &self.0
    }
}

impl Default for RoomName {
    fn default() -> Self {
        Self("lobby".into())
    }
}

impl FromStr for RoomName {
    type Err = ParseRoomNameError;

    fn from_str(text: &str) -> Result<Self, ParseRoomNameError> {
        let name = text.trim();
        let is_allowed = |byte: u8| byte.is_ascii_alphanumeric() || b"-_".contains(&byte);
        if (1..=Self::MAX_LENGTH).contains(&name.len()) && name.bytes().all(is_allowed) {
            Ok(Self(name.to_ascii_lowercase().into()))
        } else {
            Err(ParseRoomNameError)
        }
    }
}

impl fmt::Display for RoomName {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0)
    }
}
