//! Server authority: players follow their reported positions at a limited speed, so none teleports.

use std::time::Duration;

use bevy_math::Vec2;
use rand::RngExt;
use thoughts_common::thoughts::{
    FloorPosition,
    follow::{FOLLOW_RATE, Follower},
};
use thoughts_harness::{TestServer, for_each_seed, messages};

use crate::fixtures::assertions::assert_in_range;

#[test]
fn distant_position_report_is_followed_at_100_units_a_second() {
    let mut server = TestServer::new();
    let (player, spectator) = (server.join([-50.0, 0.0]), server.watch());
    let get_x = || spectator.page().position_of(&player.id())[0];

    player.send(messages::position([50.0, 0.0]));
    server.update();
    assert_eq!(get_x(), -25.0);
    server.steps(15);
    assert_eq!(get_x(), 25.0);
    server.steps(8);
    assert_eq!(get_x(), 50.0);
}

#[test]
fn second_join_neither_teleports_nor_changes_color() {
    let mut server = TestServer::new();
    let (player, spectator) = (server.join([-50.0, 0.0]), server.watch());
    let original_color = spectator.page().others[&player.id()]["color"].clone();

    player.send(r#"{"type":"player_join","position":[50,0,0],"color":[0,0,0],"shape":1}"#);
    server.update();

    assert_eq!(spectator.page().position_of(&player.id()), [-25.0, 0.0]);
    assert_eq!(server.watch().page().others[&player.id()]["color"], original_color);
}

#[test]
fn legacy_page_at_240_hz_is_never_speed_limited() {
    let mut server = TestServer::new();
    let (player, spectator) = (server.join([-48.0, -48.0]), server.watch());

    for report_index in 1..=40 {
        let coordinate = f64::from(report_index * 24 - 480) / 10.0;
        player.send(messages::position([coordinate, coordinate]));
        server.update_after(Duration::from_millis(50));
        assert_eq!(spectator.page().position_of(&player.id()), [coordinate, coordinate]);
    }
}

#[test]
fn random_reports_never_exceed_the_speed_limit_or_the_floor_bounds() {
    for_each_seed(50, |rng| {
        let mut follower = Follower::default();
        let (mut position, mut now, mut travelled) = (Vec2::ZERO, Duration::ZERO, 0.0);
        for _ in 0..200 {
            let target = Vec2::from_array([(); 2].map(|()| rng.random_range(-60.0..60.0)));
            follower.set_target(
                FloorPosition::new(target.clamp(Vec2::splat(-50.0), Vec2::splat(50.0))).unwrap(),
            );
            now += Duration::from_millis(rng.random_range(0..40));
            let next_position = follower.advance(position, now).unwrap_or(position);
            travelled += position.distance(next_position);
            position = next_position;

            let max_distance = FOLLOW_RATE.burst + FOLLOW_RATE.per_second * now.as_secs_f32();
            assert_in_range("the distance travelled", travelled, ..=max_distance + 0.01);
            assert_in_range("the largest coordinate", position.abs().max_element(), ..=50.001);
        }
    });
}

#[test]
fn speed_limit_is_unchanged_after_thirty_days_of_uptime() {
    let mut follower = Follower::default();
    let month = Duration::from_secs(30 * 24 * 3600);
    follower.set_target(FloorPosition::new(Vec2::new(50.0, 0.0)).unwrap());

    let first = follower.advance(Vec2::ZERO, month).unwrap();
    let second = follower.advance(first, month + Duration::from_millis(10)).unwrap();

    assert_eq!([first.x, second.x], [25.0, 26.0]);
}
