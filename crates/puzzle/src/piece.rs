//! Piece labels, and their conversion to sticker colours.

use rustc_hash::FxHashMap;

use crate::position::{Colour, Position};
use crate::shape::Shape;

/// The piece in one slot of the solved puzzle.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Piece {
    /// Pieces of one orbit with equal labels and equal `orientations` are identical.
    pub label: u32,
    /// Its orientation in its slot.
    pub twist: usize,
    /// The number of distinguishable orientations: a divisor of its orbit's, and 1 to ignore them.
    pub orientations: usize,
}

/// Returns the position of `shape` that has `pieces`, one in each slot.
pub(crate) fn colour_pieces(shape: &Shape, pieces: &[Piece]) -> Position {
    let mut first_colours = FxHashMap::default();
    let mut colours = Vec::with_capacity(shape.sticker_count());
    for (slot, piece) in pieces.iter().enumerate() {
        let stickers = shape.stickers(slot);
        let period = piece.orientations;
        let piece_type = (shape.orbit_of(slot), piece.label, period);
        let first_colour = *first_colours.entry(piece_type).or_insert(stickers.start);
        let get_colour = |offset| first_colour + (offset + period - piece.twist % period) % period;
        colours.extend((0..stickers.len()).map(|offset| get_colour(offset) as Colour));
    }
    Position::from_colours(colours)
}
