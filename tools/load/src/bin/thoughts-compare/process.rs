//! Starts and stops the server processes that are measured.

use std::{
    net::{Ipv4Addr, SocketAddr, TcpListener, TcpStream},
    process::{Child, Command, Stdio},
    thread,
    time::{Duration, Instant},
};

use anyhow::{Context, Result, bail, ensure};

const START_TIMEOUT: Duration = Duration::from_secs(10);
const START_POLL_INTERVAL: Duration = Duration::from_millis(20);

/// A runtime keeps initializing after it listens. That memory must not count as the connections'.
const INITIALIZATION_DELAY: Duration = Duration::from_millis(200);

/// A running server, which is killed when this is dropped.
pub(crate) struct SpawnedServer {
    pub(crate) process: Child,
    pub(crate) address: SocketAddr,
}

impl SpawnedServer {
    /// Runs the command that `build_command` returns for a free loopback address, and waits until
    /// the process listens on that address.
    pub(crate) fn start(build_command: impl FnOnce(SocketAddr) -> Command) -> Result<Self> {
        // The port is free again once the temporary listener is dropped.
        let address = TcpListener::bind((Ipv4Addr::LOCALHOST, 0))?.local_addr()?;
        let mut command = build_command(address);
        let process = command.stdout(Stdio::null()).spawn();
        let process = process.with_context(|| format!("cannot run {command:?}"))?;
        let mut server = Self { process, address };

        let deadline = Instant::now() + START_TIMEOUT;
        while TcpStream::connect(address).is_err() {
            if let Some(status) = server.process.try_wait()? {
                bail!("{command:?} exited with {status}");
            }
            ensure!(
                Instant::now() < deadline,
                "{command:?} is not listening on {address} after {START_TIMEOUT:?}"
            );
            thread::sleep(START_POLL_INTERVAL);
        }
        thread::sleep(INITIALIZATION_DELAY);
        Ok(server)
    }
}

impl Drop for SpawnedServer {
    fn drop(&mut self) {
        // These fail only if the process has already exited.
        _ = self.process.kill();
        _ = self.process.wait();
    }
}
