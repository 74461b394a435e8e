//! The effect of all abusive clients at once on ordinary players, with the server's memory capped.

use std::{thread, time::Duration};

use anyhow::{Context, Result};
use procfs::process::Process;
use rlimit::Resource;
use thoughts_load::LoadReport;

use super::{Benchmark, RowResult, TOOL_OVERLOAD_NOTE};
use crate::{
    cell::{
        NumberFormat::{Bytes, Fixed, Percent, Signed},
        Quantity, TableCell,
    },
    process::SpawnedServer,
    runner::{BenchmarkRunner, Workload, parse_load_output},
    variant::ServerVariant,
};

/// The server's address space limit, which includes its code.
const MEMORY_LIMIT_BYTES: u64 = 256 << 20;

const MAX_P99_INCREASE_MS: f64 = 20.0;

/// The peak is polled, because it cannot be read once the server has aborted.
const MEMORY_POLL_INTERVAL: Duration = Duration::from_millis(100);

pub(crate) struct AbuseResistance {
    /// Its `seconds` is ignored: `--abuse-seconds` sets the duration.
    pub(crate) workload: Workload,
}

/// The result of a load test against a server that may have exited during it.
struct CappedMeasurement {
    report: LoadReport,
    peak_resident_bytes: u64,
    has_survived: bool,
}

impl CappedMeasurement {
    /// Infinite if no update arrived.
    fn p99_ms(&self) -> f64 {
        self.report.worst_p99_ms().unwrap_or(f64::INFINITY)
    }
}

impl Benchmark for AbuseResistance {
    fn run(&self, runner: &BenchmarkRunner, _: &[ServerVariant]) -> Result<RowResult> {
        let workload = Workload { seconds: runner.settings.abuse_seconds, ..self.workload };
        let mut variants = vec![ServerVariant::Thoughts];
        if runner.settings.baseline.is_some() {
            variants.push(ServerVariant::Baseline);
        }
        let mut result = RowResult::default();
        for variant in variants {
            let control =
                measure_capped(runner, variant, Workload { abuse_per_address: 0, ..workload })?;
            let abused = measure_capped(runner, variant, workload)?;
            result.cells.insert(variant.family(), create_cell(&control, &abused));
        }
        Ok(result)
    }
}

fn measure_capped(
    runner: &BenchmarkRunner,
    variant: ServerVariant,
    workload: Workload,
) -> Result<CappedMeasurement> {
    let mut server = SpawnedServer::start(|address| {
        let mut command = runner.build_server_command(variant, workload, address);
        // glibc would otherwise reserve a 64 MiB arena for each thread.
        command.env("MALLOC_ARENA_MAX", "1");
        command
    })?;
    let pid = server.process.id().cast_signed();
    for (resource, limit) in [(Resource::AS, MEMORY_LIMIT_BYTES), (Resource::CORE, 0)] {
        rlimit::prlimit(pid, resource, Some((limit, limit)), None)
            .with_context(|| format!("cannot set {resource:?} of process {pid} to {limit}"))?;
    }

    let process = Process::new(pid)?;
    let mut command = runner.build_load_command(server.address, workload);
    let mut peak_resident_kib = 0;
    let output = thread::scope(|scope| {
        let load = scope.spawn(|| command.output());
        while !load.is_finished() {
            let peak_kib = process.status().ok().and_then(|status| status.vmhwm);
            peak_resident_kib = peak_kib.unwrap_or(peak_resident_kib);
            thread::sleep(MEMORY_POLL_INTERVAL);
        }
        load.join().expect("the thread that waits for thoughts-load panicked")
    })?;
    let report = parse_load_output(variant, &output)?;
    eprintln!("  {variant}\n{report}");
    let has_survived = server.process.try_wait()?.is_none();
    Ok(CappedMeasurement { report, peak_resident_bytes: peak_resident_kib * 1024, has_survived })
}

fn create_cell(control: &CappedMeasurement, abused: &CappedMeasurement) -> TableCell {
    let report = &abused.report;
    let dropped_count = report.dropped + (report.players - report.joined);
    let p99_increase_ms = abused.p99_ms() - control.p99_ms();
    let abuse = report.abuse.iter().flatten();
    let absent_behaviours: Vec<_> =
        abuse.filter(|(_, counts)| counts.joins == 0).map(|(behaviour, _)| behaviour).collect();
    let verdict = if !control.has_survived || !abused.has_survived {
        "fails: the server exited"
    } else if dropped_count > 0 || p99_increase_ms >= MAX_P99_INCREASE_MS {
        "survives but fails"
    } else if absent_behaviours.is_empty() && control.p99_ms().is_finite() {
        "survives and passes"
    } else {
        "inconclusive"
    };
    // Of the actual nearest players, so that one whom the idle crowd displaces counts as lost.
    let get_delivered = |report: &LoadReport| report.delivery.delivered_fraction().unwrap_or(0.0);
    let mut cell = TableCell::new([
        Quantity::new("{} dropped", dropped_count as f64, Fixed(0)),
        Quantity::new("p99 {} ms alone", control.p99_ms(), Fixed(1)),
        Quantity::new("{} ms with abuse", p99_increase_ms, Signed),
        Quantity::new("{} delivered alone", get_delivered(&control.report), Percent),
        Quantity::new("{} with abuse", get_delivered(report), Percent),
        Quantity::new("peak {}", abused.peak_resident_bytes as f64, Bytes),
    ]);
    cell.notes.extend(absent_behaviours.iter().map(|name| format!("{name}: no client joined")));
    if p99_increase_ms >= MAX_P99_INCREASE_MS && report.tool.is_overloaded() {
        cell.notes.push(TOOL_OVERLOAD_NOTE.into());
    }
    cell.with_verdict(verdict.into())
}
