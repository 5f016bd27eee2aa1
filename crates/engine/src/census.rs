//! The result of a count.

use std::time::Duration;

use crate::antipodes::Antipodes;
use crate::plan::Plan;
use crate::row::{Ending, Row, find_max_depth};
use crate::statistics::RowStatistics;

/// The rows of a count, and how they were obtained.
#[derive(Clone, Debug)]
pub struct Census {
    /// One row per depth, from 0.
    pub rows: Vec<Row>,
    /// Why there are no more rows.
    pub ending: Ending,
    /// Positions of the last non-empty row, each as a goal and a shortest word.
    pub antipodes: Antipodes,
    /// The requested statistics of each row. Empty if none were requested, or if the run stopped
    /// before those that examine positions were finished.
    pub statistics: Vec<RowStatistics>,
    /// The plan that was run.
    pub plan: Plan,
    /// The wall time of the run.
    pub elapsed: Duration,
}

impl Census {
    /// Returns the last depth that has positions. Where moves cost more than 1, later rows may be empty.
    pub fn max_depth(&self) -> u32 {
        find_max_depth(&self.rows)
    }

    /// Returns the mean distance of all positions, if the table is complete.
    pub fn mean(&self) -> Option<f64> {
        (self.ending == Ending::Complete).then(|| Row::compute_mean_depth(&self.rows))
    }
}
