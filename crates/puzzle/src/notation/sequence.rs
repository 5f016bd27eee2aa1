//! A parsed sequence: its syntax tree and its permutation.

use std::fmt;

use num_bigint::BigUint;

use super::syntax_tree::{Term, count_moves, format_terms};
use crate::permutation::Permutation;

/// A sequence of moves of a puzzle. It is displayed in one normal form, however it was typed.
#[derive(Clone, Debug)]
pub struct Sequence {
    pub(crate) terms: Vec<Term>,
    pub(crate) permutation: Permutation,
}

impl Sequence {
    /// The sequence's permutation of all the puzzle's stickers.
    pub fn permutation(&self) -> &Permutation {
        &self.permutation
    }

    /// The number of moves after expanding brackets. `R2` is one move.
    pub fn move_count(&self) -> BigUint {
        count_moves(&self.terms)
    }

    /// The inverse sequence.
    #[must_use]
    pub fn inverse(&self) -> Self {
        Self {
            terms: self.terms.iter().rev().map(|term| term.power(-1)).collect(),
            permutation: self.permutation.inverse(),
        }
    }
}

impl fmt::Display for Sequence {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&format_terms(&self.terms))
    }
}
