//! Client netcode: connection, client-side prediction and snapshot interpolation. No renderer.
//!
//! Add a [`NetPlugin`], write [`LocalInput`], and draw each entity at its [`Pose`]. Each frame runs:
//!
//! | Schedule | Work |
//! |---|---|
//! | `PreUpdate` | Receive packets, or reconnect with [`Backoff`]. Then [`NetSystems::Apply`]: decode snapshots and reconcile the prediction |
//! | `Update` | [`NetSystems::Advance`]: interpolate remote entities, sample the input, and predict the local player |
//! | `PostUpdate` | Send packets |
//!
//! `docs/netcode.md` describes the protocol.

pub mod connector;
pub mod transport;

mod backoff;
mod connection;
mod error;
mod input;
mod interpolation;
mod plugin;
mod pose;
mod prediction;
mod redirect;
mod schedule;
mod snapshots;
mod socket;
mod status;

pub use self::{
    backoff::Backoff,
    error::ConnectionError,
    input::LocalInput,
    plugin::NetPlugin,
    pose::Pose,
    prediction::{LocalPlayer, RoomState},
    schedule::NetSystems,
    status::{ConnectionStatus, NetworkStats},
};
