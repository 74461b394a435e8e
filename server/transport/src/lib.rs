//! The network layer of the Thoughts engine. It has no ECS and no knowledge of any game.
//!
//! | Module | Job |
//! |---|---|
//! | [`admission`] | Parses connection requests, and enforces connection limits |
//! | [`http`] | Serves HTTP and static files, and upgrades WebSocket handshakes |
//! | [`bridge`] | The thread that reads and writes every WebSocket |
//! | [`channel`] | The bounded channels between the bridge and the App |
//! | [`udp`] | The netcode endpoint and renet connections of UDP clients |

pub mod admission;
pub mod bridge;
pub mod channel;
pub mod http;
pub mod udp;

mod eviction;
mod header_list;
mod inbound_limiter;
mod limits;
mod subscriber;

pub use self::{
    eviction::{Budget, Usage},
    limits::Limits,
};
