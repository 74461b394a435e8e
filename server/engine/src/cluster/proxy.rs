//! Proxies a client's request to the member that owns its room.

use std::{error::Error, iter, sync::Arc, time::Duration};

use axum::{
    body::{Body, Bytes},
    extract::Request,
    http::{
        self, HeaderName, StatusCode,
        header::{
            CONNECTION, CONTENT_TYPE, SEC_WEBSOCKET_KEY, SEC_WEBSOCKET_PROTOCOL,
            SEC_WEBSOCKET_VERSION, UPGRADE,
        },
        request::Parts,
    },
    response::Response,
};
use hyper_rustls::{HttpsConnector, HttpsConnectorBuilder};
use hyper_util::{
    client::legacy::{Client, connect::HttpConnector},
    rt::TokioExecutor,
};
use rustls::{
    ClientConfig, RootCertStore,
    crypto::{CryptoProvider, ring},
};
use thoughts_transport::admission::{ConnectionPermit, PROXY_HEADER, format_proxy_header};
use tokio::{sync::watch, time};

use super::{Member, splice::splice_sockets};
use crate::world::GameInfo;

/// The timeout for the owner's response.
const RESPONSE_TIMEOUT: Duration = Duration::from_secs(3);

/// The headers that the owner needs. `Origin` has been checked here, against the requested host.
const FORWARDED_HEADERS: [HeaderName; 6] = [
    CONNECTION,
    CONTENT_TYPE,
    SEC_WEBSOCKET_KEY,
    SEC_WEBSOCKET_PROTOCOL,
    SEC_WEBSOCKET_VERSION,
    UPGRADE,
];

/// Why a request to a member got no response.
#[derive(Debug, thiserror::Error)]
pub(super) enum ForwardError {
    #[error("no response within {RESPONSE_TIMEOUT:?}")]
    Timeout,
    #[error("https needs the system's CA certificates: {0}")]
    NoRootCertificates(String),
    /// The root cause of a connection or protocol error.
    #[error("{0}")]
    Transport(String),
}

pub(super) struct Proxy {
    client: Client<HttpsConnector<HttpConnector>, Body>,
    /// Why the system's root certificates could not be loaded, if so.
    root_certificate_error: Option<String>,
    idle_timeout: Duration,
    /// Each proxied socket holds a receiver.
    shutdown: watch::Sender<bool>,
}

impl Proxy {
    /// HTTPS uses the system's root certificates. Without any, plain HTTP still works.
    pub(super) fn new(idle_timeout: Duration) -> Self {
        let mut tcp = HttpConnector::new();
        tcp.enforce_http(false);
        tcp.set_nodelay(true);
        let tls = HttpsConnectorBuilder::new()
            .with_provider_and_platform_verifier(create_crypto_provider());
        let root_certificate_error = tls.as_ref().err().map(ToString::to_string);
        let tls = tls.unwrap_or_else(|_| {
            HttpsConnectorBuilder::new().with_tls_config(create_config_without_roots())
        });
        let connector = tls.https_or_http().enable_http1().wrap_connector(tcp);
        // A pooled connection could be to a process that has since exited.
        let client =
            Client::builder(TokioExecutor::new()).pool_max_idle_per_host(0).build(connector);
        Self { client, root_certificate_error, idle_timeout, shutdown: watch::Sender::new(false) }
    }

    /// Returns the owner's response to the client's `request`.
    pub(super) async fn forward(
        &self,
        owner: &Member,
        game: GameInfo,
        request: &Parts,
        body: Bytes,
        permit: &ConnectionPermit,
    ) -> Result<Response, ForwardError> {
        // `/ws` may be a different game on the owner.
        let path = game.socket_paths.first().unwrap_or(&"/ws");
        let query = request.uri.query().unwrap_or_default();
        let mut upstream = Request::builder()
            .method(&request.method)
            .uri(format!("{}{path}?{query}", owner.url))
            .header(PROXY_HEADER, format_proxy_header(owner.secret, permit.address()));
        for (name, value) in &request.headers {
            if FORWARDED_HEADERS.contains(name) {
                upstream = upstream.header(name, value);
            }
        }
        self.send_request(upstream.body(body.into())).await
    }

    /// Requests `/healthz` from `member`.
    pub(super) async fn get_health(&self, member: &Member) -> Result<Response, ForwardError> {
        self.send_request(Request::get(format!("{}/healthz", member.url)).body(Body::empty())).await
    }

    /// If `response` accepts a WebSocket, connects it to the client's. `permit` is held until it
    /// closes.
    pub(super) fn splice_if_upgraded(
        &self,
        request: &mut Parts,
        response: &mut Response,
        permit: ConnectionPermit,
    ) {
        if response.status() == StatusCode::SWITCHING_PROTOCOLS
            && let Some(client) = request.extensions.remove()
        {
            let (owner, shutdown) = (hyper::upgrade::on(response), self.shutdown.subscribe());
            tokio::spawn(splice_sockets(client, owner, permit, self.idle_timeout, shutdown));
        }
    }

    pub(super) fn socket_count(&self) -> usize {
        self.shutdown.receiver_count()
    }

    /// Closes every proxied socket, and waits until they are closed.
    pub(super) async fn close(&self) {
        self.shutdown.send_replace(true);
        self.shutdown.closed().await;
    }

    async fn send_request(&self, request: http::Result<Request>) -> Result<Response, ForwardError> {
        let request = request.map_err(|error| to_transport_error(&error))?;
        if let Some(error) = &self.root_certificate_error
            && request.uri().scheme_str() == Some("https")
        {
            return Err(ForwardError::NoRootCertificates(error.clone()));
        }
        let response = time::timeout(RESPONSE_TIMEOUT, self.client.request(request))
            .await
            .map_err(|_| ForwardError::Timeout)?
            .map_err(|error| to_transport_error(&error))?;
        Ok(response.map(Body::new))
    }
}

fn to_transport_error(error: &dyn Error) -> ForwardError {
    let cause = iter::successors(Some(error), |&error| error.source()).last().unwrap_or(error);
    ForwardError::Transport(cause.to_string())
}

/// Returns a TLS configuration that trusts no server.
fn create_config_without_roots() -> ClientConfig {
    ClientConfig::builder_with_provider(Arc::new(create_crypto_provider()))
        .with_safe_default_protocol_versions()
        .expect("ring supports the default TLS versions")
        .with_root_certificates(RootCertStore::empty())
        .with_no_client_auth()
}

/// Returns the workspace's only rustls provider.
#[expect(deprecated, reason = "ring lacks post-quantum key exchange, but aws-lc is slow to build")]
pub(super) fn create_crypto_provider() -> CryptoProvider {
    ring::default_provider()
}
