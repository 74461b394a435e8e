//! Connection setup: requests a connect token over HTTP, and opens the UDP sockets for it.

use std::{
    net::SocketAddr,
    sync::{Arc, Mutex, MutexGuard, PoisonError},
    thread,
    time::{Duration, Instant},
};

use crossbeam_channel::Sender;
use thoughts_protocol::{
    resume::Secret,
    server_url::GAME_HEADER,
    udp::{
        PROTOCOL_VERSION,
        token::{TokenRequest, TokenResponse},
    },
};
use ureq::{
    Agent, Body,
    http::{Response, header::LOCATION},
    tls::{RootCerts, TlsConfig},
};
use url::{Position, Url};

use crate::{
    error::{ConnectionError, sanitize_text},
    redirect::{SecretIssuers, is_redirect, resolve_redirect},
    socket::UdpClientSocket,
    transport::{ClientTransport, UdpPath},
};

/// The timeout of the whole token request, including its redirects.
const HTTP_TIMEOUT: Duration = Duration::from_secs(8);

/// The maximum size of the response's body.
const MAX_RESPONSE_BYTES: u64 = 16 << 10;

/// Creates a [`ClientTransport`] for each connection attempt.
pub trait Connector: Send + Sync {
    /// Starts an attempt without blocking, and sends exactly one result on `result_sender`.
    ///
    /// `resume` is the secret of an earlier connection whose player the server should restore.
    fn connect(
        &self,
        resume: Option<Secret>,
        result_sender: Sender<Result<ClientTransport, ConnectionError>>,
    );
}

/// Connects to a real server. Each attempt runs on its own thread.
#[derive(Clone)]
pub struct HttpConnector {
    url: Url,
    game: &'static str,
    agent: Agent,
    secret_issuers: Arc<Mutex<SecretIssuers>>,
}

impl Connector for HttpConnector {
    fn connect(
        &self,
        resume: Option<Secret>,
        result_sender: Sender<Result<ClientTransport, ConnectionError>>,
    ) {
        let connector = self.clone();
        thread::spawn(move || result_sender.send(connector.open_transport(resume)).is_ok());
    }
}

impl HttpConnector {
    /// Creates a connector for `game`, whose socket URL is `url`. HTTPS uses the system's root
    /// certificates.
    pub fn new(url: Url, game: &'static str) -> Self {
        #[expect(deprecated, reason = "ring is the workspace's only rustls provider")]
        let provider = rustls::crypto::ring::default_provider();
        // ureq uses the process's default provider. An error means that it already has one.
        _ = provider.install_default();
        let config = Agent::config_builder()
            .http_status_as_error(false)
            // `follow_redirects` applies its own policy, and ureq cannot repeat a POST.
            .max_redirects(0)
            .max_idle_connections(0)
            // UDP cannot use an HTTP proxy, so the token request bypasses it too.
            .proxy(None)
            .tls_config(TlsConfig::builder().root_certs(RootCerts::PlatformVerifier).build());
        Self { url, game, agent: config.build().into(), secret_issuers: Arc::default() }
    }

    /// Returns the name of the game at the connector's URL, or `None` if the server does not name it.
    ///
    /// It takes no token and no connection slot, and works on a full server. Blocks for up to 8 s.
    pub fn detect_game(&self) -> Result<Option<String>, ConnectionError> {
        let (_, response) = self.follow_redirects(|url, timeout| {
            self.agent.get(url.as_str()).config().timeout_global(Some(timeout)).build().call()
        })?;
        let game = response.headers().get(GAME_HEADER).and_then(|value| value.to_str().ok());
        Ok(game.map(sanitize_text))
    }

