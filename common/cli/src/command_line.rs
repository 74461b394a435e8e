//! Merges a command's arguments and environment variables, and records the source of each value.

use std::{
    collections::{BTreeMap, BTreeSet},
    ffi::{OsStr, OsString},
    process::ExitCode,
};

use clap::{Arg, Command, Error, Parser};

use crate::{
    normalize::{normalize_argument, normalize_value},
    report::{USAGE_EXIT_CODE, format_one_line, print_error_line, redact_credentials},
};

/// A command's settings, normalized and ready to parse. A flag overrides its variable.
pub struct CommandLine {
    command: Command,
    /// The program's name, a `--flag=value` for each variable that applies, then the arguments.
    arguments: Vec<OsString>,
    /// The long flags that have a value from either source, with their dashes.
    given_flags: BTreeSet<String>,
    /// The name of the variable behind each flag whose value came from one.
    variables_by_flag: BTreeMap<String, String>,
}

impl CommandLine {
    /// `arguments` starts with the program's name. `get_variable` reads the environment.
    pub fn new(
        command: Command,
        arguments: impl IntoIterator<Item = OsString>,
        get_variable: impl Fn(&OsStr) -> Option<OsString>,
    ) -> Self {
        let mut arguments = arguments.into_iter();
        let program = arguments.next().unwrap_or_default();
        let (arguments, mut given_flags) = normalize_arguments(&command, arguments);
        let mut merged = vec![program];
        let mut variables_by_flag = BTreeMap::new();
        let command = command.mut_args(|flag| {
            let (Some(name), Some(variable)) = (get_value_flag_name(&flag), flag.get_env()) else {
                return flag;
            };
            let Some(value) = get_variable(variable) else { return flag };
            let value = normalize_value(&flag, &value);
            if value.is_empty() {
                return flag.env(None);
            }
            if !given_flags.contains(&name) {
                merged.push(join_flag(&name, &value));
                variables_by_flag.insert(name.clone(), variable.to_string_lossy().into_owned());
                given_flags.insert(name);
            }
            flag
        });
        merged.extend(arguments);
        let command = command.mut_args(|flag| {
            let takes_values = flag.get_action().takes_values();
            flag.ignore_case(takes_values)
        });
        Self { command, arguments: merged, given_flags, variables_by_flag }
    }

    /// Parses the settings. `--help` and `--version` are returned as errors, as in clap.
    pub fn parse<Flags: Parser>(&self) -> Result<Flags, Error> {
        Flags::from_arg_matches(&self.command.clone().try_get_matches_from(&self.arguments)?)
    }

    /// Whether `flag`, such as `--listen`, has a value from an argument or a variable.
    pub fn has_value(&self, flag: &str) -> bool {
        self.given_flags.contains(flag)
    }

    /// Prints help or the version to standard output, or any other `error` as one line to standard
    /// error. Returns the exit code.
    pub fn report_error(&self, error: &Error) -> ExitCode {
        if !error.use_stderr() {
            // A closed pipe, as in `--help | head`, is not a failure.
            _ = error.print();
            return ExitCode::SUCCESS;
        }
        let message = format_one_line(error, &self.arguments);
        print_error_line(format!("{} (see --help)", self.format_message(&message)));
        ExitCode::from(USAGE_EXIT_CODE)
    }

    /// Returns `message` without credentials, and with the variable behind each flag that it names.
    pub fn format_message(&self, message: &str) -> String {
        let mut formatted = redact_credentials(message, &self.arguments);
        let words: BTreeSet<_> = message
            .split(|character: char| character != '-' && !character.is_alphanumeric())
            .collect();
        for (flag, variable) in &self.variables_by_flag {
            if words.contains(flag.as_str()) {
                formatted += &format!("; {flag} is set by {variable}");
            }
        }
        formatted
    }
}

/// Returns `arguments` with each value normalized, and the long flags that were given a value.
fn normalize_arguments(
    command: &Command,
    arguments: impl Iterator<Item = OsString>,
) -> (Vec<OsString>, BTreeSet<String>) {
    let mut arguments = arguments.peekable();
    let mut positionals = command.get_positionals();
    let (mut normalized, mut given_flags) = (Vec::new(), BTreeSet::new());
    while let Some(argument) = arguments.next() {
        if !is_flag(&argument) {
            normalized.push(match positionals.next() {
                Some(positional) => normalize_argument(positional, &argument),
                None => argument,
            });
            continue;
        }
        let text = argument.to_str().unwrap_or_default();
        let (name, inline_value) = match text.split_once('=') {
            Some((name, value)) => (name, Some(OsString::from(value))),
            None => (text, None),
        };
        let flag =
            command.get_arguments().find(|flag| get_value_flag_name(flag).as_deref() == Some(name));
        let Some(flag) = flag else {
            normalized.push(argument);
            continue;
        };
        given_flags.insert(name.to_owned());
        normalized.push(match inline_value.or_else(|| arguments.next_if(|next| !is_flag(next))) {
            Some(value) => join_flag(name, &normalize_argument(flag, &value)),
            None => argument,
        });
    }
    (normalized, given_flags)
}

/// Returns the long name of `flag`, with its dashes, if it has one and takes a value.
fn get_value_flag_name(flag: &Arg) -> Option<String> {
    let long = flag.get_long()?;
    flag.get_action().takes_values().then(|| format!("--{long}"))
}

/// A negative number is a value, not a flag.
fn is_flag(argument: &OsStr) -> bool {
    matches!(argument.as_encoded_bytes(), [b'-', next, ..] if !next.is_ascii_digit())
}

fn join_flag(name: &str, value: &OsStr) -> OsString {
    let mut argument = OsString::from(format!("{name}="));
    argument.push(value);
    argument
}
