//! An observer adapter for a count that may change its engine: it hides the rows that an earlier
//! attempt has reported, and cancels an attempt at its deadline.

use std::time::Instant;

use crate::observer::{ClassSink, Observer, Progress};
use crate::row::Row;

/// Observes one attempt at a count.
pub struct Supervisor<'a> {
    pub observer: &'a dyn Observer,
    /// The number of rows that `observer` has already received.
    pub reported_row_count: usize,
    /// The time at which the attempt is cancelled, if there is a fallback.
    pub deadline: Option<Instant>,
}

impl Observer for Supervisor<'_> {
    fn row(&self, row: &Row) {
        if row.depth as usize >= self.reported_row_count {
            self.observer.row(row);
        }
    }

    fn progress(&self, progress: Progress) {
        self.observer.progress(progress);
    }

    fn class_sink(&self) -> Option<&dyn ClassSink> {
        self.observer.class_sink()
    }

    fn should_stop(&self) -> bool {
        self.observer.should_stop()
            || self
                .deadline
                .is_some_and(|deadline| Instant::now() >= deadline)
    }
}
