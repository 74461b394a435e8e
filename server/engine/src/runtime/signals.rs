//! Graceful shutdown on a signal.

use std::{io, thread, time::Duration};

use crossbeam_channel::Sender;
use signal_hook::{
    consts::signal::{SIGHUP, SIGINT, SIGTERM},
    iterator::Signals,
};
use tracing::info;

use super::error::exit_with_error;
use crate::control::ControlRequest;

/// How long a graceful shutdown may take before the process exits with a failure.
const SHUTDOWN_TIMEOUT: Duration = Duration::from_secs(5);

/// Makes SIGINT and SIGTERM stop the server, for the rest of the process's life.
///
/// SIGHUP is ignored. Log rotation and `reload` commands send it, and expect the server to go on.
pub(super) fn spawn_signal_handler(control: Sender<ControlRequest>) -> io::Result<()> {
    let mut signals = Signals::new([SIGHUP, SIGINT, SIGTERM])?;
    let handle_signal = move || {
        for signal in signals.forever() {
            if signal != SIGHUP {
                break;
            }
            info!("ignored SIGHUP; restart the server to apply new settings");
        }
        // Sending blocks if the App is hung and its channel is full.
        thread::spawn(move || _ = control.send(ControlRequest::Stop));
        thread::sleep(SHUTDOWN_TIMEOUT);
        exit_with_error(&format!("the server did not stop within {SHUTDOWN_TIMEOUT:?}"));
    };
    thread::Builder::new().name("signals".into()).spawn(handle_signal).map(drop)
}
