//! Idle players, or one address's players, cannot take a view's slots or its full update rate.

use bevy_math::Vec2;
use thoughts_harness::{Client, TestServer, messages};
use thoughts_protocol::room::{RoomKey, RoomName};
use thoughts_transport::admission::JoinRequest;

use crate::fixtures::{assertions::assert_in_range, crowd::create_crowd};

/// Moves each of `movers` around its X coordinate for 90 ticks. Returns how many updates of the
/// first reach `viewer` in the last 60.
fn count_updates(server: &mut TestServer, viewer: &Client, movers: &[(&Client, f64)]) -> usize {
    for tick in 0..90 {
        if tick == 30 {
            viewer.received();
        }
        for (client, x) in movers {
            client.send(messages::position([*x, f64::from(tick % 2 + 1) / 10.0]));
        }
        server.steps(1);
    }
    let id = movers[0].0.id();
    let is_update = |message: &&thoughts_harness::Value| {
        message["type"] == "position_update" && message["playerId"] == id
    };
    viewer.received().iter().filter(is_update).count()
}

#[test]
fn moving_player_outranks_nearer_idle_players_for_slots_and_rate() {
    for (idle_count, distance) in [(110, 5.0), (256, 5.0), (1000, 45.0)] {
        let (mut server, _) = create_crowd(idle_count, 256, |_| Vec2::ZERO);
        let (viewer, mover) = (server.join([0.0, 0.0]), server.join([distance, 0.0]));
        server.steps(130);

        let update_count = count_updates(&mut server, &viewer, &[(&mover, distance)]);

        assert_eq!(update_count, 60, "with {idle_count} idle players");
    }
}

#[test]
fn nearest_idle_player_stays_in_a_view_that_moving_players_could_fill() {
    let mut server = TestServer::with_config(|config| config.bots = 1000);
    let (viewer, neighbour) = (server.join([0.0, 0.0]), server.join([1.0, 0.0]));

    server.steps(200);

    assert!(viewer.page().others.contains_key(&neighbour.id()), "the idle neighbour is hidden");
}

#[test]
fn moving_players_of_one_address_cannot_crowd_out_another_player() {
    let mut server = TestServer::with_config(|config| config.view_size = 64);
    let (viewer, mover) = (server.join([0.0, 0.0]), server.join([20.0, 0.0]));
    let group: Vec<_> = (0..100)
        .map(|_| {
            let lobby = RoomKey { game: "thoughts", name: RoomName::default() };
            let (subscriber, view_size) = (Some([192, 0, 2, 1].into()), 1.try_into().ok());
            let client = server.connect_with(JoinRequest { subscriber, view_size, ..lobby.into() });
            client.send(messages::join([0.0, 0.0]));
            client
        })
        .collect();
    let mut movers = vec![(&mover, 20.0)];
    movers.extend(group.iter().map(|client| (client, 0.0)));

    assert_eq!(count_updates(&mut server, &viewer, &movers), 60);
    assert_in_range("the view's size", viewer.page().others.len(), 64..=64);
}
