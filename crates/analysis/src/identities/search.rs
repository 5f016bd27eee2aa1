//! Depth-first enumeration of the identities in axis form, pruned by distances in the Cayley graph.

use cubecensus_engine::internal::{MemoryBudget, Reservation};
use rayon::prelude::*;

use super::axis_form::{AxisForm, Continuation};
use crate::error::Error;
use crate::graph::{Graph, Node};
use crate::means::Means;
use crate::word::Word;

/// The memory for one identity beside its letters: its vector, and its entries in the classes.
const OVERHEAD_BYTES_PER_IDENTITY: usize = 160;

/// Returns the peak memory for one identity of `length` moves.
pub(super) fn estimate_identity_bytes(length: u32) -> u64 {
    (OVERHEAD_BYTES_PER_IDENTITY + length as usize * size_of::<usize>()) as u64
}

/// Returns the identities of `length` moves that are in `axis_form`, in lexicographic order.
///
/// The radius of `graph` must be at least `length / 2`, or the diameter. The graph counts against
/// the memory of `means`.
pub(super) fn enumerate_identities(
    graph: &Graph,
    axis_form: &AxisForm,
    length: u32,
    means: Means,
) -> Result<Vec<Word>, Error> {
    let continuations = axis_form.list_continuations();
    let budget = MemoryBudget::new(means.memory.saturating_sub(graph.used_bytes()));
    let search_subtree = |first_letter: &Continuation| {
        let mut search = IdentitySearch {
            graph,
            continuations: &continuations,
            length,
            means,
            word: Word::new(),
            identities: Vec::new(),
            reservation: budget.reserve_nothing(),
        };
        search.extend_word(Node::SOLVED, &[*first_letter])?;
        Ok(search)
    };
    let first_letters = axis_form.list_first_letters();
    let searches: Result<Vec<_>, Error> = first_letters.par_iter().map(search_subtree).collect();
    let identities = searches?.into_iter().flat_map(|search| search.identities);
    Ok(identities.collect())
}

/// The state of the search below one first letter.
struct IdentitySearch<'a> {
    graph: &'a Graph,
    continuations: &'a [Vec<Continuation>],
    length: u32,
    means: Means<'a>,
    word: Word,
    identities: Vec<Word>,
    /// The memory of `identities`.
    reservation: Reservation,
}

impl IdentitySearch<'_> {
    /// Completes the current word, which leads to `node`, in every way that starts with one of
    /// `continuations`.
    fn extend_word(&mut self, node: Node, continuations: &[Continuation]) -> Result<(), Error> {
        let word_length = self.word.len() as u32;
        let Some(max_next_depth) = self.length.checked_sub(word_length + 1) else {
            self.reservation
                .grow(estimate_identity_bytes(self.length))?;
            self.identities.push(self.word.clone());
            return Ok(());
        };
        if 2 * (word_length + 2) < self.length {
            self.means.check_cancelled()?;
        }
        for &Continuation {
            letter,
            element_index,
        } in continuations
        {
            if let Some(next_node) = self.graph.apply_move(node, letter, max_next_depth) {
                self.word.push(letter);
                self.extend_word(next_node, &self.continuations[element_index])?;
                self.word.pop();
            }
        }
        Ok(())
    }
}
