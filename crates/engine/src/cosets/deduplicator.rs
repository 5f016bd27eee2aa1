//! Deduplication of any number of keys: recursive radix partitioning until a partition fits the
//! cache, and then a Bloom-filtered hash table.

use std::ops::Range;

use cubecensus_simd::SimdToken;

use crate::error::Error;
use crate::kernels::{
    DuplicateDetector, HashRange, KeyColumns, KeySlice, Prefetcher, ProductBatch, RadixPartitions,
};

/// The maximum number of partition levels, including that of the key buffer. A partition that is
/// still large after them consists of equal keys.
const MAX_PARTITION_LEVELS: usize = 4;

/// Some candidates of a coset. Those that are not listed as duplicates are distinct from each other,
/// from all other reported candidates, and from all keys of smaller depth.
pub(super) struct DeduplicatedKeys<'a> {
    pub keys: &'a KeyColumns,
    /// The indices of the candidates in `keys`.
    pub range: Range<usize>,
    /// The index in `keys` to which `duplicate_offsets` are relative.
    pub base: usize,
    /// The duplicates, in no particular order.
    pub duplicate_offsets: &'a [u32],
}

impl DeduplicatedKeys<'_> {
    /// Yields the index in `keys` of each candidate that is not a duplicate, in ascending order.
    pub fn iter_distinct_indices(&self) -> impl Iterator<Item = usize> {
        let mut offsets = self.duplicate_offsets.to_vec();
        offsets.sort_unstable();
        let mut duplicates = offsets
            .into_iter()
            .map(|offset| self.base + offset as usize)
            .peekable();
        self.range
            .clone()
            .filter(move |index| duplicates.next_if_eq(index).is_none())
    }
}

/// A callback that receives the candidates of one partition at a time.
pub(super) type ReportFn<'r> = dyn FnMut(DeduplicatedKeys<'_>) -> Result<(), Error> + 'r;

/// One thread's buffers for deduplication.
pub(super) struct Deduplicator {
    partition_levels: Vec<RadixPartitions>,
    leaf: LeafDeduplicator,
}

/// The buffers for keys that fit the cache or cannot be partitioned further.
struct LeafDeduplicator {
    token: SimdToken,
    max_leaf_keys: usize,
    detector: DuplicateDetector,
    /// The concatenation of several threads' slices.
    merged_keys: KeyColumns,
}

impl Deduplicator {
    /// Creates a deduplicator for keys of `words_per_key` words and the back end of `token`, which
    /// partitions more than `max_leaf_keys` keys.
    pub fn new(
        token: SimdToken,
        words_per_key: usize,
        max_leaf_keys: usize,
    ) -> Result<Self, Error> {
        Ok(Self {
            partition_levels: (1..MAX_PARTITION_LEVELS)
                .map(|level| RadixPartitions::new(words_per_key, level))
                .collect(),
            leaf: LeafDeduplicator {
                token,
                max_leaf_keys,
                detector: DuplicateDetector::new(token)?,
                merged_keys: KeyColumns::new(words_per_key),
            },
        })
    }

    /// Prepares for about `expected_key_count` keys that are inserted while they are generated.
    pub fn start_streaming(&mut self, expected_key_count: usize) -> Result<(), Error> {
        self.leaf.detector.reset(expected_key_count)
    }

    /// Inserts the latest of the streamed `keys`, and advances `prefetcher` meanwhile.
    pub fn stream_new_keys(&mut self, keys: &KeyColumns, prefetcher: Prefetcher<'_>) {
        self.leaf.detector.insert_new_keys(keys, prefetcher);
    }

    /// Passes the candidates of `slice`, which has all the streamed keys, to `report`.
    pub fn finish_streaming(
        &mut self,
        slice: &KeySlice<'_>,
        report: &mut ReportFn<'_>,
    ) -> Result<(), Error> {
        report_duplicates(&mut self.leaf.detector, slice, report)
    }

