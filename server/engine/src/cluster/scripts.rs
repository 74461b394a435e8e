//! The directory's Lua scripts, and the keys that each call declares. `keys.lua` describes the keys.

use std::{
    slice,
    sync::{LazyLock, Mutex, MutexGuard},
};

use redis::{FromRedisValue, RedisResult, Script, ToRedisArgs, aio::MultiplexedConnection};
use thoughts_protocol::room::RoomKey;

const LOADS_KEY: &str = "thoughts:loads";
const HEARTBEAT_KEY: &str = "thoughts:heard";
const RECOVERY_KEY: &str = "thoughts:settling";

/// How many times one call lists the members again, while new ones keep appearing.
const MAX_RETRY_COUNT: u32 = 8;

macro_rules! script {
    ($file:literal) => {
        LazyLock::new(|| Script::new(concat!(include_str!("keys.lua"), include_str!($file))))
    };
}

pub(super) static LOOK_UP: LazyLock<Script> = script!("look_up.lua");
pub(super) static RENEW: LazyLock<Script> = script!("renew.lua");
pub(super) static REVOKE: LazyLock<Script> = script!("revoke.lua");
pub(super) static RELEASE: LazyLock<Script> = script!("release.lua");
pub(super) static REPORTS: LazyLock<Script> = script!("reports.lua");

/// A script with its arguments.
pub(super) struct ScriptCall<'a> {
    script: &'static Script,
    /// The rooms whose leases the script uses.
    rooms: &'a [RoomKey],
    arguments: Vec<Vec<u8>>,
}

impl<'a> ScriptCall<'a> {
    pub(super) fn new(script: &'static Script) -> Self {
        Self { script, rooms: &[], arguments: Vec::new() }
    }

    /// Appends `value` to `ARGV`: one entry for each element of a list, and none for `None`.
    pub(super) fn with_argument(mut self, value: impl ToRedisArgs) -> Self {
        value.write_redis_args(&mut self.arguments);
        self
    }

    /// Appends the name of `room` to `ARGV`, and declares its lease.
    pub(super) fn with_room(self, room: &'a RoomKey) -> Self {
        self.with_rooms(slice::from_ref(room))
    }

    /// Appends the names of `rooms` to `ARGV`, and declares their leases.
    pub(super) fn with_rooms(mut self, rooms: &'a [RoomKey]) -> Self {
        self.rooms = rooms;
        self.with_argument(rooms.iter().map(format_room).collect::<Vec<_>>())
    }
}

/// Runs scripts, declaring the key of every member.
pub(super) struct ScriptRunner {
    local_url: String,
    /// The members' URLs when they were last listed.
    member_urls: Mutex<Vec<String>>,
}

impl ScriptRunner {
    pub(super) fn new(local_url: String) -> Self {
        Self { local_url, member_urls: Mutex::default() }
    }

    pub(super) async fn run_script<T: FromRedisValue>(
        &self,
        call: &ScriptCall<'_>,
        connection: &mut MultiplexedConnection,
    ) -> RedisResult<T> {
        let mut retry_count = 0;
        loop {
            let mut invocation = call.script.key(self.list_keys(call.rooms));
            match invocation.arg(&call.arguments).invoke_async(connection).await {
                Err(error)
                    if error.code() == Some("NEWMEMBER") && retry_count < MAX_RETRY_COUNT =>
                {
                    let mut list_members = redis::cmd("ZRANGE");
                    let urls = list_members.arg((LOADS_KEY, 0, -1)).query_async(connection).await?;
                    *self.lock_member_urls() = urls;
                    retry_count += 1;
                }
                result => return result,
            }
        }
    }

    fn list_keys(&self, rooms: &[RoomKey]) -> Vec<String> {
        let mut keys = [LOADS_KEY, HEARTBEAT_KEY, RECOVERY_KEY].map(String::from).to_vec();
        for url in self.lock_member_urls().iter().chain([&self.local_url]) {
            keys.push(format!("thoughts:server:{url}"));
        }
        keys.extend(rooms.iter().map(|room| format!("thoughts:room:{}", format_room(room))));
        keys
    }

    fn lock_member_urls(&self) -> MutexGuard<'_, Vec<String>> {
        self.member_urls.lock().expect("no thread panics while it holds the member URLs")
    }
}

fn format_room(room: &RoomKey) -> String {
    format!("{}:{}", room.game, room.name)
}
