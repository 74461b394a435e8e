//! The levels of load shedding.

use std::time::Duration;

use bevy_ecs::prelude::*;
use serde::Serialize;

/// How much load the server sheds to keep its ticks on time. Each level includes those before it.
///
/// The discriminant, from 0 to 4, is the `thoughts_strain` metric.
#[derive(Resource, Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum OverloadLevel {
    /// No load is shed.
    #[default]
    None,
    /// In large rooms, all but the nearest entities are updated less often.
    Distant,
    /// Every client is updated at 10 Hz.
    Slow,
    /// Every client is updated at 4 Hz.
    Slowest,
    /// New connections are rejected.
    Full,
}

impl OverloadLevel {
    pub(super) const ALL: [Self; 5] =
        [Self::None, Self::Distant, Self::Slow, Self::Slowest, Self::Full];

    /// The minimum interval between updates to one client, if this level has one.
    pub fn update_interval(self) -> Option<Duration> {
        match self {
            Self::None | Self::Distant => None,
            Self::Slow => Some(Duration::from_millis(100)),
            Self::Slowest | Self::Full => Some(Duration::from_millis(250)),
        }
    }
}
