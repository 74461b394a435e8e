//! Routes a client's request to the member that owns its room.

use axum::{
    body::{self, Body},
    http::{StatusCode, request::Parts},
    response::Response,
};
use thoughts_protocol::room::RoomKey;
use thoughts_transport::admission::{ConnectRequest, ConnectionPermit, RejectReason};
use tracing::warn;

use super::{Cluster, DirectoryUnavailable, directory::RoomOwner, proxy::ForwardError};
use crate::world::GameInfo;

/// The maximum number of members that one request is forwarded to.
const MAX_FORWARD_COUNT: usize = 3;

/// A request to a game's socket URL that has passed this server's own limits.
pub(crate) struct RouteRequest<'a> {
    pub(crate) game: GameInfo,
    pub(crate) head: &'a mut Parts,
    /// Already buffered, and within the size limit.
    pub(crate) body: Body,
    pub(crate) connect: &'a ConnectRequest,
    /// Whether a room with no owner is assigned one.
    pub(crate) claim: bool,
}

pub(crate) enum Route {
    /// This server owns the room.
    Local(ConnectionPermit),
    /// Another member owns the room, and this is its response.
    Proxied(Response),
}

impl From<DirectoryUnavailable> for RejectReason {
    fn from(_: DirectoryUnavailable) -> Self {
        Self::NoDirectory
    }
}

impl Cluster {
    /// Forwards `request` unless this server owns its room. If the room was assigned for this
    /// request and its owner fails, the room is assigned again, to another member.
    pub(crate) async fn route_request(
        &self,
        request: RouteRequest<'_>,
        permit: ConnectionPermit,
    ) -> Result<Route, RejectReason> {
        let RouteRequest { game, head, body, connect, claim } = request;
        let room = &connect.join.room;
        let body = body::to_bytes(body, usize::MAX).await.map_err(|_| RejectReason::Body)?;
        let mut failed_urls = Vec::new();
        let mut last_failure = Err(RejectReason::OwnerDown);
        loop {
            let Some(owner) = self.look_up_owner(room, claim, &failed_urls).await? else {
                return Ok(Route::Local(permit));
            };
            // A request is proxied at most once, so two members that disagree cannot form a loop.
            if connect.is_proxied {
                return Err(RejectReason::RoomMoving);
            }
            if failed_urls.contains(&owner.member.url) {
                return last_failure;
            }
            let forward = self.proxy.forward(&owner.member, game, head, body.clone(), &permit);
            let error = match forward.await {
                Ok(mut response) if !is_member_failure(response.status()) => {
                    self.proxy.splice_if_upgraded(head, &mut response, permit);
                    return Ok(Route::Proxied(response));
                }
                Ok(response) => {
                    last_failure = Ok(Route::Proxied(response));
                    None
                }
                Err(error) => {
                    warn!(owner = owner.member.url, cause = %error, "cannot forward to another server");
                    last_failure = Err(RejectReason::OwnerDown);
                    Some(error)
                }
            };
            self.revoke_if_new(room, &owner, error).await;
            failed_urls.push(owner.member.url);
            if failed_urls.len() == MAX_FORWARD_COUNT {
                return last_failure;
            }
        }
    }

    /// An older lease is left to expire, because its room may have players.
    async fn revoke_if_new(&self, room: &RoomKey, owner: &RoomOwner, error: Option<ForwardError>) {
        if owner.is_new {
            let cause = error.map(|error| format!("{} reports: {error}", self.local.url));
            // If Redis is down, the next lookup fails too.
            _ = self.directory.revoke(&owner.member, room, cause).await;
        }
    }
}

/// Whether another member might accept a request that got `status`.
fn is_member_failure(status: StatusCode) -> bool {
    status.is_server_error() || status == StatusCode::NOT_FOUND
}
