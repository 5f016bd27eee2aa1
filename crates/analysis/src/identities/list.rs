//! The sorted list of the identities of one length, found by iterative deepening on the length.

use cubecensus_puzzle::Space;
use num_traits::ToPrimitive;
use rayon::prelude::*;

use super::axis_form::AxisForm;
use super::search::{enumerate_identities, estimate_identity_bytes};
use crate::axes::Axes;
use crate::error::Error;
use crate::graph::Graph;
use crate::means::Means;
use crate::recurrence::Recurrence;
use crate::word::Word;

/// The canonical identities of one length: the words that equal the identity and are in axis form.
/// An inverse or a cyclic shift of an identity counts as another.
pub struct Identities {
    words: Vec<Word>,
    length: u32,
    pub(super) axis_form: AxisForm,
    /// The Cayley graph to at least half of `length`.
    pub(super) graph: Graph,
}

impl Identities {
    /// The maximum length of an identity.
    pub const MAX_LENGTH: u32 = 200;

    /// Finds the identities of `space` that have `length` moves, by default the minimum length that
    /// has any. Each is verified on the stickers.
    ///
    /// # Errors
    /// `space` is not a group with two or more axes, `length` is out of range, or the list exceeds
    /// the memory of `means`.
    pub fn find(space: &Space, length: Option<u32>, means: Means) -> Result<Self, Error> {
        let axes = Axes::from_space(space)
            .filter(|axes| axes.elements.len() > 1 && Graph::is_supported(space))
            .ok_or(Error::IdentitiesUnsupported)?;
        let recurrence = Recurrence::from_axes(&axes).ok_or(Error::IdentitiesUnsupported)?;
        let max_length = Self::MAX_LENGTH;
        let lengths = match length {
            None => 1..=max_length,
            Some(length @ 1..=Self::MAX_LENGTH) => length..=length,
            Some(length) => return Err(Error::IdentityLength { length, max_length }),
        };
        let axis_form = AxisForm::new(space, &axes);
        let mut graph = Graph::new(space, lengths.start() / 2, means)?;
        let mut words = Vec::new();
        let mut last_length = 0;
        for length in lengths {
            check_list_memory(space, &recurrence, length, means)?;
            if graph.radius() < length / 2 {
                drop(graph);
                graph = Graph::new(space, length / 2, means)?;
            }
            words = enumerate_identities(&graph, &axis_form, length, means)?;
            last_length = length;
            if !words.is_empty() {
                break;
            }
        }
        verify_identities(space, &words)?;
        Ok(Self {
            words,
            length: last_length,
            axis_form,
            graph,
        })
    }

    /// Returns the identities, in lexicographic order.
    pub fn words(&self) -> &[Word] {
        &self.words
    }

    /// Returns the number of moves of each identity.
    pub fn length(&self) -> u32 {
        self.length
    }

    /// Returns whether the identity `word` shortens when it is read cyclically, as `R w R'` does.
    pub fn is_reducible(&self, word: &[usize]) -> bool {
        let (prefix, suffix) = word.split_at(word.len() / 2);
        let shifted_word = suffix.iter().chain(prefix).copied();
        self.axis_form.normalise_word(shifted_word).len() < word.len()
    }

    /// Counts the identities that are [reducible](Self::is_reducible).
    pub fn count_reducible(&self) -> usize {
        self.words
            .iter()
            .filter(|word| self.is_reducible(word))
            .count()
    }

    /// Removes the identities that are [reducible](Self::is_reducible).
    pub fn remove_reducible(&mut self) {
        let mut words = std::mem::take(&mut self.words);
        words.retain(|word| !self.is_reducible(word));
        self.words = words;
    }

    /// Returns the axis form of the inverse of `word`.
    pub(super) fn invert_word(&self, word: &[usize]) -> Word {
        let tables = self.graph.symmetry_tables();
        let letters = word.iter().rev().map(|&letter| tables.inverse_move(letter));
        self.axis_form.normalise_word(letters)
    }

    /// Returns the memory of the graph and the list.
    pub(super) fn used_bytes(&self) -> u64 {
        self.graph.used_bytes() + self.words.len() as u64 * estimate_identity_bytes(self.length)
    }
}

/// Fails if the identities of `length` moves would exceed the memory of `means`, assuming that the
/// words which `recurrence` counts are spread uniformly over `space`.
fn check_list_memory(
    space: &Space,
    recurrence: &Recurrence,
    length: u32,
    means: Means,
) -> Result<(), Error> {
    let word_count = recurrence.iter_bounds().nth(length as usize);
    let word_count = word_count.and_then(|count| count.to_f64()).unwrap_or(0.0);
    let identity_count = word_count / space.size_with_rotations();
    let task = format!("listing the identities of length {length}");
    means.check_memory(
        &task,
        identity_count * estimate_identity_bytes(length) as f64,
    )
}

/// Fails unless each of `words` fixes the goal of `space`. It shares no table with the search.
fn verify_identities(space: &Space, words: &[Word]) -> Result<(), Error> {
    let goal = &space.goals()[0];
    let is_invalid = |word: &&Word| space.apply_word(goal, word) != *goal;
    match words.par_iter().find_first(is_invalid) {
        Some(word) => Err(Error::InvalidIdentity {
            sequence: space.format_word(word),
        }),
        None => Ok(()),
    }
}
