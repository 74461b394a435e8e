//! The rooms whose leases this server renews.

use std::{
    collections::HashMap,
    sync::{Mutex, MutexGuard},
    time::{Duration, Instant},
};

use thoughts_protocol::{resume::RESUME_TIMEOUT, room::RoomKey};

use super::HEARTBEAT_INTERVAL;

/// An empty room stays owned for as long as its players can resume.
pub(super) struct OwnedRooms {
    last_used: Mutex<HashMap<RoomKey, Instant>>,
    /// Above this many rooms, empty ones are released at once.
    capacity: usize,
}

impl OwnedRooms {
    pub(super) fn new(capacity: usize) -> Self {
        Self { last_used: Mutex::default(), capacity }
    }

    pub(super) fn contains(&self, room: &RoomKey) -> bool {
        self.lock().contains_key(room)
    }

    pub(super) fn mark_in_use<'a>(&self, rooms: impl IntoIterator<Item = &'a RoomKey>) {
        self.lock().extend(rooms.into_iter().map(|room| (room.clone(), Instant::now())));
    }

    pub(super) fn remove(&self, room: &RoomKey) {
        self.lock().remove(room);
    }

    pub(super) fn remove_expired_and_list(&self) -> Vec<RoomKey> {
        let mut last_used = self.lock();
        let timeout = if last_used.len() > self.capacity { Duration::ZERO } else { RESUME_TIMEOUT };
        last_used.retain(|_, time| time.elapsed() < timeout + HEARTBEAT_INTERVAL);
        last_used.keys().cloned().collect()
    }

    fn lock(&self) -> MutexGuard<'_, HashMap<RoomKey, Instant>> {
        self.last_used.lock().expect("no thread panics while it holds the owned rooms")
    }
}
