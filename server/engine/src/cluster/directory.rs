//! The room directory in Redis. Each change is one script, and so is atomic.

use std::time::Duration;

use redis::{
    AsyncConnectionConfig, Client, FromRedisValue, RedisError, aio::MultiplexedConnection,
};
use thoughts_protocol::room::RoomKey;
use tokio::{sync::watch, time};
use tracing::{error, info, warn};

use super::{
    Member,
    scripts::{LOOK_UP, RELEASE, RENEW, REPORTS, REVOKE, ScriptCall, ScriptRunner},
};
use crate::monitoring::MemberReport;

/// The interval at which a member publishes its load and renews its leases.
pub(crate) const HEARTBEAT_INTERVAL: Duration = Duration::from_secs(1);

/// How long a server's record and its leases outlast its last heartbeat.
const LEASE_DURATION: Duration = Duration::from_secs(6);

/// If Redis has seen no heartbeat for this long, it was down or has lost its data. No room is then
/// assigned for the same period, so that the current owners can renew their leases first.
pub(super) const RECOVERY_PERIOD: Duration = Duration::from_secs(3);

/// The timeout for connecting to Redis, and for each response.
const REDIS_TIMEOUT: Duration = Duration::from_secs(1);

/// For how many of its heartbeats a member gets no new rooms after a forward to it has failed.
const SUSPENSION_HEARTBEAT_COUNT: u32 = 30;

/// How many leading characters of the password identify it in an error message. Redis truncates
/// the arguments that it quotes.
const PASSWORD_PREFIX_LENGTH: usize = 8;

/// The result of a lookup.
pub(super) struct RoomOwner {
    pub(super) member: Member,
    /// Whether this lookup assigned the room.
    pub(super) is_new: bool,
}

/// Redis is unreachable, or cannot assign rooms yet.
#[derive(Debug)]
pub(super) struct DirectoryUnavailable;

pub(super) struct Directory {
    client: Client,
    scripts: ScriptRunner,
    state: watch::Sender<ConnectionState>,
}

/// Only a heartbeat connects, so while Redis is down everything else fails at once.
enum ConnectionState {
    Untried,
    Up(MultiplexedConnection),
    Down,
}

impl Directory {
    pub(super) fn new(client: Client, local: &Member) -> Self {
        let scripts = ScriptRunner::new(local.url.clone());
        Self { client, scripts, state: watch::Sender::new(ConnectionState::Untried) }
    }

    /// Waits until the first heartbeat has connected to Redis or failed, so that a client that
    /// arrives during start-up is not rejected.
    pub(super) async fn wait_for_first_heartbeat(&self) {
        let mut state = self.state.subscribe();
        let tried = state.wait_for(|state| !matches!(state, ConnectionState::Untried));
        _ = time::timeout(RECOVERY_PERIOD, tried).await;
    }

    /// Returns the owner of `room`. A claim finds none only during the recovery period.
    pub(super) async fn look_up(
        &self,
        local: &Member,
        room: &RoomKey,
        claim: bool,
        excluded_urls: &[String],
    ) -> Result<Option<RoomOwner>, DirectoryUnavailable> {
        // A server that has missed two heartbeats gets no new rooms.
        let min_remaining_lease = LEASE_DURATION - HEARTBEAT_INTERVAL * 5 / 2;
        let call = ScriptCall::new(&LOOK_UP)
            .with_argument(&local.url)
            .with_room(room)
            .with_argument(claim)
            .with_argument(min_remaining_lease.as_millis() as u64)
            .with_argument(excluded_urls);
        let owner: Option<(String, String, bool)> = self.invoke(&call).await?;
        Ok(owner.and_then(|(url, secret, is_new)| {
            Some(RoomOwner { member: Member { url, secret: secret.parse().ok()? }, is_new })
        }))
    }

    /// Frees `room` if `owner` holds it. With `unreachable_cause`, also suspends `owner`.
    pub(super) async fn revoke(
        &self,
        owner: &Member,
        room: &RoomKey,
        unreachable_cause: Option<String>,
    ) -> Result<(), DirectoryUnavailable> {
        let call = ScriptCall::new(&REVOKE)
            .with_argument(&owner.url)
            .with_room(room)
            .with_argument(SUSPENSION_HEARTBEAT_COUNT)
            .with_argument(unreachable_cause);
        self.invoke(&call).await
    }

