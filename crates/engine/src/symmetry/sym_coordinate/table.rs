//! The sym-coordinate table: class representatives, stabilisers, and a packed move table.

use std::ops::Range;

use cubecensus_simd::prelude::*;
use cubecensus_simd::{SimdToken, dispatch, prefetch};

use super::canonicalise::{Canonicaliser, CanonicaliserScratch};
use super::representatives::RepresentativeSet;
use crate::projection::Projection;
use crate::symmetry::tables::{SymmetryIndex, SymmetryTables};
use crate::system::mmap::MmapArray;

/// The index of a symmetry class, in breadth-first order. It is the same on every machine, and
/// checkpoints store it.
pub type ClassIndex = u32;

/// A state, given by its class and a symmetry that maps it to the class's representative.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct SymCoordinate {
    /// The class; at least the class count for a state beyond the table's depth.
    pub class: ClassIndex,
    /// The symmetry.
    pub symmetry: SymmetryIndex,
}

impl SymCoordinate {
    /// Decodes `packed`, which has the class above `symmetry_bits` bits of symmetry.
    #[inline]
    pub(super) fn unpack(packed: u32, symmetry_bits: u32) -> Self {
        Self {
            class: packed >> symmetry_bits,
            symmetry: (packed & ((1 << symmetry_bits) - 1)) as SymmetryIndex,
        }
    }
}

/// The successors of one state under all moves.
pub struct MoveTableRow<'t> {
    packed_edges: &'t [u32],
    symmetry_bits: u32,
    /// The state's symmetry followed by each symmetry.
    products: &'t [SymmetryIndex],
    /// The image of each move under the state's symmetry.
    move_conjugates: &'t [u32],
}

impl MoveTableRow<'_> {
    /// Returns the successor under move `move_index`.
    #[inline]
    pub fn apply_move(&self, move_index: usize) -> SymCoordinate {
        let packed = self.packed_edges[self.move_conjugates[move_index] as usize];
        let edge = SymCoordinate::unpack(packed, self.symmetry_bits);
        SymCoordinate {
            class: edge.class,
            symmetry: self.products[usize::from(edge.symmetry)],
        }
    }
}

/// The symmetry classes of the states within some number of moves of the goals.
pub struct SymCoordinateTable {
    pub(super) projection: Projection,
    pub(super) symmetry_tables: SymmetryTables,
    pub(super) token: SimdToken,
    pub(super) canonicaliser: Canonicaliser,
    pub(super) representatives: RepresentativeSet,
    /// For each class and move, a packed [`SymCoordinate`].
    pub(super) edges: MmapArray<u32>,
    pub(super) symmetry_bits: u32,
    /// For each class, an index into `stabilisers`. Index 0 is the trivial group.
    pub(super) stabiliser_indices: Vec<u32>,
    pub(super) stabilisers: Vec<Vec<SymmetryIndex>>,
    /// For each depth, the number of classes up to and including it.
    pub(super) level_ends: Vec<ClassIndex>,
    pub(super) is_bipartite: bool,
    pub(super) is_complete: bool,
    /// The memory that does not depend on the number of classes.
    pub(super) fixed_bytes: usize,
}

impl SymCoordinateTable {
    /// Returns the projection whose states are classified.
    pub fn projection(&self) -> &Projection {
        &self.projection
    }

    /// Returns the symmetries that define the classes, and the moves.
    #[inline]
    pub fn symmetry_tables(&self) -> &SymmetryTables {
        &self.symmetry_tables
    }

    /// Returns the number of classes.
    pub fn class_count(&self) -> usize {
        self.representatives.len()
    }

    /// Returns the number of classes within `depth` moves of the goals. They have the smallest indices.
    #[inline]
    pub fn class_count_within(&self, depth: u32) -> ClassIndex {
        self.level_ends[(depth as usize).min(self.level_ends.len() - 1)]
    }

    /// Returns the classes at exactly `depth` moves from the goals.
    pub fn classes_at_depth(&self, depth: u32) -> Range<ClassIndex> {
        let start = depth
            .checked_sub(1)
            .map_or(0, |previous| self.class_count_within(previous));
        start..self.class_count_within(depth)
    }

    /// Returns the minimum number of moves to `class`: a lower bound on the depth of its positions.
    pub fn class_depth(&self, class: ClassIndex) -> u32 {
        self.level_ends.partition_point(|&end| end <= class) as u32
    }

    /// Returns whether every tabulated move changes the depth of a class by exactly 1.
    pub fn is_bipartite(&self) -> bool {
        self.is_bipartite
    }

    /// Returns whether the table has every reachable state, with all its edges.
    pub fn is_complete(&self) -> bool {
        self.is_complete
    }

    /// Returns the representative state of `class`.
    #[inline]
    pub fn representative(&self, class: ClassIndex) -> &[u8] {
        let words = self.representatives.get(class as usize);
        &bytemuck::cast_slice(words)[..self.projection.slots().len()]
    }

    /// Returns the symmetries that fix the representative of `class`, in ascending order.
    #[inline]
    pub fn stabiliser(&self, class: ClassIndex) -> &[SymmetryIndex] {
        &self.stabilisers[self.stabiliser_index(class)]
    }

