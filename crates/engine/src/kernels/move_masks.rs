//! Last-move bit masks, and the groups of generators that share a mask bit.
//!
//! An entry has a group's bit if any generator of the group ends one of its shortest words. A
//! pruning mask has the bit only if every generator of the group is redundant.

use cubecensus_puzzle::{Generator, Space};
use itertools::Itertools;
use rustc_hash::FxHashMap;

use crate::symmetry::tables::{SymmetryIndex, SymmetryTables};

/// A set of generator groups, with one bit for each.
pub type LastMoveMask = u64;

/// The assignment of a space's generators to mask bits. Symmetries map groups to groups.
pub struct MoveMaskGroups {
    /// For each mask bit, its generators.
    groups: Vec<Vec<usize>>,
    /// For each generator, its group's bit, or 0 if the group is beyond the width of a mask.
    generator_masks: Vec<LastMoveMask>,
}

impl MoveMaskGroups {
    /// Gives each generator of `space` its own bit, if they all fit. Otherwise groups the generators
    /// with equal support, such as the powers of a turn, which are nearly always pruned together.
    pub fn new(space: &Space) -> Self {
        let generators = space.generators();
        let compute_support = |generator: &Generator| {
            let sources = generator.permutation.sources().iter().zip(0..);
            sources
                .map(|(&source, sticker)| source != sticker)
                .collect_vec()
        };
        let mut groups = Vec::new();
        let mut group_by_support = FxHashMap::default();
        for (generator_index, generator) in generators.iter().enumerate() {
            let group_index = if generators.len() > LastMoveMask::BITS as usize {
                *group_by_support
                    .entry(compute_support(generator))
                    .or_insert(groups.len())
            } else {
                generator_index
            };
            groups.resize(groups.len().max(group_index + 1), Vec::new());
            groups[group_index].push(generator_index);
        }
        groups.truncate(LastMoveMask::BITS as usize);
        let mut generator_masks = vec![0; generators.len()];
        for (bit_index, group) in groups.iter().enumerate() {
            for &generator_index in group {
                generator_masks[generator_index] = 1 << bit_index;
            }
        }
        Self {
            groups,
            generator_masks,
        }
    }

    /// Returns the number of bits that a mask uses.
    pub fn bit_count(&self) -> usize {
        self.groups.len()
    }

    /// Returns the fraction of the generators that have a bit.
    pub fn coverage(&self) -> f64 {
        let covered = self.generator_masks.iter().filter(|&&mask| mask != 0);
        covered.count() as f64 / self.generator_masks.len().max(1) as f64
    }

    /// Returns the mask with only the bit of generator `generator_index`, or 0 if it has none.
    #[inline]
    pub fn generator_mask(&self, generator_index: usize) -> LastMoveMask {
        self.generator_masks[generator_index]
    }

    /// Returns the mask of the groups in which every generator index satisfies `is_redundant`.
    pub fn build_pruning_mask(&self, is_redundant: impl Fn(usize) -> bool) -> LastMoveMask {
        self.groups
            .iter()
            .positions(|group| group.iter().all(|&index| is_redundant(index)))
            .map(|bit_index| 1 << bit_index)
            .sum()
    }

    /// Returns the image of `mask` under each symmetry of `tables`, without groups that have no bit.
    pub fn conjugate_mask(
        &self,
        tables: &SymmetryTables,
        mask: LastMoveMask,
    ) -> impl Iterator<Item = LastMoveMask> {
        let representatives = self
            .groups
            .iter()
            .map(|group| group[0])
            .filter(|&index| mask & self.generator_mask(index) != 0)
            .collect_vec();
        (0..tables.order() as SymmetryIndex).map(move |symmetry| {
            representatives
                .iter()
                .map(|&index| self.generator_mask(tables.conjugate_move(index, symmetry)))
                .sum()
        })
    }
}
