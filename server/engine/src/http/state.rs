//! The state that every request handler shares.

use std::time::{Duration, Instant};

use axum::{
    http::StatusCode,
    response::{IntoResponse, Response},
};
use bevy_ecs::resource::Resource;
use crossbeam_channel::{Sender, TrySendError};
use thoughts_transport::{admission::Admission, bridge::BridgeHandle, http::StaticFiles};
use tokio::time;

use crate::{
    config::Config,
    control::ControlRequest,
    overload::LoadMonitor,
    world::{GameRegistry, SessionDirectory},
};

/// Delay before retrying `try_send` when the App's control channel is full.
const SEND_RETRY_DELAY: Duration = Duration::from_millis(5);

/// The static files of the public listener.
#[derive(Resource, Clone, Default)]
pub(crate) struct WebAssets(pub(crate) StaticFiles);

pub(crate) struct HttpState {
    pub(crate) config: Config,
    pub(crate) games: GameRegistry,
    pub(crate) sessions: SessionDirectory,
    pub(crate) assets: WebAssets,
    pub(crate) admission: Admission,
    pub(crate) bridge: BridgeHandle,
    pub(crate) control: Sender<ControlRequest>,
    pub(crate) load: LoadMonitor,
    pub(crate) udp_port: u16,
    pub(crate) start_time: Instant,
    #[cfg(feature = "cluster")]
    pub(crate) cluster: Option<crate::cluster::Cluster>,
}

impl HttpState {
    /// Sends `request` without blocking the thread. If the App has stopped, it is dropped.
    pub(super) async fn send_control(&self, mut request: ControlRequest) {
        while let Err(TrySendError::Full(unsent)) = self.control.try_send(request) {
            request = unsent;
            time::sleep(SEND_RETRY_DELAY).await;
        }
    }
}

/// The response when the App or the bridge is hung.
pub(super) struct Unresponsive;

impl IntoResponse for Unresponsive {
    fn into_response(self) -> Response {
        (StatusCode::SERVICE_UNAVAILABLE, "the simulation is not responding\n").into_response()
    }
}
