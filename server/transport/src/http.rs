//! HTTP: the listener, static files, and the WebSocket handshake.

mod files;
mod listener;
mod server;
mod upgrade;

pub use self::{
    files::{StaticFiles, redirect_without_trailing_slash},
    listener::bind_tcp,
    server::{PeerAddress, serve_http},
    upgrade::{Handshake, is_websocket_upgrade, take_stream},
};
