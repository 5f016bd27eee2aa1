//! An edge label of a space's graph: a named permutation with a cost.

use crate::permutation::Permutation;

/// One move of a space.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Generator {
    /// Its notation in a sequence.
    pub name: String,
    /// Its action on the space's stickers.
    pub permutation: Permutation,
    /// Its contribution to a distance; at least 1.
    pub cost: u32,
}
