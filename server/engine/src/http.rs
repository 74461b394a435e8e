//! The HTTP thread: serves pages and the admin listener, and admits clients to rooms.

mod admin;
mod admit;
#[cfg(feature = "cluster")]
mod heartbeat;
mod routes;
mod state;
mod token;
mod websocket;

use std::{future::pending, io, net::TcpListener, sync::Arc};

use thoughts_transport::http::serve_http;
use tokio::sync::oneshot;

pub(crate) use self::state::{HttpState, WebAssets};

/// Serves both listeners until the sender of `shutdown` is dropped.
pub(crate) async fn serve_listeners(
    state: Arc<HttpState>,
    public: TcpListener,
    admin: Option<TcpListener>,
    shutdown: oneshot::Receiver<()>,
) -> io::Result<()> {
    let serve_public = serve_http(public, routes::build_router(&state), &state.admission);
    #[cfg(feature = "cluster")]
    let serve_public = heartbeat::run_with_heartbeats(&state, serve_public);
    let serve_admin = async {
        let Some(listener) = admin else { return pending().await };
        serve_http(listener, admin::build_router(&state), &state.admission).await
    };
    let result = tokio::select! {
        result = serve_public => result,
        result = serve_admin => result,
        _ = shutdown => Ok(()),
    };
    #[cfg(feature = "cluster")]
    if let Some(cluster) = &state.cluster {
        cluster.shut_down().await;
    }
    result
}
