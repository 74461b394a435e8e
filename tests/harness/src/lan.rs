//! A server and desktop clients on an in-memory network, with one simulated clock.

use std::{net::SocketAddr, time::Duration};

use bevy_time::TimeUpdateStrategy;
use crossbeam_channel::{Receiver, Sender, unbounded};
use renetcode::ConnectToken;
use thoughts_common::{replica::Replica, thoughts::replica::ThoughtsPlayer};
use thoughts_engine::{ControlRequest, IssueTokenRequest, UdpServer};
use thoughts_net::{
    ConnectionError, NetPlugin, Pose,
    connector::Connector,
    transport::{ClientTransport, UdpPath},
};
use thoughts_protocol::{
    resume::Secret,
    room::{RoomKey, RoomName},
};
use thoughts_server::{config::Config, connection::Connection};
use thoughts_transport::admission::JoinRequest;
use tokio::sync::oneshot;

use crate::{
    desktop::Desktop,
    memory::TestServer,
    network::{Conditions, MemoryNetwork, MemorySocket},
};

/// The duration of one frame at 60 Hz.
pub const FRAME_DURATION: Duration = Duration::from_nanos(1_000_000_000 / 60);

/// Timeout of [`Lan::run_until`]: one simulated minute.
const TIMEOUT_FRAME_COUNT: u32 = 3600;

/// A server and desktop clients on one [`MemoryNetwork`]. Time passes only when frames are run.
pub struct Lan {
    /// The server. JSON clients can join it too.
    pub server: TestServer,
    /// The clients, in join order.
    pub desktops: Vec<Desktop>,
    /// The network between them.
    pub network: MemoryNetwork,
    /// The server's socket.
    pub server_socket: MemorySocket,
    /// The socket of every client transport, in the order in which they were opened.
    pub client_sockets: Vec<MemorySocket>,
    attempt_sender: Sender<ConnectionAttempt>,
    attempt_receiver: Receiver<ConnectionAttempt>,
}

/// A client's request for a transport. It is answered at the end of the frame.
struct ConnectionAttempt {
    join_request: JoinRequest,
    result_sender: Sender<Result<ClientTransport, ConnectionError>>,
}

/// Replaces the HTTP token request with a message to the [`Lan`].
struct LanConnector {
    game: &'static str,
    attempt_sender: Sender<ConnectionAttempt>,
}

impl Connector for LanConnector {
    fn connect(
        &self,
        resume: Option<Secret>,
        result_sender: Sender<Result<ClientTransport, ConnectionError>>,
    ) {
        let join_request = JoinRequest { resume, ..build_lobby_request(self.game) };
        self.attempt_sender
            .send(ConnectionAttempt { join_request, result_sender })
            .expect("the Lan should outlive its clients");
    }
}

impl Lan {
    /// Creates the built-in server with the default config, as modified by `configure`.
    /// `seed` seeds both the server and the network.
    pub fn new(conditions: Conditions, seed: u64, configure: impl FnOnce(&mut Config)) -> Self {
        let network = MemoryNetwork::new(conditions, seed);
        let server_socket = network.bind();
        let mut server = TestServer::with_config(|config| {
            config.seed = Some(seed);
            configure(config);
        });
        server.app.insert_resource(UdpServer::new(server_socket.clone()));
        let (attempt_sender, attempt_receiver) = unbounded();
        Self {
            server,
            desktops: Vec::new(),
            network,
            server_socket,
            client_sockets: Vec::new(),
            attempt_sender,
            attempt_receiver,
        }
    }

    /// Adds a Thoughts client, and runs frames until it is playing.
    #[track_caller]
    pub fn join(&mut self) -> &mut Desktop {
        self.join_as::<ThoughtsPlayer>()
    }

    /// Adds a client of `R`'s game, and runs frames until it is playing.
    #[track_caller]
    pub fn join_as<R: Replica>(&mut self) -> &mut Desktop {
        let connector = LanConnector { game: R::GAME, attempt_sender: self.attempt_sender.clone() };
        let index = self.desktops.len();
        self.desktops.push(Desktop::new(NetPlugin::<R>::with_connector(connector)));
        self.run_until("the new client has a local player", |lan| {
            lan.desktops[index].get_local::<Pose>().is_some()
        });
        &mut self.desktops[index]
    }

    /// Runs frames until `condition` holds.
    ///
    /// # Panics
    ///
    /// After one simulated minute, with `description` and the state of the server and the clients.
    #[track_caller]
    pub fn run_until(&mut self, description: &str, mut condition: impl FnMut(&mut Self) -> bool) {
        for _ in 0..TIMEOUT_FRAME_COUNT {
            self.run_frame(FRAME_DURATION);
            if condition(self) {
                return;
            }
        }
        let connection_count = self.server.count::<Connection>();
        panic!(
            "run_until timed out after {TIMEOUT_FRAME_COUNT} frames\nexpected: {description}\n\
             observed: {connection_count} server connections, clients {:#?}",
            self.desktops
        );
    }

    /// Runs `count` frames of [`FRAME_DURATION`].
    pub fn frames(&mut self, count: u32) {
        for _ in 0..count {
            self.run_frame(FRAME_DURATION);
        }
    }

    /// Advances the clock by `duration`, then updates the server and every client once.
    pub fn run_frame(&mut self, duration: Duration) {
        self.network.advance(duration);
        self.server.update_after(duration);
        for Desktop(app) in &mut self.desktops {
            app.insert_resource(TimeUpdateStrategy::ManualDuration(duration)).update();
        }
        while let Ok(attempt) = self.attempt_receiver.try_recv() {
            _ = attempt.result_sender.send(Ok(self.open_transport_with(attempt.join_request)));
        }
    }

    /// Opens a client transport with a new connect token for the lobby of `game`.
    pub fn open_transport(&mut self, game: &'static str) -> ClientTransport {
        self.open_transport_with(build_lobby_request(game))
    }

    /// Opens a client transport with a new connect token for `join_request`.
    pub fn open_transport_with(&mut self, join_request: JoinRequest) -> ClientTransport {
        let secret = join_request.secret;
        let socket = self.network.bind();
        self.client_sockets.push(socket.clone());
        let path = UdpPath { socket: Box::new(socket), server: self.server_address() };
        ClientTransport::new(self.issue_token_for(join_request), secret, vec![path])
    }

    /// Issues a connect token for the lobby of `game`.
    pub fn issue_token(&mut self, game: &'static str) -> ConnectToken {
        self.issue_token_for(build_lobby_request(game))
    }

    fn issue_token_for(&mut self, join_request: JoinRequest) -> ConnectToken {
        let (reply, mut token_receiver) = oneshot::channel();
        let request = IssueTokenRequest { join: join_request, permit: None, reply };
        self.server.send_control(ControlRequest::IssueToken(request));
        self.server.update();
        token_receiver.try_recv().expect("the server should issue a token within one update")
    }

    /// The server's address on the network.
    pub fn server_address(&self) -> SocketAddr {
        self.server_socket.address
    }
}

fn build_lobby_request(game: &'static str) -> JoinRequest {
    RoomKey { game, name: RoomName::default() }.into()
}
