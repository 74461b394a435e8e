//! A socket that records what it sends, and whose operations a test can make fail.

use std::{
    io,
    sync::{Arc, Mutex, MutexGuard},
};

use thoughts_harness::MemorySocket;
use thoughts_protocol::udp::{DatagramAddresses, DatagramSocket};

/// Clones share their [`SocketFaults`].
#[derive(Clone)]
pub(crate) struct FaultySocket {
    inner: MemorySocket,
    faults: Arc<Mutex<SocketFaults>>,
}

#[derive(Default)]
pub(crate) struct SocketFaults {
    /// Whether every send fails with `WouldBlock`.
    pub(crate) is_send_blocked: bool,
    /// Whether every inbound datagram is lost.
    pub(crate) drops_inbound: bool,
    /// How many of the next reads fail with `ConnectionReset`.
    pub(crate) reset_count: u64,
    /// The datagrams that were sent.
    pub(crate) sent: Vec<Vec<u8>>,
}

impl FaultySocket {
    pub(crate) fn new(inner: MemorySocket) -> Self {
        Self { inner, faults: Arc::default() }
    }

    pub(crate) fn lock_faults(&self) -> MutexGuard<'_, SocketFaults> {
        self.faults.lock().unwrap()
    }
}

impl DatagramSocket for FaultySocket {
    fn receive(&mut self, buffer: &mut [u8]) -> io::Result<(usize, DatagramAddresses)> {
        let mut faults = self.faults.lock().unwrap();
        if faults.reset_count > 0 {
            faults.reset_count -= 1;
            return Err(io::ErrorKind::ConnectionReset.into());
        }
        if faults.drops_inbound {
            return Err(io::ErrorKind::WouldBlock.into());
        }
        self.inner.receive(buffer)
    }

    fn send(&mut self, datagram: &[u8], addresses: DatagramAddresses) -> io::Result<()> {
        let mut faults = self.faults.lock().unwrap();
        if faults.is_send_blocked {
            return Err(io::ErrorKind::WouldBlock.into());
        }
        faults.sent.push(datagram.to_vec());
        self.inner.send(datagram, addresses)
    }
}
