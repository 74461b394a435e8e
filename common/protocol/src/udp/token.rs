//! How a client gets its connect token: a POST to the game's socket URL, in JSON.

use base64::{Engine, prelude::BASE64_STANDARD};
use renetcode::ConnectToken;
use serde::{Deserialize, Serialize};

use crate::resume::Secret;

/// The body of the request.
#[derive(Debug, Serialize, Deserialize)]
pub struct TokenRequest {
    /// The client's [`PROTOCOL_VERSION`](super::PROTOCOL_VERSION).
    pub version: u64,
    /// The secret of the session to resume, if any.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub resume: Option<Secret>,
}

/// The body of a successful response. It holds the session's keys.
#[derive(Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct TokenResponse {
    /// The game that is played at this URL.
    pub game: String,
    /// The port that the server's UDP socket is bound to. Port forwarding may hide it.
    pub udp_port: u16,
    /// The URL of the server that owns the room, in a cluster. UDP goes to its host.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub server: Option<String>,
    /// Resumes the connection that this token opens.
    pub secret: Secret,
    /// A netcode connect token, in base64.
    token: String,
}

impl TokenResponse {
    /// Creates a response that carries `token`.
    pub fn new(game: &str, udp_port: u16, secret: Secret, token: &ConnectToken) -> Self {
        let mut bytes = Vec::new();
        token.write(&mut bytes).expect("writing to a Vec cannot fail");
        Self {
            game: game.into(),
            udp_port,
            server: None,
            secret,
            token: BASE64_STANDARD.encode(bytes),
        }
    }

    /// The token, if it is well formed.
    pub fn token(&self) -> Option<ConnectToken> {
        let token = ConnectToken::read(&mut &*BASE64_STANDARD.decode(&self.token).ok()?).ok()?;
        // renetcode panics unless both hold.
        let is_valid =
            token.server_addresses[0].is_some() && token.create_timestamp <= token.expire_timestamp;
        is_valid.then_some(token)
    }
}
