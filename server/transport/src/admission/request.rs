//! Parses a WebSocket handshake or a token request into what the client asks for.

use std::{net::IpAddr, num::NonZeroUsize};

use axum::{
    extract::Query,
    http::{
        HeaderMap, HeaderValue,
        header::{ORIGIN, SEC_WEBSOCKET_PROTOCOL},
        request::Parts,
    },
};
use serde::Deserialize;
use thoughts_protocol::{
    resume::{SUBPROTOCOL_PREFIX, Secret},
    room::{RoomKey, RoomName},
};
use tracing::warn;

use super::{
    AdmissionPolicy, PROXY_HEADER, RejectReason, RoomLease,
    client_address::{parse_proxy_header, resolve_client_address},
};
use crate::header_list::split_header;

/// The room, view size and session that a client asks for.
#[derive(Clone, Debug)]
pub struct JoinRequest {
    /// The room to join.
    pub room: RoomKey,
    /// The maximum number of entities in the client's view. The server's own limit also applies.
    pub view_size: Option<NonZeroUsize>,
    /// The secret of the session to resume, if any.
    pub resume: Option<Secret>,
    /// The new secret that this connection is given.
    pub secret: Secret,
    /// Whether the client asked, with `?heartbeat=1`, for heartbeats that a script can see.
    pub wants_heartbeat: bool,
    /// Once it is admitted: its subscriber address, or `None` for a program on this machine.
    pub subscriber: Option<IpAddr>,
    /// Whether it passed the limits for new connections only because `resume` was valid.
    pub must_resume: bool,
    /// Once it is admitted: the lease that the App keeps for as long as the room exists.
    pub room_lease: Option<RoomLease>,
}

impl From<RoomKey> for JoinRequest {
    fn from(room: RoomKey) -> Self {
        Self {
            room,
            view_size: None,
            resume: None,
            secret: Secret::random(),
            wants_heartbeat: false,
            subscriber: None,
            must_resume: false,
            room_lease: None,
        }
    }
}

/// A validated request to connect.
#[derive(Debug)]
pub struct ConnectRequest {
    /// The client's address, or `None` for a program on the machine that first accepted it.
    pub address: Option<IpAddr>,
    /// Whether another cluster member proxies the request.
    pub is_proxied: bool,
    /// What the client asks for.
    pub join: JoinRequest,
}

#[derive(Deserialize)]
struct QueryParameters {
    room: Option<String>,
    view: Option<String>,
    heartbeat: Option<String>,
}

impl ConnectRequest {
    /// Validates a `request` for `game` that arrived from the TCP `peer`.
    ///
    /// `member_secret` is this server's own, if it is in a cluster.
    pub fn parse(
        request: &Parts,
        peer: IpAddr,
        game: &'static str,
        policy: &AdmissionPolicy,
        member_secret: Option<Secret>,
    ) -> Result<Self, RejectReason> {
        let proxied = request.headers.get(PROXY_HEADER).zip(member_secret);
        let address = match proxied {
            Some((header, member_secret)) => parse_proxy_header(header, member_secret)?,
            None => resolve_client_address(policy, peer, &request.headers)?,
        };
        if !policy.allows_origin(&request.headers) {
            let (address, origin) = (address.unwrap_or(peer), &request.headers[ORIGIN]);
            warn!(%address, ?origin, "refused a page whose origin --allow-origin does not list");
            return Err(RejectReason::Origin);
        }
        let Query(QueryParameters { room, view, heartbeat }) =
            Query::try_from_uri(&request.uri).map_err(|_| RejectReason::Query)?;
        let name = room.map_or_else(|| Ok(RoomName::default()), |name| name.parse())?;
        let view_size = view.map_or(Ok(None), |text| parse_view_size(&text))?;
        let wants_heartbeat =
            heartbeat.is_some_and(|value| !["0", "false"].contains(&value.trim()));
        let join = JoinRequest { view_size, wants_heartbeat, ..RoomKey { game, name }.into() };
        Ok(Self { address, is_proxied: proxied.is_some(), join })
    }
}

/// Returns the resume secret among a handshake's subprotocols, and the subprotocol that holds it.
pub fn parse_resume_offer(
    headers: &HeaderMap,
) -> Result<Option<(Secret, HeaderValue)>, RejectReason> {
    let mut offers = split_header(headers, SEC_WEBSOCKET_PROTOCOL);
    let Some(offer) = offers.find(|offer| offer.starts_with(SUBPROTOCOL_PREFIX)) else {
        return Ok(None);
    };
    let secret = offer[SUBPROTOCOL_PREFIX.len()..].parse()?;
    Ok(Some((secret, offer.parse().expect("part of a header value is a valid header value"))))
}

/// As with `--view-size`, 0 means no limit.
fn parse_view_size(text: &str) -> Result<Option<NonZeroUsize>, RejectReason> {
    match text.trim().parse::<f64>() {
        Ok(size) if size >= 0.0 && size.fract() == 0.0 => Ok(NonZeroUsize::new(size as usize)),
        _ => Err(RejectReason::ViewSize),
    }
}
