//! Serving of the embedded web assets.

use thoughts_harness::LiveServer;

use crate::fixtures::assertions::{assert_contains, assert_in_range};

#[test]
fn page_is_served_at_both_paths_with_a_content_security_policy() {
    let server = LiveServer::default();
    for path in ["/", "/thoughts.html", "/?room=garden"] {
        let response = server.get(path, &[]);
        assert_contains(&response.body, "js/thoughts/main.js");
        assert_contains(&response.head, "content-type: text/html; charset=utf-8");
        assert_contains(&response.head, "content-security-policy: default-src 'self'");
    }
}

#[test]
fn scripts_are_compressed_when_the_client_accepts_gzip() {
    let server = LiveServer::default();
    let plain = server.get("/js/shader.js", &[]);
    let compressed = server.get("/js/shader.js", &[("accept-encoding", "gzip")]);

    assert_contains(&plain.body, "#version 300 es");
    assert_contains(&plain.head, "text/javascript");
    assert_contains(&compressed.head, "content-encoding: gzip");
    assert_in_range("the compressed size", compressed.body.len(), ..plain.body.len());
}

#[test]
fn matching_etag_gets_304() {
    let server = LiveServer::default();
    let head = server.get("/", &[]).head;
    let etag = head.lines().find_map(|line| line.strip_prefix("etag: w/")).unwrap();

    assert_eq!(server.get("/", &[("if-none-match", etag)]).status, 304);
    assert_eq!(server.get("/js/connection.js", &[("if-none-match", etag)]).status, 200);
}

#[test]
fn paths_outside_the_web_assets_get_404() {
    let server = LiveServer::default();
    for path in ["/js", "/js/generated.d.ts", "/../Cargo.toml", "/js/../../shaders/grid.wgsl"] {
        assert_eq!(server.get(path, &[]).status, 404, "{path}");
    }
}
