//! The routes of the public listener.

use std::sync::Arc;

use axum::{
    Extension, Router,
    extract::{DefaultBodyLimit, Request, State},
    http::{HeaderName, HeaderValue},
    middleware::{self, Next},
    response::{AppendHeaders, IntoResponse, Response},
    routing::get,
};
use thoughts_transport::http::{PeerAddress, redirect_without_trailing_slash};
use tower_http::compression::CompressionLayer;

use super::{
    state::{HttpState, Unresponsive},
    token, websocket,
};

pub(super) fn build_router(state: &Arc<HttpState>) -> Router {
    let assets = &state.assets.0;
    let main_game = state.games.find_main(&state.config).ok().map(|game| game.name);
    let mut endpoints = Router::new().route("/healthz", get(check_health));
    let mut files = assets.to_router();
    for game in state.games.iter() {
        let is_main = main_game == Some(game.name);
        let socket = get(websocket::handle_request)
            .post(token::handle_request)
            .layer((Extension(game), DefaultBodyLimit::max(state.config.limits.message_bytes)));
        for path in game.socket_paths.iter().chain(is_main.then_some(&"/ws")) {
            endpoints = endpoints.route(path, socket.clone());
        }
        let Some(page) = game.page else { continue };
        for path in page.paths {
            files = files.route(&format!("{path}/"), get(redirect_without_trailing_slash));
        }
        for path in page.paths.iter().chain(is_main.then_some(&"/")) {
            files = files.route(path, assets.to_handler(page.file));
        }
    }
    let limit = middleware::from_fn_with_state(state.clone(), limit_file_requests);
    endpoints.merge(files.layer((limit, CompressionLayer::new()))).with_state(state.clone())
}

async fn limit_file_requests(
    State(state): State<Arc<HttpState>>,
    Extension(PeerAddress(peer)): Extension<PeerAddress>,
    request: Request,
    next: Next,
) -> Response {
    match state.admission.charge_file_request(peer, request.headers()) {
        Ok(()) => next.run(request).await,
        Err(reason) => state.admission.rejections().reject(reason).await,
    }
}

async fn check_health(State(state): State<Arc<HttpState>>) -> impl IntoResponse {
    #[cfg(feature = "cluster")]
    let instance = state.cluster.as_ref().map(|cluster| cluster.advertise_check.get_header());
    #[cfg(not(feature = "cluster"))]
    let instance = None;
    let headers: AppendHeaders<Option<(HeaderName, HeaderValue)>> = AppendHeaders(instance);
    (headers, if state.load.is_hung() { Err(Unresponsive) } else { Ok("ok\n") })
}
