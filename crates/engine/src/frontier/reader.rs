//! The interface for dynamic programming over the shortest-path DAG of a frontier table.
//!
//! A caller visits each bucket of a level in parallel, reads the parents of its entries, and stores
//! one value for each entry. Parents are found by a hash join of the bucket's keys with the products
//! of its predecessors, in chunks that fit the free memory.

use std::ops::Range;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use cubecensus_puzzle::Position;
use rayon::prelude::*;

use super::extents::{ZeroedArray, unpack_extent};
use super::predecessors::PredecessorGatherer;
use super::store::LevelIndex;
use super::table::FrontierTable;
use crate::error::Error;
use crate::kernels::{FirstOccurrenceTable, KeyColumns, ProductBatch};
use crate::symmetry::sym_coordinate::ClassIndex;
use crate::symmetry::tables::SymmetryIndex;

/// The number of entries, or of index rows, in one parallel task.
const TASK_ENTRIES: usize = 1 << 14;
/// The scratch memory for each joined key, beyond its words: hash cells and its first occurrence.
const JOIN_BYTES_PER_KEY: usize = 24;
/// The scratch memory that a thread always has, as part of the fixed overhead of a run.
const MIN_SCRATCH_BYTES: usize = 1 << 20;

/// An edge of the shortest-path DAG that leads to an entry of the current bucket.
#[derive(Clone, Copy, Debug)]
pub struct Parent {
    /// The index in the bucket of the entry that the edge leads to.
    pub child_index: usize,
    /// The generator on the edge. The parent's depth is the bucket's less its cost.
    pub generator_index: usize,
    /// The id, in its level, of the entry that represents the parent.
    pub entry_id: usize,
    /// The symmetry that maps the parent to that entry.
    pub symmetry: SymmetryIndex,
}

/// One `u64` for each entry of a level, indexed by entry id.
pub struct EntryValues(ZeroedArray<u64>);

impl EntryValues {
    /// Returns zeroed values for the entry ids below `id_count`.
    pub fn new(id_count: usize) -> Result<Self, Error> {
        ZeroedArray::new(id_count).map(Self)
    }

    /// Returns the values.
    pub fn as_slice(&self) -> &[u64] {
        &self.0
    }

    /// Returns a handle through which all threads can store values.
    pub fn as_writer(&mut self) -> EntryValuesWriter<'_> {
        EntryValuesWriter(AtomicU64::from_mut_slice(&mut self.0))
    }
}

/// Shared write access to [`EntryValues`].
#[derive(Clone, Copy)]
pub struct EntryValuesWriter<'v>(&'v [AtomicU64]);

impl EntryValuesWriter<'_> {
    /// Stores `values` at the consecutive entry ids from `first_entry_id`.
    #[inline]
    pub fn store(self, first_entry_id: usize, values: &[u64]) {
        for (cell, &value) in self.0[first_entry_id..][..values.len()].iter().zip(values) {
            cell.store(value, Relaxed);
        }
    }
}

impl FrontierTable<'_> {
    /// Returns an upper bound on the entry ids at `depth`.
    ///
    /// A bucket's entries have consecutive ids. Some ids are unused, and which they are depends on
    /// the order in which the threads built the level.
    pub fn entry_id_count(&self, depth: u32) -> usize {
        self.store.level_bytes(depth) / self.layout().plane_count()
    }

    /// Calls `visit` for each non-empty bucket at `depth`, on the current thread pool.
    ///
    /// Buckets are grouped into tasks. Each task has an accumulator from `new_accumulator`, which
    /// is passed to `visit`; all are returned. `visit` also gets a zeroed value for each entry.
    pub fn fold_buckets<A: Send, E: Send + From<Error>>(
        &self,
        depth: u32,
        new_accumulator: impl Fn() -> A + Sync,
        visit: impl Fn(&mut A, &mut BucketReader<'_>, &mut [u64]) -> Result<(), E> + Sync,
    ) -> Result<Vec<A>, E> {
        let level = self.level_index(depth);
        let tasks = split_into_tasks(level);
        let parallel_capacity = (tasks.len() > 1)
            .then(|| self.compute_join_capacity(depth, rayon::current_num_threads()))
            .flatten();
        let join_capacity = parallel_capacity
            .or_else(|| self.compute_join_capacity(depth, 1))
            .ok_or_else(Error::out_of_memory)?;
        let new_reader = || (BucketReader::new(self, depth, join_capacity), Vec::new());
        let run_task = |(reader, values): &mut (BucketReader<'_>, Vec<u64>), rows: Range<usize>| {
            let mut accumulator = new_accumulator();
            for class in level.iter_nonempty_classes(rows) {
                reader.class = class;
                values.clear();
                values.resize(reader.entry_count(), 0);
                visit(&mut accumulator, reader, values)?;
            }
            Ok(accumulator)
        };
        if parallel_capacity.is_some() {
            tasks
                .into_par_iter()
                .map_init(new_reader, run_task)
                .collect()
        } else {
            let mut reader = new_reader();
            tasks
                .into_iter()
                .map(|rows| run_task(&mut reader, rows))
                .collect()
        }
    }

    /// Returns how many keys each of `thread_count` threads can join at once, or `None` if that
    /// leaves too little beside the largest bucket at `depth`.
    fn compute_join_capacity(&self, depth: u32, thread_count: usize) -> Option<usize> {
        let max_entries = self.store.statistics(depth).max_bucket_entries;
        let scratch_bytes = (self.free_bytes() / 2 / thread_count).max(MIN_SCRATCH_BYTES);
        let join_bytes = scratch_bytes.checked_sub(max_entries * size_of::<u64>())?;
        let key_bytes = self.layout().words_per_key() * size_of::<u64>() + JOIN_BYTES_PER_KEY;
        let capacity = join_bytes / key_bytes;
        let min_capacity = max_entries + max_entries / 4 + 1;
        let max_capacity = self.thresholds.max_merged_candidates.max(min_capacity);
        (capacity >= min_capacity).then_some(capacity.min(max_capacity))
    }
}

