//! The errors of starting and running a server.

use std::{io, net::SocketAddr, process};

use thoughts_cli::print_error_line;

use crate::{monitoring::flush_log, world::UnknownGameError};

/// Why a server could not start or keep running.
#[derive(Debug, thiserror::Error)]
pub enum ServerError {
    /// A socket could not be bound.
    #[error("cannot listen on {address}: {source}; choose another address with {flag}")]
    Bind {
        /// The address to bind.
        address: SocketAddr,
        /// The flag that sets it.
        flag: &'static str,
        /// The operating system's error.
        source: io::Error,
    },
    /// `--game` is invalid.
    #[error(transparent)]
    Game(#[from] UnknownGameError),
    /// `--redis` or `--advertise` is invalid.
    #[cfg(feature = "cluster")]
    #[error(transparent)]
    Cluster(#[from] crate::cluster::ClusterConfigError),
    /// The operating system could not provide a thread or a file descriptor.
    #[error("cannot start: {0}")]
    System(#[from] io::Error),
    /// The App or one of the server's threads ended unexpectedly.
    #[error("the server failed while running")]
    Failed,
}

impl ServerError {
    /// Whether a flag is invalid, so that restarting cannot help.
    pub(super) fn is_usage_error(&self) -> bool {
        !matches!(self, Self::Bind { .. } | Self::System(_) | Self::Failed)
    }
}

/// Prints the queued log lines and then `message`, and exits with 1 even if standard error is full.
pub(super) fn exit_with_error(message: &str) -> ! {
    flush_log();
    print_error_line(format!("error: {message}"));
    process::exit(1)
}
