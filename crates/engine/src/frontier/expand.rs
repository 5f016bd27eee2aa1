//! One step of the breadth-first search: selects the classes of the next level, divides the memory,
//! and builds the buckets from a shared work queue.
//!
//! The time and memory of a step are proportional to the levels that it reads, and do not depend on
//! the number of earlier levels or of classes.

use std::ops::Range;
use std::sync::Mutex;
use std::sync::atomic::AtomicBool;

use super::arena::Arena;
use super::builder::{BucketBuilder, BuildSummary, LevelBuildState, bytes_per_candidate};
use super::extents::{ExtentTable, MAX_LEVEL_BYTES, ZeroedArray};
use super::passes::build_in_passes;
use super::store::{LevelIndex, NewLevel, allocate_entries};
use super::table::FrontierTable;
use super::visited::VisitedEntries;
use crate::error::Error;
use crate::kernels::{KeyColumns, ProductBatch};
use crate::observer::Observer;
use crate::symmetry::sym_coordinate::ClassIndex;
use crate::system::work_queue::WorkQueue;

/// The maximum size of a thread's slab. Threads that share a huge page both clear it.
const MAX_SLAB_BYTES: usize = 4 << 20;
/// A thread is expected to fill this many slabs, which bounds the unused part of its last one.
const SLABS_PER_THREAD: f64 = 16.0;
/// The threads' scratch buffers together take the free memory divided by this.
const SCRATCH_DIVISOR: usize = 16;
/// The scratch memory that a thread always has, as part of the fixed overhead of a run.
const MIN_SCRATCH_BYTES: usize = 1 << 20;
/// The minimum capacity of a level's entry buffer.
const MIN_CAPACITY_BYTES: usize = 512;
/// The factor by which the entry buffer grows if a level does not fit.
const CAPACITY_GROWTH_FACTOR: usize = 8;
/// Successor classes are listed if all classes outnumber the edges to them by this factor.
const MIN_CLASSES_PER_EDGE: usize = 4;

/// A callback that receives the number of entries just added to a level, on any thread.
type ProgressFn<'a> = dyn Fn(usize) + Sync + 'a;

/// The result of one attempt to build a level.
enum BuildAttempt {
    Built {
        level: NewLevel,
        scan_cost: usize,
    },
    /// The level is larger than its entry buffer, which the memory limit allows to grow.
    BufferTooSmall,
}

/// The rows of the level being built, and the work that they are expected to take.
struct LevelRows {
    /// The classes that can have candidates, if they are a small fraction of all classes.
    classes: Option<Vec<ClassIndex>>,
    row_count: usize,
    /// The sum over the generators of the entry count of the level that each leads from.
    candidate_count: usize,
}

