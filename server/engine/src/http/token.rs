//! Handles POST requests to a game's socket URL, which ask for a UDP connect token.

use std::sync::Arc;

use axum::{
    Extension, Json,
    body::Bytes,
    extract::State,
    http::{header::CACHE_CONTROL, request::Parts},
    response::{IntoResponse, Response},
};
use thoughts_protocol::udp::{
    PROTOCOL_VERSION,
    token::{TokenRequest, TokenResponse},
};
use thoughts_transport::admission::RejectReason;
use tokio::sync::oneshot;

use super::{
    HttpState,
    admit::{Admitted, GameRequest, admit_request},
};
use crate::{
    control::{ControlRequest, IssueTokenRequest},
    world::GameInfo,
};

pub(super) async fn handle_request(
    State(state): State<Arc<HttpState>>,
    Extension(game): Extension<GameInfo>,
    head: Parts,
    body: Bytes,
) -> Response {
    match issue_token(&state, game, head, body).await {
        Ok(response) => response,
        Err(reason) => state.admission.rejections().reject(reason).await,
    }
}

async fn issue_token(
    state: &HttpState,
    game: GameInfo,
    mut head: Parts,
    body: Bytes,
) -> Result<Response, RejectReason> {
    let TokenRequest { version, resume } =
        serde_json::from_slice(&body).map_err(|_| RejectReason::Body)?;
    if version != PROTOCOL_VERSION {
        return Err(RejectReason::Version(version));
    }
    if !game.supports_udp {
        return Err(RejectReason::NoUdp);
    }
    let request =
        GameRequest { game, head: &mut head, body: body.into(), resume, is_dry_run: false };
    let (permit, join) = match admit_request(state, request).await? {
        Admitted::Local(permit, join) => (Some(permit), join),
        Admitted::Proxied(response) => return Ok(response),
    };

    let (secret, (reply, token)) = (join.secret, oneshot::channel());
    state.send_control(ControlRequest::IssueToken(IssueTokenRequest { join, permit, reply })).await;
    let token = token.await.map_err(|_| RejectReason::Stopping)?;
    #[cfg(feature = "cluster")]
    let server = state.cluster.as_ref().map(|cluster| cluster.local.url.clone());
    #[cfg(not(feature = "cluster"))]
    let server = None;
    let mut response = TokenResponse::new(game.name, state.udp_port, secret, &token);
    response.server = server;
    Ok(([(CACHE_CONTROL, "no-store")], Json(response)).into_response())
}
