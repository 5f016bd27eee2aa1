//! The progress of one depth: a bitset of pending classes, and the sums of the finished ones.

use std::ops::Range;

use bitvec::vec::BitVec;

use super::blocks::split_into_ranges;
use super::coset_checkpoint::PartialDepth;
use crate::cosets::{CosetTask, RangeResult};
use crate::symmetry::sym_coordinate::ClassIndex;

/// The depth that is being counted. The worker threads share it behind a mutex.
pub(super) struct DepthState {
    pending_classes: BitVec,
    /// Its `unfinished_classes` are not maintained; [`Self::take_snapshot`] computes them.
    partial: PartialDepth,
    block_size: ClassIndex,
    position_count: u128,
}

impl DepthState {
    /// Starts counting the classes in `class_mask`, except those that `partial` already covers.
    pub(super) fn resume(
        mut class_mask: BitVec,
        partial: PartialDepth,
        block_size: ClassIndex,
    ) -> Self {
        class_mask[..partial.next_class as usize].fill(false);
        for &class in &partial.unfinished_classes {
            class_mask.set(class as usize, true);
        }
        Self {
            pending_classes: class_mask,
            position_count: partial.blocks.compute_total().position_count,
            partial,
            block_size,
        }
    }

    /// The positions counted so far, by this process and earlier ones.
    pub(super) fn position_count(&self) -> u128 {
        self.position_count
    }

    /// Returns the pending classes as ranges, and the task that also finishes the class in
    /// progress.
    pub(super) fn list_work(&self) -> (Vec<Range<ClassIndex>>, CosetTask) {
        let mut unstarted_classes = self.pending_classes.clone();
        if let Some((class, _)) = self.partial.in_progress {
            unstarted_classes.set(class as usize, false);
        }
        let ranges = split_into_ranges(&unstarted_classes, self.block_size);
        (ranges, CosetTask::Count(self.partial.in_progress))
    }

    /// Adds `result`, which covers a range of classes or one pass over a single class.
    pub(super) fn add_result(&mut self, result: &RangeResult) {
        let Range { start, end } = result.classes;
        // All threads work on a class that takes several passes, so no other result can intervene.
        self.partial.in_progress = result.remaining_hashes.map(|hashes| (start, hashes));
        if result.remaining_hashes.is_none() {
            self.pending_classes[start as usize..end as usize].fill(false);
            self.partial.next_class = self.partial.next_class.max(end);
        }
        self.partial
            .blocks
            .add(start / self.block_size, result.sums);
        self.position_count += result.sums.position_count;
    }

    /// Returns the progress so far, in its stored form.
    pub(super) fn take_snapshot(&self) -> PartialDepth {
        let unfinished = self.pending_classes[..self.partial.next_class as usize].iter_ones();
        PartialDepth {
            unfinished_classes: unfinished.map(|class| class as ClassIndex).collect(),
            ..self.partial.clone()
        }
    }
}
