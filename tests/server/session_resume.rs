//! A client that reconnects with its resume secret gets its player back.

use std::time::Duration;

use bevy_ecs::prelude::*;
use bevy_math::Vec2;
use bevy_time::{Time, Virtual};
use thoughts_common::{
    arena::{Attributes, Kind},
    player::{PlayerId, Position},
    ships::Velocity,
};
use thoughts_harness::{Client, LiveServer, TestServer, json, messages};
use thoughts_server::{
    bots::Bot,
    connection::{Disconnect, Leaving},
};
use thoughts_transport::channel::SocketEvent;

use crate::fixtures::assertions::{assert_in_range, assert_received_nothing};

fn resume_and_update(server: &mut TestServer, game: &'static str, previous: &Client) -> Client {
    let client = server.resume(game, "lobby", previous);
    server.update();
    client
}

fn disconnect_and_update(server: &mut TestServer, client: &Client) {
    client.disconnect();
    server.update();
}

#[test]
fn resume_restores_id_position_and_appearance() {
    let mut server = TestServer::new();
    let first = server.join([3.0, 4.0]);
    first.send(messages::shape(2));
    server.update();
    disconnect_and_update(&mut server, &first);
    server.update_after(Duration::from_secs(29));

    let second = resume_and_update(&mut server, "thoughts", &first);

    let expected = json!({"playerId": first.id(), "position": [3.0, 0, 4.0], "color": [0.8, 0.2, 0.6], "shape": 2});
    assert_eq!(second.id(), first.id());
    assert_eq!(second.received()[0]["resumed"], expected);
    assert_ne!(second.page().secret, first.page().secret);
}

#[test]
fn resume_replaces_an_open_connection_unnoticed_by_others() {
    for game in ["ships", "arena"] {
        let mut server = TestServer::new();
        let (stale, other) = (server.enter(game), server.enter(game));
        let motion = (server.get::<Position>(&stale), server.get::<Velocity>(&stale));

        let resumed = resume_and_update(&mut server, game, &stale);

        assert_eq!(stale.close_reason(), Some(Disconnect::Replaced));
        assert_eq!((server.get(&resumed), server.get(&resumed)), motion);
        assert_received_nothing(&other);
    }
}

#[test]
fn late_events_of_a_replaced_connection_do_not_affect_its_successor() {
    let mut server = TestServer::new();
    let stale = server.join([0.0, 0.0]);

    stale.send(messages::leave());
    let resumed = server.resume("thoughts", "lobby", &stale);
    stale.disconnect();
    server.steps(2);

    assert_eq!((resumed.id(), resumed.close_reason()), (stale.id(), None));
}

#[test]
fn resume_keeps_every_component_and_cannot_teleport() {
    #[derive(Component, Clone, Copy, Debug, PartialEq)]
    struct Penalty(u32);
    let mut server = TestServer::new();
    let (first, spectator) = (server.join([-40.0, 0.0]), server.watch());
    server.entity_of(&first).insert(Penalty(3));
    first.send(messages::leave());
    server.update();
    assert_eq!((server.count::<Penalty>(), spectator.page().others.len()), (0, 0));

    let second = server.resume("thoughts", "lobby", &first);
    second.send(messages::join([40.0, 0.0]));
    server.update();

    assert_eq!(server.get::<Penalty>(&second), Penalty(3));
    assert_in_range("x after the join", spectator.page().position_of(&first.id())[0], ..=-15.0);
}

#[test]
fn disconnected_arena_ship_stays_in_play_for_10_seconds_with_its_controls_released() {
    let mut server = TestServer::with_config(|_| ());
    let (hunted, hunter) = (server.enter("arena"), server.enter("arena"));
    hunted.send(messages::controls(0, 0, true));
    server.steps(30);
    let ship = server.entity_of(&hunted).id();
    disconnect_and_update(&mut server, &hunted);

    server.steps(290);
    assert!(hunter.page().others.contains_key(&hunted.id()), "the ship left before 10 s");
    let attributes = server.get_all::<Attributes>();
    assert!(attributes.iter().all(|entity| entity.kind != Kind::Shot), "the ship is still firing");
    let damaged = Attributes { kind: Kind::Ship, mass: 6, score: 1 };
    server.app.world_mut().entity_mut(ship).insert(damaged);
    let resumed = resume_and_update(&mut server, "arena", &hunted);
    assert_eq!(server.get::<Attributes>(&resumed), damaged);

    disconnect_and_update(&mut server, &resumed);
    server.steps(305);
    assert!(!hunter.page().others.contains_key(&hunted.id()), "the ship is in play after 10 s");
}

#[test]
fn bots_are_not_reset_when_the_only_player_reloads() {
    let mut server = TestServer::with_config(|config| config.bots = 24);
    let get_bot_ids = |server: &mut TestServer| {
        let world = server.app.world_mut();
        let mut ids: Vec<_> =
            world.query_filtered::<&PlayerId, With<Bot>>().iter(world).copied().collect();
        ids.sort();
        ids
    };
    let first = server.enter("arena");
    let bot_ids = get_bot_ids(&mut server);

    disconnect_and_update(&mut server, &first);
    server.update_after(Duration::from_secs(29));
    resume_and_update(&mut server, "arena", &first);

    assert_eq!((bot_ids.len(), get_bot_ids(&mut server)), (48, bot_ids));
}

#[test]
fn spectator_takes_no_resume_slot() {
    let mut server = TestServer::new();
    let first = server.watch();
    disconnect_and_update(&mut server, &first);

    assert_ne!(resume_and_update(&mut server, "thoughts", &first).id(), first.id());
}

