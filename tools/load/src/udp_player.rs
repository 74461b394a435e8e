//! One UDP player: it requests a connect token, connects, and then sends an input packet each tick.

mod translator;

use std::{collections::VecDeque, mem, time::Instant};

use bevy_math::{DVec2, Vec2};
use crossbeam_channel::Receiver;
use renet::RenetClient;
use thoughts_common::{input::Input, replica::Replica, thoughts::replica::ThoughtsPlayer};
use thoughts_net::{
    ConnectionError,
    connector::{Connector, HttpConnector},
    transport::ClientTransport,
};
use thoughts_protocol::{
    tick::TICK_DURATION,
    udp::{
        GAME_CHANNEL, connection_config,
        input_packet::{InputPacket, MAX_INPUTS},
        snapshot::{Header, Snapshot},
    },
};
use url::Url;

use self::translator::RecordTranslator;
use crate::{
    delivery::DeliveryTracker, failure::ClientFailure, walk::RandomWalk, window_stats::WindowStats,
};

/// The bytes around a renet packet: IP and UDP headers, then netcode's prefix, its sequence number
/// (two bytes for most of a run) and its authentication tag.
const DATAGRAM_OVERHEAD: u64 = 28 + 1 + 2 + 16;

/// The distance to the walk's position, in world units, at which the input has full magnitude.
/// With a much smaller value the player would overshoot.
const FULL_INPUT_DISTANCE: f64 = 2.0;

/// The most unacknowledged inputs whose latency a probe measures: eight seconds of them.
const MAX_TIMED_INPUTS: usize = 240;

/// Returns a connector that requests tokens from the WebSocket endpoint at `url`.
pub(crate) fn create_connector(mut url: Url) -> HttpConnector {
    url.set_scheme("http").expect("a ws:// URL converts to http://");
    HttpConnector::new(url, ThoughtsPlayer::GAME)
}

pub(crate) struct UdpPlayer {
    index: usize,
    probe: Option<UdpProbe>,
    connect_result: Receiver<Result<ClientTransport, ConnectionError>>,
    transport: Option<ClientTransport>,
    renet: RenetClient,
    last_receive_time: Instant,
    packet: InputPacket,
    latest_header: Header,
    /// The target that the player's inputs steer towards. The server decides the actual position.
    walk: RandomWalk,
    /// `None` until the first snapshot with the local player.
    position: Option<DVec2>,
}

/// The extra state of a UDP player that is a probe.
struct UdpProbe {
    index: usize,
    translator: RecordTranslator,
    /// The inputs that no snapshot has acknowledged yet, oldest first.
    timed_inputs: VecDeque<TimedInput>,
}

struct TimedInput {
    /// Counts from 1.
    sequence: u64,
    send_time: Instant,
}

impl UdpPlayer {
    pub(crate) fn new(
        index: usize,
        probe_index: Option<usize>,
        connector: &HttpConnector,
        walk: RandomWalk,
    ) -> Self {
        let (result_sender, connect_result) = crossbeam_channel::bounded(1);
        connector.connect(None, result_sender);
        Self {
            index,
            probe: probe_index.map(|index| UdpProbe {
                index,
                translator: RecordTranslator::default(),
                timed_inputs: VecDeque::new(),
            }),
            connect_result,
            transport: None,
            renet: RenetClient::new(connection_config()),
            last_receive_time: Instant::now(),
            packet: InputPacket::default(),
            latest_header: Header::default(),
            walk,
            position: None,
        }
    }

    pub(crate) fn has_joined(&self) -> bool {
        self.position.is_some()
    }

    /// Reads every datagram that has arrived.
    pub(crate) fn receive(
        &mut self,
        tracker: &mut DeliveryTracker,
        window: &mut WindowStats,
        now: Instant,
    ) -> Result<(), ClientFailure> {
        let elapsed = now - self.last_receive_time;
        self.last_receive_time = now;
        if self.transport.is_none() {
            self.transport = self.connect_result.try_recv().ok().transpose()?;
        }
        let Some(transport) = &mut self.transport else { return Ok(()) };
        self.renet.update(elapsed);
        transport.receive(elapsed, |packet| {
            window.record_received(self.index, packet.len() as u64 + DATAGRAM_OVERHEAD, 0);
            self.renet.process_packet(packet);
        })?;
        while let Some(message) = self.renet.receive_message(GAME_CHANNEL) {
            let decoded = match &mut self.probe {
                Some(probe) => probe.process_snapshot(&message, tracker, window),
                None => decode_snapshot_prefix(&message),
            };
            match decoded {
                Some(prefix) => self.apply_snapshot_prefix(prefix, tracker, window),
                None => tracker.record_unreadable_message(),
            }
        }
        Ok(())
    }

