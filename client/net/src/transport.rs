//! The client's transport: the netcode protocol, on the first UDP path that completes a handshake.

use std::{io, net::SocketAddr, time::Duration};

use bevy_ecs::prelude::*;
use renetcode::{ClientAuthentication, ConnectToken, NETCODE_MAX_PACKET_BYTES, NetcodeClient};
use thoughts_protocol::{
    resume::Secret,
    udp::{DISCONNECT_REPEAT_COUNT, DatagramSocket, guard},
};

use crate::error::ConnectionError;

/// The maximum time without a packet from the server, during or after the handshake.
const RECEIVE_TIMEOUT: Duration = Duration::from_secs(4);

/// The maximum number of datagrams that one [`ClientTransport::receive`] reads from each path.
const MAX_DATAGRAMS_PER_RECEIVE: usize = 1024;

/// A socket, and a candidate address of the server.
pub struct UdpPath {
    /// Datagrams are accepted from any source: they are authenticated, and a multihomed server may
    /// reply from another address.
    pub socket: Box<dyn DatagramSocket>,
    /// The destination of outgoing datagrams.
    pub server: SocketAddr,
}

/// An encrypted connection, from the start of its handshake. Dropping it sends disconnect packets.
#[derive(Resource)]
pub struct ClientTransport {
    netcode: Box<NetcodeClient>,
    secret: Secret,
    /// Every candidate during the handshake, and then only the path that completed it.
    paths: Vec<UdpPath>,
}

impl ClientTransport {
    /// Starts a handshake with `connect_token` on all of `paths` in parallel.
    pub fn new(mut connect_token: ConnectToken, secret: Secret, paths: Vec<UdpPath>) -> Self {
        // Disable netcode's timeout, which would expire after a long frame before the sockets are
        // read. `check_connection` applies `RECEIVE_TIMEOUT` after reading them.
        connect_token.timeout_seconds = -1;
        let authentication = ClientAuthentication::Secure { connect_token };
        let netcode = NetcodeClient::new(Duration::ZERO, authentication)
            .expect("NetcodeClient::new fails only when it generates a token itself");
        Self { netcode: Box::new(netcode), secret, paths }
    }

    /// Whether the handshake has completed, and the server has not disconnected since.
    pub fn is_connected(&self) -> bool {
        self.netcode.is_connected()
    }

    /// The secret that resumes this connection's player. It is valid once the handshake completes.
    pub fn secret(&self) -> Secret {
        self.secret
    }

    /// Advances the clock by `elapsed`, and calls `on_packet` with each received renet packet.
    ///
    /// Fails if the server has disconnected, or has sent nothing for 4 s.
    pub fn receive(
        &mut self,
        elapsed: Duration,
        mut on_packet: impl FnMut(&[u8]),
    ) -> Result<(), ConnectionError> {
        self.update_netcode(elapsed);
        let was_connected = self.is_connected();
        let mut buffer = [0; NETCODE_MAX_PACKET_BYTES];
        for (index, path) in self.paths.iter_mut().enumerate() {
            for _ in 0..MAX_DATAGRAMS_PER_RECEIVE {
                let length = match path.socket.receive(&mut buffer) {
                    Ok((length, _)) => length,
                    Err(error) if error.kind() == io::ErrorKind::WouldBlock => break,
                    // For example, Windows reports an ICMP error for an earlier send as a reset.
                    Err(_) => continue,
                };
                if guard::is_valid_datagram(&buffer[..length])
                    && let Some(packet) = self.netcode.process_packet(&mut buffer[..length])
                    && let Some(packet) = guard::sanitize_packet(packet)
                {
                    on_packet(&packet);
                }
            }
            if !was_connected && self.netcode.is_connected() {
                self.paths = vec![self.paths.swap_remove(index)];
                break;
            }
        }
        if !was_connected {
            // Respond to a challenge in the frame in which it arrives.
            self.update_netcode(Duration::ZERO);
        }
        self.check_connection()
    }

    /// Encrypts and sends a renet packet. Drops it if there is no connection, or if it is not an
    /// [unreliable packet](guard::is_unreliable_packet).
    pub fn send(&mut self, packet: &[u8]) {
        if guard::is_unreliable_packet(packet)
            && let Ok((_, datagram)) = self.netcode.generate_payload_packet(packet)
        {
            send_on_all_paths(&mut self.paths, datagram);
        }
    }

    /// Advances netcode's clock, and sends any handshake or keep-alive packet that is due.
    fn update_netcode(&mut self, elapsed: Duration) {
        if let Some((datagram, _)) = self.netcode.update(elapsed) {
            send_on_all_paths(&mut self.paths, datagram);
        }
    }

    fn check_connection(&self) -> Result<(), ConnectionError> {
        if self.netcode.is_disconnected() {
            Err(ConnectionError::Closed)
        } else if self.netcode.time_since_last_received_packet() < RECEIVE_TIMEOUT {
            Ok(())
        } else if self.is_connected() {
            Err(ConnectionError::Lost)
        } else {
            let addresses: Vec<_> = self.paths.iter().map(|path| path.server.to_string()).collect();
            Err(ConnectionError::UdpBlocked(addresses.join(" or ")))
        }
    }
}

impl Drop for ClientTransport {
    fn drop(&mut self) {
        // During the handshake, this makes the server release the token before it expires.
        if !self.netcode.is_disconnected()
            && let Ok((_, datagram)) = self.netcode.disconnect()
        {
            for _ in 0..DISCONNECT_REPEAT_COUNT {
                send_on_all_paths(&mut self.paths, datagram);
            }
        }
    }
}

fn send_on_all_paths(paths: &mut [UdpPath], datagram: &[u8]) {
    for path in paths {
        // A failure is packet loss, which the protocol tolerates.
        _ = path.socket.send(datagram, path.server.into());
    }
}
