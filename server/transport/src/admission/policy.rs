//! The operator's settings for admission control.

use std::{net::IpAddr, num::NonZeroUsize};

use axum::http::{
    HeaderMap,
    header::{HOST, ORIGIN},
};
use ipnet::IpNet;

use super::Origin;
use crate::Limits;

/// The settings that admission control enforces.
#[derive(Clone, Debug)]
pub struct AdmissionPolicy {
    /// The limits that do not depend on a client's address.
    pub limits: Limits,
    /// The maximum number of connections from one IPv4 address or IPv6 /64.
    pub max_per_address: NonZeroUsize,
    /// The networks, besides loopback, whose `X-Forwarded-For` header is trusted.
    pub trusted_proxies: Vec<IpNet>,
    /// The origins, besides the server's own, whose pages may connect. Empty allows all.
    pub allowed_origins: Vec<Origin>,
}

impl AdmissionPolicy {
    pub(crate) fn is_trusted_proxy(&self, peer: IpAddr) -> bool {
        peer.is_loopback() || self.trusted_proxies.iter().any(|network| network.contains(&peer))
    }

    pub(super) fn allows_origin(&self, headers: &HeaderMap) -> bool {
        // Only browsers send an origin, and the check exists only to restrict other sites' pages.
        if self.allowed_origins.is_empty() || !headers.contains_key(ORIGIN) {
            return true;
        }
        let parse = |name| headers.get(name)?.to_str().ok()?.parse::<Origin>().ok();
        parse(ORIGIN).is_some_and(|origin| {
            self.allowed_origins.iter().chain(&parse(HOST)).any(|allowed| allowed.matches(&origin))
        })
    }
}
