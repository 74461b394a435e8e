//! One WebSocket's state machine: backpressure, pings, timeouts and closing.

use std::{
    io::{self, ErrorKind, IoSlice},
    mem,
    net::{IpAddr, Shutdown},
    time::Duration,
};

use mio::{Registry, Token, event::Event};
use thoughts_protocol::disconnect::Disconnect;
use tungstenite::Message;

use super::{
    close::CLOSE_TIMEOUT, receiver::MessageReceiver, send_window::SendWindow,
    stream::BufferedStream,
};
use crate::{
    Limits,
    admission::{ConnectionPermit, JoinRequest},
    channel::{InboundBatch, SocketEvent, SocketId},
};

/// The text frame that `?heartbeat=1` asks for. A page's script cannot see pings.
const HEARTBEAT_FRAME: &[u8] = b"\x81\x14{\"type\":\"heartbeat\"}";

/// How long such a client goes without a message before it is sent a heartbeat.
const HEARTBEAT_INTERVAL: Duration = Duration::from_secs(2);

/// A backlog that has made no progress for this long counts with the kernel's buffer.
const BACKLOG_STALL_THRESHOLD: Duration = Duration::from_secs(1);

/// An upper estimate of the kernel memory that one stalled socket holds.
const MAX_KERNEL_BYTES: u64 = 256 << 10;

/// A TCP stream whose WebSocket handshake is complete.
pub struct AcceptedSocket {
    /// The stream, in non-blocking mode.
    pub stream: std::net::TcpStream,
    /// Bytes that the HTTP server read after the handshake.
    pub early_bytes: Vec<u8>,
    /// Held until the socket closes.
    pub permit: ConnectionPermit,
    /// What the client asked for.
    pub join: JoinRequest,
}

/// State that the sockets of a shard share during one cycle.
pub(super) struct CycleContext {
    pub(super) limits: Limits,
    pub(super) now: Duration,
    /// The maximum number of bytes to read from each socket.
    pub(super) read_budget: usize,
    /// Events that have not been sent to the App yet.
    pub(super) events: InboundBatch,
    pub(super) syscall_count: u32,
}

pub(super) struct Socket {
    id: SocketId,
    stream: BufferedStream,
    pub(super) receiver: MessageReceiver,
    window: SendWindow,
    state: SocketState,
    /// Whether the App was last told [`SocketEvent::Backpressured`].
    is_backpressured: bool,
    /// While there is a backlog, when it last made progress.
    backlog_since: Option<Duration>,
    /// Until [`SocketEvent::Established`] is reported: a pong to a ping from this time on does so.
    established_at: Option<Duration>,
    wants_heartbeat: bool,
    last_message_sent: Option<Duration>,
    permit: ConnectionPermit,
}

enum SocketState {
    Open,
    /// Closing a socket with unread input would reset it and lose the close frame, so input is
    /// read and discarded until the client disconnects.
    Closing {
        since: Duration,
    },
    Closed,
}

impl Socket {
    pub(super) fn open(
        id: SocketId,
        accepted: AcceptedSocket,
        registry: &Registry,
        &CycleContext { limits, now, .. }: &CycleContext,
    ) -> io::Result<Self> {
        Ok(Self {
            id,
            stream: BufferedStream::open(accepted.stream, registry, Token(id.0), limits.timeout)?,
            receiver: MessageReceiver::new(accepted.early_bytes, &limits, now),
            window: SendWindow::new(now),
            state: SocketState::Open,
            is_backpressured: false,
            backlog_since: None,
            established_at: Some(now + limits.ping_interval),
            wants_heartbeat: accepted.join.wants_heartbeat,
            last_message_sent: None,
            permit: accepted.permit,
        })
    }

    pub(super) fn is_closed(&self) -> bool {
        matches!(self.state, SocketState::Closed)
    }

    pub(super) fn is_open(&self) -> bool {
        matches!(self.state, SocketState::Open)
    }

    pub(super) fn subscriber(&self) -> Option<IpAddr> {
        self.permit.address()
    }

    /// The memory that its unsent output holds: the backlog, and the kernel's buffer if it is stalled.
    pub(super) fn get_queued_bytes(&self, now: Duration) -> usize {
        let kernel_bytes =
            if self.is_stalled(now) { self.window.unacknowledged_bytes() } else { 0 };
        self.stream.backlog_capacity() + kernel_bytes.min(MAX_KERNEL_BYTES) as usize
    }

    /// Records a readiness event. Returns whether the socket has just become readable.
    pub(super) fn handle_readiness(&mut self, event: &Event, context: &mut CycleContext) -> bool {
        let was_readable = self.stream.is_readable();
        self.stream.handle_readiness(event);
        if self.stream.backlog_bytes() > 0 {
            self.write(&mut [], context);
        }
        !was_readable && self.stream.is_readable()
    }

    /// Reads up to the cycle's budget. Returns whether there may be more.
    pub(super) fn read(&mut self, context: &mut CycleContext) -> bool {
        self.stream.read_budget = context.read_budget;
        if self.is_open()
            && let Err(reason) = self.read_messages(context)
        {
            self.close(reason, context);
        }
        if !self.is_open() {
            let drained = io::copy(&mut self.stream, &mut io::sink());
            if !drained.is_err_and(|error| error.kind() == ErrorKind::WouldBlock) {
                self.state = SocketState::Closed;
            }
        }
        // Sends any pongs, and reports a window that a pong has opened.
        self.write(&mut [], context);
        self.stream.is_readable()
    }

