//! One UDP socket in front of many small netcode servers.
//!
//! renet's own transport holds 1,024 clients at most, finds each by a linear scan, and has no hook
//! for [`guard`]. Here a datagram reaches a shard only from a known address or with a live token.

use std::{io, net::SocketAddr, time::Duration};

use bevy_platform::collections::HashMap;
use renetcode::{ConnectToken, ServerResult};
use thoughts_protocol::{
    tick::TICK_DURATION,
    udp::{DISCONNECT_REPEAT_COUNT, DatagramAddresses, DatagramSocket, guard},
};

use super::{
    handshake::{HandshakeOutcome, TokenHandshake, to_virtual_address},
    packet::{self, TokenId},
    shard::{NetcodeShards, TOKEN_LIFETIME},
};
use crate::admission::{ConnectionPermit, JoinRequest};

/// How many clients' datagrams for one tick fit safely in a default receive buffer.
const CLIENTS_PER_READ: usize = 200;

/// The server's UDP endpoint. `C` is the caller's handle for a connection.
pub struct UdpEndpoint<C> {
    socket: CountingSocket,
    shards: NetcodeShards,
    pending_tokens: HashMap<TokenId, PendingToken>,
    routes: HashMap<SocketAddr, Route<C>>,
}

/// A socket, and the number of datagrams dropped in either direction.
struct CountingSocket {
    inner: Box<dyn DatagramSocket>,
    dropped_count: u64,
}

impl CountingSocket {
    /// Returns whether the socket accepted `datagram`.
    fn send(&mut self, datagram: &[u8], addresses: DatagramAddresses) -> bool {
        let is_sent = self.inner.send(datagram, addresses).is_ok();
        self.dropped_count += u64::from(!is_sent);
        is_sent
    }
}

struct PendingToken {
    join: JoinRequest,
    permit: Option<ConnectionPermit>,
    shard: usize,
    expires_at: Duration,
    handshake: TokenHandshake,
}

#[derive(Clone, Copy)]
enum Route<C> {
    Connecting(TokenId),
    Connected { shard: usize, client_id: u64, connection: C },
}

/// A connected client's entry in the [`UdpEndpoint`].
pub struct UdpPeer {
    shard: usize,
    client_id: u64,
    addresses: DatagramAddresses,
    /// The remaining lifetime of the token when the handshake completed.
    pub(super) confirm_timeout: Duration,
    permit: Option<ConnectionPermit>,
}

impl UdpPeer {
    pub(super) fn permit(&self) -> Option<&ConnectionPermit> {
        self.permit.as_ref()
    }
}

/// The result of receiving one datagram.
pub enum UdpEvent<C> {
    /// It was a handshake or keep-alive packet, or was dropped. The caller has nothing to do.
    Handled,
    /// It held a renet packet for this connection.
    Packet(C, Vec<u8>),
    /// It was this connection's disconnect packet.
    Disconnected(C),
}

impl<C: Copy> UdpEndpoint<C> {
    /// Serves on `socket`, with a new random key.
    pub fn new(socket: impl DatagramSocket + 'static) -> Self {
        Self {
            socket: CountingSocket { inner: Box::new(socket), dropped_count: 0 },
            shards: NetcodeShards::new(),
            pending_tokens: HashMap::new(),
            routes: HashMap::new(),
        }
    }

    /// How many datagrams were malformed or from unknown addresses, or failed to be read or sent.
    pub fn dropped_datagrams(&self) -> u64 {
        self.socket.dropped_count
    }

    /// How often the socket must be read, or `None` if there are no clients or tokens.
    pub fn read_interval(&self) -> Option<Duration> {
        let client_count = self.routes.len() + self.pending_tokens.len();
        (client_count > 0).then(|| TICK_DURATION / client_count.div_ceil(CLIENTS_PER_READ) as u32)
    }

    /// Issues a connect token for `join`. `permit` is held until the token expires or its client
    /// disconnects.
    pub fn issue_token(
        &mut self,
        join: JoinRequest,
        permit: Option<ConnectionPermit>,
    ) -> ConnectToken {
        let token = self.shards.generate_token();
        let pending = PendingToken {
            join,
            permit,
            shard: self.shards.reserve_slot(),
            expires_at: self.shards.now() + TOKEN_LIFETIME,
            handshake: TokenHandshake::new(&token),
        };
        self.pending_tokens.insert(token.xnonce, pending);
        token
    }

    /// Advances the clock, and expires unused tokens.
    pub fn advance_to(&mut self, now: Duration) {
        self.shards.advance_to(now);
        let expired = self.pending_tokens.iter().filter(|(_, pending)| pending.expires_at <= now);
        let expired_ids: Vec<_> = expired.map(|(&token_id, _)| token_id).collect();
        for token_id in expired_ids {
            self.revoke_token(token_id);
        }
    }

    /// Processes the next datagram, if there is one. A client that completes its handshake is
    /// passed to `connect`, which returns its handle.
    pub fn receive(
        &mut self,
        buffer: &mut [u8],
        connect: impl FnOnce(JoinRequest, UdpPeer) -> C,
    ) -> Option<UdpEvent<C>> {
        let event = match self.socket.inner.receive(buffer) {
            Ok((length, addresses)) => {
                self.process_datagram(&mut buffer[..length], addresses, connect)
            }
            Err(error) if error.kind() == io::ErrorKind::WouldBlock => return None,
            // For example, Windows reports an ICMP error for an earlier send as a reset.
            Err(_) => None,
        };
        if event.is_none() {
            self.socket.dropped_count += 1;
        }
        Some(event.unwrap_or(UdpEvent::Handled))
    }

