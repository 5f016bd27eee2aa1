//! Patterns: positions in which only some pieces are distinguished, as a partition of the colours.

use std::hash::Hash;

use rustc_hash::FxHashMap;

use crate::position::{Colour, Position};
use crate::symmetry::Symmetry;

/// The positions that equal a given one after some colours are merged.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Pattern {
    /// For each colour, the smallest colour that it is merged with.
    labels: Vec<Colour>,
    /// The label at each sticker.
    position: Position,
}

impl Pattern {
    /// Returns the pattern of `position` that merges the colours, of which there are
    /// `colour_count`, that have equal values of `get_class`.
    pub(super) fn new<C: Eq + Hash>(
        colour_count: usize,
        get_class: impl Fn(Colour) -> C,
        position: &Position,
    ) -> Self {
        let mut label_by_class = FxHashMap::default();
        let find_label = |colour| *label_by_class.entry(get_class(colour)).or_insert(colour);
        let labels: Vec<_> = (0..colour_count as Colour).map(find_label).collect();
        let colours = position.colours().iter();
        Self {
            position: Position::from_colours(colours.map(|&c| labels[c as usize]).collect()),
            labels,
        }
    }

    /// The smallest colour that `colour` is merged with.
    pub fn label(&self, colour: Colour) -> Colour {
        self.labels[colour as usize]
    }

    /// The label at each sticker.
    pub fn position(&self) -> &Position {
        &self.position
    }

    /// Returns whether `position` has the pattern's label at every sticker.
    pub fn matches(&self, position: &Position) -> bool {
        let labels = position.colours().iter().map(|&colour| self.label(colour));
        labels.eq(self.position.colours().iter().copied())
    }

    /// Returns the pattern that the images of this pattern's positions under `symmetry` match.
    pub(super) fn map(&self, symmetry: &Symmetry) -> Self {
        let mut classes = vec![0; self.labels.len()];
        for (&image, &label) in symmetry.colour_map.iter().zip(&self.labels) {
            classes[image as usize] = label;
        }
        let image = symmetry.map_position(&self.position);
        Self::new(classes.len(), |colour| classes[colour as usize], &image)
    }
}
