//! Syllables, against published figures, Bryan's definition and a naive dominator computation.

use std::assert_matches;
use std::collections::{BTreeSet, HashMap};

use cubecensus_analysis::syllables::{
    DuplicateClass, Duplicates, Factoriser, ReferenceSyllables, SyllableCensus, SyllableError,
    confirm_syllables, count_syllables, list_syllable_representatives,
};
use cubecensus_analysis::{Error, GraphError, Means};
use cubecensus_engine::{Backend, Depth, Ending, StopReason};
use cubecensus_puzzle::{Metric, Position, Puzzle, Space, SpaceOptions};
use itertools::Itertools;
use num_rational::Ratio;
use proptest::collection::vec;
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use crate::support::{
    apply_to_goal, build_irregular_spaces, build_space, create_means, parse_word,
    read_published_column,
};

/// Counts the syllables of `space` up to `depth`.
fn run_census(space: &Space, depth: Depth) -> SyllableCensus {
    count_syllables(space, depth, create_means()).unwrap()
}

/// Returns S\[n\] for each depth n of `census`.
fn list_syllable_counts(census: &SyllableCensus) -> Vec<u128> {
    (0..census.level_count())
        .map(|length| census.syllable_count(length))
        .collect()
}

/// Returns the space in `metric` whose generators each turn the cycles with the lengths in one of
/// `cycle_lengths`.
fn build_cycle_space(cycle_lengths: &[&[usize]], metric: Metric) -> Space {
    let mut sets = String::new();
    let mut moves = String::new();
    for (name, lengths) in ('A'..).zip(cycle_lengths) {
        moves += &format!("Move {name}\n");
        for length in *lengths {
            sets += &format!("Set {name}{length} {length} 1\n");
            moves += &format!("{name}{length}\n{}\n", (2..=*length).chain([1]).join(" "));
        }
        moves += "End\n";
    }
    let puzzle = Puzzle::parse("cycles.tws", &format!("{sets}Solved\nEnd\n{moves}"));
    let options = SpaceOptions {
        metric,
        ..SpaceOptions::default()
    };
    puzzle.unwrap().space(&options).unwrap()
}

/// Returns the terms of `space` up to `max_depth`, from every position's set of dominators.
fn count_terms_naively(space: &Space, max_depth: usize) -> Vec<Vec<u128>> {
    type Dominators = BTreeSet<(usize, Position)>;
    let mut levels = vec![HashMap::<Position, Dominators>::new(); max_depth + 1];
    let goals = space
        .goals()
        .iter()
        .map(|goal| space.canonicalise_rotation(goal));
    levels[0].extend(goals.map(|goal| (goal, BTreeSet::new())));
    let mut terms = Vec::new();
    let mut visited = BTreeSet::new();
    for depth in 0..=max_depth {
        terms.push(vec![0; depth]);
        for (position, mut dominators) in std::mem::take(&mut levels[depth]) {
            if !space.is_legal(&position) || !visited.insert(position.clone()) {
                continue;
            }
            if depth > 0 {
                dominators.insert((depth, position.clone()));
                terms[depth][dominators.first().unwrap().0 - 1] += 1;
            }
            for generator in space.generators() {
                if let Some(level) = levels.get_mut(depth + generator.cost as usize) {
                    let child = position.apply_permutation(&generator.permutation);
                    level
                        .entry(space.canonicalise_rotation(&child))
                        .and_modify(|shared| shared.retain(|node| dominators.contains(node)))
                        .or_insert_with(|| dominators.clone());
                }
            }
        }
    }
    terms
}

