//! The sequence of one load test: join, warm up, measure, converge, report.

use std::time::{Duration, Instant};

use anyhow::{Result, bail, ensure};

use crate::{
    abuse::{self, AbusiveClients},
    assignment::RoomAssignment,
    client_pool::ClientPool,
    faults::FaultyClients,
    ghosts::count_ghosts,
    options::LoadOptions,
    progress::{LoadPhase, LoadProgress},
    report::{LoadReport, ResourceSample, ServerCost, ToolCost},
    target::LoadTarget,
    usage::ProcessUsage,
};

const JOIN_TIMEOUT: Duration = Duration::from_secs(10);

/// Time for join messages to drain, buffers to grow, and a server's JIT compiler to finish.
const WARM_UP_DURATION: Duration = Duration::from_secs(1);

/// Once the players stop, the probes' views are checked at this interval until they are correct.
const CONVERGENCE_CHECK_INTERVAL: Duration = Duration::from_millis(250);
const MAX_CONVERGENCE_CHECKS: u32 = 8;

/// With interest management a view changes incrementally, and distant players may lag by a second.
const MAX_NEAR_CONVERGENCE_CHECKS: u32 = 16;

/// The number of resource samples in the window, as far as the bounds on their interval allow.
const TARGET_SAMPLE_COUNT: u32 = 10;
const MIN_SAMPLE_INTERVAL: Duration = Duration::from_secs(1);
const MAX_SAMPLE_INTERVAL: Duration = Duration::from_secs(60);

const PROGRESS_INTERVAL: Duration = Duration::from_millis(200);

/// File descriptors to reserve beyond those of the clients.
const SPARE_DESCRIPTORS: u64 = 256;

/// Runs the load test that `options` describe.
///
/// # Errors
///
/// Fails if `options` are invalid, no player can join, or the process `options.pid` cannot be read.
/// A server that misses its targets is not an error: see [`LoadReport::shortfalls`].
pub fn run_load_test(
    options: &LoadOptions,
    on_progress: impl FnMut(LoadProgress),
) -> Result<LoadReport> {
    options.validate()?;
    let assignment = RoomAssignment::new(options.players, options.room_size, options.udp);
    let target =
        LoadTarget::resolve(&options.url, options.select_protocol(), assignment.room_count())?;
    ensure!(
        options.abuse == 0 || target.address.ip().is_loopback(),
        "--abuse needs a server on a loopback address, not {}",
        target.address
    );
    raise_descriptor_limit(options)?;
    let idle_usage = read_server_usage(options)?;
    let pool = ClientPool::new(target.clone(), assignment, options)?;
    let mut test = LoadTest { options, pool, on_progress, start_time: Instant::now() };

    let join_duration = test.join_players(&target)?;
    let faulty_clients = FaultyClients::spawn(&target, options)?;
    let mut abusive_clients = AbusiveClients::spawn(&target, options)?;
    test.run_phase(LoadPhase::WarmingUp, WARM_UP_DURATION)?;

    let (tool_start, server_start) = (ProcessUsage::read_current()?, read_server_usage(options)?);
    test.pool.start_measuring();
    let samples = test.run_window()?;
    let window = test.pool.stop_measuring();
    let (tool_end, server_end) = (ProcessUsage::read_current()?, read_server_usage(options)?);

    let faults = faulty_clients.map(FaultyClients::stop);
    if let Some(clients) = &mut abusive_clients {
        clients.stop();
    }
    test.wait_for_convergence()?;
    let (tracker, joins) = test.pool.close();
    let abuse = abusive_clients.map(AbusiveClients::join).transpose()?;
    let ghosts = if options.pid.is_some() { count_ghosts(&target, options) } else { None };

    let server = match (idle_usage, server_start, server_end) {
        (Some(idle), Some(start), Some(end)) => {
            Some(ServerCost::new(idle, start, end, joins.joined))
        }
        _ => None,
    };
    let rates = window.websocket_rates();
    let report = LoadReport {
        url: target.url.to_string(),
        players: options.players,
        rooms: assignment.room_count(),
        layout: options.layout,
        seconds: window.seconds,
        joined: joins.joined,
        join_seconds: join_duration.as_secs_f64(),
        dropped: joins.dropped,
        churned: joins.churned,
        not_replaced: joins.not_replaced,
        disconnect_reasons: joins.disconnect_reasons,
        delivery: tracker.counts(),
        latency_ms: tracker.latency(),
        bytes_per_player_second: rates.mean,
        worst_bytes_per_second: rates.max,
        messages_per_player_second: window.messages_per_player_second(),
        wrong_at_rest: tracker.count_view_errors(),
        views: tracker.view_stats(),
        udp: window.summarize_udp(joins.udp_dropped),
        faults,
        abuse,
        samples,
        ghosts,
        server,
        tool: ToolCost::new(
            tool_end.cpu_since(tool_start),
            window.lateness.percentiles(),
            window.offered_fraction(),
        ),
        holds: false,
        shortfalls: Vec::new(),
    };
    Ok(report.with_verdict())
}

