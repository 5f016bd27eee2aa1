//! The identifier of a unit of work: one coset at one depth.

use crate::symmetry::sym_coordinate::ClassIndex;
use crate::symmetry::tables::SymmetryIndex;

/// The positions at `depth` whose coset coordinate is the representative of `class`.
#[derive(Clone, Copy)]
pub(super) struct Coset<'t> {
    pub depth: u32,
    pub class: ClassIndex,
    /// The subgroup of the class's stabiliser under which keys are canonicalised.
    pub reduction_group: &'t [SymmetryIndex],
}

impl Coset<'_> {
    /// Returns the coset of `class` at `depth`, with one key for every position.
    pub fn unreduced(depth: u32, class: ClassIndex) -> Self {
        Self {
            depth,
            class,
            reduction_group: &[0],
        }
    }
}
