//! Divides the free memory among the threads and the two page pools, and sizes the partitions.

use super::distinct::MAX_CELL_COUNT;
use super::index::RankedIndex;
use super::multiplier::RETAINED_RECORDS;
use super::partitions::{BUFFER_ITEMS, PartitionWriter};
use super::record::SuffixRecord;
use super::table::RankedTable;
use crate::error::Error;

/// The maximum number of partitions of suffix records.
const MAX_RECORD_PARTITIONS: usize = 1024;
/// The expected number of records in a partition, if there are fewer than the maximum.
const RECORDS_PER_PARTITION: f64 = 512.0;
/// The minimum number of record partitions for each thread that shares a coset.
const MIN_RECORD_PARTITIONS_PER_WORKER: usize = 16;
/// The record pool takes one part in this many of the memory, and as much again for sorting.
const RECORD_MEMORY_DIVISOR: usize = 32;
/// The maximum number of records in the pool. Sorting counts them in 32 bits.
const MAX_POOL_RECORDS: usize = 1 << 28;
/// The maximum size of a page.
const MAX_PAGE_BYTES: usize = 16 << 10;
/// The last pages of all partitions, which are partly empty, take at most one part in this many of
/// their pool.
const PARTIAL_PAGE_DIVISOR: usize = 8;
/// The bytes that refer to one page: in a list and in the pool, with their spare capacity.
const PAGE_OVERHEAD_BYTES: usize = 64;
/// A pass continues only if compaction frees one part in this many of the key pool.
pub(super) const MIN_FREE_POOL_DIVISOR: usize = 8;
/// The number of keys from which they no longer fit a thread's cache.
const MIN_STREAMED_KEYS: f64 = 2e5;

/// Thresholds that never change a count. Tests lower them to reach every algorithm on small spaces.
#[derive(Clone, Copy, Debug)]
pub(in crate::cosets) struct RankedTuning {
    /// The maximum size of the key pool, in bitmaps of one partition.
    pub max_pool_bitmaps: usize,
    /// The maximum number of records that are sorted together.
    pub max_pool_records: usize,
    /// The expected number of keys, for each thread, from which all threads share every coset.
    pub min_shared_keys: usize,
    /// The expected number of keys in a partition, if there are fewer partitions than flip vectors.
    pub keys_per_partition: usize,
}

impl Default for RankedTuning {
    fn default() -> Self {
        Self {
            max_pool_bitmaps: usize::MAX,
            max_pool_records: MAX_POOL_RECORDS,
            min_shared_keys: 1 << 20,
            keys_per_partition: 1 << 13,
        }
    }
}

/// The size of a page pool.
#[derive(Clone, Copy)]
pub(super) struct PoolSize {
    pub item_count: usize,
    pub page_len: usize,
}

impl PoolSize {
    /// Sizes a pool of at most `max_item_count` items of type `T` in `memory_bytes`, for
    /// `list_count` lists.
    fn new<T>(memory_bytes: usize, max_item_count: usize, list_count: usize) -> Self {
        let item_count = (memory_bytes / size_of::<T>()).min(max_item_count);
        let page_len = (item_count / list_count / PARTIAL_PAGE_DIVISOR)
            .clamp(BUFFER_ITEMS, MAX_PAGE_BYTES / size_of::<T>());
        let page_len = 1 << page_len.ilog2();
        let page_count = memory_bytes / (page_len * size_of::<T>() + PAGE_OVERHEAD_BYTES);
        Self {
            item_count: item_count.min(page_count * page_len),
            page_len,
        }
    }
}

/// The resources and thresholds for counting the cosets of one depth.
pub(super) struct RankedLimits {
    pub worker_count: usize,
    pub key_pool: PoolSize,
    pub record_pool: PoolSize,
    /// The maximum number of keys for which one thread counts a coset, if any.
    pub max_serial_keys: Option<usize>,
    /// The number of flips by which a coset is partitioned at the first attempt.
    pub partition_bits: u32,
    /// The maximum size of a partition that combines several flip vectors, and so has no bitmap.
    pub max_hashed_keys: usize,
    pub is_streaming: bool,
    expected_record_count: f64,
}

