//! The policy for HTTP redirects, and for which origin may receive a resume secret.

use thoughts_protocol::resume::Secret;
use url::{Origin, Url};

use crate::error::{ConnectionError, sanitize_text};

/// The maximum number of redirects that one request follows.
const MAX_REDIRECTS: usize = 5;

/// Whether a response with `status` asks to repeat the request at its `Location`.
///
/// Proxies use 301 and 302 for moves to HTTPS, so these keep the method, like 307 and 308.
pub(crate) fn is_redirect(status: u16) -> bool {
    matches!(status, 301 | 302 | 307 | 308)
}

/// Returns the URL of `location` relative to `url`, if it is safe to follow after `redirect_count`
/// earlier redirects.
pub(crate) fn resolve_redirect(
    url: &Url,
    location: &str,
    redirect_count: usize,
) -> Result<Url, ConnectionError> {
    let cause = match url.join(location) {
        Err(_) => "it is not a URL",
        Ok(target) => match (url.scheme(), target.scheme()) {
            _ if redirect_count >= MAX_REDIRECTS => "there are too many redirects",
            (_, "https") | ("http", "http") => return Ok(target),
            (_, "http") => "it is not encrypted",
            _ => "it is not an HTTP URL",
        },
    };
    Err(ConnectionError::Redirect { location: sanitize_text(location), cause })
}

/// The origins that issued the secrets which the client may still use.
#[derive(Default)]
pub(crate) struct SecretIssuers(Vec<(Secret, Origin)>);

impl SecretIssuers {
    pub(crate) fn find_issuer(&self, secret: Secret) -> Option<Origin> {
        self.0.iter().find(|(issued, _)| *issued == secret).map(|(_, origin)| origin.clone())
    }

    /// Records that `origin` issued `secret`. Of the older secrets only `resume` is kept, because the
    /// client uses it again if the new token's handshake fails.
    pub(crate) fn record_issuer(&mut self, secret: Secret, origin: Origin, resume: Option<Secret>) {
        self.0.retain(|(issued, _)| Some(*issued) == resume);
        self.0.push((secret, origin));
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn redirect_never_leaves_https() {
        for (url, location, expected) in [
            ("http://a.test/ws", "https://a.test/ws", Ok("https://a.test/ws")),
            ("https://a.test/ws", "//b.test/ws", Ok("https://b.test/ws")),
            ("https://a.test/ws", "/play/ws", Ok("https://a.test/play/ws")),
            ("https://a.test/ws", "http://a.test/ws", Err("it is not encrypted")),
            ("http://a.test/ws", "ftp://a.test/ws", Err("it is not an HTTP URL")),
            ("http://a.test/ws", "http://[", Err("it is not a URL")),
        ] {
            let expected = expected
                .map(|target| target.parse().unwrap())
                .map_err(|cause| ConnectionError::Redirect { location: location.into(), cause });
            assert_eq!(resolve_redirect(&url.parse().unwrap(), location, 0), expected);
        }
    }
}
