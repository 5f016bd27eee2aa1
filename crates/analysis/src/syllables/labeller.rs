//! The interface of the bottleneck rule, a dynamic program over breadth-first levels.
//!
//! Each position is labelled with its first syllable. It inherits the label if all its parents have
//! the same one, and is otherwise a syllable itself.

use cubecensus_puzzle::Position;

use super::census::RecurrenceTerm;
use crate::error::Error;

/// Some positions of one level. Up to symmetry, the batches of a level cover it.
pub(super) struct LabelledBatch<'a> {
    pub depth: u32,
    pub position_count: usize,
    /// Returns the position at an index of the batch.
    pub get_position: &'a dyn Fn(usize) -> Position,
    /// Returns the length of the first syllable of the position at an index of the batch.
    pub get_first_length: &'a dyn Fn(usize) -> u32,
}

/// A callback for the labelled positions, which is called on any thread.
#[derive(Clone, Copy)]
pub(super) struct BatchVisitor<'a> {
    /// Levels before this depth are not visited.
    pub min_depth: u32,
    pub visit: &'a (dyn Fn(&LabelledBatch<'_>) -> Result<(), Error> + Sync),
}

/// What a [`Labeller`] needs for one level.
#[derive(Clone, Copy)]
pub(super) struct LevelTask<'a> {
    /// Whether no level follows, so that the labels need not be stored.
    pub is_last: bool,
    pub visitor: Option<BatchVisitor<'a>>,
    /// Receives about how many more positions, rotated copies included, have been finished.
    pub report_positions: &'a (dyn Fn(f64) + Sync),
}

/// A breadth-first search that labels its levels.
pub(super) trait Labeller {
    /// Builds and labels the next level as `task` specifies, and returns its non-zero terms, sorted
    /// by length. In a free frame each rotated copy counts.
    fn label_next_level(&mut self, task: LevelTask<'_>) -> Result<Vec<RecurrenceTerm>, Error>;
}
