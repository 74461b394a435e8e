//! The effect of one faulty client on the other players' latency.

use anyhow::Result;

use super::{Benchmark, RowResult, check_tool_overload};
use crate::{
    cell::{NumberFormat, Quantity, TableCell},
    runner::{BenchmarkRunner, LoadMeasurement, Workload},
    statistics::upper_median,
    variant::ServerVariant,
};

pub(crate) struct FaultIsolation {
    pub(crate) workload: Workload,
    pub(crate) scenarios: &'static [FaultScenario],
    pub(crate) round_count: usize,
}

/// A kind of faulty client, and the `thoughts-load` flags that add it.
pub(crate) struct FaultScenario {
    pub(crate) name: &'static str,
    pub(crate) flags: &'static [&'static str],
}

struct IsolationRound {
    /// The measurement with no faulty client.
    control: LoadMeasurement,
    /// One measurement per scenario.
    with_faults: Vec<LoadMeasurement>,
}

impl Benchmark for FaultIsolation {
    fn run(&self, runner: &BenchmarkRunner, _: &[ServerVariant]) -> Result<RowResult> {
        let mut rounds = Vec::new();
        for _ in 0..self.round_count {
            let control = runner.measure(ServerVariant::Thoughts, self.workload)?;
            let mut with_faults = Vec::new();
            for scenario in self.scenarios {
                let workload = Workload { flags: scenario.flags, ..self.workload };
                with_faults.push(runner.measure(ServerVariant::Thoughts, workload)?);
            }
            rounds.push(IsolationRound { control, with_faults });
        }

        let control_p99 = upper_median(rounds.iter().map(|round| round.control.p99_ms()));
        let mut cell =
            TableCell::new([Quantity::new("{} ms alone", control_p99, NumberFormat::Fixed(1))]);
        for (index, scenario) in self.scenarios.iter().enumerate() {
            let changes = rounds
                .iter()
                .map(|round| round.with_faults[index].p99_ms() - round.control.p99_ms());
            let template = format!("{{}} with a {}", scenario.name);
            cell.quantities.push(Quantity::new(
                &template,
                upper_median(changes),
                NumberFormat::Signed,
            ));
        }

        let all: Vec<_> = rounds
            .iter()
            .flat_map(|round| round.with_faults.iter().chain([&round.control]))
            .collect();
        let failure_count = all.iter().filter(|measurement| !measurement.report.holds).count();
        if failure_count > 0 {
            cell.notes.push(format!("{failure_count} of {} did not hold", all.len()));
        }
        Ok(RowResult::from_cell(cell.with_notes(all.into_iter().find_map(check_tool_overload))))
    }
}
