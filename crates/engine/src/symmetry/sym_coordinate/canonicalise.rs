//! Selects the representative of a symmetry class: the image with the smallest Zobrist hash.
//!
//! The hash is a sum of tabulated terms, one for each slot, so vectors compute it for all symmetries
//! at once without constructing any image. Equal hashes are resolved by comparing the images.

use std::cmp::Ordering;

use cubecensus_puzzle::Space;
use cubecensus_simd::prelude::*;
use cubecensus_simd::vector::u32x16;
use cubecensus_simd::{load, store};

use crate::hash::splitmix64;
use crate::projection::Projection;
use crate::symmetry::action_table::{ActionTable, SlotSource};
use crate::symmetry::tables::{SymmetryIndex, SymmetryTables};

/// The number of symmetries that are hashed together: those of a cube, in three 16-lane vectors.
const BLOCK_LANES: usize = 48;

/// One hash term for each symmetry of a block.
#[derive(Clone, Copy)]
#[repr(align(64))]
struct TermBlock([u32; BLOCK_LANES]);

impl TermBlock {
    #[inline(always)]
    fn load_vectors<S: Simd>(&self, simd: S) -> [u32x16<S>; 3] {
        [
            load(simd, &self.0),
            load(simd, &self.0[16..]),
            load(simd, &self.0[32..]),
        ]
    }
}

/// The tables that map a state to its class representative.
pub(super) struct Canonicaliser {
    symmetry_actions: ActionTable,
    order: usize,
    /// For each symmetry, the smallest index of a symmetry with the same action on states.
    first_equivalents: Vec<usize>,
    value_count: usize,
    /// For each block of symmetries: their indices, and then the term of each slot and value. The
    /// indices occupy the low bits of the sums, so the smallest sum identifies its symmetry.
    terms: Vec<Vec<TermBlock>>,
    index_mask: u32,
}

/// One thread's buffers for a [`Canonicaliser`].
#[derive(Default)]
pub(super) struct CanonicaliserScratch {
    sums: Vec<[u32; BLOCK_LANES]>,
    image: Vec<u8>,
    /// Every symmetry that maps the last state to its representative, if there are at least two.
    /// Otherwise it has fewer than two elements.
    pub ties: Vec<SymmetryIndex>,
}

impl Canonicaliser {
    /// Returns the memory of a canonicaliser for `order` symmetries of the states of `projection`.
    pub fn estimate_bytes(projection: &Projection, order: usize) -> usize {
        let slot_count = projection.slots().len();
        let term_count = 1 + slot_count * projection.max_value_count();
        order.div_ceil(BLOCK_LANES) * term_count * size_of::<TermBlock>()
            + order * slot_count * size_of::<SlotSource>()
    }

    /// Tabulates the symmetries in `tables` for the states of `projection`, a projection of `space`.
    pub fn new(space: &Space, projection: &Projection, tables: &SymmetryTables) -> Self {
        let slot_count = projection.slots().len();
        let value_count = projection.max_value_count();
        let order = tables.order();
        let slot_maps = tables.symmetries().iter().map(|symmetry| {
            let map_colour = |colour| symmetry.colour_map[colour as usize];
            projection.map_slots(space, &symmetry.sticker_permutation, map_colour)
        });
        let symmetry_actions = ActionTable::new(slot_count, slot_maps);
        let index_mask = order.next_power_of_two() as u32 - 1;
        let block_terms = vec![TermBlock([0; BLOCK_LANES]); 1 + slot_count * value_count];
        let mut terms = vec![block_terms; order.div_ceil(BLOCK_LANES)];
        for index in 0..terms.len() * BLOCK_LANES {
            let block_terms = &mut terms[index / BLOCK_LANES];
            let lane = index % BLOCK_LANES;
            // Unused lanes duplicate the last symmetry, including its index.
            let symmetry = index.min(order - 1);
            block_terms[0].0[lane] = symmetry as u32;
            for (slot, &source) in symmetry_actions.slot_sources(symmetry).iter().enumerate() {
                for value in 0..value_count {
                    let image_value = symmetry_actions.map_value(source, value as u8);
                    let term = splitmix64((slot << 8 | usize::from(image_value)) as u64) as u32;
                    block_terms[1 + source.slot as usize * value_count + value].0[lane] =
                        term & !index_mask;
                }
            }
        }
        Self {
            first_equivalents: symmetry_actions.find_first_equivalents(order),
            symmetry_actions,
            order,
            value_count,
            terms,
            index_mask,
        }
    }

