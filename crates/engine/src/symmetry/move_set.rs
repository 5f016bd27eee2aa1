//! The generators of a space closed under inversion, with a table of inverse indices.

use cubecensus_puzzle::{Permutation, Space};
use rustc_hash::FxHashMap;

/// The generators in their order, followed by those of their inverses that are not generators.
#[derive(Clone)]
pub struct MoveSet {
    permutations: Vec<Permutation>,
    inverse_indices: Vec<usize>,
}

impl MoveSet {
    /// Lists the moves of `space`.
    pub fn new(space: &Space) -> Self {
        let generators = space
            .generators()
            .iter()
            .map(|generator| &generator.permutation);
        let generator_indices: FxHashMap<&Permutation, usize> =
            generators.clone().zip(0..).collect();
        let mut permutations: Vec<_> = generators.cloned().collect();
        let mut inverse_indices = vec![0; permutations.len()];
        for generator_index in 0..space.generators().len() {
            let inverse = permutations[generator_index].inverse();
            if let Some(&inverse_index) = generator_indices.get(&inverse) {
                inverse_indices[generator_index] = inverse_index;
            } else {
                inverse_indices[generator_index] = permutations.len();
                inverse_indices.push(generator_index);
                permutations.push(inverse);
            }
        }
        Self {
            permutations,
            inverse_indices,
        }
    }

    /// Returns the permutation of each move.
    #[inline]
    pub fn permutations(&self) -> &[Permutation] {
        &self.permutations
    }

    /// Returns the index of the inverse of move `move_index`.
    #[inline]
    pub fn inverse(&self, move_index: usize) -> usize {
        self.inverse_indices[move_index]
    }
}
