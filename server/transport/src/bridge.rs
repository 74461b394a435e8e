//! The bridge thread, which owns every WebSocket. It handles frames and limits, and no game logic.
//!
//! One cycle reads the ready sockets, sends the App one batch of events, waits briefly for the
//! response, writes each socket once, and then sleeps (see `pacing`). With many sockets and more
//! than one core, a thread pool shares the reads and writes. The App still gets one batch a cycle.

mod clock;
mod close;
mod pacing;
mod receiver;
mod send_window;
mod shard;
mod socket;
mod stream;

use std::{
    io::{self, ErrorKind},
    mem,
    num::NonZeroUsize,
    sync::Arc,
    thread,
    time::{Duration, Instant},
};

use crossbeam_channel::TryRecvError;
use mio::{Events, Poll, Token, Waker};
use rayon::{ThreadPool, ThreadPoolBuilder, prelude::*};
use thoughts_protocol::disconnect::Disconnect;
use tokio::sync::mpsc;

use self::{
    clock::CycleClock,
    pacing::{CycleCost, schedule_next_cycle},
    shard::Shard,
};
pub use self::{
    close::{CLOSE_TIMEOUT, to_close_frame},
    pacing::{LoadTracker, Throttle},
    socket::AcceptedSocket,
    stream::configure_socket,
};
use crate::{
    Limits,
    channel::{AppEndpoint, BridgeEndpoint, OutboundBatch, SocketId, create_endpoints},
};

const WAKER: Token = Token(usize::MAX);

/// The capacity of the queue of accepted sockets. When it is full, their HTTP tasks wait.
const ACCEPT_QUEUE_CAPACITY: usize = 1024;

/// How long a cycle waits for the App's response, so that it is written in the same cycle.
const RESPONSE_TIMEOUT: Duration = Duration::from_millis(25);

/// The interval between checks for due pings and timeouts.
const TIMER_INTERVAL: Duration = Duration::from_millis(250);

/// The bytes read in one cycle, shared equally among the readable sockets. Each is read at least
/// once. With the inbound channel's capacity, this bounds the memory of received messages.
const CYCLE_READ_BYTES: usize = 1 << 20;
const MAX_SOCKET_READ_BYTES: usize = 64 << 10;

/// The maximum size of the thread pool. More threads would only wait for the App.
const MAX_THREADS: usize = 8;

/// The number of sockets below which one thread finishes before another could be woken.
const PARALLEL_THRESHOLD: usize = 128;

/// Sends accepted sockets to the [`Bridge`].
pub struct BridgeHandle {
    accepted: mpsc::Sender<AcceptedSocket>,
    waker: Arc<Waker>,
}

impl BridgeHandle {
    /// Transfers `socket` to the bridge. If the bridge has stopped, the socket is closed.
    pub async fn add_socket(&self, socket: AcceptedSocket) {
        _ = self.accepted.send(socket).await;
        _ = self.waker.wake();
    }
}

/// The state of the bridge thread. Call [`Bridge::run`] on a thread of its own.
pub struct Bridge {
    poll: Poll,
    /// Closing the waker would cancel a wake-up that `poll` has not reported yet.
    _waker: Arc<Waker>,
    readiness: Events,
    app: BridgeEndpoint,
    accepted: mpsc::Receiver<AcceptedSocket>,
    /// A socket is in the shard whose index is its id modulo the shard count.
    shards: Vec<Shard>,
    pool: Option<ThreadPool>,
    next_id: usize,
    limits: Limits,
    clock: CycleClock,
    next_timer_check: Duration,
    /// The tick that the next cycle is aligned with, if any.
    aligned_tick: Option<Instant>,
}

/// The App has dropped its endpoint.
struct AppStopped;

impl Bridge {
    /// Creates a bridge with no sockets. `thread_count` defaults to the number of cores, up to 8.
    pub fn new(
        limits: Limits,
        thread_count: Option<NonZeroUsize>,
    ) -> io::Result<(Self, BridgeHandle, AppEndpoint)> {
        let poll = Poll::new()?;
        let waker = Arc::new(Waker::new(poll.registry(), WAKER)?);
        let (accepted_sender, accepted) = mpsc::channel(ACCEPT_QUEUE_CAPACITY);
        let handle = BridgeHandle { accepted: accepted_sender, waker: waker.clone() };
        let app_waker = waker.clone();
        let (app_endpoint, app) = create_endpoints(move || _ = app_waker.wake());

        let thread_count = thread_count.or_else(|| thread::available_parallelism().ok());
        let thread_count = thread_count.map_or(1, NonZeroUsize::get).min(MAX_THREADS);
        let pool = ThreadPoolBuilder::new()
            .num_threads(thread_count)
            .thread_name(|index| format!("bridge-{index}"));
        let bridge = Self {
            poll,
            _waker: waker,
            readiness: Events::with_capacity(limits.connections + 1),
            app,
            accepted,
            shards: (0..thread_count).map(|_| Shard::new(limits)).collect(),
            pool: (thread_count > 1).then(|| pool.build()).transpose().map_err(io::Error::other)?,
            next_id: 0,
            limits,
            clock: CycleClock::new(),
            next_timer_check: Duration::ZERO,
            aligned_tick: None,
        };
        Ok((bridge, handle, app_endpoint))
    }

    /// Serves until the App drops its endpoint, then closes every socket.
    pub fn run(mut self, load: &impl LoadTracker) -> io::Result<()> {
        loop {
            self.wait_for_work()?;
            if load.measure_cycle(|| self.run_cycle()).is_err() {
                return self.shut_down();
            }
            let start = self.clock.to_instant(self.clock.now());
            let cost = CycleCost {
                syscall_count: self.shards.iter_mut().map(Shard::take_syscall_count).sum(),
                socket_count: self.count_sockets(),
                duration: start.elapsed(),
            };
            let next = schedule_next_cycle(start, cost, load.get_throttle(), self.aligned_tick);
            self.aligned_tick = next.aligned_tick;
            thread::sleep(next.start.saturating_duration_since(Instant::now()));
        }
    }

