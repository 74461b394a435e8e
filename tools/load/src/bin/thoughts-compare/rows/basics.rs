//! The rows for CPU, capacity, latency and memory with every update broadcast to the whole room.

use super::{ComparisonRow, THOUGHTS_AND_ALL_PEERS, THOUGHTS_ONLY, create_cpu_cell};
use crate::{
    benchmark::{CapacitySearch, PairedCost},
    cell::{NumberFormat, Quantity, TableCell},
    runner::{LoadMeasurement, Workload},
    variant::ServerVariant::{Bun, Node, Thoughts},
};

pub(super) const ROWS: &[ComparisonRow] = &[
    ComparisonRow {
        name: "cpu",
        description: "CPU for 300 players in one room",
        target: "at most a third of Bun's",
        variants: THOUGHTS_AND_ALL_PEERS,
        benchmark: &PairedCost {
            workload: Workload::new(300, 3),
            round_count: 4,
            get_cost: LoadMeasurement::cpu,
            create_cell: create_cpu_cell,
        },
    },
    ComparisonRow {
        name: "largest",
        description: "Largest room that holds, with full broadcast",
        target: "1,000 or more",
        variants: THOUGHTS_AND_ALL_PEERS,
        benchmark: &CapacitySearch {
            player_counts: &[
                30, 50, 70, 100, 150, 200, 250, 300, 350, 400, 450, 500, 600, 700, 800, 900, 1000,
                1100, 1200, 1300, 1400, 1600, 1800,
            ],
            workload: Workload::new(0, 3),
        },
    },
    ComparisonRow {
        name: "quiet",
        description: "p99 from send to receipt with 10 players",
        target: "at most 5 ms",
        variants: THOUGHTS_AND_ALL_PEERS,
        benchmark: &PairedCost {
            workload: Workload::new(10, 4),
            round_count: 1,
            get_cost: LoadMeasurement::p99_ms,
            create_cell: |measurement| {
                TableCell::new([Quantity::new(
                    "{} ms",
                    measurement.p99_ms(),
                    NumberFormat::Fixed(2),
                )])
            },
        },
    },
    ComparisonRow {
        name: "memory",
        description: "Memory per connection, 1,000 players in rooms of 50",
        target: "at most 8 KB",
        variants: THOUGHTS_AND_ALL_PEERS,
        benchmark: &create_memory_benchmark(Some(50)),
    },
    ComparisonRow {
        name: "memory-one-room",
        description: "Memory per connection, 1,000 players in one room",
        target: "at most 8 KB",
        // No peer holds this load, so a peer's figure would measure its backlog.
        variants: THOUGHTS_ONLY,
        benchmark: &create_memory_benchmark(None),
    },
    ComparisonRow {
        name: "idle",
        description: "CPU and memory with no players",
        target: "under 1% and 20 MB",
        variants: &[Thoughts, Bun { batch_ms: 0 }, Node],
        benchmark: &PairedCost {
            workload: Workload::new(0, 4),
            round_count: 1,
            get_cost: get_resident_bytes,
            create_cell: |measurement| {
                TableCell::new([
                    Quantity::new("{}", measurement.cpu(), NumberFormat::Percent),
                    Quantity::new("{}", get_resident_bytes(measurement), NumberFormat::Bytes),
                ])
            },
        },
    },
];

const fn create_memory_benchmark(room_size: Option<usize>) -> PairedCost {
    PairedCost {
        workload: Workload { room_size, ..Workload::new(1000, 3) },
        round_count: 1,
        get_cost: get_bytes_per_connection,
        create_cell: |measurement| {
            let bytes = get_bytes_per_connection(measurement);
            TableCell::new([Quantity::new("{}", bytes, NumberFormat::Bytes)])
        },
    }
}

fn get_resident_bytes(measurement: &LoadMeasurement) -> f64 {
    measurement.server_cost.resident_bytes as f64
}

fn get_bytes_per_connection(measurement: &LoadMeasurement) -> f64 {
    let bytes = measurement.server_cost.bytes_per_connection;
    bytes.expect("thoughts-load fails if no player joins") as f64
}
