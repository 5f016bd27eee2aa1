//! The kernels that treat keys as opaque words, compared with hash maps on random keys.

use std::collections::HashMap;

use cubecensus_simd::{Backend, SimdToken, dispatch};
use itertools::Itertools;
use proptest::prelude::*;

use crate::kernels::keys::MAX_HASH_LANES;
use crate::kernels::{
    DuplicateDetector, FirstOccurrenceTable, HashRange, KeyColumns, ProductBatch, RadixPartitions,
};
use crate::test_support::random_spaces::create_config;

/// The salt of the hash function that defines passes.
const PASS_HASH_SALT: usize = 2;
/// The pass hash of the key in `the_pass_hash_is_that_of_version_1_checkpoints`.
const VERSION_1_HASH: u32 = 0xbf7e_0d42;

type KeyRow = Vec<u64>;

fn iter_tokens() -> impl Iterator<Item = SimdToken> {
    Backend::available().map(|backend| backend.try_token().unwrap())
}

/// Returns `len` keys of `words_per_key` words, drawn with `seed` from `distinct_count` keys that
/// often differ in only one word.
fn draw_rows(seed: u64, words_per_key: usize, len: usize, distinct_count: usize) -> Vec<KeyRow> {
    let mut rng = fastrand::Rng::with_seed(seed);
    let mut row = vec![0; words_per_key];
    let mut mutate_row = || {
        row[rng.usize(..words_per_key)] = rng.u64(..);
        row.clone()
    };
    let pool = (0..distinct_count).map(|_| mutate_row()).collect_vec();
    (0..len)
        .map(|_| pool[rng.usize(..distinct_count)].clone())
        .collect()
}

fn random_rows() -> impl Strategy<Value = Vec<KeyRow>> {
    (any::<u64>(), 1..4usize, 1..3000usize, 1..4000usize).prop_map(
        |(seed, words_per_key, len, distinct_count)| {
            draw_rows(seed, words_per_key, len, distinct_count)
        },
    )
}

/// Returns the index of the first occurrence of each of `rows`.
fn find_first_occurrences_naively(rows: &[KeyRow]) -> Vec<u32> {
    let mut first_indices = HashMap::new();
    let indexed_rows = rows.iter().zip(0..);
    indexed_rows
        .map(|(row, index)| *first_indices.entry(row).or_insert(index))
        .collect()
}

/// Returns the indices from `candidate_start` on of the `rows` that equal an earlier row.
fn find_duplicates_naively(rows: &[KeyRow], candidate_start: usize) -> Vec<u32> {
    find_first_occurrences_naively(rows)
        .into_iter()
        .zip(0..)
        .skip(candidate_start)
        .filter_map(|(first_index, index)| (first_index != index).then_some(index))
        .collect()
}

fn sort_offsets(offsets: &[u32]) -> Vec<u32> {
    offsets.iter().copied().sorted().collect()
}

/// Returns the hash that assigns each of `rows` to a pass, computed on the back end of `token`.
fn compute_pass_hashes(token: SimdToken, rows: &[KeyRow]) -> Vec<u32> {
    let keys = KeyColumns::from_rows(rows);
    let mut hashes = vec![0; rows.len().next_multiple_of(MAX_HASH_LANES)];
    dispatch!(token, simd => keys.hash_keys(simd, 0, PASS_HASH_SALT, &mut hashes));
    hashes.truncate(rows.len());
    hashes
}

fn check_first_occurrences(rows: &[KeyRow]) {
    let keys = KeyColumns::from_rows(rows);
    let mut table = FirstOccurrenceTable::default();
    for (token, start) in iter_tokens().cartesian_product([0, rows.len() / 3]) {
        let actual = table.find_first_occurrences(token, &keys, start..rows.len());
        assert_eq!(
            actual,
            find_first_occurrences_naively(&rows[start..]),
            "{token:?}"
        );
    }
}

/// Checks the three ways of inserting `rows` into a detector that is sized for `expected_key_count`.
fn check_duplicates(rows: &[KeyRow], expected_key_count: usize) {
    let source = KeyColumns::from_rows(rows);
    let len = rows.len();
    let candidate_start = len / 4;
    let expected = find_duplicates_naively(rows, candidate_start);
    for token in iter_tokens() {
        let mut detector = DuplicateDetector::new(token).unwrap();
        let inner_range = len / 8..len - len / 8;
        detector.reset(expected_key_count).unwrap();
        let actual = detector.find_duplicates(&source, inner_range.clone(), candidate_start);
        let inner_expected = find_duplicates_naively(&rows[inner_range], candidate_start);
        assert_eq!(sort_offsets(actual), inner_expected, "{token:?}, in place");

        let mut keys = KeyColumns::new(source.words_per_key());
        detector.reset(expected_key_count).unwrap();
        for start in (0..len).step_by(333) {
            keys.extend(&source, start..len.min(start + 333));
            detector.insert_new_keys(&keys, ProductBatch::default().prefetcher());
        }
        let actual = detector.find_duplicates(&keys, 0..len, candidate_start);
        assert_eq!(sort_offsets(actual), expected, "{token:?}, streamed");

        keys.clear();
        detector.reset(expected_key_count).unwrap();
        detector.append_and_insert(&mut keys, &source, 0..candidate_start);
        detector.append_and_insert(&mut keys, &source, candidate_start..len);
        let actual = detector.find_duplicates(&keys, 0..len, candidate_start);
        assert_eq!(sort_offsets(actual), expected, "{token:?}, appended");
    }
}

