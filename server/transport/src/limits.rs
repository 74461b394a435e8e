//! Resource limits that apply to every client.

use std::time::Duration;

use thoughts_protocol::token_bucket::Rate;

use crate::Budget;

/// Resource limits. `docs/reference.md` describes what a client sees when it exceeds each.
#[derive(Clone, Copy, Debug)]
pub struct Limits {
    /// The maximum number of WebSocket and UDP connections. Default: 10,000.
    pub connections: usize,
    /// The maximum number of rooms, over all games. Default: 4,096.
    pub rooms: usize,
    /// The maximum number of open rooms, other than lobbies, that one subscriber created. Default: 64.
    pub rooms_per_address: usize,
    /// The maximum number of sessions that are waiting to be resumed. Default: 20,000.
    pub suspended_sessions: usize,
    /// The maximum size of a client's message, in bytes. Default: 4 KiB.
    pub message_bytes: usize,
    /// The message rate limit of one connection. Default: 300 per second, with a burst of 1,000.
    pub message_rate: Rate,
    /// The byte rate limit of one connection. Default: 64 KiB per second, with a burst of 256 KiB.
    pub byte_rate: Rate,
    /// The combined rate of the connections that each send over 8 KiB per second, in bytes per
    /// second on each transport. Default: 512 KiB for a subscriber, and 16 MiB in all.
    pub heavy_senders: Budget,
    /// The maximum size of an HTTP request's head, in bytes. Default: 16 KiB.
    pub request_head_bytes: usize,
    /// The timeout for receiving an HTTP request's head. Default: 10 s.
    pub request_head_time: Duration,
    /// The interval between WebSocket pings. Default: 5 s.
    pub ping_interval: Duration,
    /// How long a client may send nothing, or read none of its backlog. Default: 15 s.
    pub timeout: Duration,
    /// The maximum send backlog of one connection, in bytes. Default: 2 MiB.
    pub backlog_bytes: usize,
    /// The memory of all send backlogs and of stalled sockets' kernel buffers, in bytes. Default:
    /// 32 MiB for a subscriber, and 64 MiB in all.
    pub queued_bytes: Budget,
}

impl Default for Limits {
    fn default() -> Self {
        Self {
            connections: 10_000,
            rooms: 4096,
            rooms_per_address: 64,
            suspended_sessions: 20_000,
            message_bytes: 4 << 10,
            message_rate: Rate { per_second: 300.0, burst: 1000.0 },
            byte_rate: Rate { per_second: 65_536.0, burst: 262_144.0 },
            heavy_senders: Budget { per_subscriber: 512 << 10, total: 16 << 20 },
            request_head_bytes: 16 << 10,
            request_head_time: Duration::from_secs(10),
            ping_interval: Duration::from_secs(5),
            timeout: Duration::from_secs(15),
            backlog_bytes: 2 << 20,
            queued_bytes: Budget { per_subscriber: 32 << 20, total: 64 << 20 },
        }
    }
}
