//! The layout and encryption of netcode datagrams, which renetcode does not export.
//!
//! An encrypted datagram is a prefix byte, a little-endian sequence number, the ciphertext and a
//! tag. The prefix's low nibble is the packet type, and its high nibble is the sequence length.

use chacha20poly1305::{AeadInPlace, ChaCha20Poly1305, KeyInit, Nonce};
use renetcode::NETCODE_KEY_BYTES;
use thoughts_protocol::udp::PROTOCOL_VERSION;

pub(super) const REQUEST: u8 = 0;
pub(super) const CHALLENGE: u8 = 2;
pub(super) const RESPONSE: u8 = 3;
pub(super) const KEEP_ALIVE: u8 = 4;
pub(super) const DISCONNECT: u8 = 6;

/// A token's random public part, which a connection request repeats at [`TOKEN_ID_OFFSET`].
pub(super) type TokenId = [u8; 24];
const TOKEN_ID_OFFSET: usize = 30;

pub(super) type SessionKey = [u8; NETCODE_KEY_BYTES];

/// The first sequence number of a token's challenges.
///
/// A sequence number is a nonce, and a session's datagrams count from 0 under the same key as its
/// challenges. The netcode standard uses 2^63, but clients drop 8-byte sequence numbers.
const FIRST_CHALLENGE_SEQUENCE: u64 = 1 << 55;
const CHALLENGE_SEQUENCE_BYTES: u8 = 7;

const NETCODE_VERSION: &[u8] = b"NETCODE 1.02\0";
const TAG_BYTES: usize = 16;

pub(super) fn read_type(datagram: &[u8]) -> Option<u8> {
    datagram.first().map(|prefix| prefix & 0xf)
}

/// Returns the id of the token in a connection `request`.
pub(super) fn read_token_id(request: &[u8]) -> Option<TokenId> {
    request.get(TOKEN_ID_OFFSET..)?.first_chunk().copied()
}

/// Returns the plaintext of `datagram`, or `None` if it was not encrypted with `key`.
pub(super) fn decrypt_datagram(datagram: &[u8], key: &SessionKey) -> Option<Vec<u8>> {
    let (&prefix, rest) = datagram.split_first()?;
    let (sequence, rest) = rest.split_at_checked(usize::from(prefix >> 4))?;
    let (ciphertext, tag) = rest.split_last_chunk::<TAG_BYTES>()?;
    let (nonce, associated_data) = (build_nonce(sequence)?, build_associated_data(prefix));
    let mut plaintext = ciphertext.to_vec();
    ChaCha20Poly1305::new(key.into())
        .decrypt_in_place_detached(&nonce, &associated_data, &mut plaintext, tag.into())
        .ok()?;
    Some(plaintext)
}

/// Encrypts `challenge` as a datagram. `index` must be unique among the challenges under `key`.
pub(super) fn encrypt_challenge(challenge: &[u8], index: u16, key: &SessionKey) -> Option<Vec<u8>> {
    let prefix = (CHALLENGE_SEQUENCE_BYTES << 4) | CHALLENGE;
    let sequence = (FIRST_CHALLENGE_SEQUENCE + u64::from(index)).to_le_bytes();
    let sequence = &sequence[..CHALLENGE_SEQUENCE_BYTES.into()];
    let (nonce, associated_data) = (build_nonce(sequence)?, build_associated_data(prefix));
    let mut ciphertext = challenge.to_vec();
    let tag = ChaCha20Poly1305::new(key.into())
        .encrypt_in_place_detached(&nonce, &associated_data, &mut ciphertext)
        .ok()?;
    Some([&[prefix], sequence, &ciphertext, &tag].concat())
}

/// Returns `None` if `sequence` is longer than 8 bytes.
fn build_nonce(sequence: &[u8]) -> Option<Nonce> {
    let mut nonce = Nonce::default();
    nonce.get_mut(4..4 + sequence.len())?.copy_from_slice(sequence);
    Some(nonce)
}

fn build_associated_data(prefix: u8) -> Vec<u8> {
    [NETCODE_VERSION, &PROTOCOL_VERSION.to_le_bytes(), &[prefix]].concat()
}
