//! The address of a Redis server, which may hold a password.

use std::{convert::Infallible, fmt, str::FromStr};

/// The value of `--redis`. Parsing accepts any text, because clap would print a rejected value,
/// password included. `Debug` redacts it.
#[derive(Clone)]
pub struct RedisUrl(String);

impl RedisUrl {
    /// Returns `None` if the URL is malformed.
    pub(crate) fn open_client(&self) -> Option<redis::Client> {
        redis::Client::open(self.0.as_str()).ok()
    }
}

impl FromStr for RedisUrl {
    type Err = Infallible;

    fn from_str(text: &str) -> Result<Self, Infallible> {
        let scheme = if text.contains("://") { "" } else { "redis://" };
        Ok(Self(format!("{scheme}{}", text.trim())))
    }
}

impl fmt::Debug for RedisUrl {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("RedisUrl(..)")
    }
}
