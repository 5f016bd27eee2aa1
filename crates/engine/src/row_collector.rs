//! Collection of a run's rows: the next depth to count, the end of the space, and the sum check.

use cubecensus_puzzle::Space;
use num_bigint::BigUint;

use crate::error::{CheckError, Error};
use crate::growth::is_exhausted;
use crate::observer::Observer;
use crate::progress::ProgressTracker;
use crate::row::{Ending, Row, find_max_depth};

/// Receives an engine's rows, checks them and forwards them to the observer.
pub struct RowCollector<'a> {
    /// Reports the progress of the next row.
    pub progress: ProgressTracker<'a>,
    space: &'a Space,
    last_depth: Option<u32>,
    observer: &'a dyn Observer,
    rows: Vec<Row>,
    /// The number of `rows` that the observer has received. The others are empty, and belong to
    /// the census only if a position follows them.
    reported_row_count: usize,
    position_count: BigUint,
    is_complete: bool,
}

impl<'a> RowCollector<'a> {
    /// Creates a collector for the rows of `space` up to `last_depth`, or for all if that is
    /// `None`.
    ///
    /// `work_fractions` and `observer` are as for [`ProgressTracker::new`].
    pub fn new(
        space: &'a Space,
        last_depth: Option<u32>,
        work_fractions: &'a [f64],
        observer: &'a dyn Observer,
    ) -> Self {
        Self {
            progress: ProgressTracker::new(work_fractions, observer),
            space,
            last_depth,
            observer,
            rows: Vec::new(),
            reported_row_count: 0,
            position_count: BigUint::ZERO,
            is_complete: false,
        }
    }

    /// Returns the depth to count next, or `None` if the census is finished.
    pub fn next_depth(&self) -> Option<u32> {
        let depth = self.rows.len() as u32;
        (!self.is_complete && self.last_depth.is_none_or(|last| depth <= last)).then_some(depth)
    }

    /// Returns the last depth that was requested, or `None` for the whole space.
    pub fn last_depth(&self) -> Option<u32> {
        self.last_depth
    }

    /// Returns whether the rows so far are the whole space.
    pub fn is_complete(&self) -> bool {
        self.is_complete
    }

    /// Returns the last depth so far that has positions.
    pub fn max_depth(&self) -> u32 {
        find_max_depth(&self.rows)
    }

    /// Returns the rows that the observer has received.
    pub fn rows(&self) -> &[Row] {
        &self.rows[..self.reported_row_count]
    }

    /// Records `row`, whose depth is [`Self::next_depth`].
    ///
    /// # Errors
    ///
    /// The rows sum to more than the size of the space, or end with less.
    pub fn record_row(&mut self, row: Row) -> Result<(), Error> {
        self.position_count += row.positions;
        self.progress.finish_row(row.positions as f64);
        self.rows.push(row);
        // Any number of a subset's rows can be empty.
        let is_last = row.positions == 0
            && self.space.subset().is_none()
            && is_exhausted(
                self.space.max_move_cost(),
                self.rows.len() as u32,
                |depth| depth as usize >= self.reported_row_count,
            );
        if let Some(size) = self.space.size()
            && (self.position_count > *size || (is_last && self.position_count < *size))
        {
            return Err(CheckError::RowSum {
                depth: row.depth,
                total: self.position_count.clone(),
                size: size.clone(),
            }
            .into());
        }
        self.is_complete = is_last || self.space.size() == Some(&self.position_count);
        if row.positions != 0 || (self.next_depth().is_none() && !self.is_complete) {
            for row in &self.rows[self.reported_row_count..] {
                self.observer.row(row);
            }
            self.reported_row_count = self.rows.len();
        }
        Ok(())
    }

    /// Returns the rows, and the ending of a run that was not stopped.
    pub fn finish(mut self) -> (Vec<Row>, Ending) {
        self.rows.truncate(self.reported_row_count);
        let ending = if self.is_complete {
            Ending::Complete
        } else {
            Ending::DepthReached
        };
        (self.rows, ending)
    }
}

#[cfg(test)]
mod tests {
    use std::assert_matches;

    use cubecensus_puzzle::{Puzzle, SpaceOptions};

    use super::*;
    use crate::observer::NullObserver;

    /// Records rows of `sizes` for a space of 4 positions.
    fn collect_rows(sizes: &[u128]) -> Result<Ending, Error> {
        let options = SpaceOptions {
            moves: Some("U".into()),
            ..SpaceOptions::default()
        };
        let space = Puzzle::cube(3).unwrap().space(&options).unwrap();
        let mut collector = RowCollector::new(&space, None, &[], &NullObserver);
        for (depth, &positions) in (0..).zip(sizes) {
            collector.record_row(Row {
                depth,
                positions,
                classes_sym: None,
                classes_sym_inv: None,
            })?;
        }
        Ok(collector.finish().1)
    }

    #[test]
    fn rows_must_sum_to_the_size_of_the_space() {
        assert_eq!(collect_rows(&[1, 2, 1]).unwrap(), Ending::Complete);
        for sizes in [[1, 2, 2], [1, 2, 0]] {
            assert_matches!(
                collect_rows(&sizes),
                Err(Error::CheckFailed(CheckError::RowSum { depth: 2, .. }))
            );
        }
    }
}