    /// Returns `None` if the datagram is dropped.
    fn process_datagram(
        &mut self,
        datagram: &mut [u8],
        addresses: DatagramAddresses,
        connect: impl FnOnce(JoinRequest, UdpPeer) -> C,
    ) -> Option<UdpEvent<C>> {
        if !guard::is_valid_datagram(datagram) {
            return None;
        }
        let packet_type = packet::read_type(datagram)?;
        let token_id = match self.routes.get(&addresses.remote).copied() {
            Some(Route::Connected { shard, client_id, connection }) => {
                if !(packet::KEEP_ALIVE..=packet::DISCONNECT).contains(&packet_type) {
                    return None;
                }
                let netcode = self.shards.get_mut(shard);
                return match netcode.process_packet(to_virtual_address(client_id), datagram) {
                    ServerResult::Payload { payload, .. } => {
                        Some(UdpEvent::Packet(connection, guard::sanitize_packet(payload)?))
                    }
                    ServerResult::ClientDisconnected { .. } => {
                        Some(UdpEvent::Disconnected(connection))
                    }
                    _ => (packet_type == packet::KEEP_ALIVE).then_some(UdpEvent::Handled),
                };
            }
            Some(Route::Connecting(token_id)) => token_id,
            None if packet_type == packet::REQUEST => packet::read_token_id(datagram)?,
            None => return None,
        };
        // renetcode would accept any valid token, and reply under that token's key.
        if packet_type == packet::REQUEST && packet::read_token_id(datagram)? != token_id {
            return None;
        }
        self.process_handshake(token_id, datagram, addresses, connect)
    }

    fn process_handshake(
        &mut self,
        token_id: TokenId,
        datagram: &mut [u8],
        addresses: DatagramAddresses,
        connect: impl FnOnce(JoinRequest, UdpPeer) -> C,
    ) -> Option<UdpEvent<C>> {
        let pending = self.pending_tokens.get_mut(&token_id)?;
        let netcode = self.shards.get_mut(pending.shard);
        match pending.handshake.process_datagram(datagram, addresses, netcode)? {
            HandshakeOutcome::Challenged(challenge) => {
                self.socket.send(&challenge, addresses);
                self.routes.insert(addresses.remote, Route::Connecting(token_id));
            }
            HandshakeOutcome::Connected(keep_alive) => {
                self.socket.send(&keep_alive, addresses);
                let PendingToken { join, permit, shard, expires_at, handshake } =
                    self.take_token(token_id)?;
                let client_id = handshake.client_id;
                let confirm_timeout = expires_at.saturating_sub(self.shards.now());
                let peer = UdpPeer { shard, client_id, addresses, confirm_timeout, permit };
                let route = Route::Connected { shard, client_id, connection: connect(join, peer) };
                self.routes.insert(addresses.remote, route);
            }
            HandshakeOutcome::WrongPath => {}
            HandshakeOutcome::Cancelled => self.revoke_token(token_id),
        }
        Some(UdpEvent::Handled)
    }

    /// Removes an unused token and its routes. Its shard slot stays reserved.
    fn take_token(&mut self, token_id: TokenId) -> Option<PendingToken> {
        let pending = self.pending_tokens.remove(&token_id)?;
        for address in pending.handshake.remote_addresses() {
            self.routes.remove(&address);
        }
        Some(pending)
    }

    /// Releases an unused token's routes, shard slot and permit.
    fn revoke_token(&mut self, token_id: TokenId) {
        if let Some(pending) = self.take_token(token_id) {
            self.shards.release_slot(pending.shard);
        }
    }

    /// Encrypts and sends a renet `packet`, and returns whether the socket accepted it.
    pub(super) fn send_payload(&mut self, peer: &UdpPeer, packet: &[u8]) -> bool {
        match self.shards.get_mut(peer.shard).generate_payload_packet(peer.client_id, packet) {
            Ok((_, datagram)) => self.socket.send(datagram, peer.addresses),
            // The client has disconnected.
            Err(_) => false,
        }
    }

    /// Repeats the last datagram of the handshake, if it is time to.
    pub(super) fn send_keep_alive(&mut self, peer: &UdpPeer) {
        let due = self.shards.get_mut(peer.shard).update_client(peer.client_id);
        if let ServerResult::PacketToSend { payload, .. } = due {
            self.socket.send(payload, peer.addresses);
        }
    }

    /// Sends a disconnect packet, unless the client sent one first.
    pub(super) fn send_disconnect(&mut self, peer: &UdpPeer) {
        let result = self.shards.get_mut(peer.shard).disconnect(peer.client_id);
        if let ServerResult::ClientDisconnected { payload: Some(payload), .. } = result {
            for _ in 0..DISCONNECT_REPEAT_COUNT {
                self.socket.send(payload, peer.addresses);
            }
        }
    }

    /// Frees the slot and the address of a `peer` that has disconnected.
    pub fn remove_peer(&mut self, peer: &UdpPeer) {
        self.shards.release_slot(peer.shard);
        self.routes.remove(&peer.addresses.remote);
    }
}