impl FrontierTable<'_> {
    /// Builds the next level on the current thread pool, calling `report_entries` with the number
    /// of entries in each group of finished buckets. `observer` can cancel it.
    ///
    /// The sym-coordinate table must extend to that depth. After an error the table still has its
    /// earlier levels.
    pub fn expand_level(
        &mut self,
        observer: &dyn Observer,
        report_entries: &ProgressFn<'_>,
    ) -> Result<(), Error> {
        observer.check_cancelled()?;
        if self.free_bytes() == 0 && self.visited.take().is_none() {
            return Err(Error::out_of_memory());
        }
        let rows = self.select_rows();
        if rows.candidate_count == 0 {
            return self.push_level(NewLevel::empty());
        }
        self.update_visited_set(&rows, observer)?;
        // Only a class with a larger stabiliser than its predecessors can exceed this.
        let mut capacity_bytes =
            (2 * rows.candidate_count * self.layout().plane_count()).max(MIN_CAPACITY_BYTES);
        loop {
            match self.try_build_level(&rows, capacity_bytes, observer, report_entries) {
                Ok(BuildAttempt::Built { level, scan_cost }) => {
                    self.scan_cost += scan_cost;
                    return self.push_level(level);
                }
                Ok(BuildAttempt::BufferTooSmall) => capacity_bytes *= CAPACITY_GROWTH_FACTOR,
                // Scanning needs less memory than the hash set. Any other error recurs.
                Err(_) if self.visited.is_some() => self.drop_visited_set(),
                Err(error) => return Err(error),
            }
        }
    }

    /// Selects the classes for which the next level is built.
    fn select_rows(&self) -> LevelRows {
        let depth = self.level_count();
        let coordinates = self.sym_coordinates();
        let class_count = coordinates.class_count_within(depth);
        let mut rows = LevelRows {
            classes: None,
            row_count: class_count as usize,
            candidate_count: 0,
        };
        if depth == 0 {
            rows.candidate_count = self.space().goals().len();
            return rows;
        }
        let sources = self
            .moves
            .iter()
            .enumerate()
            .filter_map(|(generator_index, data)| {
                Some((generator_index, depth.checked_sub(data.cost)?))
            });
        let mut edge_count = 0;
        for (_, source_depth) in sources.clone() {
            edge_count += self.store.statistics(source_depth).bucket_count;
            rows.candidate_count += self.entry_count(source_depth);
        }
        if edge_count * MIN_CLASSES_PER_EDGE < rows.row_count {
            let mut classes = Vec::with_capacity(edge_count);
            for (generator_index, source_depth) in sources {
                let successors = (self.nonempty_classes(source_depth))
                    .map(|class| coordinates.edge(class, generator_index).class);
                classes.extend(successors.filter(|&class| class < class_count));
            }
            classes.sort_unstable();
            classes.dedup();
            rows.row_count = classes.len();
            rows.classes = Some(classes);
        }
        rows
    }

    /// Returns the depths of the non-empty levels that can hold duplicates of the next level.
    fn get_lookback_depths(&self) -> &[u32] {
        let min_depth = self.level_count().saturating_sub(self.duplicate_lookback);
        let depths = self.store.nonempty_depths();
        &depths[depths.partition_point(|&depth| depth < min_depth)..]
    }

    /// Inserts all stored levels into the hash set, if scanning has become more expensive and the
    /// set leaves enough memory for the next level's `rows`. `observer` can cancel it.
    fn update_visited_set(
        &mut self,
        rows: &LevelRows,
        observer: &dyn Observer,
    ) -> Result<(), Error> {
        let entry_count = self.store.total_entry_count();
        let is_scan_expensive = self.get_lookback_depths().len()
            > self.thresholds.max_scanned_levels
            && self.scan_cost >= entry_count * self.thresholds.hash_cost_factor;
        let mut visited = match self.visited.take() {
            Some(visited) => visited,
            None if is_scan_expensive => VisitedEntries::default(),
            None => return Ok(()),
        };
        let words_per_key = self.layout().words_per_key();
        let level_bytes = rows.candidate_count * self.layout().plane_count();
        let available_bytes = self.free_bytes().saturating_sub(level_bytes) / 4 * 3;
        if VisitedEntries::estimate_bytes(entry_count, words_per_key) > available_bytes {
            self.drop_visited_set();
            return Ok(());
        }
        let mut batch = ProductBatch::default();
        let mut chunk = KeyColumns::new(words_per_key);
        for depth in visited.level_count..self.level_count() {
            observer.check_cancelled()?;
            for class in self.nonempty_classes(depth) {
                self.queue_bucket(depth, class, &mut batch);
                self.drain_batch(&mut batch, &mut chunk, |keys| {
                    visited.insert_all(class, keys)
                });
            }
        }
        visited.level_count = self.level_count();
        self.visited = Some(visited);
        Ok(())
    }

    /// Frees the hash set, so that earlier levels are scanned again.
    fn drop_visited_set(&mut self) {
        self.visited = None;
        self.scan_cost = 0;
    }

    /// Returns the levels that are scanned for duplicates of the next level.
    fn list_scanned_levels(&self) -> Vec<LevelIndex<'_>> {
        if self.visited.is_some() {
            return Vec::new();
        }
        (self.get_lookback_depths().iter())
            .filter(|&&depth| (self.level_count() - depth).is_multiple_of(self.depth_step()))
            .map(|&depth| self.level_index(depth))
            .collect()
    }

    /// Returns the slab size for `thread_count` threads, from the growth of the last two levels.
    fn choose_slab_bytes(&self, thread_count: usize) -> usize {
        let &[.., second_last, last] = self.store.nonempty_depths() else {
            return 0;
        };
        let growth_factor = self.entry_count(last) as f64 / self.entry_count(second_last) as f64;
        let last_bytes = (self.entry_count(last) * self.layout().plane_count()) as f64;
        let slab_bytes = last_bytes * growth_factor / thread_count as f64 / SLABS_PER_THREAD;
        (slab_bytes as usize).min(MAX_SLAB_BYTES)
    }

    /// Builds the buckets of `rows` in an entry buffer of `capacity_bytes`, or of the free memory
    /// if that is less. `observer` and `report_entries` are those of [`Self::expand_level`].
    fn try_build_level(
        &self,
        rows: &LevelRows,
        capacity_bytes: usize,
        observer: &dyn Observer,
        report_entries: &ProgressFn<'_>,
    ) -> Result<BuildAttempt, Error> {
        let index_bytes = rows.row_count * size_of::<u64>();
        let free_bytes =
            (self.free_bytes().checked_sub(index_bytes)).ok_or_else(Error::out_of_memory)?;
        let is_parallel = rows.candidate_count >= self.thresholds.min_parallel_candidates;
        let thread_count = if is_parallel {
            rayon::current_num_threads()
        } else {
            1
        };
        let scratch_bytes = free_bytes / SCRATCH_DIVISOR / thread_count;
        let max_capacity_bytes = (free_bytes - scratch_bytes * thread_count).min(MAX_LEVEL_BYTES);
        let capacity_bytes = capacity_bytes.min(max_capacity_bytes);
        let max_candidates = scratch_bytes.max(MIN_SCRATCH_BYTES)
            / bytes_per_candidate(self.layout().words_per_key());

        let mut entries = allocate_entries(capacity_bytes)?;
        let mut extents = ZeroedArray::<u64>::new(rows.row_count)?;
        let scanned_levels = self.list_scanned_levels();
        let state = LevelBuildState {
            table: self,
            depth: self.level_count(),
            classes: rows.classes.as_deref(),
            scanned_levels: &scanned_levels,
            max_candidates: max_candidates.min(self.thresholds.max_merged_candidates),
            slab_bytes: self.choose_slab_bytes(thread_count).min(scratch_bytes),
            arena: Mutex::new(Arena {
                free: &mut entries[..capacity_bytes],
                offset: 0,
            }),
            is_arena_full: AtomicBool::new(false),
            extents: Mutex::new(&mut extents),
        };
        let built = build_buckets(&state, is_parallel, free_bytes, observer, report_entries);
        if state.is_arena_full.into_inner() && capacity_bytes < max_capacity_bytes {
            return Ok(BuildAttempt::BufferTooSmall);
        }
        let summary = built?;
        let used_bytes = state.arena.into_inner().expect("no thread panicked").offset;
        let bucket_count = summary.statistics.bucket_count;
        let extents = match &rows.classes {
            Some(classes) => {
                ExtentTable::from_sorted(classes.iter().copied().zip(extents.iter().copied()))
            }
            None if ExtentTable::is_dense_efficient(rows.row_count, bucket_count, used_bytes) => {
                ExtentTable::Dense(extents)
            }
            None => ExtentTable::from_sorted((0..).zip(extents.iter().copied())),
        };
        Ok(BuildAttempt::Built {
            level: NewLevel {
                entries,
                used_bytes,
                extents,
                statistics: summary.statistics,
            },
            scan_cost: summary.scan_cost,
        })
    }
}

