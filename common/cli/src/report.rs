//! Formats and prints a command's error line.

use std::{
    ffi::OsString,
    io::{self, Write},
    sync::mpsc,
    thread,
    time::Duration,
};

use clap::error::{ContextKind, Error};

/// The exit code for an invalid flag. A supervisor should not restart a command that returns it.
pub const USAGE_EXIT_CODE: u8 = 2;

/// How long [`print_error_line`] waits for standard error to accept the line.
const PRINT_TIMEOUT: Duration = Duration::from_secs(2);

/// Prints a command's last `line` to standard error. Unlike `eprintln!`, it does not panic on a
/// closed pipe, and returns after 2 s on a full one.
pub fn print_error_line(line: String) {
    let (done_sender, done) = mpsc::sync_channel(1);
    let shared_line = line.clone();
    let print = move || _ = done_sender.send(writeln!(io::stderr(), "{shared_line}"));
    match thread::Builder::new().spawn(print) {
        Ok(_) => _ = done.recv_timeout(PRINT_TIMEOUT),
        // Running out of threads may be the very error to report.
        Err(_) => _ = writeln!(io::stderr(), "{line}"),
    }
}

/// Returns the first paragraph of `error` and its suggestion, without credentials.
pub(crate) fn format_one_line(error: &Error, arguments: &[OsString]) -> String {
    // Redaction comes first, because joining the lines could alter a password.
    let text = redact_credentials(&error.to_string(), arguments);
    let first_paragraph: Vec<_> =
        text.lines().map(str::trim).take_while(|line| !line.is_empty()).collect();
    let suggestion = match error.get(ContextKind::SuggestedArg) {
        Some(flag) => format!("; did you mean {flag}?"),
        None => String::new(),
    };
    first_paragraph.join(" ") + &suggestion
}

/// Replaces the `USER:PASSWORD@` of each URL in `arguments` wherever `message` quotes it. That
/// happens when a URL is given to the wrong flag, or to none.
pub(crate) fn redact_credentials(message: &str, arguments: &[OsString]) -> String {
    let mut message = message.to_owned();
    for argument in arguments {
        let argument = argument.to_string_lossy();
        let value = match argument.split_once('=') {
            Some((name, value)) if name.starts_with("--") => value,
            _ => &argument,
        };
        let authority = value.split_once("://").map_or(value, |(_, rest)| rest);
        if let Some((credentials, _)) = authority.rsplit_once('@')
            && !credentials.is_empty()
        {
            message = message.replace(&format!("{credentials}@"), "***@");
        }
    }
    message
}
