//! Symmetry pruning of suffixes, with a memoised table of the pointwise stabilisers of words.
//!
//! Among all words for all images of a position, the smallest starts with a letter that no symmetry
//! of the coset makes smaller. Its next letter is minimal under the symmetries that fix the first,
//! and so on. Other words only generate images of positions that are generated anyway.

use rustc_hash::FxHashMap;

use crate::symmetry::tables::{SymmetryIndex, SymmetryTables};

/// The index of a subgroup in a [`SubgroupTable`].
pub(super) type SubgroupIndex = u32;

/// The subgroups that one thread has encountered.
pub(super) struct SubgroupTable<'a> {
    tables: &'a SymmetryTables,
    generator_count: usize,
    indices: FxHashMap<Vec<SymmetryIndex>, SubgroupIndex>,
    /// For each subgroup and generator, the generator's stabiliser, or `None` if it is not minimal.
    stabilisers: Vec<Vec<Option<SubgroupIndex>>>,
}

impl<'a> SubgroupTable<'a> {
    /// The trivial group, under which every generator is minimal.
    pub const TRIVIAL: SubgroupIndex = 0;

    /// Creates a table for subgroups of `tables`, acting on its first `generator_count` moves.
    pub fn new(tables: &'a SymmetryTables, generator_count: usize) -> Self {
        Self {
            tables,
            generator_count,
            indices: FxHashMap::default(),
            stabilisers: vec![Vec::new()],
        }
    }

    /// Returns the index of the subgroup `symmetries`, which is inserted with its stabilisers if new.
    pub fn intern_subgroup(&mut self, symmetries: &[SymmetryIndex]) -> SubgroupIndex {
        if symmetries.len() == 1 {
            return Self::TRIVIAL;
        }
        if let Some(&index) = self.indices.get(symmetries) {
            return index;
        }
        let tables = self.tables;
        let index = self.stabilisers.len();
        self.indices
            .insert(symmetries.to_vec(), index as SubgroupIndex);
        self.stabilisers.push(Vec::new());
        self.stabilisers[index] = (0..self.generator_count)
            .map(|generator| {
                let map_generator = |symmetry| tables.conjugate_move(generator, symmetry);
                let is_minimal = symmetries
                    .iter()
                    .all(|&symmetry| map_generator(symmetry) >= generator);
                let stabiliser = symmetries
                    .iter()
                    .copied()
                    .filter(|&symmetry| map_generator(symmetry) == generator);
                is_minimal.then(|| self.intern_subgroup(&stabiliser.collect::<Vec<_>>()))
            })
            .collect();
        index as SubgroupIndex
    }

    /// Returns the stabiliser of `generator` in `subgroup`, or `None` if `subgroup` maps `generator`
    /// to a smaller one.
    #[inline]
    pub fn stabilise_generator(
        &self,
        subgroup: SubgroupIndex,
        generator: u32,
    ) -> Option<SubgroupIndex> {
        match subgroup {
            Self::TRIVIAL => Some(Self::TRIVIAL),
            _ => self.stabilisers[subgroup as usize][generator as usize],
        }
    }
}
