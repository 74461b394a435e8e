//! What a Thoughts server and its clients must agree on in every game: ids, ticks, inputs,
//! snapshots and addresses.
//!
//! This crate names no game, opens no socket and reads no clock. Time and bytes are arguments.

pub mod address;
pub mod disconnect;
pub mod input;
pub mod interpolation;
pub mod json;
pub mod player;
pub mod replica;
pub mod resume;
pub mod room;
pub mod server_url;
pub mod tick;
pub mod token_bucket;
pub mod udp;
