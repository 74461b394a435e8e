//! Property tests of the binary formats.

use std::collections::BTreeSet;

use bevy_math::Vec2;
use rand::{RngExt, seq::IndexedRandom};
use thoughts_common::{
    player::{PlayerId, Position},
    replica::{NoBulletin, Replica},
    thoughts::{Shape, Tint, replica::ThoughtsPlayer},
};
use thoughts_harness::{TestRng, for_each_seed, mutate_bytes};
use thoughts_protocol::udp::{
    MAX_MESSAGE_BYTES,
    input_packet::{Acks, InputPacket},
    snapshot::{Header, Record, Snapshot, SnapshotWriter},
};

fn generate_player(rng: &mut TestRng) -> ThoughtsPlayer {
    ThoughtsPlayer {
        id: PlayerId::new(rng.random()),
        position: Position(Vec2::from_array([(); 2].map(|()| rng.random_range(-50.0..=50.0)))),
        tint: Tint::new([(); 3].map(|()| f32::from(rng.random::<u8>()) / 255.0)).unwrap(),
        shape: *Shape::ALL.choose(rng).unwrap(),
    }
}

/// An encoded snapshot, and the values that were written to it.
struct EncodedSnapshot {
    bytes: Vec<u8>,
    header: Header,
    records: Vec<(usize, Record<ThoughtsPlayer>)>,
}

/// Fills a snapshot to capacity with random records.
fn generate_snapshot(rng: &mut TestRng) -> EncodedSnapshot {
    let header = Header { sequence: rng.random(), tick: u64::MAX, ..Header::default() };
    let mut writer = SnapshotWriter::new(header, &NoBulletin, Some(&generate_player(rng)));
    let (mut records, mut slot) = (Vec::new(), 0);
    while writer.has_capacity() {
        slot += [0, 0, 0, 0, 1, 15, 16, 5000].choose(rng).unwrap();
        let record = match rng.random_range(0..20) {
            0 => Record::Removed,
            1 => Record::Full(generate_player(rng)),
            _ => Record::Motion(rng.random_range(0..1 << 24)),
        };
        match record {
            Record::Removed => writer.write_full(slot, None::<&ThoughtsPlayer>),
            Record::Full(player) => writer.write_full(slot, Some(&player)),
            Record::Motion(motion) => writer.write_motion(slot, motion),
        }
        records.push((slot, record));
        slot += 1;
    }
    EncodedSnapshot { bytes: writer.finish(), header, records }
}

#[track_caller]
fn assert_in_bounds(position: Vec2) {
    assert!(position.abs().max_element() <= 50.0, "expected a position within ±50, got {position}");
}

#[test]
fn snapshot_round_trips_and_fits_in_a_datagram() {
    for_each_seed(200, |rng| {
        let EncodedSnapshot { bytes, header, records } = generate_snapshot(rng);

        let decoded = Snapshot::<ThoughtsPlayer>::decode(&bytes).unwrap();

        assert_eq!((decoded.header, decoded.records), (header, records));
        let size = bytes.len();
        assert!(
            size <= MAX_MESSAGE_BYTES,
            "expected at most {MAX_MESSAGE_BYTES} bytes, got {size}"
        );
    });
}

#[test]
fn mutated_packet_is_rejected_or_decodes_to_valid_values() {
    for_each_seed(1000, |rng| {
        let mut bytes = generate_snapshot(rng).bytes;
        mutate_bytes(&mut bytes, rng);

        if let Some(snapshot) = Snapshot::<ThoughtsPlayer>::decode(&bytes) {
            for (_, record) in snapshot.records {
                if let Record::Full(player) = record {
                    assert_in_bounds(player.position());
                }
            }
        }
        if let Some(packet) = InputPacket::decode(&bytes) {
            assert!(packet.inputs.len() <= 12, "expected at most 12 inputs, got {packet:?}");
        }
    });
}

#[test]
fn motion_is_within_quantization_error_and_always_in_bounds() {
    for_each_seed(1000, |rng| {
        let (sent, mut decoded) = (generate_player(rng), generate_player(rng));

        decoded.set_motion(sent.motion());
        let error = (decoded.position() - sent.position()).abs().max_element();
        assert!(error < 0.0123, "expected a quantization error below 0.0123, got {error}");

        decoded.set_motion(rng.random::<u64>() | 0xf8f8f8);
        assert_in_bounds(decoded.position());
    });
}

#[test]
fn acks_contain_exactly_the_recent_sequences_at_any_magnitude() {
    for_each_seed(100, |rng| {
        let base = *[0, u64::from(u32::MAX) - 100, u64::MAX - 300].choose(rng).unwrap();
        let (mut acks, mut received) = (Acks::default(), BTreeSet::new());
        for offset in 0..200 {
            let sequence = base + offset + rng.random_range(0..80);
            acks.insert(sequence);
            received.insert(sequence);
        }
        for sequence in base..base + 300 {
            let is_recent = acks.newest().saturating_sub(sequence) < Acks::WINDOW as u64;
            assert_eq!(
                acks.contains(sequence),
                is_recent && received.contains(&sequence),
                "sequence {sequence}"
            );
        }
    });
}
