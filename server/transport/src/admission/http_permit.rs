//! The limits on plain HTTP connections and requests.

use std::{collections::VecDeque, net::IpAddr, sync::Arc};

use axum::http::HeaderMap;
use tokio::sync::Notify;

use super::{Admission, RejectReason, client_address::resolve_client_address, state::add_headroom};
use crate::subscriber::to_subscriber;

/// A subscriber's limit, as a multiple of `max_per_address`. A browser opens six connections to
/// load a page, and one more for its handshake.
const SUBSCRIBER_FACTOR: usize = 7;

/// The lowest limit for a subscriber.
const MIN_SUBSCRIBER_LIMIT: usize = 16;

/// The limit for all subscribers together.
const MAX_TOTAL: usize = 2048;

/// Counts one plain HTTP connection, until it is dropped.
pub(crate) struct HttpPermit {
    admission: Admission,
    /// `None` for a trusted proxy, which has no limit.
    subscriber: Option<IpAddr>,
    revocation: Arc<Notify>,
}

impl Admission {
    /// Charges a request for a static file, with these `headers` from the TCP `peer`, to its client.
    pub fn charge_file_request(
        &self,
        peer: IpAddr,
        headers: &HeaderMap,
    ) -> Result<(), RejectReason> {
        self.charge_request(
            resolve_client_address(self.policy(), peer, headers).unwrap_or(Some(peer)),
        )
    }

    /// Charges a costly request to the rate limit of the client at `address`.
    pub fn charge_request(&self, address: Option<IpAddr>) -> Result<(), RejectReason> {
        let (subscriber, now, mut counts) =
            (address.map(to_subscriber), self.now(), self.lock_counts());
        if counts
            .accounts
            .get(subscriber)
            .any(|mut account| account.request_limiter.available(now) < 1.0)
        {
            return Err(RejectReason::RequestRate);
        }
        counts.accounts.prune(now);
        counts.accounts.update(subscriber, |account| _ = account.request_limiter.try_acquire(now));
        Ok(())
    }

    /// At the total, revokes the oldest permit of the subscriber with the most.
    pub(crate) fn acquire_http(&self, peer: IpAddr) -> Option<HttpPermit> {
        let revocation = Arc::new(Notify::new());
        if self.policy().is_trusted_proxy(peer) {
            return Some(HttpPermit { admission: self.clone(), subscriber: None, revocation });
        }
        let (subscriber, counts) = (to_subscriber(peer), &mut *self.lock_counts());
        let limit = self.policy().max_per_address.get().saturating_mul(SUBSCRIBER_FACTOR);
        let limit = limit.max(MIN_SUBSCRIBER_LIMIT);
        let is_over_limit = counts
            .accounts
            .get(Some(subscriber))
            .any(|account| account.http_count / account.scale >= limit);
        if is_over_limit || counts.http_count >= add_headroom(MAX_TOTAL) {
            return None;
        }
        if counts.http_count >= MAX_TOTAL {
            let count_evictable =
                |subscriber, _: &_| counts.evictable_http.get(&subscriber).map_or(0, VecDeque::len);
            let offender =
                counts.accounts.find_worst_offender(Some(subscriber), count_evictable)?;
            counts.evictable_http.get_mut(&offender)?.pop_front()?.notify_one();
        }
        counts.http_count += 1;
        counts.evictable_http.entry(subscriber).or_default().push_back(revocation.clone());
        counts.accounts.prune(self.now());
        counts.accounts.update(Some(subscriber), |account| account.http_count += 1);
        Some(HttpPermit { admission: self.clone(), subscriber: Some(subscriber), revocation })
    }
}

impl HttpPermit {
    /// Completes when the connection must be closed, to make room for another subscriber's.
    pub(crate) async fn wait_for_revocation(&self) {
        self.revocation.notified().await;
    }
}

impl Drop for HttpPermit {
    fn drop(&mut self) {
        let Some(subscriber) = self.subscriber else { return };
        let counts = &mut *self.admission.lock_counts();
        counts.http_count -= 1;
        counts.accounts.update(self.subscriber, |account| account.http_count -= 1);
        if let Some(revocations) = counts.evictable_http.get_mut(&subscriber) {
            revocations.retain(|revocation| !Arc::ptr_eq(revocation, &self.revocation));
            if revocations.is_empty() {
                counts.evictable_http.remove(&subscriber);
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use std::{
        num::NonZeroUsize,
        pin::pin,
        task::{Context, Waker},
    };

    use super::*;
    use crate::{Limits, admission::AdmissionPolicy};

    fn is_revoked(permit: &HttpPermit) -> bool {
        pin!(permit.wait_for_revocation()).poll(&mut Context::from_waker(Waker::noop())).is_ready()
    }

    #[test]
    fn class_can_load_a_page_at_once_and_the_largest_holder_gives_way_at_the_total() {
        let admission = Admission::new(AdmissionPolicy {
            limits: Limits::default(),
            max_per_address: NonZeroUsize::new(256).unwrap(),
            trusted_proxies: Vec::new(),
            allowed_origins: Vec::new(),
        });
        let acquire = |host| admission.acquire_http([192, 0, 2, host].into());

        let largest: Vec<_> = (0..3000).map_while(|_| acquire(1)).collect();
        let other: Vec<_> = (0..257).map_while(|_| acquire(2)).collect();

        assert_eq!([largest.len(), other.len()], [256 * 7, 257]);
        assert_eq!([&largest[0], &largest[1], &other[0]].map(is_revoked), [true, false, false]);
    }
}
