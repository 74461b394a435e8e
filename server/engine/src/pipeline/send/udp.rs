//! Sends queued snapshots and disconnect packets to UDP clients.

use bevy_app::prelude::*;
use bevy_ecs::prelude::*;
use thoughts_protocol::disconnect::Disconnect;

use super::SendSystems;
use crate::{
    monitoring::Counters,
    world::{Leaving, UdpClient, UdpServer},
};

pub(super) fn plugin(app: &mut App) {
    app.add_systems(PostUpdate, flush_clients.in_set(SendSystems::FlushUdp))
        .add_systems(Last, disconnect_all.run_if(on_message::<AppExit>))
        .add_observer(disconnect_removed);
}

fn flush_clients(
    mut clients: Query<&mut UdpClient>,
    mut udp: ResMut<UdpServer>,
    mut counters: ResMut<Counters>,
) {
    for mut client in &mut clients {
        counters.sent_bytes.udp += client.0.flush(&mut udp.0) as u64;
    }
}

fn disconnect_all(mut clients: Query<&mut UdpClient>, mut udp: If<ResMut<UdpServer>>) {
    for mut client in &mut clients {
        client.0.disconnect(Disconnect::Stopping, &mut udp.0.0);
    }
}

fn disconnect_removed(
    removed: On<Remove, UdpClient>,
    mut clients: Query<(&mut UdpClient, Option<&Leaving>)>,
    mut udp: ResMut<UdpServer>,
) {
    let (mut client, leaving) =
        clients.get_mut(removed.entity).expect("observers run before the removal");
    client.0.disconnect(Leaving::get_reason(leaving), &mut udp.0);
    udp.0.remove_peer(client.0.peer());
}
