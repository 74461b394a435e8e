//! Runs an App as a server: its command line, sockets, threads, update loop and shutdown.

mod background;
mod cli;
mod error;
mod listeners;
mod runner;
mod server;
#[cfg(unix)]
mod signals;
mod threads;
mod watchdog;

pub use self::{
    background::BackgroundServer, cli::run, error::ServerError, listeners::ServerAddresses,
    runner::use_single_thread, server::Server,
};
