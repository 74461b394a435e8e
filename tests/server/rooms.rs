//! Rooms isolate their players, and exist only while they have connections.

use std::time::Duration;

use thoughts_harness::{TestServer, messages};
use thoughts_server::rooms::Room;

use crate::fixtures::assertions::assert_remote_ids;

#[test]
fn players_see_only_their_own_room() {
    let mut server = TestServer::new();
    let [red, also_red, blue] = ["red", "RED", "blue"].map(|room| server.connect("thoughts", room));

    red.send(messages::join([0.0, 0.0]));
    server.update();

    assert_remote_ids(&also_red.page(), &[red.id()]);
    assert_remote_ids(&blue.page(), &[]);
}

#[test]
fn empty_room_outlives_its_last_player_by_the_resume_timeout_and_is_recreated_on_connect() {
    let mut server = TestServer::new();
    let (player, spectator) = (server.join([0.0, 0.0]), server.watch());

    player.disconnect();
    server.update();
    assert_eq!(server.count::<Room>(), 1);
    spectator.disconnect();
    server.update_after(Duration::from_secs(29));
    assert_eq!(server.count::<Room>(), 1);
    server.update_after(Duration::from_secs(2));
    assert_eq!(server.count::<Room>(), 0);

    assert_remote_ids(&server.watch().page(), &[]);
    assert_eq!(server.count::<Room>(), 1);
}
