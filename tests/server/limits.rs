//! The default limits, tested against the binary with capped memory and CPU time.

use std::{
    io::{Read, Write},
    net::{Shutdown, SocketAddr, TcpStream},
    process::Command,
    thread,
    time::{Duration, Instant},
};

use thoughts_harness::{LiveClient, ServerProcess, connect_tcp, messages, wait_until_ok};

use crate::fixtures::frames::{encode_frame, encode_header};

/// The server's address space limit, which includes its code.
const MEMORY_LIMIT_BYTES: usize = 256 << 20;

fn start_capped_server() -> ServerProcess {
    let script = format!(r#"ulimit -v {} && ulimit -t 30 && exec "$0""#, MEMORY_LIMIT_BYTES >> 10);
    let mut command = Command::new("sh");
    command.args(["-c", &script, env!("CARGO_BIN_EXE_thoughts-server")]);
    // glibc would otherwise reserve a 64 MiB arena for each thread.
    ServerProcess::start(command.env("MALLOC_ARENA_MAX", "1"))
}

/// Sends `prefix`, then repeats `filler` until `read_response` returns. Panics if it does not
/// return before [`MEMORY_LIMIT_BYTES`] have been sent.
#[track_caller]
fn flood_until_response<T>(
    mut stream: TcpStream,
    prefix: &[u8],
    filler: &[u8],
    read_response: impl FnOnce() -> T,
) -> T {
    let shutdown_handle = stream.try_clone().unwrap();
    let chunk = filler.repeat(8192_usize.div_ceil(filler.len()));
    stream.write_all(prefix).unwrap();
    let writer = thread::spawn(move || {
        (0..MEMORY_LIMIT_BYTES / chunk.len()).try_for_each(|_| stream.write_all(&chunk))
    });
    let response = read_response();
    _ = shutdown_handle.shutdown(Shutdown::Both);
    assert!(
        writer.join().unwrap().is_err(),
        "expected a response during the flood, but all {MEMORY_LIMIT_BYTES} bytes were accepted"
    );
    response
}

#[track_caller]
fn assert_accepts_players(server: &ServerProcess) {
    let mut spectator = LiveClient::watch(server.address);
    let player = LiveClient::join(server.address, [0.0, 0.0]);
    spectator
        .read_until("the new player is visible", |page| page.others.contains_key(&player.id()));
}

/// Open connections to one server. On a busy machine, opening hundreds can outlast the server's
/// idle timeout or trigger its load shedding, so this sends keepalives and retries after a 503.
struct ConnectionPool {
    server_address: SocketAddr,
    clients: Vec<LiveClient>,
    last_keepalive: Instant,
}

impl ConnectionPool {
    const KEEPALIVE_INTERVAL: Duration = Duration::from_secs(3);

    fn new(server_address: SocketAddr) -> Self {
        Self { server_address, clients: Vec::new(), last_keepalive: Instant::now() }
    }

    /// Returns the status of a handshake that is forwarded for `client_address`.
    #[track_caller]
    fn connect_from(&mut self, client_address: &str) -> u16 {
        let headers = [("x-forwarded-for", client_address)];
        wait_until_ok("a status other than 503", || {
            self.send_keepalives_if_due();
            match LiveClient::connect(self.server_address, "/ws", &headers) {
                Ok(client) => {
                    self.clients.push(client);
                    Ok(101)
                }
                Err(response) if response.status == 503 => Err(response),
                Err(response) => Ok(response.status),
            }
        })
    }

    fn send_keepalives_if_due(&mut self) {
        if self.last_keepalive.elapsed() >= Self::KEEPALIVE_INTERVAL {
            self.last_keepalive = Instant::now();
            for client in &mut self.clients {
                client.socket.get_mut().write_all(&encode_frame(0x8a, b"")).unwrap();
            }
        }
    }
}

#[test]
fn unbounded_frames_are_closed_with_the_code_of_the_exceeded_limit() {
    let server = start_capped_server();
    let build_frame = |first_byte, length| encode_frame(first_byte, &vec![0; length]);

    for (case, prefix, filler, expected) in [
        ("a frame of 2^62 bytes", encode_header(0x81, 1 << 62), vec![b' '], 1009),
        ("a frame of 2^64 - 1 bytes", encode_header(0x81, u64::MAX), vec![b' '], 1009),
        ("fragments", build_frame(0x01, 100), build_frame(0x00, 100), 1009),
        ("empty fragments", build_frame(0x01, 0), build_frame(0x00, 0), 1008),
        ("messages", vec![], build_frame(0x81, 100), 1008),
        ("pings", vec![], build_frame(0x89, 125), 1008),
        ("pongs", vec![], build_frame(0x8a, 0), 1008),
    ] {
        let mut client = LiveClient::watch(server.address);
        let stream = client.socket.get_ref().try_clone().unwrap();
        let code = flood_until_response(stream, &prefix, &filler, || client.read_close_code());
        assert_eq!(code, expected, "{case}");
    }
    assert_accepts_players(&server);
}

#[test]
fn unbounded_requests_are_rejected_with_the_status_of_the_exceeded_limit() {
    let server = start_capped_server();
    let post = |rest: &str| format!("POST /ws HTTP/1.1\r\nhost: x\r\n{rest}");
    let post_chunked = |rest: &str| post(&format!("transfer-encoding: chunked\r\n\r\n{rest}"));
    let content_length = format!("content-length: {}\r\n\r\n", 1u64 << 62);

    for (case, prefix, filler, expected) in [
        ("a URL", "GET /ws?room=".into(), "a", "431"),
        ("a header", post("x: "), "a", "431"),
        ("headers", post(""), "x: y\r\n", "431"),
        ("empty lines", String::new(), "\r\n", "431"),
        ("a body of 2^62 bytes", post(&content_length), " ", "413"),
        ("chunks", post_chunked(""), "1\r\n \r\n", "413"),
        ("a chunk extension", post_chunked("1;"), "a", "400"),
        ("trailers", post_chunked("0\r\n"), "x: y\r\n", "400"),
    ] {
        let mut stream = connect_tcp(server.address);
        let writer = stream.try_clone().unwrap();
        let mut status_line = [0; "HTTP/1.1 200".len()];
        let read_status_line = || stream.read_exact(&mut status_line);
        flood_until_response(writer, prefix.as_bytes(), filler.as_bytes(), read_status_line)
            .unwrap_or_else(|error| panic!("{case}: expected {expected}, observed {error}"));
        assert_eq!(String::from_utf8_lossy(&status_line[9..]), expected, "{case}");
    }
    let long_path = format!("/ws?room={}", "a".repeat(15 << 10));
    assert_eq!(LiveClient::connect(server.address, &long_path, &[]).unwrap_err().status, 400);
    assert_accepts_players(&server);
}

#[test]
fn address_is_limited_to_256_connections_and_its_rejection_is_logged() {
    let server = start_capped_server();
    let mut pool = ConnectionPool::new(server.address);

    for index in 0..256 {
        assert_eq!(pool.connect_from("192.0.2.1"), 101, "connection {index}");
    }

    assert_eq!(pool.connect_from("192.0.2.1"), 429);
    assert_eq!(pool.connect_from("192.0.2.2"), 101);
    server.wait_for_log("192.0.2.1");
}

#[test]
fn incomplete_request_and_unresponsive_player_both_time_out() {
    let server = start_capped_server();
    let mut spectator = LiveClient::watch(server.address);
    let mut incomplete = connect_tcp(server.address);
    let mut unresponsive = LiveClient::watch(server.address);

    incomplete.write_all(b"GET /ws HTTP/1.1\r\n").unwrap();
    unresponsive.send(messages::join([0.0, 0.0]));

    assert_eq!(spectator.read_message_of("player_leave")["playerId"], unresponsive.id());
    incomplete.read_to_end(&mut Vec::new()).expect("the server should close the connection");
}
