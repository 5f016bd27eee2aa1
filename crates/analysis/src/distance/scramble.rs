//! Inverts a scramble whose moves need not be generators, such as half turns, slices or rotations,
//! by looking each move up in a hash map of the generators' powers.

use std::hash::BuildHasher;

use cubecensus_puzzle::{Permutation, Space};
use rustc_hash::{FxBuildHasher, FxHashMap};

use super::peephole::simplify_word;
use crate::word::Word;

/// The maximum exponent of a generator in the table.
const MAX_EXPONENT: usize = 16;

/// A power of one generator.
#[derive(Clone, Copy)]
struct GeneratorPower {
    generator_index: usize,
    exponent: usize,
}

impl GeneratorPower {
    /// Returns the word that repeats the generator.
    fn to_word(self) -> Word {
        vec![self.generator_index; self.exponent]
    }

    /// Returns the cost of that word in `space`.
    fn compute_cost(self, space: &Space) -> usize {
        space.generators()[self.generator_index].cost as usize * self.exponent
    }
}

/// The cheapest power of a generator for each permutation that has one.
///
/// Only hashes of the permutations are stored, so the caller must verify the words.
pub(super) struct PowerTable {
    powers: FxHashMap<u64, GeneratorPower>,
}

impl PowerTable {
    /// Tabulates the powers of the generators of `space`.
    pub fn new(space: &Space) -> Self {
        let mut powers = FxHashMap::default();
        for (generator_index, generator) in space.generators().iter().enumerate() {
            let mut permutation = Permutation::identity(space.shape().sticker_count());
            for exponent in 0..=MAX_EXPONENT {
                let power = GeneratorPower {
                    generator_index,
                    exponent,
                };
                let cheapest = powers
                    .entry(FxBuildHasher.hash_one(&permutation))
                    .or_insert(power);
                if power.compute_cost(space) < cheapest.compute_cost(space) {
                    *cheapest = power;
                }
                permutation = permutation.then(&generator.permutation);
                if permutation.is_identity() {
                    break;
                }
            }
        }
        Self { powers }
    }

    /// Returns a word of `space` that inverts `scramble` up to a rotation of the frame, if each of
    /// its moves is a product of at most two powers and such a rotation.
    pub fn invert_scramble(&self, space: &Space, scramble: &[Permutation]) -> Option<Word> {
        let rotations = space.rotation_group();
        let mut word = Word::new();
        // The word so far, followed by this rotation, inverts the moves so far.
        let mut pending_rotation = &rotations[0];
        for permutation in scramble.iter().rev() {
            let inverse = pending_rotation.then(&permutation.inverse());
            let remove_rotation = |rotation: &Permutation| inverse.then(&rotation.inverse());
            let targets: Vec<_> = rotations.iter().map(remove_rotation).collect();
            let sort_key =
                |(subword, _): &(Word, usize)| (space.word_cost(subword), subword.clone());
            let (subword, rotation_index) =
                (self.find_single_powers(&targets).min_by_key(sort_key))
                    .or_else(|| self.find_power_pairs(space, &targets).min_by_key(sort_key))?;
            word.extend(subword);
            pending_rotation = &rotations[rotation_index];
        }
        Some(simplify_word(space, word))
    }

    /// Returns the word of the cheapest power that equals `permutation`.
    fn find_power(&self, permutation: &Permutation) -> Option<Word> {
        Some(
            self.powers
                .get(&FxBuildHasher.hash_one(permutation))?
                .to_word(),
        )
    }

    /// Yields each power that equals one of `targets`, with the index of that target.
    fn find_single_powers(&self, targets: &[Permutation]) -> impl Iterator<Item = (Word, usize)> {
        let targets = targets.iter().enumerate();
        targets.filter_map(|(index, target)| Some((self.find_power(target)?, index)))
    }

    /// Yields each product of two powers in `space` that equals one of `targets`, with the index of
    /// that target.
    fn find_power_pairs(
        &self,
        space: &Space,
        targets: &[Permutation],
    ) -> impl Iterator<Item = (Word, usize)> {
        self.powers.values().flat_map(move |&last| {
            let generator = &space.generators()[last.generator_index];
            let last_inverse = generator.permutation.power(-(last.exponent as i64));
            targets
                .iter()
                .enumerate()
                .filter_map(move |(index, target)| {
                    let first_word = self.find_power(&target.then(&last_inverse))?;
                    Some(([first_word, last.to_word()].concat(), index))
                })
        })
    }
}
