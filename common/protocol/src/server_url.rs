//! A server's URL, parsed from the forms that people type.

use std::str::FromStr;

use url::Url;

use crate::{address::split_address, room::RoomName};

/// The response header in which a plain GET of a socket URL names its game, whatever the status.
pub const GAME_HEADER: &str = "thoughts-game";

/// The URL paths that identify one game, relative to the server's path prefix.
#[derive(Clone, Copy, Debug)]
pub struct GamePaths {
    /// The game's name.
    pub name: &'static str,
    /// The paths of its WebSocket endpoint. Clients connect to the first.
    pub socket_paths: &'static [&'static str],
    /// The file name of its page, which is also served under that name.
    pub page_file: &'static str,
    /// The other paths of its page.
    pub page_paths: &'static [&'static str],
}

impl GamePaths {
    /// Returns the part of `path` before this game's socket or page path, if it ends with one.
    fn strip_from<'a>(&self, path: &'a str) -> Option<&'a str> {
        let mut suffixes = self.socket_paths.iter().chain(self.page_paths);
        suffixes
            .find_map(|suffix| path.strip_suffix(suffix))
            .or_else(|| path.strip_suffix(self.page_file)?.strip_suffix('/'))
    }
}

/// An `http` or `https` URL, parsed from `host`, `port`, `host:port`, `http(s)://…` or `ws(s)://…`.
///
/// Without a scheme, the host and port default as in [`split_address`].
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct ServerUrl(Url);

/// An error from parsing a [`ServerUrl`].
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum ParseServerUrlError {
    /// The text is not a URL.
    #[error("{0}; expected host, host:port or a URL")]
    Malformed(#[from] url::ParseError),
    /// The URL has an unsupported scheme.
    #[error("the scheme is {0}, but must be http, https, ws or wss")]
    Scheme(String),
}

impl ServerUrl {
    /// The parsed URL.
    pub fn url(&self) -> &Url {
        &self.0
    }

    /// Returns the name of the game in `games` whose page or socket this URL points to.
    pub fn find_game(&self, games: &[GamePaths]) -> Option<&'static str> {
        games.iter().find(|game| game.strip_from(self.path()).is_some()).map(|game| game.name)
    }

    /// Returns the URL of the socket of the game `name` on this server. A socket's URL is unchanged.
    ///
    /// The page of any of `games`, or any `.html` file, is removed from the path. A game that is not
    /// listed has its socket at `/NAME/ws`.
    pub fn for_game(&self, name: &str, games: &[GamePaths]) -> Self {
        if self.is_socket() {
            return self.clone();
        }
        let path = self.path();
        let prefix = games.iter().find_map(|game| game.strip_from(path));
        let prefix = prefix.unwrap_or_else(|| self.directory());
        let game = games.iter().find(|game| game.name == name);
        let mut url = self.0.clone();
        url.set_path(&match game.and_then(|game| game.socket_paths.first()) {
            Some(socket_path) => format!("{prefix}{socket_path}"),
            None => format!("{prefix}/{name}/ws"),
        });
        Self(url)
    }

    /// Returns this URL if it is a socket's, and otherwise that of the main game's socket beside it.
    /// `room`, if given, replaces any room in the query.
    pub fn socket_url(&self, room: Option<&RoomName>) -> Url {
        let mut url = self.0.clone();
        if !self.is_socket() {
            url.set_path(&format!("{}/ws", self.directory()));
        }
        if let Some(room) = room {
            let other_pairs = self.0.query_pairs().filter(|(key, _)| key != "room");
            let mut query = url.query_pairs_mut();
            query.clear().extend_pairs(other_pairs).append_pair("room", room.as_str());
        }
        url.set_fragment(None);
        url
    }

    /// Whether the scheme is `https`.
    pub fn is_secure(&self) -> bool {
        self.0.scheme() == "https"
    }

    fn is_socket(&self) -> bool {
        self.path().ends_with("/ws") || self.path().ends_with("-ws")
    }

    /// The path without trailing slashes.
    fn path(&self) -> &str {
        self.0.path().trim_end_matches('/')
    }

    /// The path without trailing slashes or the name of an `.html` file.
    fn directory(&self) -> &str {
        match self.path().rsplit_once('/') {
            Some((directory, file)) if file.ends_with(".html") => directory,
            _ => self.path(),
        }
    }

    fn parse_without_scheme(text: &str) -> Result<Self, url::ParseError> {
        let (authority, rest) = text.split_at(text.find(['/', '?', '#']).unwrap_or(text.len()));
        let (host, port) = split_address(authority).ok_or(match authority {
            "" => url::ParseError::EmptyHost,
            _ => url::ParseError::InvalidPort,
        })?;
        let host = if host.contains(':') { format!("[{host}]") } else { host.into() };
        Url::parse(&format!("http://{host}:{port}{rest}")).map(Self)
    }
}

impl FromStr for ServerUrl {
    type Err = ParseServerUrlError;

    fn from_str(text: &str) -> Result<Self, ParseServerUrlError> {
        let text = text.trim();
        let Some((scheme, rest)) = text.split_once("://") else {
            return Ok(Self::parse_without_scheme(text)?);
        };
        let scheme = match scheme.to_ascii_lowercase().as_str() {
            "http" | "ws" => "http",
            "https" | "wss" => "https",
            _ => return Err(ParseServerUrlError::Scheme(scheme.into())),
        };
        Ok(Self(Url::parse(&format!("{scheme}://{rest}"))?))
    }
}
