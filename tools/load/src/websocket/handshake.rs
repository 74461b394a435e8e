//! The WebSocket opening handshake, without I/O.

use std::net::Ipv4Addr;

use tungstenite::{
    client::{ClientRequestBuilder, IntoClientRequest},
    handshake::{
        client::{Response, generate_request},
        derive_accept_key,
        machine::TryParse,
    },
    http::{StatusCode, header::SEC_WEBSOCKET_ACCEPT},
};
use url::Url;

use crate::failure::ClientFailure;

const MAX_RESPONSE_HEAD_BYTES: usize = 64 << 10;

/// A handshake that awaits its response.
pub(super) struct PendingHandshake {
    accept_key: String,
}

impl PendingHandshake {
    /// Returns the handshake and the request to send.
    pub(super) fn start(
        url: &Url,
        forwarded_for: Option<Ipv4Addr>,
    ) -> Result<(Self, Vec<u8>), ClientFailure> {
        let mut builder =
            ClientRequestBuilder::new(url.as_str().parse().map_err(tungstenite::Error::from)?);
        if let Some(address) = forwarded_for {
            builder = builder.with_header("x-forwarded-for", address.to_string());
        }
        let (request, key) = generate_request(builder.into_client_request()?)?;
        Ok((Self { accept_key: derive_accept_key(key.as_bytes()) }, request))
    }

    /// Validates the response at the start of `bytes`. Returns the rest, or `None` if incomplete.
    pub(super) fn finish<'a>(&self, bytes: &'a [u8]) -> Result<Option<&'a [u8]>, ClientFailure> {
        let Some((length, response)) = Response::try_parse(bytes)? else {
            if bytes.len() > MAX_RESPONSE_HEAD_BYTES {
                return Err(ClientFailure::Unsupported("an oversized handshake"));
            }
            return Ok(None);
        };
        if response.status() != StatusCode::SWITCHING_PROTOCOLS {
            return Err(ClientFailure::Rejected(response.status()));
        }
        if response.headers().get(SEC_WEBSOCKET_ACCEPT).is_none_or(|key| *key != self.accept_key) {
            return Err(ClientFailure::Unsupported("the wrong Sec-WebSocket-Accept"));
        }
        Ok(Some(&bytes[length..]))
    }
}
