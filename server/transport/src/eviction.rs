//! Chooses whom to evict when a shared resource is over its limit: the worst offender first.

use std::{
    collections::{BinaryHeap, HashMap},
    net::IpAddr,
};

use crate::subscriber::to_site;

/// How much of a resource one connection or session holds.
#[derive(Clone, Copy, Debug)]
pub struct Usage<Id> {
    /// Identifies the holder in the result of [`Budget::select_evictions`].
    pub id: Id,
    /// Its subscriber address, or `None` for a program on this machine.
    pub subscriber: Option<IpAddr>,
    /// The amount, in the unit of the [`Budget`].
    pub amount: usize,
}

/// The limits on one resource.
#[derive(Clone, Copy, Debug)]
pub struct Budget {
    /// The limit for each subscriber. It does not apply to programs on this machine.
    pub per_subscriber: usize,
    /// The limit for all of them together.
    pub total: usize,
}

impl Budget {
    /// Returns the holders to evict so that both limits are met.
    ///
    /// Each eviction is the largest holder of the largest subscriber, in the IPv4 address or IPv6
    /// /48 that holds the most. Among equal holders, the last in `usages` goes first.
    pub fn select_evictions<Id>(self, usages: Vec<Usage<Id>>) -> Vec<Id> {
        let mut total: usize = usages.iter().map(|usage| usage.amount).sum();
        if total <= self.per_subscriber.min(self.total) {
            return Vec::new();
        }
        let mut groups = HashMap::<_, Vec<_>>::new();
        for usage in usages {
            groups.entry(usage.subscriber).or_default().push(usage);
        }

        let (mut evicted, mut sites) = (Vec::new(), HashMap::<_, Site>::new());
        for (&subscriber, group) in &mut groups {
            group.sort_by_key(|usage| usage.amount);
            let mut amount: usize = group.iter().map(|usage| usage.amount).sum();
            while subscriber.is_some() && amount > self.per_subscriber {
                let Some(largest) = group.pop() else { break };
                amount -= largest.amount;
                total -= largest.amount;
                evicted.push(largest.id);
            }
            let site = sites.entry(subscriber.map(to_site)).or_default();
            site.amount += amount;
            site.subscribers.push((amount, subscriber));
        }

        let mut largest_sites: BinaryHeap<_> =
            sites.iter().map(|(&key, site)| (site.amount, key)).collect();
        while total > self.total
            && let Some((_, key)) = largest_sites.pop()
            && let Some(site) = sites.get_mut(&key)
            && let Some((amount, subscriber)) = site.subscribers.pop()
            && let Some(largest) = groups.get_mut(&subscriber).and_then(Vec::pop)
        {
            total -= largest.amount;
            site.amount -= largest.amount;
            site.subscribers.push((amount - largest.amount, subscriber));
            largest_sites.push((site.amount, key));
            evicted.push(largest.id);
        }
        evicted
    }
}

/// The total of one site, and of each of its subscribers.
#[derive(Default)]
struct Site {
    amount: usize,
    subscribers: BinaryHeap<(usize, Option<IpAddr>)>,
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Each usage is the last byte of an address, or 0 for this machine, and an amount.
    fn evict(per_subscriber: usize, total: usize, usages: &[(u8, usize)]) -> Vec<usize> {
        let to_usage = |(id, &(host, amount)): (usize, &(u8, usize))| Usage {
            id,
            subscriber: (host != 0).then_some(IpAddr::from([192, 0, 2, host])),
            amount,
        };
        Budget { per_subscriber, total }
            .select_evictions(usages.iter().enumerate().map(to_usage).collect())
    }

    #[test]
    fn subscriber_over_its_limit_loses_its_largest_holders() {
        assert_eq!(evict(10, 100, &[(1, 4), (1, 9), (1, 5), (2, 10), (0, 50)]), [1]);
    }

    #[test]
    fn spreading_over_the_subnets_of_one_ipv6_site_does_not_hide_it() {
        let to_usage = |address: IpAddr, amount| Usage {
            id: address.is_ipv6(),
            subscriber: Some(address),
            amount,
        };
        let mut usages = vec![to_usage([192, 0, 2, 1].into(), 5)];
        usages.extend(
            (0..10).map(|subnet| to_usage([0x2001, 0xdb8, 0, subnet, 0, 0, 0, 0].into(), 1)),
        );

        assert_eq!(Budget { per_subscriber: 100, total: 12 }.select_evictions(usages), [true; 3]);
    }

    #[test]
    fn at_the_total_the_largest_subscriber_goes_before_the_largest_holder() {
        assert_eq!(evict(100, 20, &[(1, 9), (2, 5), (2, 6), (2, 5), (2, 4)]), [2, 3]);
    }
}
