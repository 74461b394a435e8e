//! The command-line options of a load test.

use std::{num::NonZeroUsize, time::Duration};

use anyhow::{Result, ensure};
use clap::{Parser, builder::RangedU64ValueParser};
use thoughts_common::ships;
use thoughts_protocol::server_url::ServerUrl;

use crate::{protocol::GameProtocol, walk::Layout};

/// About the number of source ports that one address has.
const MAX_PLAYERS: u64 = 60_000;

/// The upper limit of `--churn`, `--stalled`, `--flooders` and `--garbage`.
const MAX_FAULT_COUNT: u64 = 1000;

/// The upper limit of `--abuse`: the server's default `--max-per-address`.
pub(crate) const MAX_ABUSE_PER_ADDRESS: usize = 256;

/// Simulates players on a Thoughts or ships server, and reports delivery, latency and cost.
#[derive(Parser, Clone, Debug)]
#[command(name = "thoughts-load", version)]
pub struct LoadOptions {
    /// The server: HOST, HOST:PORT or a ws:// URL. The path is /ws unless one is given
    pub url: ServerUrl,

    /// How many players to connect; 0 measures an idle server
    #[arg(long, value_name = "N", value_parser = count_parser(MAX_PLAYERS))]
    pub players: usize,

    /// Split the players into rooms of this size [default: one room]
    #[arg(long, value_name = "N")]
    pub room_size: Option<NonZeroUsize>,

    /// How long to measure, after all players have joined and a 1 s warm-up
    #[arg(long = "seconds", value_name = "S", default_value = "5", value_parser = parse_seconds)]
    pub window: Duration,

    /// The server's process id, to report its CPU, memory, file descriptors and ghost players
    #[arg(long)]
    pub pid: Option<i32>,

    /// Print the report as JSON rather than as a table
    #[arg(long)]
    pub json: bool,

    /// The RNG seed for the players' start positions and movement
    #[arg(long, value_name = "N", default_value_t = 1)]
    pub seed: u64,

    /// The protocol [default: ships if the URL's path has that segment, else thoughts]
    #[arg(long)]
    pub game: Option<GameProtocol>,

    /// For a server with interest management: expect only the updates of each player's 16 nearest
    #[arg(long)]
    pub near: bool,

    /// How the players are distributed over the floor
    #[arg(long, default_value = "spread")]
    pub layout: Layout,

    /// Open all connections at once, rather than 64 at a time
    #[arg(long)]
    pub at_once: bool,

    /// How many players disconnect each second, and are replaced
    #[arg(long, value_name = "N", default_value_t = 0)]
    #[arg(value_parser = count_parser(MAX_FAULT_COUNT))]
    pub churn: usize,

    /// How many of the players are UDP clients
    #[arg(long, value_name = "N", default_value_t = 0)]
    pub udp: usize,

    /// Add this many clients that keep sending and never read
    #[arg(long, value_name = "N", default_value_t = 0)]
    #[arg(value_parser = count_parser(MAX_FAULT_COUNT))]
    pub stalled: usize,

    /// Add this many clients that send just under 300 messages a second
    #[arg(long, value_name = "N", default_value_t = 0)]
    #[arg(value_parser = count_parser(MAX_FAULT_COUNT))]
    pub flooders: usize,

    /// Send the server this many connections and datagrams of random bytes a second
    #[arg(long, value_name = "N", default_value_t = 0)]
    #[arg(value_parser = count_parser(MAX_FAULT_COUNT))]
    pub garbage: usize,

    /// Add this many abusive clients from each of four forwarded addresses; loopback servers only
    #[arg(long, value_name = "N", default_value_t = 0)]
    #[arg(value_parser = count_parser(MAX_ABUSE_PER_ADDRESS as u64))]
    pub abuse: usize,

    /// Multiplies the time allowed for joining, convergence and the ghost check. The default is 1.
    ///
    /// It has no flag. Tests raise it so that their results do not depend on the machine's speed.
    #[arg(skip = 1_u32)]
    pub timeout_scale: u32,
}

impl LoadOptions {
    /// Returns the protocol that `--game` selects, or else the one that the URL's path names.
    pub(crate) fn select_protocol(&self) -> GameProtocol {
        let mut segments = self.url.url().path().split('/');
        let is_ships = segments.any(|segment| segment == ships::PATHS.name);
        self.game.unwrap_or(if is_ships { GameProtocol::Ships } else { GameProtocol::Thoughts })
    }

    /// Rejects incompatible flags.
    pub(crate) fn validate(&self) -> Result<()> {
        let Self { udp, players, .. } = *self;
        ensure!(udp <= players, "--udp is {udp}, but must be at most --players ({players})");
        let has_thoughts_flags =
            self.near || self.layout != Layout::Spread || udp > 0 || self.churn > 0;
        ensure!(
            !has_thoughts_flags || self.select_protocol() == GameProtocol::Thoughts,
            "--near, --layout, --churn and --udp are for Thoughts, not ships"
        );
        ensure!(
            self.abuse == 0 || self.select_protocol() == GameProtocol::Thoughts,
            "--abuse is for Thoughts, not ships"
        );
        Ok(())
    }
}

fn count_parser(max: u64) -> RangedU64ValueParser<usize> {
    RangedU64ValueParser::new().range(..=max)
}

fn parse_seconds(text: &str) -> Result<Duration, &'static str> {
    match text.parse() {
        Ok(seconds @ 0.1..=86_400.0) => Ok(Duration::from_secs_f64(seconds)),
        _ => Err("expected a number from 0.1 to 86400"),
    }
}
