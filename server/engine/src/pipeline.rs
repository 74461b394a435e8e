//! The stages of an update, in order. Each uses only the stages before it, and `world`.

mod receive;

mod simulate;

mod change_detection;

mod interest;

mod send;

use bevy_app::App;

pub use self::change_detection::{Joined, Left, Moved, Posted, Reshaped};
use crate::world::{Game, UdpGame};

pub(crate) fn plugin(app: &mut App) {
    app.add_plugins((
        receive::plugin,
        simulate::plugin,
        change_detection::plugin,
        interest::plugin,
        send::plugin,
    ));
}

pub(crate) fn game_plugin<G: Game>(app: &mut App) {
    app.add_plugins((
        receive::game_plugin::<G>,
        change_detection::game_plugin::<G>,
        send::game_plugin::<G>,
    ));
}

pub(crate) fn udp_game_plugin<G: UdpGame>(app: &mut App) {
    app.add_plugins(send::udp_game_plugin::<G>);
}
