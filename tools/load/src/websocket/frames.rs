//! Zero-copy parsing of a server's WebSocket frames.

use std::io::Cursor;

use tungstenite::protocol::frame::{
    FrameHeader,
    coding::{CloseCode, Control, Data, OpCode},
};

use crate::failure::ClientFailure;

/// The first byte of an unfragmented text frame: the FIN bit and the text opcode.
const FINAL_TEXT_HEADER: u8 = 0x81;

/// The longest payload whose length fits in a header's second byte.
const MAX_SHORT_PAYLOAD: u8 = 125;

/// Several times the size of the `game_state` of 10,000 players.
const MAX_PAYLOAD_BYTES: u64 = 16 << 20;

#[derive(Debug, PartialEq, Eq)]
pub(super) enum ServerFrame<'a> {
    Message(&'a [u8]),
    Ping(&'a [u8]),
    Pong,
}

/// Removes the first frame from `bytes` and returns it, if it is complete.
#[inline(always)]
pub(super) fn take_frame<'a>(
    bytes: &mut &'a [u8],
) -> Result<Option<ServerFrame<'a>>, ClientFailure> {
    // Nearly every frame is short text, and this is the tool's hottest loop.
    if let [FINAL_TEXT_HEADER, length @ ..=MAX_SHORT_PAYLOAD, rest @ ..] = *bytes
        && let Some((payload, rest)) = rest.split_at_checked(usize::from(*length))
    {
        *bytes = rest;
        return Ok(Some(ServerFrame::Message(payload)));
    }
    let Some((frame, rest)) = split_frame_slow(bytes)? else { return Ok(None) };
    *bytes = rest;
    Ok(Some(frame))
}

#[cold]
fn split_frame_slow(bytes: &[u8]) -> Result<Option<(ServerFrame<'_>, &[u8])>, ClientFailure> {
    let mut cursor = Cursor::new(bytes);
    let Some((header, length)) = FrameHeader::parse(&mut cursor)? else { return Ok(None) };
    if length > MAX_PAYLOAD_BYTES {
        return Err(ClientFailure::Unsupported("an oversized frame"));
    }
    let body = &bytes[cursor.position() as usize..];
    let Some((payload, rest)) = body.split_at_checked(length as usize) else { return Ok(None) };
    let frame = match header.opcode {
        _ if header.mask.is_some() => return Err(ClientFailure::Unsupported("a masked frame")),
        OpCode::Data(Data::Text) if header.is_final => ServerFrame::Message(payload),
        OpCode::Control(Control::Ping) => ServerFrame::Ping(payload),
        OpCode::Control(Control::Pong) => ServerFrame::Pong,
        OpCode::Control(Control::Close) => {
            let code = payload.first_chunk().copied().map(u16::from_be_bytes);
            return Err(ClientFailure::Closed(code.unwrap_or(CloseCode::Status.into())));
        }
        _ => return Err(ClientFailure::Unsupported("a binary or fragmented message")),
    };
    Ok(Some((frame, rest)))
}

#[cfg(test)]
mod tests {
    use rand::{RngExt, SeedableRng, rngs::SmallRng, seq::IndexedRandom};
    use tungstenite::protocol::frame::Frame;

    use super::*;

    #[test]
    fn frames_are_parsed_across_any_read_boundary() {
        // Payload bytes look like headers, so a parser at a wrong offset returns spurious frames.
        let filler = vec![FINAL_TEXT_HEADER; 70_000];
        for seed in 0..200 {
            let mut rng = SmallRng::seed_from_u64(seed);
            let (mut wire, mut sent) = (Vec::new(), Vec::new());
            for _ in 0..20 {
                let length = *[0, 1, 90, 125, 126, 127, 65_535, 65_536].choose(&mut rng).unwrap();
                let payload = &filler[..length];
                let frame = if length <= 125 && rng.random_bool(0.3) {
                    sent.push(ServerFrame::Ping(payload));
                    Frame::ping(payload.to_vec())
                } else {
                    sent.push(ServerFrame::Message(payload));
                    Frame::message(payload.to_vec(), OpCode::Data(Data::Text), true)
                };
                frame.format(&mut wire).unwrap();
            }

            let (mut consumed, mut arrived, mut parsed) = (0, 0, Vec::new());
            while arrived < wire.len() {
                let max_read_size = if arrived - consumed < 200 { 5 } else { 50_000 };
                arrived = wire.len().min(arrived + rng.random_range(1..=max_read_size));
                let mut bytes = &wire[consumed..arrived];
                while let Some(frame) = take_frame(&mut bytes).unwrap() {
                    parsed.push(frame);
                }
                consumed = arrived - bytes.len();
            }
            assert_eq!(parsed.len(), sent.len(), "frame count, seed {seed}");
            for (index, (actual, expected)) in parsed.iter().zip(&sent).enumerate() {
                assert_eq!(actual, expected, "frame {index}, seed {seed}");
            }
            assert_eq!(consumed, wire.len(), "bytes consumed, seed {seed}");
        }
    }
}
