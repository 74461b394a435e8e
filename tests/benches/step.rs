//! Measures the server's tick time, with no sockets: `cargo bench --bench step`.

use std::time::{Duration, Instant};

use bevy_math::Vec2;
use thoughts_common::{input::Input, thoughts::replica::ThoughtsPlayer};
use thoughts_harness::{Conditions, Lan, RawClient, TestServer};
use thoughts_protocol::{
    tick::TICK_DURATION,
    udp::{input_packet::InputPacket, snapshot::Snapshot},
};

const WARM_UP_TICKS: usize = 100;
const MEASURED_TICKS: usize = 600;

fn main() {
    bench_udp_clients(200);
    bench_bots("arena", 2000);
    bench_bots("thoughts", 10_000);
}

/// One room with `bot_count` bots and one JSON client. The time includes the bots' AI.
fn bench_bots(game: &'static str, bot_count: u32) {
    let mut server = TestServer::with_config(|config| {
        config.game = Some(game.into());
        config.bots = bot_count;
    });
    let client = server.enter(game);
    let median = measure_median(|_| {
        let duration = measure_duration(|| server.update_without_delivering(TICK_DURATION));
        server.deliver_output();
        client.received();
        duration
    });
    println!("{bot_count} bots in {game}: {median:.2?} per tick");
}

/// Every client walks in a circle and receives all the others. The time covers decrypting their
/// input packets, the simulation, and encoding and encrypting their snapshots.
fn bench_udp_clients(client_count: usize) {
    let mut lan = Lan::new(Conditions::default(), 1, |config| config.view_size = 0);
    let mut clients: Vec<_> = (0..client_count)
        .map(|_| (RawClient::connect(&mut lan, "thoughts"), InputPacket::default()))
        .collect();
    let median = measure_median(|tick| {
        for (index, (client, packet)) in clients.iter_mut().enumerate() {
            for message in client.received() {
                let snapshot = Snapshot::<ThoughtsPlayer>::decode(&message).unwrap();
                packet.acks.insert(snapshot.header.sequence);
            }
            packet.inputs = vec![Input::new(Vec2::from_angle((index + tick) as f32 / 9.0), false)];
            packet.input_count += 1;
            client.send_input(packet);
        }
        measure_duration(|| lan.server.update_after(TICK_DURATION))
    });
    let total_bytes = lan.network.bytes_sent_to(lan.client_sockets[0].address) as f64;
    let bytes_per_tick = total_bytes / (WARM_UP_TICKS + MEASURED_TICKS) as f64;
    let bytes_per_player = bytes_per_tick / (client_count - 1) as f64;
    println!(
        "{client_count} UDP clients: {median:.2?} per tick, \
         {bytes_per_player:.2} bytes per moving player"
    );
}

/// Calls `run_tick` with each tick's index, and returns the median duration after the warm-up.
fn measure_median(run_tick: impl FnMut(usize) -> Duration) -> Duration {
    let mut durations: Vec<_> = (0..WARM_UP_TICKS + MEASURED_TICKS).map(run_tick).collect();
    let measured = &mut durations[WARM_UP_TICKS..];
    measured.sort();
    measured[MEASURED_TICKS / 2]
}

fn measure_duration(work: impl FnOnce()) -> Duration {
    let start = Instant::now();
    work();
    start.elapsed()
}
