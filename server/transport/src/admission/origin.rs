//! The web origins that `--allow-origin` lists.

use std::str::FromStr;

use url::{Host, Url};

/// A scheme, a host and a port. Without a scheme, it matches both `http` and `https`.
#[derive(Clone, Debug)]
pub struct Origin {
    url: Url,
    any_scheme: bool,
}

impl Origin {
    /// Whether this origin allows a page from `other`.
    pub fn matches(&self, other: &Self) -> bool {
        let (allowed, actual) = (&self.url, &other.url);
        let same_port =
            allowed.port() == actual.port() || allowed.port() == actual.port_or_known_default();
        (self.any_scheme || allowed.scheme() == actual.scheme())
            && allowed.host() == actual.host()
            && same_port
    }
}

impl FromStr for Origin {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        if text.contains('*') {
            return Err("wildcards are not supported; leave the flag out to allow every origin");
        }
        let any_scheme = !text.contains("://");
        let prefix = if any_scheme { "http://" } else { "" };
        let url = Url::parse(&format!("{prefix}{}", text.trim())).ok().filter(has_valid_host);
        Ok(Self { url: url.ok_or("expected an origin, such as https://example.com")?, any_scheme })
    }
}

/// The URL standard allows quotes, commas and other punctuation in a domain. No site has them, so
/// an origin with one would match nothing.
fn has_valid_host(url: &Url) -> bool {
    let is_valid = |byte: u8| byte.is_ascii_alphanumeric() || b"-._".contains(&byte);
    match url.host() {
        Some(Host::Domain(domain)) => domain.bytes().all(is_valid),
        host => host.is_some(),
    }
}
