//! Rewrites a setting's value, as people and tools write it, to the form that its parser expects.

use std::{
    any::TypeId,
    ffi::{OsStr, OsString},
    net::SocketAddr,
    num::{NonZeroU32, NonZeroUsize},
    path::PathBuf,
};

use clap::Arg;

const QUOTES: [char; 2] = ['"', '\''];

/// Returns the normalized `value` of `flag`. It is empty if `value` has no content.
pub(crate) fn normalize_value(flag: &Arg, value: &OsStr) -> OsString {
    let Some(text) = value.to_str() else { return value.into() };
    let text = strip_quotes(text);
    match flag.get_value_delimiter() {
        Some(delimiter) => normalize_list(text, delimiter).into(),
        None if is_integer_flag(flag) => strip_zero_fraction(text).into(),
        None => text.into(),
    }
}

/// Like [`normalize_value`], for a command-line argument. A path is kept exactly as given, and so
/// is a value with no content, which the flag's parser then rejects.
pub(crate) fn normalize_argument(flag: &Arg, value: &OsStr) -> OsString {
    let normalized = normalize_value(flag, value);
    let is_path = flag.get_value_parser().type_id() == TypeId::of::<PathBuf>();
    if is_path || normalized.is_empty() { value.into() } else { normalized }
}

/// Strips surrounding whitespace and matching pairs of quotes.
fn strip_quotes(text: &str) -> &str {
    let text = text.trim();
    let inner = QUOTES.iter().find_map(|&quote| text.strip_prefix(quote)?.strip_suffix(quote));
    inner.map_or(text, strip_quotes)
}

fn normalize_list(text: &str, delimiter: char) -> String {
    // Brackets around anything but quoted entries belong to an IPv6 address.
    let text = match text.strip_prefix('[').and_then(|rest| rest.strip_suffix(']')) {
        Some(inner) if inner.trim().is_empty() || inner.trim().starts_with(QUOTES) => inner,
        _ => text,
    };
    let entries: Vec<_> = text
        .split(|character: char| character == delimiter || character.is_whitespace())
        .map(|entry| entry.trim_matches(QUOTES))
        .filter(|entry| !entry.is_empty())
        .collect();
    entries.join(&delimiter.to_string())
}

/// Whether `flag` takes an integer. A socket address counts, because it may be a port alone.
fn is_integer_flag(flag: &Arg) -> bool {
    let integer_types = [
        TypeId::of::<i32>(),
        TypeId::of::<i64>(),
        TypeId::of::<u8>(),
        TypeId::of::<u16>(),
        TypeId::of::<u32>(),
        TypeId::of::<u64>(),
        TypeId::of::<usize>(),
        TypeId::of::<NonZeroU32>(),
        TypeId::of::<NonZeroUsize>(),
        TypeId::of::<SocketAddr>(),
    ];
    integer_types.into_iter().any(|type_id| flag.get_value_parser().type_id() == type_id)
}

/// Turns `1.0` into `1`. `1.000` is kept, and so rejected: in many locales it means a thousand.
fn strip_zero_fraction(text: &str) -> &str {
    match text.split_once('.') {
        Some((integer, "0" | "00")) if integer.parse::<i128>().is_ok() => integer,
        _ => text,
    }
}
