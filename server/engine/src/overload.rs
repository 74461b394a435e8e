//! Overload control: load shedding when the server has more work than time, and recovery.

mod controller;
mod level;
mod monitor;

pub(crate) use self::monitor::{LoadMonitor, Worker};
pub use self::{controller::OverloadController, level::OverloadLevel};
