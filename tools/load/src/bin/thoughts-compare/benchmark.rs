//! The kinds of benchmark that a row can use.

mod abuse;
mod capacity;
mod curve;
mod forwarding;
mod isolation;
mod paired_cost;
mod soak;

use std::collections::BTreeMap;

use anyhow::Result;

pub(crate) use self::{
    abuse::AbuseResistance,
    capacity::CapacitySearch,
    curve::ScalingCurve,
    forwarding::ForwardingCost,
    isolation::{FaultIsolation, FaultScenario},
    paired_cost::PairedCost,
    soak::SoakTest,
};
use crate::{
    cell::TableCell,
    runner::{BenchmarkRunner, BenchmarkSettings, LoadMeasurement},
    variant::{ServerFamily, ServerVariant},
};

const TOOL_OVERLOAD_NOTE: &str = "the load tool was overloaded";

/// A procedure that produces one row of the table.
pub(crate) trait Benchmark {
    /// Measures the row once. `--runs` repeats this call.
    fn run(&self, runner: &BenchmarkRunner, variants: &[ServerVariant]) -> Result<RowResult>;

    /// Returns text to print after the table, from the results of all runs. It may write files.
    fn create_appendix(&self, _: &BenchmarkSettings, _: &[RowResult]) -> Result<Option<String>> {
        Ok(None)
    }
}

/// The result of one run of one row.
#[derive(Default)]
pub(crate) struct RowResult {
    pub(crate) cells: BTreeMap<ServerFamily, TableCell>,
    /// Our server's figure divided by each reference family's, where both held the load.
    pub(crate) ratios: BTreeMap<ServerFamily, f64>,
    /// The measurements that [`Benchmark::create_appendix`] needs.
    pub(crate) measurements: Vec<LoadMeasurement>,
    /// Whether the command should exit with a failure.
    pub(crate) has_failed: bool,
}

impl RowResult {
    /// The result of a row that measures only our server.
    fn from_cell(cell: TableCell) -> Self {
        Self { cells: [(ServerFamily::Thoughts, cell)].into(), ..Self::default() }
    }
}

/// Returns a note if `measurement` did not hold and the load tool may have been the cause.
fn check_tool_overload(measurement: &LoadMeasurement) -> Option<String> {
    let report = &measurement.report;
    (!report.holds && report.tool.is_overloaded()).then(|| TOOL_OVERLOAD_NOTE.into())
}
