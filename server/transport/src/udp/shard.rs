//! The netcode servers behind the endpoint, each with a bounded number of clients.

use std::{
    net::{Ipv4Addr, SocketAddr, SocketAddrV4},
    time::Duration,
};

use renetcode::{
    ConnectToken, NETCODE_KEY_BYTES, NetcodeServer, ServerAuthentication, ServerConfig,
    generate_random_bytes,
};
use thoughts_protocol::udp::PROTOCOL_VERSION;

/// How long an unused token is valid.
pub(super) const TOKEN_LIFETIME: Duration = Duration::from_secs(10);

/// The maximum number of clients in one netcode server.
const SHARD_SIZE: usize = 64;

/// netcode requires the server's public address in each token, but behind port forwarding the
/// server cannot know it. So every token names this one, and clients use the host of their request.
const NOMINAL_ADDRESS: SocketAddr = SocketAddr::V4(SocketAddrV4::new(Ipv4Addr::UNSPECIFIED, 0));

/// Netcode servers that share one random private key and one clock.
pub(super) struct NetcodeShards {
    key: [u8; NETCODE_KEY_BYTES],
    now: Duration,
    last_client_id: u64,
    shards: Vec<NetcodeShard>,
}

struct NetcodeShard {
    netcode: NetcodeServer,
    /// Clients and unused tokens.
    occupancy: usize,
}

impl NetcodeShards {
    pub(super) fn new() -> Self {
        let key = generate_random_bytes();
        Self { key, now: Duration::ZERO, last_client_id: 0, shards: Vec::new() }
    }

    pub(super) fn now(&self) -> Duration {
        self.now
    }

    pub(super) fn advance_to(&mut self, now: Duration) {
        for shard in &mut self.shards {
            shard.netcode.update(now - self.now);
        }
        self.now = now;
    }

    pub(super) fn get_mut(&mut self, index: usize) -> &mut NetcodeServer {
        &mut self.shards[index].netcode
    }

    /// Generates a token with a new client id, which every shard accepts.
    pub(super) fn generate_token(&mut self) -> ConnectToken {
        self.last_client_id += 1;
        let token = ConnectToken::generate(
            self.now,
            PROTOCOL_VERSION,
            TOKEN_LIFETIME.as_secs(),
            self.last_client_id,
            // Disable netcode's timeout: each side applies its own.
            -1,
            vec![NOMINAL_ADDRESS],
            None,
            &self.key,
        );
        token.expect("generating a token fails only for 0 or over 32 addresses")
    }

    /// Reserves a slot, in a new shard if all are full, and returns the shard's index.
    pub(super) fn reserve_slot(&mut self) -> usize {
        let index = self.shards.iter().position(|shard| shard.occupancy < SHARD_SIZE);
        let index = index.unwrap_or(self.shards.len());
        if index == self.shards.len() {
            let netcode = NetcodeServer::new(ServerConfig {
                current_time: self.now,
                max_clients: SHARD_SIZE,
                protocol_id: PROTOCOL_VERSION,
                public_addresses: vec![NOMINAL_ADDRESS],
                authentication: ServerAuthentication::Secure { private_key: self.key },
            });
            self.shards.push(NetcodeShard { netcode, occupancy: 0 });
        }
        self.shards[index].occupancy += 1;
        index
    }

    pub(super) fn release_slot(&mut self, index: usize) {
        self.shards[index].occupancy -= 1;
    }
}
