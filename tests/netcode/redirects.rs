//! Redirects of the token request and of game detection.

use std::{
    io::{BufRead, BufReader, Read, Write},
    net::{SocketAddr, TcpListener, TcpStream},
    num::NonZeroUsize,
    thread,
};

use crossbeam_channel::{Receiver, unbounded};
use thoughts_harness::LiveServer;
use thoughts_net::{ConnectionError, ConnectionStatus, connector::HttpConnector};
use thoughts_protocol::{resume::Secret, udp::token::TokenRequest};

use crate::connecting::connect_desktop;

/// A mock server stops after this many requests.
const MAX_REQUESTS: usize = 32;

/// An HTTP server that gives every request the same response.
struct MockServer {
    address: SocketAddr,
    request_bodies: Receiver<Vec<u8>>,
}

impl MockServer {
    fn start(status: u16, header: &str, body: &str) -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let address = listener.local_addr().unwrap();
        let length = body.len();
        let response = format!(
            "HTTP/1.1 {status} Mock\r\n{header}\r\ncontent-length: {length}\r\n\
             connection: close\r\n\r\n{body}"
        );
        let (sender, request_bodies) = unbounded();
        thread::spawn(move || {
            for mut stream in listener.incoming().take(MAX_REQUESTS).flatten() {
                _ = sender.send(read_request_body(&stream));
                _ = stream.write_all(response.as_bytes());
            }
        });
        Self { address, request_bodies }
    }

    fn redirect_to(status: u16, target: SocketAddr) -> Self {
        Self::start(status, &format!("location: http://{target}/ws"), "")
    }

    /// Takes the resume secret of each token request since the last call.
    fn take_secrets(&self) -> Vec<Option<Secret>> {
        let parse = |body: Vec<u8>| serde_json::from_slice::<TokenRequest>(&body).unwrap().resume;
        self.request_bodies.try_iter().map(parse).collect()
    }
}

fn read_request_body(stream: &TcpStream) -> Vec<u8> {
    let mut reader = BufReader::new(stream);
    let mut body = Vec::new();
    for line in reader.by_ref().lines().map_while(Result::ok).take_while(|line| !line.is_empty()) {
        if let Some(length) = line.to_lowercase().strip_prefix("content-length:") {
            body.resize(length.trim().parse().unwrap(), 0);
        }
    }
    reader.read_exact(&mut body).unwrap();
    body
}

fn new_connector(address: SocketAddr) -> HttpConnector {
    HttpConnector::new(format!("http://{address}/ws").parse().unwrap(), "thoughts")
}

#[test]
fn client_follows_a_redirect_and_sends_udp_to_the_final_host() {
    let server = LiveServer::with_config(|config| config.listen = "127.0.0.2:0".parse().unwrap());
    for status in [301, 302, 307, 308] {
        let redirect = MockServer::redirect_to(status, server.address);

        assert_eq!(connect_desktop(redirect.address).status(), ConnectionStatus::Playing);
    }
}

#[test]
fn redirect_loop_ends_with_an_error_that_names_the_location() {
    let redirect = MockServer::start(308, "location: /again/ws", "");

    let error = new_connector(redirect.address).open_transport(None).err();

    let (location, cause) = ("/again/ws".into(), "there are too many redirects");
    assert_eq!(error, Some(ConnectionError::Redirect { location, cause }));
    assert_eq!(redirect.take_secrets().len(), 6);
}

#[test]
fn resume_secret_is_sent_only_to_the_origin_that_issued_it() {
    let token_response = LiveServer::default().post("/ws", &[], r#"{"version":1}"#).body;
    let issuer = MockServer::start(200, "content-type: application/json", &token_response);
    let redirect = MockServer::redirect_to(308, issuer.address);
    let connector = new_connector(redirect.address);

    let earlier_secret = Some(Secret::random());
    let issued_secret = Some(connector.open_transport(earlier_secret).unwrap().secret());
    connector.open_transport(issued_secret).unwrap();

    assert_eq!(redirect.take_secrets(), [earlier_secret, None]);
    assert_eq!(issuer.take_secrets(), [None, issued_secret]);
}

#[test]
fn game_detection_follows_redirects_and_takes_no_connection_slot() {
    let server = LiveServer::with_config(|config| {
        config.max_per_address = NonZeroUsize::MIN;
        config.limits.connections = 1;
    });
    let connector = new_connector(MockServer::redirect_to(308, server.address).address);

    assert_eq!(connector.detect_game(), Ok(Some("thoughts".into())));
    assert_eq!(connector.open_transport(None).err(), None);
}
