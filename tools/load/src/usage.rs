//! A process's resource usage, from Linux's `/proc`.

use std::time::Instant;

use anyhow::{Context, Result};
use procfs::process::Process;

/// A process's resource usage at one instant.
#[derive(Clone, Copy)]
pub(crate) struct ProcessUsage {
    pub(crate) resident_bytes: u64,
    /// The number of open file descriptors. `None` for another user's process.
    pub(crate) descriptors: Option<usize>,
    /// User and system time of all threads, usually with a resolution of 10 ms.
    cpu_seconds: f64,
    time: Instant,
}

impl ProcessUsage {
    pub(crate) fn read_current() -> Result<Self> {
        Self::read(std::process::id().cast_signed())
    }

    pub(crate) fn read(pid: i32) -> Result<Self> {
        Self::read_procfs(pid).with_context(|| format!("cannot measure process {pid}"))
    }

    /// The CPU usage since `earlier`, as a fraction of one core.
    pub(crate) fn cpu_since(self, earlier: Self) -> f64 {
        (self.cpu_seconds - earlier.cpu_seconds) / (self.time - earlier.time).as_secs_f64()
    }

    fn read_procfs(pid: i32) -> Result<Self> {
        let process = Process::new(pid)?;
        let stat = process.stat()?;
        let resident_kib = process.status()?.vmrss.context("it has exited")?;
        Ok(Self {
            resident_bytes: resident_kib * 1024,
            descriptors: process.fd_count().ok(),
            cpu_seconds: (stat.utime + stat.stime) as f64 / procfs::ticks_per_second() as f64,
            time: Instant::now(),
        })
    }
}
