//! Radix partitioning of keys by hash bits, into fixed-stride partitions that fit the cache.

use std::ops::Range;

use cubecensus_simd::prelude::*;
use cubecensus_simd::{MAX_VECTOR_BYTES, SimdToken, compress_store, dispatch, load, prefetch};

use super::batch::Prefetcher;
use super::hash_range::HashRange;
use super::keys::{CHUNK_KEYS, ChunkBuffer, KeyColumns, KeySlice, MAX_HASH_LANES, WORDS_PER_LINE};
use crate::system::mmap::prefault;

/// The number of keys, for each word of a key, from which the maximum partition count is faster.
const MIN_KEYS_FOR_MAX_COUNT: usize = 1 << 21;
/// The minimum expected size of a partition, which occupies separate pages in every column.
const MIN_PARTITION_KEYS: usize = 4 * CHUNK_KEYS;
/// The number of standard deviations by which a partition may exceed the mean size.
const HEADROOM_DEVIATIONS: usize = 6;
/// The number of keys in one iteration of the unrolled scatter loop.
const UNROLLED_KEYS: usize = 2 * WORDS_PER_LINE;
/// The hash salt of partition level 0. Duplicate detection uses the smaller salts.
const FIRST_HASH_SALT: usize = 2;

/// The end index of each partition. Every `u8` is a valid index, so no bounds checks are needed.
type PartitionEnds = [usize; RadixPartitions::MAX_COUNT];

/// Keys split by hash bits. Each partition retains the order of insertion.
pub struct RadixPartitions {
    /// Partition `i` starts at index `i * stride`.
    keys: KeyColumns,
    count: usize,
    stride: usize,
    /// A lower bound on the free capacity of the fullest partition.
    min_free_capacity: usize,
    salt: usize,
    ends: PartitionEnds,
    /// For each partition, the offset of its first candidate; empty before `begin_candidates`.
    candidate_starts: Vec<usize>,
    /// The keys of the current chunk that are in the hash range.
    selected: KeyColumns,
}

impl RadixPartitions {
    /// The number of partitions, except for very few or very many keys.
    pub const DEFAULT_COUNT: usize = 64;
    /// The maximum number of partitions, for which the L1 cache still has a line or two each.
    pub const MAX_COUNT: usize = 256;
    /// The number of keys by which each partition is padded.
    pub const PADDING_KEYS: usize = CHUNK_KEYS;

    /// Creates partitions without capacity, for keys of `words_per_key` words. Each recursion
    /// `level` uses an independent hash function.
    pub fn new(words_per_key: usize, level: usize) -> Self {
        Self {
            keys: KeyColumns::new(words_per_key),
            count: Self::DEFAULT_COUNT,
            stride: 0,
            min_free_capacity: 0,
            salt: FIRST_HASH_SALT + level,
            ends: [0; _],
            selected: KeyColumns::new(words_per_key),
            candidate_starts: Vec::new(),
        }
    }

    /// Removes all keys, reserves `capacity` keys, and selects the partition count for
    /// `expected_key_count`. Returns whether memory was allocated; its pages are faulted in lazily.
    pub fn clear(&mut self, capacity: usize, expected_key_count: usize) -> bool {
        self.count = if expected_key_count >= MIN_KEYS_FOR_MAX_COUNT * self.keys.words_per_key() {
            Self::MAX_COUNT
        } else {
            (expected_key_count / MIN_PARTITION_KEYS)
                .next_power_of_two()
                .clamp(2, Self::DEFAULT_COUNT)
        };
        let mean_len = capacity.div_ceil(self.count);
        let max_len = mean_len + HEADROOM_DEVIATIONS * mean_len.isqrt();
        // An odd number of cache lines puts the ends of the partitions in different cache sets.
        self.stride =
            ((max_len + Self::PADDING_KEYS).div_ceil(WORDS_PER_LINE) | 1) * WORDS_PER_LINE;
        let must_grow = self.stride * self.count > self.keys.len;
        if must_grow {
            self.keys.len = self.stride * self.count * 9 / 8;
            // Free first, so that the old and new columns never use memory at the same time.
            self.keys.columns.fill_with(Vec::new);
            self.keys
                .columns
                .fill_with(|| vec![0; self.keys.len + MAX_VECTOR_BYTES]);
        }
        self.min_free_capacity = 0;
        self.ends = std::array::from_fn(|index| index * self.stride);
        self.candidate_starts.clear();
        must_grow
    }

    /// Faults in the pages of the whole capacity.
    pub fn prefault(&mut self) {
        for column in &mut self.keys.columns {
            prefault(&mut column[..self.stride * self.count]);
        }
    }

    /// Returns the number of partitions.
    pub fn count(&self) -> usize {
        self.count
    }

    #[inline(always)]
    fn iter_lengths(&self) -> impl Iterator<Item = usize> {
        (0..self.count).map(|index| self.ends[index % Self::MAX_COUNT] - index * self.stride)
    }

    /// Records that all further keys are candidates. Later calls have no effect until `clear`.
    pub fn begin_candidates(&mut self) {
        if self.candidate_starts.is_empty() {
            self.candidate_starts = self.iter_lengths().collect();
        }
    }

