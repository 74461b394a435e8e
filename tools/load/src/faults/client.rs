//! A WebSocket client that never reads, or that sends at the server's rate limit.

use std::time::{Duration, Instant};

use mio::{Registry, Token};
use rand::RngExt;

use super::FaultStats;
use crate::{
    failure::ClientFailure,
    protocol::{GameProtocol, ships, thoughts},
    schedule::SEND_INTERVAL,
    target::LoadTarget,
    walk::RandomWalk,
    websocket::{NonblockingWebSocket, SharedReadBuffer},
};

/// 290 messages a second, which leaves a margin for pongs under the rate limit of 300.
const FLOOD_INTERVAL: Duration = Duration::from_micros(3450);

const RECONNECT_DELAY: Duration = Duration::from_secs(1);

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum FaultKind {
    StalledReader,
    Flooder,
}

pub(super) struct FaultyClient {
    /// When to call [`Self::run_turn`] next.
    pub(super) deadline: Instant,
    kind: FaultKind,
    socket: Option<NonblockingWebSocket>,
    walk: RandomWalk,
}

impl FaultyClient {
    pub(super) fn new(kind: FaultKind, walk: RandomWalk) -> Self {
        Self { deadline: Instant::now(), kind, socket: None, walk }
    }

    pub(super) fn run_turn(
        &mut self,
        target: &LoadTarget,
        registry: &Registry,
        buffer: &mut SharedReadBuffer,
        stats: &mut FaultStats,
    ) {
        // Catch up by at most `SEND_INTERVAL`, so that a burst never exceeds the rate limit.
        self.deadline = (self.deadline + self.interval()).max(Instant::now() - SEND_INTERVAL);
        match self.connect_or_send(target, registry, buffer) {
            Ok(has_sent) => stats.messages += u64::from(has_sent),
            Err(_) => {
                match self.kind {
                    FaultKind::StalledReader => stats.stalled_disconnects += 1,
                    FaultKind::Flooder => stats.flooder_disconnects += 1,
                }
                self.socket = None;
                self.deadline = Instant::now() + RECONNECT_DELAY;
            }
        }
    }

    fn interval(&self) -> Duration {
        match self.kind {
            FaultKind::StalledReader => SEND_INTERVAL,
            FaultKind::Flooder => FLOOD_INTERVAL,
        }
    }

    /// Returns whether it sent a message.
    fn connect_or_send(
        &mut self,
        target: &LoadTarget,
        registry: &Registry,
        buffer: &mut SharedReadBuffer,
    ) -> Result<bool, ClientFailure> {
        let interval = self.interval();
        let Some(socket) = &mut self.socket else {
            self.socket = Some(NonblockingWebSocket::connect(target, 0, registry, Token(0))?);
            return Ok(false);
        };
        let was_open = socket.is_open();
        if self.kind == FaultKind::Flooder || !was_open {
            socket.receive(buffer, |_| {})?;
        }
        if !socket.is_open() {
            return Ok(false);
        }
        let position = self.walk.advance(interval);
        socket.send(match target.protocol {
            GameProtocol::Thoughts if was_open => thoughts::encode_position_update(position),
            GameProtocol::Thoughts => thoughts::encode_join(position, self.walk.rng.random()),
            GameProtocol::Ships => ships::encode_controls(0, self.walk.rng.random_range(-1..=1)),
        })?;
        Ok(true)
    }
}
