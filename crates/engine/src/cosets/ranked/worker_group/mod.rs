//! Counts one coset on a group of one or more threads, in phases that alternate: writing suffix
//! records, multiplying them into partitions of keys, and counting the partitions.

mod compaction;

use std::sync::atomic::{AtomicUsize, Ordering};

use itertools::Itertools;
use rayon::prelude::*;

use self::compaction::CompactedKeys;
use super::limits::RankedLimits;
use super::multiplier::{KeySelection, MultiplyOutcome, RecordMultiplier};
use super::pages::PagePool;
use super::partition_counter::{KeySets, PartitionCounter};
use super::partitions::{PartitionView, PartitionWriter};
use super::record::SuffixRecord;
use super::table::RankedTable;
use super::walker::SuffixWalker;
use crate::cosets::burnside::BurnsideSums;
use crate::cosets::coset::Coset;
use crate::cosets::engine::CosetEngine;
use crate::cosets::task::PassCounts;
use crate::error::Error;
use crate::observer::Observer;

/// The minimum number of subtrees for each thread that shares a coset's suffixes.
const ROOTS_PER_WORKER: usize = 64;

/// What all groups share while they count one depth.
pub(super) struct SharedState<'w, 'p> {
    pub engine: &'w CosetEngine<'w>,
    pub table: &'w RankedTable,
    pub limits: RankedLimits,
    pub observer: &'w dyn Observer,
    pub key_pool: &'w PagePool<'p, u32>,
    pub record_pool: &'w PagePool<'p, SuffixRecord>,
}

/// The result of counting some cosets.
#[derive(Default)]
pub(super) struct RangeSums {
    pub sums: BurnsideSums,
    pub key_count: u64,
    pub pass_counts: PassCounts,
}

/// One pass over a coset.
struct Pass<'c, 'p> {
    coset: Coset<'c>,
    selection: KeySelection,
    /// The number of keys for each thread after which the pass is abandoned, if there is a limit.
    /// A pass with a limit is also abandoned if no page is free.
    max_key_count: Option<usize>,
    /// For each partition, its compacted keys; empty before the first compaction.
    compacted: Vec<CompactedKeys<'p>>,
}

/// The states of a group's threads, as one list for each kind, so that a phase can share some kinds.
pub(super) struct WorkerGroup<'w, 'p> {
    shared: &'w SharedState<'w, 'p>,
    walkers: Vec<SuffixWalker<'w>>,
    record_writers: Vec<PartitionWriter<'w, 'p, SuffixRecord>>,
    multipliers: Vec<RecordMultiplier<'w>>,
    key_writers: Vec<PartitionWriter<'w, 'p, u32>>,
    key_sets: Vec<KeySets>,
}

impl<'w, 'p> WorkerGroup<'w, 'p> {
    /// Creates a group of `worker_count` threads that work on `shared`.
    pub fn new(shared: &'w SharedState<'w, 'p>, worker_count: usize) -> Result<Self, Error> {
        let (engine, table) = (shared.engine, shared.table);
        let writer_count = shared.limits.worker_count;
        let workers = || 0..worker_count;
        Ok(Self {
            shared,
            walkers: workers()
                .map(|_| SuffixWalker::new(engine, table))
                .collect(),
            record_writers: workers()
                .map(|_| PartitionWriter::new(shared.record_pool, writer_count))
                .try_collect()?,
            multipliers: workers()
                .map(|_| RecordMultiplier::new(table, engine.table.simd_token()))
                .collect(),
            key_writers: workers()
                .map(|_| PartitionWriter::new(shared.key_pool, writer_count))
                .try_collect()?,
            key_sets: workers()
                .map(|_| KeySets::new(&table.index))
                .try_collect()?,
        })
    }

    /// Returns the number of threads.
    pub fn worker_count(&self) -> usize {
        self.walkers.len()
    }

    /// Returns the seconds spent in page faults since the last call.
    pub fn take_page_fault_seconds(&mut self) -> f64 {
        let writers = self.key_writers.iter_mut().zip(&mut self.record_writers);
        writers
            .map(|(keys, records)| {
                keys.take_page_fault_seconds() + records.take_page_fault_seconds()
            })
            .sum()
    }

