//! A server on a thread of the current process.

use std::{
    sync::mpsc,
    thread::{self, JoinHandle},
};

use bevy_app::App;
use crossbeam_channel::Sender;
use tracing::error;

use super::{Server, ServerAddresses, ServerError};
use crate::control::ControlRequest;

/// A server that runs on its own thread, for local play and tests. Dropping it starts a shutdown.
pub struct BackgroundServer {
    addresses: ServerAddresses,
    control: Sender<ControlRequest>,
    thread: Option<JoinHandle<Result<(), ServerError>>>,
}

impl BackgroundServer {
    /// Starts the server, and returns once it is listening. `new_app` runs on the new thread,
    /// because an `App` is not `Send`.
    pub fn start(new_app: impl FnOnce() -> App + Send + 'static) -> Result<Self, ServerError> {
        let (started_sender, started) = mpsc::sync_channel(1);
        let thread = thread::Builder::new().name("server".into()).spawn(move || {
            let server = Server::bind(new_app())?;
            _ = started_sender.send((server.addresses(), server.control_sender()));
            let result = server.run();
            if let Err(error) = &result {
                error!("{error}");
            }
            result
        })?;
        match started.recv() {
            Ok((addresses, control)) => Ok(Self { addresses, control, thread: Some(thread) }),
            Err(_) => Err(join_server(thread).err().unwrap_or(ServerError::Failed)),
        }
    }

    /// The addresses that it is bound to.
    pub fn addresses(&self) -> ServerAddresses {
        self.addresses
    }

    /// Stops the server, and waits until every connection is closed.
    pub fn stop(&mut self) -> Result<(), ServerError> {
        _ = self.control.send(ControlRequest::Stop);
        self.thread.take().map_or(Ok(()), join_server)
    }
}

impl Drop for BackgroundServer {
    fn drop(&mut self) {
        _ = self.control.send(ControlRequest::Stop);
    }
}

fn join_server(thread: JoinHandle<Result<(), ServerError>>) -> Result<(), ServerError> {
    thread.join().unwrap_or(Err(ServerError::Failed))
}
