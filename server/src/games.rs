//! The built-in games.

pub mod arena;
pub mod ships;
pub mod thoughts;

mod flight;

use bevy_app::prelude::*;
use bevy_ecs::prelude::*;

/// Adds every built-in game.
pub fn plugin(app: &mut App) {
    // The games share one RNG, so a seeded run is reproducible only if their order is fixed.
    let ordered_rules = || (thoughts::Rules, ships::Rules, arena::Rules).chain();
    app.add_plugins((thoughts::plugin, ships::plugin, arena::plugin))
        .configure_sets(FixedUpdate, ordered_rules())
        .configure_sets(Update, ordered_rules());
}