    /// Sends a heartbeat. Returns those of `rooms` that another member owns.
    pub(super) async fn renew(
        &self,
        local: &Member,
        report: &MemberReport,
        rooms: &[RoomKey],
    ) -> Result<Vec<RoomKey>, DirectoryUnavailable> {
        let json = serde_json::to_string(report).expect("a report has only strings and numbers");
        let call = ScriptCall::new(&RENEW)
            .with_argument(&local.url)
            .with_argument(String::from(local.secret))
            .with_argument(report.connections)
            .with_argument(json)
            .with_argument(report.overload_level)
            .with_argument(!report.is_unverified)
            .with_argument(LEASE_DURATION.as_millis() as u64)
            .with_argument(RECOVERY_PERIOD.as_millis() as u64)
            .with_rooms(rooms);

        let was_up = self.get_connection().is_ok();
        let renewed = async {
            let mut connection = match self.get_connection() {
                Ok(connection) => connection,
                Err(DirectoryUnavailable) => self.connect().await?,
            };
            let reply: (bool, Option<String>, Vec<usize>) =
                self.scripts.run_script(&call, &mut connection).await?;
            Ok((connection, reply))
        };
        let (connection, (has_duplicate, suspension_cause, lost_indices)) =
            renewed.await.map_err(|error| self.record_failure(&error))?;
        self.state.send_replace(ConnectionState::Up(connection));
        if !was_up {
            info!(advertise = local.url, "sharing rooms through Redis");
        } else if has_duplicate {
            error!(
                advertise = local.url,
                "another server has the same --advertise; each needs its own"
            );
        }
        if let Some(cause) = suspension_cause {
            let suspension = HEARTBEAT_INTERVAL * SUSPENSION_HEARTBEAT_COUNT;
            error!(
                advertise = local.url,
                cause,
                "another server cannot reach --advertise, so this one gets no new rooms for {suspension:?}"
            );
        }
        Ok(lost_indices.into_iter().filter_map(|index| rooms.get(index).cloned()).collect())
    }

    pub(super) async fn release(&self, local: &Member) -> Result<(), DirectoryUnavailable> {
        self.invoke(&ScriptCall::new(&RELEASE).with_argument(&local.url)).await
    }

    pub(super) async fn get_reports(&self) -> Result<Vec<MemberReport>, DirectoryUnavailable> {
        let texts: Vec<String> = self.invoke(&ScriptCall::new(&REPORTS)).await?;
        let mut reports: Vec<MemberReport> =
            texts.iter().filter_map(|text| serde_json::from_str(text).ok()).collect();
        reports.sort_by(|a, b| a.url.cmp(&b.url));
        Ok(reports)
    }

    async fn invoke<T: FromRedisValue>(
        &self,
        call: &ScriptCall<'_>,
    ) -> Result<T, DirectoryUnavailable> {
        self.scripts
            .run_script(call, &mut self.get_connection()?)
            .await
            .map_err(|error| self.record_failure(&error))
    }

    async fn connect(&self) -> Result<MultiplexedConnection, RedisError> {
        let config = AsyncConnectionConfig::new()
            .set_connection_timeout(Some(REDIS_TIMEOUT))
            .set_response_timeout(Some(REDIS_TIMEOUT));
        self.client.get_multiplexed_async_connection_with_config(&config).await
    }

    fn get_connection(&self) -> Result<MultiplexedConnection, DirectoryUnavailable> {
        match &*self.state.borrow() {
            ConnectionState::Up(connection) => Ok(connection.clone()),
            ConnectionState::Untried | ConnectionState::Down => Err(DirectoryUnavailable),
        }
    }

    fn record_failure(&self, error: &RedisError) -> DirectoryUnavailable {
        let previous = self.state.send_replace(ConnectionState::Down);
        if !matches!(previous, ConnectionState::Down) {
            let password = self.client.get_connection_info().redis_settings().password();
            let mut cause = redact_password(&error.to_string(), password.unwrap_or_default());
            if matches!(error.code(), Some("NOAUTH" | "WRONGPASS")) {
                cause += "; the password in --redis is wrong or missing";
            }
            warn!(cause, "cannot use Redis, so no room can be opened or found");
        }
        DirectoryUnavailable
    }
}

/// Removes `password`, whole or truncated, from `message`. Redis quotes the arguments of a command
/// that it does not know, which can be `AUTH` or `HELLO`.
fn redact_password(message: &str, password: &str) -> String {
    let mut message = message.to_owned();
    let mut prefix = password.to_owned();
    while !prefix.is_empty() {
        message = message.replace(&prefix, "***");
        if prefix.chars().count() <= PASSWORD_PREFIX_LENGTH {
            break;
        }
        prefix.pop();
    }
    message
}
