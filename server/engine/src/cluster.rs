//! Clustering: several servers that share rooms, through leases in Redis.
//!
//! It runs on the HTTP thread, so the simulation never waits for Redis or another member.

mod directory;
mod health;
mod leases;
mod member;
mod proxy;
mod routing;
mod scripts;
mod splice;

use std::{
    collections::HashMap,
    time::{Duration, Instant},
};

use thoughts_protocol::room::RoomKey;
use tokio::time;
use tracing::warn;

pub use self::member::ClusterConfigError;
pub(crate) use self::{
    directory::HEARTBEAT_INTERVAL,
    member::{ClusterConfig, Member},
    routing::{Route, RouteRequest},
};
use self::{
    directory::{Directory, DirectoryUnavailable, RECOVERY_PERIOD, RoomOwner},
    health::AdvertiseCheck,
    leases::OwnedRooms,
    proxy::{Proxy, create_crypto_provider},
};
use crate::{
    config::Config,
    monitoring::{ClusterStatus, MemberReport, RoomReport},
    overload::OverloadLevel,
};

/// The interval at which a claim is retried during the directory's recovery period.
const CLAIM_RETRY_INTERVAL: Duration = Duration::from_millis(200);

/// How long a stopping server waits to release its leases and close its proxied sockets.
const SHUTDOWN_TIMEOUT: Duration = Duration::from_secs(1);

/// This server's membership of a cluster.
pub(crate) struct Cluster {
    pub(crate) local: Member,
    pub(crate) advertise_check: AdvertiseCheck,
    proxy: Proxy,
    directory: Directory,
    owned_rooms: OwnedRooms,
}

impl Cluster {
    /// Does not connect to Redis: the first heartbeat does.
    pub(crate) fn new(cluster: ClusterConfig, config: &Config) -> Self {
        // `rediss://` uses the process's default provider. An error means that it already has one.
        _ = create_crypto_provider().install_default();
        Self {
            directory: Directory::new(cluster.redis, &cluster.local),
            local: cluster.local,
            advertise_check: AdvertiseCheck::new(),
            proxy: Proxy::new(config.limits.timeout),
            owned_rooms: OwnedRooms::new(2 * config.limits.rooms),
        }
    }

    /// Whether the directory lists another member as the owner of `room`.
    pub(crate) async fn is_owned_elsewhere(&self, room: &RoomKey) -> bool {
        matches!(self.look_up_owner(room, false, &[]).await, Ok(Some(_)))
    }

    /// Returns the other member that owns `room`, or `None` if this server does.
    ///
    /// With `claim`, a room with no owner is assigned to the least loaded healthy member that is
    /// not in `excluded_urls`. Without, it is treated as this server's.
    async fn look_up_owner(
        &self,
        room: &RoomKey,
        claim: bool,
        excluded_urls: &[String],
    ) -> Result<Option<RoomOwner>, DirectoryUnavailable> {
        self.directory.wait_for_first_heartbeat().await;
        let deadline = Instant::now() + RECOVERY_PERIOD + HEARTBEAT_INTERVAL;
        while !self.owned_rooms.contains(room) {
            match self.directory.look_up(&self.local, room, claim, excluded_urls).await? {
                Some(owner) => return Ok((owner.member.url != self.local.url).then_some(owner)),
                None if !claim => break,
                None if Instant::now() < deadline => time::sleep(CLAIM_RETRY_INTERVAL).await,
                None => return Err(DirectoryUnavailable),
            }
        }
        Ok(None)
    }

    /// Returns once a request to the `--advertise` URL has reached this process.
    pub(crate) async fn verify_advertised_url(&self) {
        while !self.advertise_check.is_verified() {
            self.advertise_check.verify_url(&self.local, &self.proxy).await;
            time::sleep(HEARTBEAT_INTERVAL).await;
        }
    }

    /// Records that a client has joined one of this server's rooms. Later joins need no Redis.
    pub(crate) fn mark_in_use(&self, room: &RoomKey) {
        self.owned_rooms.mark_in_use([room]);
    }

    /// Publishes this server's load and renews its leases. Returns the rooms that it has lost to
    /// another member.
    pub(crate) async fn send_heartbeat(
        &self,
        connections_by_room: HashMap<RoomKey, usize>,
        overload_level: OverloadLevel,
    ) -> Vec<RoomKey> {
        self.owned_rooms.mark_in_use(connections_by_room.keys());
        let rooms = self.owned_rooms.remove_expired_and_list();
        let report = self.build_report(connections_by_room, overload_level);
        let lost_rooms =
            self.directory.renew(&self.local, &report, &rooms).await.unwrap_or_default();
        for room in &lost_rooms {
            warn!(game = room.game, room = %room.name, "another server has taken this room");
            self.owned_rooms.remove(room);
        }
        lost_rooms
    }

    /// Releases every lease and closes every proxied socket.
    pub(crate) async fn shut_down(&self) {
        // If Redis is down, the leases expire by themselves.
        let shutdown =
            async { tokio::join!(self.directory.release(&self.local), self.proxy.close()) };
        _ = time::timeout(SHUTDOWN_TIMEOUT, shutdown).await;
    }

    pub(crate) async fn get_status(&self) -> ClusterStatus {
        let reports = self.directory.get_reports().await;
        ClusterStatus {
            reachable: reports.is_ok(),
            own_url: self.local.url.clone(),
            forwarded: self.proxy.socket_count(),
            servers: reports.unwrap_or_default(),
        }
    }

    fn build_report(
        &self,
        connections_by_room: HashMap<RoomKey, usize>,
        overload_level: OverloadLevel,
    ) -> MemberReport {
        let connections = connections_by_room.values().sum();
        let to_report = |(key, connections): (RoomKey, usize)| RoomReport {
            game: key.game.into(),
            name: key.name.to_string(),
            connections,
        };
        let mut rooms: Vec<_> = connections_by_room.into_iter().map(to_report).collect();
        rooms.sort_by(|a, b| (&a.game, &a.name).cmp(&(&b.game, &b.name)));
        MemberReport {
            url: self.local.url.clone(),
            connections,
            rooms,
            overload_level: overload_level as u8,
            is_unverified: !self.advertise_check.is_verified(),
        }
    }
}
