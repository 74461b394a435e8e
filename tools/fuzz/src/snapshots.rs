//! The messages that a UDP client decodes: each game's snapshots, and the token response.

use std::{fmt::Debug, time::Duration};

use base64::{Engine, prelude::BASE64_STANDARD};
use bevy_math::Vec2;
use serde_json::json;
use thoughts_common::{
    arena::{Attributes, GravitySource, Kind, Leader, Standings, replica::ArenaEntity},
    input::Input,
    player::{PlayerId, Position},
    replica::{NoBulletin, Replica},
    ships::{Velocity, replica::Ship},
    thoughts::{Shape, Tint, replica::ThoughtsPlayer},
};
use thoughts_net::transport::ClientTransport;
use thoughts_protocol::{
    resume::Secret,
    udp::{
        snapshot::{Header, MAX_SLOTS, Record, Snapshot, SnapshotWriter},
        token::TokenResponse,
    },
};

use crate::datagrams::generate_token;

/// An upper bound on any entity's distance from the origin, in world units.
const MAX_DISTANCE: f32 = 200.0;

pub(crate) fn build_seeds() -> Vec<Vec<u8>> {
    let (id, position) = (PlayerId::new(4217), Position(Vec2::new(0.25, 0.5)));
    let (velocity, attributes) =
        (Velocity(Vec2::splat(0.01)), Attributes { mass: 10, ..Attributes::of(Kind::Ship) });
    let standings =
        Standings { half_extent_hundredths: 150, leaders: vec![Leader { id, score: 7 }] };
    let (token, mut token_bytes) = (generate_token(), Vec::new());
    token.write(&mut token_bytes).expect("writing to a Vec cannot fail");
    vec![
        encode_snapshot(
            ThoughtsPlayer { id, position, tint: Tint::vivid(0.3), shape: Shape::Cube },
            &NoBulletin,
        ),
        encode_snapshot(Ship { id, position, velocity }, &NoBulletin),
        encode_snapshot(
            ArenaEntity {
                id,
                position,
                velocity,
                attributes,
                gravity_source: GravitySource(Some(Vec2::ONE)),
            },
            &standings,
        ),
        json!(TokenResponse::new("arena", 8080, example_secret(), &token)).to_string().into(),
        token_bytes,
    ]
}

fn encode_snapshot<R: Replica>(replica: R, room_state: &R::Bulletin) -> Vec<u8> {
    let mut writer = SnapshotWriter::new(Header::default(), room_state, Some(&replica));
    writer.write_full(0, Some(&replica));
    for slot in [1, 2, 3, 900] {
        writer.write_motion(slot, replica.motion());
    }
    writer.write_full(MAX_SLOTS - 1, None);
    writer.finish()
}

pub(crate) fn check_input(bytes: &[u8]) {
    check_snapshot::<ThoughtsPlayer>(bytes);
    check_snapshot::<Ship>(bytes);
    check_snapshot::<ArenaEntity>(bytes);

    // Also use the input as a raw token, since a fuzzer rarely produces valid base64.
    let token = BASE64_STANDARD.encode(bytes);
    let wrapped = json!({"game": "", "udpPort": 0, "secret": example_secret(), "token": token});
    let responses =
        [serde_json::from_slice::<TokenResponse>(bytes), serde_json::from_value(wrapped)];
    for token in responses.iter().flatten().filter_map(TokenResponse::token) {
        let mut transport = ClientTransport::new(token, example_secret(), Vec::new());
        let [.., last_result] =
            [0, 1, 10].map(|seconds| transport.receive(Duration::from_secs(seconds), |_| ()));
        assert!(!transport.is_connected(), "expected no connection without a server");
        assert!(last_result.is_err(), "expected a timeout after 11 s, got {last_result:?}");
    }
}

fn example_secret() -> Secret {
    "0123456789abcdef0123456789abcdef".parse().expect("the secret has 32 hexadecimal digits")
}

/// A decoded snapshot is safe to simulate, and round-trips through the encoder.
fn check_snapshot<R: Replica + PartialEq + Debug>(bytes: &[u8]) {
    let Some(Snapshot { header, room_state, local_player, records }) = Snapshot::<R>::decode(bytes)
    else {
        return;
    };
    assert!(
        records.is_sorted_by(|(a, _), (b, _)| a < b),
        "expected ascending slots, got {records:?}"
    );
    assert!(
        records.last().is_none_or(|&(slot, _)| slot < MAX_SLOTS),
        "expected slots below {MAX_SLOTS}, got {records:?}"
    );

    let check_simulation = |mut replica: R| {
        for stick in [Vec2::ZERO, Vec2::ONE, Vec2::NEG_ONE] {
            assert!(
                replica.position().length() <= MAX_DISTANCE,
                "expected a position within {MAX_DISTANCE}, got {replica:?}"
            );
            replica.advance(Input::new(stick, true), &room_state);
        }
    };
    if let Some(replica) = local_player {
        check_simulation(replica);
    }
    let (mut writer, mut last_replica) =
        (SnapshotWriter::new(header, &room_state, local_player.as_ref()), local_player);
    for &(slot, record) in &records {
        match record {
            Record::Full(replica) => {
                writer.write_full(slot, Some(&replica));
                last_replica = Some(replica);
            }
            Record::Motion(motion) => {
                writer.write_motion(slot, motion);
                if let Some(replica) = &mut last_replica {
                    replica.set_motion(motion);
                }
            }
            Record::Removed => writer.write_full(slot, None),
        }
        if let Some(replica) = last_replica {
            check_simulation(replica);
        }
    }

    let decoded = Snapshot::<R>::decode(&writer.finish()).expect("an encoded snapshot must decode");
    assert_eq!(
        (decoded.header, decoded.local_player, decoded.records),
        (header, local_player, records)
    );
}