#[test]
fn terms_up_to_six_quarter_turns_are_bryans() {
    let census = run_census(&Space::cube(Metric::Qtm), Depth::To(6));
    assert_eq!(
        census.position_counts(),
        &read_published_column("3x3x3-qtm.csv", 1)[..7]
    );
    assert_eq!(list_syllable_counts(&census), [0, 12, 18, 12, 3, 0, 696]);
    assert_eq!(census.level(5).terms, [80088, 12816, 912, 24, 0]);
    assert_eq!(census.level(6).terms, [749_376, 120_036, 8544, 228, 0, 696]);
    let two_thirds = Ratio::new(2, 3);
    assert_eq!(
        census.compute_coefficient(6, 1),
        Some(two_thirds * 749_376 / 750_720)
    );
    assert_eq!(census.compute_coefficient(6, 3), Some(two_thirds));
    assert_eq!(census.compute_coefficient(6, 5), None);
    assert_eq!(census.compute_coefficient(6, 6), Some(1.into()));
    assert_eq!(census.ending, Ending::DepthReached);
}

#[test]
fn bottleneck_rule_agrees_with_the_definition_on_every_position() {
    let cases = [
        (Space::cube(Metric::Qtm), 7),
        (Space::cube(Metric::Ftm), 5),
        (build_space(3, Metric::Ftm, "U2,D2,R2,L2", ""), 6),
    ];
    for (space, depth) in cases {
        let reference = ReferenceSyllables::new(&space, depth, create_means()).unwrap();
        let census = confirm_syllables(&space, &reference, create_means()).unwrap();
        assert_eq!(census.level_count(), depth + 1);
    }
}

#[test]
fn reference_of_another_space_fails_the_comparison() {
    let other_space = build_space(3, Metric::Qtm, "U,R", "");
    let reference = ReferenceSyllables::new(&other_space, 2, create_means()).unwrap();
    assert_matches!(
        confirm_syllables(
            &build_space(3, Metric::Ftm, "U,R", ""),
            &reference,
            create_means()
        ),
        Err(Error::Syllable(SyllableError::LevelMismatch { depth: 1 }))
    );
}

#[test]
fn reference_needs_a_group_with_small_orbits() {
    let build_reference = |space| ReferenceSyllables::new(&space, 2, create_means()).err();
    assert_matches!(
        build_reference(build_space(3, Metric::Listed, "U,R", "")),
        Some(Error::Graph(GraphError::NotAGroup))
    );
    assert_matches!(
        build_reference(build_cycle_space(&[&[257]], Metric::Qtm)),
        Some(Error::Graph(GraphError::TooManyColours { max_count: 256 }))
    );
}

#[test]
fn duplicates_at_six_quarter_turns_form_four_classes() {
    let space = Space::cube(Metric::Qtm);
    let reference = ReferenceSyllables::new(&space, 6, create_means()).unwrap();
    let classes = Duplicates::group_by_class(&space, &reference, 6)
        .unwrap()
        .unwrap();
    let sizes = (classes.values()).map(|class| {
        (
            class.positions.len(),
            class.ending_counts,
            class.surplus_count(),
        )
    });
    let expected_sizes = [
        (432, [864, 0], 432),
        (144, [288, 0], 144),
        (96, [96, 96], 96),
        (24, [96, 0], 72),
    ];
    assert_eq!(sizes.collect_vec(), expected_sizes);
    for (class, example) in [
        (DuplicateClass::D, "U R U U B L"),
        (DuplicateClass::Z, "U R U R' F' U"),
        (DuplicateClass::Z, "U' R U R' F' U'"),
        (DuplicateClass::BC, "U R U' B' R R"),
        (DuplicateClass::E, "U' R U R' F' U"),
    ] {
        let node = reference
            .graph()
            .apply_word(&parse_word(&space, example))
            .unwrap();
        let node = reference.graph().canonicalise_node(node);
        assert!(classes[&class].positions.contains(&node), "{example}");
    }
}

