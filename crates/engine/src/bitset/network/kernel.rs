//! The bit-sliced kernel that permutes hundreds of rows at once.
//!
//! The rows are transposed so that one vector, a *bit plane*, holds the same bit of all of them.
//! Permuting bits is then swapping planes, under a mask of the rows that enable the stage.

use cubecensus_simd::prelude::*;
use cubecensus_simd::{SimdToken, dispatch, load, prefetch, store};

use super::fused_stages::FusedStages;
use super::permutation_network::PermutationNetwork;
use crate::bitset::transposition::transpose_fields;
use crate::bitset::words::{CACHE_LINE_WORDS, MAX_PREFETCH_WORDS};

/// The number of 64-bit lanes in the widest vector.
const MAX_LANES: usize = 8;
/// The number of source rows that are prefetched together.
const PREFETCH_ROW_COUNT: usize = 16;

/// The number of row operations that fill the widest bit planes.
pub const BATCH_SIZE: usize = 64 * MAX_LANES;

/// Permutes a source row, and ORs the result into a target row.
#[derive(Clone, Copy)]
pub struct RowOperation<'a> {
    /// The source row.
    pub source: &'a [u64],
    /// A bit for each stage of the network.
    pub control_bits: &'a [u32],
    /// The index of the first word of the target row.
    pub target_offset: usize,
}

/// A network with its scratch buffers, compiled for one instruction set.
trait NetworkKernel {
    /// Applies `operations` to their targets in `rows`, and prefetches the sources of `next_batch`.
    fn apply_batch(
        &mut self,
        operations: &[RowOperation],
        next_batch: &[RowOperation],
        rows: &mut [u64],
    );
}

/// A queue of two batches: the second is prefetched while the first is applied.
pub struct RowQueue<'a> {
    simd_token: SimdToken,
    network: &'a PermutationNetwork,
    kernel: Option<Box<dyn NetworkKernel + 'a>>,
    operations: Vec<RowOperation<'a>>,
}

impl<'a> RowQueue<'a> {
    /// Returns an empty queue for `network` on the back end `simd_token`. It allocates on first use.
    pub fn new(simd_token: SimdToken, network: &'a PermutationNetwork) -> Self {
        Self {
            simd_token,
            network,
            kernel: None,
            operations: Vec::new(),
        }
    }

    /// Appends `operation`. If the queue is full, applies a batch to its targets in `rows`.
    #[inline]
    pub fn push(&mut self, operation: RowOperation<'a>, rows: &mut [u64]) {
        self.operations.push(operation);
        if self.operations.len() == 2 * BATCH_SIZE {
            self.apply_first_batch(rows);
        }
    }

    /// Returns the number of bits in a row.
    pub fn bit_count(&self) -> usize {
        self.network.bit_count()
    }

    /// Applies the remaining operations to their targets in `rows`.
    pub fn finish(&mut self, rows: &mut [u64]) {
        while !self.operations.is_empty() {
            self.apply_first_batch(rows);
        }
    }

    /// Removes the first batch, and applies it to its targets in `rows`.
    fn apply_first_batch(&mut self, rows: &mut [u64]) {
        let network = self.network;
        let kernel = self.kernel.get_or_insert_with(
            || dispatch!(self.simd_token, simd => BitPlanes::create_kernel(simd, network)),
        );
        let (batch, next_batch) = self
            .operations
            .split_at(BATCH_SIZE.min(self.operations.len()));
        kernel.apply_batch(batch, next_batch, rows);
        self.operations.drain(..batch.len());
    }
}

/// Transposed rows. In a plane, bit `j` of lane `l` belongs to operation `j * lane_count + l`.
struct BitPlanes<'a, S: Simd> {
    simd: S,
    network: &'a PermutationNetwork,
    /// For each word of a row, its 64 planes.
    words: Vec<[S::u64s; 64]>,
    /// For each stage, the operations that enable it.
    masks: Vec<S::u64s>,
}

