//! Building buckets: batched multiplication, then deduplication in a linear-probing hash table.
//!
//! A bucket's entries at earlier depths are queued before its candidates. A candidate is new if it
//! is the first occurrence of its key, and its mask is the union of its duplicates' generators.

use std::ops::Range;
use std::sync::Mutex;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use cubecensus_simd::MAX_VECTOR_BYTES;
use itertools::Itertools;

use super::arena::Arena;
use super::extents::{MAX_BUCKET_ENTRIES, pack_extent};
use super::predecessors::PredecessorGatherer;
use super::store::{LevelIndex, LevelStatistics};
use super::table::FrontierTable;
use crate::error::{Error, StopReason};
use crate::kernels::{Bucket, FirstOccurrenceTable, KeyColumns, LastMoveMask, write_bucket};
use crate::symmetry::sym_coordinate::ClassIndex;

/// The number of candidates that are multiplied and written together, within the cache.
const BATCH_ENTRIES: usize = 1 << 12;
/// How many classes ahead the extents are prefetched.
const PREFETCH_DISTANCE: u32 = 3;
/// A slab holds at least this many writes, which bounds the space wasted at its end.
const MIN_WRITES_PER_SLAB: usize = 8;

/// Returns the scratch memory for one candidate of `words_per_key` words while its bucket is merged.
pub(crate) fn bytes_per_candidate(words_per_key: usize) -> usize {
    16 * words_per_key + 40
}

/// The state that the threads share while they build one level.
///
/// The unit of work is a *row*: an index into `extents`, and into `classes` if there is such a list.
pub(super) struct LevelBuildState<'a> {
    pub table: &'a FrontierTable<'a>,
    pub depth: u32,
    /// The class of each row; `None` if row indices are class indices.
    pub classes: Option<&'a [ClassIndex]>,
    /// The earlier levels that are scanned for duplicates.
    pub scanned_levels: &'a [LevelIndex<'a>],
    /// A class with more candidates is left for [`super::passes`].
    pub max_candidates: usize,
    /// The number of bytes that a thread takes from `arena` at a time.
    pub slab_bytes: usize,
    pub arena: Mutex<Arena<'a>>,
    pub is_arena_full: AtomicBool,
    pub extents: Mutex<&'a mut [u64]>,
}

impl LevelBuildState<'_> {
    /// Returns the class of the row `row_index`.
    #[inline]
    pub fn get_class(&self, row_index: u32) -> ClassIndex {
        self.classes
            .map_or(row_index, |classes| classes[row_index as usize])
    }

    /// Retains the `offsets`, relative to `start`, at which `keys` has a legal position of `class`
    /// that the table's hash set, if any, lacks.
    #[inline]
    pub fn retain_admissible(
        &self,
        class: ClassIndex,
        keys: &KeyColumns,
        start: usize,
        offsets: &mut Vec<u32>,
    ) {
        let table = self.table;
        (table.illegal_filter).retain_legal(table.layout(), keys, start, offsets);
        if let Some(visited) = &table.visited {
            visited.retain_unvisited(class, keys, start, offsets);
        }
    }

    /// Records that the level does not fit its buffer, and returns the error for that.
    pub fn report_arena_full(&self) -> Error {
        self.is_arena_full.store(true, Relaxed);
        Error::out_of_memory()
    }

    /// Fails if a bucket of `entry_count` entries is too large for an extent.
    #[inline]
    pub fn check_bucket_size(entry_count: usize) -> Result<(), Error> {
        if entry_count > MAX_BUCKET_ENTRIES {
            let max_entry_count = MAX_BUCKET_ENTRIES;
            return Err(StopReason::BucketOverflow { max_entry_count }.into());
        }
        Ok(())
    }
}

/// What one or more threads have built.
#[derive(Default)]
pub(super) struct BuildSummary {
    pub statistics: LevelStatistics,
    /// The rows that were skipped for having more than `max_candidates`.
    pub oversized_rows: Vec<u32>,
    /// The number of buckets and entries of earlier levels that were scanned.
    pub scan_cost: usize,
}

impl BuildSummary {
    /// Adds what `other` has built.
    pub fn merge(&mut self, other: Self) {
        self.statistics.merge(&other.statistics);
        self.oversized_rows.extend(other.oversized_rows);
        self.scan_cost += other.scan_cost;
    }
}

/// A row whose buckets are in the batch.
struct QueuedRow {
    row_index: u32,
    /// The row's buckets in the batch: those of earlier levels, then those of predecessors.
    bucket_range: Range<usize>,
    first_predecessor_bucket: usize,
}

