//! Abusive clients that exceed all of a server's resource limits at once, from four addresses.
//!
//! They run on a thread of their own, against a loopback address only, until the window ends.

mod behaviour;
mod client;

use std::{
    collections::BTreeMap,
    fs,
    net::Ipv4Addr,
    process::Command,
    thread::{self, JoinHandle},
    time::{Duration, Instant},
};

use anyhow::{Context, Result, ensure};
use bevy_math::DVec2;
use crossbeam_channel::{RecvTimeoutError, Sender};
use mio::Poll;
use rand::{SeedableRng, rngs::SmallRng};

pub use self::behaviour::{AbuseBehaviour, AbuseCounts};
use self::client::AbusiveClient;
use crate::{
    options::{LoadOptions, MAX_ABUSE_PER_ADDRESS},
    target::LoadTarget,
    walk::{Layout, RandomWalk},
    websocket::SharedReadBuffer,
};

/// The number of distinct addresses in [`GROUPS`].
pub(crate) const ADDRESS_COUNT: usize = 4;

/// The minimum sleep between two passes over the clients, which bounds the thread's wake-ups.
const MIN_SLEEP: Duration = Duration::from_millis(5);

/// The clients of one address that share a behaviour.
struct AbuseGroup {
    /// Sent as `X-Forwarded-For`. It is in TEST-NET-1 (RFC 5737), and is never connected to.
    address: Ipv4Addr,
    behaviour: AbuseBehaviour,
    /// The group's share of its address's [`MAX_ABUSE_PER_ADDRESS`] connections.
    client_count: usize,
}

/// In connection order. The reset loop exhausts its address's connection rate limit, so it starts
/// last, and shares that address only with clients that need not reconnect.
const GROUPS: [AbuseGroup; 6] = [
    AbuseGroup::new(1, AbuseBehaviour::IdleCrowd, 256),
    AbuseGroup::new(2, AbuseBehaviour::NeverRead, 256),
    AbuseGroup::new(3, AbuseBehaviour::NeverRead, 144),
    AbuseGroup::new(3, AbuseBehaviour::LargeMessages, 112),
    AbuseGroup::new(4, AbuseBehaviour::OpenRooms, 200),
    AbuseGroup::new(4, AbuseBehaviour::ResetLoop, 56),
];

impl AbuseGroup {
    const fn new(host: u8, behaviour: AbuseBehaviour, client_count: usize) -> Self {
        Self { address: Ipv4Addr::new(192, 0, 2, host), behaviour, client_count }
    }
}

/// What the clients of each behaviour did.
pub type AbuseStats = BTreeMap<AbuseBehaviour, AbuseCounts>;

/// A handle to the abusive clients' thread. Dropping it also stops the thread.
pub(crate) struct AbusiveClients {
    /// Never sends: the thread exits when the channel disconnects.
    stop_sender: Option<Sender<()>>,
    thread: JoinHandle<Result<AbuseStats>>,
}

impl AbusiveClients {
    /// Starts the clients of `--abuse`, or returns `None` without that flag.
    pub(crate) fn spawn(target: &LoadTarget, options: &LoadOptions) -> Result<Option<Self>> {
        if options.abuse == 0 {
            return Ok(None);
        }
        let (mut clients, poll) = (create_clients(target, options), Poll::new()?);
        let (stop_sender, stop_receiver) = crossbeam_channel::bounded(0);
        let thread = thread::spawn(move || {
            if thread::available_parallelism()?.get() == 1 {
                set_idle_priority()?;
            }
            let mut stats = AbuseStats::new();
            let mut buffer = SharedReadBuffer::default();
            loop {
                let now = Instant::now();
                for client in clients.iter_mut().filter(|client| client.deadline <= now) {
                    let counts = stats.entry(client.behaviour).or_default();
                    client.run_turn(poll.registry(), &mut buffer, counts);
                }
                if stop_receiver.recv_timeout(MIN_SLEEP) != Err(RecvTimeoutError::Timeout) {
                    return Ok(stats);
                }
            }
        });
        Ok(Some(Self { stop_sender: Some(stop_sender), thread }))
    }

    /// Tells the thread to reset every connection and exit, without waiting for it.
    pub(crate) fn stop(&mut self) {
        self.stop_sender = None;
    }

    /// Stops the thread, and returns the counts. At idle priority this can block for longer than
    /// the server's timeout, so call it only after the players have disconnected.
    pub(crate) fn join(mut self) -> Result<AbuseStats> {
        self.stop();
        self.thread.join().expect("the abusive clients' thread panicked")
    }
}

fn create_clients(target: &LoadTarget, options: &LoadOptions) -> Vec<AbusiveClient> {
    let crowd_position = get_first_player_position(options);
    let mut rng = SmallRng::seed_from_u64(!options.seed);
    let mut clients = Vec::new();
    for AbuseGroup { address, behaviour, client_count } in GROUPS {
        for index in 0..(client_count * options.abuse).div_ceil(MAX_ABUSE_PER_ADDRESS) {
            let mut target = LoadTarget { forwarded_for: Some(address), ..target.clone() };
            if behaviour == AbuseBehaviour::OpenRooms {
                target.url.set_query(Some(&format!("room=abuse-{index}")));
                target.room_count = 1;
            }
            let position = match behaviour {
                AbuseBehaviour::IdleCrowd => crowd_position,
                _ => RandomWalk::new(Layout::Spread, SmallRng::from_rng(&mut rng)).position(),
            };
            clients.push(AbusiveClient::new(behaviour, target, position));
        }
    }
    clients
}

/// Returns where the first player, a probe, starts. It repeats the client pool's first RNG draw.
fn get_first_player_position(options: &LoadOptions) -> DVec2 {
    let mut pool_rng = SmallRng::seed_from_u64(options.seed);
    RandomWalk::new(options.layout, SmallRng::from_rng(&mut pool_rng)).position()
}

/// Gives this thread `SCHED_IDLE`, so that the measuring thread preempts it on a shared core.
fn set_idle_priority() -> Result<()> {
    let task_path = fs::read_link("/proc/thread-self")?;
    let thread_id = task_path.file_name().context("/proc/thread-self has no thread id")?;
    let status = Command::new("chrt").args(["--idle", "--pid", "0"]).arg(thread_id).status();
    let status = status.context("cannot run chrt")?;
    ensure!(status.success(), "chrt --idle exited with {status}");
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_of_four_addresses_has_the_maximum_connection_count() {
        let mut counts = BTreeMap::new();
        for group in GROUPS {
            *counts.entry(group.address).or_insert(0) += group.client_count;
        }
        assert_eq!(Vec::from_iter(counts.into_values()), [MAX_ABUSE_PER_ADDRESS; ADDRESS_COUNT]);
    }
}
