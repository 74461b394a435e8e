//! The rows for large player counts: ships, interest management, many rooms and UDP.

use super::{
    ComparisonRow, THOUGHTS_AND_ALL_PEERS, THOUGHTS_AND_BUN, THOUGHTS_ONLY, create_cpu_cell,
};
use crate::{
    benchmark::{CapacitySearch, PairedCost, ScalingCurve},
    cell::{
        NumberFormat::{BytesPerSecond, Fixed, Percent},
        Quantity, TableCell,
    },
    runner::{LoadMeasurement, Workload},
};

const SHIPS_WORKLOAD: Workload = Workload { flags: &["--game=ships"], ..Workload::new(800, 5) };
const ROOMS_WORKLOAD: Workload =
    Workload { room_size: Some(50), has_interest_management: true, ..Workload::new(1000, 3) };
const UDP_WORKLOAD: Workload =
    Workload { udp_players: 1000, ..Workload::new(1000, 10).with_interest_management(&["--near"]) };

const LARGE_ROOM_TARGET: &str = "holds, at most 150 kB/s each";

pub(super) const ROWS: &[ComparisonRow] = &[
    ComparisonRow {
        name: "ships",
        description: "800 ships in one room, with full broadcast",
        target: "holds",
        variants: THOUGHTS_ONLY,
        benchmark: &create_single_round(SHIPS_WORKLOAD, create_delivery_cell),
    },
    ComparisonRow {
        name: "ships",
        description: "Most ships that hold in one room",
        target: "800 or more",
        variants: THOUGHTS_ONLY,
        benchmark: &CapacitySearch {
            player_counts: &[
                100, 200, 300, 400, 500, 600, 700, 800, 900, 1000, 1100, 1200, 1400, 1600,
            ],
            workload: SHIPS_WORKLOAD,
        },
    },
    ComparisonRow {
        name: "crowd",
        description: "2,000 in one room, spread out",
        target: LARGE_ROOM_TARGET,
        variants: THOUGHTS_ONLY,
        benchmark: &create_large_room(&["--near"], create_view_cell),
    },
    ComparisonRow {
        name: "crowd",
        description: "2,000 in one room, in clusters",
        target: LARGE_ROOM_TARGET,
        variants: THOUGHTS_ONLY,
        benchmark: &create_large_room(&["--near", "--layout=clusters"], create_view_cell),
    },
    ComparisonRow {
        name: "crowd",
        description: "2,000 in one room, on one spot",
        target: LARGE_ROOM_TARGET,
        variants: THOUGHTS_ONLY,
        benchmark: &create_large_room(&["--near", "--layout=spot"], create_view_cell),
    },
    ComparisonRow {
        name: "crowd",
        description: "2,000 in one room, 50 replaced each second",
        target: LARGE_ROOM_TARGET,
        variants: THOUGHTS_ONLY,
        benchmark: &create_large_room(&["--near", "--churn=50"], create_view_cell),
    },
    ComparisonRow {
        name: "crowd",
        description: "2,000 joining at once",
        target: "all playing within 5 s",
        variants: THOUGHTS_ONLY,
        benchmark: &create_large_room(&["--near", "--at-once"], create_join_cell),
    },
    ComparisonRow {
        name: "rooms-cpu",
        description: "CPU for 1,000 players in rooms of 50",
        target: "at most 0.7 of Bun's",
        variants: THOUGHTS_AND_BUN,
        benchmark: &PairedCost {
            round_count: 4,
            ..create_single_round(ROOMS_WORKLOAD, create_cpu_cell)
        },
    },
    ComparisonRow {
        name: "rooms-largest",
        description: "Players that hold in rooms of 50",
        target: "at least 1.4 times Bun's",
        variants: THOUGHTS_AND_BUN,
        benchmark: &CapacitySearch {
            player_counts: &[
                500, 750, 1000, 1250, 1500, 1750, 2000, 2250, 2500, 2750, 3000, 3250, 3500, 4000,
                4500, 5000,
            ],
            workload: ROOMS_WORKLOAD,
        },
    },
    ComparisonRow {
        name: "udp",
        description: "1,000 UDP clients in one room",
        target: "holds, at most 256 kbit/s each",
        variants: THOUGHTS_ONLY,
        benchmark: &create_single_round(UDP_WORKLOAD, create_udp_cell),
    },
    ComparisonRow {
        name: "curve",
        description: "CPU, p99 and bandwidth against players in one room",
        target: "",
        variants: THOUGHTS_AND_ALL_PEERS,
        benchmark: &ScalingCurve {
            player_counts: &[50, 100, 200, 400, 700, 1000, 1500, 2000, 2500, 3000],
        },
    },
];

const fn create_large_room(
    flags: &'static [&'static str],
    create_cell: fn(&LoadMeasurement) -> TableCell,
) -> PairedCost {
    create_single_round(Workload::new(2000, 5).with_interest_management(flags), create_cell)
}

const fn create_single_round(
    workload: Workload,
    create_cell: fn(&LoadMeasurement) -> TableCell,
) -> PairedCost {
    PairedCost { workload, round_count: 1, get_cost: LoadMeasurement::cpu, create_cell }
}

fn create_delivery_cell(measurement: &LoadMeasurement) -> TableCell {
    let report = &measurement.report;
    TableCell::new([
        Quantity::new("{}", report.worst_delivered_fraction().unwrap_or_default(), Percent),
        Quantity::new("p99 {} ms", measurement.p99_ms(), Fixed(0)),
        Quantity::new("CPU {}", measurement.cpu(), Fixed(2)),
    ])
    .with_verdict(report.format_verdict())
}

fn create_view_cell(measurement: &LoadMeasurement) -> TableCell {
    let report = &measurement.report;
    let views = report.views.expect("the workload has --near");
    let mut cell = create_delivery_cell(measurement);
    cell.quantities.extend([
        Quantity::new("{}", report.bytes_per_player_second, BytesPerSecond),
        Quantity::new("max {}", report.worst_bytes_per_second, BytesPerSecond),
        Quantity::new("max view size {}", views.max_size as f64, Fixed(0)),
        Quantity::new("max staleness {} ms", views.max_staleness_ms, Fixed(0)),
    ]);
    cell
}

fn create_join_cell(measurement: &LoadMeasurement) -> TableCell {
    TableCell::new([
        Quantity::new("{} playing", measurement.report.joined as f64, Fixed(0)),
        Quantity::new("after {} s", measurement.report.join_seconds, Fixed(1)),
    ])
}

fn create_udp_cell(measurement: &LoadMeasurement) -> TableCell {
    let udp = measurement.report.udp.expect("the workload has UDP players");
    let mut cell = create_delivery_cell(measurement);
    cell.quantities.extend([
        Quantity::new("{} kbit/s", udp.kbit_per_second, Fixed(0)),
        Quantity::new("max {}", udp.worst_kbit_per_second, Fixed(0)),
    ]);
    cell
}
