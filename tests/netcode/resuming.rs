//! A UDP client resumes its session automatically.

use std::time::Duration;

use bevy_ecs::prelude::*;
use rand::RngExt;
use thoughts_common::{
    player::PlayerId,
    thoughts::{Shape, Tint},
};
use thoughts_harness::{Conditions, Desktop, Lan, LiveServer, for_each_seed};
use thoughts_net::{ConnectionError, ConnectionStatus, Pose, connector::HttpConnector};
use thoughts_protocol::{
    resume::Secret,
    room::{RoomKey, RoomName},
};
use thoughts_server::connection::{Disconnect, Leaving};
use thoughts_transport::admission::JoinRequest;

use crate::assert_near;

/// The local player's components that a resumed session must restore.
#[derive(Debug, PartialEq)]
struct LocalIdentity {
    id: Option<PlayerId>,
    tint: Option<Tint>,
    shape: Option<Shape>,
}

fn get_identity(desktop: &mut Desktop) -> LocalIdentity {
    LocalIdentity { id: desktop.get_local(), tint: desktop.get_local(), shape: desktop.get_local() }
}

#[test]
fn reconnect_restores_identity_and_position() {
    let mut lan = Lan::new(Conditions::BAD, 1, |_| ());
    lan.join().input_mut().action = true;
    lan.frames(60);
    let (identity, position) = (get_identity(&mut lan.desktops[0]), lan.desktops[0].position());
    assert_ne!(identity.shape, Some(Shape::default()));

    for _ in 0..2 {
        let world = lan.server.app.world_mut();
        let player = world.query_filtered::<Entity, With<Secret>>().single(world).unwrap();
        world.entity_mut(player).insert(Leaving(Disconnect::Silent));
        lan.run_until("the client stops playing", |lan| {
            lan.desktops[0].status() != ConnectionStatus::Playing
        });
        lan.run_until("the client is playing", |lan| {
            lan.desktops[0].status() == ConnectionStatus::Playing
        });
        lan.frames(60);

        assert_eq!(get_identity(&mut lan.desktops[0]), identity);
        assert_near(lan.desktops[0].position(), position, 0.01);
    }
}

#[test]
fn replaced_client_reports_it_and_does_not_reconnect() {
    let mut lan = Lan::new(Conditions::BAD, 2, |_| ());
    let id = lan.join().id();
    let resume = lan.server.get_all::<Secret>().pop();

    let lobby = RoomKey { game: "thoughts", name: RoomName::default() };
    let page = lan.server.connect_with(JoinRequest { resume, ..lobby.into() });
    lan.frames(900);

    assert_eq!((page.id(), page.close_reason()), (id, None));
    assert_eq!(
        lan.desktops[0].status(),
        ConnectionStatus::Ended(ConnectionError::Disconnected(Disconnect::Replaced))
    );
    assert_eq!(lan.desktops[0].get_local::<Pose>(), None);
    assert_eq!(lan.client_sockets.len(), 1);
}

#[test]
fn secret_in_token_request_resumes_a_websocket_session() {
    let server = LiveServer::default();
    let mut old_client = server.watch();
    let secret = old_client.page.secret.as_ref().unwrap().parse().unwrap();

    let connector =
        HttpConnector::new(format!("http://{}/ws", server.address).parse().unwrap(), "thoughts");
    let mut transport = connector.open_transport(Some(secret)).unwrap();
    thoughts_harness::wait_until_ok("the UDP handshake completes", || {
        transport.receive(Duration::from_millis(10), |_| ()).unwrap();
        transport.is_connected().then_some(()).ok_or("the condition is false")
    });

    assert_eq!(old_client.read_close_code(), 4000);
    let id = old_client.id();
    let ids: Vec<_> = server.watch().page.others.keys().cloned().collect();
    assert!(ids.contains(&id), "expected player {id} in the room, got {ids:?}");
}

#[test]
fn player_survives_losing_the_link_at_any_datagram_of_any_handshake() {
    for_each_seed(6, |rng| {
        let conditions =
            Conditions { round_trip: Duration::from_millis(60), ..Conditions::default() };
        let mut lan = Lan::new(conditions, rng.random(), |_| ());
        lan.join().input_mut().action = true;
        lan.frames(30);
        let (identity, position) = (get_identity(&mut lan.desktops[0]), lan.desktops[0].position());

        for _ in 0..rng.random_range(1..4) {
            lan.network.set_conditions(Conditions { loss: 1.0, ..conditions });
            let attempt_count = lan.client_sockets.len();
            lan.run_until("the client starts a new attempt", |lan| {
                lan.client_sockets.len() > attempt_count
            });
            // A handshake takes about 12 frames, so the link is cut at any point of it, or just after.
            lan.network.set_conditions(conditions);
            lan.frames(rng.random_range(0..16));
        }
        lan.network.set_conditions(Conditions { loss: 1.0, ..conditions });
        lan.frames(30);
        lan.network.set_conditions(conditions);
        lan.run_until("the client is playing", |lan| {
            lan.desktops[0].status() == ConnectionStatus::Playing
        });
        lan.frames(30);

        assert_eq!(get_identity(&mut lan.desktops[0]), identity);
        assert_eq!(lan.desktops[0].position(), position);
        assert_eq!(lan.server.count::<PlayerId>(), 1);
    });
}