    /// Adds `coset` to `totals`. If `max_key_count` is given and the coset exceeds it or the free
    /// pages, returns `false` and adds nothing.
    pub fn count_coset(
        &mut self,
        coset: Coset<'_>,
        max_key_count: Option<usize>,
        totals: &mut RangeSums,
    ) -> Result<bool, Error> {
        let limits = &self.shared.limits;
        let flip_bit_count = self.shared.table.index.flip_bit_count();
        let create_pass = |partition_bits, partitions, max_key_count| Pass {
            coset,
            selection: KeySelection {
                partition_bits,
                partitions,
            },
            max_key_count,
            compacted: Vec::new(),
        };
        if limits.partition_bits < flip_bit_count {
            let max_count = (limits.max_hashed_keys << limits.partition_bits)
                .min(max_key_count.unwrap_or(usize::MAX));
            let mut pass = create_pass(
                limits.partition_bits,
                0..1 << limits.partition_bits,
                Some(max_count),
            );
            if self.run_pass(&mut pass, totals)? {
                return Ok(true);
            }
        }
        let partition_count = 1 << flip_bit_count;
        let mut partitions = 0..partition_count;
        while !partitions.is_empty() {
            let mut pass = create_pass(flip_bit_count, partitions, max_key_count);
            if !self.run_pass(&mut pass, totals)? {
                return Ok(false);
            }
            let finished = pass.selection.partitions;
            partitions = finished.end..partition_count.min(finished.end + finished.len());
        }
        Ok(true)
    }

    /// Adds the partitions of `pass` to `totals`, of which it may drop the last ones. Returns `false`
    /// and adds nothing if the pass exceeds its limit.
    fn run_pass(&mut self, pass: &mut Pass<'_, 'p>, totals: &mut RangeSums) -> Result<bool, Error> {
        let Coset { depth, class, .. } = pass.coset;
        let partition_count = 1 << pass.selection.partition_bits;
        let is_streaming = self.shared.limits.is_streaming || pass.max_key_count.is_none();
        for (writer, multiplier) in self.key_writers.iter_mut().zip(&mut self.multipliers) {
            writer.reset(partition_count, is_streaming);
            multiplier.reset();
        }
        let known_depths = (self.shared.engine.table).class_depths(class, depth - 1);
        let is_complete = self.generate_keys(pass, known_depths)? && {
            self.key_writers
                .iter_mut()
                .for_each(PartitionWriter::begin_candidates);
            self.generate_keys(pass, depth..=depth)? && self.fits_key_sets(pass)
        };
        if is_complete {
            totals.sums += self.count_partitions(pass)?;
            totals.key_count += self
                .multipliers
                .iter()
                .map(|multiplier| multiplier.key_count as u64)
                .sum::<u64>();
            totals.pass_counts.ranked += 1;
            totals.pass_counts.parallel += usize::from(self.worker_count() > 1);
            totals.pass_counts.partial +=
                usize::from(pass.selection.partitions.len() < partition_count);
            totals.pass_counts.compacted += usize::from(
                pass.compacted
                    .iter()
                    .any(|keys| !keys.bitmap_pages.is_empty()),
            );
        }
        self.discard_partitions(pass, 0..partition_count);
        Ok(is_complete)
    }

    /// Returns whether every partition of `pass` can be counted in a thread's memory.
    fn fits_key_sets(&self, pass: &Pass<'_, 'p>) -> bool {
        pass.selection.partition_bits == self.shared.table.index.flip_bit_count()
            || pass.selection.partitions.clone().all(|partition| {
                self.count_listed_keys(partition) <= self.shared.limits.max_hashed_keys
            })
    }

    /// Returns the number of keys in `partition` that are not compacted.
    fn count_listed_keys(&self, partition: usize) -> usize {
        let views = self
            .key_writers
            .iter()
            .map(|writer| writer.view_partition(partition));
        views.map(PartitionView::len).sum()
    }

