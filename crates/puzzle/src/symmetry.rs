//! Distance-preserving automorphisms of a space, as a sticker permutation and a colour map.

use crate::permutation::Permutation;
use crate::position::{Colour, Position};

/// A permutation of the stickers together with a permutation of the colours.
///
/// It maps slots to slots, perhaps in another orbit, and preserves or reverses the cyclic order of
/// their stickers. It maps a move `m` to `m.conjugate(&sticker_permutation)`.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Symmetry {
    /// The action on the stickers.
    pub sticker_permutation: Permutation,
    /// The image of each colour.
    pub colour_map: Vec<Colour>,
}

impl Symmetry {
    /// Returns the image of `position`.
    pub fn map_position(&self, position: &Position) -> Position {
        let permuted = position.apply_permutation(&self.sticker_permutation);
        Position::from_colours(self.map_colours(permuted.colours()))
    }

    /// Compares the image of `position` with `other`, lexicographically.
    pub fn compare_image(&self, position: &Position, other: &Position) -> std::cmp::Ordering {
        let sources = self.sticker_permutation.sources().iter();
        let colours = sources.map(|&source| position.colours()[source as usize]);
        (colours.map(|colour| &self.colour_map[colour as usize])).cmp(other.colours())
    }

    /// Returns this symmetry followed by `next`.
    #[must_use]
    pub fn then(&self, next: &Self) -> Self {
        Self {
            sticker_permutation: self.sticker_permutation.then(&next.sticker_permutation),
            colour_map: next.map_colours(&self.colour_map),
        }
    }

    fn map_colours(&self, colours: &[Colour]) -> Vec<Colour> {
        let map_colour = |&colour: &Colour| self.colour_map[colour as usize];
        colours.iter().map(map_colour).collect()
    }
}
