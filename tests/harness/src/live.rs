//! Servers on loopback ports, and blocking clients for them.

mod client;
mod http;
mod process;
mod redis;
mod server;
mod tcp;

pub use self::{
    client::LiveClient,
    http::{HttpResponse, send_request},
    process::ServerProcess,
    redis::RedisProcess,
    server::LiveServer,
    tcp::{connect_tcp, find_free_address},
};
