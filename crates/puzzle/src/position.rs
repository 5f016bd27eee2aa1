//! A state of a puzzle, stored as an array of sticker colours.

use crate::permutation::Permutation;

/// The label of a sticker. Indistinguishable stickers have equal colours.
pub type Colour = u32;

/// The colour at every sticker index.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Position(Box<[Colour]>);

impl Position {
    /// Returns the position that has `colours`.
    pub fn from_colours(colours: Vec<Colour>) -> Self {
        Self(colours.into())
    }

    /// The colour at each sticker index.
    pub fn colours(&self) -> &[Colour] {
        &self.0
    }

    /// Returns this position after `permutation`.
    #[must_use]
    pub fn apply_permutation(&self, permutation: &Permutation) -> Self {
        let sources = permutation.sources().iter();
        Self(sources.map(|&source| self.0[source as usize]).collect())
    }
}
