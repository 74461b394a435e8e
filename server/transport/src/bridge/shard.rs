//! A subset of the bridge's sockets, which one thread reads or writes at a time.

use std::{io::IoSlice, mem, time::Duration};

use bevy_platform::collections::HashMap;
use mio::{Registry, event::Event};
use thoughts_protocol::disconnect::Disconnect;

use super::socket::{AcceptedSocket, CycleContext, Socket};
use crate::{
    Limits, Usage,
    channel::{OutboundBatch, SocketEvent, SocketId},
};

/// Below this mean slice size, in bytes, copying into one buffer is faster than a vectored write.
const VECTORED_WRITE_THRESHOLD: usize = 4096;

pub(super) struct Shard {
    pub(super) context: CycleContext,
    sockets: HashMap<SocketId, Box<Socket>>,
    /// Sockets that may have unread bytes. Polling is edge-triggered, so it will not report them.
    readable: Vec<SocketId>,
}

impl Shard {
    pub(super) fn new(limits: Limits) -> Self {
        let context = CycleContext {
            limits,
            now: Duration::ZERO,
            read_budget: 0,
            events: Vec::new(),
            syscall_count: 0,
        };
        Self { context, sockets: HashMap::new(), readable: Vec::new() }
    }

    pub(super) fn socket_count(&self) -> usize {
        self.sockets.len()
    }

    pub(super) fn readable_count(&self) -> usize {
        self.readable.len()
    }

    pub(super) fn has_work(&self) -> bool {
        !self.readable.is_empty() || !self.context.events.is_empty()
    }

    pub(super) fn take_syscall_count(&mut self) -> u32 {
        mem::take(&mut self.context.syscall_count)
    }

    pub(super) fn add_socket(
        &mut self,
        id: SocketId,
        accepted: AcceptedSocket,
        registry: &Registry,
    ) {
        let join = accepted.join.clone();
        // This fails only if the client has disconnected or the kernel is out of resources.
        if let Ok(socket) = Socket::open(id, accepted, registry, &self.context) {
            self.sockets.insert(id, Box::new(socket));
            self.context.events.push((id, SocketEvent::Opened(join)));
            self.readable.push(id);
        }
    }

    pub(super) fn handle_readiness(&mut self, id: SocketId, event: &Event) {
        let Some(socket) = self.sockets.get_mut(&id) else { return };
        let became_readable = socket.handle_readiness(event, &mut self.context);
        if became_readable {
            self.readable.push(id);
        }
    }

    pub(super) fn read(&mut self) {
        self.readable.retain(|id| {
            let Some(socket) = self.sockets.get_mut(id) else { return false };
            let has_more = socket.read(&mut self.context);
            if socket.is_closed() {
                self.sockets.remove(id);
            }
            has_more
        });
    }

    /// Writes each socket once, however many of `batches` have output for it.
    pub(super) fn write(&mut self, batches: &[OutboundBatch]) {
        let deliveries = batches.iter().flat_map(OutboundBatch::deliveries);
        let mut deliveries: Vec<_> =
            deliveries.filter(|(id, _)| self.sockets.contains_key(id)).collect();
        deliveries.sort_by_key(|&(id, _)| id);
        let (mut slices, mut buffer, mut trailer) = (Vec::new(), Vec::new(), Vec::new());
        for group in deliveries.chunk_by_mut(|(a, _), (b, _)| a == b) {
            let (id, _) = group[0];
            let socket = self.sockets.get_mut(&id).expect("deliveries were filtered by socket");
            slices.clear();
            for (_, ranges) in group {
                slices.extend(ranges.map(IoSlice::new));
            }
            let byte_count: usize = slices.iter().map(|slice| slice.len()).sum();
            trailer.clear();
            socket.prepare_send(byte_count, &mut trailer, self.context.now);
            if byte_count < slices.len() * VECTORED_WRITE_THRESHOLD {
                buffer.clear();
                for slice in &slices {
                    buffer.extend_from_slice(slice);
                }
                buffer.extend_from_slice(&trailer);
                socket.send(&mut [IoSlice::new(&buffer)], &mut self.context);
            } else if trailer.is_empty() {
                socket.send(&mut slices, &mut self.context);
            } else {
                let mut slices = [slices.as_slice(), &[IoSlice::new(&trailer)]].concat();
                socket.send(&mut slices, &mut self.context);
            }
        }
        for &(id, reason) in batches.iter().flat_map(|batch| &batch.closes) {
            self.close_socket(id, reason);
        }
    }

    pub(super) fn check_timers(&mut self) {
        self.sockets.retain(|_, socket| {
            socket.check_timers(&mut self.context);
            !socket.is_closed()
        });
    }

    /// Appends each socket's use of the server-wide budgets, if it has any.
    pub(super) fn measure_usage(
        &mut self,
        queued_bytes: &mut Vec<Usage<SocketId>>,
        heavy_senders: &mut Vec<Usage<SocketId>>,
    ) {
        for (&id, socket) in &mut self.sockets {
            let (subscriber, amount) =
                (socket.subscriber(), socket.get_queued_bytes(self.context.now));
            if amount > 0 {
                queued_bytes.push(Usage { id, subscriber, amount });
            }
            let heavy_rate = socket.receiver.limiter.measure_heavy_rate(self.context.now);
            if socket.is_open() {
                heavy_senders.extend(heavy_rate.map(|amount| Usage { id, subscriber, amount }));
            }
        }
    }

    pub(super) fn abort_socket(&mut self, id: SocketId) {
        if let Some(mut socket) = self.sockets.remove(&id) {
            socket.abort(&mut self.context);
        }
    }

    pub(super) fn close_socket(&mut self, id: SocketId, reason: Disconnect) {
        if let Some(socket) = self.sockets.get_mut(&id) {
            socket.close(reason, &mut self.context);
        }
    }

    pub(super) fn credit_pause(&mut self, pause: Duration) {
        for socket in self.sockets.values_mut() {
            socket.receiver.limiter.credit_pause(pause, &self.context.limits);
        }
    }

    pub(super) fn close_all(&mut self, reason: Disconnect) {
        for socket in self.sockets.values_mut() {
            socket.close(reason, &mut self.context);
        }
    }
}
