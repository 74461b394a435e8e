//! The `thoughts-load` command.

use std::{
    io::{self, Write},
    process::ExitCode,
};

use indicatif::{ProgressBar, ProgressFinish};
use thoughts_load::{LoadOptions, LoadProgress};

fn main() -> ExitCode {
    thoughts_load::run_command(|options: LoadOptions| {
        let report = thoughts_load::run_load_test(&options, create_progress_printer())?;
        let text =
            if options.json { serde_json::to_string_pretty(&report)? } else { report.to_string() };
        Ok(writeln!(io::stdout(), "{text}")?)
    })
}

/// Returns a callback that updates a spinner on a terminal, or else prints one line per phase.
fn create_progress_printer() -> impl FnMut(LoadProgress) {
    let spinner = ProgressBar::new_spinner().with_finish(ProgressFinish::AndClear);
    let mut printed_phase = None;
    move |progress| {
        if !spinner.is_hidden() {
            spinner.set_message(progress.to_string());
        } else if printed_phase != Some(progress.phase) {
            printed_phase = Some(progress.phase);
            eprintln!("{progress}");
        }
    }
}
