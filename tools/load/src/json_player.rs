//! One WebSocket player: it waits for its welcome, joins, and then sends positions or controls.

mod ship_controller;

use std::time::Instant;

use bevy_math::DVec2;
use rand::RngExt;

use self::ship_controller::ShipController;
use crate::{
    delivery::DeliveryTracker,
    failure::ClientFailure,
    protocol::{GameProtocol, ProtocolEvent, thoughts},
    schedule::SEND_INTERVAL,
    walk::RandomWalk,
    websocket::{NonblockingWebSocket, SharedReadBuffer},
};

pub(crate) struct JsonPlayer {
    index: usize,
    probe_index: Option<usize>,
    protocol: GameProtocol,
    socket: NonblockingWebSocket,
    walk: RandomWalk,
    ship: ShipController,
    /// `None` until the welcome message arrives.
    id: Option<String>,
}

impl JsonPlayer {
    pub(crate) fn new(
        index: usize,
        probe_index: Option<usize>,
        protocol: GameProtocol,
        socket: NonblockingWebSocket,
        walk: RandomWalk,
    ) -> Self {
        Self {
            index,
            probe_index,
            protocol,
            socket,
            walk,
            ship: ShipController::default(),
            id: None,
        }
    }

    pub(crate) fn has_joined(&self) -> bool {
        self.id.is_some()
    }

    /// Reads once, and returns whether the socket may have more data.
    pub(crate) fn receive(
        &mut self,
        buffer: &mut SharedReadBuffer,
        tracker: &mut DeliveryTracker,
    ) -> Result<bool, ClientFailure> {
        if self.has_joined() && self.probe_index.is_none() {
            return self.socket.receive(buffer, |_| {});
        }

        let mut assigned_id = None;
        // The clock is read after the socket, so that a latency is never underestimated.
        let mut receive_time = None;
        let may_have_more = self.socket.receive(buffer, |message| {
            if assigned_id.is_some() && self.probe_index.is_none() {
                return;
            }
            let now = *receive_time.get_or_insert_with(Instant::now);
            let result = self.protocol.parse(message, |event| match (event, self.probe_index) {
                (ProtocolEvent::Welcome(id), _) => assigned_id = Some(id.to_owned()),
                (event, Some(probe_index)) => {
                    if let ProtocolEvent::ShipUpdated(id, speed) = event
                        && self.id.as_deref() == Some(id)
                    {
                        let latency = self.ship.observe_speed(speed, now);
                        if let Some(latency) = latency {
                            tracker.record_control_latency(latency);
                        }
                    }
                    tracker.record_event(probe_index, event, now);
                }
                (_, None) => {}
            });
            if result.is_err() {
                tracker.record_unreadable_message();
            }
        })?;
        if let Some(id) = assigned_id
            && !self.has_joined()
        {
            self.join_room(id, tracker)?;
        }
        Ok(may_have_more)
    }

    /// In Thoughts, moves and sends the new position. In ships, may send new controls.
    pub(crate) fn send_update(
        &mut self,
        tracker: &mut DeliveryTracker,
        now: Instant,
    ) -> Result<(), ClientFailure> {
        if self.protocol == GameProtocol::Thoughts {
            let position = self.walk.advance(SEND_INTERVAL);
            tracker.record_sent_position(self.index, position, now);
            return self.socket.send(thoughts::encode_position_update(position));
        }
        if let Some(elapsed) = self.ship.handle_timeout(now) {
            tracker.record_control_latency(elapsed);
        }
        let is_probe = self.probe_index.is_some();
        let Some(controls) = self.ship.poll_controls(is_probe, &mut self.walk.rng, now) else {
            return Ok(());
        };
        tracker.record_sent_controls();
        self.socket.send(controls)
    }

    fn join_room(
        &mut self,
        id: String,
        tracker: &mut DeliveryTracker,
    ) -> Result<(), ClientFailure> {
        // Ships has no join message, and its positions are not checked.
        let mut position = DVec2::ZERO;
        if self.protocol == GameProtocol::Thoughts {
            position = self.walk.position();
            self.socket.send(thoughts::encode_join(position, self.walk.rng.random()))?;
        }
        tracker.record_join(self.index, id.clone(), position);
        self.id = Some(id);
        Ok(())
    }
}
