//! The name tags and the connection notice.

use bevy::prelude::*;
use thoughts_client::{
    ConnectionNotice, MAX_NAME_TAGS, NameTagCandidate, connection_notice_plugin, select_name_tags,
};
use thoughts_common::player::PlayerId;
use thoughts_net::ConnectionStatus;

/// Returns the indices of the players that get name tags. A player's distance equals its index.
fn select_tagged_indices(player_count: u32, get_position: impl Fn(f32) -> Vec2) -> Vec<u32> {
    let candidates = (0..player_count).rev().map(|index| NameTagCandidate {
        id: PlayerId::new(index),
        screen_position: get_position(index as f32),
        distance: index as f32,
        opacity: 1.0,
    });
    select_name_tags(candidates.collect()).iter().map(|tag| tag.id.number()).collect()
}

#[test]
fn only_nearest_players_get_name_tags() {
    let nearest: Vec<_> = (0..MAX_NAME_TAGS as u32).collect();
    assert_eq!(select_tagged_indices(2000, |index| Vec2::X * index * 100.0), nearest);
}

#[test]
fn nearer_of_two_overlapping_name_tags_is_selected() {
    assert_eq!(select_tagged_indices(3, |index| Vec2::X * index * 40.0), [0, 2]);
}

#[test]
fn connection_notice_is_visible_only_while_disconnected() {
    let mut app = App::new();
    app.add_plugins(connection_notice_plugin);
    for (status, is_visible) in [
        (ConnectionStatus::Connecting, true),
        (ConnectionStatus::Playing, false),
        (ConnectionStatus::Connecting, true),
    ] {
        app.insert_resource(status).update();

        let world = app.world_mut();
        let visibility =
            world.query_filtered::<&Visibility, With<ConnectionNotice>>().single(world).unwrap();
        assert_eq!(visibility != Visibility::Hidden, is_visible);
    }
}
