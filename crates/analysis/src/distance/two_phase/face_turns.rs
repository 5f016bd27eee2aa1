//! The 18 face turns of a 3x3x3, as a table of the powers of six generators.

use std::array;

use cubecensus_puzzle::{Permutation, Space};
use itertools::Itertools;

/// Faces 2k and 2k + 1 are opposite. Phase 2 allows quarter turns of the first pair only.
const FACE_NAMES: [&str; 6] = ["U", "D", "R", "L", "F", "B"];

/// A turn of one face.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) struct FaceTurn {
    /// An index into `FACE_NAMES`.
    pub face: usize,
    /// The number of clockwise quarter turns, from 1 to 3.
    pub exponent: usize,
}

impl FaceTurn {
    /// Lists the half turns of all faces, and the quarter turns of the first `axis_count` axes.
    pub fn list_for_axes(axis_count: usize) -> Vec<Self> {
        (0..FACE_NAMES.len())
            .cartesian_product(1..4)
            .map(|(face, exponent)| Self { face, exponent })
            .filter(|turn| turn.axis() < axis_count || turn.exponent == 2)
            .collect()
    }

    /// Returns the index of the face's axis.
    #[inline]
    fn axis(self) -> usize {
        self.face / 2
    }

    /// Returns whether this turn may follow `previous` in a canonical sequence, in which the faces
    /// of one axis are distinct and in order.
    #[inline]
    pub fn can_follow(self, previous: Self) -> bool {
        previous.axis() != self.axis() || previous.face < self.face
    }
}

/// The permutation of each face turn in a space.
pub(super) struct FaceTurnTable {
    /// For each face, its powers from 0 to 3.
    powers: Vec<[Permutation; 4]>,
}

impl FaceTurnTable {
    /// Returns `None` unless `space` has a generator named after each face.
    pub fn new(space: &Space) -> Option<Self> {
        let tabulate_face = |&name: &&str| {
            let generator = space.generators().iter().find(|other| other.name == name)?;
            Some(array::from_fn(|exponent| {
                generator.permutation.power(exponent as i64)
            }))
        };
        let powers = FACE_NAMES
            .iter()
            .map(tabulate_face)
            .collect::<Option<_>>()?;
        Some(Self { powers })
    }

    /// Returns the permutation of `turn`.
    pub fn permutation(&self, turn: FaceTurn) -> &Permutation {
        &self.powers[turn.face][turn.exponent]
    }

    /// Returns the permutation of each of `turns`.
    pub fn list_permutations(&self, turns: &[FaceTurn]) -> Vec<&Permutation> {
        turns.iter().map(|&turn| self.permutation(turn)).collect()
    }

    /// Returns the clockwise quarter turn of `face`.
    pub fn quarter_turn(&self, face: usize) -> &Permutation {
        &self.powers[face][1]
    }

    /// Returns the axis of the face that has `permutation` as a power.
    pub fn find_axis(&self, permutation: &Permutation) -> Option<usize> {
        let mut faces = self.powers.iter();
        Some(faces.position(|powers| powers.contains(permutation))? / 2)
    }
}
