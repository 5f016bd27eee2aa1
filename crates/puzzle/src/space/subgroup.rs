//! A subgroup of a space's group, given by generators, with a stabiliser chain for membership.

use std::sync::Arc;

use crate::error::SpaceError;
use crate::group::StabiliserChain;
use crate::permutation::Permutation;

/// Subgroups are equal if they have the same elements.
#[derive(Clone, Debug)]
pub(super) struct Subgroup {
    pub generators: Vec<Permutation>,
    pub chain: Arc<StabiliserChain>,
}

impl Subgroup {
    /// Returns the group of `generators`, which permute `sticker_count` stickers.
    pub fn new(sticker_count: usize, generators: Vec<Permutation>) -> Result<Self, SpaceError> {
        let chain = StabiliserChain::new(0..sticker_count, &generators);
        Ok(Self {
            chain: Arc::new(chain.ok_or(SpaceError::SetGroupTooLarge)?),
            generators,
        })
    }

    /// Returns whether conjugation by `conjugator` maps this group onto `other`.
    pub fn is_conjugate_to(&self, other: &Self, conjugator: &Permutation) -> bool {
        let is_in_other =
            |generator: &Permutation| other.chain.contains(&generator.conjugate(conjugator));
        self.chain.order() == other.chain.order() && self.generators.iter().all(is_in_other)
    }
}

impl PartialEq for Subgroup {
    fn eq(&self, other: &Self) -> bool {
        let is_in_other = |generator| other.chain.contains(generator);
        self.chain.order() == other.chain.order() && self.generators.iter().all(is_in_other)
    }
}