    /// Passes the candidates of one partition to `report`. `slices` has each thread's part of it.
    pub fn deduplicate(
        &mut self,
        slices: &[KeySlice<'_>],
        report: &mut ReportFn<'_>,
    ) -> Result<(), Error> {
        self.leaf
            .deduplicate_recursively(slices, &mut self.partition_levels, report)
    }
}

impl LeafDeduplicator {
    /// Passes the candidates of `slices` to `report`, after partitioning them through as many of
    /// `partition_levels` as they need.
    fn deduplicate_recursively(
        &mut self,
        slices: &[KeySlice<'_>],
        partition_levels: &mut [RadixPartitions],
        report: &mut ReportFn<'_>,
    ) -> Result<(), Error> {
        if slices
            .iter()
            .all(|slice| slice.candidate_range().is_empty())
        {
            return Ok(());
        }
        let key_count = slices.iter().map(|slice| slice.range.len()).sum();
        if key_count > self.max_leaf_keys
            && let Some((partitions, deeper_levels)) = partition_levels.split_first_mut()
            && partition_slices(self.token, slices, key_count, partitions)
        {
            return (0..partitions.count()).try_for_each(|index| {
                self.deduplicate_recursively(&[partitions.slice(index)], deeper_levels, report)
            });
        }
        self.detector.reset(key_count)?;
        if let [slice] = slices {
            return report_duplicates(&mut self.detector, slice, report);
        }
        self.merged_keys.clear();
        for slice in slices {
            self.detector
                .append_and_insert(&mut self.merged_keys, slice.keys, slice.known_range());
        }
        let candidate_start = self.merged_keys.len();
        for slice in slices {
            self.detector.append_and_insert(
                &mut self.merged_keys,
                slice.keys,
                slice.candidate_range(),
            );
        }
        let merged = KeySlice {
            keys: &self.merged_keys,
            range: 0..key_count,
            candidate_start,
        };
        report_duplicates(&mut self.detector, &merged, report)
    }
}

/// Replaces the contents of `partitions` by the `key_count` keys of `slices`, on the back end of
/// `token`. Returns `false` if a partition is full.
fn partition_slices(
    token: SimdToken,
    slices: &[KeySlice<'_>],
    key_count: usize,
    partitions: &mut RadixPartitions,
) -> bool {
    let empty_batch = &mut ProductBatch::default();
    let mut append_keys = |partitions: &mut RadixPartitions, keys, range| {
        partitions.partition(
            token,
            keys,
            range,
            HashRange::ALL,
            &mut empty_batch.prefetcher(),
        )
    };
    partitions.clear(key_count + key_count / 4, key_count);
    if !slices
        .iter()
        .all(|slice| append_keys(partitions, slice.keys, slice.known_range()))
    {
        return false;
    }
    partitions.begin_candidates();
    slices
        .iter()
        .all(|slice| append_keys(partitions, slice.keys, slice.candidate_range()))
}

/// Inserts the rest of `slice` into `detector`, and passes its candidates to `report`.
fn report_duplicates(
    detector: &mut DuplicateDetector,
    slice: &KeySlice<'_>,
    report: &mut ReportFn<'_>,
) -> Result<(), Error> {
    report(DeduplicatedKeys {
        keys: slice.keys,
        base: slice.range.start,
        range: slice.candidate_range(),
        duplicate_offsets: detector.find_duplicates(
            slice.keys,
            slice.range.clone(),
            slice.candidate_start,
        ),
    })
}

#[cfg(test)]
mod tests {
    use cubecensus_simd::Backend;
    use rustc_hash::FxHashSet;

    use super::*;

    #[test]
    fn exactly_the_new_keys_are_reported_at_every_recursion_depth() {
        let mut rng = fastrand::Rng::with_seed(1);
        // Words for each key, keys for each slice, slices, and values for each word.
        let cases = [
            (1, 100, 1, 100),
            (1, 40_000, 3, 40_000),
            (3, 9000, 1, 20),
            (2, 20, 4, 10),
            (1, 5000, 2, 3),
        ];
        for (backend, case) in itertools::iproduct!(Backend::available(), cases) {
            let (words_per_key, len, slice_count, value_count) = case;
            let mut draw_key = || (0..words_per_key).map(|_| rng.u64(..value_count)).collect();
            let lists: Vec<Vec<Vec<u64>>> = (0..slice_count)
                .map(|_| (0..len).map(|_| draw_key()).collect())
                .collect();
            let candidate_start = len / 4;
            let known: FxHashSet<_> = lists
                .iter()
                .flat_map(|list| &list[..candidate_start])
                .collect();
            let all: FxHashSet<_> = lists.iter().flatten().collect();
            let mut expected: Vec<_> = all.difference(&known).map(|&key| key.clone()).collect();

            let columns: Vec<_> = lists
                .iter()
                .map(|list| KeyColumns::from_rows(list))
                .collect();
            let slices: Vec<_> = columns
                .iter()
                .map(|keys| KeySlice {
                    keys,
                    range: 0..len,
                    candidate_start,
                })
                .collect();
            let token = backend.try_token().unwrap();
            let mut deduplicator = Deduplicator::new(token, words_per_key, 128).unwrap();
            let mut actual = Vec::new();
            let mut collect_keys = |result: DeduplicatedKeys<'_>| {
                for index in result.iter_distinct_indices() {
                    actual.extend(result.keys.to_rows(index..index + 1));
                }
                Ok(())
            };
            deduplicator
                .deduplicate(&slices, &mut collect_keys)
                .unwrap();
            actual.sort_unstable();
            expected.sort_unstable();
            assert_eq!(actual, expected, "{backend}, {case:?}");
        }
    }
}