    fn run_cycle(&mut self) -> Result<(), AppStopped> {
        self.register_accepted_sockets();
        self.read_sockets();
        let batches = self.exchange_batches()?;
        let delivery_count = batches.iter().map(|batch| batch.deliveries().count()).sum();
        self.for_each_shard(delivery_count, |shard| shard.write(&batches));
        for batch in batches {
            self.app.recycle(batch);
        }
        self.check_timers();
        Ok(())
    }

    fn wait_for_work(&mut self) -> io::Result<()> {
        let timeout = if self.shards.iter().any(Shard::has_work) {
            Some(Duration::ZERO)
        } else if self.count_sockets() > 0 {
            Some(
                self.clock
                    .to_instant(self.next_timer_check)
                    .saturating_duration_since(Instant::now()),
            )
        } else {
            None
        };
        match self.poll.poll(&mut self.readiness, timeout) {
            Err(error) if error.kind() != ErrorKind::Interrupted => return Err(error),
            _ => {}
        }
        let pause = self.clock.begin_cycle();
        for shard in &mut self.shards {
            shard.context.now = self.clock.now();
            if let Some(pause) = pause {
                shard.credit_pause(pause);
            }
        }
        Ok(())
    }

    fn register_accepted_sockets(&mut self) {
        while let Ok(socket) = self.accepted.try_recv() {
            let index = self.next_id % self.shards.len();
            self.shards[index].add_socket(SocketId(self.next_id), socket, self.poll.registry());
            self.next_id += 1;
        }
    }

    fn read_sockets(&mut self) {
        let shard_count = self.shards.len();
        for event in &self.readiness {
            let Token(id) = event.token();
            self.shards[id % shard_count].handle_readiness(SocketId(id), event);
        }
        let readable_count: usize = self.shards.iter().map(Shard::readable_count).sum();
        let read_budget =
            (CYCLE_READ_BYTES / readable_count.max(1)).clamp(1, MAX_SOCKET_READ_BYTES);
        self.for_each_shard(readable_count, |shard| {
            shard.context.read_budget = read_budget;
            shard.read();
        });
    }

    /// Sends this cycle's events to the App, and returns all of its pending output.
    fn exchange_batches(&mut self) -> Result<Vec<OutboundBatch>, AppStopped> {
        let mut batches = Vec::new();
        loop {
            match self.app.outbound.try_recv() {
                Ok(batch) => batches.push(batch),
                Err(TryRecvError::Empty) => break,
                Err(TryRecvError::Disconnected) => return Err(AppStopped),
            }
        }
        let mut events = Vec::new();
        for shard in &mut self.shards {
            events.append(&mut shard.context.events);
        }
        let mut awaits_response = !events.is_empty();
        if awaits_response {
            self.app.inbound.send(events).map_err(|_| AppStopped)?;
        }

        let was_aligned = mem::take(&mut self.aligned_tick).is_some();
        self.aligned_tick = batches.iter().rev().find_map(|batch| batch.next_tick);
        let deadline = Instant::now() + RESPONSE_TIMEOUT;
        while awaits_response || (was_aligned && self.aligned_tick.is_none()) {
            let Ok(batch) = self.app.outbound.recv_deadline(deadline) else { break };
            awaits_response &= !batch.is_response;
            self.aligned_tick = batch.next_tick.or(self.aligned_tick);
            batches.push(batch);
        }
        Ok(batches)
    }

    fn check_timers(&mut self) {
        if self.clock.now() >= self.next_timer_check {
            self.next_timer_check = self.clock.now() + TIMER_INTERVAL;
            self.shards.iter_mut().for_each(Shard::check_timers);
            self.enforce_budgets();
        }
    }

    fn enforce_budgets(&mut self) {
        let (mut queued_bytes, mut heavy_senders) = (Vec::new(), Vec::new());
        for shard in &mut self.shards {
            shard.measure_usage(&mut queued_bytes, &mut heavy_senders);
        }
        for id in self.limits.queued_bytes.select_evictions(queued_bytes) {
            self.get_shard(id).abort_socket(id);
        }
        for id in self.limits.heavy_senders.select_evictions(heavy_senders) {
            self.get_shard(id).close_socket(id, Disconnect::TooFast);
        }
    }

    fn get_shard(&mut self, id: SocketId) -> &mut Shard {
        let index = id.0 % self.shards.len();
        &mut self.shards[index]
    }

    fn shut_down(mut self) -> io::Result<()> {
        self.register_accepted_sockets();
        for shard in &mut self.shards {
            shard.close_all(Disconnect::Stopping);
        }
        while self.count_sockets() > 0 {
            for shard in &mut self.shards {
                shard.context.events.clear();
            }
            self.wait_for_work()?;
            self.read_sockets();
            self.check_timers();
        }
        Ok(())
    }

    /// Runs `work` on every shard: in parallel if it involves enough sockets.
    fn for_each_shard(&mut self, socket_count: usize, work: impl Fn(&mut Shard) + Send + Sync) {
        match &self.pool {
            Some(pool) if socket_count >= PARALLEL_THRESHOLD => {
                pool.install(|| self.shards.par_iter_mut().for_each(work));
            }
            _ => self.shards.iter_mut().for_each(work),
        }
    }

    fn count_sockets(&self) -> usize {
        self.shards.iter().map(Shard::socket_count).sum()
    }
}
