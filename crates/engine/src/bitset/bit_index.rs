//! The map between positions and bits that both kinds of index provide.

use cubecensus_puzzle::Position;

use super::layout::BitAddress;
use crate::symmetry::tables::{SymmetryIndex, SymmetryTables};

/// A perfect hash of the positions of a space, reduced by symmetry.
pub trait BitIndex {
    /// The symmetries by which the index is reduced.
    fn symmetry_tables(&self) -> &SymmetryTables;

    /// Returns the symmetries whose images of a position in the row `row_index` are stored too.
    fn find_stabiliser(&self, row_index: u32) -> &[SymmetryIndex];

    /// Returns the address of `position` or of a symmetric image, if the index has one.
    fn locate_position(&self, position: &Position) -> Option<BitAddress>;

    /// Returns the position at `address`.
    fn decode_position(&self, address: BitAddress) -> Position;
}