    /// Returns the number of states in `class`.
    #[inline]
    pub fn orbit_size(&self, class: ClassIndex) -> usize {
        self.symmetry_tables.order() / self.stabiliser(class).len()
    }

    /// Returns the distinct stabilisers.
    pub fn stabilisers(&self) -> &[Vec<SymmetryIndex>] {
        &self.stabilisers
    }

    /// Returns the index in [`Self::stabilisers`] of the stabiliser of `class`.
    #[inline]
    pub fn stabiliser_index(&self, class: ClassIndex) -> usize {
        self.stabiliser_indices[class as usize] as usize
    }

    /// Returns the successor of the representative of `class` under move `move_index`.
    #[inline]
    pub fn edge(&self, class: ClassIndex, move_index: usize) -> SymCoordinate {
        let packed = self.edges[class as usize * self.move_count() + move_index];
        SymCoordinate::unpack(packed, self.symmetry_bits)
    }

    /// Returns the successor of `coordinate` under move `move_index`.
    #[inline]
    pub fn apply_move(&self, coordinate: SymCoordinate, move_index: usize) -> SymCoordinate {
        self.move_table_row(coordinate).apply_move(move_index)
    }

    /// Returns the successors of `coordinate`.
    #[inline]
    pub fn move_table_row(&self, coordinate: SymCoordinate) -> MoveTableRow<'_> {
        let move_count = self.move_count();
        let (products, move_conjugates) = self.symmetry_tables.table_rows(coordinate.symmetry);
        MoveTableRow {
            packed_edges: &self.edges[coordinate.class as usize * move_count..][..move_count],
            symmetry_bits: self.symmetry_bits,
            products,
            move_conjugates,
        }
    }

    /// Yields, for each class from `first_class` on, a function from a move index to the class of
    /// the representative's successor.
    #[inline]
    pub fn iter_move_targets(
        &self,
        first_class: ClassIndex,
    ) -> impl Iterator<Item = impl Fn(usize) -> ClassIndex> {
        let move_count = self.move_count();
        let symmetry_bits = self.symmetry_bits;
        self.edges[first_class as usize * move_count..self.class_count() * move_count]
            .chunks_exact(move_count)
            .map(move |row| move |move_index: usize| row[move_index] >> symmetry_bits)
    }

    /// Prefetches the move table row of `class`.
    #[inline]
    pub fn prefetch_edges(&self, class: ClassIndex) {
        let move_count = self.move_count();
        prefetch(&self.edges, class as usize * move_count);
        prefetch(&self.edges, (class as usize + 1) * move_count - 1);
    }

    /// Returns the sym-coordinate of each of the `state_count` concatenated `states`, or `None` for
    /// a state beyond the table's depth.
    pub fn locate_states(&self, states: &[u8], state_count: usize) -> Vec<Option<SymCoordinate>> {
        let slot_count = self.projection.slots().len();
        let words_per_state = self.representatives.words_per_state();
        let mut representatives = vec![0; state_count * words_per_state];
        let mut symmetries = Vec::with_capacity(state_count);
        let mut scratch = CanonicaliserScratch::default();
        dispatch!(self.token, simd => {
            for (index, words) in representatives.chunks_exact_mut(words_per_state).enumerate() {
                let state = &states[index * slot_count..][..slot_count];
                symmetries.push(self.canonicalise(simd, state, words, &mut scratch));
            }
        });
        self.representatives.prefetch_states(&representatives);
        let find_coordinate = |(words, symmetry)| {
            let class = self.representatives.find(words)?;
            Some(SymCoordinate { class, symmetry })
        };
        representatives
            .chunks_exact(words_per_state)
            .zip(symmetries)
            .map(find_coordinate)
            .collect()
    }

    /// Returns the memory in use.
    pub fn memory_bytes(&self) -> usize {
        let row_bytes = size_of::<u32>() * (self.move_count() + 1);
        self.fixed_bytes + self.representatives.memory_bytes() + self.class_count() * row_bytes
    }

    /// Returns the maximum memory of one class, for states of `slot_count` slots and `move_count`
    /// moves.
    pub fn bytes_per_class(slot_count: usize, move_count: usize) -> usize {
        slot_count.max(1).next_multiple_of(size_of::<u64>())
            + size_of::<u32>() * (move_count + 1)
            + RepresentativeSet::MAX_CELL_BYTES_PER_STATE
    }

    #[inline]
    pub(super) fn move_count(&self) -> usize {
        self.symmetry_tables.moves().len()
    }

    /// Writes the representative of `state` to `words`, and returns a symmetry that maps `state` to
    /// it. If there are several, `scratch.ties` lists them.
    #[inline(always)]
    pub(super) fn canonicalise<S: Simd>(
        &self,
        simd: S,
        state: &[u8],
        words: &mut [u64],
        scratch: &mut CanonicaliserScratch,
    ) -> SymmetryIndex {
        self.canonicaliser
            .canonicalise(simd, state, bytemuck::cast_slice_mut(words), scratch)
    }
}
