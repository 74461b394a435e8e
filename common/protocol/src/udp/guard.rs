//! Checks that renet and renetcode leave out. Without them, a peer can panic either side.

/// The authentication tag at the end of a netcode datagram.
const TAG_BYTES: usize = 16;

/// The first byte of a renet packet that holds whole, unreliable messages.
const SMALL_UNRELIABLE: u8 = 1;

/// Whether renetcode can safely decode `datagram`.
///
/// Before it authenticates anything, it trusts the sequence length in the first byte: a length
/// past 8 indexes out of bounds, 8 can overflow its replay check, and a short datagram underflows.
pub fn is_valid_datagram(datagram: &[u8]) -> bool {
    datagram.first().is_some_and(|prefix| {
        let sequence_bytes = usize::from(prefix >> 4);
        sequence_bytes < 8 && datagram.len() > sequence_bytes + TAG_BYTES
    })
}

/// Whether a renet packet holds unsliced, unreliable messages: the only type this protocol uses.
///
/// Filtering outbound packets by it drops renet's acknowledgements, which would double
/// the datagram count and which no channel here needs.
pub fn is_unreliable_packet(packet: &[u8]) -> bool {
    packet.first() == Some(&SMALL_UNRELIABLE)
}

/// Rewrites an inbound packet so that renet can safely process it, or rejects it.
///
/// Slices are rejected, because renet does not check their index. The sequence number is set to 0,
/// because renet's list of pending acknowledgements is unbounded for out-of-order numbers.
pub fn sanitize_packet(packet: &[u8]) -> Option<Vec<u8>> {
    if !is_unreliable_packet(packet) {
        return None;
    }
    // The sequence number is a QUIC varint, whose top two bits give its size.
    let sequence_bytes = 1 << (packet.get(1)? >> 6);
    let messages = packet.get(1 + sequence_bytes..)?;
    Some([&[SMALL_UNRELIABLE, 0], messages].concat())
}
