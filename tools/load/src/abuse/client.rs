//! One abusive client. It polls its socket on a timer, and reconnects at a bounded rate.

use std::{
    sync::LazyLock,
    time::{Duration, Instant},
};

use bevy_math::DVec2;
use mio::{Registry, Token};

use super::{AbuseBehaviour, AbuseCounts};
use crate::{
    failure::ClientFailure,
    protocol::thoughts,
    target::LoadTarget,
    websocket::{NonblockingWebSocket, SharedReadBuffer, encode_text_frame},
};

const RECONNECT_DELAY: Duration = Duration::from_secs(1);

/// The interval between turns during a handshake, and of the reset loop, whose cycle takes two.
const HANDSHAKE_INTERVAL: Duration = Duration::from_millis(10);

/// The interval between the reads of a client that only answers pings.
const READ_INTERVAL: Duration = Duration::from_millis(100);

/// The interval between the messages of a client that never reads. A write detects a disconnect.
const KEEPALIVE_INTERVAL: Duration = Duration::from_secs(1);

/// 14 messages every 50 ms are 280 a second, each of the server's maximum size.
const BATCH_INTERVAL: Duration = Duration::from_millis(50);
const BATCH_MESSAGE_COUNT: usize = 14;
const LARGE_MESSAGE_BYTES: usize = 4 << 10;

/// Encoded once, so that a turn costs one `write`.
static LARGE_MESSAGE_BATCH: LazyLock<Vec<u8>> = LazyLock::new(|| {
    let mut message = thoughts::encode_position_update(DVec2::ZERO);
    message.resize(LARGE_MESSAGE_BYTES, b' ');
    encode_text_frame(message).repeat(BATCH_MESSAGE_COUNT)
});

pub(super) struct AbusiveClient {
    pub(super) behaviour: AbuseBehaviour,
    /// When to call [`Self::run_turn`] next.
    pub(super) deadline: Instant,
    target: LoadTarget,
    position: DVec2,
    socket: Option<NonblockingWebSocket>,
}

impl AbusiveClient {
    pub(super) fn new(behaviour: AbuseBehaviour, target: LoadTarget, position: DVec2) -> Self {
        Self { behaviour, deadline: Instant::now(), target, position, socket: None }
    }

    pub(super) fn run_turn(
        &mut self,
        registry: &Registry,
        buffer: &mut SharedReadBuffer,
        counts: &mut AbuseCounts,
    ) {
        let result = self.advance_connection(registry, buffer, counts);
        if let Err(failure) = result {
            let was_open = self.socket.take().is_some_and(|socket| socket.is_open());
            counts.disconnects += u64::from(was_open);
            counts.rejections += u64::from(matches!(failure, ClientFailure::Rejected(_)));
        }
        // A late turn does not cause a burst of turns.
        self.deadline = (self.deadline + self.get_interval()).max(Instant::now());
    }

    fn get_interval(&self) -> Duration {
        match (self.behaviour, &self.socket) {
            (AbuseBehaviour::ResetLoop, _) => HANDSHAKE_INTERVAL,
            (_, None) => RECONNECT_DELAY,
            (_, Some(socket)) if !socket.is_open() => HANDSHAKE_INTERVAL,
            (AbuseBehaviour::NeverRead, _) => KEEPALIVE_INTERVAL,
            (AbuseBehaviour::LargeMessages, _) => BATCH_INTERVAL,
            (AbuseBehaviour::OpenRooms | AbuseBehaviour::IdleCrowd, _) => READ_INTERVAL,
        }
    }

    fn advance_connection(
        &mut self,
        registry: &Registry,
        buffer: &mut SharedReadBuffer,
        counts: &mut AbuseCounts,
    ) -> Result<(), ClientFailure> {
        let Some(socket) = &mut self.socket else { return self.connect(registry, counts) };
        if !socket.is_open() {
            socket.receive(buffer, |_| {})?;
            if socket.is_open() {
                socket.send(thoughts::encode_join(self.position, [0.5; 3]))?;
                counts.joins += 1;
            }
            return Ok(());
        }
        match self.behaviour {
            AbuseBehaviour::NeverRead => {
                socket.send(thoughts::encode_position_update(self.position))?;
                counts.messages += 1;
            }
            AbuseBehaviour::ResetLoop => self.connect(registry, counts)?,
            AbuseBehaviour::LargeMessages => {
                socket.receive(buffer, |_| {})?;
                if !socket.has_send_backlog() {
                    socket.send_frames(&LARGE_MESSAGE_BATCH)?;
                    counts.messages += BATCH_MESSAGE_COUNT as u64;
                }
            }
            AbuseBehaviour::OpenRooms | AbuseBehaviour::IdleCrowd => {
                socket.receive(buffer, |_| {})?;
            }
        }
        Ok(())
    }

    /// Resets the current connection, if any, and sends a new handshake request.
    fn connect(
        &mut self,
        registry: &Registry,
        counts: &mut AbuseCounts,
    ) -> Result<(), ClientFailure> {
        self.socket = None;
        counts.attempts += 1;
        let mut socket = NonblockingWebSocket::connect(&self.target, 0, registry, Token(0))?;
        socket.enable_reset_on_drop()?;
        socket.flush()?;
        self.socket = Some(socket);
        Ok(())
    }
}
