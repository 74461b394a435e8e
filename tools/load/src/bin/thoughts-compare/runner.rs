//! Takes one measurement: a new server process on one core, and the load tool on another.

use std::{
    env, fmt, fs, io,
    net::SocketAddr,
    num::NonZeroUsize,
    path::PathBuf,
    process::{Command, Output, Stdio},
};

use anyhow::{Context, Result, bail, ensure};
use procfs::process::Process;
use thoughts_load::{LoadReport, ServerCost};

use crate::{process::SpawnedServer, variant::ServerVariant};

const VIEW_SIZE_VARIABLE: &str = "THOUGHTS_VIEW_SIZE";

// The flags that benchmarks read. A doc comment here would replace the command's description.
#[derive(clap::Args)]
pub(crate) struct BenchmarkSettings {
    /// Another build of thoughts-server, to measure in paired rounds with this one in the rows cpu,
    /// rooms-cpu, quiet, memory, idle and abuse
    #[arg(long, value_name = "FILE", value_parser = parse_executable_path)]
    pub(crate) baseline: Option<PathBuf>,

    /// The directory of the peers, with their packages installed
    #[arg(long, value_name = "DIR", default_value = "tools/peers")]
    peers: PathBuf,

    /// The SVG file that the curve row writes
    #[arg(long, value_name = "FILE", default_value = "docs/crowd.svg")]
    pub(crate) plot: PathBuf,

    /// The duration of the soak row
    #[arg(long, value_name = "N", default_value_t = 20)]
    #[arg(value_parser = clap::value_parser!(u32).range(1..=1440))]
    pub(crate) soak_minutes: u32,

    /// The duration of each measurement of the abuse row
    #[arg(long, value_name = "S", default_value_t = 60)]
    #[arg(value_parser = clap::value_parser!(u32).range(1..=600))]
    pub(crate) abuse_seconds: u32,

    /// Divide every player count by this, for a smoke test. The figures are then meaningless
    #[arg(long, value_name = "N", default_value = "1")]
    shrink: NonZeroUsize,
}

/// Returns an absolute path, since `taskset` would search `PATH` for a bare file name.
fn parse_executable_path(path: &str) -> io::Result<PathBuf> {
    let path = fs::canonicalize(path)?;
    if path.is_file() { Ok(path) } else { Err(io::Error::other("expected an executable file")) }
}

/// The parameters of one load test.
#[derive(Clone, Copy)]
pub(crate) struct Workload {
    pub(crate) players: usize,
    pub(crate) room_size: Option<usize>,
    pub(crate) seconds: u32,
    /// How many of the players use UDP.
    pub(crate) udp_players: usize,
    /// The number of abusive clients from each of four addresses.
    pub(crate) abuse_per_address: usize,
    /// Whether our server keeps its default view size, rather than broadcasting to the whole room.
    pub(crate) has_interest_management: bool,
    /// Additional flags for `thoughts-load`.
    pub(crate) flags: &'static [&'static str],
}

impl Workload {
    /// WebSocket players in one room, with every update broadcast to all.
    pub(crate) const fn new(players: usize, seconds: u32) -> Self {
        Self {
            players,
            room_size: None,
            seconds,
            udp_players: 0,
            abuse_per_address: 0,
            has_interest_management: false,
            flags: &[],
        }
    }

    /// Uses the server's default view size. `flags` must include `--near`.
    pub(crate) const fn with_interest_management(self, flags: &'static [&'static str]) -> Self {
        Self { has_interest_management: true, flags, ..self }
    }
}

/// The result of one load test against one server.
pub(crate) struct LoadMeasurement {
    pub(crate) variant: ServerVariant,
    pub(crate) report: LoadReport,
    pub(crate) server_cost: ServerCost,
}

impl LoadMeasurement {
    /// The server's CPU usage, as a fraction of one core.
    pub(crate) fn cpu(&self) -> f64 {
        self.server_cost.cpu
    }

    /// Infinite if no update arrived.
    pub(crate) fn p99_ms(&self) -> f64 {
        self.report.worst_p99_ms().unwrap_or(f64::INFINITY)
    }
}

impl fmt::Display for LoadMeasurement {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let report = &self.report;
        write!(f, "{}, {} players", self.variant, report.players)?;
        if let Some(fraction) = report.worst_delivered_fraction() {
            write!(f, ", {:.1}% delivered", fraction * 100.0)?;
        }
        if let Some(p99) = report.worst_p99_ms() {
            write!(f, ", p99 {p99:.1} ms")?;
        }
        write!(f, ", CPU {:.2}, tool CPU {:.2}", self.cpu(), report.tool.cpu)?;
        if report.tool.is_overloaded() {
            f.write_str(", tool overloaded")?;
        }
        write!(f, ", {}", report.format_verdict())
    }
}

