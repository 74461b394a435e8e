//! Host and port parsing, shared by listen addresses and server URLs.

/// The port that is assumed when an address has none.
pub const DEFAULT_PORT: u16 = 8080;

/// Splits `HOST:PORT`, `HOST`, `PORT` or `:PORT` into a host and a port, without a DNS lookup.
///
/// The default host is `127.0.0.1` and the default port is [`DEFAULT_PORT`]. An IPv6 host is
/// returned without brackets. Returns `None` if `text` is empty or its port is not a `u16`.
pub fn split_address(text: &str) -> Option<(&str, u16)> {
    let text = text.trim();
    let (host, port) = match text.rsplit_once(':') {
        // A resolver would parse a number above 65535 as an IPv4 address.
        None if text.bytes().all(|byte| byte.is_ascii_digit()) => ("", text.parse().ok()?),
        Some((host, port)) if !host.contains(':') || host.ends_with(']') => {
            (host, port.parse().ok()?)
        }
        _ => (text, DEFAULT_PORT),
    };
    let bare_host = host.strip_prefix('[').and_then(|host| host.strip_suffix(']')).unwrap_or(host);
    Some((if host.is_empty() { "127.0.0.1" } else { bare_host }, port))
}
