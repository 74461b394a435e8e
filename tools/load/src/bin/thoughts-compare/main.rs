//! Benchmarks our server against its peers and prints a Markdown table. `tests/compare` runs it.

mod benchmark;
mod cell;
mod process;
mod rows;
mod runner;
mod statistics;
mod table;
mod variant;

use std::{
    io::{self, Write},
    num::NonZeroUsize,
    process::ExitCode,
};

use anyhow::{Result, ensure};
use clap::{
    Parser,
    builder::{PossibleValue, PossibleValuesParser},
};

use self::{
    runner::{BenchmarkRunner, BenchmarkSettings},
    table::RowRuns,
};

/// Benchmarks thoughts-server against Bun and Node, with server and load on separate cores.
#[derive(Parser)]
#[command(name = "thoughts-compare", version)]
struct CompareFlags {
    /// The rows to measure [default: all but soak]
    #[arg(value_parser = row_name_parser())]
    rows: Vec<String>,

    /// Measure the rows this many times, and print each figure as: median [min to max]
    #[arg(long, value_name = "N", default_value = "1")]
    runs: NonZeroUsize,

    #[command(flatten)]
    settings: BenchmarkSettings,
}

fn main() -> ExitCode {
    thoughts_load::run_command(run_comparison)
}

fn run_comparison(flags: CompareFlags) -> Result<()> {
    let runner = BenchmarkRunner::new(flags.settings)?;
    let mut rows: Vec<_> =
        rows::select_rows(&flags.rows).map(|row| RowRuns { row, results: Vec::new() }).collect();

    // Each run covers all rows, so that a row's range includes the machine's drift over time.
    let run_count = flags.runs.get();
    for run in 1..=run_count {
        if run_count > 1 {
            eprintln!("Run {run} of {run_count}");
        }
        for RowRuns { row, results } in &mut rows {
            eprintln!("{}", row.description);
            results.push(row.benchmark.run(&runner, row.variants)?);
        }
    }

    let has_baseline = runner.settings.baseline.is_some();
    writeln!(io::stdout(), "{}", table::format_table(&rows, has_baseline))?;
    let mut failed_rows = Vec::new();
    for RowRuns { row, results } in &rows {
        if let Some(appendix) = row.benchmark.create_appendix(&runner.settings, results)? {
            writeln!(io::stdout(), "\n{appendix}")?;
        }
        if results.iter().any(|result| result.has_failed) {
            failed_rows.push(row.name);
        }
    }
    ensure!(failed_rows.is_empty(), "{} failed", failed_rows.join(" and "));
    Ok(())
}

fn row_name_parser() -> PossibleValuesParser {
    let mut rows: Vec<_> = rows::list_rows().collect();
    rows.dedup_by_key(|row| row.name);
    let names = rows.iter().map(|row| PossibleValue::new(row.name).help(row.description));
    PossibleValuesParser::new(names)
}
