//! A cluster member's identity, and the flags that set it.

use thoughts_protocol::resume::Secret;
use url::{Host, Url};

use crate::config::Config;

/// One server of the cluster.
#[derive(Clone, Debug)]
pub(crate) struct Member {
    /// Its `--advertise` URL without a trailing slash, which is also its name in the directory.
    pub(crate) url: String,
    /// Authenticates requests that are proxied to it. Only a reader of the directory knows it.
    pub(crate) secret: Secret,
}

/// Validated `--redis` and `--advertise` flags.
pub(crate) struct ClusterConfig {
    pub(super) local: Member,
    pub(super) redis: redis::Client,
}

/// An invalid `--redis` or `--advertise` flag.
#[derive(Debug, thiserror::Error)]
#[expect(missing_docs, reason = "each error message describes its variant")]
pub enum ClusterConfigError {
    #[error("--redis needs --advertise: the URL at which the other servers reach this one")]
    MissingAdvertise,
    #[error("--advertise needs --redis: the directory that the servers share")]
    MissingRedis,
    #[error(
        "--redis must be a URL such as redis://:PASSWORD@HOST:6379, with reserved characters in the password percent-encoded"
    )]
    InvalidRedis,
    #[error(
        "--advertise must be where others can reach this server, such as http://203.0.113.7:8080, with no password or query"
    )]
    InvalidAdvertise,
}

impl ClusterConfig {
    /// Returns `None` for a standalone server.
    pub(crate) fn parse(config: &Config) -> Result<Option<Self>, ClusterConfigError> {
        let (redis, url) = match (&config.redis, &config.advertise) {
            (None, None) => return Ok(None),
            (Some(_), None) => return Err(ClusterConfigError::MissingAdvertise),
            (None, Some(_)) => return Err(ClusterConfigError::MissingRedis),
            (Some(redis), Some(advertised)) => (redis, advertised.url()),
        };
        if !is_advertisable(url) {
            return Err(ClusterConfigError::InvalidAdvertise);
        }
        let url = url.as_str().trim_end_matches('/').into();
        let redis = redis.open_client().ok_or(ClusterConfigError::InvalidRedis)?;
        Ok(Some(Self { local: Member { url, secret: Secret::random() }, redis }))
    }
}

fn is_advertisable(url: &Url) -> bool {
    let is_unspecified = match url.host() {
        Some(Host::Ipv4(address)) => address.is_unspecified(),
        Some(Host::Ipv6(address)) => address.is_unspecified(),
        _ => false,
    };
    let extras = [url.password(), url.query(), url.fragment()];
    !is_unspecified && url.username().is_empty() && extras.iter().all(Option::is_none)
}
