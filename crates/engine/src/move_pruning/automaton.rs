//! A deterministic finite automaton that rejects words with a short subword that is not a normal
//! form. It is built breadth first, with suffix links as in the Aho-Corasick construction.

use bitvec::prelude::*;
use cubecensus_puzzle::Space;

use super::normal_forms::{EMPTY_PREFIX, ExtendedWord, NormalFormTable};
use crate::error::Error;
use crate::observer::Observer;

/// The sticker operations that construction takes in a typical count: enough for relations of 5
/// quarter turns or 4 face turns.
pub const DEFAULT_AUTOMATON_WORK: usize = 8 << 20;
/// The sticker operations allowed for each second of the count: about 5% of that time.
const WORK_PER_SECOND: f64 = 2e7;
/// The factor by which the limit is higher for pairs of letters, which can prune most of the keys.
const PAIR_WORK_FACTOR: usize = 40;
/// The peak memory of one transition during construction, with its normal form and hash table entry.
const BYTES_PER_TRANSITION: usize = 96;
/// The memory of one state during construction, apart from its permutation and transitions.
const BYTES_PER_STATE: usize = 192;

/// The index of a state, which encodes the last few letters of a word.
pub type AutomatonState = u32;

/// The limits on the length of the relations that an automaton encodes.
#[derive(Clone, Copy)]
pub struct AutomatonLimits {
    /// The length of the longest words that will be read. Longer words are only pruned less.
    pub max_word_length: u32,
    /// The expected time of the count. A longer count repays a longer construction.
    pub expected_seconds: f64,
    /// The memory for construction, including `extra_bytes_per_state`.
    pub memory_limit_bytes: usize,
    /// The memory that the caller allocates for each state.
    pub extra_bytes_per_state: usize,
}

impl AutomatonLimits {
    /// Returns whether up to `state_count` states of `space`, for words of up to `state_length`
    /// letters, can be extended by every letter.
    fn allow_states(&self, space: &Space, state_length: usize, state_count: usize) -> bool {
        let generator_count = space.generators().len();
        let sticker_count = space.shape().sticker_count();
        let proportional_work = (self.expected_seconds * WORK_PER_SECOND) as usize;
        let max_work = match state_length {
            1 => proportional_work
                .saturating_mul(PAIR_WORK_FACTOR)
                .max(DEFAULT_AUTOMATON_WORK),
            _ => proportional_work.clamp(DEFAULT_AUTOMATON_WORK / 8, DEFAULT_AUTOMATON_WORK * 4),
        };
        let bytes_per_state = BYTES_PER_STATE
            + self.extra_bytes_per_state
            + sticker_count * size_of::<u32>()
            + generator_count * BYTES_PER_TRANSITION;
        state_length <= self.max_word_length as usize
            && state_count * generator_count * sticker_count <= max_work
            && state_count * bytes_per_state <= self.memory_limit_bytes
    }
}

/// A transition that is tested while the states of one length are expanded.
struct CandidateTransition {
    state: AutomatonState,
    letter: u32,
    /// The state of the extended word without its first letter.
    suffix_state: AutomatonState,
    element_index: usize,
}

/// An automaton that accepts every normal form, and few other words.
pub struct CanonicalSequenceAutomaton {
    /// For each state, the accepted letters in ascending order, each with the next state.
    transitions: Vec<Vec<(u32, AutomatonState)>>,
    /// For each state, one bit for each letter: see [`Self::redundant_letters`].
    redundant_letters: Vec<BitVec>,
    /// The length of the longest word that a state encodes.
    max_state_length: usize,
}

impl CanonicalSequenceAutomaton {
    /// The state of the empty word.
    pub const START: AutomatonState = EMPTY_PREFIX;

    /// Builds the automaton for the generators of `space`, within `limits`. Fails if `observer`
    /// cancels.
    pub fn new(
        space: &Space,
        limits: AutomatonLimits,
        observer: &dyn Observer,
    ) -> Result<Self, Error> {
        let generator_count = space.generators().len();
        // State `i` is prefix `i` of the table.
        let mut table = NormalFormTable::new(space, space.rotation_group());
        let mut suffix_states = vec![Self::START];
        let mut automaton = Self {
            transitions: Vec::new(),
            redundant_letters: Vec::new(),
            max_state_length: 0,
        };
        let all_letters: Vec<_> = (0..generator_count as u32)
            .map(|letter| (letter, Self::START))
            .collect();
        loop {
            let states = automaton.transitions.len()..suffix_states.len();
            let mut candidates = Vec::new();
            for state in states.start as AutomatonState..states.end as AutomatonState {
                observer.check_cancelled()?;
                // A state inherits the restrictions of its suffix. The start state has none.
                let suffix = suffix_states[state as usize] as usize;
                let inherited = automaton.redundant_letters.get(suffix).cloned();
                automaton
                    .redundant_letters
                    .push(inherited.unwrap_or_else(|| bitvec![0; generator_count]));
                for &(letter, suffix_state) in
                    automaton.transitions.get(suffix).unwrap_or(&all_letters)
                {
                    candidates.push(CandidateTransition {
                        state,
                        letter,
                        suffix_state,
                        element_index: table.insert_word(ExtendedWord::new(state, letter)),
                    });
                }
            }
            let next_length = automaton.max_state_length + 1;
            let adds_states =
                limits.allow_states(space, next_length, states.end + candidates.len());
            automaton.transitions.resize(states.end, Vec::new());
            for candidate in candidates {
                let state = candidate.state as usize;
                let word = ExtendedWord::new(candidate.state, candidate.letter);
                let normal_form = table.normal_form(candidate.element_index);
                if normal_form == word {
                    let next_state = if adds_states {
                        suffix_states.push(candidate.suffix_state);
                        table.add_prefix(word)
                    } else {
                        candidate.suffix_state
                    };
                    automaton.transitions[state].push((candidate.letter, next_state));
                } else if table.is_smaller_before_last_letter(normal_form, word) {
                    automaton.redundant_letters[state].set(candidate.letter as usize, true);
                }
            }
            if suffix_states.len() == states.end {
                return Ok(automaton);
            }
            automaton.max_state_length = next_length;
        }
    }

    /// Returns the number of states.
    pub fn state_count(&self) -> usize {
        self.transitions.len()
    }

    /// Returns the memory in use.
    pub fn memory_bytes(&self) -> usize {
        let transition_count: usize = self.transitions.iter().map(Vec::capacity).sum();
        transition_count * size_of::<(u32, AutomatonState)>()
            + self.state_count() * BYTES_PER_STATE / 2
    }

    /// Returns whether the state of every accepted word of `word_length` letters encodes the whole word.
    pub fn encodes_whole_words(&self, word_length: usize) -> bool {
        word_length <= self.max_state_length
    }

    /// Yields, for each state after the start state, the state of its word without the last letter,
    /// and that letter.
    pub fn iter_parents(&self) -> impl Iterator<Item = (AutomatonState, u32)> {
        self.transitions
            .iter()
            .zip(0..)
            .flat_map(|(row, state)| row.iter().map(move |&(letter, _)| (state, letter)))
            .take(self.state_count() - 1)
    }

    /// Returns the letters that are accepted in `state`, each with the next state.
    #[inline]
    pub fn transitions(&self, state: AutomatonState) -> &[(u32, AutomatonState)] {
        &self.transitions[state as usize]
    }

    /// Returns one bit for each generator. A position that is reached by the word of `state` has a
    /// smaller word, if a generator with a set bit ends any shortest word for its predecessor.
    pub fn redundant_letters(&self, state: AutomatonState) -> &BitSlice {
        &self.redundant_letters[state as usize]
    }
}
