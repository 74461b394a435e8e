//! The event loop: connects the players, runs their scheduled tasks, and reads their sockets.

mod slot;
mod tasks;

use std::{
    io::{self, ErrorKind},
    mem,
    time::Instant,
};

use mio::{Events, Poll, Token};
use rand::{RngExt, SeedableRng, rngs::SmallRng};
use thoughts_net::connector::HttpConnector;

use self::{
    slot::{ClientSlot, SimulatedClient},
    tasks::{PeriodicTask, TaskKind},
};
use crate::{
    assignment::RoomAssignment,
    delivery::{DeliveryScope, DeliveryTracker},
    failure::ClientFailure,
    json_player::JsonPlayer,
    options::LoadOptions,
    protocol::GameProtocol,
    schedule::DueTurn,
    target::LoadTarget,
    udp_player::{self, UdpPlayer},
    walk::{Layout, RandomWalk},
    websocket::{NonblockingWebSocket, SharedReadBuffer},
    window_stats::WindowStats,
};

pub(crate) use self::slot::JoinStats;

/// The default limit on concurrent joins. Beyond the server's listen backlog, often 128, the kernel
/// delays a connection by a second.
const MAX_PENDING_JOINS: usize = 64;

const EVENTS_PER_POLL: usize = 256;

/// All the simulated players of a load test.
pub(crate) struct ClientPool {
    pub(crate) tracker: DeliveryTracker,
    pub(crate) joins: JoinStats,
    window: WindowStats,
    target: LoadTarget,
    assignment: RoomAssignment,
    layout: Layout,
    max_pending_joins: usize,
    rng: SmallRng,
    poll: Poll,
    read_buffer: SharedReadBuffer,
    /// One per room, if any player uses UDP.
    connectors: Vec<HttpConnector>,
    /// By player index, for the players that have started to connect.
    slots: Vec<ClientSlot>,
    tasks: Vec<PeriodicTask>,
    is_initial_join_over: bool,
    is_moving: bool,
}

impl ClientPool {
    pub(crate) fn new(
        target: LoadTarget,
        assignment: RoomAssignment,
        options: &LoadOptions,
    ) -> io::Result<Self> {
        let scope = match target.protocol {
            GameProtocol::Ships => DeliveryScope::EveryTick,
            GameProtocol::Thoughts if options.near => DeliveryScope::Nearest,
            GameProtocol::Thoughts => DeliveryScope::WholeRoom,
        };
        let udp_room_count = if assignment.udp_count > 0 { assignment.room_count() } else { 0 };
        let create_connector = |room| udp_player::create_connector(target.room_url(room));
        Ok(Self {
            tracker: DeliveryTracker::new(assignment, scope),
            joins: JoinStats::default(),
            window: WindowStats::start(assignment),
            connectors: (0..udp_room_count).map(create_connector).collect(),
            target,
            assignment,
            layout: options.layout,
            max_pending_joins: if options.at_once { usize::MAX } else { MAX_PENDING_JOINS },
            rng: SmallRng::seed_from_u64(options.seed),
            poll: Poll::new()?,
            read_buffer: SharedReadBuffer::default(),
            slots: Vec::with_capacity(assignment.player_count),
            tasks: tasks::create_tasks(assignment, options.churn),
            is_initial_join_over: false,
            is_moving: true,
        })
    }

    /// Whether any player has neither joined nor failed yet.
    pub(crate) fn is_joining(&self) -> bool {
        self.joins.pending > 0 || self.has_unstarted_players()
    }

    pub(crate) fn count_playing(&self) -> usize {
        self.slots.iter().filter(|slot| slot.is_playing).count()
    }

    /// Times out every player that has not joined.
    pub(crate) fn stop_joining(&mut self) {
        self.is_initial_join_over = true;
        for index in 0..self.assignment.player_count {
            if index == self.slots.len() {
                self.slots.push(ClientSlot::default());
                self.joins.pending += 1;
                self.disconnect(index, &ClientFailure::JoinTimeout);
            } else if self.slots[index].client.is_some() && !self.slots[index].is_playing {
                self.disconnect(index, &ClientFailure::JoinTimeout);
            }
        }
    }

    pub(crate) fn start_measuring(&mut self) {
        self.window = WindowStats::start(self.assignment);
        self.tracker.start_measuring(Instant::now());
    }

    /// Returns the statistics since [`Self::start_measuring`].
    pub(crate) fn stop_measuring(&mut self) -> WindowStats {
        self.tracker.stop_measuring(Instant::now());
        mem::replace(&mut self.window, WindowStats::start(self.assignment)).finish()
    }

    /// Stops movement and churn. UDP players keep sending neutral inputs, to stay connected.
    pub(crate) fn stop_moving(&mut self) {
        self.is_moving = false;
        self.tasks.retain(|task| matches!(task.kind, TaskKind::UdpTick | TaskKind::UdpPoll));
    }

    /// Closes every connection, without counting those disconnects, and returns the results.
    pub(crate) fn close(self) -> (DeliveryTracker, JoinStats) {
        (self.tracker, self.joins)
    }

