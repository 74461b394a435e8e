//! The inbound half of a WebSocket: frame parsing and rate limits.

use std::{io::ErrorKind, ops::RangeInclusive, time::Duration};

use thoughts_protocol::disconnect::Disconnect;
use tungstenite::{
    Error, Message,
    protocol::{Role, WebSocketConfig, WebSocketContext},
};

use super::{
    close::{to_close_frame, to_disconnect},
    stream::BufferedStream,
};
use crate::{Limits, inbound_limiter::InboundLimiter};

/// tungstenite zeroes this much before every read, and each socket keeps it. A page's reports are
/// about 120 bytes.
const READ_BUFFER_BYTES: usize = 1 << 10;

/// The size of a client's frame header, for messages within the limit.
const HEADER_BYTES: RangeInclusive<usize> = 6..=8;

pub(super) struct MessageReceiver {
    protocol: WebSocketContext,
    pub(super) limiter: InboundLimiter,
    /// Bytes that were read but are not yet part of a complete message.
    pending_bytes: usize,
    pub(super) last_received: Duration,
}

impl MessageReceiver {
    /// `early_bytes` are those that the HTTP server read after the handshake.
    pub(super) fn new(early_bytes: Vec<u8>, limits: &Limits, now: Duration) -> Self {
        let config = WebSocketConfig::default()
            .read_buffer_size(READ_BUFFER_BYTES)
            .write_buffer_size(0)
            .max_frame_size(Some(limits.message_bytes))
            .max_message_size(Some(limits.message_bytes));
        Self {
            protocol: WebSocketContext::from_partially_read(
                early_bytes,
                Role::Server,
                Some(config),
            ),
            limiter: InboundLimiter::new(limits, now),
            pending_bytes: 0,
            last_received: now,
        }
    }

    /// Reads up to the stream's budget, and passes each message to `handle_message`.
    pub(super) fn read_messages(
        &mut self,
        stream: &mut BufferedStream,
        limits: &Limits,
        now: Duration,
        mut handle_message: impl FnMut(Message),
    ) -> Result<(), Disconnect> {
        let (initial_count, mut message_bytes) = (stream.read_byte_count(), 0);
        loop {
            let message = match self.protocol.read(stream) {
                Ok(Message::Close(_)) => return Err(Disconnect::Left),
                Ok(message) => message,
                Err(Error::Io(error)) if error.kind() == ErrorKind::WouldBlock => break,
                Err(_) if stream.has_timed_out() => return Err(Disconnect::Stalled),
                Err(error) => return Err(to_disconnect(&error)),
            };
            self.last_received = now;
            let size = message.len() + *HEADER_BYTES.end();
            message_bytes += size;
            self.limiter.charge(1, size, now)?;
            handle_message(message);
        }

        // tungstenite reports only complete messages, and a client can send empty fragments forever.
        // So bytes that no message accounts for are charged as minimum-size frames.
        let read_bytes = (stream.read_byte_count() - initial_count) as usize;
        let pending = (self.pending_bytes + read_bytes).saturating_sub(message_bytes);
        self.pending_bytes = pending.min(limits.message_bytes + HEADER_BYTES.end());
        match pending - self.pending_bytes {
            0 => Ok(()),
            excess => self.limiter.charge(excess / HEADER_BYTES.start(), excess, now),
        }
    }

    /// Queues a close frame on `stream`. If the client closed first, it is the reply to that.
    pub(super) fn queue_close(&mut self, stream: &mut BufferedStream, reason: Disconnect) {
        _ = self.protocol.close(stream, Some(to_close_frame(reason)));
    }
}