    /// Requests a token and opens sockets for it. Blocks for the request, which times out after
    /// 8 s, and for name resolution.
    ///
    /// `resume` is sent only to the origin that issued it, which for a secret that this connector did
    /// not obtain is taken to be the origin of its URL.
    pub fn open_transport(
        &self,
        resume: Option<Secret>,
    ) -> Result<ClientTransport, ConnectionError> {
        let issuer = resume.and_then(|secret| self.lock_secret_issuers().find_issuer(secret));
        let issuer = issuer.unwrap_or_else(|| self.url.origin());
        let (url, response) = self.follow_redirects(|url, timeout| {
            let resume = if url.origin() == issuer { resume } else { None };
            let request = self.agent.post(url.as_str()).config().timeout_global(Some(timeout));
            request.build().send_json(TokenRequest { version: PROTOCOL_VERSION, resume })
        })?;
        let response = parse_token_response(&url, response)?;
        if response.game != self.game {
            return Err(ConnectionError::OtherGame(sanitize_text(&response.game)));
        }
        let token = response.token().ok_or_else(|| not_a_server_error(&url))?;
        self.lock_secret_issuers().record_issuer(response.secret, url.origin(), resume);
        // Addresses without a socket are skipped, such as IPv6 ones on an IPv4-only machine.
        let paths = resolve_udp_addresses(&url, &response)?.into_iter().filter_map(|server| {
            Some(UdpPath { socket: Box::new(UdpClientSocket::bind_for(server).ok()?), server })
        });
        Ok(ClientTransport::new(token, response.secret, paths.collect()))
    }

    /// Calls `send_request` with each URL of the redirect chain and the remaining timeout, and
    /// returns the last URL and its response.
    fn follow_redirects(
        &self,
        send_request: impl Fn(&Url, Duration) -> Result<Response<Body>, ureq::Error>,
    ) -> Result<(Url, Response<Body>), ConnectionError> {
        let deadline = Instant::now() + HTTP_TIMEOUT;
        let mut url = self.url.clone();
        let mut redirect_count = 0;
        loop {
            let response = send_request(&url, deadline.saturating_duration_since(Instant::now()))
                .map_err(|error| unreachable_error(&url, error.into_io()))?;
            match response.headers().get(LOCATION) {
                Some(location) if is_redirect(response.status().as_u16()) => {
                    let location = String::from_utf8_lossy(location.as_bytes());
                    url = resolve_redirect(&url, &location, redirect_count)?;
                    redirect_count += 1;
                }
                _ => return Ok((url, response)),
            }
        }
    }

    fn lock_secret_issuers(&self) -> MutexGuard<'_, SecretIssuers> {
        self.secret_issuers.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

fn parse_token_response(
    url: &Url,
    mut response: Response<Body>,
) -> Result<TokenResponse, ConnectionError> {
    let body = response.body_mut().with_config().limit(MAX_RESPONSE_BYTES).read_to_string();
    let body = body.unwrap_or_default();
    let is_plain_text = response.body().mime_type() == Some("text/plain");
    match response.status().as_u16() {
        200 => serde_json::from_str(&body).map_err(|_| not_a_server_error(url)),
        404 | 405 => Err(not_a_server_error(url)),
        _ if is_plain_text && !body.trim().is_empty() => {
            Err(ConnectionError::Refused(sanitize_text(&body)))
        }
        _ => Err(unreachable_error(url, response.status())),
    }
}

/// Lists every address of the room's host, with both the server's UDP port and the URL's port.
/// `url` is the one that returned `response`.
///
/// Port forwarding hides the first port, and a reverse proxy makes the second one wrong.
fn resolve_udp_addresses(
    url: &Url,
    response: &TokenResponse,
) -> Result<Vec<SocketAddr>, ConnectionError> {
    let owner_url = match &response.server {
        Some(owner_url) => Url::parse(owner_url).map_err(|_| not_a_server_error(url))?,
        None => url.clone(),
    };
    let http_addresses =
        owner_url.socket_addrs(|| None).map_err(|error| unreachable_error(&owner_url, error))?;
    let mut addresses: Vec<_> = http_addresses
        .into_iter()
        .flat_map(|address| [SocketAddr::new(address.ip(), response.udp_port), address])
        .collect();
    addresses.dedup();
    Ok(addresses)
}

fn unreachable_error(url: &Url, cause: impl ToString) -> ConnectionError {
    let server = sanitize_text(&url[Position::BeforeHost..Position::AfterPort]);
    ConnectionError::Unreachable { server, cause: cause.to_string() }
}

fn not_a_server_error(url: &Url) -> ConnectionError {
    ConnectionError::NotAServer(sanitize_text(&url[Position::BeforeHost..Position::AfterPath]))
}
