//! The rows of the comparison. To add one, add an entry to a `ROWS` list.

mod basics;
mod operations;
mod scale;

use crate::{
    benchmark::Benchmark,
    cell::{NumberFormat, Quantity, TableCell},
    runner::LoadMeasurement,
    variant::ServerVariant::{self, Bun, Node, Thoughts},
};

/// The name of the only row that is too long to run by default.
const SOAK_ROW_NAME: &str = "soak";

const THOUGHTS_ONLY: &[ServerVariant] = &[Thoughts];
const THOUGHTS_AND_BUN: &[ServerVariant] =
    &[Thoughts, Bun { batch_ms: 50 }, Bun { batch_ms: 33 }, Bun { batch_ms: 0 }];
const THOUGHTS_AND_ALL_PEERS: &[ServerVariant] =
    &[Thoughts, Bun { batch_ms: 50 }, Bun { batch_ms: 33 }, Bun { batch_ms: 0 }, Node];

pub(crate) struct ComparisonRow {
    /// The name that selects it on the command line. Related rows share a name.
    pub(crate) name: &'static str,
    pub(crate) description: &'static str,
    /// Our server's performance target.
    pub(crate) target: &'static str,
    pub(crate) variants: &'static [ServerVariant],
    pub(crate) benchmark: &'static dyn Benchmark,
}

/// Returns every row, in table order.
pub(crate) fn list_rows() -> impl Iterator<Item = &'static ComparisonRow> {
    [basics::ROWS, scale::ROWS, operations::ROWS].into_iter().flatten()
}

/// Returns the rows with any of `names`, or the default rows if `names` is empty.
pub(crate) fn select_rows(names: &[String]) -> impl Iterator<Item = &'static ComparisonRow> {
    list_rows().filter(move |row| match names {
        [] => row.name != SOAK_ROW_NAME,
        _ => names.iter().any(|name| name == row.name),
    })
}

fn create_cpu_cell(measurement: &LoadMeasurement) -> TableCell {
    TableCell::new([Quantity::new("{} of a core", measurement.cpu(), NumberFormat::Fixed(3))])
}
