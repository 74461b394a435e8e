//! A client's address behind a chain of proxies.

use std::process::Command;

use thoughts_harness::{LiveClient, ServerProcess, send_request};

const SERVER_BINARY: &str = env!("CARGO_BIN_EXE_thoughts-server");

#[test]
fn client_is_the_rightmost_entry_that_is_not_a_trusted_proxy() {
    let flags = ["--max-per-address", "1", "--trusted-proxy", "10.0.0.2,fd00::/8"];
    let server = ServerProcess::start(Command::new(SERVER_BINARY).args(flags));
    let _clients =
        ["192.0.2.1, 10.0.0.2", "192.0.2.2, 10.0.0.2", "10.0.0.2, fd00::1"].map(|line| {
            LiveClient::connect(server.address, "/ws", &[("x-forwarded-for", line)])
                .unwrap_or_else(|response| panic!("expected {line:?} to connect, got {response:?}"))
        });

    for (lines, expected_status) in [
        (&["192.0.2.1"][..], 429),
        (&["192.0.2.1, fd00::1, 10.0.0.2, 127.0.0.1"], 429),
        (&["192.0.2.1", "10.0.0.2"], 429),
        (&["192.0.2.9", "192.0.2.1:443,", "::ffff:10.0.0.2, [fd00::1]"], 429),
        (&["not an address, é, 192.0.2.1, 10.0.0.2"], 429),
        (&["10.0.0.2"], 429),
        (&["192.0.2.1, 192.0.2.3, 10.0.0.2"], 200),
        (&["192.0.2.1", "10.0.0.3"], 200),
        (&["192.0.2.4, unknown, 10.0.0.2"], 400),
        (&[""], 400),
    ] {
        let headers: Vec<_> = lines.iter().map(|&line| ("x-forwarded-for", line)).collect();
        let response = send_request(server.address, "GET", "/ws", &headers, "");
        assert_eq!(response.status, expected_status, "{lines:?}: {response:?}");
    }
}
