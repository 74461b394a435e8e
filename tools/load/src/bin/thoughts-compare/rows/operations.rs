//! The rows for production conditions: faulty clients, a cluster, and a long uptime.

use super::{ComparisonRow, SOAK_ROW_NAME, THOUGHTS_ONLY};
use crate::{
    benchmark::{AbuseResistance, FaultIsolation, FaultScenario, ForwardingCost, SoakTest},
    runner::Workload,
};

pub(super) const ROWS: &[ComparisonRow] = &[
    ComparisonRow {
        name: "isolation",
        description: "p99 of 300 players, with one stalled reader or one flooder",
        target: "changes by under 10 ms",
        variants: THOUGHTS_ONLY,
        benchmark: &FaultIsolation {
            // With full broadcast, a stalled reader fills the kernel's buffers within the window.
            workload: Workload::new(300, 8),
            scenarios: &[
                FaultScenario { name: "stalled reader", flags: &["--stalled=1"] },
                FaultScenario { name: "flooder", flags: &["--flooders=1"] },
            ],
            round_count: 3,
        },
    },
    ComparisonRow {
        name: "abuse",
        description: "200 players beside 1,024 abusive clients from four addresses, in 256 MiB",
        target: "none dropped, p99 up by under 20 ms",
        variants: THOUGHTS_ONLY,
        benchmark: &AbuseResistance {
            workload: Workload {
                abuse_per_address: 256,
                // In a cluster, the first player and its neighbours stay next to the idle crowd.
                ..Workload::new(200, 0).with_interest_management(&["--near", "--layout=clusters"])
            },
        },
    },
    ComparisonRow {
        name: "forwarding",
        description: "10 players forwarded to their room's server",
        target: "",
        variants: THOUGHTS_ONLY,
        benchmark: &ForwardingCost { workload: Workload::new(10, 4) },
    },
    ComparisonRow {
        name: "forwarding",
        description: "500 players in one room, forwarded to its server",
        target: "",
        variants: THOUGHTS_ONLY,
        benchmark: &ForwardingCost {
            workload: Workload::new(500, 4).with_interest_management(&["--near"]),
        },
    },
    ComparisonRow {
        name: SOAK_ROW_NAME,
        description: "Soak: 500 players on both transports, with churn, stalled readers, garbage",
        target: "no crash, no ghosts, no leak",
        variants: THOUGHTS_ONLY,
        benchmark: &SoakTest {
            workload: Workload {
                udp_players: 250,
                ..Workload::new(500, 0).with_interest_management(&[
                    "--near",
                    "--churn=5",
                    "--stalled=5",
                    "--garbage=20",
                ])
            },
        },
    },
];