impl RankedLimits {
    /// Divides `memory_bytes` among at most `thread_count` threads, for cosets of `table` whose
    /// suffixes have `suffix_cost`, in `class_count` classes. No limit exceeds `tuning`.
    ///
    /// Fails if the memory does not suffice for one thread.
    pub fn new(
        table: &RankedTable,
        suffix_cost: u32,
        class_count: usize,
        memory_bytes: usize,
        thread_count: usize,
        tuning: RankedTuning,
    ) -> Result<Self, Error> {
        let index = &table.index;
        let worker_count = (memory_bytes / compute_min_ranked_bytes(index)).min(thread_count);
        if worker_count == 0 {
            return Err(Error::out_of_memory());
        }
        let pool_bytes = memory_bytes - worker_count * estimate_worker_bytes(index);
        let record_pool = PoolSize::new::<SuffixRecord>(
            pool_bytes / RECORD_MEMORY_DIVISOR,
            tuning.max_pool_records,
            worker_count * MAX_RECORD_PARTITIONS,
        );
        let key_pool = PoolSize::new::<u32>(
            pool_bytes - 2 * (pool_bytes / RECORD_MEMORY_DIVISOR),
            (index.bitmap_bytes() / size_of::<u32>()).saturating_mul(tuning.max_pool_bitmaps),
            worker_count << index.flip_bit_count(),
        );

        let expected_record_count = table.growth_factor.powf(suffix_cost.into());
        let expected_key_count =
            expected_record_count * table.last_entry_count() as f64 / class_count.max(1) as f64;
        let partition_count = expected_key_count / tuning.keys_per_partition as f64;
        let max_mean_serial_keys =
            (tuning.min_shared_keys * worker_count).min(key_pool.item_count / worker_count / 4);
        let has_serial_cosets =
            worker_count > 1 && expected_key_count < max_mean_serial_keys as f64;
        Ok(Self {
            worker_count,
            key_pool,
            record_pool,
            max_serial_keys: has_serial_cosets.then_some(4 * max_mean_serial_keys),
            partition_bits: (partition_count.log2().ceil() as u32)
                .clamp(index.min_partition_bits(), index.flip_bit_count()),
            max_hashed_keys: (32 * tuning.keys_per_partition).min(MAX_CELL_COUNT),
            is_streaming: expected_key_count >= MIN_STREAMED_KEYS,
            expected_record_count,
        })
    }

    /// Returns the number of record partitions, a power of two, for `worker_count` threads.
    pub fn count_record_partitions(&self, worker_count: usize) -> usize {
        let min_count = if worker_count > 1 {
            worker_count * MIN_RECORD_PARTITIONS_PER_WORKER
        } else {
            1
        };
        ((self.expected_record_count / RECORDS_PER_PARTITION) as usize)
            .max(min_count)
            .min(MAX_RECORD_PARTITIONS)
            .next_power_of_two()
    }
}

/// Returns the memory of one thread that counts keys of `index`, apart from the pools.
fn estimate_worker_bytes(index: &RankedIndex) -> usize {
    // A hash table has cells, and two lists of colliding keys.
    let hash_table_bytes = 3 * MAX_CELL_COUNT * size_of::<u32>();
    PartitionWriter::<u32>::estimate_bytes(1 << index.flip_bit_count())
        + PartitionWriter::<SuffixRecord>::estimate_bytes(MAX_RECORD_PARTITIONS)
        + RETAINED_RECORDS * size_of::<SuffixRecord>()
        + hash_table_bytes
        + index.bitmap_bytes().next_power_of_two()
}

/// Returns the minimum memory for each thread that counts keys of `index`.
pub fn compute_min_ranked_bytes(index: &RankedIndex) -> usize {
    let min_list_bytes =
        PARTIAL_PAGE_DIVISOR * (BUFFER_ITEMS * size_of::<u32>() + PAGE_OVERHEAD_BYTES);
    estimate_worker_bytes(index)
        + 4 * index.bitmap_bytes()
        + (min_list_bytes << index.flip_bit_count())
        + (1 << 20)
}

/// Returns the expected number of passes over a coset with `key_count` keys of `index`, in
/// `memory_bytes`, and the number of times that its bitmap is read and written.
pub fn estimate_pass_count(index: &RankedIndex, key_count: f64, memory_bytes: f64) -> (f64, f64) {
    let pool_bytes = memory_bytes * (1.0 - 2.0 / RECORD_MEMORY_DIVISOR as f64);
    let list_bytes = key_count * size_of::<u32>() as f64;
    let bitmap_bytes = (index.bitmap_bytes() << index.flip_bit_count()) as f64;
    let min_free_bytes = pool_bytes / MIN_FREE_POOL_DIVISOR as f64;
    if list_bytes <= pool_bytes.max(bitmap_bytes) {
        return ((list_bytes / pool_bytes).ceil().max(1.0), 0.0);
    }
    let pass_count = (bitmap_bytes / (pool_bytes - min_free_bytes)).ceil();
    let free_bytes = (pool_bytes - bitmap_bytes / pass_count).max(min_free_bytes);
    (pass_count, list_bytes / pass_count / free_bytes)
}
