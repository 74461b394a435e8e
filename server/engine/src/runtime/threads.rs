//! Threads that the server cannot run without.

use std::{
    io,
    thread::{self, JoinHandle},
};

use crossbeam_channel::Sender;
use tracing::error;

use crate::control::ControlRequest;

/// Spawns a thread that stops the App when it ends, whether by returning or by panicking.
pub(super) fn spawn_essential_thread(
    name: &'static str,
    control: &Sender<ControlRequest>,
    work: impl FnOnce() -> io::Result<()> + Send + 'static,
) -> io::Result<JoinHandle<()>> {
    let guard = ExitGuard(control.clone());
    thread::Builder::new().name(name.into()).spawn(move || {
        let _guard = guard;
        if let Err(error) = work() {
            error!(%error, "the {name} thread failed");
        }
    })
}

struct ExitGuard(Sender<ControlRequest>);

impl Drop for ExitGuard {
    fn drop(&mut self) {
        _ = self.0.send(ControlRequest::ThreadEnded);
    }
}
