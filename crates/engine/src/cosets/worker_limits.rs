//! Divides one thread's memory among its queues and buffers, and sets the thresholds at which a
//! coset is partitioned, shared among threads, or counted in passes.

use super::ranked::RankedTuning;
use crate::kernels::{DuplicateDetector, KeyLayout, ProductBatch, RadixPartitions};

/// The maximum number of keys for which duplicate detection stays in the L2 cache.
pub const MAX_CACHED_KEYS: usize = 3 << 16;
/// The initial size of a thread's radix partitions, until a coset needs more.
pub const INITIAL_BUFFER_BYTES: usize = 24 << 20;
/// The number of search nodes that are expanded together, to overlap their cache misses.
pub(super) const NODES_PER_BATCH: usize = 128;

/// The product kernel's output buffer has this capacity anyway.
const MIN_CACHED_KEYS: usize = 384;
/// The maximum number of buckets in a batch. Even short buckets then have more than `MAX_CACHED_KEYS`.
const MAX_BATCH_BUCKETS: usize = 1 << 14;
/// The memory for each key of the duplicate detector's cells and chains.
const DETECTOR_BYTES_PER_KEY: usize = 10;
/// The number of keys in the kernels' fixed-size staging buffers, including padding.
const STAGING_KEYS: usize = 2048;
/// The part of a thread's minimum buffers that the run's fixed allowance for each thread covers.
const UNBUDGETED_BUFFER_BYTES: usize = 2 << 20;

/// Thresholds that never change a count. Tests lower them to reach every algorithm on small spaces.
#[derive(Clone, Copy, Debug)]
pub(super) struct CosetTuning {
    /// The number of keys above which they are radix partitioned.
    pub max_cached_keys: usize,
    /// The number of keys for each thread above which a coset takes several passes.
    pub max_buffer_keys: usize,
    /// The number of table entries above which all threads share a coset.
    pub max_serial_entries: usize,
    /// The thresholds for ranked keys.
    pub ranked: RankedTuning,
}

impl Default for CosetTuning {
    fn default() -> Self {
        Self {
            max_cached_keys: MAX_CACHED_KEYS,
            max_buffer_keys: 1 << 36,
            max_serial_entries: usize::MAX,
            ranked: RankedTuning::default(),
        }
    }
}

/// The capacities of one thread's queues and buffers.
#[derive(Clone, Copy)]
pub(super) struct WorkerLimits {
    /// The maximum number of keys that are deduplicated without partitioning.
    pub max_cached_keys: usize,
    /// The maximum size of a partition that is not partitioned again.
    pub max_leaf_keys: usize,
    /// The maximum number of keys in the radix partitions.
    pub max_buffer_keys: usize,
    /// Whether the memory suffices for the smallest radix partitions.
    pub can_partition: bool,
    /// The maximum number of queued buckets.
    pub max_batch_buckets: usize,
}

impl WorkerLimits {
    /// Divides `memory_bytes`, less `overhead_bytes`, for one of `worker_count` threads with keys of
    /// `layout`. No capacity exceeds `tuning`.
    pub fn new(
        layout: &KeyLayout,
        memory_bytes: usize,
        overhead_bytes: usize,
        worker_count: usize,
        tuning: CosetTuning,
    ) -> Self {
        let words_per_key = layout.words_per_key();
        let buffer_bytes = memory_bytes.saturating_sub(overhead_bytes);
        let bucket_bytes = ProductBatch::bytes_per_bucket(layout);
        let max_batch_buckets = (buffer_bytes / 8 / bucket_bytes).clamp(1, MAX_BATCH_BUCKETS);

        let mut max_cached_keys = (buffer_bytes / 4 / bytes_per_cached_key(words_per_key))
            .max(MIN_CACHED_KEYS)
            .min(tuning.max_cached_keys);
        // A batch has up to an eighth more entries than `max_cached_keys`.
        let max_small_page_keys = DuplicateDetector::MAX_SMALL_PAGE_KEYS / 9 * 8;
        if buffer_bytes < 4 * DuplicateDetector::TABLE_BYTES {
            max_cached_keys = max_cached_keys.min(max_small_page_keys);
        }
        let detector_bytes = if max_cached_keys > max_small_page_keys {
            DuplicateDetector::TABLE_BYTES
        } else {
            2 * max_cached_keys * DETECTOR_BYTES_PER_KEY
        };
        // The keys of a small coset and those of a merged partition have separate columns.
        let column_bytes =
            2 * max_cached_keys * (bytes_per_cached_key(words_per_key) - DETECTOR_BYTES_PER_KEY);
        let staging_bytes = STAGING_KEYS * words_per_key * size_of::<u64>();

        let partition_bytes = buffer_bytes.saturating_sub(
            max_batch_buckets * bucket_bytes + detector_bytes + column_bytes + staging_bytes,
        );
        let padded_keys = (partition_bytes as f64
            / bytes_per_partitioned_key(words_per_key, worker_count))
            as usize;
        // A small buffer has so few partitions that their padding is at most its capacity.
        let padding_keys =
            (RadixPartitions::DEFAULT_COUNT * RadixPartitions::PADDING_KEYS).min(padded_keys / 2);
        let max_buffer_keys = (padded_keys - padding_keys)
            .max(compute_min_buffer_keys(words_per_key))
            .min(tuning.max_buffer_keys);
        Self {
            max_cached_keys,
            // Partitioning a small partition again would take more memory than it saves.
            max_leaf_keys: max_cached_keys
                .max(max_small_page_keys)
                .min(tuning.max_cached_keys),
            max_buffer_keys,
            can_partition: memory_bytes + UNBUDGETED_BUFFER_BYTES
                >= compute_min_buffer_bytes(words_per_key),
            max_batch_buckets,
        }
    }

    /// Returns the number of queued entries at which a batch is multiplied. Masks prune some of them.
    pub fn max_batch_entries(&self) -> usize {
        self.max_cached_keys + self.max_cached_keys / 8
    }
}

/// Returns the memory of an unpartitioned key of `words_per_key` words, including duplicate detection.
pub fn bytes_per_cached_key(words_per_key: usize) -> usize {
    9 * words_per_key + DETECTOR_BYTES_PER_KEY
}

/// Returns the memory of a partitioned key of `words_per_key` words. Each of `worker_count` threads
/// also partitions one partition of all the threads' keys again.
pub fn bytes_per_partitioned_key(words_per_key: usize, worker_count: usize) -> f64 {
    let repartitioned_fraction = (worker_count as f64 / RadixPartitions::MAX_COUNT as f64)
        .clamp(1.0 / RadixPartitions::DEFAULT_COUNT as f64, 1.0);
    8.0 * words_per_key as f64 * (1.15 + 1.45 * repartitioned_fraction)
}

/// Returns the minimum memory of one thread's buffers, for keys of `words_per_key` words.
pub fn compute_min_buffer_bytes(words_per_key: usize) -> usize {
    (2 * compute_min_buffer_keys(words_per_key) + STAGING_KEYS) * words_per_key * size_of::<u64>()
}

/// Returns the minimum capacity of the partitions for keys of `words_per_key` words. All copies of a
/// key are in one partition, so more passes cannot make up for a smaller one.
fn compute_min_buffer_keys(words_per_key: usize) -> usize {
    ((1 << 16) / words_per_key).clamp(1 << 10, 1 << 14)
}
