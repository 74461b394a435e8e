//! Client messages of both JSON protocols, tested differentially against a generic JSON parser.

use serde_json::{Value, json};
use thoughts_common::{
    flight_json::read_controls,
    json::{BadInput, ErrorCode},
    thoughts::{BOUNDARY, FloorPosition, Intent, Shape, json::read_intent},
};
use thoughts_harness::messages;

pub(crate) fn build_seeds() -> Vec<Vec<u8>> {
    let unusual_message =
        json!({"type": " Shape_Update", "shape": 2.0, "playerId": {"a": ["é\n", null]}});
    let messages = [
        messages::join([49.5, -50.0]),
        messages::position([1e-7, 3.0]),
        messages::leave(),
        unusual_message,
        messages::controls(1, -1, true),
        json!({"accel": -0.0, "turn": 1.0, "fire": 1}),
    ];
    messages.map(|message| message.to_string().into()).into()
}

pub(crate) fn check_input(bytes: &[u8]) {
    let text = String::from_utf8_lossy(bytes);
    // This also validates fields that the server skips, so it may reject what the server accepts.
    let reference = serde_json::from_str::<Value>(&text).ok();
    match read_intent(&text) {
        Ok(intent) => check_intent(intent, reference.as_ref()),
        Err(error) => check_error(&error, reference.as_ref()),
    }
    match (read_controls(&text), &reference) {
        (Ok(input), Some(reference)) => {
            let stick = input.stick().as_dvec2();
            assert_eq!(
                [reference["turn"].as_f64(), reference["accel"].as_f64()],
                stick.to_array().map(Some)
            );
            assert_eq!(input.action, reference["fire"] == true || reference["fire"] == 1.0);
        }
        (Ok(input), None) => assert_eq!(input.stick(), input.stick().round()),
        (Err(error), reference) => check_error(&error, reference.as_ref()),
    }
}

/// Every value is in range, and equals the value in `reference`.
fn check_intent(intent: Intent, reference: Option<&Value>) {
    let assert_matches_reference = |pointer: &str, actual: f32| {
        let Some(reference) = reference else { return };
        let expected = reference.pointer(pointer).and_then(Value::as_f64).unwrap_or_default();
        assert!(
            (expected - f64::from(actual)).abs() < 1e-4,
            "{pointer}: expected {expected}, got {actual}"
        );
    };
    let check_position = |position: FloorPosition| {
        for (pointer, axis) in
            [("/position/0", position.point().x), ("/position/2", position.point().y)]
        {
            assert!(axis.abs() <= BOUNDARY, "{pointer}: expected at most ±{BOUNDARY}, got {axis}");
            assert_matches_reference(pointer, axis);
        }
    };
    let check_shape = |shape: Shape| assert_matches_reference("/shape", f32::from(shape as u8));
    match intent {
        Intent::Join(spawn) => {
            check_position(spawn.position);
            check_shape(spawn.shape);
            for (index, channel) in spawn.tint.rgb().into_iter().enumerate() {
                assert!(
                    (0.0..=1.0).contains(&channel),
                    "expected a colour channel in 0..=1, got {channel}"
                );
                assert_matches_reference(&format!("/color/{index}"), channel);
            }
        }
        Intent::ReportPosition(position) => check_position(position),
        Intent::SetShape(shape) => check_shape(shape),
        Intent::Leave => assert!(
            reference.is_none_or(|reference| reference["type"].is_string()),
            "expected a string in `type`, got {reference:?}"
        ),
    }
}

/// The error message is one short, HTML-safe line, and `malformed_json` is used only for non-objects.
fn check_error(BadInput { code, message }: &BadInput, reference: Option<&Value>) {
    let is_safe = |byte: u8| (b' '..=b'~').contains(&byte) && !b"<>&".contains(&byte);
    assert!(
        message.len() < 160 && message.bytes().all(is_safe),
        "expected under 160 bytes of HTML-safe ASCII, got {message:?}"
    );
    if let Some(reference) = reference
        && !message.contains("duplicate field")
    {
        assert_eq!(*code == ErrorCode::MalformedJson, !reference.is_object(), "{message}");
    }
}