/// One thread's buffers for building buckets.
pub(super) struct BucketBuilder<'s, 'a> {
    state: &'s LevelBuildState<'a>,
    gatherer: PredecessorGatherer<'a>,
    earlier_buckets: Vec<Bucket<'a>>,
    queued_rows: Vec<QueuedRow>,
    candidates: KeyColumns,
    candidate_masks: Vec<LastMoveMask>,
    first_occurrences: FirstOccurrenceTable,
    new_offsets: Vec<u32>,
    output_keys: KeyColumns,
    output_masks: Vec<LastMoveMask>,
    /// For each unwritten bucket, its row and its range in `output_keys`.
    output_buckets: Vec<(u32, Range<usize>)>,
    slab: Arena<'a>,
    pub summary: BuildSummary,
}

impl<'s, 'a> BucketBuilder<'s, 'a> {
    /// Returns empty buffers for the level that `state` describes.
    pub fn new(state: &'s LevelBuildState<'a>) -> Self {
        let words_per_key = state.table.layout().words_per_key();
        Self {
            state,
            gatherer: PredecessorGatherer::new(state.table, state.depth),
            earlier_buckets: Vec::new(),
            queued_rows: Vec::new(),
            candidates: KeyColumns::new(words_per_key),
            candidate_masks: Vec::new(),
            first_occurrences: FirstOccurrenceTable::default(),
            new_offsets: Vec::new(),
            output_keys: KeyColumns::new(words_per_key),
            output_masks: Vec::new(),
            output_buckets: Vec::new(),
            slab: Arena::default(),
            summary: BuildSummary::default(),
        }
    }

    /// Builds and writes the buckets of `rows`, and returns their total entry count.
    pub fn build_rows(&mut self, rows: Range<u32>) -> Result<usize, Error> {
        let state = self.state;
        if state.depth == 0 {
            self.pack_goals(rows);
            return self.write_buckets();
        }
        let batch_entries = BATCH_ENTRIES.min(state.max_candidates / 2);
        let mut entry_count = 0;
        for row_index in rows.clone() {
            if row_index + PREFETCH_DISTANCE < rows.end {
                (self.gatherer).prefetch_extents(state.get_class(row_index + PREFETCH_DISTANCE));
            }
            self.queue_row(row_index);
            if self.gatherer.batch.entry_count() >= batch_entries || row_index + 1 == rows.end {
                self.merge_queued_rows();
                entry_count += self.write_buckets()?;
            }
        }
        Ok(entry_count)
    }

    /// Outputs the goals whose coset coordinates are the class representatives of `rows`.
    fn pack_goals(&mut self, rows: Range<u32>) {
        let table = self.state.table;
        let space = table.space();
        let coordinates = table.sym_coordinates();
        let goals_by_coset = (space.goals().iter())
            .into_group_map_by(|goal| coordinates.projection().project_position(space, goal));
        for row_index in rows {
            let start = self.output_keys.len();
            let representative = coordinates.representative(self.state.get_class(row_index));
            for goal in goals_by_coset.get(representative).into_iter().flatten() {
                let in_coset = table.layout().projection().project_position(space, goal);
                table.layout().pack_state(&in_coset, &mut self.output_keys);
            }
            (self.output_buckets).push((row_index, start..self.output_keys.len()));
        }
        self.output_masks.resize(self.output_keys.len(), 0);
    }

    /// Queues the earlier entries and the candidates of the row `row_index`, if it has candidates.
    fn queue_row(&mut self, row_index: u32) {
        let state = self.state;
        let table = state.table;
        let class = state.get_class(row_index);
        if !(table.illegal_filter).is_legal_coset(table.sym_coordinates().representative(class)) {
            return;
        }
        let first_predecessor = self.gatherer.predecessors.len();
        let candidate_count = self.gatherer.find_predecessors(class);
        if candidate_count == 0 {
            return;
        }
        self.earlier_buckets.clear();
        let earlier_buckets = state.scanned_levels.iter().map(|level| level.bucket(class));
        (self.earlier_buckets).extend(earlier_buckets.filter(|bucket| !bucket.is_empty()));
        let earlier_count: usize = self.earlier_buckets.iter().map(Bucket::len).sum();
        self.summary.scan_cost += state.scanned_levels.len() + earlier_count;
        if earlier_count + candidate_count > state.max_candidates {
            self.gatherer.predecessors.truncate(first_predecessor);
            self.summary.oversized_rows.push(row_index);
            return;
        }

        let first_bucket = self.gatherer.batch.bucket_count();
        for &bucket in &self.earlier_buckets {
            table.queue_unchanged(bucket, &mut self.gatherer.batch);
        }
        let first_predecessor_bucket = self.gatherer.batch.bucket_count();
        for index in first_predecessor..self.gatherer.predecessors.len() {
            self.gatherer.queue_predecessor(index);
        }
        self.queued_rows.push(QueuedRow {
            row_index,
            bucket_range: first_bucket..self.gatherer.batch.bucket_count(),
            first_predecessor_bucket,
        });
    }

