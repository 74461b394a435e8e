//! A seeded, in-memory network that delays, reorders and drops datagrams.

use std::{
    collections::{BTreeMap, HashMap},
    io,
    net::{Ipv4Addr, SocketAddr},
    sync::{Arc, Mutex, MutexGuard},
    time::Duration,
};

use rand::{RngExt, SeedableRng};
use thoughts_protocol::udp::{DatagramAddresses, DatagramSocket};

use crate::random::TestRng;

/// Latency, jitter and packet loss, in both directions. The default has none of them.
#[derive(Clone, Copy, Debug, Default)]
pub struct Conditions {
    /// The mean round-trip time.
    pub round_trip: Duration,
    /// The width of the uniform distribution of one-way delays.
    pub jitter: Duration,
    /// The probability that a datagram is dropped, from 0 to 1.
    pub loss: f64,
}

impl Conditions {
    /// A 150 ms round trip, 30 ms of jitter and 5% loss.
    pub const BAD: Self = Self {
        round_trip: Duration::from_millis(150),
        jitter: Duration::from_millis(30),
        loss: 0.05,
    };
}

/// A shared handle to an in-memory datagram network with a simulated clock.
#[derive(Clone)]
pub struct MemoryNetwork(Arc<Mutex<NetworkState>>);

struct NetworkState {
    conditions: Conditions,
    rng: TestRng,
    now: Duration,
    sent_count: u64,
    /// The datagrams in flight, by destination.
    queues: HashMap<SocketAddr, BTreeMap<DeliveryOrder, QueuedDatagram>>,
    /// By destination, including dropped datagrams.
    sent_bytes: HashMap<SocketAddr, usize>,
}

#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct DeliveryOrder {
    arrival_time: Duration,
    send_index: u64,
}

struct QueuedDatagram {
    source: SocketAddr,
    payload: Vec<u8>,
}

/// A datagram socket on a [`MemoryNetwork`].
#[derive(Clone)]
pub struct MemorySocket {
    /// The socket's local address.
    pub address: SocketAddr,
    network: MemoryNetwork,
}

impl MemoryNetwork {
    /// Creates a network whose delays and losses are determined by `seed`.
    pub fn new(conditions: Conditions, seed: u64) -> Self {
        Self(Arc::new(Mutex::new(NetworkState {
            conditions,
            rng: TestRng::seed_from_u64(seed),
            now: Duration::ZERO,
            sent_count: 0,
            queues: HashMap::new(),
            sent_bytes: HashMap::new(),
        })))
    }

    /// Creates a socket with a unique address.
    pub fn bind(&self) -> MemorySocket {
        let queues = &mut self.lock_state().queues;
        let address = SocketAddr::from((Ipv4Addr::LOCALHOST, queues.len() as u16 + 1));
        queues.insert(address, BTreeMap::new());
        MemorySocket { address, network: self.clone() }
    }

    /// Sets the conditions for datagrams that are sent from now on.
    pub fn set_conditions(&self, conditions: Conditions) {
        self.lock_state().conditions = conditions;
    }

    /// Advances the network's clock by `duration`.
    pub fn advance(&self, duration: Duration) {
        self.lock_state().now += duration;
    }

    /// The total size of the datagrams sent to `address`, including dropped ones.
    pub fn bytes_sent_to(&self, address: SocketAddr) -> usize {
        self.lock_state().sent_bytes.get(&address).copied().unwrap_or(0)
    }

    fn lock_state(&self) -> MutexGuard<'_, NetworkState> {
        self.0.lock().expect("the network mutex should not be poisoned")
    }
}

impl MemorySocket {
    /// Reads the next datagram that has arrived into `buffer`, and returns its length and source.
    pub fn receive_from(&self, buffer: &mut [u8]) -> Option<(usize, SocketAddr)> {
        let state = &mut *self.network.lock_state();
        let next = state.queues.get_mut(&self.address)?.first_entry()?;
        if next.key().arrival_time > state.now {
            return None;
        }
        let QueuedDatagram { source, payload } = next.remove();
        buffer[..payload.len()].copy_from_slice(&payload);
        Some((payload.len(), source))
    }

    /// Sends `datagram` to `destination`, subject to the network's [`Conditions`].
    pub fn send_to(&self, datagram: &[u8], destination: SocketAddr) {
        let state = &mut *self.network.lock_state();
        let Conditions { round_trip, jitter, loss } = state.conditions;
        state.sent_count += 1;
        *state.sent_bytes.entry(destination).or_default() += datagram.len();
        let delay = round_trip.saturating_sub(jitter) / 2 + jitter.mul_f32(state.rng.random());
        let Some(queue) = state.queues.get_mut(&destination) else { return };
        let is_dropped = state.rng.random_bool(loss);
        if !is_dropped {
            queue.insert(
                DeliveryOrder { arrival_time: state.now + delay, send_index: state.sent_count },
                QueuedDatagram { source: self.address, payload: datagram.into() },
            );
        }
    }
}

impl DatagramSocket for MemorySocket {
    fn receive(&mut self, buffer: &mut [u8]) -> io::Result<(usize, DatagramAddresses)> {
        let (length, source) = self.receive_from(buffer).ok_or(io::ErrorKind::WouldBlock)?;
        Ok((length, source.into()))
    }

    fn send(&mut self, datagram: &[u8], addresses: DatagramAddresses) -> io::Result<()> {
        self.send_to(datagram, addresses.remote);
        Ok(())
    }
}
