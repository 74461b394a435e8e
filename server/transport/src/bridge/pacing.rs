//! Adaptive batching: when the next bridge cycle starts.
//!
//! System calls dominate a server's cost, and a cycle writes each socket at most once, however many
//! frames that carries. So the more system calls a cycle made, the longer the bridge sleeps.

use std::time::{Duration, Instant};

use thoughts_protocol::tick::TICK_DURATION;

/// The usual maximum period. It is just under the 50 ms between a JSON client's position reports,
/// so that a cycle seldom reads two from one client and discards the older.
const MAX_PERIOD: Duration = Duration::from_millis(48);

/// The maximum period of a cycle that works for nearly all of [`MAX_PERIOD`], without and with a
/// [`Throttle`]. A longer period loses a few reports, where lowering update rates would lose half.
const EXTENDED_PERIOD: Duration = Duration::from_millis(52);
const THROTTLED_PERIOD: Duration = Duration::from_millis(75);

/// The fraction of an extended period that the cycle may work for.
const MAX_UTILIZATION: f32 = 0.93;

/// The period added for each system call: about twenty times its cost.
const PERIOD_PER_SYSCALL: Duration = Duration::from_micros(100);

/// The period added for each socket, because every update visits even an idle connection.
const PERIOD_PER_SOCKET: Duration = Duration::from_nanos(500);

/// How long before a tick an aligned cycle starts, to minimize input latency.
const TICK_LEAD: Duration = Duration::from_millis(2);

/// Connects the bridge to the server's overload control.
pub trait LoadTracker {
    /// Runs `cycle`, and counts its duration as load.
    fn measure_cycle<T>(&self, cycle: impl FnOnce() -> T) -> T;

    /// Returns how much the bridge should slow down.
    fn get_throttle(&self) -> Throttle;
}

/// How much the bridge slows down under overload.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Throttle {
    /// The server is not overloaded.
    None,
    /// A busy cycle's period may reach 75 ms.
    LongerCycles,
    /// Clients are updated only at this interval, so a cycle's period may reach it.
    Interval(Duration),
}

/// The work that one cycle did.
pub(super) struct CycleCost {
    pub(super) syscall_count: u32,
    pub(super) socket_count: usize,
    pub(super) duration: Duration,
}

pub(super) struct NextCycle {
    pub(super) start: Instant,
    /// The tick that it starts just before, if any.
    pub(super) aligned_tick: Option<Instant>,
}

/// Schedules the cycle after the one that began at `start`.
///
/// If the App has asked for alignment with `next_tick`, a busy bridge reads just before that tick
/// and writes just after it.
pub(super) fn schedule_next_cycle(
    start: Instant,
    cost: CycleCost,
    throttle: Throttle,
    next_tick: Option<Instant>,
) -> NextCycle {
    let busy_period = cost.duration.div_f32(MAX_UTILIZATION);
    let max_period = match throttle {
        Throttle::None => busy_period.clamp(MAX_PERIOD, EXTENDED_PERIOD),
        Throttle::LongerCycles => busy_period.clamp(MAX_PERIOD, THROTTLED_PERIOD),
        Throttle::Interval(interval) => interval,
    };
    let period = (PERIOD_PER_SYSCALL * cost.syscall_count
        + PERIOD_PER_SOCKET * cost.socket_count as u32)
        .min(max_period);
    let can_align = period >= TICK_DURATION / 2 && !matches!(throttle, Throttle::Interval(_));
    match next_tick {
        Some(tick) if can_align => NextCycle { start: tick - TICK_LEAD, aligned_tick: Some(tick) },
        _ => NextCycle { start: start + period, aligned_tick: None },
    }
}
