//! When a client reconnects after a disconnect, and the secret with which it resumes its session.

use std::{fmt, str::FromStr, time::Duration};

use bevy_ecs::component::Component;
use serde::{Deserialize, Serialize};

/// How long a session can be resumed after its connection ends.
pub const RESUME_TIMEOUT: Duration = Duration::from_secs(30);

/// The upper bound of the delay before the first reconnection attempt. Each failure doubles it.
pub const INITIAL_RECONNECT_DELAY: Duration = Duration::from_millis(500);

/// The upper bound of the delay before any reconnection attempt.
pub const MAX_RECONNECT_DELAY: Duration = Duration::from_secs(8);

/// A connection that stays open for longer than this resets the reconnection delay.
pub const STABLE_CONNECTION_DURATION: Duration = Duration::from_secs(5);

/// A WebSocket client resumes by offering this prefix and its secret as a subprotocol.
pub const SUBPROTOCOL_PREFIX: &str = "resume.";

/// A random 128-bit bearer token. `Debug` redacts it.
#[derive(Component, Clone, Copy, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[component(immutable)]
#[serde(into = "String", try_from = "String")]
pub struct Secret(u128);

/// An error from parsing a [`Secret`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[error("a secret is 32 hexadecimal digits")]
pub struct ParseSecretError;

impl Secret {
    /// Generates a secret with a cryptographic RNG, independent of the simulation seed.
    pub fn random() -> Self {
        Self(rand::random())
    }
}

impl FromStr for Secret {
    type Err = ParseSecretError;

    fn from_str(text: &str) -> Result<Self, ParseSecretError> {
        if text.len() != 32 || text.starts_with('+') {
            return Err(ParseSecretError);
        }
        u128::from_str_radix(text, 16).map(Self).map_err(|_| ParseSecretError)
    }
}

impl TryFrom<String> for Secret {
    type Error = ParseSecretError;

    fn try_from(text: String) -> Result<Self, ParseSecretError> {
        text.parse()
    }
}

impl From<Secret> for String {
    fn from(Secret(bits): Secret) -> Self {
        format!("{bits:032x}")
    }
}

impl fmt::Debug for Secret {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("Secret(..)")
    }
}