pub(crate) struct BenchmarkRunner {
    pub(crate) settings: BenchmarkSettings,
    /// The directory of this executable, `thoughts-load` and `thoughts-server`.
    binary_directory: PathBuf,
    server_core: u32,
    load_core: u32,
}

impl BenchmarkRunner {
    pub(crate) fn new(settings: BenchmarkSettings) -> Result<Self> {
        // The peers inherit the limit, and not all of them raise it themselves.
        rlimit::increase_nofile_limit(u64::MAX)?;
        let core_ranges = Process::myself()?.status()?.cpus_allowed_list.unwrap_or_default();
        let cores: Vec<_> =
            core_ranges.into_iter().flat_map(|(first, last)| first..=last).collect();
        let [server_core, load_core, ..] = cores[..] else {
            bail!("the comparison needs two cores: one for the server and one for the load");
        };
        let executable = env::current_exe()?;
        let binary_directory =
            executable.parent().context("the executable has no directory")?.into();
        Ok(Self { settings, binary_directory, server_core, load_core })
    }

    /// Starts a server, runs a load test against it, and stops it.
    pub(crate) fn measure(
        &self,
        variant: ServerVariant,
        workload: Workload,
    ) -> Result<LoadMeasurement> {
        let mut server =
            SpawnedServer::start(|address| self.build_server_command(variant, workload, address))?;
        self.run_load(variant, &mut server, workload)
    }

    /// Runs a load test against a running `server`. Fails if the server exits.
    pub(crate) fn run_load(
        &self,
        variant: ServerVariant,
        server: &mut SpawnedServer,
        workload: Workload,
    ) -> Result<LoadMeasurement> {
        let output = self
            .build_load_command(server.address, workload)
            .arg(format!("--pid={}", server.process.id()))
            .output()?;
        if let Some(status) = server.process.try_wait()? {
            bail!("{variant} exited under load with {status}");
        }
        let report = parse_load_output(variant, &output)?;
        let server_cost = report.server.context("the report has no `server`, despite --pid")?;
        let measurement = LoadMeasurement { variant, report, server_cost };
        eprintln!("  {measurement}");
        Ok(measurement)
    }

    /// Returns the command that runs `workload` on the load's core, against `address`.
    pub(crate) fn build_load_command(&self, address: SocketAddr, workload: Workload) -> Command {
        let divisor = self.settings.shrink.get();
        let mut command = build_pinned_command(self.load_core);
        command
            .arg(self.binary_directory.join("thoughts-load"))
            .arg(address.to_string())
            .arg(format!("--players={}", workload.players.div_ceil(divisor)))
            .arg(format!("--udp={}", workload.udp_players.div_ceil(divisor)))
            .arg(format!("--abuse={}", workload.abuse_per_address.div_ceil(divisor)))
            .args(workload.flags)
            .args(workload.room_size.map(|size| format!("--room-size={size}")))
            .arg(format!("--seconds={}", workload.seconds))
            .arg("--json");
        command
    }

    /// Returns the command that runs `variant` on the server's core, listening on `address`.
    pub(crate) fn build_server_command(
        &self,
        variant: ServerVariant,
        workload: Workload,
        address: SocketAddr,
    ) -> Command {
        let mut command = build_pinned_command(self.server_core);
        let (peers, port) = (&self.settings.peers, address.port().to_string());
        let our_flags = ["--listen", &address.to_string(), "--log=warn"];
        match variant {
            ServerVariant::Thoughts => {
                command.arg(self.binary_directory.join("thoughts-server")).args(our_flags)
            }
            ServerVariant::Baseline => {
                let path = self.settings.baseline.as_ref();
                command
                    .arg(path.expect("the baseline is only measured with --baseline"))
                    .args(our_flags)
            }
            ServerVariant::Bun { batch_ms } => command
                .args([peers.join("node_modules/.bin/bun"), peers.join("bun-relay.js")])
                .args([port, batch_ms.to_string()]),
            ServerVariant::Node => command.arg("node").arg(peers.join("ws-relay.cjs")).arg(port),
        };
        if workload.has_interest_management {
            command.env_remove(VIEW_SIZE_VARIABLE);
        } else {
            command.env(VIEW_SIZE_VARIABLE, "0");
        }
        command
    }
}

/// Returns the report of a load test of `variant`, or the last line of its log as an error.
pub(crate) fn parse_load_output(variant: ServerVariant, output: &Output) -> Result<LoadReport> {
    let log = String::from_utf8_lossy(&output.stderr);
    let last_line = log.lines().last().unwrap_or_default();
    ensure!(output.status.success(), "the load test of {variant} failed: {last_line}");
    Ok(serde_json::from_slice(&output.stdout)?)
}

/// `taskset` execs its argument, so the child's process id is that program's.
fn build_pinned_command(core: u32) -> Command {
    let mut command = Command::new("taskset");
    command.arg("--cpu-list").arg(core.to_string()).stdin(Stdio::null());
    command
}