    /// Adds to the partitions of `pass` the keys of its coset at each of `depths`. Returns `false`
    /// if the pass exceeds its limit.
    fn generate_keys(
        &mut self,
        pass: &mut Pass<'_, 'p>,
        depths: impl Iterator<Item = u32>,
    ) -> Result<bool, Error> {
        let shared = self.shared;
        let worker_count = self.worker_count();
        let roots = self.walkers[0].list_roots(
            pass.coset.class,
            depths,
            (worker_count - 1) * ROOTS_PER_WORKER,
        );
        let next_root = AtomicUsize::new(0);
        let take_root = || {
            roots
                .get(next_root.fetch_add(1, Ordering::Relaxed))
                .copied()
        };
        let partition_count = shared.limits.count_record_partitions(worker_count);
        let class_bits = (shared.table.last_level().len().div_ceil(partition_count))
            .next_power_of_two()
            .ilog2();
        self.walkers
            .iter_mut()
            .for_each(|walker| walker.reset(class_bits));
        let mut is_finished = roots.is_empty();
        while !is_finished {
            let workers = self.walkers.iter_mut().zip(&mut self.record_writers);
            let results = run_workers(workers, |(walker, writer)| {
                writer.reset(partition_count, shared.limits.is_streaming);
                walker.write_records(take_root, writer, shared.observer)
            })?;
            is_finished = results.into_iter().all(|is_finished| is_finished);
            let is_within_limit = self.multiply_records(pass, partition_count, class_bits)?;
            for writer in &mut self.record_writers {
                writer.clear_partitions(0..partition_count);
            }
            if !is_within_limit {
                return Ok(false);
            }
        }
        Ok(true)
    }

    /// Adds to `pass` the products of the `partition_count` partitions of records, in each of which
    /// classes differ in `class_bits` bits. Returns `false` if the pass exceeds its limit.
    fn multiply_records(
        &mut self,
        pass: &mut Pass<'_, 'p>,
        partition_count: usize,
        class_bits: u32,
    ) -> Result<bool, Error> {
        let observer = self.shared.observer;
        let next_partition = AtomicUsize::new(0);
        let max_key_count = pass.max_key_count.unwrap_or(usize::MAX);
        loop {
            let record_writers = &self.record_writers[..];
            let load_next = |multiplier: &mut RecordMultiplier<'_>| {
                let partition = next_partition.fetch_add(1, Ordering::Relaxed);
                if partition < partition_count {
                    let views = record_writers
                        .iter()
                        .map(|writer| writer.view_partition(partition));
                    multiplier.load_records(views, class_bits);
                }
                partition < partition_count
            };
            let selection = &pass.selection;
            let workers = self.multipliers.iter_mut().zip(&mut self.key_writers);
            let outcomes = run_workers(workers, |(multiplier, writer)| {
                multiplier.write_keys(load_next, selection, max_key_count, writer, observer)
            })?;
            match outcomes.into_iter().max() {
                Some(MultiplyOutcome::Finished) => return Ok(true),
                Some(MultiplyOutcome::OutOfPages) if pass.max_key_count.is_none() => {
                    self.free_pages(pass)?
                }
                _ => return Ok(false),
            }
        }
    }

    /// Returns the sums of all partitions of `pass`.
    fn count_partitions(&mut self, pass: &Pass<'_, 'p>) -> Result<BurnsideSums, Error> {
        let shared = self.shared;
        let KeySelection {
            partition_bits,
            partitions,
        } = &pass.selection;
        let next_partition = AtomicUsize::new(partitions.start);
        let key_writers = &self.key_writers[..];
        let sums = run_workers(self.key_sets.iter_mut(), |sets| {
            let mut counter = PartitionCounter::new(
                shared.engine,
                &shared.table.index,
                pass.coset,
                *partition_bits,
                sets,
            );
            let mut sums = BurnsideSums::default();
            let mut views = Vec::new();
            while let partition = next_partition.fetch_add(1, Ordering::Relaxed)
                && partition < partitions.end
            {
                views.clear();
                views.extend(
                    key_writers
                        .iter()
                        .map(|writer| writer.view_partition(partition)),
                );
                let bitmap_pages = pass
                    .compacted
                    .get(partition)
                    .map_or(&[][..], |keys| &keys.bitmap_pages);
                sums += counter.count_partition(partition, &views, bitmap_pages);
                shared.observer.check_cancelled()?;
            }
            Ok(sums)
        })?;
        let compacted_sums = pass.compacted.iter().map(|keys| keys.sums);
        Ok(sums.into_iter().chain(compacted_sums).sum())
    }
}

/// Calls `work` with each of `workers` in parallel, or on this thread if there is only one.
fn run_workers<W: Send, T: Send>(
    workers: impl ExactSizeIterator<Item = W>,
    work: impl Fn(W) -> Result<T, Error> + Sync,
) -> Result<Vec<T>, Error> {
    if workers.len() == 1 {
        return workers.map(work).collect();
    }
    workers
        .collect_vec()
        .into_par_iter()
        .with_max_len(1)
        .map(&work)
        .collect()
}
