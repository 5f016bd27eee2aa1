//! Dense indices for the slots, stickers and colours of some orbits whose pieces are all distinct.

use cubecensus_puzzle::{Colour, Position, Space};
use itertools::Itertools;

use crate::projection::Projection;

/// The pieces of some orbits. There are as many pieces as slots.
#[derive(Clone)]
pub(super) struct PieceSet {
    /// The slots of the space, in ascending order.
    pub slots: Vec<usize>,
    /// For each piece, its colours in order of twist.
    pub colours: Vec<Vec<Colour>>,
}

impl PieceSet {
    /// Lists the pieces in `orbits` of `space`. Returns `None` if they exceed `max_piece_count`, or
    /// if a goal has identical pieces among them.
    pub fn new(space: &Space, orbits: &[usize], max_piece_count: usize) -> Option<Self> {
        let shape = space.shape();
        let slots = orbits.iter().flat_map(|&orbit| shape.slots(orbit));
        let slots = slots.take(max_piece_count + 1).collect_vec();
        if slots.len() > max_piece_count {
            return None;
        }
        let list_colours = |label: Colour| {
            let later_colours = space.iter_piece_colours(label).skip(1);
            let later_colours = later_colours.take_while(|&colour| colour != label);
            std::iter::once(label).chain(later_colours).collect()
        };
        let colours = orbits
            .iter()
            .flat_map(|&orbit| space.colour_range(orbit))
            .filter(|&colour| Projection::piece_label(space, colour) == colour)
            .map(list_colours)
            .collect_vec();
        let pieces = Self { slots, colours };
        let has_distinct_pieces = |goal| {
            let placements = pieces.iter_placements(space, goal);
            placements.map(|(piece, _)| piece).all_unique()
        };
        (pieces.colours.len() == pieces.len() && space.goals().iter().all(has_distinct_pieces))
            .then_some(pieces)
    }

    /// Returns the number of pieces.
    pub fn len(&self) -> usize {
        self.slots.len()
    }

    /// Returns the piece and the twist of `colour`, which must be in the set.
    pub fn locate_colour(&self, colour: Colour) -> (usize, usize) {
        let find_twist = |(piece, colours): (usize, &Vec<Colour>)| {
            Some((piece, colours.iter().position(|&other| other == colour)?))
        };
        let location = self.colours.iter().enumerate().find_map(find_twist);
        location.expect("moves and symmetries preserve the set's orbits")
    }

    /// Returns the index in `slots` and the twist of `sticker` of `space`, which must be in the set.
    pub fn locate_sticker(&self, space: &Space, sticker: usize) -> (usize, usize) {
        let (slot, twist) = space.shape().locate_sticker(sticker);
        let index = self.slots.binary_search(&slot);
        (
            index.expect("moves and symmetries preserve the set's orbits"),
            twist,
        )
    }

    /// Yields the piece and the twist in each slot of `position`, a position of `space`.
    pub fn iter_placements(
        &self,
        space: &Space,
        position: &Position,
    ) -> impl Iterator<Item = (usize, usize)> {
        self.slots.iter().map(move |&slot| {
            self.locate_colour(position.colours()[space.shape().stickers(slot).start])
        })
    }

    /// Returns whether the pieces are an odd sequence in `position`, a position of `space`.
    pub fn is_odd(&self, space: &Space, position: &Position) -> bool {
        let placements = self.iter_placements(space, position);
        is_odd_sequence(&placements.map(|(piece, _)| piece).collect_vec())
    }

    /// Returns the total twist of the pieces modulo `modulus`, if every position of `space` has the
    /// same.
    pub fn find_invariant_twist(&self, space: &Space, modulus: usize) -> Option<usize> {
        let sticker_counts = (self.slots.iter()).map(|&slot| space.shape().stickers(slot).len());
        let mut counts = sticker_counts.chain(self.colours.iter().map(Vec::len));
        if modulus > 1 && !counts.all(|count| count == modulus) {
            return None;
        }
        let sum_twists = |position: Position| {
            let twists = self.iter_placements(space, &position);
            twists.map(|(_, twist)| twist).sum::<usize>() % modulus
        };
        iter_witnesses(space).map(sum_twists).all_equal_value().ok()
    }
}

/// Yields the goals of `space` and the successors of the first. A homomorphism that is constant on
/// these is constant on all positions.
pub(super) fn iter_witnesses(space: &Space) -> impl Iterator<Item = Position> {
    let successors = (space.generators().iter())
        .map(|generator| space.goals()[0].apply_permutation(&generator.permutation));
    space.goals().iter().cloned().chain(successors)
}

/// Returns whether `pieces` has an odd number of inversions.
pub(super) fn is_odd_sequence(pieces: &[usize]) -> bool {
    let is_odd_suffix = |index: usize| {
        let smaller = pieces[index..]
            .iter()
            .filter(|&&piece| piece < pieces[index]);
        smaller.count() % 2 == 1
    };
    (0..pieces.len()).fold(false, |is_odd, index| is_odd ^ is_odd_suffix(index))
}
