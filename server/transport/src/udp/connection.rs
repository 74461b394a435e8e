//! One UDP client's renet connection: its messages, its rate limit and its disconnect.

use std::{iter, time::Duration};

use renet::RenetClient;
use thoughts_protocol::{
    disconnect::Disconnect,
    tick::TICK_DURATION,
    udp::{
        DISCONNECT_CHANNEL, DISCONNECT_REPEAT_COUNT, GAME_CHANNEL, connection_config, guard,
        input_packet::InputPacket,
    },
};

use super::{UdpEndpoint, UdpPeer};
use crate::{Limits, admission::ConnectionPermit, inbound_limiter::InboundLimiter};

/// A UDP client that has completed the netcode handshake.
pub struct UdpConnection {
    peer: UdpPeer,
    renet: RenetClient,
    is_confirmed: bool,
    last_received: Duration,
    limiter: InboundLimiter,
}

impl UdpConnection {
    /// Creates the connection of a `peer` that connected at `now`.
    pub fn new(peer: UdpPeer, limits: &Limits, now: Duration) -> Self {
        let mut renet = RenetClient::new(connection_config());
        renet.set_connected();
        let limiter = InboundLimiter::new(limits, now);
        Self { peer, renet, is_confirmed: false, last_received: now, limiter }
    }

    /// Whether the client has sent an input packet, which shows that it saw the handshake complete.
    pub fn is_confirmed(&self) -> bool {
        self.is_confirmed
    }

    /// Whether the client's token has expired at `now` without the client confirming the handshake.
    pub fn is_abandoned(&self, now: Duration) -> bool {
        !self.is_confirmed && now >= self.last_received + self.peer.confirm_timeout
    }

    /// When the last input packet arrived, or else when the client connected.
    pub fn last_received(&self) -> Duration {
        self.last_received
    }

    /// Whether the connection must be closed, to make room for another subscriber's.
    pub fn is_revoked(&self) -> bool {
        self.peer.permit().is_some_and(ConnectionPermit::is_revoked)
    }

    /// Returns the client's mean rate in bytes per second, if it counts towards
    /// [`Limits::heavy_senders`].
    pub fn measure_heavy_rate(&mut self, now: Duration) -> Option<usize> {
        self.limiter.measure_heavy_rate(now)
    }

    /// Allows for the packets that were queued while the server was paused for `pause`.
    pub fn credit_pause(&mut self, pause: Duration, limits: &Limits) {
        self.limiter.credit_pause(pause, limits);
    }

    /// Decodes a renet `packet`, and passes each of its messages to `handle_input`.
    ///
    /// An error is the reason to disconnect the client.
    pub fn process_packet(
        &mut self,
        packet: &[u8],
        now: Duration,
        mut handle_input: impl FnMut(InputPacket),
    ) -> Result<(), Disconnect> {
        self.renet.process_packet(packet);
        // Only the server sends on this channel, and renet would queue empty messages without bound.
        let disconnect_message = self.renet.receive_message(DISCONNECT_CHANNEL);
        if self.renet.is_disconnected() || disconnect_message.is_some() {
            return Err(Disconnect::BadFrame);
        }
        let messages: Vec<_> = iter::from_fn(|| self.renet.receive_message(GAME_CHANNEL)).collect();
        // An empty packet costs as much as one message.
        self.limiter.charge(messages.len().max(1), packet.len(), now)?;
        for message in messages {
            // The packet was authenticated, so a malformed message is the client's own.
            handle_input(InputPacket::decode(&message).ok_or(Disconnect::BadFrame)?);
            self.is_confirmed = true;
            self.last_received = now;
        }
        Ok(())
    }

    /// Queues an encoded snapshot for the next [`Self::flush`].
    pub fn queue_snapshot(&mut self, snapshot: Vec<u8>) {
        self.renet.send_message(GAME_CHANNEL, snapshot);
    }

    /// Sends the queued snapshots, and returns their size in bytes. Call it once per tick.
    pub fn flush<C: Copy>(&mut self, endpoint: &mut UdpEndpoint<C>) -> usize {
        if !self.is_confirmed {
            endpoint.send_keep_alive(&self.peer);
        }
        self.renet.update(TICK_DURATION);
        self.send_packets(endpoint, 1)
    }

    /// Sends the client `reason` and a netcode disconnect packet.
    pub fn disconnect<C: Copy>(&mut self, reason: Disconnect, endpoint: &mut UdpEndpoint<C>) {
        self.renet.send_message(DISCONNECT_CHANNEL, reason.encode());
        self.send_packets(endpoint, DISCONNECT_REPEAT_COUNT);
        endpoint.send_disconnect(&self.peer);
    }

    /// The client's entry in the endpoint, for [`UdpEndpoint::remove_peer`].
    pub fn peer(&self) -> &UdpPeer {
        &self.peer
    }

    fn send_packets<C: Copy>(
        &mut self,
        endpoint: &mut UdpEndpoint<C>,
        repeat_count: usize,
    ) -> usize {
        let mut sent_bytes = 0;
        let packets = self.renet.get_packets_to_send();
        for packet in packets.iter().filter(|packet| guard::is_unreliable_packet(packet)) {
            for _ in 0..repeat_count {
                let is_sent = endpoint.send_payload(&self.peer, packet);
                sent_bytes += if is_sent { packet.len() } else { 0 };
            }
        }
        sent_bytes
    }
}
