//! Move pruning, compared with exhaustive enumeration of short words.

use std::collections::HashMap;

use cubecensus_puzzle::{Metric, Permutation, Space};
use itertools::{Itertools, iproduct};

use super::automaton::{AutomatonLimits, CanonicalSequenceAutomaton};
use super::pairs::MovePairTable;
use crate::observer::NullObserver;
use crate::test_support::random_spaces::create_cube_space;

const DEFAULT_LIMITS: AutomatonLimits = AutomatonLimits {
    max_word_length: 4,
    expected_seconds: 1.0,
    memory_limit_bytes: usize::MAX,
    extra_bytes_per_state: 0,
};

fn list_spaces() -> [Space; 4] {
    [
        create_cube_space(Metric::Qtm, "U,D,R", ""),
        create_cube_space(Metric::Ftm, "U,D,R2", "corners:place"),
        create_cube_space(Metric::Listed, "U,R,L", ""),
        create_cube_space(Metric::Qtm, "U=2,R=2,U2=3", ""),
    ]
}

/// Returns every word of `space` of at most `max_length` letters.
fn list_words(space: &Space, max_length: usize) -> Vec<Vec<usize>> {
    let list_of_length = |length| {
        vec![0..space.generators().len(); length]
            .into_iter()
            .multi_cartesian_product()
    };
    (0..=max_length).flat_map(list_of_length).collect()
}

/// Returns the permutation of `word`, which lists generators of `space` in reverse order.
fn evaluate_word(space: &Space, word: &[usize]) -> Permutation {
    let identity = Permutation::identity(space.shape().sticker_count());
    word.iter().fold(identity, |product, &letter| {
        space.generators()[letter].permutation.then(&product)
    })
}

/// Returns the smallest word of each element among the words of `space` of at most `max_length` letters.
fn find_normal_forms(space: &Space, max_length: usize) -> HashMap<Permutation, Vec<usize>> {
    list_words(space, max_length)
        .into_iter()
        .into_grouping_map_by(|word| evaluate_word(space, word))
        .min_by_key(|_, word| (space.word_cost(word), word.clone()))
}

fn build_automaton(space: &Space, limits: AutomatonLimits) -> CanonicalSequenceAutomaton {
    CanonicalSequenceAutomaton::new(space, limits, &NullObserver).unwrap()
}

fn accepts_word(automaton: &CanonicalSequenceAutomaton, word: &[usize]) -> bool {
    let follow_letter = |state, &letter: &usize| {
        let mut transitions = automaton.transitions(state).iter();
        transitions
            .find_map(|&(accepted, next_state)| (accepted as usize == letter).then_some(next_state))
    };
    word.iter()
        .try_fold(CanonicalSequenceAutomaton::START, follow_letter)
        .is_some()
}

#[test]
fn the_automaton_accepts_exactly_the_short_normal_forms() {
    // With unit costs, the normal form of a word is no longer than the word.
    for space in &list_spaces()[..3] {
        let automaton = build_automaton(space, DEFAULT_LIMITS);
        assert!(automaton.encodes_whole_words(3));
        let normal_forms = find_normal_forms(space, 4);
        for word in list_words(space, 4) {
            let is_normal_form = normal_forms[&evaluate_word(space, &word)] == word;
            assert_eq!(accepts_word(&automaton, &word), is_normal_form, "{word:?}");
        }
    }
}

#[test]
fn a_memory_limit_shrinks_the_automaton_and_rejects_no_normal_form() {
    for space in &list_spaces() {
        let normal_forms = find_normal_forms(space, 5);
        let state_counts = [0, 20_000, usize::MAX].map(|memory_limit_bytes| {
            let automaton = build_automaton(
                space,
                AutomatonLimits {
                    memory_limit_bytes,
                    ..DEFAULT_LIMITS
                },
            );
            assert!(
                normal_forms
                    .values()
                    .all(|word| accepts_word(&automaton, word))
            );
            automaton.state_count()
        });
        assert!(
            state_counts.is_sorted_by(|smaller, larger| smaller < larger),
            "{state_counts:?}"
        );
    }
}

#[test]
fn pairs_with_cheaper_words_match_an_enumeration() {
    for space in &list_spaces() {
        let pairs = MovePairTable::new(space);
        let normal_forms = find_normal_forms(space, 1);
        let generators = 0..space.generators().len();
        for (first, second) in iproduct!(generators.clone(), generators) {
            let word = [second, first];
            let expected = normal_forms
                .get(&evaluate_word(space, &word))
                .is_some_and(|shorter| space.word_cost(shorter) < space.word_cost(&word));
            assert_eq!(pairs.has_cheaper_word(first, second), expected, "{word:?}");
        }
    }
}

#[test]
fn predecessors_preserve_the_cost_of_every_element() {
    for space in &list_spaces() {
        let pairs = MovePairTable::new(space);
        let is_allowed = |word: &Vec<usize>| {
            word.array_windows()
                .all(|&[next, previous]| pairs.predecessors(Some(next)).contains(&previous))
        };
        let min_costs = list_words(space, 4)
            .into_iter()
            .filter(is_allowed)
            .map(|word| (evaluate_word(space, &word), space.word_cost(&word)))
            .into_grouping_map()
            .min();
        for (element, word) in find_normal_forms(space, 4) {
            assert_eq!(min_costs[&element], space.word_cost(&word), "{word:?}");
        }
    }
}

#[test]
fn allowed_pairs_of_the_cube_are_its_positions_at_depth_2() {
    for (metric, expected) in [(Metric::Qtm, 114), (Metric::Ftm, 243)] {
        let space = Space::cube(metric);
        let pairs = MovePairTable::new(&space);
        let row_lengths = pairs
            .predecessors(None)
            .iter()
            .map(|&next| pairs.predecessors(Some(next)).len());
        assert_eq!(row_lengths.sum::<usize>(), expected);
    }
}