    /// Sends an input packet. It has a new input unless the server has more than one buffered.
    pub(crate) fn send_input(&mut self, is_moving: bool, now: Instant) {
        let Some(transport) = &mut self.transport else { return };
        if !transport.is_connected() {
            return;
        }
        let packet = &mut self.packet;
        // The server consumes one input per tick, so a backlog only drains if the client skips one.
        let buffered_count = mem::take(&mut self.latest_header.inputs_buffered);
        if let Some(position) = self.position
            && buffered_count <= 1
        {
            let offset = (self.walk.advance(TICK_DURATION) - position) / FULL_INPUT_DISTANCE;
            let direction =
                if is_moving { offset.clamp_length_max(1.0).as_vec2() } else { Vec2::ZERO };
            packet.inputs.push(Input::new(direction, false));
            packet.input_count += 1;
            if let Some(probe) = &mut self.probe
                && probe.timed_inputs.len() < MAX_TIMED_INPUTS
            {
                probe
                    .timed_inputs
                    .push_back(TimedInput { sequence: packet.input_count, send_time: now });
            }
        }
        let unacknowledged = packet.input_count.saturating_sub(self.latest_header.inputs_consumed);
        let resend_count = (unacknowledged as usize).min(MAX_INPUTS);
        packet.inputs.drain(..packet.inputs.len().saturating_sub(resend_count));
        self.renet.send_message(GAME_CHANNEL, packet.encode());
        for datagram in &self.renet.get_packets_to_send() {
            transport.send(datagram);
        }
    }

    fn apply_snapshot_prefix(
        &mut self,
        SnapshotPrefix { header, local_player }: SnapshotPrefix,
        tracker: &mut DeliveryTracker,
        window: &mut WindowStats,
    ) {
        window.snapshots.received += u64::from(!self.packet.acks.contains(header.sequence));
        self.packet.acks.insert(header.sequence);
        if header.sequence <= self.latest_header.sequence {
            return;
        }
        window.snapshots.sent += header.sequence - self.latest_header.sequence;
        window.snapshots.received_ticks += u64::from(header.tick > self.latest_header.tick);
        self.latest_header = header;

        let Some(local_player) = local_player else { return };
        let position = local_player.position().as_dvec2();
        if !self.has_joined() {
            self.walk.resume_from(position);
            tracker.record_join(self.index, local_player.id().to_string(), position);
        }
        self.position = Some(position);
        tracker.set_position(self.index, position);
    }
}

impl UdpProbe {
    /// Decodes a whole snapshot, and records its events and input latencies.
    fn process_snapshot(
        &mut self,
        bytes: &[u8],
        tracker: &mut DeliveryTracker,
        window: &mut WindowStats,
    ) -> Option<SnapshotPrefix> {
        let snapshot = Snapshot::<ThoughtsPlayer>::decode(bytes)?;
        let now = Instant::now();
        self.translator.apply(&snapshot, |event| tracker.record_event(self.index, event, now));
        let consumed = snapshot.header.inputs_consumed;
        while let Some(input) = self.timed_inputs.pop_front_if(|input| input.sequence <= consumed) {
            window.snapshots.input_latencies.record(now - input.send_time);
        }
        Some(SnapshotPrefix { header: snapshot.header, local_player: snapshot.local_player })
    }
}

/// The part of a snapshot before its records.
struct SnapshotPrefix {
    header: Header,
    local_player: Option<ThoughtsPlayer>,
}

/// Skips the records, which only probes need and which take most of the decoding time.
fn decode_snapshot_prefix(bytes: &[u8]) -> Option<SnapshotPrefix> {
    let (header, _room_state, local_player): (_, <ThoughtsPlayer as Replica>::Bulletin, &[u8]) =
        postcard::from_bytes(bytes).ok()?;
    Some(SnapshotPrefix { header, local_player: ThoughtsPlayer::read_whole(local_player) })
}
