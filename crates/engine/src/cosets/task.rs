//! The requests to the coset scheduler, and its results.

use std::ops::Range;

use super::burnside::BurnsideSums;
use crate::kernels::HashRange;
use crate::symmetry::sym_coordinate::ClassIndex;

/// How a set of classes is to be counted.
#[derive(Clone, Copy)]
pub enum CosetTask {
    /// Count every class in full. If an earlier process stopped between the passes of a class,
    /// first count the given remaining hashes of that class.
    Count(Option<(ClassIndex, HashRange)>),
    /// Time the classes as a sample of a whole count. Of a coset that takes many passes, count only
    /// the first.
    Sample {
        /// The number of cosets in the whole count.
        total_coset_count: usize,
    },
}

/// The result for a range of classes, or for one pass over one class.
pub struct RangeResult {
    /// The classes.
    pub classes: Range<ClassIndex>,
    /// For a single class that is counted in passes, the hashes that later passes will cover.
    pub remaining_hashes: Option<HashRange>,
    /// The contribution to the row, excluding earlier passes.
    pub sums: BurnsideSums,
    /// The number of candidate keys, including duplicates.
    pub key_count: u64,
    /// The time taken, summed over the threads.
    pub core_seconds: f64,
    /// In a sample, the part of `core_seconds` that was spent in page faults.
    pub page_fault_seconds: f64,
    /// Which algorithms were used.
    pub pass_counts: PassCounts,
}

/// The numbers of completed passes that used each of the algorithms for large cosets.
#[derive(Clone, Copy, Debug, Default)]
pub struct PassCounts {
    /// Passes whose keys were radix partitioned.
    pub partitioned: usize,
    /// Passes that several threads shared.
    pub parallel: usize,
    /// Passes over only some of the keys.
    pub partial: usize,
    /// Passes with ranked keys.
    pub ranked: usize,
    /// Passes in which ranked keys were compacted into bitmaps.
    pub compacted: usize,
}
