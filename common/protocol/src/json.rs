//! Parsing and error reporting for the games' JSON protocols.

use serde::{Deserialize, Serialize, de::DeserializeOwned};
use serde_json::value::RawValue;

/// Why a client's message was rejected. It is sent to the client, which stays connected.
///
/// It never repeats the client's own text, so it is safe to show and to log.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct BadInput {
    /// The machine-readable category.
    pub code: ErrorCode,
    /// Names the invalid field and its valid values.
    pub message: String,
}

/// The kinds of [`BadInput`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum ErrorCode {
    /// The frame is not one JSON object in text.
    MalformedJson,
    /// The `type` field is missing or names no message.
    UnknownType,
    /// A field is missing, of the wrong kind, or out of range.
    InvalidField,
    /// Only a player who has joined may send this.
    NotJoined,
}

impl BadInput {
    /// Creates an error of category `code`.
    pub fn new(code: ErrorCode, message: impl Into<String>) -> Self {
        Self { code, message: message.into() }
    }
}

/// An unparsed field. `None` stands for a missing field and for `null`.
pub type Field<'a> = Option<&'a RawValue>;

/// Splits a message into a struct of [`Field`]s, so that each can be given its own error.
pub fn read_object<'a, T: Deserialize<'a>>(text: &'a str) -> Result<T, BadInput> {
    // serde would also fill a struct from an array.
    if !text.trim_start().starts_with('{') {
        return Err(BadInput::new(ErrorCode::MalformedJson, "a message must be one JSON object"));
    }
    serde_json::from_str(text).map_err(|error| {
        BadInput::new(ErrorCode::MalformedJson, format!("the message is not valid JSON: {error}"))
    })
}

/// Reads a field and passes it through `validate`. `rule` is the error message for any failure.
pub fn read_field<Raw: DeserializeOwned, Valid>(
    field: Field,
    rule: &'static str,
    validate: impl FnOnce(Raw) -> Option<Valid>,
) -> Result<Valid, BadInput> {
    field
        .and_then(|raw| serde_json::from_str(raw.get()).ok())
        .and_then(validate)
        .ok_or_else(|| BadInput::new(ErrorCode::InvalidField, rule))
}
