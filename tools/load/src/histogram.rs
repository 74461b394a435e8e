//! A histogram of durations, and its percentiles.

use std::{fmt, time::Duration};

use hdrhistogram::Histogram;
use serde::{Deserialize, Serialize};

/// Longer durations are clamped to this: one minute.
const MAX_MICROSECONDS: u64 = 60_000_000;

const SIGNIFICANT_DIGITS: u8 = 3;

/// A distribution of durations, in constant memory.
pub(crate) struct DurationHistogram(Histogram<u64>);

/// Percentiles of a distribution of durations, in milliseconds.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Percentiles {
    /// The median.
    pub p50: f64,
    /// The 90th percentile.
    pub p90: f64,
    /// The 99th percentile.
    pub p99: f64,
    /// The maximum.
    pub max: f64,
}

impl Default for DurationHistogram {
    fn default() -> Self {
        let histogram = Histogram::new_with_max(MAX_MICROSECONDS, SIGNIFICANT_DIGITS);
        Self(histogram.expect("MAX_MICROSECONDS and SIGNIFICANT_DIGITS are valid bounds"))
    }
}

impl DurationHistogram {
    pub(crate) fn record(&mut self, duration: Duration) {
        self.0.saturating_record(duration.as_micros() as u64);
    }

    /// Returns `None` if nothing was recorded.
    pub(crate) fn percentiles(&self) -> Option<Percentiles> {
        let quantile_ms = |quantile| self.0.value_at_quantile(quantile) as f64 / 1000.0;
        (!self.0.is_empty()).then(|| Percentiles {
            p50: quantile_ms(0.5),
            p90: quantile_ms(0.9),
            p99: quantile_ms(0.99),
            max: quantile_ms(1.0),
        })
    }
}

impl fmt::Display for Percentiles {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { p50, p90, p99, max } = self;
        write!(f, "p50 {p50:.2}, p90 {p90:.2}, p99 {p99:.2}, max {max:.2} ms")
    }
}
