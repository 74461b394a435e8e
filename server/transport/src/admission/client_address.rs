//! A client's IP address, behind a reverse proxy or another cluster member.

use std::net::{IpAddr, SocketAddr};

use axum::http::{HeaderMap, HeaderName, HeaderValue};
use thoughts_protocol::resume::Secret;

use super::{AdmissionPolicy, RejectReason};

/// Marks a request that another cluster member proxies. See [`format_proxy_header`].
pub const PROXY_HEADER: HeaderName = HeaderName::from_static("x-thoughts-relayed");

const FORWARDED_FOR: HeaderName = HeaderName::from_static("x-forwarded-for");

/// Formats the [`PROXY_HEADER`]: the receiving member's secret, then the client's address if any.
pub fn format_proxy_header(member_secret: Secret, address: Option<IpAddr>) -> HeaderValue {
    let address = address.map(|address| format!(" {address}")).unwrap_or_default();
    (String::from(member_secret) + &address).try_into().expect("hex digits and an IP are ASCII")
}

/// Returns the client address in a [`PROXY_HEADER`] that carries `member_secret`.
pub(super) fn parse_proxy_header(
    header: &HeaderValue,
    member_secret: Secret,
) -> Result<Option<IpAddr>, RejectReason> {
    let mut words = header.to_str().unwrap_or_default().split(' ');
    // A wrong secret is usually the one from before this server restarted.
    if words.next().map(str::parse) != Some(Ok(member_secret)) {
        return Err(RejectReason::RoomMoving);
    }
    words.next().map(str::parse).transpose().map_err(|_| RejectReason::RoomMoving)
}

/// Returns the address of the client behind `peer`, or `None` for a program on this machine.
pub(super) fn resolve_client_address(
    policy: &AdmissionPolicy,
    peer: IpAddr,
    headers: &HeaderMap,
) -> Result<Option<IpAddr>, RejectReason> {
    if policy.is_trusted_proxy(peer) && headers.contains_key(FORWARDED_FOR) {
        find_forwarded_client(policy, headers).map(Some).ok_or(RejectReason::ForwardedFor)
    } else if peer.is_loopback() {
        Ok(None)
    } else {
        Ok(Some(peer))
    }
}

/// Returns the rightmost entry that is not a trusted proxy, or the leftmost if all are.
///
/// Each proxy appends the address of its peer. The client controls the entries before its own, so
/// they are not parsed.
fn find_forwarded_client(policy: &AdmissionPolicy, headers: &HeaderMap) -> Option<IpAddr> {
    let lines = headers.get_all(FORWARDED_FOR).iter().rev();
    let entries = lines.flat_map(|line| line.as_bytes().rsplit(|&byte| byte == b','));
    let mut client = None;
    for entry in entries.map(<[u8]>::trim_ascii).filter(|entry| !entry.is_empty()) {
        let address = parse_forwarded_entry(str::from_utf8(entry).ok()?)?.to_canonical();
        client = Some(address);
        if !policy.is_trusted_proxy(address) {
            break;
        }
    }
    client
}

/// Parses an address, with or without a port, and for IPv6 with or without brackets.
fn parse_forwarded_entry(entry: &str) -> Option<IpAddr> {
    let bracketed = entry.strip_prefix('[').and_then(|rest| rest.strip_suffix(']'));
    let address = bracketed.unwrap_or(entry).parse();
    address.or_else(|_| entry.parse().map(|address: SocketAddr| address.ip())).ok()
}