/// Prefetches the sources of the first few `operations`, and removes them from the slice.
#[inline(always)]
fn prefetch_sources(operations: &mut &[RowOperation]) {
    let (group, rest) = operations.split_at(PREFETCH_ROW_COUNT.min(operations.len()));
    let word_count = group.first().map_or(0, |operation| {
        operation.source.len().min(MAX_PREFETCH_WORDS)
    });
    // Each source is on its own page, and the processor overlaps TLB misses only if they are adjacent
    // in the instruction stream.
    for word in (0..word_count)
        .step_by(CACHE_LINE_WORDS)
        .chain(word_count.checked_sub(1))
    {
        for operation in group {
            prefetch(operation.source, word);
        }
    }
    *operations = rest;
}

impl<S: Simd> NetworkKernel for BitPlanes<'_, S> {
    fn apply_batch(
        &mut self,
        operations: &[RowOperation],
        next_batch: &[RowOperation],
        rows: &mut [u64],
    ) {
        let mut unfetched = next_batch;
        self.simd.vectorize(
            #[inline(always)]
            || {
                for operations in operations.chunks(64 * S::u64s::LEN) {
                    self.load_sources(operations);
                    self.load_masks(operations);
                    self.apply_network(&mut unfetched);
                    self.merge_into_targets(operations, rows);
                }
                while !unfetched.is_empty() {
                    prefetch_sources(&mut unfetched);
                }
            },
        );
    }
}

