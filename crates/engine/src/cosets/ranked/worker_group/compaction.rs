//! Frees pages of the key pool while a coset is generated.
//!
//! If the keys exceed the pool, each partition that is larger than its bitmap is *compacted* into
//! one, and generation continues. Only if that frees too little are some partitions left for another
//! pass, which generates the keys again.

use std::ops::Range;
use std::sync::Mutex;

use itertools::Itertools;

use super::{Pass, WorkerGroup, run_workers};
use crate::cosets::burnside::BurnsideSums;
use crate::cosets::ranked::limits::MIN_FREE_POOL_DIVISOR;
use crate::cosets::ranked::partition_counter::PartitionCounter;
use crate::cosets::ranked::partitions::PartitionView;
use crate::error::Error;

/// The keys of one partition that have been compacted.
#[derive(Default)]
pub(super) struct CompactedKeys<'p> {
    pub bitmap_pages: Vec<&'p mut [u32]>,
    pub sums: BurnsideSums,
}

impl<'p> WorkerGroup<'_, 'p> {
    /// Frees a part of the key pool, by compacting partitions of `pass` and then by dropping some.
    pub(super) fn free_pages(&mut self, pass: &mut Pass<'_, 'p>) -> Result<(), Error> {
        let pool = self.shared.key_pool;
        self.compact_partitions(pass)?;
        loop {
            self.key_writers
                .iter_mut()
                .for_each(|writer| writer.release_spare_pages(0));
            if pool.count_free_pages() > pool.page_count / MIN_FREE_POOL_DIVISOR {
                return Ok(());
            }
            let partitions = pass.selection.partitions.clone();
            if partitions.len() == 1 {
                return Err(Error::out_of_memory());
            }
            let end = partitions.end - partitions.len().div_ceil(MIN_FREE_POOL_DIVISOR);
            self.discard_partitions(pass, end..partitions.end);
            pass.selection.partitions.end = end;
            for multiplier in &mut self.multipliers {
                multiplier.restrict_partitions(&pass.selection.partitions);
            }
        }
    }

    /// Removes the listed and the compacted keys of `partitions` from `pass`.
    pub(super) fn discard_partitions(&mut self, pass: &mut Pass<'_, 'p>, partitions: Range<usize>) {
        for writer in &mut self.key_writers {
            writer.clear_partitions(partitions.clone());
        }
        for keys in pass.compacted.get_mut(partitions).into_iter().flatten() {
            self.shared
                .key_pool
                .release_pages(std::mem::take(keys).bitmap_pages);
        }
    }

    /// Moves into its bitmap the keys of each partition of `pass` that has one or is larger.
    fn compact_partitions(&mut self, pass: &mut Pass<'_, 'p>) -> Result<(), Error> {
        let shared = self.shared;
        let index = &shared.table.index;
        let bitmap_page_count =
            (index.bitmap_bytes() / size_of::<u32>()).div_ceil(shared.key_pool.page_len);
        pass.compacted
            .resize_with(1 << pass.selection.partition_bits, CompactedKeys::default);
        let mut tasks = Vec::new();
        for (partition, compacted) in pass.compacted.iter_mut().enumerate() {
            let writers = &mut self.key_writers;
            let page_count: usize = writers
                .iter()
                .map(|writer| writer.view_partition(partition).list.page_count())
                .sum();
            if page_count + compacted.bitmap_pages.len() > bitmap_page_count {
                let parts = writers
                    .iter_mut()
                    .map(|writer| writer.take_partition(partition));
                tasks.push((partition, compacted, parts.collect_vec()));
            }
        }
        let tasks = Mutex::new(tasks);
        let take_task = || tasks.lock().expect("no thread panics with the lock").pop();
        let (coset, partition_bits) = (pass.coset, pass.selection.partition_bits);
        run_workers(self.key_sets.iter_mut(), |sets| {
            let mut counter =
                PartitionCounter::new(shared.engine, index, coset, partition_bits, sets);
            while let Some((partition, compacted, mut parts)) = take_task() {
                let views = parts
                    .iter()
                    .map(|(list, buffered)| PartitionView { list, buffered });
                compacted.sums += counter.sum_new_keys(
                    partition,
                    &views.collect_vec(),
                    Some(&compacted.bitmap_pages),
                );
                for (list, _) in &mut parts {
                    list.drain_pages(&mut compacted.bitmap_pages);
                }
                shared
                    .key_pool
                    .release_pages(compacted.bitmap_pages.drain(bitmap_page_count..));
                counter.sets.save_bitmap(&mut compacted.bitmap_pages);
                shared.observer.check_cancelled()?;
            }
            Ok(())
        })?;
        Ok(())
    }
}
