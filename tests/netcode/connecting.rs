//! Connecting, reconnecting, and the errors that a client reports.

use std::{
    io,
    net::{SocketAddr, TcpListener, TcpStream, UdpSocket},
    num::NonZeroUsize,
    thread,
    time::Duration,
};

use bevy_math::Vec2;
use thoughts_common::{GAMES, arena::replica::ArenaEntity, thoughts::replica::ThoughtsPlayer};
use thoughts_harness::{Conditions, Desktop, Lan, LiveServer, RawClient, messages};
use thoughts_net::{ConnectionError, ConnectionStatus, NetPlugin, Pose, connector::HttpConnector};
use thoughts_protocol::server_url::ServerUrl;
use thoughts_server::connection::{Connection, Disconnect};

/// The UDP forwarder stops after this long without a datagram.
const FORWARDER_IDLE_TIMEOUT: Duration = Duration::from_secs(60);

fn new_desktop(url: impl ToString) -> Desktop {
    Desktop::new(NetPlugin::<ThoughtsPlayer>::new(url.to_string().parse().unwrap(), None, GAMES))
}

/// Returns a client that has joined the game at `url`.
pub(crate) fn connect_desktop(url: impl ToString) -> Desktop {
    let mut desktop = new_desktop(url);
    desktop.run_until("the client has a local player", |desktop| {
        desktop.get_local::<Pose>().is_some()
    });
    desktop
}

/// Returns the message of the error that ends the first attempt to connect to `url`.
#[track_caller]
fn wait_for_error(url: impl ToString) -> String {
    let mut desktop = new_desktop(url);
    desktop.run_until("the connection attempt ends", |desktop| {
        desktop.status() != ConnectionStatus::Connecting
    });
    match desktop.status() {
        ConnectionStatus::Retrying(error) => error.to_string(),
        status => panic!("expected the status Retrying, got {status:?}"),
    }
}

#[track_caller]
fn assert_contains(text: &str, expected: &str) {
    assert!(text.contains(expected), "expected {expected:?} in {text:?}");
}

#[test]
fn udp_and_websocket_clients_see_each_other_over_real_sockets() {
    let server = LiveServer::default();
    let mut page = server.join([3.0, 4.0]);
    let mut desktop = connect_desktop(server.address);
    let id = desktop.id();

    page.send(messages::position([5.0, 6.0]));
    desktop.input_mut().stick = Vec2::X;
    let is_at_target = |pose: &Pose| pose.position.distance(Vec2::new(5.0, 6.0)) < 0.02;
    desktop.run_until("the desktop sees the JSON player at its position", |desktop| {
        desktop.get_all().get(&page.id()).is_some_and(is_at_target)
    });
    assert_eq!(page.read_message_of("position_update")["playerId"], id);

    drop(desktop);
    assert_eq!(page.read_message_of("player_leave")["playerId"], id);
}

#[test]
fn every_address_format_resolves_to_the_socket_url() {
    for (address, expected) in [
        ("host", "http://host:8080/ws?room=red"),
        ("8081", "http://127.0.0.1:8081/ws?room=red"),
        ("ws://host:1/ws?room=blue", "http://host:1/ws?room=red"),
        ("https://host/play/thoughts.html#top", "https://host/play/ws?room=red"),
        ("wss://host/v1/games/thoughts-ws", "https://host/v1/games/thoughts-ws?room=red"),
    ] {
        let room = "Red".parse().unwrap();
        assert_eq!(
            address.parse::<ServerUrl>().unwrap().socket_url(Some(&room)).as_str(),
            expected
        );
    }
}

#[test]
fn game_is_joined_from_the_url_of_any_page() {
    let server = LiveServer::default();
    for path in ["/thoughts", "/thoughts/", "/thoughts.html", "/ships", "/index.html"] {
        let url = format!("http://{}{path}", server.address).parse().unwrap();
        let mut desktop = Desktop::new(NetPlugin::<ArenaEntity>::new(url, None, GAMES));
        desktop.run_until(&format!("the client joins the arena from {path}"), |desktop| {
            desktop.status() == ConnectionStatus::Playing
        });
    }
}

/// Binds a TCP listener and a UDP socket to the same loopback port.
fn bind_tcp_and_udp() -> (TcpListener, UdpSocket) {
    loop {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        if let Ok(socket) = UdpSocket::bind(listener.local_addr().unwrap()) {
            return (listener, socket);
        }
    }
}

/// Simulates a container host's port forwarding, and returns the external address. TCP is forwarded
/// to `tcp_target`. UDP is forwarded to `udp_target`, or dropped if that is `None`.
fn spawn_port_forwarder(tcp_target: SocketAddr, udp_target: Option<SocketAddr>) -> SocketAddr {
    let (listener, socket) = bind_tcp_and_udp();
    let external_address = listener.local_addr().unwrap();
    thread::spawn(move || forward_tcp(&listener, tcp_target));
    if let Some(udp_target) = udp_target {
        thread::spawn(move || forward_udp(&socket, udp_target));
    }
    external_address
}

/// Forwards several connections, so that a client whose first attempt times out can retry.
fn forward_tcp(listener: &TcpListener, target: SocketAddr) {
    for client in listener.incoming().take(8) {
        let (client, server) = (client.unwrap(), TcpStream::connect(target).unwrap());
        thread::spawn(move || {
            thread::scope(|scope| {
                scope.spawn(|| io::copy(&mut &client, &mut &server));
                _ = io::copy(&mut &server, &mut &client);
            });
        });
    }
}

