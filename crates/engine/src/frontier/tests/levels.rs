//! The contents of levels, their parents and their filter, on every back end and by every method.

use std::collections::{BTreeMap, BTreeSet};

use cubecensus_puzzle::{Metric, Position, Puzzle, Space, SpaceOptions};
use cubecensus_simd::Backend;
use itertools::Itertools;
use proptest::collection::vec;
use proptest::prelude::*;
use proptest::sample::select;
use proptest::test_runner::RngSeed;

use super::support::{
    AMPLE_BYTES, CosetChoice, NaiveLevel, assert_levels_equal, build_cube_space, build_dial_space,
    create_table, expand_to_depth, parse_space, run_in_pool, search_naively,
};
use crate::error::Error;
use crate::frontier::table::Thresholds;
use crate::frontier::{FilteredTable, FrontierTable};
use crate::system::memory_budget::MemoryBudget;

const COSET_CHOICES: [CosetChoice; 4] = [
    CosetChoice::Empty,
    CosetChoice::FirstOrbitPieces,
    CosetChoice::FirstOrbit,
    CosetChoice::WholePosition,
];

/// Thresholds at which even small levels use all threads, passes and the hash set.
const LOW_THRESHOLDS: Thresholds = Thresholds {
    min_parallel_candidates: 0,
    max_merged_candidates: 150,
    max_scanned_levels: 0,
    hash_cost_factor: 0,
};

const ILLEGAL_PUZZLE: &str = "Set P 6 1\nSet Q 3 2\nSolved\nEnd\n\
    Move A\nP\n2 3 4 5 6 1\nQ\n2 3 1\n1 0 0\nEnd\nMove B\nP\n2 1 3 4 5 6\nEnd\n\
    Illegal P 3 1\nIllegal P 5 2\n";

/// Asserts that every table of `space` up to `max_depth` equals the naive search, for each of
/// `cosets` and `backends`, at default and at low thresholds.
fn check_space(space: &Space, max_depth: u32, cosets: &[CosetChoice], backends: &[Backend]) {
    let expected = search_naively(space, max_depth, 1200);
    let max_depth = expected.len() as u32 - 1;
    let all_thresholds = [Thresholds::default(), LOW_THRESHOLDS];
    run_in_pool(3, || {
        for (&coset, &backend, thresholds) in itertools::iproduct!(cosets, backends, all_thresholds)
        {
            let budget = MemoryBudget::new(AMPLE_BYTES);
            let mut table = create_table(space, coset, max_depth, backend, &budget);
            table.thresholds = thresholds;
            expand_to_depth(&mut table, max_depth);
            assert_levels_equal(&table, &expected);
            assert_parents_equal(&table, &expected);
        }
    });
}

/// Asserts that the parents and preimages that `table` reports are those in `expected_levels`.
fn assert_parents_equal(table: &FrontierTable<'_>, expected_levels: &[NaiveLevel]) {
    let generators = table.space().generators();
    let symmetries = table.symmetry_tables().symmetries();
    let mut positions_by_id: Vec<BTreeMap<usize, Position>> = Vec::new();
    for (depth, level) in (0..).zip(expected_levels) {
        let tasks = table.fold_buckets(depth, Vec::new, |entries, bucket, values| {
            let positions = (0..values.len())
                .map(bucket.unpack_positions())
                .collect_vec();
            let mut last_moves = vec![BTreeSet::new(); positions.len()];
            bucket.for_each_parent(|parent| {
                let generator = &generators[parent.generator_index];
                let position = positions[parent.child_index]
                    .apply_permutation(&generator.permutation.inverse());
                let stored = &positions_by_id[(depth - generator.cost) as usize][&parent.entry_id];
                assert_eq!(
                    symmetries[usize::from(parent.symmetry)].map_position(&position),
                    *stored
                );
                assert!(last_moves[parent.child_index].insert(parent.generator_index));
            });
            for (position, last_moves) in positions.iter().zip(last_moves) {
                assert_eq!(last_moves, level[position]);
            }
            let mut preimage_count = 0;
            bucket.for_each_preimage(|symmetry, entry_index, preimage_index| {
                let image =
                    symmetries[usize::from(symmetry)].map_position(&positions[preimage_index]);
                assert_eq!(image, positions[entry_index]);
                preimage_count += 1;
            });
            assert_eq!(
                preimage_count,
                (symmetries.len() / bucket.orbit_size() - 1) * positions.len()
            );
            entries.extend((bucket.first_entry_id()..).zip(positions));
            Ok::<_, Error>(())
        });
        let positions: BTreeMap<_, _> = tasks.unwrap().into_iter().flatten().collect();
        assert_eq!(
            positions.len(),
            table.entry_count(depth),
            "entry ids are distinct"
        );
        assert!(positions.keys().all(|&id| id < table.entry_id_count(depth)));
        positions_by_id.push(positions);
    }
}

