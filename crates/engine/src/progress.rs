//! Progress reporting: linear interpolation in the plan's cumulative work fractions.

use std::borrow::Cow;

use crate::growth::predict_next_level;
use crate::observer::{Observer, Progress};

/// The maximum fraction of a row that is reported before the row is finished.
const MAX_ROW_FRACTION: f64 = 0.99;

/// Converts the number of positions found so far into a fraction of the run.
pub struct ProgressTracker<'a> {
    work_fractions: Cow<'a, [f64]>,
    observer: &'a dyn Observer,
    /// The depth of the next row.
    depth: u32,
    /// The sizes of the last two finished rows.
    last_row_sizes: [f64; 2],
    finished_position_count: f64,
    /// The work of earlier processes. It is excluded, so that rates and the time left are right.
    resumed_fraction: f64,
    resumed_position_count: f64,
}

impl<'a> ProgressTracker<'a> {
    /// Creates a tracker that reports to `observer`.
    ///
    /// `work_fractions[n]` is the expected fraction of the work that is done after `n` rows.
    pub fn new(work_fractions: &'a [f64], observer: &'a dyn Observer) -> Self {
        Self {
            work_fractions: work_fractions.into(),
            observer,
            depth: 0,
            last_row_sizes: [1.0; 2],
            finished_position_count: 0.0,
            resumed_fraction: 0.0,
            resumed_position_count: 0.0,
        }
    }

    /// Replaces the plan's expectation by `work_fractions`, which exclude resumed work.
    pub fn set_work_fractions(&mut self, work_fractions: Vec<f64>) {
        self.work_fractions = work_fractions.into();
    }

    /// Advances past a row of `position_count` positions.
    pub fn finish_row(&mut self, position_count: f64) {
        self.depth += 1;
        self.last_row_sizes = [self.last_row_sizes[1], position_count];
        self.finished_position_count += position_count;
    }

    /// Records that a checkpoint holds `position_count` positions of the next row, which are all
    /// of the row if `is_whole_row`.
    pub fn record_resumed_work(&mut self, position_count: f64, is_whole_row: bool) {
        let row_fraction = if is_whole_row {
            1.0
        } else {
            self.estimate_row_fraction(position_count)
        };
        self.resumed_fraction += self.interpolate_work(row_fraction) - self.interpolate_work(0.0);
        self.resumed_position_count += position_count;
    }

    /// Reports that about `position_count` positions of the next row are counted.
    pub fn report_positions(&self, position_count: f64) {
        self.report_fraction(self.estimate_row_fraction(position_count), position_count);
    }

    /// Reports that `row_fraction` of the next row's work has found `position_count` positions.
    pub fn report_fraction(&self, row_fraction: f64, position_count: f64) {
        self.observer.progress(Progress {
            depth: self.depth,
            fraction: self.estimate_process_fraction(row_fraction),
            positions: self.finished_position_count + position_count - self.resumed_position_count,
        });
    }

    /// Reports that `fraction` of the statistics, which follow the last row, are done.
    pub fn report_statistics(&self, fraction: f64) {
        self.observer.progress(Progress {
            depth: self.depth.saturating_sub(1),
            fraction: self.estimate_process_fraction(fraction),
            positions: 0.0,
        });
    }

    /// Returns the fraction of this process's work that is done at `row_fraction` of the next row.
    fn estimate_process_fraction(&self, row_fraction: f64) -> f64 {
        let done = self.interpolate_work(row_fraction) - self.resumed_fraction;
        let total = (1.0 - self.resumed_fraction).max(f64::MIN_POSITIVE);
        (done / total).clamp(0.0, 1.0)
    }

    /// Returns `position_count` as a fraction of the predicted size of the next row.
    fn estimate_row_fraction(&self, position_count: f64) -> f64 {
        let expected_count = predict_next_level(&self.last_row_sizes, 1).max(1.0);
        (position_count / expected_count).min(MAX_ROW_FRACTION)
    }

    /// Returns the fraction of the run that is done at `row_fraction` of the next row.
    fn interpolate_work(&self, row_fraction: f64) -> f64 {
        let after_rows = |count: usize| self.work_fractions.get(count).copied().unwrap_or(1.0);
        let start = after_rows(self.depth as usize);
        let end = after_rows(self.depth as usize + 1);
        start + row_fraction * (end - start)
    }
}
