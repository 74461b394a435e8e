//! Conversions between WebSocket errors, disconnect reasons and close frames.

use std::time::Duration;

use thoughts_protocol::disconnect::Disconnect;
use tungstenite::{
    Error,
    error::ProtocolError,
    protocol::{CloseFrame, frame::coding::CloseCode},
};

/// How long a closing socket waits for the client to read the close frame and disconnect.
pub const CLOSE_TIMEOUT: Duration = Duration::from_secs(1);

/// Returns the close frame that tells a client `reason`.
pub fn to_close_frame(reason: Disconnect) -> CloseFrame {
    let code = match reason {
        Disconnect::Left | Disconnect::Removed => CloseCode::Normal,
        Disconnect::Lost | Disconnect::Silent | Disconnect::Stopping => CloseCode::Away,
        Disconnect::BadFrame => CloseCode::Protocol,
        Disconnect::BadText => CloseCode::Invalid,
        Disconnect::Stalled | Disconnect::TooFast => CloseCode::Policy,
        Disconnect::TooLarge => CloseCode::Size,
        Disconnect::RoomMoved => CloseCode::Restart,
        Disconnect::Evicted => CloseCode::Again,
        Disconnect::Replaced => Disconnect::REPLACED_CODE.into(),
    };
    CloseFrame { code, reason: reason.to_string().into() }
}

pub(super) fn to_disconnect(error: &Error) -> Disconnect {
    match error {
        Error::Capacity(_) => Disconnect::TooLarge,
        Error::Utf8(_) => Disconnect::BadText,
        Error::Protocol(ProtocolError::ResetWithoutClosingHandshake) => Disconnect::Lost,
        Error::Protocol(_) => Disconnect::BadFrame,
        _ => Disconnect::Lost,
    }
}
