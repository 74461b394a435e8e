//! Tests of the UDP protocol and the client's netcode, one module per feature.

mod backoff;
mod codecs;
mod connecting;
mod faulty_socket;
mod flight;
mod handshake;
mod input_movement;
mod interest;
mod interruptions;
mod lossy_network;
mod malformed_datagrams;
mod redirects;
mod resuming;
mod sockets;

use bevy_math::Vec2;

/// Asserts that `actual` is less than `tolerance` world units from `expected`.
#[track_caller]
fn assert_near(actual: Vec2, expected: Vec2, tolerance: f32) {
    assert!(
        actual.distance(expected) < tolerance,
        "expected a point within {tolerance} of {expected}, got {actual}"
    );
}
