//! Whether this member should be given new rooms: its `--advertise` URL must reach this process.

use std::sync::atomic::{AtomicBool, Ordering};

use axum::http::{HeaderName, HeaderValue};
use tracing::{error, info};

use super::{Member, proxy::Proxy};

/// The header of `/healthz` that identifies the responding process. It is not a secret.
const INSTANCE_HEADER: HeaderName = HeaderName::from_static("x-thoughts-instance");

/// Verifies `--advertise` by requesting `/healthz` through it.
pub(crate) struct AdvertiseCheck {
    instance_id: HeaderValue,
    is_verified: AtomicBool,
    has_failed: AtomicBool,
}

impl AdvertiseCheck {
    pub(super) fn new() -> Self {
        let (is_verified, has_failed) = Default::default();
        Self { instance_id: rand::random::<u64>().into(), is_verified, has_failed }
    }

    /// The header that this process's `/healthz` must return.
    pub(crate) fn get_header(&self) -> (HeaderName, HeaderValue) {
        (INSTANCE_HEADER, self.instance_id.clone())
    }

    pub(crate) fn is_verified(&self) -> bool {
        self.is_verified.load(Ordering::Relaxed)
    }

    /// Makes one attempt. Logs the first failure, and a success after it.
    pub(super) async fn verify_url(&self, local: &Member, proxy: &Proxy) {
        let cause = match proxy.get_health(local).await {
            Ok(response) if response.headers().get(INSTANCE_HEADER) == Some(&self.instance_id) => {
                self.is_verified.store(true, Ordering::Relaxed);
                if self.has_failed.load(Ordering::Relaxed) {
                    info!(advertise = local.url, "--advertise now reaches this server");
                }
                return;
            }
            Ok(response) => format!("another process answered with {}", response.status()),
            Err(error) => error.to_string(),
        };
        let had_failed = self.has_failed.swap(true, Ordering::Relaxed);
        if !had_failed {
            error!(
                advertise = local.url,
                cause, "--advertise does not reach this server, so it gets no new rooms"
            );
        }
    }
}