    /// Multiplies the batch, and outputs each queued row's distinct new candidates.
    fn merge_queued_rows(&mut self) {
        let state = self.state;
        let layout = state.table.layout();
        let simd_token = state.table.simd_token();
        let batch = &mut self.gatherer.batch;
        self.candidates.clear();
        batch.multiply_next(
            simd_token,
            layout,
            &mut self.candidates,
            batch.entry_count() + 1,
        );
        let bucket_ends = batch.bucket_ends();
        let get_start = |bucket: usize| bucket.checked_sub(1).map_or(0, |last| bucket_ends[last]);
        let mut predecessors = self.gatherer.predecessors.drain(..);
        for row in self.queued_rows.drain(..) {
            let start = get_start(row.bucket_range.start);
            let end = get_start(row.bucket_range.end);
            let first_offsets = (self.first_occurrences).find_first_occurrences(
                simd_token,
                &self.candidates,
                start..end,
            );
            self.candidate_masks.clear();
            self.candidate_masks.resize(end - start, 0);
            self.new_offsets.resize(end - start, 0);
            let mut offset = get_start(row.first_predecessor_bucket) - start;
            let mut new_count = 0;
            let buckets = row.first_predecessor_bucket..row.bucket_range.end;
            for (bucket, predecessor) in buckets.zip(&mut predecessors) {
                let mask = (layout.mask_groups()).generator_mask(predecessor.generator_index);
                for &first_offset in &first_offsets[offset..bucket_ends[bucket] - start] {
                    self.candidate_masks[first_offset as usize] |= mask;
                    self.new_offsets[new_count] = first_offset;
                    new_count += usize::from(first_offset as usize == offset);
                    offset += 1;
                }
            }
            self.new_offsets.truncate(new_count);
            let class = state.get_class(row.row_index);
            state.retain_admissible(class, &self.candidates, start, &mut self.new_offsets);

            let output_start = self.output_keys.len();
            (self.output_keys).gather(&self.candidates, start, &self.new_offsets);
            (self.output_buckets).push((row.row_index, output_start..self.output_keys.len()));
            let masks =
                (self.new_offsets.iter()).map(|&offset| self.candidate_masks[offset as usize]);
            self.output_masks.extend(masks);
        }
        batch.clear();
    }

    /// Writes the output buckets to the level, and returns their total entry count.
    fn write_buckets(&mut self) -> Result<usize, Error> {
        let state = self.state;
        let table = state.table;
        let entry_bytes = table.layout().plane_count();
        let entry_count = self.output_keys.len();
        self.output_buckets.retain(|(_, range)| !range.is_empty());
        if entry_count == 0 {
            return Ok(0);
        }
        // The kernel overwrites up to a vector past a bucket.
        let required_bytes = entry_count * entry_bytes + MAX_VECTOR_BYTES;
        let mut separate_allocation = self.allocate_unless_in_slab(required_bytes)?;
        let destination = separate_allocation.as_mut().unwrap_or(&mut self.slab);
        (self.output_masks).resize(entry_count + MAX_VECTOR_BYTES, 0);
        for (row_index, range) in &self.output_buckets {
            LevelBuildState::check_bucket_size(range.len())?;
            let orbit_size = table
                .sym_coordinates()
                .orbit_size(state.get_class(*row_index));
            self.summary.statistics.add_bucket(range.len(), orbit_size);
            write_bucket(
                table.simd_token(),
                table.layout(),
                &self.output_keys,
                &self.output_masks,
                range.clone(),
                &mut destination.free[range.start * entry_bytes..],
            );
        }
        let mut extents = state.extents.lock().expect("no thread panicked");
        for (row_index, range) in self.output_buckets.drain(..) {
            let offset = destination.offset + range.start * entry_bytes;
            extents[row_index as usize] = pack_extent(offset, range.len());
        }
        destination.allocate(entry_count * entry_bytes);
        self.output_keys.clear();
        self.output_masks.clear();
        Ok(entry_count)
    }

    /// Makes `required_bytes` available in the slab and returns `None`, or returns a separate
    /// allocation of that size if a new slab would waste space.
    fn allocate_unless_in_slab(
        &mut self,
        required_bytes: usize,
    ) -> Result<Option<Arena<'a>>, Error> {
        if self.slab.free.len() >= required_bytes {
            return Ok(None);
        }
        let state = self.state;
        let mut arena = state.arena.lock().expect("no thread panicked");
        if required_bytes * MIN_WRITES_PER_SLAB <= state.slab_bytes
            && let Some(slab) = arena.allocate(state.slab_bytes)
        {
            self.slab = slab;
            return Ok(None);
        }
        let allocation = arena.allocate(required_bytes);
        allocation
            .map(Some)
            .ok_or_else(|| state.report_arena_full())
    }
}
