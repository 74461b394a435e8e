//! Conformance to RFC 6455 (WebSocket), tested with raw bytes.

use std::io::{BufRead, BufReader, Read, Write};

use thoughts_harness::LiveServer;

use crate::fixtures::{
    assertions::{assert_contains, assert_not_contains},
    frames::encode_frame,
};

/// The example handshake of RFC 6455, section 1.2.
const HANDSHAKE: &str = "GET /ws HTTP/1.1\r\nhost: x\r\nconnection: Upgrade\r\nupgrade: websocket\r\n\
    sec-websocket-version: 13\r\nsec-websocket-key: dGhlIHNhbXBsZSBub25jZQ==\r\n\r\n";

/// Sends [`HANDSHAKE`] with `part` replaced by `replacement`, and returns the response head.
fn send_modified_handshake(server: &LiveServer, part: &str, replacement: &str) -> String {
    let mut stream = server.connect_tcp();
    stream.write_all(HANDSHAKE.replacen(part, replacement, 1).as_bytes()).unwrap();
    let lines = BufReader::new(stream).lines().map(Result::unwrap);
    lines.take_while(|line| !line.is_empty()).collect::<Vec<_>>().join("\n")
}

/// Sends `frames` on a new connection, and returns every byte received until the server closes it.
fn exchange_frames(server: &LiveServer, frames: &[Vec<u8>]) -> Vec<u8> {
    let (mut client, mut reply) = (server.watch(), Vec::new());
    client.socket.get_mut().write_all(&frames.concat()).unwrap();
    client.socket.get_mut().read_to_end(&mut reply).unwrap();
    reply
}

#[test]
fn handshake_ignores_unsupported_tokens_extensions_and_subprotocols() {
    let server = LiveServer::default();
    for (part, replacement) in [
        ("connection:", "connection: keep-alive\r\nconnection:"),
        ("upgrade: websocket", "upgrade: h2c, WebSocket"),
        ("host:", "sec-websocket-extensions: permessage-deflate\r\nhost:"),
        ("host:", "sec-websocket-protocol: chat\r\nhost:"),
    ] {
        let head = send_modified_handshake(&server, part, replacement);
        assert_contains(&head, " 101 ");
        assert_contains(&head, "s3pPLMBiTxaQ9kYGzzhZRbK+xOo=");
        assert_not_contains(&head, "-extensions");
        assert_not_contains(&head, "-protocol");
    }
}

#[test]
fn invalid_handshake_is_rejected_with_the_supported_version() {
    let server = LiveServer::default();
    for (part, replacement) in [
        ("GET", "HEAD"),
        ("HTTP/1.1", "HTTP/1.0"),
        ("host: x\r\n", ""),
        ("connection: Upgrade", "connection: keep-alive"),
        ("version: 13", "version: 8"),
        ("sec-websocket-key", "x"),
        ("ZQ==", ""),
    ] {
        let head = send_modified_handshake(&server, part, replacement);
        assert!(
            head.contains(" 400 ") && head.contains("sec-websocket-version: 13"),
            "expected 400 and version 13 with {part:?} replaced, observed {head}"
        );
    }
}

#[test]
fn each_framing_violation_gets_one_close_frame_and_a_tcp_close() {
    let server = LiveServer::default();
    for (case, frames, expected_code) in [
        ("a reserved bit", vec![encode_frame(0xc1, b"{}")], 1002),
        ("a reserved data opcode", vec![encode_frame(0x83, b"")], 1002),
        ("a reserved control opcode", vec![encode_frame(0x8b, b"")], 1002),
        ("a fragmented ping", vec![encode_frame(0x09, b"")], 1002),
        ("a ping of 126 bytes", vec![encode_frame(0x89, &[0; 126])], 1002),
        ("a continuation with no message", vec![encode_frame(0x80, b"{}")], 1002),
        (
            "a message within a message",
            vec![encode_frame(0x01, b"{"), encode_frame(0x81, b"{}")],
            1002,
        ),
        ("a 1-byte close payload", vec![encode_frame(0x88, &[3])], 1002),
        ("the reserved close code 1005", vec![encode_frame(0x88, &1005u16.to_be_bytes())], 1002),
        ("a close reason that is not UTF-8", vec![encode_frame(0x88, &[3, 232, 0xff])], 1007),
        ("a first fragment that is not UTF-8", vec![encode_frame(0x01, &[0xff])], 1007),
        (
            "a truncated UTF-8 sequence",
            vec![encode_frame(0x01, &[0xc3]), encode_frame(0x80, b"")],
            1007,
        ),
    ] {
        let reply = exchange_frames(&server, &frames);
        assert_eq!(reply[..2], [0x88, reply.len() as u8 - 2], "{case}");
        assert_eq!(u16::from_be_bytes([reply[2], reply[3]]), expected_code, "{case}");
    }
}

#[test]
fn pings_are_answered_until_a_close_frame_whose_code_is_echoed() {
    let [first, second, after_close] = [b"1", b"2", b"3"].map(|data| encode_frame(0x89, data));
    let (partial_utf8, close) =
        (encode_frame(0x01, &[0xc3]), encode_frame(0x88, &3001u16.to_be_bytes()));
    let frames =
        [encode_frame(0x8a, b"unsolicited"), first, partial_utf8, second, close, after_close];

    let reply = exchange_frames(&LiveServer::default(), &frames);

    assert_eq!(reply, [0x8a, 1, b'1', 0x8a, 1, b'2', 0x88, 2, 0x0b, 0xb9]);
}
