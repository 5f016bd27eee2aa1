//! Assignment of the classes of one depth to shards, by longest-processing-time-first scheduling
//! with a binary heap of shard loads.
//!
//! The assignment is part of the stored format: shards of different releases must agree on it.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use bitvec::vec::BitVec;

use crate::cosets::{CosetEngine, CosetSizeEstimator, sort_largest_first};
use crate::error::Error;

/// For each class, the index of the shard that counts it at one depth.
pub(crate) struct ShardAssignment {
    /// A class that no shard counts has the number of shards as its index.
    shard_indices: Vec<u32>,
}

impl ShardAssignment {
    /// Assigns the classes of `engine` at `depth` to `shard_count` shards.
    ///
    /// In order of decreasing size according to `estimator`, each class goes to the shard with the
    /// smallest load. Fails if the estimates exceed the memory budget.
    pub(crate) fn new(
        engine: &CosetEngine<'_>,
        estimator: &mut CosetSizeEstimator,
        depth: u32,
        shard_count: u32,
    ) -> Result<Self, Error> {
        let mut class_sizes = estimator.estimate_sizes(engine, depth)?;
        sort_largest_first(&mut class_sizes);
        let mut shard_indices = vec![shard_count; engine.table().sym_coordinates().class_count()];
        // Loads are kept as bit patterns, which are ordered like the non-negative floats.
        let mut loads: BinaryHeap<_> = (0..shard_count)
            .take(class_sizes.len())
            .map(|shard_index| Reverse((0, shard_index)))
            .collect();
        for (class, size) in class_sizes {
            let Reverse((load_bits, shard_index)) =
                &mut *loads.peek_mut().expect("shard_count is positive");
            *load_bits = (f64::from_bits(*load_bits) + size).to_bits();
            shard_indices[class as usize] = *shard_index;
        }
        Ok(Self { shard_indices })
    }

    /// Returns a bit for each class, which is set if the shard with `shard_index` counts it.
    pub(crate) fn build_class_mask(&self, shard_index: u32) -> BitVec {
        let is_assigned = |&index: &u32| index == shard_index;
        self.shard_indices.iter().map(is_assigned).collect()
    }
}
