//! Writes JSON values as WebSocket text frames.

use serde::Serialize;
use tungstenite::protocol::frame::{
    FrameHeader,
    coding::{Data, OpCode},
};

/// A buffer of outbound frames. A server's frames are unmasked, so every client can be sent the
/// same bytes.
pub struct Frames<'a> {
    bytes: &'a mut Vec<u8>,
}

impl<'a> Frames<'a> {
    pub(super) fn new(bytes: &'a mut Vec<u8>) -> Self {
        Self { bytes }
    }

    /// Appends one text frame that holds `message`.
    pub fn json(&mut self, message: &impl Serialize) {
        let start = self.bytes.len();
        serde_json::to_writer(&mut *self.bytes, message)
            .expect("a JSON message must be serializable");
        let length = self.bytes.len() - start;

        // The header's size depends on the text's, so it is written last and moved to the front.
        let header = FrameHeader { opcode: OpCode::Data(Data::Text), ..FrameHeader::default() };
        header.format(length as u64, self.bytes).expect("writing to a Vec cannot fail");
        self.bytes[start..].rotate_left(length);
    }
}
