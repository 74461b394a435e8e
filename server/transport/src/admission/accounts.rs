//! Per-subscriber accounting. A subscriber is an IPv4 address or an IPv6 /64.

use std::{collections::HashMap, net::IpAddr, num::NonZeroUsize, time::Duration};

use thoughts_protocol::token_bucket::{Rate, TokenBucket};

use crate::subscriber::to_site;

/// The limits of an IPv6 /48, as a multiple of a subscriber's.
const SITE_FACTOR: usize = 16;

/// The sustained rate of new connections from one subscriber, per second, and of resumed ones.
const CONNECTIONS_PER_SECOND: f32 = 10.0;

/// The lowest burst of resumed connections and of page loads, however low `--max-per-address` is.
const MIN_BURST: usize = 32;

/// The sustained rate of costly requests from one subscriber, per second, such as for a file that
/// needs compressing. The burst is one page load for each connection that the subscriber may have.
const REQUESTS_PER_SECOND: f32 = 100.0;
const FILES_PER_PAGE: usize = 40;

/// The table is not pruned below this many entries.
const MIN_PRUNE_LENGTH: usize = 1024;

/// A set of addresses that share their limits.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Scope {
    Subscriber(IpAddr),
    Site(IpAddr),
}

/// The scopes that `subscriber` counts against, widest first.
fn list_scopes(subscriber: IpAddr) -> impl Iterator<Item = Scope> {
    let site = subscriber.is_ipv6().then(|| Scope::Site(to_site(subscriber)));
    site.into_iter().chain([Scope::Subscriber(subscriber)])
}

/// What one subscriber, or one IPv6 /48, holds.
#[derive(Clone, Copy)]
pub(super) struct Account {
    /// Multiplies every limit.
    pub(super) scale: usize,
    pub(super) connection_count: usize,
    pub(super) http_count: usize,
    pub(super) room_count: usize,
    pub(super) connect_limiter: TokenBucket,
    pub(super) resume_limiter: TokenBucket,
    pub(super) request_limiter: TokenBucket,
}

impl Account {
    fn new(scope: Scope, max_per_address: NonZeroUsize) -> Self {
        let scale = if matches!(scope, Scope::Site(_)) { SITE_FACTOR } else { 1 };
        let create_limiter = |per_second: f32, burst: usize| {
            let per_second = per_second * scale as f32;
            TokenBucket::full(Rate { per_second, burst: burst as f32 * scale as f32 })
        };
        let burst = max_per_address.get().max(MIN_BURST);
        Self {
            scale,
            connection_count: 0,
            http_count: 0,
            room_count: 0,
            connect_limiter: create_limiter(CONNECTIONS_PER_SECOND, max_per_address.get()),
            resume_limiter: create_limiter(CONNECTIONS_PER_SECOND, burst),
            request_limiter: create_limiter(
                REQUESTS_PER_SECOND,
                burst.saturating_mul(FILES_PER_PAGE),
            ),
        }
    }

    fn is_unused(&mut self, now: Duration) -> bool {
        self.connection_count + self.http_count + self.room_count == 0
            && self.connect_limiter.fill_ratio(now) >= 1.0
            && self.resume_limiter.fill_ratio(now) >= 1.0
            && self.request_limiter.fill_ratio(now) >= 1.0
    }
}

/// The accounts of the subscribers that hold something or have connected recently.
pub(super) struct Accounts {
    accounts: HashMap<Scope, Account>,
    max_per_address: NonZeroUsize,
    prune_length: usize,
}

impl Accounts {
    pub(super) fn new(max_per_address: NonZeroUsize) -> Self {
        Self { accounts: HashMap::new(), max_per_address, prune_length: MIN_PRUNE_LENGTH }
    }

    /// Returns a copy of each account that `subscriber` counts against, its own last. A program on
    /// this machine has none. It creates no entry, so a rejected request costs no memory.
    pub(super) fn get(&self, subscriber: Option<IpAddr>) -> impl Iterator<Item = Account> {
        subscriber.into_iter().flat_map(list_scopes).map(|scope| {
            let existing = self.accounts.get(&scope).copied();
            existing.unwrap_or_else(|| Account::new(scope, self.max_per_address))
        })
    }

    /// Applies `change` to each account that `subscriber` counts against.
    pub(super) fn update(&mut self, subscriber: Option<IpAddr>, change: impl Fn(&mut Account)) {
        for scope in subscriber.into_iter().flat_map(list_scopes) {
            let entry = self.accounts.entry(scope);
            change(entry.or_insert_with(|| Account::new(scope, self.max_per_address)));
        }
    }

    /// Removes unused accounts whenever the table has doubled.
    pub(super) fn prune(&mut self, now: Duration) {
        if self.accounts.len() >= self.prune_length {
            self.accounts.retain(|_, account| !account.is_unused(now));
            self.prune_length = (2 * self.accounts.len()).max(MIN_PRUNE_LENGTH);
        }
    }

    /// Returns the largest holder of a resource within the site that holds the most, if that site
    /// has at least two more than the requester's. Taking one from it then makes them more equal.
    pub(super) fn find_worst_offender(
        &self,
        requester: Option<IpAddr>,
        get_count: impl Fn(IpAddr, &Account) -> usize,
    ) -> Option<IpAddr> {
        // Each site's total, and the count and address of its largest subscriber.
        let mut sites = HashMap::new();
        for (scope, account) in &self.accounts {
            let Scope::Subscriber(subscriber) = *scope else { continue };
            let count = get_count(subscriber, account);
            if count > 0 {
                let (total, largest) =
                    sites.entry(to_site(subscriber)).or_insert((0, (count, subscriber)));
                *total += count;
                *largest = (*largest).max((count, subscriber));
            }
        }
        let own_site = requester.and_then(|requester| sites.get(&to_site(requester)));
        let own_total = own_site.map_or(0, |&(total, _)| total);
        let (worst_total, (_, worst)) = sites.into_values().max()?;
        (worst_total >= own_total + 2).then_some(worst)
    }
}
