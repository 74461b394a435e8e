//! The WebSocket opening handshake.

use axum::{
    body::Body,
    http::{
        HeaderMap, HeaderName, HeaderValue, Request,
        header::{CONNECTION, HOST, SEC_WEBSOCKET_PROTOCOL, UPGRADE},
        request::Parts,
    },
    response::Response,
};
use hyper::upgrade::OnUpgrade;
use hyper_util::rt::TokioIo;
use thoughts_protocol::resume::Secret;
use tokio::net::TcpStream;
use tungstenite::{error::ProtocolError, handshake::server::create_response_with_body};

use crate::{
    admission::{RejectReason, parse_resume_offer},
    header_list::split_header,
};

/// A valid WebSocket handshake that has not been answered yet.
pub struct Handshake {
    /// The request, with its `Connection` and `Upgrade` headers normalized.
    pub request: Parts,
    /// The `101 Switching Protocols` response that accepts it.
    pub response: Response,
    /// The resume secret that the client offered, if any.
    pub resume: Option<Secret>,
}

impl Handshake {
    /// Validates `request` against RFC 6455.
    pub fn parse(mut request: Parts) -> Result<Self, RejectReason> {
        // RFC 6455 requires the header, and neither hyper nor tungstenite checks for it.
        if !request.headers.contains_key(HOST) {
            return Err(RejectReason::Handshake(ProtocolError::InvalidHeader(HOST.into()).into()));
        }
        // tungstenite misparses these headers when they list several tokens.
        for (name, token) in [(UPGRADE, "websocket"), (CONNECTION, "upgrade")] {
            if has_token(&request.headers, name.clone(), token) {
                request.headers.insert(name, HeaderValue::from_static(token));
            }
        }
        let request = Request::from_parts(request, ());
        let mut response =
            create_response_with_body(&request, Body::empty).map_err(RejectReason::Handshake)?;
        let (resume, subprotocol) = parse_resume_offer(request.headers())?.unzip();
        if let Some(subprotocol) = subprotocol {
            // A browser closes the connection unless an offer is selected, even an expired secret.
            response.headers_mut().insert(SEC_WEBSOCKET_PROTOCOL, subprotocol);
        }
        Ok(Self { request: request.into_parts().0, response, resume })
    }
}

/// Whether a request with these `headers` asks to be upgraded to a WebSocket.
pub fn is_websocket_upgrade(headers: &HeaderMap) -> bool {
    has_token(headers, UPGRADE, "websocket")
}

/// Waits for `upgrade`, and returns the TCP stream and any bytes received after the handshake.
///
/// Returns `None` if the client disconnected first.
pub async fn take_stream(upgrade: OnUpgrade) -> Option<(TcpStream, Vec<u8>)> {
    let parts = upgrade.await.ok()?.downcast::<TokioIo<TcpStream>>();
    let parts = parts.expect("serve_http serves only plain TCP streams");
    Some((parts.io.into_inner(), parts.read_buf.to_vec()))
}

fn has_token(headers: &HeaderMap, name: HeaderName, token: &str) -> bool {
    split_header(headers, name).any(|entry| entry.eq_ignore_ascii_case(token))
}
