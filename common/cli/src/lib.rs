//! Flag and environment variable parsing, so that every command accepts the same spellings and
//! reports errors in the same format.
//!
//! | Setting | Accepted variations |
//! |---|---|
//! | Any | Surrounding whitespace, line endings and quotes. An empty variable counts as unset |
//! | A choice | Any letter case |
//! | An integer or a port | `1.0` for `1` |
//! | A list | Commas or whitespace between entries, a trailing comma, quoted entries, a JSON array |

mod command_line;
mod normalize;
mod report;

use std::{env, process::ExitCode};

use clap::Parser;

pub use self::{
    command_line::CommandLine,
    report::{USAGE_EXIT_CODE, print_error_line},
};

/// Parses the process's arguments and environment.
///
/// For `--help`, `--version` and invalid flags, it prints the response and returns the exit code.
pub fn parse_flags<Flags: Parser>() -> Result<Flags, ExitCode> {
    let command_line = CommandLine::new(Flags::command(), env::args_os(), |name| env::var_os(name));
    command_line.parse().map_err(|error| command_line.report_error(&error))
}
