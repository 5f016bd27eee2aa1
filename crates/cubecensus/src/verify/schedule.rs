//! Max-min fair allocation of a time budget (progressive filling), and a deadline observer.

use std::time::Instant;

use cubecensus_engine::{Observer, Progress, Row};

/// Estimates are approximate, so a table is cancelled only at this multiple of its allocation.
const OVERRUN_FACTOR: f64 = 2.0;
/// The minimum timeout of a table, even after the budget is spent.
const MIN_TIMEOUT_SECONDS: f64 = 1.0;

/// The time for one table.
pub struct TimeAllocation {
    /// The maximum estimated time of the table's plan.
    pub planned_seconds: f64,
    /// The time after which the count is cancelled.
    pub timeout_seconds: f64,
}

/// Allocates part of `remaining_seconds` to the first of the tables whose estimated times are
/// `ascending_seconds`.
pub fn allocate_time(ascending_seconds: &[f64], remaining_seconds: f64) -> TimeAllocation {
    let remaining_seconds = remaining_seconds.max(0.0);
    let planned_seconds =
        compute_fair_limit(ascending_seconds, remaining_seconds).min(remaining_seconds);
    TimeAllocation {
        planned_seconds,
        timeout_seconds: (planned_seconds * OVERRUN_FACTOR)
            .min(remaining_seconds)
            .max(MIN_TIMEOUT_SECONDS),
    }
}

/// Returns the largest limit per table with which `ascending_seconds` sum to `budget_seconds` or less.
fn compute_fair_limit(ascending_seconds: &[f64], mut budget_seconds: f64) -> f64 {
    for (index, &seconds) in ascending_seconds.iter().enumerate() {
        let limit = budget_seconds / (ascending_seconds.len() - index) as f64;
        if seconds > limit {
            return limit;
        }
        budget_seconds -= seconds;
    }
    f64::INFINITY
}

/// Forwards to another observer, and cancels the count after a timeout.
pub struct TimeoutObserver<'a> {
    inner: &'a dyn Observer,
    start_time: Instant,
    timeout_seconds: f64,
}

impl<'a> TimeoutObserver<'a> {
    /// Wraps `inner`, with a timeout of `timeout_seconds` from now.
    pub fn start(inner: &'a dyn Observer, timeout_seconds: f64) -> Self {
        Self {
            inner,
            start_time: Instant::now(),
            timeout_seconds,
        }
    }

    /// Returns whether the timeout has passed.
    pub fn is_expired(&self) -> bool {
        self.start_time.elapsed().as_secs_f64() > self.timeout_seconds
    }
}

impl Observer for TimeoutObserver<'_> {
    fn row(&self, row: &Row) {
        self.inner.row(row);
    }

    fn progress(&self, progress: Progress) {
        self.inner.progress(progress);
    }

    fn should_stop(&self) -> bool {
        self.inner.should_stop() || self.is_expired()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn time_unused_by_short_counts_goes_to_long_counts() {
        let allocation = allocate_time(&[1.0, 3.0, 100.0, f64::INFINITY], 60.0);
        assert_eq!(allocation.planned_seconds, 28.0);
        assert_eq!(allocation.timeout_seconds, 56.0);
        assert_eq!(allocate_time(&[1.0, 50.0], 60.0).planned_seconds, 60.0);
    }

    #[test]
    fn a_spent_budget_leaves_the_minimum_timeout() {
        let allocation = allocate_time(&[1.0], -5.0);
        assert_eq!(allocation.planned_seconds, 0.0);
        assert_eq!(allocation.timeout_seconds, MIN_TIMEOUT_SECONDS);
    }
}
