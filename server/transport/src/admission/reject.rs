//! The reasons for rejecting a connection, and their counts.

use std::{
    collections::BTreeMap,
    sync::{Mutex, MutexGuard},
    time::Duration,
};

use axum::{
    http::{StatusCode, header::SEC_WEBSOCKET_VERSION},
    response::{IntoResponse, Response},
};
use thoughts_protocol::{
    resume::ParseSecretError, room::ParseRoomNameError, udp::PROTOCOL_VERSION,
};

/// The delay before a 429. Without it, a client that retries in a loop would spend as much of the
/// server's CPU on being rejected as it could by being admitted.
const OVER_LIMIT_DELAY: Duration = Duration::from_millis(250);

/// Why a request to connect was rejected. The message never contains the client's input.
///
/// A variant's name, in snake case, is the `reason` label of `thoughts_refusals_total`.
#[derive(Debug, thiserror::Error, strum::IntoStaticStr)]
#[strum(serialize_all = "snake_case")]
#[expect(missing_docs, reason = "each error message describes its variant")]
pub enum RejectReason {
    #[error(transparent)]
    RoomName(#[from] ParseRoomNameError),
    #[error("view must be a whole number: the maximum number of players in view")]
    ViewSize,
    #[error("the query names a parameter more than once")]
    Query,
    #[error("the client's X-Forwarded-For entry is not an IP address")]
    ForwardedFor,
    #[error(
        "the body must be JSON with the client's version, such as {{\"version\":{PROTOCOL_VERSION}}}, and any secret to resume with as it was given"
    )]
    Body,
    #[error(
        "this server speaks protocol version {PROTOCOL_VERSION} and the client {0}; update the older one"
    )]
    Version(u64),
    #[error("{0}")]
    Handshake(tungstenite::Error),
    #[error(transparent)]
    Secret(#[from] ParseSecretError),
    #[error("this game has no desktop client")]
    NoUdp,
    #[error("the server is stopping")]
    Stopping,
    #[error("pages from this origin may not connect; the server's --allow-origin must list it")]
    Origin,
    #[error("too many connections from your address (the limit is {0})")]
    AddressFull(usize),
    #[error("too many new connections from your address; try again in a moment")]
    ConnectionRate,
    #[error("too many requests from your address; try again in a moment")]
    RequestRate,
    #[error("your address has opened too many rooms (the limit is {0}); join one that exists")]
    AddressRooms(usize),
    #[error("the server is overloaded; try again soon")]
    Overloaded,
    #[error("the server is full ({0} connections)")]
    ServerFull(usize),
    #[error("the server has no space for another room ({0} rooms); join one that exists")]
    TooManyRooms(usize),
    #[error("the room directory (Redis) cannot be reached; try again soon")]
    NoDirectory,
    #[error("the server that has this room is not answering; try again in a few seconds")]
    OwnerDown,
    #[error("the room is moving to another server; try again")]
    RoomMoving,
}

impl IntoResponse for RejectReason {
    fn into_response(self) -> Response {
        let status = match self {
            Self::Handshake(error) => {
                let version = [(SEC_WEBSOCKET_VERSION, "13")];
                return (StatusCode::BAD_REQUEST, version, format!("{error}\n")).into_response();
            }
            Self::RoomName(_)
            | Self::ViewSize
            | Self::Query
            | Self::ForwardedFor
            | Self::Body
            | Self::Secret(_) => StatusCode::BAD_REQUEST,
            Self::Version(_) | Self::NoUdp => StatusCode::CONFLICT,
            Self::Origin => StatusCode::FORBIDDEN,
            Self::AddressFull(_)
            | Self::ConnectionRate
            | Self::RequestRate
            | Self::AddressRooms(_) => StatusCode::TOO_MANY_REQUESTS,
            Self::ServerFull(_)
            | Self::Overloaded
            | Self::TooManyRooms(_)
            | Self::Stopping
            | Self::NoDirectory
            | Self::OwnerDown
            | Self::RoomMoving => StatusCode::SERVICE_UNAVAILABLE,
        };
        (status, format!("{self}\n")).into_response()
    }
}

/// Counts rejected requests by the name of their reason.
#[derive(Default)]
pub struct RejectCounter(Mutex<BTreeMap<&'static str, u64>>);

impl RejectCounter {
    /// Counts `reason`, and returns its HTTP response. A 429 is delayed.
    pub async fn reject(&self, reason: RejectReason) -> Response {
        self.increment((&reason).into());
        let response = reason.into_response();
        if response.status() == StatusCode::TOO_MANY_REQUESTS {
            tokio::time::sleep(OVER_LIMIT_DELAY).await;
        }
        response
    }

    /// Returns the count of each reason that has occurred.
    pub fn get_counts(&self) -> BTreeMap<&'static str, u64> {
        self.lock().clone()
    }

    pub(crate) fn increment(&self, reason: &'static str) {
        *self.lock().entry(reason).or_default() += 1;
    }

    fn lock(&self) -> MutexGuard<'_, BTreeMap<&'static str, u64>> {
        self.0.lock().expect("no thread panics while it holds the reject counts")
    }
}