/// Builds every bucket of `state`: on all threads if `is_parallel`, then the oversized ones in
/// passes within `free_bytes`. `observer` can cancel it, and `report_entries` receives the progress.
fn build_buckets(
    state: &LevelBuildState<'_>,
    is_parallel: bool,
    free_bytes: usize,
    observer: &dyn Observer,
    report_entries: &ProgressFn<'_>,
) -> Result<BuildSummary, Error> {
    let row_ranges: Vec<Range<u32>> = match state.classes {
        Some(classes) => std::iter::once(0..classes.len() as u32).collect(),
        None => state.table.classes_at_depth(state.depth).collect(),
    };
    let mut summary = if is_parallel {
        let total = Mutex::new(BuildSummary::default());
        let queue = WorkQueue::new(row_ranges);
        queue.run_on_all_threads(|_| {
            let mut builder = BucketBuilder::new(state);
            queue.for_each_chunk(|rows| {
                observer.check_cancelled()?;
                builder.build_rows(rows).map(report_entries)
            })?;
            total
                .lock()
                .expect("no thread panicked")
                .merge(builder.summary);
            Ok(())
        })?;
        total.into_inner().expect("no thread panicked")
    } else {
        let mut builder = BucketBuilder::new(state);
        for rows in row_ranges {
            report_entries(builder.build_rows(rows)?);
        }
        builder.summary
    };
    for &row_index in &summary.oversized_rows {
        let entry_count = build_in_passes(state, row_index, free_bytes, observer)?;
        if entry_count > 0 {
            let orbit_size = state
                .table
                .sym_coordinates()
                .orbit_size(state.get_class(row_index));
            summary.statistics.add_bucket(entry_count, orbit_size);
            report_entries(entry_count);
        }
    }
    Ok(summary)
}
