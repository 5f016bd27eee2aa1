//! A deterministic automaton, in adjacency lists, for the words that avoid a set of factors.
//!
//! It is the Aho-Corasick automaton of the factors without its matching states.

use aho_corasick::Anchored;
use aho_corasick::automaton::Automaton;
use aho_corasick::dfa::DFA;
use rustc_hash::FxHashMap;

use crate::error::Error;

/// Power iteration has converged once the rate varies by less than this over a window of steps.
const CONVERGENCE_TOLERANCE: f64 = 1e-11;
/// The length of that window. The rate can be constant for a few steps before a long forbidden word
/// first affects it.
const CONVERGENCE_WINDOW: usize = 12;
/// Power iteration stops after this many steps, even if the rate oscillates.
const MAX_ITERATIONS: usize = 1000;

/// An edge of the automaton.
#[derive(Clone, Copy, Debug)]
pub(super) struct Transition {
    pub letter: u8,
    pub target_state: u32,
}

/// An automaton in which every state accepts.
#[derive(Clone, Debug)]
pub(super) struct AvoidanceAutomaton {
    /// For each state, its transitions in the order of their letters.
    transitions: Vec<Vec<Transition>>,
}

impl AvoidanceAutomaton {
    /// The state of the empty word.
    pub const START_STATE: u32 = 0;

    /// Builds the automaton of the words over `letter_count` letters that have none of
    /// `forbidden_words` as a factor.
    pub fn new(forbidden_words: &[Vec<u8>], letter_count: u8) -> Result<Self, Error> {
        let word_count = forbidden_words.len();
        let dfa = DFA::builder().prefilter(false).build(forbidden_words);
        let dfa = dfa.map_err(|_| Error::AutomatonTooLarge { word_count })?;
        let start = dfa.start_state(Anchored::No);
        let mut states = vec![start.expect("the automaton is unanchored by default")];
        let mut state_indices = FxHashMap::from_iter([(states[0], Self::START_STATE)]);
        let mut transitions = Vec::new();
        while let Some(&state) = states.get(transitions.len()) {
            let find_transition = |letter| {
                let target = dfa.next_state(Anchored::No, state, letter);
                if dfa.is_match(target) {
                    return None;
                }
                let target_state = *state_indices.entry(target).or_insert_with(|| {
                    states.push(target);
                    states.len() as u32 - 1
                });
                Some(Transition {
                    letter,
                    target_state,
                })
            };
            transitions.push((0..letter_count).filter_map(find_transition).collect());
        }
        Ok(Self { transitions })
    }

    /// Returns the transitions from `state`, in the order of their letters.
    pub fn transitions(&self, state: u32) -> &[Transition] {
        &self.transitions[state as usize]
    }

    /// Yields the number of accepted words of each length from 0, until it overflows `u128`.
    pub fn iter_word_counts(&self) -> impl Iterator<Item = u128> {
        let count_longer_words = |counts: &Vec<u128>| {
            let sum_targets = |transitions: &Vec<Transition>| {
                transitions.iter().try_fold(0u128, |sum, transition| {
                    sum.checked_add(counts[transition.target_state as usize])
                })
            };
            self.transitions.iter().map(sum_targets).collect()
        };
        std::iter::successors(Some(vec![1; self.transitions.len()]), count_longer_words)
            .map(|counts| counts[Self::START_STATE as usize])
    }

    /// Computes the largest eigenvalue of the transition matrix, by power iteration.
    pub fn compute_growth_rate(&self) -> f64 {
        let start = Self::START_STATE as usize;
        let mut weights = vec![1.0; self.transitions.len()];
        let mut rates = Vec::new();
        while rates.len() < MAX_ITERATIONS && !has_converged(&rates) {
            let sum_targets = |transitions: &Vec<Transition>| {
                let targets = transitions.iter().map(|edge| edge.target_state as usize);
                targets.map(|target| weights[target]).sum::<f64>() / weights[start]
            };
            weights = self.transitions.iter().map(sum_targets).collect();
            if weights[start] == 0.0 {
                return 0.0;
            }
            rates.push(weights[start]);
        }
        rates[rates.len() - 1]
    }
}

/// Returns whether the last [`CONVERGENCE_WINDOW`] of `rates` agree.
fn has_converged(rates: &[f64]) -> bool {
    rates
        .last_chunk::<CONVERGENCE_WINDOW>()
        .is_some_and(|window| {
            let is_close = |rate: &f64| (rate - window[0]).abs() < CONVERGENCE_TOLERANCE;
            window.iter().all(is_close)
        })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn binary_words_without_11_are_counted_by_fibonacci_numbers() {
        let automaton = AvoidanceAutomaton::new(&[vec![1, 1]], 2).unwrap();
        let counts: Vec<_> = automaton.iter_word_counts().take(7).collect();
        assert_eq!(counts, [1, 2, 3, 5, 8, 13, 21]);
        let golden_ratio = (1.0 + 5f64.sqrt()) / 2.0;
        assert!((automaton.compute_growth_rate() - golden_ratio).abs() < 1e-9);
    }
}
