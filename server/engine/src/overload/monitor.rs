//! Measures the utilization of the App and bridge threads.

use std::{
    mem,
    sync::{Arc, Mutex, MutexGuard},
    time::{Duration, Instant},
};

use thoughts_transport::bridge::{LoadTracker, Throttle};
use tracing::{info, warn};

use super::{OverloadController, OverloadLevel};

/// The minimum duration of one utilization sample.
const WINDOW: Duration = Duration::from_millis(500);

/// A thread whose current update or cycle has run for this long is hung.
const HANG_THRESHOLD: Duration = Duration::from_secs(2);

/// A thread whose utilization is measured.
#[derive(Clone, Copy)]
pub(crate) enum Worker {
    App,
    Bridge,
}

/// The threads record their busy time here, and any thread can read it without waking them.
#[derive(Clone)]
pub(crate) struct LoadMonitor(Arc<Mutex<Samples>>);

struct Samples {
    window_start: Instant,
    /// Indexed by [`Worker`].
    workers: [WorkerSample; 2],
    controller: OverloadController,
}

#[derive(Default)]
struct WorkerSample {
    /// The duration of the work that has finished in this window.
    busy_time: Duration,
    /// The start of the work in progress, if any.
    busy_since: Option<Instant>,
}

impl WorkerSample {
    fn take_busy_time(&mut self, window_start: Instant) -> Duration {
        let in_progress = self.busy_since.map(|since| since.max(window_start).elapsed());
        mem::take(&mut self.busy_time) + in_progress.unwrap_or_default()
    }
}

impl LoadMonitor {
    pub(crate) fn new() -> Self {
        let (workers, controller) = Default::default();
        Self(Arc::new(Mutex::new(Samples { window_start: Instant::now(), workers, controller })))
    }

    /// Runs `work` and records its wall-clock duration: waiting for a core counts as load too.
    pub(crate) fn measure<T>(&self, worker: Worker, work: impl FnOnce() -> T) -> T {
        let start = Instant::now();
        self.lock().workers[worker as usize].busy_since = Some(start);
        let result = work();
        let mut samples = self.lock();
        let duration = start.max(samples.window_start).elapsed();
        let sample = &mut samples.workers[worker as usize];
        sample.busy_time += duration;
        sample.busy_since = None;
        result
    }

    /// Returns the overload level, after updating it if a window has passed.
    pub(crate) fn get_level(&self) -> OverloadLevel {
        let samples = &mut *self.lock();
        let (window_start, previous) = (samples.window_start, samples.controller.level());
        let window = window_start.elapsed();
        if window < WINDOW {
            return previous;
        }
        samples.window_start += window;
        let busy_times =
            samples.workers.iter_mut().map(|worker| worker.take_busy_time(window_start));
        let utilization = busy_times.max().unwrap_or_default().div_duration_f32(window);
        let level = samples.controller.update_level(utilization, window);
        if level > previous {
            warn!(?level, "the server is overloaded");
        } else if level == OverloadLevel::None && previous != level {
            info!("the server has recovered");
        }
        level
    }

    pub(crate) fn is_hung(&self) -> bool {
        let is_overdue = |since: Instant| since.elapsed() >= HANG_THRESHOLD;
        self.lock().workers.iter().any(|worker| worker.busy_since.is_some_and(is_overdue))
    }

    fn lock(&self) -> MutexGuard<'_, Samples> {
        self.0.lock().expect("no thread panics while it holds the load samples")
    }
}

impl LoadTracker for LoadMonitor {
    fn measure_cycle<T>(&self, cycle: impl FnOnce() -> T) -> T {
        self.measure(Worker::Bridge, cycle)
    }

    fn get_throttle(&self) -> Throttle {
        match self.get_level() {
            OverloadLevel::None => Throttle::None,
            level => level.update_interval().map_or(Throttle::LongerCycles, Throttle::Interval),
        }
    }
}
