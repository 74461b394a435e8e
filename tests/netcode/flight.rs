//! Ships and the arena over UDP.

use bevy_math::Vec2;
use rand::RngExt;
use thoughts_common::{
    arena::{Attributes, Kind, replica::ArenaEntity},
    player::Position,
    replica::Replica,
    ships::{Velocity, replica::Ship},
};
use thoughts_harness::{Conditions, Lan, for_each_seed};
use thoughts_net::{Pose, RoomState};

use crate::assert_near;

fn assert_turn_is_immediate_and_smooth<R: Replica>() {
    for_each_seed(4, |rng| {
        let mut lan = Lan::new(Conditions::BAD, rng.random(), |_| ());
        lan.join_as::<R>();
        lan.frames(40);
        let get_velocity = |lan: &mut Lan| lan.desktops[0].get_local::<Velocity>().unwrap().0;
        let initial_velocity = get_velocity(&mut lan);

        lan.desktops[0].input_mut().stick = Vec2::X;
        lan.frames(2);
        let angle = initial_velocity.angle_to(get_velocity(&mut lan)).abs();
        assert!(angle > 0.05, "expected a turn of over 0.05 radians, got {angle}");

        for _ in 0..100 {
            let previous_position = lan.desktops[0].position();
            lan.frames(1);
            let max_distance = get_velocity(&mut lan).length() * 0.8;
            assert_near(lan.desktops[0].position(), previous_position, max_distance);
        }
    });
}

#[test]
fn ship_is_predicted_on_a_lossy_network() {
    assert_turn_is_immediate_and_smooth::<Ship>();
    assert_turn_is_immediate_and_smooth::<ArenaEntity>();
}

#[test]
fn udp_and_websocket_clients_share_an_arena() {
    let mut lan = Lan::new(Conditions::default(), 3, |_| ());
    let page = lan.server.enter("arena");
    let id = lan.join_as::<ArenaEntity>().id();
    lan.frames(120);

    lan.desktops[0].input_mut().action = true;
    lan.run_until("the JSON client sees a shot", |_| {
        page.page().others.values().any(|entity| entity["kind"] == "shot")
    });
    lan.frames(1);

    let (positions, all_attributes) =
        (lan.desktops[0].get_all::<Position>(), lan.desktops[0].get_all::<Attributes>());
    for kind in [Kind::Pellet, Kind::Hole, Kind::Shot] {
        assert!(
            all_attributes.values().any(|attributes| attributes.kind == kind),
            "expected a {kind:?}, got {all_attributes:?}"
        );
    }
    assert_near(positions[&page.id()].0, lan.server.get::<Position>(&page).0, 0.02);
    let poses = lan.desktops[0].get_all::<Pose>();
    assert!(poses.contains_key(&id), "expected the desktop to draw {id}, got {:?}", poses.keys());
    let page_ids: Vec<_> = page.page().others.keys().cloned().collect();
    assert!(page_ids.contains(&id), "expected the page to know {id}, got {page_ids:?}");
    assert_eq!(lan.desktops[0].0.world().resource::<RoomState<ArenaEntity>>().0.leaders.len(), 2);
}
