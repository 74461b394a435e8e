//! A long load test that checks for leaks and ghost players.

use anyhow::Result;
use thoughts_load::ResourceSample;

use super::{Benchmark, RowResult, check_tool_overload};
use crate::{
    cell::{NumberFormat::Fixed, Quantity, TableCell},
    runner::{BenchmarkRunner, BenchmarkSettings, Workload},
    statistics::upper_median,
    variant::ServerVariant,
};

/// The initial fraction of the samples that is ignored, since buffers are still growing.
const WARM_UP_FRACTION: f64 = 0.2;

/// Growth within these tolerances is not a leak: backlogs and the connection count fluctuate.
const RELATIVE_MEMORY_TOLERANCE: f64 = 0.1;
const RELATIVE_DESCRIPTOR_TOLERANCE: f64 = 0.03;
const ABSOLUTE_DESCRIPTOR_TOLERANCE: f64 = 5.0;

pub(crate) struct SoakTest {
    /// Its `seconds` is ignored: `--soak-minutes` sets the duration.
    pub(crate) workload: Workload,
}

/// The medians of the first and last thirds of the samples after the warm-up.
#[derive(Debug, PartialEq)]
struct ResourceTrend {
    start: f64,
    end: f64,
}

impl Benchmark for SoakTest {
    /// If the server exits, the runner returns an error.
    fn run(&self, runner: &BenchmarkRunner, _: &[ServerVariant]) -> Result<RowResult> {
        let minutes = runner.settings.soak_minutes;
        let workload = Workload { seconds: minutes * 60, ..self.workload };
        let measurement = runner.measure(ServerVariant::Thoughts, workload)?;
        let report = &measurement.report;

        let megabytes = compute_trend(&report.samples, |sample| sample.resident_bytes as f64 / 1e6);
        let descriptors =
            compute_trend(&report.samples, |sample| sample.descriptors.unwrap_or(0) as f64);
        let max_megabytes = megabytes.start * (1.0 + RELATIVE_MEMORY_TOLERANCE);
        let max_descriptors = descriptors.start * (1.0 + RELATIVE_DESCRIPTOR_TOLERANCE)
            + ABSOLUTE_DESCRIPTOR_TOLERANCE;
        let mut failures = Vec::new();
        for (description, has_failed) in [
            ("no welcome at the end", report.ghosts.is_none()),
            ("ghosts", report.ghosts.is_some_and(|count| count > 0)),
            ("wrong at rest", report.wrong_at_rest > 0),
            ("memory grew", megabytes.end > max_megabytes),
            ("descriptors grew", descriptors.end > max_descriptors),
        ] {
            if has_failed {
                failures.push(description);
            }
        }

        let has_failed = !failures.is_empty();
        let verdict =
            if has_failed { format!("fails ({})", failures.join(", ")) } else { "passes".into() };
        let cell = TableCell::new([
            Quantity::new("{} MB at the start", megabytes.start, Fixed(1)),
            Quantity::new("{} at the end", megabytes.end, Fixed(1)),
            Quantity::new("{} descriptors at the start", descriptors.start, Fixed(0)),
            Quantity::new("{} at the end", descriptors.end, Fixed(0)),
        ])
        .with_verdict(format!("{verdict} after {minutes} min"))
        .with_notes((!report.holds).then(|| format!("the load {}", report.format_verdict())))
        .with_notes(check_tool_overload(&measurement));
        Ok(RowResult { measurements: vec![measurement], has_failed, ..RowResult::from_cell(cell) })
    }

    /// Returns the full report of each run.
    fn create_appendix(
        &self,
        _: &BenchmarkSettings,
        results: &[RowResult],
    ) -> Result<Option<String>> {
        let measurements = results.iter().flat_map(|result| &result.measurements);
        let reports: Vec<_> =
            measurements.map(|measurement| measurement.report.to_string()).collect();
        Ok(Some(reports.join("\n\n")))
    }
}

fn compute_trend(
    samples: &[ResourceSample],
    get_value: fn(&ResourceSample) -> f64,
) -> ResourceTrend {
    let steady = &samples[(samples.len() as f64 * WARM_UP_FRACTION) as usize..];
    let third = steady.len().div_ceil(3);
    ResourceTrend {
        start: upper_median(steady[..third].iter().map(get_value)),
        end: upper_median(steady[steady.len() - third..].iter().map(get_value)),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn trend_ignores_warm_up_and_spikes_but_shows_a_leak() {
        let compute = |bytes: [u64; 10]| {
            let samples = bytes.map(|resident_bytes| ResourceSample {
                seconds: 0.0,
                resident_bytes,
                descriptors: None,
            });
            compute_trend(&samples, |sample| sample.resident_bytes as f64)
        };
        assert_eq!(compute([1, 3, 5, 5, 5, 5, 5, 5, 5, 9]), ResourceTrend { start: 5.0, end: 5.0 });
        assert_eq!(compute([0, 1, 2, 3, 4, 5, 6, 7, 8, 9]), ResourceTrend { start: 3.0, end: 8.0 });
    }
}
