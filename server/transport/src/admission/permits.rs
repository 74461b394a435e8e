//! The limits on the number and the rate of WebSocket and UDP connections.

use std::{
    net::IpAddr,
    sync::{
        Arc,
        atomic::{AtomicBool, Ordering},
    },
    time::Duration,
};

use super::{
    Admission, RejectReason, RoomLease,
    accounts::Account,
    state::{Counts, add_headroom},
};
use crate::subscriber::to_subscriber;

/// The fewest connections that a subscriber can add by resuming, beyond its limit.
const MIN_RESUME_HEADROOM: usize = 16;

/// Why a permit is requested.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum PermitPurpose {
    /// A connection for a new session.
    New,
    /// A connection with a valid resume secret. It has higher limits and a rate limit of its own,
    /// since the connection that it replaces may still be counted.
    Resume,
    /// Checks what [`Self::New`] would do, without spending a token or evicting anyone.
    DryRun,
}

/// Counts one WebSocket or UDP connection against every limit, until it is dropped.
pub struct ConnectionPermit {
    pub(super) admission: Admission,
    subscriber: Option<IpAddr>,
    purpose: PermitPurpose,
    is_revoked: Arc<AtomicBool>,
    /// `None` for a connection that is proxied to another cluster member.
    pub(super) room: Option<RoomLease>,
}

impl Admission {
    /// Admits a connection. If `address` is `None`, only the server-wide connection limit applies.
    ///
    /// On a full server, it revokes a permit of the subscriber with the most connections, unless
    /// the requester has about as many.
    pub fn acquire(
        &self,
        address: Option<IpAddr>,
        purpose: PermitPurpose,
    ) -> Result<ConnectionPermit, RejectReason> {
        let (subscriber, now) = (address.map(to_subscriber), self.now());
        let counts = &mut *self.lock_counts();
        let is_rate_exhausted = counts.connect_limiter.available(now) < 1.0;
        for account in counts.accounts.get(subscriber) {
            self.check_account(account, purpose, is_rate_exhausted, now)?;
        }
        self.make_room_for_connection(counts, subscriber, purpose)?;

        if subscriber.is_some() && purpose == PermitPurpose::New {
            counts.connect_limiter.try_acquire(now);
        }
        counts.connection_count += 1;
        counts.accounts.prune(now);
        counts.accounts.update(subscriber, |account| {
            account.connection_count += 1;
            match purpose {
                PermitPurpose::New => _ = account.connect_limiter.try_acquire(now),
                PermitPurpose::Resume => _ = account.resume_limiter.try_acquire(now),
                PermitPurpose::DryRun => {}
            }
        });
        let (admission, is_revoked) = (self.clone(), Arc::default());
        Ok(ConnectionPermit { admission, subscriber, purpose, is_revoked, room: None })
    }

    fn check_account(
        &self,
        mut account: Account,
        purpose: PermitPurpose,
        is_total_rate_exhausted: bool,
        now: Duration,
    ) -> Result<(), RejectReason> {
        let limit = self.policy().max_per_address.get().saturating_mul(account.scale);
        let (max_count, is_within_rate) = match purpose {
            PermitPurpose::Resume => (
                limit.saturating_add(limit.max(MIN_RESUME_HEADROOM)),
                account.resume_limiter.available(now) >= 1.0,
            ),
            // At the server-wide rate, those that have used half of their burst are rejected first.
            _ if is_total_rate_exhausted => (limit, account.connect_limiter.fill_ratio(now) > 0.5),
            _ => (limit, account.connect_limiter.available(now) >= 1.0),
        };
        if account.connection_count >= max_count {
            Err(RejectReason::AddressFull(limit))
        } else if is_within_rate {
            Ok(())
        } else {
            Err(RejectReason::ConnectionRate)
        }
    }

    fn make_room_for_connection(
        &self,
        counts: &mut Counts,
        subscriber: Option<IpAddr>,
        purpose: PermitPurpose,
    ) -> Result<(), RejectReason> {
        let limit = self.policy().limits.connections;
        if counts.connection_count < limit {
            return Ok(());
        }
        let count_evictable =
            |subscriber, _: &_| counts.evictable.get(&subscriber).map_or(0, Vec::len);
        let offender = counts.accounts.find_worst_offender(subscriber, count_evictable);
        if purpose != PermitPurpose::DryRun
            && let Some(newest) =
                offender.and_then(|offender| counts.evictable.get_mut(&offender)?.pop())
        {
            newest.store(true, Ordering::Relaxed);
        }
        let is_entitled = offender.is_some() || purpose == PermitPurpose::Resume;
        if is_entitled && counts.connection_count < add_headroom(limit) {
            Ok(())
        } else {
            Err(RejectReason::ServerFull(limit))
        }
    }
}

impl ConnectionPermit {
    /// The subscriber address that the connection counts against, if any.
    pub fn address(&self) -> Option<IpAddr> {
        self.subscriber
    }

    /// Why it was requested.
    pub fn purpose(&self) -> PermitPurpose {
        self.purpose
    }

    /// Whether the connection must be closed, to make room for another subscriber's.
    pub fn is_revoked(&self) -> bool {
        self.is_revoked.load(Ordering::Relaxed)
    }

    /// Only a connection in a local room checks [`Self::is_revoked`], so only it is evictable.
    pub(super) fn mark_evictable(&self, counts: &mut Counts) {
        if let Some(subscriber) = self.subscriber {
            counts.evictable.entry(subscriber).or_default().push(self.is_revoked.clone());
        }
    }
}

impl Drop for ConnectionPermit {
    fn drop(&mut self) {
        let counts = &mut *self.admission.lock_counts();
        counts.connection_count -= 1;
        counts.accounts.update(self.subscriber, |account| account.connection_count -= 1);
        if let Some(room) = self.room.as_ref().and_then(|lease| counts.rooms.get_mut(lease.key())) {
            room.connection_count -= 1;
        }
        if let Some(subscriber) = self.subscriber
            && let Some(flags) = counts.evictable.get_mut(&subscriber)
        {
            flags.retain(|flag| !Arc::ptr_eq(flag, &self.is_revoked));
            if flags.is_empty() {
                counts.evictable.remove(&subscriber);
            }
        }
    }
}
