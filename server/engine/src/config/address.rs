//! Parsers for flags that name an address or a network.

use std::net::{IpAddr, SocketAddr, ToSocketAddrs};

use ipnet::IpNet;
use thoughts_protocol::address::split_address;

pub(super) fn parse_address(text: &str) -> Result<SocketAddr, &'static str> {
    let resolved = split_address(text).and_then(|address| address.to_socket_addrs().ok());
    // A name such as `localhost` has both IPv4 and IPv6 addresses, and legacy pages connect to the former.
    let address = resolved.and_then(|addresses| addresses.min_by_key(SocketAddr::is_ipv6));
    address.ok_or("expected HOST:PORT, such as 0.0.0.0:8080, with a port up to 65535")
}

/// Parses a network in CIDR notation, or one address.
pub fn parse_network(text: &str) -> Result<IpNet, &'static str> {
    let text = text.trim();
    text.parse()
        .or_else(|_| text.parse::<IpAddr>().map(|address| address.to_canonical().into()))
        .map_err(|_| "expected an address or a network, such as 10.0.0.0/8")
}
