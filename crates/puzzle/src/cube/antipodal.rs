//! The antipodal quotient, as a table from each sticker to its pair with the opposite sticker.
//!
//! Opposite corners have opposite cyclic orders, so a pair of them is no piece with orientations:
//! each pair of stickers becomes a slot of its own.

use super::layout::PieceKind;
use super::model::Cube;
use crate::error::Error;
use crate::geometry::Isometry;
use crate::options::Centers;
use crate::permutation::Permutation;
use crate::position::{Colour, Position};
use crate::shape::{Orbit, Shape};

/// The pairs of opposite stickers of a cube.
#[derive(Clone, Debug)]
pub(crate) struct AntipodalQuotient {
    /// One orbit, with a slot for each pair.
    pub shape: Shape,
    central_inversion: Permutation,
    /// The first sticker of each pair.
    representatives: Vec<usize>,
    /// The pair of each sticker.
    pair_indices: Vec<usize>,
}

impl AntipodalQuotient {
    /// Pairs the stickers of `cube`, whose `centers` determine whether centre twists are retained.
    pub fn new(cube: &Cube, centers: Centers) -> Self {
        let central_inversion = cube.apply_isometry(Isometry::CENTRAL_INVERSION);
        let mut representatives = Vec::new();
        let mut pair_indices = Vec::new();
        for sticker in 0..cube.shape().sticker_count() {
            let (slot, offset) = cube.shape().locate_sticker(sticker);
            let earlier_partner = match cube.slot_kind(slot) {
                // A wing's one sticker represents two facelets, of which the first is opposite the
                // second of the opposite wing. So two wings make two pairs.
                PieceKind::Wings(_) => None,
                PieceKind::FixedCentres if centers != Centers::Oriented && offset > 0 => {
                    Some(sticker - 1)
                }
                _ => Some(central_inversion.source(sticker)).filter(|&other| other < sticker),
            };
            match earlier_partner {
                Some(partner) => pair_indices.push(pair_indices[partner]),
                None => {
                    pair_indices.push(representatives.len());
                    representatives.push(sticker);
                }
            }
        }
        let orbit = Orbit {
            name: "sticker pairs".into(),
            pieces: representatives.len(),
            orientations: 1,
        };
        Self {
            shape: Shape::new(vec![orbit]),
            central_inversion,
            representatives,
            pair_indices,
        }
    }

    /// Returns the action of `permutation` on the pairs, or `None` if it splits a pair.
    pub fn project_permutation(&self, permutation: &Permutation) -> Option<Permutation> {
        let find_source =
            |pair: usize| self.pair_indices[permutation.source(self.representatives[pair])];
        self.find_split_pair(&permutation.inverse())
            .is_none()
            .then(|| Permutation::from_fn(self.representatives.len(), find_source))
    }

    /// Projects `position` to the pairs. A pair's colour encodes the colours of its two stickers.
    pub fn project_position(&self, position: &Position) -> Position {
        let colours = position.colours();
        let encode_pair = |&sticker: &usize| {
            let opposite = self.central_inversion.source(sticker);
            let mut pair_colours = [colours[sticker], colours[opposite]];
            if self.pair_indices[opposite] == self.pair_indices[sticker] {
                pair_colours.sort_unstable();
            }
            pair_colours[0] * colours.len() as Colour + pair_colours[1]
        };
        Position::from_colours(self.representatives.iter().map(encode_pair).collect())
    }

    /// Rejects the generator `name` of `cube` if its `permutation` splits a pair.
    pub fn check_generator(
        &self,
        cube: &Cube,
        name: impl ToString,
        permutation: &Permutation,
    ) -> Result<(), Error> {
        let destinations = permutation.inverse();
        let Some(pair) = self.find_split_pair(&destinations) else {
            return Ok(());
        };
        let images = pair.map(|sticker| destinations.source(sticker));
        Err(Error::Quotient {
            generator: name.to_string(),
            stickers: pair.map(|sticker| cube.sticker_name(sticker)).into(),
            images: images.map(|sticker| cube.sticker_name(sticker)).into(),
        })
    }

    /// Finds two opposite stickers whose `destinations` are not opposite.
    fn find_split_pair(&self, destinations: &Permutation) -> Option<[usize; 2]> {
        let is_split = |pair: &[usize; 2]| {
            let [first, second] = pair.map(|sticker| destinations.source(sticker));
            self.pair_indices[first] != self.pair_indices[self.central_inversion.source(second)]
        };
        (self.representatives.iter())
            .map(|&sticker| [sticker, self.central_inversion.source(sticker)])
            .find(is_split)
    }
}
