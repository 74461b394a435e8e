//! The address ranges that share limits.

use std::net::{IpAddr, Ipv6Addr};

/// Masks `address` to its subscriber: an IPv4 address, or an IPv6 /64.
pub(crate) fn to_subscriber(address: IpAddr) -> IpAddr {
    mask_ipv6(address.to_canonical(), 64)
}

/// Masks `subscriber` to its site: an IPv4 address, or an IPv6 /48, which one customer often has.
pub(crate) fn to_site(subscriber: IpAddr) -> IpAddr {
    mask_ipv6(subscriber, 48)
}

fn mask_ipv6(address: IpAddr, prefix_length: u32) -> IpAddr {
    match address {
        IpAddr::V6(address) => {
            Ipv6Addr::from_bits(address.to_bits() & !(u128::MAX >> prefix_length)).into()
        }
        IpAddr::V4(_) => address,
    }
}