/// Splits the index rows of `level` into ranges of about [`TASK_ENTRIES`] entries or rows.
pub(super) fn split_into_tasks(level: LevelIndex<'_>) -> Vec<Range<usize>> {
    let mut tasks = Vec::new();
    let mut first_row = 0;
    let mut task_size = 0;
    for row_index in 0..level.row_count() {
        task_size += level.read_row(row_index).1.max(1);
        if task_size >= TASK_ENTRIES || row_index + 1 == level.row_count() {
            tasks.push(first_row..row_index + 1);
            first_row = row_index + 1;
            task_size = 0;
        }
    }
    tasks
}

/// Read access to one non-empty bucket, with one thread's scratch buffers.
pub struct BucketReader<'t> {
    table: &'t FrontierTable<'t>,
    depth: u32,
    level: LevelIndex<'t>,
    class: ClassIndex,
    gatherer: PredecessorGatherer<'t>,
    join: HashJoin,
}

impl<'t> BucketReader<'t> {
    fn new(table: &'t FrontierTable<'t>, depth: u32, join_capacity: usize) -> Self {
        Self {
            table,
            depth,
            level: table.level_index(depth),
            class: 0,
            gatherer: PredecessorGatherer::new(table, depth),
            join: HashJoin {
                capacity: join_capacity,
                keys: KeyColumns::new(table.layout().words_per_key()),
                first_occurrences: FirstOccurrenceTable::default(),
            },
        }
    }

    /// Returns whether a non-identity symmetry fixes the bucket's coset.
    #[inline]
    pub fn has_symmetries(&self) -> bool {
        self.table.sym_coordinates().stabiliser(self.class).len() > 1
    }

    /// Returns the number of entries.
    #[inline]
    pub fn entry_count(&self) -> usize {
        self.level.bucket(self.class).len()
    }

    /// Returns the id of the first entry.
    #[inline]
    pub fn first_entry_id(&self) -> usize {
        get_first_entry_id(self.table, self.level, self.class)
    }

    /// Returns the number of positions that each entry represents under symmetry.
    #[inline]
    pub fn orbit_size(&self) -> usize {
        self.table.sym_coordinates().orbit_size(self.class)
    }

