//! The limits on rooms.

use std::{fmt, net::IpAddr, sync::Arc};

use thoughts_protocol::room::{RoomKey, RoomName};

use super::{
    Admission, ConnectionPermit, PermitPurpose, RejectReason,
    state::{Counts, add_headroom},
};

/// Counts a room against the limits, until the last clone of its last lease is dropped.
///
/// The App keeps one for as long as the room exists, which can be after its last connection.
#[derive(Clone)]
pub struct RoomLease(Arc<LeaseGuard>);

struct LeaseGuard {
    admission: Admission,
    key: RoomKey,
}

/// The result of entering a room.
pub struct RoomEntry {
    /// The lease on the room.
    pub lease: RoomLease,
    /// Another room, which the caller must close because the server is at its limit.
    pub evicted_room: Option<RoomKey>,
}

impl ConnectionPermit {
    /// Counts the connection in the room `key`. If the room is new, it counts against the
    /// connection's subscriber. A lobby is always available.
    pub fn enter_room(&mut self, key: &RoomKey) -> Result<RoomEntry, RejectReason> {
        let admission = self.admission.clone();
        let counts = &mut *admission.lock_counts();
        let is_exempt = key.name == RoomName::default() || self.purpose() == PermitPurpose::Resume;
        let is_opening = !is_exempt && counts.rooms.get(key).is_none_or(|room| room.is_evicted);
        let evicted_room = if is_opening { self.make_room_for_room(counts)? } else { None };
        let record = counts.rooms.entry(key.clone()).or_default();
        if is_opening {
            record.is_evicted = false;
            record.opener = self.address();
            counts.accounts.update(record.opener, |account| account.room_count += 1);
        }
        record.lease_count += 1;
        record.connection_count += 1;
        self.mark_evictable(counts);

        let lease =
            RoomLease(Arc::new(LeaseGuard { admission: self.admission.clone(), key: key.clone() }));
        assert!(self.room.is_none(), "a permit enters one room, but this one entered a second");
        self.room = Some(lease.clone());
        Ok(RoomEntry { lease, evicted_room })
    }

    /// At the server's limit, returns the emptiest room of the subscriber that opened the most.
    fn make_room_for_room(&self, counts: &mut Counts) -> Result<Option<RoomKey>, RejectReason> {
        let limits = self.admission.policy().limits;
        for account in counts.accounts.get(self.address()) {
            let limit = limits.rooms_per_address.saturating_mul(account.scale);
            if account.room_count >= limit {
                return Err(RejectReason::AddressRooms(limit));
            }
        }
        if counts.rooms.len() < limits.rooms {
            return Ok(None);
        }
        let offender =
            counts.accounts.find_worst_offender(self.address(), |_, account| account.room_count);
        match offender {
            Some(_) if counts.rooms.len() >= add_headroom(limits.rooms) => {
                Err(RejectReason::TooManyRooms(limits.rooms))
            }
            Some(_) if self.purpose() == PermitPurpose::DryRun => Ok(None),
            Some(offender) => Ok(evict_emptiest_room(counts, offender)),
            None => Err(RejectReason::TooManyRooms(limits.rooms)),
        }
    }
}

fn evict_emptiest_room(counts: &mut Counts, offender: IpAddr) -> Option<RoomKey> {
    let opened = counts.rooms.iter_mut().filter(|(_, room)| room.opener == Some(offender));
    let (key, room) = opened.min_by_key(|(_, room)| room.connection_count)?;
    counts.accounts.update(room.opener.take(), |account| account.room_count -= 1);
    room.is_evicted = true;
    Some(key.clone())
}

impl RoomLease {
    pub(super) fn key(&self) -> &RoomKey {
        &self.0.key
    }
}

impl fmt::Debug for RoomLease {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.debug_tuple("RoomLease").field(self.key()).finish()
    }
}

impl Drop for LeaseGuard {
    fn drop(&mut self) {
        let counts = &mut *self.admission.lock_counts();
        let Some(room) = counts.rooms.get_mut(&self.key) else { return };
        room.lease_count -= 1;
        if room.lease_count == 0 {
            counts.accounts.update(room.opener, |account| account.room_count -= 1);
            counts.rooms.remove(&self.key);
        }
    }
}
