//! The handshake of one connect token, on any number of paths.
//!
//! renetcode binds a token to the first address that presents it, even if no reply can reach that
//! address. So it is given one [virtual address](to_virtual_address) per token, and the real paths
//! are validated here: each gets its own challenge, and the first to echo it gets the connection.

use std::net::{Ipv4Addr, SocketAddr};

use renetcode::{ConnectToken, NetcodeServer, ServerResult};
use thoughts_protocol::udp::DatagramAddresses;

use super::packet::{self, SessionKey};

/// The maximum number of paths per token. A client has two for each address of the server's host.
const MAX_PATHS: usize = 16;

/// The maximum number of datagrams decrypted per token. A client sends four a second on each path.
const MAX_DATAGRAMS: u16 = 256;

/// The address by which renetcode knows the client `client_id`. It is unique for ids below 2^48.
pub(super) fn to_virtual_address(client_id: u64) -> SocketAddr {
    SocketAddr::from((Ipv4Addr::from_bits(client_id as u32), (client_id >> 32) as u16))
}

pub(super) struct TokenHandshake {
    pub(super) client_id: u64,
    send_key: SessionKey,
    receive_key: SessionKey,
    datagram_count: u16,
    paths: Vec<ChallengedPath>,
}

struct ChallengedPath {
    addresses: DatagramAddresses,
    /// The plaintext of the challenge, which is also that of the correct response.
    challenge: Vec<u8>,
}

/// The result of an authentic handshake datagram.
pub(super) enum HandshakeOutcome {
    /// It was a request. Reply with this datagram.
    Challenged(Vec<u8>),
    /// It was the response to its path's challenge. Reply with this keep-alive datagram.
    Connected(Vec<u8>),
    /// It was the response to another path's challenge. Clients send it on every path.
    WrongPath,
    /// The client abandoned the handshake.
    Cancelled,
}

impl TokenHandshake {
    pub(super) fn new(token: &ConnectToken) -> Self {
        Self {
            client_id: token.client_id,
            send_key: token.server_to_client_key,
            receive_key: token.client_to_server_key,
            datagram_count: 0,
            paths: Vec::new(),
        }
    }

    /// The remote address of each path that has been challenged.
    pub(super) fn remote_addresses(&self) -> impl Iterator<Item = SocketAddr> {
        self.paths.iter().map(|path| path.addresses.remote)
    }

    /// Returns `None` if `datagram` is dropped. A request must carry this token's id.
    pub(super) fn process_datagram(
        &mut self,
        datagram: &mut [u8],
        addresses: DatagramAddresses,
        netcode: &mut NetcodeServer,
    ) -> Option<HandshakeOutcome> {
        if self.datagram_count == MAX_DATAGRAMS {
            return None;
        }
        self.datagram_count += 1;
        match packet::read_type(datagram)? {
            packet::REQUEST => self.process_request(datagram, addresses, netcode),
            packet::RESPONSE => self.process_response(datagram, addresses, netcode),
            packet::DISCONNECT => {
                packet::decrypt_datagram(datagram, &self.receive_key)?;
                Some(HandshakeOutcome::Cancelled)
            }
            _ => None,
        }
    }

    fn process_request(
        &mut self,
        request: &mut [u8],
        addresses: DatagramAddresses,
        netcode: &mut NetcodeServer,
    ) -> Option<HandshakeOutcome> {
        let result = netcode.process_packet(to_virtual_address(self.client_id), request);
        let ServerResult::PacketToSend { payload: reply, .. } = result else { return None };
        if packet::read_type(reply)? != packet::CHALLENGE {
            return None;
        }
        if self.find_challenge(addresses).is_none() && self.paths.len() < MAX_PATHS {
            let challenge = packet::decrypt_datagram(reply, &self.send_key)?;
            self.paths.push(ChallengedPath { addresses, challenge });
        }
        // `reply` itself is never sent: its sequence number is one that the session also uses.
        let challenge = self.find_challenge(addresses)?;
        packet::encrypt_challenge(challenge, self.datagram_count, &self.send_key)
            .map(HandshakeOutcome::Challenged)
    }

    fn process_response(
        &self,
        response: &mut [u8],
        addresses: DatagramAddresses,
        netcode: &mut NetcodeServer,
    ) -> Option<HandshakeOutcome> {
        let echoed_challenge = packet::decrypt_datagram(response, &self.receive_key)?;
        if self.find_challenge(addresses)? != echoed_challenge {
            return Some(HandshakeOutcome::WrongPath);
        }
        match netcode.process_packet(to_virtual_address(self.client_id), response) {
            ServerResult::ClientConnected { payload, .. } => {
                Some(HandshakeOutcome::Connected(payload.to_vec()))
            }
            _ => None,
        }
    }

    fn find_challenge(&self, addresses: DatagramAddresses) -> Option<&[u8]> {
        let path = self.paths.iter().find(|path| path.addresses == addresses)?;
        Some(&path.challenge)
    }
}