fn raise_descriptor_limit(options: &LoadOptions) -> Result<()> {
    let LoadOptions { players, udp, stalled, flooders, garbage, abuse, .. } = *options;
    // A UDP client counts twice: it tries two ports until one answers.
    let client_count = players + udp + stalled + flooders + garbage + abuse * abuse::ADDRESS_COUNT;
    let required = client_count as u64 + SPARE_DESCRIPTORS;
    let limit = rlimit::increase_nofile_limit(required)?;
    ensure!(
        limit >= required,
        "{players} players need {required} file descriptors, but ulimit allows {limit}"
    );
    Ok(())
}

/// Returns `None` without `--pid`.
fn read_server_usage(options: &LoadOptions) -> Result<Option<ProcessUsage>> {
    options.pid.map(ProcessUsage::read).transpose()
}

struct LoadTest<'a, F> {
    options: &'a LoadOptions,
    pool: ClientPool,
    on_progress: F,
    start_time: Instant,
}

impl<F: FnMut(LoadProgress)> LoadTest<'_, F> {
    /// Returns how long joining took. If every player fails, returns the most frequent error.
    fn join_players(&mut self, target: &LoadTarget) -> Result<Duration> {
        self.run_phase(LoadPhase::Joining, JOIN_TIMEOUT * self.options.timeout_scale)?;
        let duration = self.start_time.elapsed();
        self.pool.stop_joining();
        let joins = &self.pool.joins;
        if joins.joined == 0
            && let Some((reason, _)) =
                joins.disconnect_reasons.iter().max_by_key(|&(_, count)| count)
        {
            bail!("cannot join {}: {reason}", target.url);
        }
        Ok(duration)
    }

    /// Runs the measurement window, and samples the server's resources if `--pid` is given.
    fn run_window(&mut self) -> Result<Vec<ResourceSample>> {
        let window = self.options.window;
        let interval =
            (window / TARGET_SAMPLE_COUNT).clamp(MIN_SAMPLE_INTERVAL, MAX_SAMPLE_INTERVAL);
        let start = Instant::now();
        let mut samples = Vec::new();
        let mut offset = Duration::ZERO;
        while offset < window {
            offset = window.min(offset + interval);
            self.run_phase(LoadPhase::Measuring, offset.saturating_sub(start.elapsed()))?;
            if let Some(usage) = read_server_usage(self.options)? {
                samples.push(ResourceSample {
                    seconds: offset.as_secs_f64(),
                    resident_bytes: usage.resident_bytes,
                    descriptors: usage.descriptors,
                });
            }
        }
        Ok(samples)
    }

    fn wait_for_convergence(&mut self) -> Result<()> {
        let max_checks =
            if self.options.near { MAX_NEAR_CONVERGENCE_CHECKS } else { MAX_CONVERGENCE_CHECKS };
        self.pool.stop_moving();
        for _ in 0..max_checks * self.options.timeout_scale {
            self.run_phase(LoadPhase::Converging, CONVERGENCE_CHECK_INTERVAL)?;
            if !self.pool.is_joining() && self.pool.tracker.count_view_errors() == 0 {
                break;
            }
        }
        self.pool.stop_joining();
        Ok(())
    }

    /// Runs the event loop for `duration`. The joining phase ends early once no join is pending.
    fn run_phase(&mut self, phase: LoadPhase, duration: Duration) -> Result<()> {
        let deadline = Instant::now() + duration;
        let is_done = |pool: &ClientPool| phase == LoadPhase::Joining && !pool.is_joining();
        while Instant::now() < deadline && !is_done(&self.pool) {
            let (elapsed, playing_count) = (self.start_time.elapsed(), self.pool.count_playing());
            (self.on_progress)(LoadProgress { phase, elapsed, playing_count });
            self.pool.run_until(deadline.min(Instant::now() + PROGRESS_INTERVAL), is_done)?;
        }
        Ok(())
    }
}