#[test]
fn resumed_arena_ship_keeps_its_score_and_a_position_outside_the_new_bounds() {
    let mut server = TestServer::new();
    let first = server.enter("arena");
    let (attributes, saved_position) =
        (Attributes { kind: Kind::Ship, mass: 40, score: 77 }, Vec2::new(3.0, -2.0));
    server.entity_of(&first).insert((attributes, Position(saved_position)));
    disconnect_and_update(&mut server, &first);
    // No tick runs before the ship is suspended.
    server.app.world_mut().resource_mut::<Time<Virtual>>().pause();
    server.update_after(Duration::from_secs(11));
    server.app.world_mut().resource_mut::<Time<Virtual>>().unpause();

    let second = resume_and_update(&mut server, "arena", &first);
    assert_eq!(server.get::<Attributes>(&second), attributes);
    server.steps(2);

    let distance = server.get::<Position>(&second).0.distance(saved_position);
    assert_in_range("the distance from the saved position", distance, ..0.1);
}

#[test]
fn secret_is_valid_only_in_its_room() {
    let mut server = TestServer::new();
    let first = server.enter("ships");

    let in_wrong_room = [("ships", "other"), ("arena", "lobby")]
        .map(|(game, room)| server.resume(game, room, &first));
    server.update();

    assert_eq!(first.close_reason(), None);
    for client in &in_wrong_room {
        assert_ne!(client.id(), first.id());
    }
}

#[test]
fn old_secret_holds_until_the_client_proves_that_it_has_a_newer_one() {
    let proofs: [fn(&mut TestServer, &Client); 2] = [
        |server, client| _ = resume_and_update(server, "ships", client),
        |_, client| client.push_event(SocketEvent::Established),
    ];
    for prove in proofs {
        let mut server = TestServer::new();
        let first = server.enter("ships");
        let attempts = [(); 20].map(|()| resume_and_update(&mut server, "ships", &first));
        assert_eq!(attempts.each_ref().map(Client::id), [(); 20].map(|()| first.id()));

        prove(&mut server, &attempts[19]);
        server.update();

        for outdated in [&first, &attempts[18]] {
            assert_ne!(resume_and_update(&mut server, "ships", outdated).id(), first.id());
        }
        assert_eq!(resume_and_update(&mut server, "ships", &attempts[19]).id(), first.id());
    }
}

#[test]
fn secret_expires_after_30_seconds() {
    let mut server = TestServer::new();
    let first = server.enter("ships");
    disconnect_and_update(&mut server, &first);
    server.update_after(Duration::from_secs(31));

    assert_ne!(resume_and_update(&mut server, "ships", &first).id(), first.id());
}

#[test]
fn kicked_player_cannot_resume() {
    let mut server = TestServer::new();
    let first = server.enter("ships");
    server.entity_of(&first).insert(Leaving(Disconnect::Removed));
    server.update();

    assert_ne!(resume_and_update(&mut server, "ships", &first).id(), first.id());
}

#[test]
fn secret_is_sent_only_to_its_owner() {
    let mut server = TestServer::new();
    let clients =
        ["ships", "ships", "thoughts", "thoughts"].map(|game| server.connect(game, "lobby"));
    for client in &clients[2..] {
        client.send(messages::join([0.0, 0.0]));
    }
    server.steps(3);

    let received = clients.each_ref().map(|client| json!(client.received()).to_string()).concat();
    for client in &clients {
        let secret = client.page().secret.clone().unwrap();
        assert_eq!(received.matches(&secret).count(), 1, "occurrences of {secret} in {received}");
    }
}

#[test]
fn secret_is_sent_as_subprotocol_and_stale_socket_is_closed_with_4000() {
    let server = LiveServer::default();
    let mut stale = server.watch();
    let (name, value) = stale.resume_header();

    let mut resumed = server.connect("/ws", &[(name, &value)]).unwrap();

    assert_eq!(resumed.read_message_of("welcome")["playerId"], stale.id());
    assert_eq!(stale.read_close_code(), 4000);
}

#[test]
fn player_id_or_secret_in_url_does_not_resume() {
    let server = LiveServer::default();
    let player = server.watch();
    let (id, secret) = (player.id(), player.page.secret.as_ref().unwrap());

    let by_id = server.connect("/ws", &[("sec-websocket-protocol", &format!("resume.{id}"))]);
    let mut by_url = server.connect(&format!("/ws?resume={secret}&secret={secret}"), &[]).unwrap();

    assert_eq!(by_id.unwrap_err().status, 400);
    assert_ne!(by_url.read_message_of("welcome")["playerId"], id);
}

#[test]
fn rule_may_despawn_a_player_as_it_disconnects_or_is_replaced() {
    fn despawn<C: Component>(removed: On<Remove, C>, mut commands: Commands) {
        commands.entity(removed.entity).try_despawn();
    }
    let mut server = TestServer::new();
    server.app.add_observer(despawn::<thoughts_server::connection::Connection>);
    let (dropped, replaced) = (server.enter("ships"), server.enter("ships"));

    disconnect_and_update(&mut server, &dropped);
    let successor = resume_and_update(&mut server, "ships", &replaced);

    assert_eq!(successor.close_reason(), Some(Disconnect::Removed));
    assert_eq!(server.count::<PlayerId>(), 0);
}

#[test]
fn connection_admitted_for_a_secret_that_was_then_retired_gets_no_new_player() {
    let mut server = TestServer::new();
    let lobby = thoughts_protocol::room::RoomKey { game: "ships", name: Default::default() };
    let resume = Some(thoughts_protocol::resume::Secret::random());

    let client = server.connect_with(thoughts_transport::admission::JoinRequest {
        resume,
        must_resume: true,
        ..lobby.into()
    });
    server.steps(2);

    assert_eq!(client.close_reason(), Some(Disconnect::Lost));
    assert_eq!(server.count::<thoughts_server::rooms::Room>(), 0);
}