#[test]
fn definition_factorises_the_examples() {
    let space = Space::cube(Metric::Qtm);
    let reference = ReferenceSyllables::new(&space, 6, create_means()).unwrap();
    let graph = reference.graph();
    for expected in [
        &["U", "R L"][..],
        &["U U", "R", "F", "L L"],
        &["R L L", "U U D"],
    ] {
        let node = graph
            .apply_word(&parse_word(&space, &expected.join(" ")))
            .unwrap();
        let syllables = reference.factorise(node).unwrap().into_iter();
        let actual = syllables.map(|syllable| space.format_word(&graph.find_normal_word(syllable)));
        assert_eq!(actual.collect_vec(), expected);
    }
    for (length, maneuver_count) in [(2, 2), (3, 6), (4, 14)] {
        for syllable in reference.iter_syllables(length) {
            assert_eq!(
                reference.find_maneuvers(syllable).unwrap().len(),
                maneuver_count
            );
        }
    }
}

#[test]
fn corners_give_bryans_table() {
    let census = run_census(&build_space(3, Metric::Qtm, "", "corners"), Depth::All);
    let read_column = |index| read_published_column("corners-qtm-syllables.csv", index);
    assert_eq!(census.position_counts(), read_column(1));
    assert_eq!(list_syllable_counts(&census), read_column(2));
    assert_eq!(census.ending, Ending::Complete);
}

#[test]
fn terms_equal_the_naive_dominators_in_any_space() {
    let mut cases = build_irregular_spaces();
    cases.extend([
        ("narrow free frame", build_space(2, Metric::Qtm, "", ""), 3),
        ("wide free frame", build_space(2, Metric::Qtm, "", ""), 6),
        (
            "whole small group",
            build_space(3, Metric::Qtm, "R2 L,F,F R", "corners:place"),
            12,
        ),
        (
            "large costs",
            build_space(3, Metric::Qtm, "U=7,R=255", "corners"),
            700,
        ),
        (
            "large orbit",
            build_cycle_space(&[&[257], &[3]], Metric::Listed),
            40,
        ),
    ]);
    for (name, space, depth) in cases {
        let census = run_census(&space, Depth::To(depth));
        let terms = (0..census.level_count())
            .map(|depth| census.level(depth).terms)
            .collect_vec();
        assert_eq!(
            terms,
            count_terms_naively(&space, terms.len() - 1),
            "{name}"
        );
        assert_matches!(
            census.ending,
            Ending::Complete | Ending::DepthReached,
            "{name}"
        );
    }
}

#[test]
fn long_cycle_has_only_its_moves_and_its_antipode_as_syllables() {
    let space = build_cycle_space(&[&[2, 3, 5, 7, 11, 13]], Metric::Qtm);
    let census = run_census(&space, Depth::Auto);
    assert_eq!(census.ending, Ending::Complete);
    let syllable_counts = list_syllable_counts(&census).into_iter().enumerate();
    let nonzero_counts = syllable_counts.filter(|&(_, count)| count > 0);
    assert_eq!(nonzero_counts.collect_vec(), [(1, 2), (15_015, 1)]);
    assert_eq!(census.term(15_014, 1), 2);
}

#[test]
fn threads_back_ends_and_memory_do_not_change_the_census() {
    let space = Space::cube(Metric::Ftm);
    let expected = run_census(&space, Depth::To(5));
    let resources = [(1, 1 << 30), (3, 24 << 20), (5, 1 << 28)];
    for (backend, (thread_count, memory)) in Backend::available().zip(resources.into_iter().cycle())
    {
        let pool = rayon::ThreadPoolBuilder::new()
            .num_threads(thread_count)
            .build()
            .unwrap();
        let means = Means {
            backend,
            memory,
            ..create_means()
        };
        assert_eq!(
            pool.install(|| count_syllables(&space, Depth::To(5), means))
                .unwrap(),
            expected
        );
    }
}

#[test]
fn census_at_the_memory_limit_keeps_its_finished_levels() {
    let space = build_cycle_space(&[&[2, 3, 5, 7, 11, 13, 17]], Metric::Qtm);
    let means = Means {
        memory: 4 << 20,
        ..create_means()
    };
    let census = count_syllables(&space, Depth::All, means).unwrap();
    assert_eq!(census.ending, Ending::Stopped(StopReason::MemoryLimit));
    assert!(census.level_count() > 1000);
    assert!(
        census.position_counts()[1..]
            .iter()
            .all(|&count| count == 2)
    );
}