/// Forwards datagrams between `target` and the most recent other sender.
fn forward_udp(socket: &UdpSocket, target: SocketAddr) {
    socket.set_read_timeout(Some(FORWARDER_IDLE_TIMEOUT)).unwrap();
    let mut buffer = [0; 1400];
    let mut client = None;
    while let Ok((length, source)) = socket.recv_from(&mut buffer) {
        if source != target {
            client = Some(source);
            _ = socket.send_to(&buffer[..length], target);
        } else if let Some(client) = client {
            _ = socket.send_to(&buffer[..length], client);
        }
    }
}

/// Starts a server whose UDP socket is on a loopback address that clients of 127.0.0.1 do not try.
fn start_server_with_hidden_udp() -> LiveServer {
    LiveServer::with_config(|config| config.udp_listen = "127.0.0.2:0".parse().ok())
}

#[test]
fn port_forwarding_needs_no_configuration() {
    let server = start_server_with_hidden_udp();
    let external_address = spawn_port_forwarder(server.address, Some(server.udp_address));

    assert_eq!(connect_desktop(external_address).status(), ConnectionStatus::Playing);
}

#[test]
fn blocked_udp_error_lists_the_addresses_tried() {
    let server = start_server_with_hidden_udp();
    let external_address = spawn_port_forwarder(server.address, None);

    let message = wait_for_error(external_address);

    assert_contains(&message, "UDP");
    assert_contains(&message, &external_address.to_string());
    assert_contains(&message, &format!("127.0.0.1:{}", server.udp_address.port()));
}

#[test]
fn full_server_wrong_path_and_closed_port_have_distinct_errors() {
    let full_server = LiveServer::with_config(|config| config.limits.connections = 0);
    let wrong_path = format!("{}/typo", full_server.address);
    // The local port of a connected socket refuses connections, and no other test can listen on it.
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let port_holder = TcpStream::connect(listener.local_addr().unwrap()).unwrap();
    let closed_address = port_holder.local_addr().unwrap();

    assert_contains(&wait_for_error(full_server.address), "the server is full");
    assert_contains(&wait_for_error(wrong_path), "No game is served at");
    assert_contains(&wait_for_error(closed_address), &format!("Cannot reach {closed_address}"));
}

#[test]
fn version_mismatch_is_rejected_with_both_versions() {
    let response = LiveServer::default().post("/ws", &[], r#"{"version":999}"#);

    assert_eq!(response.status, 409, "{response:?}");
    assert_contains(&response.body, "version 1 and the client 999");
}

#[test]
fn unused_token_counts_towards_the_per_address_limit() {
    let server = LiveServer::with_config(|config| config.max_per_address = NonZeroUsize::MIN);
    let request_token =
        || server.post("/ws", &[("x-forwarded-for", "192.0.2.1")], r#"{"version":1}"#).status;
    assert_eq!([request_token(), request_token()], [200, 429]);
}

#[test]
fn token_for_another_game_is_rejected() {
    let server = LiveServer::default();
    let url = server.address.to_string().parse::<ServerUrl>().unwrap().socket_url(None);
    let error = HttpConnector::new(url, "chess").open_transport(None).err();
    assert_eq!(error, Some(ConnectionError::OtherGame("thoughts".into())));
}

#[test]
fn client_receives_the_shutdown_reason_and_reconnects_after_restart() {
    let server = LiveServer::with_config(|config| config.bots = 3);
    let address = server.address;
    let mut desktop = connect_desktop(address);

    drop(server);
    desktop.run_until("the client stops playing", |desktop| {
        desktop.status() != ConnectionStatus::Playing
    });
    assert_eq!(
        desktop.status(),
        ConnectionStatus::Retrying(ConnectionError::Disconnected(Disconnect::Stopping))
    );

    let _server = LiveServer::with_config(|config| config.listen = address);
    desktop.run_until("the client is playing alone", |desktop| {
        desktop.status() == ConnectionStatus::Playing && desktop.get_all::<Pose>().len() == 1
    });
}

#[test]
fn client_resumes_after_an_outage_without_a_duplicate_player() {
    let mut lan = Lan::new(Conditions::default(), 1, |_| ());
    let spectator = lan.server.watch();
    let id = lan.join().id();

    lan.network.set_conditions(Conditions { loss: 1.0, ..Conditions::default() });
    lan.run_until("the client is retrying", |lan| {
        lan.desktops[0].status() == ConnectionStatus::Retrying(ConnectionError::Lost)
    });
    lan.network.set_conditions(Conditions::default());
    lan.run_until("the client is playing", |lan| {
        lan.desktops[0].status() == ConnectionStatus::Playing
    });
    lan.frames(16 * 60);

    assert_eq!((lan.desktops[0].status(), &lan.desktops[0].id()), (ConnectionStatus::Playing, &id));
    assert_eq!(spectator.page().others.keys().collect::<Vec<_>>(), [&id]);
}

#[test]
fn token_expires_and_clients_span_several_shards() {
    let mut lan = Lan::new(Conditions::default(), 1, |_| ());
    let mut expired_transport = lan.open_transport("thoughts");
    lan.frames(11 * 60);
    for _ in 0..20 {
        _ = expired_transport.receive(Duration::from_millis(50), |_| ());
        lan.frames(1);
    }
    assert!(
        !expired_transport.is_connected(),
        "expected an 11 s old token to be rejected, but it connected"
    );

    let _clients: Vec<_> = (0..130).map(|_| RawClient::connect(&mut lan, "thoughts")).collect();
    assert_eq!(lan.server.count::<Connection>(), 130);
}
