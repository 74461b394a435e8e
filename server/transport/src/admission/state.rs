//! The counts behind every permit and lease.

use std::{
    collections::{HashMap, VecDeque},
    net::IpAddr,
    sync::{Arc, Mutex, MutexGuard, atomic::AtomicBool},
    time::{Duration, Instant},
};

use thoughts_protocol::{
    room::RoomKey,
    token_bucket::{Rate, TokenBucket},
};
use tokio::sync::Notify;

use super::{AdmissionPolicy, RejectCounter, accounts::Accounts};

/// The sustained rate of new connections from all subscribers together, per second.
const TOTAL_CONNECTIONS_PER_SECOND: f32 = 1000.0;

/// Enforces an [`AdmissionPolicy`] by issuing permits. Clones share their state.
#[derive(Clone)]
pub struct Admission(Arc<Shared>);

struct Shared {
    policy: AdmissionPolicy,
    rejections: RejectCounter,
    epoch: Instant,
    counts: Mutex<Counts>,
}

pub(super) struct Counts {
    pub(super) connection_count: usize,
    /// Plain HTTP connections, other than those of trusted proxies.
    pub(super) http_count: usize,
    pub(super) connect_limiter: TokenBucket,
    pub(super) accounts: Accounts,
    /// For each subscriber, the revocation flag of each connection that can be evicted, oldest first.
    pub(super) evictable: HashMap<IpAddr, Vec<Arc<AtomicBool>>>,
    /// Likewise for plain HTTP connections.
    pub(super) evictable_http: HashMap<IpAddr, VecDeque<Arc<Notify>>>,
    pub(super) rooms: HashMap<RoomKey, RoomRecord>,
}

#[derive(Default)]
pub(super) struct RoomRecord {
    /// Whether it is being closed, so that entering it counts as opening it again.
    pub(super) is_evicted: bool,
    /// The subscriber that the room counts against, if any.
    pub(super) opener: Option<IpAddr>,
    pub(super) lease_count: usize,
    pub(super) connection_count: usize,
}

impl Admission {
    /// Creates the state for a server with no connections.
    pub fn new(policy: AdmissionPolicy) -> Self {
        let burst = policy.limits.connections as f32;
        let counts = Mutex::new(Counts {
            connection_count: 0,
            http_count: 0,
            connect_limiter: TokenBucket::full(Rate {
                per_second: TOTAL_CONNECTIONS_PER_SECOND,
                burst,
            }),
            accounts: Accounts::new(policy.max_per_address),
            evictable: HashMap::new(),
            evictable_http: HashMap::new(),
            rooms: HashMap::new(),
        });
        Self(Arc::new(Shared {
            policy,
            rejections: Default::default(),
            epoch: Instant::now(),
            counts,
        }))
    }

    /// The policy that it enforces.
    pub fn policy(&self) -> &AdmissionPolicy {
        &self.0.policy
    }

    /// The number of rejected requests, by reason.
    pub fn rejections(&self) -> &RejectCounter {
        &self.0.rejections
    }

    /// Returns the number of connections in each room that is open.
    pub fn count_by_room(&self) -> HashMap<RoomKey, usize> {
        let counts = self.lock_counts();
        let occupied = counts.rooms.iter().filter(|(_, room)| room.connection_count > 0);
        occupied.map(|(key, room)| (key.clone(), room.connection_count)).collect()
    }

    pub(super) fn now(&self) -> Duration {
        self.0.epoch.elapsed()
    }

    pub(super) fn lock_counts(&self) -> MutexGuard<'_, Counts> {
        self.0.counts.lock().expect("no thread panics while it holds the admission counts")
    }
}

/// The most that a server-wide `limit` is exceeded by, while evicted or replaced holders close.
pub(super) fn add_headroom(limit: usize) -> usize {
    limit.saturating_add((limit / 10).max(16))
}
