//! Parsers accept the variations of case, spacing and form that people write.

use clap::Parser;
use thoughts_common::thoughts::{Intent, Shape, json::read_intent};
use thoughts_protocol::{room::RoomName, server_url::ServerUrl};
use thoughts_server::config::Config;

use crate::fixtures::assertions::assert_contains;

#[test]
fn messages_may_vary_in_case_spacing_and_number_format() {
    let text = r#" { "shape" : 1.0, "extra": [{}], "type" : " Shape_Update" } "#;
    assert_eq!(read_intent(text), Ok(Intent::SetShape(Shape::Cube)));
}

#[test]
fn room_names_ignore_case_and_surrounding_whitespace() {
    assert_eq!(" My-Room_2 ".parse::<RoomName>().unwrap().as_str(), "my-room_2");
    for invalid in ["", "a b", "é", "<b>", &"x".repeat(33)] {
        let result = invalid.parse::<RoomName>();
        assert!(result.is_err(), "expected an error for {invalid:?}, observed {result:?}");
    }
}

#[test]
fn server_url_needs_no_scheme_or_port() {
    for (input, expected) in [
        ("example.com", "http://example.com:8080/"),
        (" Example.com:80 ", "http://example.com/"),
        ("[::1]:9000", "http://[::1]:9000/"),
        ("WSS://example.com/game/ws", "https://example.com/game/ws"),
    ] {
        assert_eq!(input.parse::<ServerUrl>().unwrap().url().as_str(), expected, "{input:?}");
    }
    assert_contains(&"ftp://example.com".parse::<ServerUrl>().unwrap_err().to_string(), "ftp");
}

#[test]
fn listen_address_may_omit_host_or_port() {
    for (input, expected) in [
        ("9000", "127.0.0.1:9000"),
        (":9000", "127.0.0.1:9000"),
        ("localhost:9000", "127.0.0.1:9000"),
        (" 0.0.0.0 ", "0.0.0.0:8080"),
        ("::1", "[::1]:8080"),
        ("[::1]", "[::1]:8080"),
        ("[::]:1", "[::]:1"),
    ] {
        let config = Config::try_parse_from(["server", "--listen", input]).unwrap();
        assert_eq!(config.listen.to_string(), expected, "{input:?}");
    }
}