    /// Returns the keys of partition `index`.
    pub fn slice(&self, index: usize) -> KeySlice<'_> {
        let range = index * self.stride..self.ends[index];
        KeySlice {
            keys: &self.keys,
            candidate_start: self
                .candidate_starts
                .get(index)
                .copied()
                .unwrap_or(range.len()),
            range,
        }
    }

    /// Appends the keys of `source` in `range` whose hashes are in `hash_range` to their partitions,
    /// on the back end of `token`, and advances `prefetcher`. Returns `false` if a partition is full.
    pub fn partition(
        &mut self,
        token: SimdToken,
        source: &KeyColumns,
        range: Range<usize>,
        hash_range: HashRange,
        prefetcher: &mut Prefetcher<'_>,
    ) -> bool {
        dispatch!(token, simd => {
            self.partition_chunks(simd, source, range, hash_range, prefetcher)
        })
    }

    /// Implements [`Self::partition`], one chunk of keys at a time.
    #[inline(always)]
    fn partition_chunks<S: Simd>(
        &mut self,
        simd: S,
        source: &KeyColumns,
        range: Range<usize>,
        hash_range: HashRange,
        prefetcher: &mut Prefetcher<'_>,
    ) -> bool {
        // The buffer has first the hash of each key, and then its partition index.
        let ChunkBuffer(buffer) = &mut ChunkBuffer([0; CHUNK_KEYS]);
        for start in range.clone().step_by(CHUNK_KEYS) {
            if self.min_free_capacity < CHUNK_KEYS {
                self.min_free_capacity = self.stride - self.iter_lengths().max().unwrap_or(0);
            }
            let Some(min_free_capacity) = self.min_free_capacity.checked_sub(CHUNK_KEYS) else {
                return false;
            };
            self.min_free_capacity = min_free_capacity;
            let len = CHUNK_KEYS.min(range.end - start);
            let padded_len = len.next_multiple_of(MAX_HASH_LANES);
            source.hash_keys(simd, start, self.salt, &mut buffer[..padded_len]);
            if hash_range == HashRange::ALL {
                buffer
                    .iter_mut()
                    .for_each(|hash| *hash >>= 32 - self.count.ilog2());
                scatter_keys(
                    &mut self.keys,
                    &mut self.ends,
                    source,
                    start,
                    &buffer[..len],
                    prefetcher,
                );
            } else {
                let count = self.select_keys(simd, source, start..start + len, hash_range, buffer);
                scatter_keys(
                    &mut self.keys,
                    &mut self.ends,
                    &self.selected,
                    0,
                    &buffer[..count],
                    prefetcher,
                );
            }
        }
        true
    }

    /// Copies to `selected` the keys of `source` in `range` whose `hashes` are in `hash_range`, and
    /// returns their number. Overwrites the start of `hashes` with their partition indices.
    #[inline(always)]
    fn select_keys<S: Simd>(
        &mut self,
        simd: S,
        source: &KeyColumns,
        range: Range<usize>,
        hash_range: HashRange,
        hashes: &mut [u32; CHUNK_KEYS],
    ) -> usize {
        let ChunkBuffer(offsets) = &mut ChunkBuffer([0; CHUNK_KEYS]);
        let mut count = 0;
        for first in (0..range.len()).step_by(S::u32s::LEN) {
            let hash: S::u32s = load(simd, &hashes[first..]);
            let offset = S::u32s::from_fn(simd, |lane| lane as u32) + first as u32;
            let is_selected = hash_range.contains::<S>(hash) & offset.simd_lt(range.len() as u32);
            let lane_mask = is_selected.to_bitmask();
            // The hash range constrains the high bits, so the low bits select the partition.
            let partition_index = hash & (self.count as u32 - 1);
            compress_store(simd, partition_index, lane_mask, &mut hashes[count..]);
            count += compress_store(simd, offset, lane_mask, &mut offsets[count..]);
        }
        self.selected.clear();
        self.selected.gather(source, range.start, &offsets[..count]);
        count
    }
}

/// Appends key `start + i` of `source` to partition `partition_indices[i]` of `output`, updating
/// `ends` and advancing `prefetcher`.
///
/// If this function is inlined, its loop spills registers and takes a third longer.
#[inline(never)]
fn scatter_keys(
    output: &mut KeyColumns,
    ends: &mut PartitionEnds,
    source: &KeyColumns,
    start: usize,
    partition_indices: &[u32],
    prefetcher: &mut Prefetcher<'_>,
) {
    let initial_ends = if output.words_per_key() > 1 {
        Some(*ends)
    } else {
        None
    };
    let (index_groups, index_tail) = partition_indices.as_chunks::<UNROLLED_KEYS>();
    for (output, source) in output.columns.iter_mut().zip(&source.columns) {
        if let Some(initial_ends) = &initial_ends {
            *ends = *initial_ends;
        }
        let output = &mut output[..];
        let (word_groups, word_tail) =
            source[start..][..partition_indices.len()].as_chunks::<UNROLLED_KEYS>();
        let mut append_word = |partition_index: u32, word: u64| {
            let end = ends[usize::from(partition_index as u8)];
            output[end] = word;
            prefetch(output, end + 2 * WORDS_PER_LINE);
            ends[usize::from(partition_index as u8)] = end + 1;
        };
        for (group_index, (indices, words)) in index_groups.iter().zip(word_groups).enumerate() {
            if group_index % 2 == 0 {
                prefetcher.advance();
            }
            // From partition level 1 on, the source is no longer in the cache.
            prefetch(words, CHUNK_KEYS);
            prefetch(words, CHUNK_KEYS + WORDS_PER_LINE);
            for lane in 0..UNROLLED_KEYS {
                append_word(indices[lane], words[lane]);
            }
        }
        for (&partition_index, &word) in index_tail.iter().zip(word_tail) {
            append_word(partition_index, word);
        }
    }
}
