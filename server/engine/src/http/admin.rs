//! The routes of the admin listener: the status page, its JSON, and Prometheus metrics.

use std::{sync::Arc, time::Duration};

use axum::{
    Json, Router,
    extract::{Request, State},
    http::{
        StatusCode,
        header::{CACHE_CONTROL, CONTENT_TYPE, HOST},
    },
    middleware::{self, Next},
    response::{IntoResponse, Response},
    routing::get,
};
use rust_embed::Embed;
use thoughts_transport::http::StaticFiles;
use tokio::{sync::oneshot, time};
use tower_http::compression::CompressionLayer;
use url::{Host, Url};

use super::state::{HttpState, Unresponsive};
use crate::{
    control::ControlRequest,
    monitoring::{PROMETHEUS_MEDIA_TYPE, ServerStatus, StatusRequest, encode_prometheus},
};

/// The timeout for the App's reply to a status request.
const STATUS_TIMEOUT: Duration = Duration::from_secs(2);

#[derive(Embed)]
#[folder = "../../assets/admin"]
struct AdminAssets;

pub(super) fn build_router(state: &Arc<HttpState>) -> Router {
    let mut files = StaticFiles::default();
    files.add::<AdminAssets>();
    files
        .to_router()
        .route("/", files.to_handler("index.html"))
        .route("/status.json", get(serve_json))
        .route("/metrics", get(serve_metrics))
        .layer((CompressionLayer::new(), middleware::from_fn_with_state(state.clone(), check_host)))
        .with_state(state.clone())
}

async fn serve_json(
    State(state): State<Arc<HttpState>>,
) -> Result<impl IntoResponse, Unresponsive> {
    Ok(([(CACHE_CONTROL, "no-store")], Json(get_status(&state).await?)))
}

async fn serve_metrics(
    State(state): State<Arc<HttpState>>,
) -> Result<impl IntoResponse, Unresponsive> {
    Ok(([(CONTENT_TYPE, PROMETHEUS_MEDIA_TYPE)], encode_prometheus(&get_status(&state).await?)))
}

async fn get_status(state: &HttpState) -> Result<ServerStatus, Unresponsive> {
    let (reply, app_status) = oneshot::channel();
    let request = async {
        state.send_control(ControlRequest::Status(StatusRequest(reply))).await;
        app_status.await
    };
    let Ok(Ok(app)) = time::timeout(STATUS_TIMEOUT, request).await else {
        return Err(Unresponsive);
    };
    #[cfg(feature = "cluster")]
    let cluster = match &state.cluster {
        Some(cluster) => Some(cluster.get_status().await),
        None => None,
    };
    #[cfg(not(feature = "cluster"))]
    let cluster = None;
    Ok(ServerStatus {
        version: env!("CARGO_PKG_VERSION"),
        uptime_seconds: state.start_time.elapsed().as_secs_f64(),
        app,
        rejections: state.admission.rejections().get_counts(),
        cluster,
    })
}

/// Prevents DNS rebinding, with which any site could read a loopback listener through a browser.
async fn check_host(State(state): State<Arc<HttpState>>, request: Request, next: Next) -> Response {
    let host = request.headers().get(HOST).and_then(|host| host.to_str().ok());
    let url = host.and_then(|host| Url::parse(&format!("http://{host}")).ok());
    let is_domain = url
        .is_some_and(|url| matches!(url.host(), Some(Host::Domain(name)) if name != "localhost"));
    if is_domain && state.config.admin_listen.is_some_and(|address| address.ip().is_loopback()) {
        let message = "on loopback, the Host must be localhost or an IP address\n";
        return (StatusCode::FORBIDDEN, message).into_response();
    }
    next.run(request).await
}
