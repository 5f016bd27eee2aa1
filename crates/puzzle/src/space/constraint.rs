//! A definition's `Illegal` rules, expressed in colours.

use crate::position::{Colour, Position};
use crate::shape::Shape;

/// Colours that the first sticker of a slot may never have.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct ColourConstraint {
    /// The slot.
    pub slot: usize,
    /// The excluded colours.
    pub colours: Vec<Colour>,
}

impl ColourConstraint {
    /// Returns whether `position`, a position of `shape`, satisfies this constraint.
    pub(super) fn is_satisfied_by(&self, shape: &Shape, position: &Position) -> bool {
        let colour = position.colours()[shape.stickers(self.slot).start];
        !self.colours.contains(&colour)
    }
}
