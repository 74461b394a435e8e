//! Turns datagrams into connections, inputs and acknowledgements, and enforces UDP clients' limits.

use bevy_ecs::prelude::*;
use bevy_time::{Real, Time};
use renetcode::NETCODE_MAX_PACKET_BYTES;
use thoughts_protocol::{disconnect::Disconnect, resume::Secret};
use thoughts_transport::{
    Usage,
    udp::{UdpConnection, UdpEvent},
};

use super::connect::SessionOpener;
use crate::{
    config::Config,
    monitoring::Counters,
    world::{
        InputBuffer, Leaving, ReceivedAcks, Session, TimeoutClock, UdpClient, UdpServer,
        retire_old_secrets,
    },
};

/// The maximum number of datagrams read in one update, so that a flood cannot delay ticks.
const READ_BUDGET: usize = 4096;

pub(super) fn receive_datagrams(
    mut udp: ResMut<UdpServer>,
    mut sessions: SessionOpener,
    mut clients: Query<(&Secret, &mut UdpClient, &mut InputBuffer, &mut ReceivedAcks)>,
    mut counters: ResMut<Counters>,
    config: Res<Config>,
    (clock, time): (Res<TimeoutClock>, Res<Time<Real>>),
) {
    if let Some(pause) = clock.pause {
        for (_, mut client, ..) in &mut clients {
            client.0.credit_pause(pause, &config.limits);
        }
    }
    udp.0.advance_to(time.elapsed());
    let mut buffer = [0; NETCODE_MAX_PACKET_BYTES];
    for _ in 0..READ_BUDGET {
        let connect = |join, peer| {
            sessions.connect(join, UdpClient(UdpConnection::new(peer, &config.limits, clock.now)))
        };
        let (connection, packet) = match udp.0.receive(&mut buffer, connect) {
            None => break,
            Some(UdpEvent::Handled) => continue,
            Some(UdpEvent::Disconnected(connection)) => {
                connection.disconnect(sessions.commands(), Disconnect::Left);
                continue;
            }
            Some(UdpEvent::Packet(connection, packet)) => (connection, packet),
        };
        let (mut client, mut inputs, mut acks) = match clients.get_mut(connection.entity) {
            Ok((&secret, client, inputs, acks)) if secret == connection.secret => {
                (client, inputs, acks)
            }
            // It is attached at the end of this system. The client repeats its inputs.
            _ => continue,
        };
        counters.received_bytes.udp += packet.len() as u64;
        let was_confirmed = client.0.is_confirmed();
        let result = client.0.process_packet(&packet, clock.now, |packet| {
            inputs.push_packet(&packet);
            if packet.acks.newest() >= acks.0.newest() {
                acks.0 = packet.acks;
            }
        });
        if let Err(reason) = result {
            connection.disconnect(sessions.commands(), reason);
        } else if client.0.is_confirmed() && !was_confirmed {
            // A client adopts its new secret before it sends its first input.
            connection.queue(sessions.commands(), retire_old_secrets);
        }
    }
}

/// Disconnects the clients that have timed out, are evicted, or send the most over a budget.
pub(super) fn enforce_limits(
    mut commands: Commands,
    mut clients: Query<(Entity, &Session, &mut UdpClient), Without<Leaving>>,
    config: Res<Config>,
    clock: Res<TimeoutClock>,
) {
    let mut heavy_senders = Vec::new();
    for (id, &Session { subscriber }, mut client) in &mut clients {
        if clock.now - client.0.last_received() >= config.limits.timeout
            || client.0.is_abandoned(clock.now)
        {
            commands.entity(id).insert(Leaving(Disconnect::Silent));
        } else if client.0.is_revoked() {
            commands.entity(id).insert(Leaving(Disconnect::Evicted));
        } else if let Some(amount) = client.0.measure_heavy_rate(clock.now) {
            heavy_senders.push(Usage { id, subscriber, amount });
        }
    }
    for id in config.limits.heavy_senders.select_evictions(heavy_senders) {
        commands.entity(id).insert(Leaving(Disconnect::TooFast));
    }
}
