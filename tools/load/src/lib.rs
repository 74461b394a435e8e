//! A load generator for any server of the Thoughts or ships JSON protocol, and for ours over UDP.
//!
//! One thread simulates every player. Each player walks and sends its position 20 times a second.
//! A few of them, the probes, parse every message and match it with what was sent. The rest only
//! count frames and answer pings, so that one core can saturate a server on another.

mod abuse;
mod assignment;
mod client_pool;
mod delivery;
mod failure;
mod faults;
mod ghosts;
mod histogram;
mod json_player;
mod options;
mod progress;
mod protocol;
mod report;
mod run;
mod schedule;
mod target;
mod udp_player;
mod usage;
mod walk;
mod websocket;
mod window_stats;

use std::process::ExitCode;

use clap::Parser;

pub use self::{
    abuse::{AbuseBehaviour, AbuseCounts, AbuseStats},
    delivery::{DeliveryCounts, ViewStats},
    faults::FaultStats,
    histogram::Percentiles,
    options::LoadOptions,
    progress::{LoadPhase, LoadProgress},
    protocol::GameProtocol,
    report::{LoadReport, ResourceSample, ServerCost, Shortfall, ToolCost},
    run::run_load_test,
    walk::Layout,
    window_stats::UdpClientStats,
};

/// Runs `command` with the process's flags. Prints a flag error or a failure as one line on stderr.
pub fn run_command<Flags: Parser>(command: impl FnOnce(Flags) -> anyhow::Result<()>) -> ExitCode {
    match thoughts_cli::parse_flags().map(command) {
        Ok(Ok(())) => ExitCode::SUCCESS,
        Ok(Err(error)) => {
            eprintln!("error: {error:#}");
            ExitCode::FAILURE
        }
        Err(exit_code) => exit_code,
    }
}