    /// Runs the event loop until `deadline`, or until `is_done` returns true.
    pub(crate) fn run_until(
        &mut self,
        deadline: Instant,
        is_done: impl Fn(&Self) -> bool,
    ) -> io::Result<()> {
        let mut events = Events::with_capacity(EVENTS_PER_POLL);
        while Instant::now() < deadline && !is_done(self) {
            while self.joins.pending < self.max_pending_joins && self.has_unstarted_players() {
                self.slots.push(ClientSlot::default());
                self.connect(self.slots.len() - 1);
            }
            self.run_due_tasks();

            let task_deadlines = self.tasks.iter().filter_map(|task| task.schedule.next_deadline());
            let wake_time = task_deadlines.fold(deadline, Instant::min);
            match self.poll.poll(&mut events, Some(wake_time - Instant::now())) {
                Err(error) if error.kind() == ErrorKind::Interrupted => continue,
                result => result?,
            }
            for event in &events {
                // An EOF that arrived with the last bytes raises no event of its own.
                while self.receive(event.token().0, event.is_read_closed()) {
                    self.run_due_tasks();
                }
                // Reading all the events can take longer than the time between two sends.
                self.run_due_tasks();
            }
        }
        Ok(())
    }

    fn has_unstarted_players(&self) -> bool {
        self.slots.len() < self.assignment.player_count
    }

    fn connect(&mut self, index: usize) {
        self.joins.pending += 1;
        match self.create_client(index) {
            Ok(client) => self.slots[index].client = Some(client),
            Err(failure) => self.disconnect(index, &failure),
        }
    }

    fn create_client(&mut self, index: usize) -> Result<SimulatedClient, ClientFailure> {
        let room = self.assignment.room_index(index);
        let walk = RandomWalk::new(self.layout, SmallRng::from_rng(&mut self.rng));
        let probe_index = self.tracker.find_probe(index);
        if self.assignment.is_udp(index) {
            let player = UdpPlayer::new(index, probe_index, &self.connectors[room], walk);
            return Ok(SimulatedClient::Udp(Box::new(player)));
        }
        let socket =
            NonblockingWebSocket::connect(&self.target, room, self.poll.registry(), Token(index))?;
        let player = JsonPlayer::new(index, probe_index, self.target.protocol, socket, walk);
        Ok(SimulatedClient::Json(Box::new(player)))
    }

    /// Runs at most one round of each task, so that reads continue even if sends fall behind.
    fn run_due_tasks(&mut self) {
        for task_index in 0..self.tasks.len() {
            for _ in 0..self.assignment.player_count {
                let now = Instant::now();
                let task = &mut self.tasks[task_index];
                let Some(turn) = task.schedule.pop_due(now) else { break };
                match task.kind {
                    TaskKind::Churn => self.replace_random_player(now),
                    kind => self.run_turn(kind, &turn, now),
                }
            }
        }
    }

    fn run_turn(&mut self, kind: TaskKind, turn: &DueTurn, now: Instant) {
        if kind != TaskKind::UdpPoll {
            self.window.record_send(turn.lateness);
        }
        let Some(slot) = self.slots.get_mut(turn.player) else { return };
        let result = match &mut slot.client {
            Some(SimulatedClient::Json(player)) if slot.is_playing => {
                player.send_update(&mut self.tracker, now)
            }
            Some(SimulatedClient::Udp(player)) => {
                let result = player.receive(&mut self.tracker, &mut self.window, now);
                if kind == TaskKind::UdpTick {
                    player.send_input(self.is_moving, now);
                }
                result
            }
            Some(SimulatedClient::Json(_)) | None => return,
        };
        self.joins.detect_join(slot);
        if let Err(failure) = result {
            self.disconnect(turn.player, &failure);
        }
    }

    /// Replaces a player that is not a probe. Does nothing during the initial join.
    fn replace_random_player(&mut self, now: Instant) {
        if !self.is_initial_join_over {
            return;
        }
        let player_count = self.assignment.player_count;
        let start = self.rng.random_range(0..player_count);
        let is_replaceable = |&index: &usize| {
            self.slots[index].is_playing && self.tracker.find_probe(index).is_none()
        };
        if let Some(index) = (start..player_count).chain(0..start).find(is_replaceable) {
            self.slots[index] = ClientSlot { is_replacement: true, ..ClientSlot::default() };
            self.joins.churned += 1;
            self.tracker.record_leave(index, now);
            self.connect(index);
        }
    }

    /// Reads once from a WebSocket player's socket, and returns whether to read again.
    fn receive(&mut self, index: usize, is_read_closed: bool) -> bool {
        let slot = &mut self.slots[index];
        let Some(SimulatedClient::Json(player)) = &mut slot.client else { return false };
        let result = player.receive(&mut self.read_buffer, &mut self.tracker);
        let received = mem::take(&mut self.read_buffer.received);
        self.window.record_received(index, received.bytes, received.messages);
        self.joins.detect_join(slot);
        match result {
            // The event may be for the slot's previous client, so an EOF is not certain to follow.
            Ok(may_have_more) => may_have_more || (is_read_closed && received.bytes > 0),
            Err(failure) => {
                self.disconnect(index, &failure);
                false
            }
        }
    }

    fn disconnect(&mut self, index: usize, failure: &ClientFailure) {
        self.joins.record_disconnect(&mem::take(&mut self.slots[index]), failure);
        self.tracker.record_leave(index, Instant::now());
    }
}
