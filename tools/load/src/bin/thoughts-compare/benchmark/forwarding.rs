//! The cost of proxying every player of a room to the server that owns it.

use std::process::Command;

use anyhow::Result;
use thoughts_common::thoughts;
use thoughts_net::connector::HttpConnector;

use super::{Benchmark, RowResult, check_tool_overload};
use crate::{
    cell::{NumberFormat::Fixed, Quantity, TableCell},
    process::SpawnedServer,
    runner::{BenchmarkRunner, LoadMeasurement, Workload},
    statistics::upper_median,
    variant::ServerVariant,
};

const ROUND_COUNT: usize = 3;

/// Both servers share one core, so the latency is an upper bound.
pub(crate) struct ForwardingCost {
    pub(crate) workload: Workload,
}

impl Benchmark for ForwardingCost {
    fn run(&self, runner: &BenchmarkRunner, _: &[ServerVariant]) -> Result<RowResult> {
        let redis = SpawnedServer::start(|address| {
            let mut command = Command::new("redis-server");
            command.args([
                "--bind",
                "127.0.0.1",
                "--save",
                "",
                "--port",
                &address.port().to_string(),
            ]);
            command
        })?;
        let build_member_command = |address| {
            let mut command =
                runner.build_server_command(ServerVariant::Thoughts, self.workload, address);
            command.arg(format!("--redis={}", redis.address)).arg(format!("--advertise={address}"));
            command
        };
        let mut owner = SpawnedServer::start(build_member_command)?;
        // A token request makes this server claim the lobby, as it is the only cluster member.
        HttpConnector::new(format!("http://{}/ws", owner.address).parse()?, thoughts::PATHS.name)
            .open_transport(None)?;
        let mut proxy = SpawnedServer::start(build_member_command)?;

        let (mut direct, mut forwarded) = (Vec::new(), Vec::new());
        for _ in 0..ROUND_COUNT {
            direct.push(runner.run_load(ServerVariant::Thoughts, &mut owner, self.workload)?);
            forwarded.push(runner.run_load(ServerVariant::Thoughts, &mut proxy, self.workload)?);
        }
        let median_cpu = |rounds: &[_]| upper_median(rounds.iter().map(LoadMeasurement::cpu));
        let median_p99 = |rounds: &[_]| upper_median(rounds.iter().map(LoadMeasurement::p99_ms));
        let cell = TableCell::new([
            Quantity::new("CPU {} to forward", median_cpu(&forwarded), Fixed(3)),
            Quantity::new("{} to own", median_cpu(&direct), Fixed(3)),
            Quantity::new("p99 {} ms forwarded", median_p99(&forwarded), Fixed(2)),
            Quantity::new("{} ms direct", median_p99(&direct), Fixed(2)),
        ]);
        let overload_note = direct.iter().chain(&forwarded).find_map(check_tool_overload);
        Ok(RowResult::from_cell(cell.with_notes(overload_note)))
    }
}
