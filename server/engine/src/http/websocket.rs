//! Handles GET requests to a game's socket URL.

use std::sync::Arc;

use axum::{
    Extension,
    body::Body,
    extract::State,
    http::{
        header::{ACCESS_CONTROL_ALLOW_ORIGIN, CACHE_CONTROL},
        request::Parts,
    },
    response::{IntoResponse, Response},
};
use hyper::upgrade::OnUpgrade;
use thoughts_protocol::server_url::GAME_HEADER;
use thoughts_transport::{
    admission::{ConnectionPermit, JoinRequest, RejectReason},
    bridge::AcceptedSocket,
    http::{Handshake, is_websocket_upgrade, take_stream},
};

use super::{
    HttpState,
    admit::{Admitted, GameRequest, admit_request},
};
use crate::world::GameInfo;

/// Accepts or rejects a WebSocket handshake.
///
/// A browser cannot read why a handshake failed. So a plain GET, from any origin, is a dry run that
/// returns the status and reason that a handshake would get, and names the game.
pub(super) async fn handle_request(
    State(state): State<Arc<HttpState>>,
    Extension(game): Extension<GameInfo>,
    head: Parts,
) -> Response {
    let response = if is_websocket_upgrade(&head.headers) {
        match accept_websocket(&state, game, head).await {
            Ok(response) => return response,
            Err(reason) => state.admission.rejections().reject(reason).await,
        }
    } else {
        ([(GAME_HEADER, game.name)], dry_run_handshake(&state, game, head).await).into_response()
    };
    ([(ACCESS_CONTROL_ALLOW_ORIGIN, "*"), (CACHE_CONTROL, "no-store")], response).into_response()
}

async fn dry_run_handshake(state: &HttpState, game: GameInfo, mut head: Parts) -> Response {
    let request =
        GameRequest { game, head: &mut head, body: Body::empty(), resume: None, is_dry_run: true };
    match admit_request(state, request).await {
        Ok(Admitted::Local(..)) => "a WebSocket would be accepted here\n".into_response(),
        Ok(Admitted::Proxied(response)) => response,
        Err(reason) => reason.into_response(),
    }
}

async fn accept_websocket(
    state: &Arc<HttpState>,
    game: GameInfo,
    head: Parts,
) -> Result<Response, RejectReason> {
    let Handshake { request: mut head, response, resume } = Handshake::parse(head)?;
    let request =
        GameRequest { game, head: &mut head, body: Body::empty(), resume, is_dry_run: false };
    match admit_request(state, request).await? {
        Admitted::Proxied(response) => Ok(response),
        Admitted::Local(permit, join) => {
            if let Some(upgrade) = head.extensions.remove() {
                tokio::spawn(transfer_to_bridge(state.clone(), upgrade, permit, join));
            }
            Ok(response)
        }
    }
}

async fn transfer_to_bridge(
    state: Arc<HttpState>,
    upgrade: OnUpgrade,
    permit: ConnectionPermit,
    join: JoinRequest,
) {
    if let Some((stream, early_bytes)) = take_stream(upgrade).await
        && let Ok(stream) = stream.into_std()
    {
        state.bridge.add_socket(AcceptedSocket { stream, early_bytes, permit, join }).await;
    }
}
