//! The minimal forbidden factors of a group's normal words, by depth-first search over an automaton
//! with a visited bitset of the positions at one depth.
//!
//! The *normal word* of a position is its lexicographically smallest optimal word. Every factor of
//! a normal word is normal, so the words whose short factors are all normal are at least as many as
//! the positions.

use bitvec::prelude::*;

use super::automaton::AvoidanceAutomaton;
use crate::error::Error;
use crate::graph::{Graph, Node};
use crate::means::Means;

/// The peak memory for one forbidden word, its states included, per letter of the alphabet.
const BYTES_PER_WORD_AND_LETTER: f64 = 60.0;

/// The words up to a length, the *cutoff*, that are not normal but whose proper factors are.
#[derive(Clone, Debug)]
pub struct ForbiddenFactors {
    letter_count: u8,
    words: Vec<Vec<u8>>,
    cutoff: u32,
    automaton: AvoidanceAutomaton,
}

impl ForbiddenFactors {
    /// Finds the forbidden words up to the radius of `graph`, which counts against the memory of
    /// `means`.
    pub(super) fn new(graph: &Graph, means: Means) -> Result<Self, Error> {
        let generator_count = graph.symmetry_tables().moves().len();
        let letter_count = u8::try_from(generator_count).map_err(|_| Error::TooManyGenerators {
            generator_count,
            max_count: u8::MAX.into(),
        })?;
        let mut factors = Self {
            letter_count,
            words: Vec::new(),
            cutoff: 0,
            automaton: AvoidanceAutomaton::new(&[], letter_count)?,
        };
        while factors.cutoff < graph.radius() {
            factors.increment_cutoff(graph, means)?;
        }
        Ok(factors)
    }

    /// Returns the number of forbidden words of each length, from 1 to the cutoff.
    pub fn count_by_length(&self) -> Vec<usize> {
        let mut counts = vec![0; self.cutoff as usize];
        for word in &self.words {
            counts[word.len() - 1] += 1;
        }
        counts
    }

    /// Yields the number of words of each length from 0 that have no forbidden factor, until it
    /// overflows `u128`.
    pub(super) fn iter_word_counts(&self) -> impl Iterator<Item = u128> {
        self.automaton.iter_word_counts()
    }

    /// Computes the asymptotic growth rate of [`Self::iter_word_counts`].
    pub(super) fn compute_growth_rate(&self) -> f64 {
        self.automaton.compute_growth_rate()
    }

    /// Adds the forbidden words of the next length, which is at most the radius of `graph`, within
    /// the memory of `means`.
    fn increment_cutoff(&mut self, graph: &Graph, means: Means) -> Result<(), Error> {
        self.cutoff += 1;
        let candidate_count = self.iter_word_counts().nth(self.cutoff as usize);
        let new_word_count =
            candidate_count.unwrap_or(u128::MAX) - graph.position_count(self.cutoff);
        let word_count = self.words.len() as f64 + new_word_count as f64;
        let classes = graph.classes_at_depth(self.cutoff);
        let node_count = classes.len() * graph.symmetry_tables().order();
        let required_bytes = word_count * BYTES_PER_WORD_AND_LETTER * f64::from(self.letter_count)
            + (node_count / 8) as f64
            + graph.used_bytes() as f64;
        let task = format!("the automaton of cutoff {}", self.cutoff);
        means.check_memory(&task, required_bytes)?;

        let mut search = FactorSearch {
            graph,
            means,
            automaton: &self.automaton,
            first_class: classes.start,
            visited_nodes: bitvec![0; node_count],
            word: Vec::new(),
            forbidden_words: &mut self.words,
        };
        search.extend_word(AvoidanceAutomaton::START_STATE, Node::SOLVED, self.cutoff)?;
        self.automaton = AvoidanceAutomaton::new(&self.words, self.letter_count)?;
        Ok(())
    }
}

/// Enumerates, in lexicographic order, the words of one length whose proper factors are normal. The
/// first word to reach a position of that depth is normal, and every other word is forbidden.
struct FactorSearch<'a> {
    graph: &'a Graph,
    means: Means<'a>,
    automaton: &'a AvoidanceAutomaton,
    /// The first class at the depth of the words.
    first_class: u32,
    visited_nodes: BitVec,
    word: Vec<u8>,
    forbidden_words: &'a mut Vec<Vec<u8>>,
}

impl FactorSearch<'_> {
    /// Appends `remaining_length` letters in every way to the current word, which leads to the
    /// automaton's `state` and the graph's `node`.
    fn extend_word(&mut self, state: u32, node: Node, remaining_length: u32) -> Result<(), Error> {
        if remaining_length > 2 {
            self.means.check_cancelled()?;
        }
        for transition in self.automaton.transitions(state) {
            let letter = transition.letter;
            let Some(next_node) = self.graph.apply_move(node, letter.into(), u32::MAX) else {
                continue;
            };
            self.word.push(letter);
            if remaining_length > 1 {
                self.extend_word(transition.target_state, next_node, remaining_length - 1)?;
            } else if !self.visit_node(next_node) {
                self.forbidden_words.push(self.word.clone());
            }
            self.word.pop();
        }
        Ok(())
    }

    /// Marks `node` as visited. Returns false if it already was, or lies at a smaller depth.
    fn visit_node(&mut self, node: Node) -> bool {
        let Node { class, symmetry } = self.graph.canonicalise_node(node);
        let symmetry_count = self.graph.symmetry_tables().order();
        class.checked_sub(self.first_class).is_some_and(|offset| {
            let node_index = offset as usize * symmetry_count + usize::from(symmetry);
            !self.visited_nodes.replace(node_index, true)
        })
    }
}
