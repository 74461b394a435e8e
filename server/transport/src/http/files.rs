//! Serves static files that are embedded in the binary.

use axum::{
    Router,
    http::{
        HeaderMap, StatusCode, Uri,
        header::{CACHE_CONTROL, CONTENT_SECURITY_POLICY, CONTENT_TYPE, X_CONTENT_TYPE_OPTIONS},
    },
    response::{IntoResponse, Redirect, Response},
    routing::{MethodRouter, get},
};
use headers::{ETag, HeaderMapExt, IfNoneMatch};
use rust_embed::{Embed, EmbeddedFile};

/// A page loads only this server's files. It may connect to any server, to support `?server=`.
const POLICY: &str = "default-src 'self'; connect-src * ws: wss:; img-src 'self' data:; \
                      base-uri 'none'; form-action 'none'";

/// Embedded directories, served together at the root path.
#[derive(Clone, Default)]
pub struct StaticFiles(Vec<fn(&str) -> Option<EmbeddedFile>>);

impl StaticFiles {
    /// Adds the files of `Directory`. If two directories have the same path, the first wins.
    pub fn add<Directory: Embed>(&mut self) {
        self.0.push(Directory::get);
    }

    /// Returns a router that serves each file at its own path, as its fallback.
    pub fn to_router<S: Clone + Send + Sync + 'static>(&self) -> Router<S> {
        let files = self.clone();
        Router::new().fallback(get(async move |uri: Uri, headers: HeaderMap| {
            files.respond(uri.path().trim_start_matches('/'), &headers)
        }))
    }

    /// Returns a handler that serves the file `name`, for use at another path.
    pub fn to_handler<S: Clone + Send + Sync + 'static>(
        &self,
        name: &'static str,
    ) -> MethodRouter<S> {
        let files = self.clone();
        get(async move |headers: HeaderMap| files.respond(name, &headers))
    }

    fn respond(&self, name: &str, request_headers: &HeaderMap) -> Response {
        let Some(file) = self.0.iter().find_map(|get_file| get_file(name)) else {
            return (StatusCode::NOT_FOUND, "not found\n").into_response();
        };
        let hash = file.metadata.sha256_hash();
        let hash = u64::from_be_bytes(*hash.first_chunk().expect("a SHA-256 hash has 32 bytes"));
        // A weak tag, because it also validates the compressed representation.
        let tag: ETag = format!("W/\"{hash:x}\"").parse().expect("hex digits are a valid ETag");
        let is_cached = request_headers
            .typed_get()
            .is_some_and(|condition: IfNoneMatch| !condition.precondition_passes(&tag));
        let mut validator = HeaderMap::new();
        validator.typed_insert(tag);
        let policies = [
            (CACHE_CONTROL, "no-cache"),
            (CONTENT_SECURITY_POLICY, POLICY),
            (X_CONTENT_TYPE_OPTIONS, "nosniff"),
        ];
        if is_cached {
            return (StatusCode::NOT_MODIFIED, validator, policies).into_response();
        }
        let content_type = [(CONTENT_TYPE, format!("{}; charset=utf-8", file.metadata.mimetype()))];
        (validator, policies, content_type, file.data).into_response()
    }
}

/// Redirects `/page/` to `/page`, because a page's relative URLs would not resolve under the former.
pub async fn redirect_without_trailing_slash(uri: Uri) -> Redirect {
    let query = uri.query().map(|query| format!("?{query}")).unwrap_or_default();
    Redirect::permanent(&format!("..{}{query}", uri.path().trim_end_matches('/')))
}
