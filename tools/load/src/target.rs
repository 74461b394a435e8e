//! The address and URLs of the server under test.

use std::net::{Ipv4Addr, SocketAddr};

use anyhow::{Context, Result, anyhow, ensure};
use thoughts_common::ships;
use thoughts_protocol::server_url::ServerUrl;
use url::Url;

use crate::protocol::GameProtocol;

/// A server's resolved address, and the URL of its WebSocket endpoint.
#[derive(Clone)]
pub(crate) struct LoadTarget {
    pub(crate) protocol: GameProtocol,
    pub(crate) address: SocketAddr,
    pub(crate) url: Url,
    pub(crate) room_count: usize,
    /// The `X-Forwarded-For` header of WebSocket handshakes.
    pub(crate) forwarded_for: Option<Ipv4Addr>,
}

impl LoadTarget {
    /// Unlike [`ServerUrl::for_game`], this keeps any path but `/`, as the server may not be ours.
    pub(crate) fn resolve(
        server: &ServerUrl,
        protocol: GameProtocol,
        room_count: usize,
    ) -> Result<Self> {
        ensure!(!server.is_secure(), "TLS (wss, https) is not supported; use the ws:// port");
        let mut url = server.url().clone();
        url.set_scheme("ws").map_err(|()| anyhow!("cannot convert {url} to a ws:// URL"))?;
        if url.path() == "/" {
            url.set_path(match protocol {
                GameProtocol::Thoughts => "/ws",
                GameProtocol::Ships => ships::PATHS.socket_paths[0],
            });
        }
        let context = || format!("cannot resolve the host of {url}");
        let addresses = url.socket_addrs(|| None).with_context(context)?;
        // Prefer IPv4: `localhost` resolves to both families, and most servers listen on IPv4.
        let address =
            addresses.into_iter().min_by_key(SocketAddr::is_ipv6).with_context(context)?;
        Ok(Self { protocol, address, url, room_count, forwarded_for: None })
    }

    /// Returns the URL of the room at `index`. With several rooms their names are `PREFIX-INDEX`,
    /// where the prefix is the room in the server's URL, or else `load`.
    pub(crate) fn room_url(&self, index: usize) -> Url {
        if self.room_count <= 1 {
            return self.url.clone();
        }
        let (room_pairs, other_pairs): (Vec<_>, Vec<_>) =
            self.url.query_pairs().partition(|(key, _)| key == "room");
        let prefix = room_pairs.first().map_or("load", |(_, name)| name);
        let mut url = self.url.clone();
        url.query_pairs_mut()
            .clear()
            .extend_pairs(other_pairs)
            .append_pair("room", &format!("{prefix}-{index}"));
        url
    }
}
