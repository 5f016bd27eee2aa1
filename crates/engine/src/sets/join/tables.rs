//! The tables that all rows and threads of a join share.

use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use cubecensus_puzzle::{Space, Subset};

use super::class_set::ClassSet;
use super::index::{MoveHasher, PatternHasher};
use crate::request::Request;
use crate::sets::row_sums::SymmetryMaps;
use crate::states::{CanonicalPairs, StateCodec};
use crate::symmetry::tables::{SymmetryIndex, SymmetryTables};
use crate::system::memory_budget::MemoryBudget;

/// A subset, and the classes of it that have been found.
pub struct JoinTables<'a> {
    pub codec: &'a StateCodec<'a>,
    pub subset: &'a Subset,
    pub pairs: CanonicalPairs,
    pub hasher: PatternHasher,
    pub inverse_move_hashers: Vec<MoveHasher>,
    pub symmetry_maps: SymmetryMaps,
    pub symmetry_tables: SymmetryTables,
    pub classes: ClassSet,
    /// The positions of the subset that have not been reached.
    missing_count: AtomicU64,
}

impl<'a> JoinTables<'a> {
    /// Prepares to count `subset` for `request`, with the whole positions of `codec` and `budget`.
    pub fn new(
        codec: &'a StateCodec<'a>,
        subset: &'a Subset,
        request: &Request,
        budget: &MemoryBudget,
    ) -> Self {
        let hasher = PatternHasher::new(codec, subset.pattern());
        Self {
            codec,
            subset,
            pairs: CanonicalPairs::new(codec.space),
            inverse_move_hashers: (codec.inverse_moves.iter())
                .map(|map| hasher.tabulate_move(map))
                .collect(),
            hasher,
            symmetry_maps: SymmetryMaps::new(codec, request),
            symmetry_tables: SymmetryTables::new(codec.space, codec.space.symmetries().to_vec()),
            classes: ClassSet::new(codec, subset, budget),
            missing_count: subset.size().try_into().unwrap_or(u64::MAX).into(),
        }
    }

    /// Records that `position_count` more positions of the subset have been reached.
    pub fn record_found(&self, position_count: u128) {
        if position_count > 0 {
            self.missing_count.fetch_sub(position_count as u64, Relaxed);
        }
    }

    /// Returns whether every position of the subset has been reached.
    #[inline]
    pub fn is_complete(&self) -> bool {
        self.missing_count.load(Relaxed) == 0
    }

    /// Returns those of `symmetries` that fix `letter`, unless one of them makes it smaller.
    #[inline]
    pub fn stabilise_letter(
        &self,
        symmetries: &[SymmetryIndex],
        letter: usize,
    ) -> Option<Vec<SymmetryIndex>> {
        let mut stabiliser = Vec::new();
        for &symmetry in symmetries {
            match self.symmetry_tables.conjugate_move(letter, symmetry) {
                image if image < letter => return None,
                image if image == letter => stabiliser.push(symmetry),
                _ => {}
            }
        }
        Some(stabiliser)
    }
}

/// Returns whether generator `letter` of `space` preserves the pattern of `subset`.
pub fn is_inner_letter(space: &Space, subset: &Subset, letter: usize) -> bool {
    let (pattern, generator) = (subset.pattern(), &space.generators()[letter]);
    pattern.matches(&pattern.position().apply_permutation(&generator.permutation))
}
