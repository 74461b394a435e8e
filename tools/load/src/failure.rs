//! The errors that end a simulated client's connection, on either transport.

use std::io;

use tungstenite::http::StatusCode;

/// Why a connection failed to open, or ended.
#[derive(Debug, thiserror::Error)]
pub(crate) enum ClientFailure {
    #[error(transparent)]
    Io(#[from] io::Error),
    #[error(transparent)]
    WebSocket(#[from] tungstenite::Error),
    #[error(transparent)]
    Udp(#[from] thoughts_net::ConnectionError),
    #[error("the handshake was rejected with {0}")]
    Rejected(StatusCode),
    #[error("the server sent {0}")]
    Unsupported(&'static str),
    #[error("the server closed the connection with code {0}")]
    Closed(u16),
    #[error("the server ended the connection without a close frame")]
    UnexpectedEof,
    #[error("the server stopped reading")]
    SendBufferFull,
    #[error("timed out waiting for the welcome message")]
    JoinTimeout,
}
