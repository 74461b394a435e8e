//! Polling for an outcome in real time.

use std::{
    fmt::Debug,
    thread,
    time::{Duration, Instant},
};

/// Timeout of every real-time wait. Only a failing test waits this long, so it is sized for a
/// heavily loaded machine.
pub const WAIT_TIMEOUT: Duration = Duration::from_secs(60);

const POLL_INTERVAL: Duration = Duration::from_millis(10);

/// Polls `observe` until its value satisfies `condition`, and returns that value.
///
/// # Panics
///
/// After [`WAIT_TIMEOUT`], with `description` and the last observed value.
#[track_caller]
pub fn wait_until<T: Debug>(
    description: &str,
    mut observe: impl FnMut() -> T,
    condition: impl Fn(&T) -> bool,
) -> T {
    wait_until_ok(description, || {
        let value = observe();
        if condition(&value) { Ok(value) } else { Err(value) }
    })
}

/// Retries `attempt` until it returns `Ok`, and returns that value.
///
/// # Panics
///
/// After [`WAIT_TIMEOUT`], with `description` and the last error.
#[track_caller]
pub fn wait_until_ok<T, E: Debug>(description: &str, attempt: impl FnMut() -> Result<T, E>) -> T {
    retry_with_timeout(WAIT_TIMEOUT, description, attempt)
}

#[track_caller]
fn retry_with_timeout<T, E: Debug>(
    timeout: Duration,
    description: &str,
    mut attempt: impl FnMut() -> Result<T, E>,
) -> T {
    let start = Instant::now();
    loop {
        match attempt() {
            Ok(value) => return value,
            Err(observed) if start.elapsed() >= timeout => panic!(
                "wait timed out after {timeout:?}\nexpected: {description}\nobserved: {observed:?}"
            ),
            Err(_) => thread::sleep(POLL_INTERVAL),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    #[should_panic(expected = "expected: the status is 200\nobserved: 503")]
    fn timeout_reports_expected_and_observed_state() {
        retry_with_timeout(Duration::ZERO, "the status is 200", || Err::<(), _>(503));
    }
}
