//! The reasons for which a client has no connection.

use thoughts_protocol::disconnect::Disconnect;

/// The maximum number of characters of server-supplied text in a [`ConnectionError`].
const MAX_TEXT_CHARACTERS: usize = 200;

/// Truncates server-supplied `text`, and removes its control characters.
pub(crate) fn sanitize_text(text: &str) -> String {
    text.chars().filter(|character| !character.is_control()).take(MAX_TEXT_CHARACTERS).collect()
}

/// Why a connection or an attempt failed. It displays as a sentence for the player.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum ConnectionError {
    /// The token request failed, or its response was an error without a plain-text reason.
    #[error("Cannot reach {server}: {cause}")]
    Unreachable {
        /// The server's host and port.
        server: String,
        /// The I/O error or HTTP status.
        cause: String,
    },
    /// The server rejected the token request for this reason, such as a connection limit, a
    /// protocol version mismatch or an invalid room name.
    #[error("The server refused: {0}")]
    Refused(String),
    /// The server sent a redirect that the client does not follow.
    #[error("The server redirects to {location}, but {cause}")]
    Redirect {
        /// The value of the `Location` header.
        location: String,
        /// Why it is not followed.
        cause: &'static str,
    },
    /// The response from this host and path was not a valid token response.
    #[error("No game is served at {0}")]
    NotAServer(String),
    /// The URL serves the game with this name, not the requested one.
    #[error("That address serves the game {0:?}; choose it with --game")]
    OtherGame(String),
    /// The token request succeeded, but the UDP handshake timed out on all of these addresses.
    #[error("No reply over UDP from {0}; a firewall may be blocking that port")]
    UdpBlocked(String),
    /// The server closed the connection for this reason.
    #[error("Disconnected: {0}")]
    Disconnected(Disconnect),
    /// The server closed the connection, and no message with a reason arrived.
    #[error("The server closed the connection")]
    Closed,
    /// The connection timed out, or renet rejected a packet.
    #[error("The connection was lost")]
    Lost,
}