#[test]
fn optimal_words_are_split_at_their_bottlenecks() {
    let space = Space::cube(Metric::Qtm);
    let mut factoriser = Factoriser::new(&space, None, create_means());
    for (expected_syllables, word_count) in [
        (&[][..], 1),
        (&["U", "R", "F"], 1),
        (&["U U", "R", "F", "L L"], 4),
        (&["R L L", "U U D"], 36),
        (&["U R U U B L"], 4),
    ] {
        let position = apply_to_goal(&space, &parse_word(&space, &expected_syllables.join(" ")));
        let words = factoriser.find_optimal_words(&position).unwrap().unwrap();
        let syllables = words.factorise(&space);
        assert_eq!(
            syllables
                .iter()
                .map(|word| space.format_word(word))
                .collect_vec(),
            expected_syllables
        );
        assert_eq!(words.count_words(), word_count.into());
        let listed_words = words.iter_words(&space).collect_vec();
        assert_eq!(listed_words.len(), word_count);
        assert!(listed_words.is_sorted_by(|first, second| first < second));
        assert!(
            listed_words
                .iter()
                .all(|word| apply_to_goal(&space, word) == position)
        );
    }
}

#[test]
fn position_beyond_the_search_depth_is_reported() {
    let space = Space::cube(Metric::Qtm);
    let position = apply_to_goal(&space, &parse_word(&space, "U R F D L B U R F D L"));
    let mut factoriser = Factoriser::new(&space, Some(3), create_means());
    assert_matches!(
        factoriser.find_optimal_words(&position),
        Err(Error::Syllable(SyllableError::SearchLimit {
            lower_bound: 4..
        }))
    );
}

#[test]
fn listed_syllables_have_no_bottleneck_and_are_complete() {
    for (name, space, _) in build_irregular_spaces()
        .into_iter()
        .filter(|&(_, _, depth)| depth > 3)
    {
        let representatives = list_syllable_representatives(&space, 3, create_means()).unwrap();
        let mut factoriser = Factoriser::new(&space, None, create_means());
        for syllable in &representatives {
            let words = factoriser.find_optimal_words(syllable).unwrap().unwrap();
            assert_eq!(words.length(), 3, "{name}");
            assert_eq!(words.factorise(&space).len(), 1, "{name}");
        }
        let images = (representatives.iter().cartesian_product(space.symmetries()))
            .map(|(position, symmetry)| symmetry.map_position(position));
        let syllable_count = run_census(&space, Depth::To(3)).syllable_count(3) as usize;
        assert_eq!(
            images.unique().count(),
            syllable_count * space.rotation_group().len(),
            "{name}"
        );
    }
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 4, rng_seed: RngSeed::Fixed(3), ..Default::default() })]

    #[test]
    fn splitting_at_bottlenecks_follows_the_definition(words in vec(vec(0..18usize, 1..=4), 50)) {
        check_factorisations(&words);
    }
}

/// Asserts that the factoriser and the definition agree on each of `words`, in face turns.
fn check_factorisations(words: &[Vec<usize>]) {
    let space = Space::cube(Metric::Ftm);
    let reference = ReferenceSyllables::new(&space, 4, create_means()).unwrap();
    let graph = reference.graph();
    let mut factoriser = Factoriser::new(&space, None, create_means());
    for word in words {
        let syllables = reference
            .factorise(graph.apply_word(word).unwrap())
            .unwrap();
        let expected = (syllables.into_iter())
            .map(|syllable| graph.find_normal_word(syllable))
            .filter(|word| !word.is_empty());
        let optimal_words = factoriser
            .find_optimal_words(&apply_to_goal(&space, word))
            .unwrap();
        assert_eq!(
            optimal_words.unwrap().factorise(&space),
            expected.collect_vec()
        );
    }
}
