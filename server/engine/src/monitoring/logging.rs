//! Logging to standard error. It never blocks, and is rate-limited so that no client can flood it.

use std::{
    backtrace::{Backtrace, BacktraceStatus},
    collections::HashMap,
    io,
    panic::{self, PanicHookInfo},
    sync::{
        Mutex, OnceLock,
        atomic::{AtomicU64, Ordering},
    },
    thread,
    time::{Duration, Instant},
};

use thoughts_protocol::token_bucket::{Rate, TokenBucket};
use tracing::{Event, Subscriber, callsite::Identifier, level_filters::LevelFilter};
use tracing_subscriber::{Layer, fmt, layer::Context, prelude::*};

use super::log_queue::LogQueue;

/// The rate limit of each logging callsite. Lines over it are dropped.
const LINE_RATE: Rate = Rate { per_second: 0.2, burst: 10.0 };

/// How long an exiting process waits for standard error to accept the queued lines.
const FLUSH_TIMEOUT: Duration = Duration::from_secs(2);

static QUEUE: OnceLock<LogQueue> = OnceLock::new();
static RATE_LIMITED_COUNT: AtomicU64 = AtomicU64::new(0);

/// Flushes the log when it is dropped, whether by a return or by a panic.
#[must_use = "dropping the guard flushes the log"]
pub(crate) struct LogFlushGuard;

impl Drop for LogFlushGuard {
    fn drop(&mut self) {
        flush_log();
    }
}

/// Routes the process's log events and panic messages through the queue.
pub(crate) fn init_logging(level: LevelFilter) -> io::Result<LogFlushGuard> {
    let queue = LogQueue::spawn(io::stderr())?;
    let queue = QUEUE.get_or_init(|| queue);
    let rate_limit = RateLimitLayer { epoch: Instant::now(), callsites: Mutex::default() };
    let lines = fmt::layer().with_target(false).with_writer(move || queue);
    tracing_subscriber::registry().with(level).with(rate_limit).with(lines).init();
    panic::set_hook(Box::new(|panic| {
        queue.push(format_panic(panic).into_bytes());
        // Without unwinding, no guard is dropped.
        if cfg!(panic = "abort") {
            flush_log();
        }
    }));
    Ok(LogFlushGuard)
}

/// Waits until the queued lines are written, for at most [`FLUSH_TIMEOUT`].
pub(crate) fn flush_log() {
    if let Some(queue) = QUEUE.get() {
        queue.flush(FLUSH_TIMEOUT);
    }
}

/// Returns the number of dropped lines for each `reason` label.
pub(super) fn count_dropped_lines() -> [(&'static str, u64); 2] {
    [
        ("output", QUEUE.get().map_or(0, LogQueue::dropped_count)),
        ("rate_limit", RATE_LIMITED_COUNT.load(Ordering::Relaxed)),
    ]
}

fn format_panic(panic: &PanicHookInfo) -> String {
    let thread = thread::current();
    let message = format!("thread '{}' {panic}\n", thread.name().unwrap_or("<unnamed>"));
    let backtrace = Backtrace::capture();
    match backtrace.status() {
        BacktraceStatus::Captured => format!("{message}{backtrace}"),
        _ => message,
    }
}

struct RateLimitLayer {
    epoch: Instant,
    callsites: Mutex<HashMap<Identifier, TokenBucket>>,
}

impl<S: Subscriber> Layer<S> for RateLimitLayer {
    fn event_enabled(&self, event: &Event, _: Context<S>) -> bool {
        let mut callsites =
            self.callsites.lock().expect("no thread panics while it holds the log limits");
        let bucket = callsites.entry(event.metadata().callsite());
        let is_enabled =
            bucket.or_insert(TokenBucket::full(LINE_RATE)).try_acquire(self.epoch.elapsed());
        if !is_enabled {
            RATE_LIMITED_COUNT.fetch_add(1, Ordering::Relaxed);
        }
        is_enabled
    }
}

/// No input makes the server binary panic, so the test is here.
#[cfg(test)]
mod tests {
    use std::{
        env,
        process::{Command, Stdio},
    };

    use super::*;

    /// Set in the child process, in which the test installs the process-wide panic hook.
    const CHILD_VARIABLE: &str = "THOUGHTS_TEST_PANIC_CHILD";
    const EXIT_TIMEOUT: Duration = Duration::from_secs(60);

    #[test]
    fn panic_message_larger_than_the_pipe_blocks_neither_its_thread_nor_the_exit() {
        if env::var_os(CHILD_VARIABLE).is_some() {
            let _flush_guard = init_logging(LevelFilter::OFF).unwrap();
            thread::spawn(|| panic!("injected {}", "x".repeat(1 << 21))).join().unwrap_err();
            return;
        }
        let mut command = Command::new(env::current_exe().unwrap());
        command.args(["--nocapture", "panic_message_larger"]).env(CHILD_VARIABLE, "1");
        let mut child = command.stdout(Stdio::null()).stderr(Stdio::piped()).spawn().unwrap();

        let deadline = Instant::now() + EXIT_TIMEOUT;
        while child.try_wait().unwrap().is_none() && Instant::now() < deadline {
            thread::sleep(Duration::from_millis(10));
        }
        _ = child.kill();

        let output = child.wait_with_output().unwrap();
        let stderr: String = String::from_utf8_lossy(&output.stderr).chars().take(200).collect();
        assert!(output.status.success(), "expected exit code 0, observed {}", output.status);
        assert!(stderr.contains("injected"), "expected the panic message, observed {stderr:?}");
    }
}
