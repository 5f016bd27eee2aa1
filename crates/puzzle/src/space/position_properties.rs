//! Cycle structure, order and stabiliser of one position, none of which needs a search.

use itertools::Itertools;
use num_bigint::BigUint;
use num_integer::Integer;

use super::model::Space;
use crate::cube::schoenflies_symbol;
use crate::cyclic_sequence::find_period;
use crate::permutation::Permutation;
use crate::position::Position;
use crate::puzzle::Puzzle;

/// A cycle of pieces, each of which moves to the slot of the next.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct PieceCycle {
    /// The successive images of one sticker of the puzzle, one in each slot.
    pub stickers: Vec<usize>,
    /// The change in a piece's orientation when it returns to its slot.
    pub twist: usize,
    /// The number of distinguishable orientations of a piece.
    pub orientations: usize,
}

/// The stabiliser of one position in a space's symmetry group.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct PositionSymmetry {
    /// The number of symmetries that fix the position.
    pub stabiliser_order: usize,
    /// The Schoenflies symbol of the stabiliser, on a cube whose space has all 48 symmetries.
    pub schoenflies_symbol: Option<&'static str>,
    /// The number of images of the position under the symmetries, itself included.
    pub class_size: usize,
    /// Whether its inverse is one of those images, in a space that has inversion.
    pub class_contains_inverse: Option<bool>,
}

impl Space {
    /// Returns the smallest power of `permutation` that restores the colours, without a rotation.
    ///
    /// That divides [`Permutation::order`], which distinguishes all pieces and orientations.
    pub fn compute_visible_order(&self, permutation: &Permutation) -> BigUint {
        let colours = self.piece_mask.solved.colours();
        let find_cycle_period = |cycle: &Vec<usize>| {
            find_period(&cycle.iter().map(|&sticker| colours[sticker]).collect_vec())
        };
        let cycles = permutation.cycles();
        let periods = cycles.iter().map(find_cycle_period).unique();
        periods.fold(1u8.into(), |order: BigUint, period| {
            order.lcm(&period.into())
        })
    }

    /// Returns the cycles of `puzzle`'s pieces under `permutation` that change some colour.
    pub fn find_visible_cycles(
        &self,
        puzzle: &Puzzle,
        permutation: &Permutation,
    ) -> Vec<PieceCycle> {
        let shape = puzzle.shape();
        let colours = self.piece_mask.solved.colours();
        let get_slot = |sticker: usize| shape.locate_sticker(sticker).0;
        let get_piece_stickers = |&sticker: &usize| shape.stickers(get_slot(sticker));
        let changes_colour =
            |sticker: usize| colours[permutation.source(sticker)] != colours[sticker];
        let inverse = permutation.inverse();
        let mut is_seen = vec![false; shape.slot_count()];
        let mut cycles = Vec::new();
        for start_slot in 0..shape.slot_count() {
            let mut stickers = Vec::new();
            let mut sticker = shape.stickers(start_slot).start;
            while !std::mem::replace(&mut is_seen[get_slot(sticker)], true) {
                stickers.push(sticker);
                sticker = inverse.source(sticker);
            }
            if stickers
                .iter()
                .flat_map(get_piece_stickers)
                .any(changes_colour)
            {
                let pieces = stickers.iter().map(get_piece_stickers);
                let orientations =
                    pieces.fold(1, |lcm, piece| find_period(&colours[piece]).lcm(&lcm));
                cycles.push(PieceCycle {
                    stickers,
                    twist: shape.locate_sticker(sticker).1 % orientations,
                    orientations,
                });
            }
        }
        cycles
    }

    /// Returns the symmetry of `puzzle` after `permutation`, if [`Self::position`] projects it.
    pub fn compute_position_symmetry(
        &self,
        puzzle: &Puzzle,
        permutation: &Permutation,
    ) -> Option<PositionSymmetry> {
        let position = self.position(permutation)?;
        let iter_images = || {
            let symmetries = self.symmetries.iter();
            symmetries.map(|symmetry| symmetry.map_position(&position))
        };
        let stabiliser_order = iter_images().filter(|image| *image == position).count();
        let group_order = self.symmetries.len() / self.rotation_group.len();
        let symbol = puzzle.geometry().and_then(|cube| {
            let isometries = cube.symmetries();
            let rotations = self.rotation_group.iter();
            let rotated_copies: Vec<Position> = rotations
                .map(|rotation| position.apply_permutation(rotation))
                .collect();
            let fixes_position = |isometry| {
                self.position(&permutation.conjugate(isometry))
                    .is_some_and(|image| rotated_copies.contains(&image))
            };
            let indices = isometries.iter().positions(fixes_position).collect_vec();
            (group_order == isometries.len() && indices.len() == stabiliser_order)
                .then(|| schoenflies_symbol(&indices))
        });
        let inverse = Permutation::from_sources(position.colours().to_vec())
            .filter(|_| self.has_inversion)
            .map(|element| element.inverse());
        Some(PositionSymmetry {
            stabiliser_order,
            schoenflies_symbol: symbol,
            class_size: group_order / stabiliser_order,
            class_contains_inverse: inverse
                .map(|inverse| iter_images().any(|image| image.colours() == inverse.sources())),
        })
    }
}
