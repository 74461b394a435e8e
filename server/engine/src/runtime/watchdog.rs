//! Detects a hung App or bridge.

use std::{io, thread, time::Duration};

use super::Server;

/// The watchdog counts consecutive checks, not time, so that a paused machine does not appear hung.
const CHECK_COUNT: u32 = 6;

impl Server {
    /// Calls `on_hang`, on a thread of its own, once the App or the bridge has been hung for about
    /// `timeout`.
    pub fn spawn_watchdog(
        &self,
        timeout: Duration,
        on_hang: impl FnOnce() + Send + 'static,
    ) -> io::Result<()> {
        let load = self.load.clone();
        let watch = move || {
            let mut failed_checks = 0;
            while failed_checks < CHECK_COUNT {
                thread::sleep(timeout / CHECK_COUNT);
                failed_checks = if load.is_hung() { failed_checks + 1 } else { 0 };
            }
            on_hang();
        };
        thread::Builder::new().name("watchdog".into()).spawn(watch).map(drop)
    }
}