#[test]
fn levels_equal_the_naive_search_on_every_back_end() {
    let free_frame = Puzzle::cube(2)
        .unwrap()
        .space(&SpaceOptions::default())
        .unwrap();
    let spaces = [
        (build_cube_space(Metric::Qtm, "", ""), 3),
        (build_cube_space(Metric::Qtm, "U,R2=3,D2=2,F", ""), 5),
        (build_cube_space(Metric::Listed, "U,R,D", "corners"), 7),
        (
            build_cube_space(Metric::Ftm, "", "edges:orient,FR=FL=BR=BL"),
            3,
        ),
        (free_frame, 2),
        (parse_space(ILLEGAL_PUZZLE, Metric::Listed), 40),
        (build_dial_space(&[7, 70], Metric::Listed), 80),
    ];
    let backends = Backend::available().collect_vec();
    for (space, max_depth) in spaces {
        check_space(&space, max_depth, &COSET_CHOICES, &backends);
    }
}

#[test]
fn filtered_table_has_no_false_negatives() {
    let space = build_cube_space(Metric::Listed, "U,R,F2=2", "");
    let levels = search_naively(&space, 7, usize::MAX);
    let pairs = crate::move_pruning::MovePairTable::new(&space);
    for (coset, backend) in itertools::iproduct!(COSET_CHOICES, Backend::available().collect_vec())
    {
        let filtered = run_in_pool(2, || {
            let mut table =
                create_table(&space, coset, 6, backend, &MemoryBudget::new(AMPLE_BYTES));
            expand_to_depth(&mut table, 6);
            let entry_count = (0..=6).map(|depth| table.entry_count(depth)).sum();
            FilteredTable::new(table, entry_count).unwrap()
        });
        let (mut tested_count, mut false_positive_count) = (0, 0);
        for (depth, level) in (0..).zip(&levels) {
            for position in level.keys() {
                assert_eq!(filtered.find_depth(position), (depth <= 6).then_some(depth));
                let length = 1 + depth % filtered.max_filtered_length();
                let hits = filtered.filter_words(position, length, None, &pairs);
                let mut words = vec![Vec::new()];
                for _ in 0..length {
                    let extend = |word: Vec<usize>| {
                        let letters = pairs.predecessors(word.last().copied()).iter();
                        letters.map(move |&letter| [&word[..], &[letter]].concat())
                    };
                    words = words.into_iter().flat_map(extend).collect();
                }
                assert_eq!(hits.tested_count, words.len());
                tested_count += words.len();
                for word in words {
                    let is_hit = hits.words.contains(&word);
                    let start =
                        space.apply_inverse_word(position, &word.into_iter().rev().collect_vec());
                    let is_stored = levels[..=6].iter().any(|level| level.contains_key(&start));
                    assert!(is_hit || !is_stored);
                    false_positive_count += usize::from(is_hit && !is_stored);
                }
            }
        }
        assert!(
            false_positive_count <= tested_count / 100,
            "{false_positive_count}"
        );
    }
}

#[test]
fn table_is_exhausted_after_as_many_empty_levels_as_the_maximum_cost() {
    let space = build_cube_space(Metric::Listed, "U2=3", "");
    let exhausted_flags = run_in_pool(1, || {
        let budget = MemoryBudget::new(AMPLE_BYTES);
        let mut table = create_table(&space, CosetChoice::Empty, 6, Backend::best(), &budget);
        let check_depth = |depth| {
            expand_to_depth(&mut table, depth);
            table.is_exhausted()
        };
        (0..=6).map(check_depth).collect_vec()
    });
    assert_eq!(
        exhausted_flags,
        [false, false, false, false, false, false, true]
    );
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 40, rng_seed: RngSeed::Fixed(14), ..Default::default() })]

    #[test]
    fn levels_equal_the_naive_search_for_random_generators(
        moves in vec((vec(select(&["U", "R", "F", "D2", "L'", "B2"][..]), 1..4), 1..4u32), 1..4),
        metric in select(&[Metric::Qtm, Metric::Listed][..]),
        pieces in select(&["corners", "corners:place", "DF,DR,DFR", "corners:orient,UF=UB", "corners,edges"][..]),
        goals in vec(select(&["U", "R F", "D2 B"][..]), 0..3),
        coset in select(&COSET_CHOICES[..]),
        backend in select(Backend::available().collect_vec()),
    ) {
        let moves = moves.iter().map(|(turns, cost)| format!("{}={cost}", turns.join(" ")));
        let options = SpaceOptions {
            metric,
            moves: Some(moves.collect_vec().join(",")),
            pieces: Some(pieces.into()),
            goals: goals.into_iter().map(String::from).collect(),
            ..SpaceOptions::default()
        };
        let space = Puzzle::cube(3).unwrap().space(&options);
        prop_assume!(space.is_ok());
        check_space(&space.unwrap(), 7, &[coset], &[backend]);
    }
}
