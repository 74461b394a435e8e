//! A minimal blocking HTTP client, which sends paths and headers exactly as given.

use std::{
    io::{Read, Write},
    net::SocketAddr,
};

use super::tcp::connect_tcp;

/// An HTTP response.
#[derive(Debug)]
pub struct HttpResponse {
    /// The status code.
    pub status: u16,
    /// The status line and the headers, in lower case.
    pub head: String,
    /// The body, with invalid UTF-8 replaced.
    pub body: String,
}

/// Sends one HTTP/1.0 request. Its `Host` is `address`, unless `headers` has another.
#[track_caller]
pub fn send_request(
    address: SocketAddr,
    method: &str,
    path: &str,
    headers: &[(&str, &str)],
    body: &str,
) -> HttpResponse {
    let mut stream = connect_tcp(address);
    let headers: String =
        headers.iter().map(|(name, value)| format!("{name}: {value}\r\n")).collect();
    let request = format!(
        "{method} {path} HTTP/1.0\r\n{headers}host: {address}\r\ncontent-length: {}\r\n\r\n{body}",
        body.len()
    );
    if let Err(error) = stream.write_all(request.as_bytes()) {
        panic!("cannot send {method} {path} to {address}: {error}");
    }
    let mut response = Vec::new();
    // A rejection can end with a TCP reset after the response, so a read error alone is no failure.
    let read_result = stream.read_to_end(&mut response);
    let response = String::from_utf8_lossy(&response);
    let Some(parsed) = parse_response(&response) else {
        panic!("expected a response to {method} {path}, observed {response:?} and {read_result:?}");
    };
    parsed
}

fn parse_response(response: &str) -> Option<HttpResponse> {
    let (head, body) = response.split_once("\r\n\r\n")?;
    let status = head.split(' ').nth(1)?.parse().ok()?;
    Some(HttpResponse { status, head: head.to_lowercase(), body: body.into() })
}
