//! The flip vector: one bit for each two-sided piece whose location the coset coordinate gives.
//!
//! Each slot has a *reference sticker* and each piece a *reference colour*, and a piece is flipped
//! if the two do not coincide. The references are chosen so that a symmetry maps all of them to
//! references, or none. A symmetry then only permutes the bits, or also inverts all of them, and a
//! word adds a vector that is constant within a bucket.

use cubecensus_puzzle::{Colour, Space, Symmetry};
use itertools::Itertools;

use super::pieces::PieceSet;
use crate::projection::Projection;

/// The maximum number of pieces in a flip vector: three nibbles.
const MAX_FLIP_PIECES: usize = 12;

/// The pieces that contribute only their flips to a key.
pub(super) struct FlipVector {
    pub pieces: PieceSet,
    /// For each slot, a bit: the twist of its reference sticker.
    reference_stickers: usize,
    /// For each piece, a bit: the twist of its reference colour.
    reference_colours: usize,
    /// The number of flipped pieces modulo 2, if that is invariant. Keys then omit the last piece.
    pub invariant_sum: Option<usize>,
}

impl FlipVector {
    /// Returns whether `coordinate` gives the location of every piece in `orbit` of `space`, and
    /// leaves each one of two orientations.
    pub fn accepts_orbit(space: &Space, coordinate: &Projection, orbit: usize) -> bool {
        let piece_count = space.shape().orbits()[orbit].pieces;
        let ignores_flip = |colour| {
            let other_colour = space.next_colour(colour);
            other_colour != colour
                && coordinate.project_colour(other_colour) == coordinate.project_colour(colour)
        };
        space.shape().orbits()[orbit].orientations == 2
            && space.colour_range(orbit).len() == 2 * piece_count
            && coordinate.representative_colours(orbit).len() == piece_count
            && space.colour_range(orbit).all(ignores_flip)
    }

    /// Describes `orbits` of `space`. Returns `None` if they have too many or identical pieces, or
    /// if no references suit all `symmetries`.
    pub fn new(space: &Space, orbits: &[usize], symmetries: &[Symmetry]) -> Option<Self> {
        let pieces = PieceSet::new(space, orbits, MAX_FLIP_PIECES)?;
        let map_stickers = |symmetry: &Symmetry| {
            let first_stickers =
                (pieces.slots.iter()).map(|&slot| space.shape().stickers(slot).start);
            first_stickers
                .map(|sticker| symmetry.sticker_permutation.source(sticker))
                .map(|source| pieces.locate_sticker(space, source))
                .collect_vec()
        };
        let map_colours = |symmetry: &Symmetry| {
            (pieces.colours.iter())
                .map(|colours| pieces.locate_colour(symmetry.colour_map[colours[0] as usize]))
                .collect_vec()
        };
        let reference_stickers =
            find_references(&symmetries.iter().map(map_stickers).collect_vec())?;
        let reference_colours = find_references(&symmetries.iter().map(map_colours).collect_vec())?;
        let reference_sum = (reference_stickers ^ reference_colours).count_ones() as usize;
        let twist_sum = pieces.find_invariant_twist(space, 2);
        Some(Self {
            invariant_sum: twist_sum
                .filter(|_| !orbits.is_empty())
                .map(|sum| (sum + reference_sum) % 2),
            pieces,
            reference_stickers,
            reference_colours,
        })
    }

    /// Returns the number of flips in a key.
    pub fn bit_count(&self) -> u32 {
        (self.pieces.len() - usize::from(self.invariant_sum.is_some())) as u32
    }

    /// Returns the index in `pieces.slots` of `sticker` of `space`, and 0 if it is the reference
    /// sticker or else 1.
    pub fn locate_sticker(&self, space: &Space, sticker: usize) -> (usize, usize) {
        let (slot_index, twist) = self.pieces.locate_sticker(space, sticker);
        (
            slot_index,
            twist ^ (self.reference_stickers >> slot_index & 1),
        )
    }

    /// Returns the piece of `colour`, and 0 if that is its reference colour or else 1.
    pub fn locate_colour(&self, colour: Colour) -> (usize, usize) {
        let (piece, twist) = self.pieces.locate_colour(colour);
        (piece, twist ^ (self.reference_colours >> piece & 1))
    }

    /// Returns the colour on the first sticker of slot `slot_index` if it has `piece` with `flip`.
    pub fn get_first_colour(&self, slot_index: usize, piece: usize, flip: usize) -> Colour {
        let references =
            (self.reference_stickers >> slot_index) ^ (self.reference_colours >> piece);
        self.pieces.colours[piece][(flip ^ references) & 1]
    }
}

/// Returns a bit for each pair of points, such that each of `maps` preserves or inverts all bits.
///
/// A map gives, for the first point of each pair, the pair and the side of its image.
fn find_references(maps: &[Vec<(usize, usize)>]) -> Option<usize> {
    (0..1 << maps[0].len()).find(|references: &usize| {
        maps.iter().all(|images| {
            let images = images.iter().enumerate();
            images
                .map(|(pair, (image, side))| {
                    (side ^ (references >> pair) ^ (references >> image)) & 1
                })
                .all_equal()
        })
    })
}
