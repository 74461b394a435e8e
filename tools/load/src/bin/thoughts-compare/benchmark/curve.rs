//! Each server's cost against the player count of one room, up to the first count that fails.

mod plot;

use std::{collections::BTreeMap, fs};

use anyhow::{Context, Result};
use comfy_table::{Table, presets};

use self::plot::CurvePoint;
use super::{Benchmark, RowResult, check_tool_overload};
use crate::{
    cell::{NumberFormat, Quantity, TableCell, summarize_cells},
    runner::{BenchmarkRunner, BenchmarkSettings, LoadMeasurement, Workload},
    variant::{ServerFamily, ServerVariant},
};

const SECONDS_PER_POINT: u32 = 3;

pub(crate) struct ScalingCurve {
    /// In ascending order.
    pub(crate) player_counts: &'static [usize],
}

impl Benchmark for ScalingCurve {
    fn run(&self, runner: &BenchmarkRunner, variants: &[ServerVariant]) -> Result<RowResult> {
        let mut result = RowResult::default();
        for family in ServerFamily::ALL {
            let members = variants.iter().copied().filter(|variant| variant.family() == family);
            let measurements = self.measure_family(runner, members.collect())?;
            if let Some(largest) = measurements.iter().rfind(|measurement| measurement.report.holds)
            {
                let players = largest.report.players as f64;
                let quantity = Quantity::new("holds {}", players, NumberFormat::Fixed(0));
                result.cells.insert(family, TableCell::new([quantity]));
            }
            result.measurements.extend(measurements);
        }
        Ok(result)
    }

    /// Writes the plot, and returns the table of its points.
    fn create_appendix(
        &self,
        settings: &BenchmarkSettings,
        results: &[RowResult],
    ) -> Result<Option<String>> {
        let mut groups = BTreeMap::<_, Vec<_>>::new();
        for measurement in results.iter().flat_map(|result| &result.measurements) {
            let key = (measurement.variant.family(), measurement.report.players);
            groups.entry(key).or_default().push(measurement);
        }
        let points: Vec<_> = groups
            .into_iter()
            .map(|((family, players), measurements)| CurvePoint { family, players, measurements })
            .collect();
        fs::write(&settings.plot, plot::render_svg(&points))
            .with_context(|| format!("cannot write {}", settings.plot.display()))?;
        Ok(Some(format_points(&points, results.len())))
    }
}

impl ScalingCurve {
    /// Returns the best measurement at each player count. A variant stops after its first failure.
    fn measure_family(
        &self,
        runner: &BenchmarkRunner,
        mut variants: Vec<ServerVariant>,
    ) -> Result<Vec<LoadMeasurement>> {
        let mut best_measurements = Vec::new();
        for &players in self.player_counts {
            let mut measurements = Vec::new();
            for variant in variants {
                let mut workload = Workload::new(players, SECONDS_PER_POINT);
                if variant.family() == ServerFamily::Thoughts {
                    workload = workload.with_interest_management(&["--near"]);
                }
                measurements.push(runner.measure(variant, workload)?);
            }
            let held = measurements.iter().filter(|measurement| measurement.report.holds);
            variants = held.map(|measurement| measurement.variant).collect();
            best_measurements.extend(measurements.into_iter().min_by(|a, b| {
                b.report.holds.cmp(&a.report.holds).then(a.cpu().total_cmp(&b.cpu()))
            }));
        }
        Ok(best_measurements)
    }
}

fn format_points(points: &[CurvePoint], run_count: usize) -> String {
    let mut table = Table::new();
    table.load_preset(presets::ASCII_MARKDOWN);
    table.set_header(["Server", "Players", "CPU", "p99", "Per player", "Total", "Verdict"]);
    for point in points {
        let runs: Vec<_> = point.measurements.iter().copied().map(create_point_cells).collect();
        let mut texts = vec![point.family.name().to_owned(), point.players.to_string()];
        for column in 0..runs[0].len() {
            texts.push(summarize_cells(runs.iter().map(|cells| cells[column].clone()), run_count));
        }
        table.add_row(texts);
    }
    table.to_string()
}

fn create_point_cells(measurement: &LoadMeasurement) -> [TableCell; 5] {
    let report = &measurement.report;
    let bytes_per_second = report.bytes_per_player_second;
    let total_mbit_per_second = bytes_per_second * report.players as f64 * 8.0 / 1e6;
    [
        TableCell::new([Quantity::new("{}", measurement.cpu(), NumberFormat::Fixed(2))]),
        TableCell::new([Quantity::new("{} ms", measurement.p99_ms(), NumberFormat::Fixed(0))]),
        TableCell::new([Quantity::new("{}", bytes_per_second, NumberFormat::BytesPerSecond)]),
        TableCell::new([Quantity::new("{} Mbit/s", total_mbit_per_second, NumberFormat::Fixed(0))]),
        TableCell::default()
            .with_verdict(report.format_verdict())
            .with_notes(measurement.variant.describe_setting())
            .with_notes(check_tool_overload(measurement)),
    ]
}