    /// Writes the representative of `state` to `representative`, and returns a symmetry that maps
    /// `state` to it. If there are several, `scratch.ties` lists them.
    #[inline(always)]
    pub fn canonicalise<S: Simd>(
        &self,
        simd: S,
        state: &[u8],
        representative: &mut [u8],
        scratch: &mut CanonicaliserScratch,
    ) -> SymmetryIndex {
        scratch.sums.resize(self.terms.len(), [0; BLOCK_LANES]);
        scratch.ties.clear();
        // Among the smallest hashes, these find the smallest and the largest symmetry index.
        let mut min_sums = S::u32s::splat(simd, u32::MAX);
        let mut min_flipped_sums = min_sums;
        for (terms, sums) in self.terms.iter().zip(&mut scratch.sums) {
            let terms = &terms[..];
            let value_count = self.value_count;
            let mut sum = terms[0].load_vectors(simd);
            for (slot, &value) in state.iter().enumerate() {
                let [low, middle, high] =
                    terms[1 + slot * value_count + usize::from(value)].load_vectors(simd);
                sum = [sum[0] + low, sum[1] + middle, sum[2] + high];
            }
            for (vector, sums) in sum
                .into_iter()
                .zip(sums.as_chunks_mut::<{ BLOCK_LANES / 3 }>().0)
            {
                store(vector, sums);
            }
            for chunk in sums.chunks_exact(S::u32s::LEN) {
                let vector: S::u32s = load(simd, chunk);
                min_sums = min_sums.min(vector);
                min_flipped_sums = min_flipped_sums.min(vector ^ self.index_mask);
            }
        }
        let min_sum = min_sums.reduce_min();
        if min_sum != min_flipped_sums.reduce_min() ^ self.index_mask {
            return self.break_tie(min_sum, state, representative, scratch);
        }
        let symmetry = min_sum & self.index_mask;
        self.symmetry_actions
            .apply(symmetry as usize, state, representative);
        symmetry as SymmetryIndex
    }

    /// Writes to `representative` the lexicographically smallest image of `state` with the hash of
    /// `min_sum`. Lists the symmetries that give it in `scratch.ties`, and returns the first.
    #[cold]
    fn break_tie(
        &self,
        min_sum: u32,
        state: &[u8],
        representative: &mut [u8],
        scratch: &mut CanonicaliserScratch,
    ) -> SymmetryIndex {
        let CanonicaliserScratch { sums, image, ties } = scratch;
        image.resize(state.len(), 0);
        let representative = &mut representative[..state.len()];
        for (symmetry, sum) in sums.as_flattened()[..self.order].iter().enumerate() {
            if sum ^ min_sum > self.index_mask {
                continue;
            }
            let first_equivalent = self.first_equivalents[symmetry];
            let ordering = if first_equivalent != symmetry {
                ties.binary_search(&(first_equivalent as SymmetryIndex))
                    .map_or(Ordering::Greater, |_| Ordering::Equal)
            } else {
                self.symmetry_actions.apply(symmetry, state, image);
                if ties.is_empty() {
                    Ordering::Less
                } else {
                    image.iter().cmp(&*representative)
                }
            };
            if ordering.is_lt() {
                representative.copy_from_slice(image);
                ties.clear();
            }
            if ordering.is_le() {
                ties.push(symmetry as SymmetryIndex);
            }
        }
        ties[0]
    }
}
