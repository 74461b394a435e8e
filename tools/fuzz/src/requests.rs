//! URLs, headers and flags. An input's first line is a URL or a flag, and the rest are headers.

use std::net::{IpAddr, Ipv4Addr, SocketAddr};

use axum::http::{HeaderName, HeaderValue, Request, request::Parts};
use thoughts_common::GAMES;
use thoughts_engine::parse_network;
use thoughts_protocol::{
    address::split_address, resume::Secret, room::RoomName, server_url::ServerUrl,
};
use thoughts_server::config::Config;
use thoughts_transport::admission::{
    ConnectRequest, Origin, PROXY_HEADER, format_proxy_header, parse_resume_offer,
};

const CLUSTER_SECRET: &str = "0123456789abcdef0123456789abcdef";
const UNTRUSTED_PEER: IpAddr = IpAddr::V4(Ipv4Addr::new(192, 0, 2, 1));

pub(crate) fn build_seeds() -> Vec<Vec<u8>> {
    let seeds = [
        "/ws?room=+Red-1&view=1e2&x=%ff\nx-forwarded-for:192.0.2.9, [2001:db8::2]:5",
        "/ws?view=0\norigin:https://game.test:443\nhost:own.test:8080",
        &format!("/ws\nx-thoughts-relayed:{CLUSTER_SECRET} 2001:db8::"),
        &format!("/ws\nsec-websocket-protocol:chat, resume.{CLUSTER_SECRET}"),
        "WSS://user@game.test:443/play/ships.html?room=a&view=9#top",
        "game.test/v1/games/thoughts-ws/",
        "[::1]:8080",
        "10.0.0.0/8",
        "192.0.2.1:80",
        "65535",
    ];
    seeds.map(Vec::from).into()
}

pub(crate) fn check_input(bytes: &[u8]) {
    let mut lines = bytes.split(|&byte| byte == b'\n');
    let first_line = String::from_utf8_lossy(lines.next().unwrap_or_default());
    check_server_url(&first_line);
    check_flags(&first_line);

    let (mut request, ()) = Request::new(()).into_parts();
    request.uri = first_line.parse().unwrap_or_default();
    request.headers.extend(lines.filter_map(|line| {
        let colon = line.iter().position(|&byte| byte == b':')?;
        let value = HeaderValue::from_bytes(&line[colon + 1..]).ok()?;
        Some((HeaderName::from_bytes(&line[..colon]).ok()?, value))
    }));
    check_connect_request(&request);
    if let Ok(Some((secret, offer))) = parse_resume_offer(&request.headers) {
        let expected = format!("resume.{}", String::from(secret));
        assert!(
            offer.as_bytes().eq_ignore_ascii_case(expected.as_bytes()),
            "expected the subprotocol {expected:?}, got {offer:?}"
        );
    }
}

/// Every socket URL derived from `text` has the same origin, and names the requested room once.
fn check_server_url(text: &str) {
    let Ok(server) = text.parse::<ServerUrl>() else { return };
    assert!(
        ["http", "https"].contains(&server.url().scheme()) && server.url().has_host(),
        "expected an HTTP URL with a host, got {}",
        server.url()
    );
    for url in [server.clone(), server.for_game("ships", GAMES), server.for_game("tag", GAMES)] {
        let socket = url.socket_url(Some(&RoomName::default()));
        assert_eq!(socket.origin(), server.url().origin());
        let rooms = socket.query_pairs().filter(|(name, _)| name == "room");
        assert_eq!(rooms.map(|(_, room)| room).collect::<Vec<_>>(), ["lobby"]);
        let reparsed: ServerUrl =
            socket.as_str().parse().expect("a socket URL parses as a ServerUrl");
        assert_eq!(reparsed.socket_url(None), socket);
    }
}

fn check_flags(text: &str) {
    let split = split_address(text).and_then(|(host, port)| Some((host.parse().ok()?, port)));
    if let Ok(SocketAddr::V4(address)) = text.parse() {
        assert_eq!(split, Some((IpAddr::V4(*address.ip()), address.port())));
    }
    if let Ok(address) = text.parse::<IpAddr>() {
        assert_eq!(split, Some((address, 8080)));
        assert!(
            parse_network(text).is_ok_and(|network| network.contains(&address)),
            "expected {text:?} to parse as a network that contains {address}"
        );
    }
    if let Ok(network) = parse_network(text) {
        assert_eq!(parse_network(&network.to_string()), Ok(network));
    }
    if let Ok(origin) = text.parse::<Origin>() {
        assert!(origin.matches(&origin), "expected the origin {text:?} to cover itself");
    }
}

fn check_connect_request(request: &Parts) {
    let cluster_secret: Secret =
        CLUSTER_SECRET.parse().expect("CLUSTER_SECRET has 32 hexadecimal digits");
    let allow_origin = vec!["https://game.test".parse().expect("the origin is valid")];
    let config = Config { allow_origin, ..Config::default() };
    let header = |name: &str| request.headers.get(name).map(HeaderValue::as_bytes);
    for peer in [UNTRUSTED_PEER, Ipv4Addr::LOCALHOST.into()] {
        let accepted = match ConnectRequest::parse(
            request,
            peer,
            "thoughts",
            &config.to_admission_policy(),
            Some(cluster_secret),
        ) {
            Ok(accepted) => accepted,
            Err(rejection) => {
                let reason = rejection.to_string();
                assert!(
                    reason.len() < 160 && !reason.contains(['<', '\n']),
                    "expected one HTML-safe line under 160 bytes, got {reason:?}"
                );
                continue;
            }
        };
        // Only a trusted proxy, or a server with the cluster secret, may supply the client's address.
        if accepted.is_proxied {
            let header_value = header(PROXY_HEADER.as_str()).unwrap_or_default();
            assert!(
                header_value.to_ascii_lowercase().starts_with(CLUSTER_SECRET.as_bytes()),
                "expected the cluster secret in a relayed request, got {header_value:?}"
            );
        } else if peer == UNTRUSTED_PEER {
            assert_eq!(accepted.address, Some(UNTRUSTED_PEER));
        } else {
            assert_eq!(accepted.address.is_some(), header("x-forwarded-for").is_some());
        }
        if let (Some(origin), None) = (header("origin"), header("host"))
            && let Ok(origin) = String::from_utf8_lossy(origin).parse::<ServerUrl>()
        {
            assert_eq!(origin.url().domain(), Some("game.test"));
        }
        let room = accepted.join.room.name.as_str();
        assert!(
            (1..=32).contains(&room.len()),
            "expected a room name of 1 to 32 bytes, got {room:?}"
        );
        assert!(
            room.bytes().all(|byte| matches!(byte, b'a'..=b'z' | b'0'..=b'9' | b'-' | b'_')),
            "expected a room name of [a-z0-9_-], got {room:?}"
        );

        let (mut relayed_request, ()) = Request::new(()).into_parts();
        relayed_request.uri = request.uri.clone();
        relayed_request
            .headers
            .insert(PROXY_HEADER, format_proxy_header(cluster_secret, accepted.address));
        let relayed = ConnectRequest::parse(
            &relayed_request,
            UNTRUSTED_PEER,
            "thoughts",
            &config.to_admission_policy(),
            Some(cluster_secret),
        );
        let relayed = relayed.expect("a server must accept a request that another relayed");
        assert_eq!((relayed.address, relayed.join.room), (accepted.address, accepted.join.room));
    }
}
