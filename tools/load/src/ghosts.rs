//! Counts ghost players: those that a server still shows after every client has disconnected.

use std::{
    collections::HashSet,
    thread,
    time::{Duration, Instant},
};

use mio::{Poll, Token};

use crate::{
    options::LoadOptions,
    protocol::ProtocolEvent,
    target::LoadTarget,
    websocket::{NonblockingWebSocket, SharedReadBuffer},
};

/// How long a server may take to remove all players.
const CLEANUP_TIMEOUT: Duration = Duration::from_secs(2);

/// The same with UDP players. If a disconnect packet is lost, the server must time the client out.
const UDP_CLEANUP_TIMEOUT: Duration = Duration::from_secs(17);

/// Only this many rooms are checked.
const MAX_ROOMS: usize = 128;

/// Spectators read this many times after their welcome, at this interval.
const READ_COUNT: u32 = 25;
const READ_INTERVAL: Duration = Duration::from_millis(10);

/// Returns how many players new spectators still see after the cleanup timeout, or 0 as soon as
/// they see none. Returns `None` if a spectator cannot connect or is not welcomed.
pub(crate) fn count_ghosts(target: &LoadTarget, options: &LoadOptions) -> Option<usize> {
    let timeout = if options.udp > 0 { UDP_CLEANUP_TIMEOUT } else { CLEANUP_TIMEOUT };
    let deadline = Instant::now() + timeout * options.timeout_scale;
    loop {
        let count = count_visible_players(target, deadline, READ_COUNT * options.timeout_scale);
        if count == Some(0) || Instant::now() >= deadline {
            return count;
        }
        thread::sleep(READ_INTERVAL);
    }
}

/// Connects a spectator to each room, waits until `deadline` for their welcomes, then reads
/// `read_count` times.
fn count_visible_players(target: &LoadTarget, deadline: Instant, read_count: u32) -> Option<usize> {
    let room_count = target.room_count.clamp(1, MAX_ROOMS);
    let poll = Poll::new().ok()?;
    let connect = |room| NonblockingWebSocket::connect(target, room, poll.registry(), Token(room));
    let mut sockets: Vec<_> = (0..room_count).map(connect).collect::<Result<_, _>>().ok()?;
    let mut buffer = SharedReadBuffer::default();
    let mut view = SpectatorView::default();
    let mut remaining_reads = read_count;
    while remaining_reads > 0 {
        thread::sleep(READ_INTERVAL);
        for socket in &mut sockets {
            let on_message =
                |text: &[u8]| _ = target.protocol.parse(text, |event| view.apply(event));
            socket.receive(&mut buffer, on_message).ok()?;
        }
        if view.welcome_count >= room_count || Instant::now() >= deadline {
            remaining_reads -= 1;
        }
    }
    (view.welcome_count == room_count).then_some(view.player_ids.len())
}

/// What the spectators of all rooms have received.
#[derive(Default)]
struct SpectatorView {
    player_ids: HashSet<String>,
    welcome_count: usize,
}

impl SpectatorView {
    fn apply(&mut self, event: ProtocolEvent) {
        match event {
            ProtocolEvent::Entered(id, _) => _ = self.player_ids.insert(id.to_owned()),
            ProtocolEvent::Left(id) => _ = self.player_ids.remove(id),
            ProtocolEvent::Welcome(id) => {
                // Ships has no spectators: the connection's own ship precedes its welcome.
                self.player_ids.remove(id);
                self.welcome_count += 1;
            }
            ProtocolEvent::Moved(..) | ProtocolEvent::ShipUpdated(..) => {}
        }
    }
}
