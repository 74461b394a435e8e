//! Fault injection: faulty clients in the first room, on a thread of their own.
//!
//! They are excluded from the delivery statistics.

mod client;
mod garbage;

use std::{
    io,
    thread::{self, JoinHandle},
    time::Instant,
};

use crossbeam_channel::{RecvTimeoutError, Sender};
use mio::Poll;
use rand::{SeedableRng, rngs::SmallRng};
use serde::{Deserialize, Serialize};

use self::{
    client::{FaultKind, FaultyClient},
    garbage::GarbageSender,
};
use crate::{
    options::LoadOptions, target::LoadTarget, walk::RandomWalk, websocket::SharedReadBuffer,
};

/// What the faulty clients did.
#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
pub struct FaultStats {
    /// Messages that stalled readers and flooders sent.
    pub messages: u64,
    /// How often a stalled reader lost its connection. Each reconnects after a second.
    pub stalled_disconnects: u64,
    /// How often a flooder lost its connection. Each reconnects after a second.
    pub flooder_disconnects: u64,
    /// Connections that sent random bytes. Each is accompanied by one datagram.
    pub garbage_connections: u64,
}

/// A handle to the fault injection thread. Dropping it also stops the thread.
pub(crate) struct FaultyClients {
    /// Never sends: the thread exits when the channel disconnects.
    stop_sender: Sender<()>,
    thread: JoinHandle<FaultStats>,
}

impl FaultyClients {
    /// Starts the faulty clients that `options` specify. Returns `None` if there are none.
    pub(crate) fn spawn(target: &LoadTarget, options: &LoadOptions) -> io::Result<Option<Self>> {
        if options.stalled + options.flooders + options.garbage == 0 {
            return Ok(None);
        }
        let mut rng = SmallRng::seed_from_u64(!options.seed);
        let mut clients = Vec::new();
        for index in 0..options.stalled + options.flooders {
            let kind =
                if index < options.stalled { FaultKind::StalledReader } else { FaultKind::Flooder };
            let walk = RandomWalk::new(options.layout, SmallRng::from_rng(&mut rng));
            clients.push(FaultyClient::new(kind, walk));
        }
        let mut garbage = GarbageSender::new(target, options.garbage, rng)?;
        let (target, poll) = (target.clone(), Poll::new()?);
        let (stop_sender, stop_receiver) = crossbeam_channel::bounded(0);
        let thread = thread::spawn(move || {
            let mut stats = FaultStats::default();
            let mut buffer = SharedReadBuffer::default();
            loop {
                let now = Instant::now();
                for client in clients.iter_mut().filter(|client| client.deadline <= now) {
                    client.run_turn(&target, poll.registry(), &mut buffer, &mut stats);
                }
                stats.garbage_connections += garbage.send_due(poll.registry(), &mut buffer);
                let deadlines = clients.iter().map(|client| client.deadline);
                let wake_time = deadlines.fold(garbage.next_deadline(), Instant::min);
                if stop_receiver.recv_deadline(wake_time) != Err(RecvTimeoutError::Timeout) {
                    return stats;
                }
            }
        });
        Ok(Some(Self { stop_sender, thread }))
    }

    pub(crate) fn stop(self) -> FaultStats {
        drop(self.stop_sender);
        self.thread.join().expect("the fault injection thread panicked")
    }
}