/// Checks the partitions of `rows`, sized for `expected_key_count`, in each of `pass_count` passes.
fn check_partitions(rows: &[KeyRow], expected_key_count: usize, pass_count: usize) {
    let source = KeyColumns::from_rows(rows);
    let candidate_start = rows.len() / 4;
    let hashes = compute_pass_hashes(Backend::Portable.try_token().unwrap(), rows);
    let hash_ranges = HashRange::ALL.split(pass_count).unwrap();
    let mut batch = ProductBatch::default();
    let mut partitions = RadixPartitions::new(source.words_per_key(), 0);
    for (token, pass_index) in iter_tokens().cartesian_product(0..pass_count) {
        let mut append_keys = |partitions: &mut RadixPartitions, range| {
            let hash_range = hash_ranges[pass_index];
            assert!(partitions.partition(
                token,
                &source,
                range,
                hash_range,
                &mut batch.prefetcher()
            ));
        };
        // Even a single partition can store all keys.
        partitions.clear(0, expected_key_count);
        partitions.clear(rows.len() * partitions.count(), expected_key_count);
        append_keys(&mut partitions, 0..candidate_start);
        partitions.begin_candidates();
        append_keys(&mut partitions, candidate_start..rows.len());

        let compute_bound = |index: usize| (1 << 32) * index as u64 / pass_count as u64;
        let pass_hashes = compute_bound(pass_index)..compute_bound(pass_index + 1);
        let count = partitions.count() as u32;
        let mut expected = vec![[Vec::new(), Vec::new()]; partitions.count()];
        for (index, (row, &hash)) in rows.iter().zip(&hashes).enumerate() {
            if pass_hashes.contains(&hash.into()) {
                let partition_index = if pass_count == 1 {
                    hash >> (32 - count.ilog2())
                } else {
                    hash % count
                };
                expected[partition_index as usize][usize::from(index >= candidate_start)]
                    .push(row.clone());
            }
        }
        for (partition_index, expected) in expected.iter().enumerate() {
            let slice = partitions.slice(partition_index);
            let actual = [slice.known_range(), slice.candidate_range()]
                .map(|range| slice.keys.to_rows(range));
            assert_eq!(&actual, expected, "{token:?}, pass {pass_index}");
        }
    }
}

proptest! {
    #![proptest_config(create_config(1, 8))]

    #[test]
    fn first_occurrences_match_a_hash_map(rows in random_rows()) {
        check_first_occurrences(&rows);
    }

    #[test]
    fn duplicates_match_a_hash_map(rows in random_rows(), expected_key_count in 0..4000usize) {
        check_duplicates(&rows, expected_key_count);
    }

    #[test]
    fn partitions_preserve_order_and_follow_the_hash(
        rows in random_rows(),
        size_exponent in 0..24u32,
        pass_count in 1..4usize,
    ) {
        check_partitions(&rows, 1 << size_exponent, pass_count);
    }
}

#[test]
fn key_counts_around_the_maximum_link_are_handled() {
    for len in [DuplicateDetector::MAX_KEYS, DuplicateDetector::MAX_KEYS + 1] {
        check_duplicates(&draw_rows(1, 1, len, len), len);
    }
}

#[test]
fn the_pass_hash_is_that_of_version_1_checkpoints() {
    for token in iter_tokens() {
        let hashes = compute_pass_hashes(token, &[vec![0x0123_4567_89ab_cdef, 42]]);
        assert_eq!(hashes, [VERSION_1_HASH], "{token:?}");
    }
}

#[test]
fn a_full_partition_is_reported() {
    let keys = KeyColumns::from_rows(&vec![vec![7]; 5000]);
    let mut batch = ProductBatch::default();
    for token in iter_tokens() {
        let mut partitions = RadixPartitions::new(1, 0);
        partitions.clear(5000, 5000);
        assert!(!partitions.partition(
            token,
            &keys,
            0..5000,
            HashRange::ALL,
            &mut batch.prefetcher()
        ));
    }
}

#[test]
fn split_hash_ranges_are_adjacent_and_limited_in_number() {
    let ranges = HashRange::ALL.split(3).unwrap();
    assert_eq!(
        ranges.iter().map(|range| range.fraction()).sum::<f64>(),
        1.0
    );
    assert_eq!(ranges[0].preceding(), None);
    assert_eq!(ranges[1].preceding(), Some(ranges[0]));
    assert_eq!(
        serde_json::to_string(&ranges[1]).unwrap(),
        r#"{"first":1431655765,"span":1431655764,"key_order":"displaced-first"}"#
    );
    assert!(
        HashRange::ALL
            .split(1 << 21)
            .unwrap_err()
            .is_out_of_memory()
    );
}
