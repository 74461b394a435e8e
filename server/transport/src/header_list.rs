//! HTTP headers whose value is a comma-separated list.

use axum::http::{HeaderMap, HeaderName};

/// Returns the trimmed entries of the list header `name`, over all of its lines.
pub(crate) fn split_header(headers: &HeaderMap, name: HeaderName) -> impl Iterator<Item = &str> {
    let lines = headers.get_all(name).into_iter().filter_map(|line| line.to_str().ok());
    lines.flat_map(|line| line.split(',')).map(str::trim)
}
