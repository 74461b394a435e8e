//! Monitoring: counters, the status report, Prometheus metrics and logging.

mod collect;
mod counters;
mod log_queue;
mod logging;
mod prometheus;
mod status;

use bevy_app::App;

pub use self::collect::StatusRequest;
#[cfg(feature = "cluster")]
pub(crate) use self::status::{ClusterStatus, MemberReport, RoomReport};
pub(crate) use self::{
    collect::PendingStatusRequests,
    counters::Counters,
    logging::{flush_log, init_logging},
    prometheus::{PROMETHEUS_MEDIA_TYPE, encode_prometheus},
    status::ServerStatus,
};

pub(crate) fn plugin(app: &mut App) {
    app.add_plugins((counters::plugin, collect::plugin));
}
