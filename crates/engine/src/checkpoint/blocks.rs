//! Blocks: ranges of consecutive classes whose Burnside sums are stored, and rechecked, together.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;

use bitvec::slice::BitSlice;
use serde::{Deserialize, Serialize};

use crate::cosets::BurnsideSums;
use crate::request::Shard;
use crate::symmetry::sym_coordinate::ClassIndex;

/// The maximum number of blocks in a shard.
const MAX_BLOCK_COUNT: usize = 256;

/// Returns the classes per block, of `class_count` in all. A count without a `shard` has one block.
pub(crate) fn compute_block_size(class_count: usize, shard: Option<Shard>) -> ClassIndex {
    let block_count = if shard.is_some() { MAX_BLOCK_COUNT } else { 1 };
    class_count.div_ceil(block_count).max(1) as ClassIndex
}

/// Returns the runs of set bits in `class_mask`, split at every multiple of `block_size`.
pub(crate) fn split_into_ranges(
    class_mask: &BitSlice,
    block_size: ClassIndex,
) -> Vec<Range<ClassIndex>> {
    let mut ranges = Vec::new();
    for (block_index, block_mask) in class_mask.chunks(block_size as usize).enumerate() {
        let first_class = block_index as ClassIndex * block_size;
        let mut end = 0;
        while let Some(gap) = block_mask[end..].first_one() {
            let start = end + gap;
            end = start + block_mask[start..].leading_ones();
            ranges.push(first_class + start as ClassIndex..first_class + end as ClassIndex);
        }
    }
    ranges
}

/// The Burnside sums of one depth, by block index.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(crate) struct BlockSums(BTreeMap<u32, [u128; 3]>);

impl BlockSums {
    /// Returns the sums of a depth whose only block has `sums`.
    pub(crate) fn from_single_block(sums: BurnsideSums) -> Self {
        let mut blocks = Self::default();
        blocks.add(0, sums);
        blocks
    }

    /// Adds `sums` to the block with `block_index`.
    pub(crate) fn add(&mut self, block_index: u32, mut sums: BurnsideSums) {
        sums += self.get(block_index);
        let fields = [
            sums.position_count,
            sums.symmetric_count,
            sums.antisymmetric_count,
        ];
        self.0.insert(block_index, fields);
    }

    /// Returns the sums of the block with `block_index`, which are zero if none were added.
    pub(crate) fn get(&self, block_index: u32) -> BurnsideSums {
        let [position_count, symmetric_count, antisymmetric_count] =
            self.0.get(&block_index).copied().unwrap_or_default();
        BurnsideSums {
            position_count,
            symmetric_count,
            antisymmetric_count,
        }
    }

    /// Removes every block whose index is not in `block_indices`.
    pub(crate) fn retain(&mut self, block_indices: &BTreeSet<u32>) {
        self.0.retain(|index, _| block_indices.contains(index));
    }

    /// Iterates over the indices of the blocks in which at least one class was counted.
    pub(crate) fn iter_indices(&self) -> impl Iterator<Item = u32> {
        self.0.keys().copied()
    }

    /// Returns the sum over all blocks.
    pub(crate) fn compute_total(&self) -> BurnsideSums {
        self.iter_indices().map(|index| self.get(index)).sum()
    }
}

#[cfg(test)]
mod tests {
    use bitvec::prelude::*;

    use super::*;

    #[test]
    fn ranges_end_at_cleared_bits_and_at_block_boundaries() {
        assert_eq!(
            split_into_ranges(bits![1, 1, 0, 1, 1, 1, 0, 0, 0, 1], 4),
            [0..2, 3..4, 4..6, 9..10]
        );
    }
}
