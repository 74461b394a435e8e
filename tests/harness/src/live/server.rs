//! A server on a thread of the test process.

use std::{
    net::{Ipv4Addr, SocketAddr, TcpStream},
    thread,
};

use bevy_app::App;
use thoughts_engine::{BackgroundServer, ServerAddresses};
use thoughts_server::config::Config;

use super::{
    client::LiveClient,
    http::{HttpResponse, send_request},
    tcp::connect_tcp,
};

/// A server on a free loopback port. Dropping it stops the server, and asserts a clean exit.
pub struct LiveServer {
    /// The address of the HTTP and WebSocket listener.
    pub address: SocketAddr,
    /// The address of the UDP socket.
    pub udp_address: SocketAddr,
    /// The address of the admin listener, if the config sets `admin_listen`.
    pub admin_address: Option<SocketAddr>,
    server: BackgroundServer,
}

impl Default for LiveServer {
    fn default() -> Self {
        Self::with_config(|_| ())
    }
}

impl LiveServer {
    /// Starts the built-in server with the default config, as modified by `configure`.
    pub fn with_config(configure: impl FnOnce(&mut Config)) -> Self {
        Self::with_app(configure, thoughts_server::new_app)
    }

    /// Starts the App that `new_app` builds from the default config, as modified by `configure`.
    pub fn with_app(
        configure: impl FnOnce(&mut Config),
        new_app: impl FnOnce(Config) -> App + Send + 'static,
    ) -> Self {
        let mut config = Config { listen: (Ipv4Addr::LOCALHOST, 0).into(), ..Config::default() };
        configure(&mut config);
        let server = BackgroundServer::start(|| new_app(config)).expect("the server should start");
        let ServerAddresses { public, udp, admin } = server.addresses();
        Self { address: public, udp_address: udp, admin_address: admin, server }
    }

    /// Connects a spectator to the Thoughts lobby, and reads up to its `game_state`.
    #[track_caller]
    pub fn watch(&self) -> LiveClient {
        LiveClient::watch(self.address)
    }

    /// Connects to the Thoughts lobby, and sends `player_join` at `position` (`[x, z]`).
    #[track_caller]
    pub fn join(&self, position: [f64; 2]) -> LiveClient {
        LiveClient::join(self.address, position)
    }

    /// Attempts a WebSocket handshake. The error is the server's rejection.
    #[track_caller]
    pub fn connect(
        &self,
        path: &str,
        headers: &[(&str, &str)],
    ) -> Result<LiveClient, HttpResponse> {
        LiveClient::connect(self.address, path, headers)
    }

    /// Sends a GET request.
    #[track_caller]
    pub fn get(&self, path: &str, headers: &[(&str, &str)]) -> HttpResponse {
        send_request(self.address, "GET", path, headers, "")
    }

    /// Sends a POST request.
    #[track_caller]
    pub fn post(&self, path: &str, headers: &[(&str, &str)], body: &str) -> HttpResponse {
        send_request(self.address, "POST", path, headers, body)
    }

    /// Opens a TCP connection, and sends nothing.
    #[track_caller]
    pub fn connect_tcp(&self) -> TcpStream {
        connect_tcp(self.address)
    }
}

impl Drop for LiveServer {
    fn drop(&mut self) {
        let result = self.server.stop();
        assert!(
            thread::panicking() || result.is_ok(),
            "expected the server to stop cleanly, observed {result:?}"
        );
    }
}
