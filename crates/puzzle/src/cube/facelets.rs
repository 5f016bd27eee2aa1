//! Conversion between a cube's pieces and its facelets, by matching each slot's colours.

use itertools::Itertools;
use rustc_hash::FxHashMap;

use super::layout::PieceKind;
use super::model::Cube;
use crate::error::FaceletError;
use crate::geometry::{Face, combine_vectors};
use crate::permutation::Permutation;
use crate::shape::Placement;

impl Cube {
    /// For each facelet, its slot and its index in [`Self::slot_faces`].
    ///
    /// Facelets run through the faces U R F D L B, each row by row as in Kociemba's string.
    pub fn facelet_slots(&self) -> Vec<(usize, usize)> {
        let cells = self.slots().iter().map(|slot| slot.cell);
        let slot_indices: FxHashMap<_, _> = cells.zip(0..).collect();
        let max_coordinate = self.layer_count() as i32 - 1;
        let coordinates = (-max_coordinate..=max_coordinate).step_by(2);
        let locate_facelet = |(face, row, column): (Face, i32, i32)| {
            let cell = combine_vectors([
                (max_coordinate, face.normal()),
                (row, face.down_direction()),
                (column, face.right_direction()),
            ]);
            let slot = slot_indices[&cell];
            let faces = self.slot_faces(slot).iter();
            (slot, faces.take_while(|&&other| other != face).count())
        };
        itertools::iproduct!(Face::ALL, coordinates.clone(), coordinates)
            .map(locate_facelet)
            .collect()
    }

    /// Returns the action of `permutation` on the facelets, or `None` unless it permutes the pieces.
    pub fn facelet_permutation(&self, permutation: &Permutation) -> Option<Permutation> {
        let placements = self.shape().placements(permutation)?;
        let facelets = self.facelet_slots();
        let facelet_indices: FxHashMap<_, _> = facelets.iter().copied().zip(0..).collect();
        Some(Permutation::from_fn(facelets.len(), |facelet| {
            let (slot, side) = facelets[facelet];
            let Placement { from, twist } = placements[slot];
            let side_count = self.slot_faces(slot).len();
            facelet_indices[&(from, (side + side_count - twist % side_count) % side_count)]
        }))
    }

    /// Returns the colour of each facelet after `permutation`, unless it splits a piece.
    pub fn facelets(&self, permutation: &Permutation) -> Option<Vec<Face>> {
        let find_colour = |&source: &u32| Face::ALL[source as usize / self.layer_count().pow(2)];
        let facelet_permutation = self.facelet_permutation(permutation)?;
        Some(
            facelet_permutation
                .sources()
                .iter()
                .map(find_colour)
                .collect(),
        )
    }

    /// Returns a permutation whose facelets have `colours`. It may break [`Self::broken_laws`].
    ///
    /// Facelets neither distinguish centres of one colour nor give their twist. A centre of its own
    /// face's colour is taken to be in its solved slot, and fixed centres to be untwisted.
    ///
    /// # Errors
    /// If `colours` are not those of the cube's pieces.
    pub fn from_facelets(&self, colours: &[Face]) -> Result<Permutation, FaceletError> {
        let facelets = self.facelet_slots();
        if colours.len() != facelets.len() {
            return Err(FaceletError::Length {
                expected: facelets.len(),
                found: colours.len(),
            });
        }
        let mut slot_colours: Vec<_> = self.slots().iter().map(|slot| slot.faces.clone()).collect();
        for (&(slot, side), &colour) in facelets.iter().zip(colours) {
            slot_colours[slot][side] = colour;
        }
        let is_solved = |slot: usize| slot_colours[slot] == self.slot_faces(slot);
        let mut is_used: Vec<_> = (0..slot_colours.len()).map(is_solved).collect();
        let mut placements = Vec::new();
        for (slot, colours) in slot_colours.iter().enumerate() {
            let placement = if is_solved(slot) {
                Placement {
                    from: slot,
                    twist: 0,
                }
            } else {
                self.find_placements(slot, colours)
                    .find(|placement| !is_used[placement.from])
                    .ok_or_else(|| self.diagnose_slot(slot, &slot_colours))?
            };
            is_used[placement.from] = true;
            placements.push(placement);
        }
        let permutation = self.shape().permutation(&placements);
        Ok(permutation.expect("each piece is placed once"))
    }

    /// Iterates over the placements that give `slot` these `colours`.
    fn find_placements(&self, slot: usize, colours: &[Face]) -> impl Iterator<Item = Placement> {
        let twists = 0..self.shape().stickers(slot).len().min(colours.len());
        let has_colours = move |placement: &Placement| {
            let untwisted = colours.iter().cycle().skip(placement.twist);
            untwisted
                .take(colours.len())
                .eq(self.slot_faces(placement.from))
        };
        (self.shape().slots(self.shape().orbit_of(slot)))
            .cartesian_product(twists)
            .map(|(from, twist)| Placement { from, twist })
            .filter(has_colours)
    }

    /// Returns the reason why no unused piece has the `slot_colours` of `slot`.
    fn diagnose_slot(&self, slot: usize, slot_colours: &[Vec<Face>]) -> FaceletError {
        let sort_colours = |slot: usize| slot_colours[slot].iter().sorted();
        let same_colour_count = (self.shape().slots(self.shape().orbit_of(slot)))
            .filter(|&other| sort_colours(other).eq(sort_colours(slot)))
            .count();
        let is_wing = matches!(self.slot_kind(slot), PieceKind::Wings(_));
        let is_piece = self
            .find_placements(slot, &slot_colours[slot])
            .next()
            .is_some();
        let colours = slot_colours[slot].iter().join("");
        let slot = self.sticker_name(self.shape().stickers(slot).start);
        if !is_piece {
            FaceletError::NoSuchPiece { slot, colours }
        } else if is_wing && same_colour_count == 2 {
            FaceletError::FlippedWing { slot }
        } else {
            FaceletError::Repeated { slot, colours }
        }
    }
}
