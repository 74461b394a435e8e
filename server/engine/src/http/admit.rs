//! Applies every admission rule to a request, and routes it to the server that owns its room.

use std::net::Ipv4Addr;

use axum::{body::Body, http::request::Parts, response::Response};
use thoughts_protocol::{disconnect::Disconnect, resume::Secret};
use thoughts_transport::{
    admission::{
        ConnectRequest, ConnectionPermit, JoinRequest, PermitPurpose, RejectReason, RoomEntry,
    },
    http::PeerAddress,
};
use tracing::warn;

use super::HttpState;
use crate::{control::ControlRequest, overload::OverloadLevel, world::GameInfo};

/// A request to a game's socket URL.
pub(super) struct GameRequest<'a> {
    pub(super) game: GameInfo,
    pub(super) head: &'a mut Parts,
    #[cfg_attr(not(feature = "cluster"), expect(dead_code, reason = "only the proxy reads it"))]
    pub(super) body: Body,
    /// The secret of the session to resume, if any.
    pub(super) resume: Option<Secret>,
    /// Whether the client only asks what would happen. No room is claimed for it.
    pub(super) is_dry_run: bool,
}

pub(super) enum Admitted {
    /// This server owns the room.
    Local(ConnectionPermit, JoinRequest),
    /// Another cluster member owns the room, and this is its response.
    #[cfg_attr(not(feature = "cluster"), expect(dead_code, reason = "only a cluster proxies"))]
    Proxied(Response),
}

pub(super) async fn admit_request(
    state: &HttpState,
    request: GameRequest<'_>,
) -> Result<Admitted, RejectReason> {
    #[cfg(feature = "cluster")]
    let member_secret = state.cluster.as_ref().map(|cluster| cluster.local.secret);
    #[cfg(not(feature = "cluster"))]
    let member_secret = None;
    let &PeerAddress(peer) = request.head.extensions.get().expect("serve_http adds the peer");
    let policy = state.admission.policy();
    let mut connect =
        ConnectRequest::parse(request.head, peer, request.game.name, policy, member_secret)?;
    connect.join.resume = request.resume;

    let address = connect.address.unwrap_or(Ipv4Addr::LOCALHOST.into());
    let purpose = get_permit_purpose(state, &connect, request.is_dry_run).await;
    let result = match state.admission.acquire(connect.address, purpose) {
        #[cfg(feature = "cluster")]
        Ok(permit) if let Some(cluster) = &state.cluster => {
            admit_to_cluster(state, cluster, request, connect, permit).await
        }
        Ok(permit) => admit_locally(state, connect.join, permit).await,
        Err(reason) => Err(reason),
    };
    if let Err(reason) = &result {
        warn!(%address, %reason, "refused a connection");
    }
    result
}

async fn get_permit_purpose(
    state: &HttpState,
    connect: &ConnectRequest,
    is_dry_run: bool,
) -> PermitPurpose {
    let join = &connect.join;
    let Some(secret) = join.resume else {
        return if is_dry_run { PermitPurpose::DryRun } else { PermitPurpose::New };
    };
    if state.sessions.find(secret, &join.room).is_some() {
        return PermitPurpose::Resume;
    }
    // Only a room's owner knows its secrets. It applies the stricter limits if this one is invalid.
    #[cfg(feature = "cluster")]
    if let Some(cluster) = &state.cluster
        && state.admission.charge_request(connect.address).is_ok()
        && cluster.is_owned_elsewhere(&join.room).await
    {
        return PermitPurpose::Resume;
    }
    PermitPurpose::New
}

async fn admit_locally(
    state: &HttpState,
    mut join: JoinRequest,
    mut permit: ConnectionPermit,
) -> Result<Admitted, RejectReason> {
    if permit.purpose() != PermitPurpose::Resume && state.load.get_level() == OverloadLevel::Full {
        return Err(RejectReason::Overloaded);
    }
    let RoomEntry { lease, evicted_room } = permit.enter_room(&join.room)?;
    if let Some(room) = evicted_room {
        state.send_control(ControlRequest::CloseRoom(room, Disconnect::Evicted)).await;
    }
    join.subscriber = permit.address();
    join.must_resume = permit.purpose() == PermitPurpose::Resume;
    join.room_lease = Some(lease);
    Ok(Admitted::Local(permit, join))
}

#[cfg(feature = "cluster")]
async fn admit_to_cluster(
    state: &HttpState,
    cluster: &crate::cluster::Cluster,
    request: GameRequest<'_>,
    connect: ConnectRequest,
    permit: ConnectionPermit,
) -> Result<Admitted, RejectReason> {
    use crate::cluster::{Route, RouteRequest};

    let room = connect.join.room.clone();
    let GameRequest { game, head, body, is_dry_run, .. } = request;
    let request = RouteRequest { game, head, body, connect: &connect, claim: !is_dry_run };
    match cluster.route_request(request, permit).await? {
        Route::Proxied(response) => Ok(Admitted::Proxied(response)),
        Route::Local(permit) => {
            let admitted = admit_locally(state, connect.join, permit).await?;
            if !is_dry_run {
                cluster.mark_in_use(&room);
            }
            Ok(admitted)
        }
    }
}