impl<'a, S: Simd> BitPlanes<'a, S> {
    /// Allocates the planes for `network` on the back end `simd`.
    fn create_kernel(simd: S, network: &'a PermutationNetwork) -> Box<dyn NetworkKernel + 'a> {
        Box::new(Self {
            simd,
            network,
            words: vec![[S::u64s::splat(simd, 0); 64]; network.bit_count().div_ceil(64)],
            masks: vec![S::u64s::splat(simd, 0); network.stage_count()],
        })
    }

    /// Transposes the source rows of `operations` into the planes.
    #[inline(always)]
    fn load_sources(&mut self, operations: &[RowOperation]) {
        let simd = self.simd;
        let lane_count = S::u64s::LEN;
        for (block_index, block) in self.words.chunks_mut(lane_count).enumerate() {
            let first_word = block_index * lane_count;
            for (bit, group) in operations.chunks(lane_count).enumerate() {
                if block.len() == lane_count && group.len() == lane_count {
                    let mut matrix = [S::u64s::splat(simd, 0); MAX_LANES];
                    for lane in 0..lane_count {
                        matrix[lane] = load(simd, &group[lane].source[first_word..]);
                    }
                    let matrix = transpose_lanes::<S>(matrix);
                    for word in 0..lane_count {
                        block[word][bit] = matrix[word];
                    }
                } else {
                    for (lane, operation) in group.iter().enumerate() {
                        for (planes, &word) in block.iter_mut().zip(&operation.source[first_word..])
                        {
                            planes[bit][lane] = word;
                        }
                    }
                }
            }
            for planes in block {
                transpose_bits::<S>(planes);
            }
        }
    }

    /// Transposes the control bits of `operations` into the masks.
    #[inline(always)]
    fn load_masks(&mut self, operations: &[RowOperation]) {
        let mut block = [S::u64s::splat(self.simd, 0); 64];
        let lane_count = S::u64s::LEN;
        for (word, masks) in self.masks.chunks_mut(32).enumerate() {
            for (index, operation) in operations.iter().enumerate() {
                block[index / lane_count][index % lane_count] = operation.control_bits[word].into();
            }
            transpose_bits::<S>(&mut block);
            masks.copy_from_slice(&block[..masks.len()]);
        }
    }

    /// Applies every stage to the planes, and meanwhile prefetches the sources of `unfetched`.
    #[inline(always)]
    fn apply_network(&mut self, unfetched: &mut &[RowOperation]) {
        for pass in self.network.passes() {
            match pass.stage_indices.len() {
                1 => self.apply_pass::<1, 2>(pass, unfetched),
                2 => self.apply_pass::<2, 4>(pass, unfetched),
                3 => self.apply_pass::<3, 8>(pass, unfetched),
                _ => self.apply_pass::<4, 16>(pass, unfetched),
            }
        }
    }

    /// Applies `pass`, which has `STAGES` stages and butterflies of `WIDTH` = 2^`STAGES` planes, and
    /// meanwhile prefetches the sources of `unfetched`.
    #[inline(always)]
    fn apply_pass<const STAGES: usize, const WIDTH: usize>(
        &mut self,
        pass: &FusedStages,
        unfetched: &mut &[RowOperation],
    ) {
        let planes = self.words.as_flattened_mut();
        let masks: [_; STAGES] = std::array::from_fn(|stage| self.masks[pass.stage_indices[stage]]);
        // With this interval, four passes prefetch one batch.
        let prefetch_interval = 4 * PREFETCH_ROW_COUNT * planes.len().div_ceil(BATCH_SIZE) / WIDTH;
        let (butterflies, _) = pass.butterfly_indices.as_chunks::<WIDTH>();
        for butterflies in butterflies.chunks(prefetch_interval) {
            prefetch_sources(unfetched);
            for &indices in butterflies {
                let mut values = [masks[0]; WIDTH];
                for offset in 0..WIDTH {
                    values[offset] = planes[indices[offset] as usize];
                }
                for (stage, &mask) in masks.iter().enumerate() {
                    for pair in 0..WIDTH / 2 {
                        let low = pair + (pair >> stage << stage);
                        let high = low + (1 << stage);
                        let difference = (values[low] ^ values[high]) & mask;
                        values[low] ^= difference;
                        values[high] ^= difference;
                    }
                }
                for offset in 0..WIDTH {
                    planes[indices[offset] as usize] = values[offset];
                }
            }
        }
    }

    /// Transposes the planes back, and ORs them into the targets of `operations` in `rows`.
    #[inline(always)]
    fn merge_into_targets(&mut self, operations: &[RowOperation], rows: &mut [u64]) {
        let simd = self.simd;
        let lane_count = S::u64s::LEN;
        for (block_index, block) in self.words.chunks_mut(lane_count).enumerate() {
            let first_word = block_index * lane_count;
            for planes in &mut *block {
                transpose_bits::<S>(planes);
            }
            for (bit, group) in operations.chunks(lane_count).enumerate() {
                if block.len() == lane_count && group.len() == lane_count {
                    let mut matrix = [S::u64s::splat(simd, 0); MAX_LANES];
                    for word in 0..lane_count {
                        matrix[word] = block[word][bit];
                    }
                    let matrix = transpose_lanes::<S>(matrix);
                    for lane in 0..lane_count {
                        let target = &mut rows[group[lane].target_offset + first_word..];
                        store(matrix[lane] | load::<S, S::u64s>(simd, target), target);
                    }
                } else {
                    for (lane, operation) in group.iter().enumerate() {
                        let target = &mut rows[operation.target_offset + first_word..];
                        for (planes, word) in block.iter().zip(target) {
                            *word |= planes[bit][lane];
                        }
                    }
                }
            }
        }
    }
}

/// Transposes the n by n words in the first n vectors of `matrix`, where n is the lane count.
#[inline(always)]
fn transpose_lanes<S: Simd>(mut matrix: [S::u64s; MAX_LANES]) -> [S::u64s; MAX_LANES] {
    let half = S::u64s::LEN / 2;
    for _ in 0..S::u64s::LEN.ilog2() {
        let previous = matrix;
        for i in 0..half {
            (matrix[2 * i], matrix[2 * i + 1]) = previous[i].interleave(previous[i + half]);
        }
    }
    matrix
}

/// Transposes the 64 by 64 bits in each lane of `planes`, in groups of eight that fit in registers.
#[inline(always)]
fn transpose_bits<S: Simd>(planes: &mut [S::u64s; 64]) {
    for first in 0..8 {
        transpose_group::<S, 8>(planes, first);
    }
    for first in 0..8 {
        transpose_group::<S, 1>(planes, 8 * first);
    }
}

/// Transposes the fields of `STRIDE` bits in the eight `planes` at `first`, `first + STRIDE`, and so on.
#[inline(always)]
fn transpose_group<S: Simd, const STRIDE: usize>(planes: &mut [S::u64s; 64], first: usize) {
    let mut values = [planes[first]; 8];
    for i in 1..8 {
        values[i] = planes[first + i * STRIDE];
    }
    transpose_fields::<_, STRIDE>(&mut values);
    for i in 0..8 {
        planes[first + i * STRIDE] = values[i];
    }
}