    fn read_messages(&mut self, context: &mut CycleContext) -> Result<(), Disconnect> {
        let CycleContext { limits, now, events, .. } = context;
        self.receiver.read_messages(&mut self.stream, limits, *now, |message| match message {
            Message::Text(text) => events.push((self.id, SocketEvent::Text(text.as_str().into()))),
            Message::Binary(_) => events.push((self.id, SocketEvent::Binary)),
            Message::Pong(payload) => {
                let pinged_at = self.window.record_pong(&payload, *now);
                if pinged_at.zip(self.established_at).is_some_and(|(pinged, due)| pinged >= due) {
                    self.established_at = None;
                    events.push((self.id, SocketEvent::Established));
                }
            }
            Message::Ping(_) | Message::Close(_) | Message::Frame(_) => {}
        })
    }

    /// Accounts for `byte_count` bytes of messages that are about to be sent, and appends to
    /// `trailer` the frames that should follow them in the same write.
    pub(super) fn prepare_send(&mut self, byte_count: usize, trailer: &mut Vec<u8>, now: Duration) {
        // The first heartbeat tells the client that this server sends them.
        if self.wants_heartbeat && self.last_message_sent.is_none() {
            trailer.extend_from_slice(HEARTBEAT_FRAME);
        }
        self.last_message_sent = Some(now);
        if let Some(ping) = self.window.record_sent(byte_count, now) {
            trailer.extend_from_slice(&ping);
        }
    }

    /// Writes complete frames, unless the socket is closing.
    pub(super) fn send(&mut self, frames: &mut [IoSlice], context: &mut CycleContext) {
        if self.is_open() {
            self.write(frames, context);
        }
    }

    /// Reports `reason` to the App, and queues a close frame behind the backlog.
    pub(super) fn close(&mut self, reason: Disconnect, context: &mut CycleContext) {
        if self.is_open() {
            context.events.push((self.id, SocketEvent::Closed(reason)));
            self.state = SocketState::Closing { since: context.now };
            self.receiver.queue_close(&mut self.stream, reason);
            self.write(&mut [], context);
        }
    }

    /// Resets the connection of a client that is not reading, which frees its kernel buffer at once.
    pub(super) fn abort(&mut self, context: &mut CycleContext) {
        if self.is_open() {
            context.events.push((self.id, SocketEvent::Closed(Disconnect::Stalled)));
        }
        self.state = SocketState::Closed;
        self.stream.reset_on_drop();
    }

    /// Applies timeouts and revocation, and sends pings and heartbeats.
    pub(super) fn check_timers(&mut self, context: &mut CycleContext) {
        let CycleContext { now, limits, .. } = *context;
        match self.state {
            SocketState::Open => {}
            SocketState::Closing { since } if now - since < CLOSE_TIMEOUT => return,
            _ if self.is_stalled(now) => return self.abort(context),
            _ => {
                self.state = SocketState::Closed;
                return;
            }
        }
        let is_silent = now - self.receiver.last_received >= limits.timeout;
        let has_stall_timed_out =
            self.backlog_since.is_some_and(|since| now - since >= limits.timeout)
                || (self.window.is_overdue(now) && self.window.get_wait(now) >= limits.timeout);
        if has_stall_timed_out || (is_silent && self.is_backpressured) {
            self.abort(context);
        } else if is_silent {
            self.close(Disconnect::Silent, context);
        } else if self.permit.is_revoked() {
            self.close(Disconnect::Evicted, context);
        } else {
            self.send_keep_alives(context);
        }
    }

    fn send_keep_alives(&mut self, context: &mut CycleContext) {
        let now = context.now;
        let mut frames = Vec::new();
        let is_quiet = self.last_message_sent.is_some_and(|sent| now - sent >= HEARTBEAT_INTERVAL);
        if self.wants_heartbeat && is_quiet {
            self.last_message_sent = Some(now);
            frames.extend_from_slice(HEARTBEAT_FRAME);
        }
        if now - self.window.last_ping() >= context.limits.ping_interval {
            frames.extend_from_slice(&self.window.create_ping(now));
        }
        // Without pongs, only a blocked write shows that the kernel is holding this client's output.
        self.stream.set_small_kernel_queue(self.window.is_unsupported(now));
        if frames.is_empty() {
            self.update_backpressure(context);
        } else {
            self.write(&mut [IoSlice::new(&frames)], context);
        }
    }

    fn is_stalled(&self, now: Duration) -> bool {
        self.window.is_overdue(now)
            || self.backlog_since.is_some_and(|since| now - since >= BACKLOG_STALL_THRESHOLD)
    }

    fn write(&mut self, frames: &mut [IoSlice], context: &mut CycleContext) {
        let made_progress = self.stream.send(frames);
        context.syscall_count += mem::take(&mut self.stream.syscall_count);
        match self.stream.backlog_bytes() {
            0 => self.backlog_since = None,
            bytes if bytes > context.limits.backlog_bytes => return self.abort(context),
            _ if made_progress => self.backlog_since = Some(context.now),
            _ => _ = self.backlog_since.get_or_insert(context.now),
        }
        if self.is_open() {
            self.update_backpressure(context);
        } else if self.backlog_since.is_none() {
            self.stream.shut_down(Shutdown::Write);
        }
    }

    fn update_backpressure(&mut self, context: &mut CycleContext) {
        let is_backpressured = self.backlog_since.is_some() || self.window.is_full(context.now);
        if is_backpressured != self.is_backpressured {
            self.is_backpressured = is_backpressured;
            let event =
                if is_backpressured { SocketEvent::Backpressured } else { SocketEvent::Drained };
            context.events.push((self.id, event));
        }
    }
}