    /// Calls `visit` with every edge that ends a shortest word for an entry.
    #[inline]
    pub fn for_each_parent(&mut self, mut visit: impl FnMut(Parent)) {
        let table = self.table;
        let entry_count = self.entry_count();
        let gatherer = &mut self.gatherer;
        gatherer.predecessors.clear();
        if gatherer.find_predecessors(self.class) == 0 {
            return;
        }
        table.queue_bucket(self.depth, self.class, &mut gatherer.batch);
        for index in 0..gatherer.predecessors.len() {
            gatherer.queue_predecessor(index);
        }

        // The products are those of the unpruned entries of each predecessor in turn.
        let mut predecessors = gatherer.predecessors.iter().map(|predecessor| {
            let level = gatherer.source_levels[predecessor.generator_index];
            let level = level.expect("a predecessor lies in a level");
            (
                predecessor,
                get_first_entry_id(table, level, predecessor.coordinate.class),
            )
        });
        let mut current = predecessors.next();
        let mut entry_index = 0;
        let visit_matches = |mut matches: &[u32]| {
            while let Some((predecessor, first_entry_id)) = current {
                while entry_index < predecessor.bucket.len() {
                    let mask = predecessor.bucket.read_mask(table.layout(), entry_index);
                    if mask & predecessor.pruning_mask == 0 {
                        let Some(&child_index) = matches.split_off_first() else {
                            return;
                        };
                        if (child_index as usize) < entry_count {
                            visit(Parent {
                                child_index: child_index as usize,
                                generator_index: predecessor.generator_index,
                                entry_id: first_entry_id + entry_index,
                                symmetry: predecessor.coordinate.symmetry,
                            });
                        }
                    }
                    entry_index += 1;
                }
                current = predecessors.next();
                entry_index = 0;
            }
        };
        (self.join).run(
            table,
            self.depth,
            self.class,
            &mut gatherer.batch,
            visit_matches,
        );
    }

    /// Calls `visit(symmetry, entry_index, preimage_index)` for each entry and each non-identity
    /// `symmetry` that fixes the coset. It maps the entry `preimage_index` to `entry_index`.
    pub fn for_each_preimage(&mut self, mut visit: impl FnMut(SymmetryIndex, usize, usize)) {
        let table = self.table;
        let symmetries = &table.sym_coordinates().stabiliser(self.class)[1..];
        if symmetries.is_empty() {
            return;
        }
        let bucket = self.level.bucket(self.class);
        let batch = &mut self.gatherer.batch;
        table.queue_unchanged(bucket, batch);
        let identity = batch.identity_multiplier(table.layout());
        for &symmetry in symmetries {
            batch.push(table.layout(), bucket, symmetry, identity, 0);
        }
        let mut products = (symmetries.iter()).flat_map(|&symmetry| {
            (0..bucket.len()).map(move |entry_index| (symmetry, entry_index))
        });
        self.join
            .run(table, self.depth, self.class, batch, |matches| {
                for (&preimage_index, (symmetry, entry_index)) in matches.iter().zip(&mut products)
                {
                    visit(symmetry, entry_index, preimage_index as usize);
                }
            });
    }

    /// Unpacks the bucket, and returns a function from an entry index to its position.
    pub fn unpack_positions(&mut self) -> impl Fn(usize) -> Position {
        let table = self.table;
        let class = self.class;
        let keys = &mut self.join.keys;
        keys.clear();
        table.queue_bucket(self.depth, class, &mut self.gatherer.batch);
        (self.gatherer.batch).multiply(table.simd_token(), table.layout(), keys);
        move |entry_index| table.unpack_position(class, keys, entry_index)
    }
}

/// Returns the id of the first entry of `class` in `level` of `table`. Buckets do not overlap, so
/// neither do their ids.
#[inline]
fn get_first_entry_id(
    table: &FrontierTable<'_>,
    level: LevelIndex<'_>,
    class: ClassIndex,
) -> usize {
    unpack_extent(level.find_extent(class)).0 / table.layout().plane_count()
}

/// The buffers of a hash join between a bucket and a stream of products.
struct HashJoin {
    /// The maximum number of keys, the bucket's included, that are joined at once.
    capacity: usize,
    keys: KeyColumns,
    first_occurrences: FirstOccurrenceTable,
}

impl HashJoin {
    /// Empties `batch`, which starts with the bucket of `class` at `depth` in `table`.
    ///
    /// For each chunk of the other products, `visit` receives the index of each product in the
    /// bucket, or a larger number if the bucket lacks it.
    #[inline]
    fn run(
        &mut self,
        table: &FrontierTable<'_>,
        depth: u32,
        class: ClassIndex,
        batch: &mut ProductBatch<'_>,
        mut visit: impl FnMut(&[u32]),
    ) {
        let simd_token = table.simd_token();
        let entry_count = table.bucket(depth, class).len();
        self.keys.clear();
        loop {
            let key_count = (self.capacity - self.keys.len()).min(batch.entry_count() + 1);
            let has_more =
                batch.multiply_next(simd_token, table.layout(), &mut self.keys, key_count);
            let range = 0..self.keys.len();
            let matches =
                (self.first_occurrences).find_first_occurrences(simd_token, &self.keys, range);
            visit(&matches[entry_count..]);
            if !has_more {
                return batch.clear();
            }
            let mut bucket_batch = ProductBatch::default();
            table.queue_bucket(depth, class, &mut bucket_batch);
            self.keys.clear();
            bucket_batch.multiply(simd_token, table.layout(), &mut self.keys);
        }
    }
}
