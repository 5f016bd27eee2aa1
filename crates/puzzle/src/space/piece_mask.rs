//! Applies the piece selection, the kind of centres and the quotient to a puzzle, as a recolouring.

use std::collections::BTreeMap;

use itertools::Itertools;

use super::constraint::ColourConstraint;
use crate::cube::AntipodalQuotient;
use crate::error::{Error, SpaceError};
use crate::options::{Centers, Frame, Quotient, SpaceOptions};
use crate::permutation::Permutation;
use crate::piece::colour_pieces;
use crate::position::{Colour, Position};
use crate::puzzle::{Puzzle, PuzzleKind};
use crate::shape::Shape;

/// The distinctions between pieces that a space retains.
#[derive(Clone, Debug)]
pub(super) struct PieceMask {
    /// The solved puzzle, with equal colours on indistinguishable stickers.
    pub solved: Position,
    pub antipodal_quotient: Option<AntipodalQuotient>,
}

impl PieceMask {
    /// Creates the mask that `options` describe for `puzzle`.
    pub fn new(puzzle: &Puzzle, options: &SpaceOptions) -> Result<Self, Error> {
        Self::with_selection(puzzle, options, None)
    }

    /// Creates the mask that `options` describe for `puzzle`, further restricted to the pieces in
    /// the list `selection`.
    pub fn with_selection(
        puzzle: &Puzzle,
        options: &SpaceOptions,
        selection: Option<&str>,
    ) -> Result<Self, Error> {
        let antipodal_quotient = match puzzle.geometry() {
            Some(cube) => options
                .quotient
                .map(|Quotient::Antipodal| AntipodalQuotient::new(cube, options.centers)),
            None => {
                reject_cube_options(options)?;
                None
            }
        };
        let mut pieces = puzzle.solved_pieces(options)?;
        for list in options.pieces.as_deref().into_iter().chain(selection) {
            pieces = puzzle.select_pieces(&pieces, list)?;
        }
        Ok(Self {
            solved: colour_pieces(puzzle.shape(), &pieces),
            antipodal_quotient,
        })
    }

    /// Returns the shape of `puzzle` after the quotient.
    pub fn get_shape<'a>(&'a self, puzzle: &'a Puzzle) -> &'a Shape {
        let quotient = self.antipodal_quotient.as_ref();
        quotient.map_or(puzzle.shape(), |quotient| &quotient.shape)
    }

    /// Projects `permutation` of the puzzle, unless it separates stickers that the quotient merges.
    pub fn project_permutation(&self, permutation: &Permutation) -> Option<Permutation> {
        match &self.antipodal_quotient {
            _ if !self.has_degree_of(permutation) => None,
            Some(quotient) => quotient.project_permutation(permutation),
            None => Some(permutation.clone()),
        }
    }

    /// Returns the masked solved puzzle after `permutation`, unless that has another degree.
    pub fn project_position(&self, permutation: &Permutation) -> Option<Position> {
        if !self.has_degree_of(permutation) {
            return None;
        }
        let position = self.solved.apply_permutation(permutation);
        Some(match &self.antipodal_quotient {
            Some(quotient) => quotient.project_position(&position),
            None => position,
        })
    }

    /// Returns the constraints of `puzzle` in the colours of this mask, at most one for each slot.
    pub fn build_constraints(&self, puzzle: &Puzzle) -> Result<Vec<ColourConstraint>, SpaceError> {
        let PuzzleKind::Defined(definition) = &puzzle.kind else {
            return Ok(Vec::new());
        };
        let shape = &definition.shape;
        let mut labels_by_slot: BTreeMap<usize, Vec<u32>> = BTreeMap::new();
        for constraint in &definition.constraints {
            let labels = labels_by_slot.entry(constraint.slot).or_default();
            labels.extend(&constraint.labels);
        }
        let collect_colours = |slots: Vec<usize>| -> Vec<Colour> {
            let stickers = slots.into_iter().flat_map(|slot| shape.stickers(slot));
            let colours = stickers.map(|sticker| self.solved.colours()[sticker]);
            colours.sorted().dedup().collect()
        };
        let build_constraint = |(slot, mut labels): (usize, Vec<u32>)| {
            labels.sort_unstable();
            let has_illegal_piece = |&solved_slot: &usize| {
                labels
                    .binary_search(&definition.solved[solved_slot].label)
                    .is_ok()
            };
            let (illegal_slots, legal_slots) = shape
                .slots(shape.orbit_of(slot))
                .partition(has_illegal_piece);
            let colours = collect_colours(illegal_slots);
            let legal_colours = collect_colours(legal_slots);
            if colours
                .iter()
                .any(|colour| legal_colours.binary_search(colour).is_ok())
            {
                let slot = shape.slot_name(slot);
                return Err(SpaceError::IllegalPieceMasked { slot });
            }
            Ok(ColourConstraint { slot, colours })
        };
        labels_by_slot.into_iter().map(build_constraint).collect()
    }

    fn has_degree_of(&self, permutation: &Permutation) -> bool {
        permutation.sources().len() == self.solved.colours().len()
    }
}

/// Fails if `options` include one that only a built-in cube supports.
fn reject_cube_options(options: &SpaceOptions) -> Result<(), SpaceError> {
    if options.frame == Some(Frame::Free) {
        Err(SpaceError::FreeFrameOnDefinition)
    } else if options.centers != Centers::Plain {
        Err(SpaceError::CentersOnDefinition)
    } else if options.quotient.is_some() {
        Err(SpaceError::QuotientOnDefinition)
    } else {
        Ok(())
    }
}
