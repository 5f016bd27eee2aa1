//! The bit-sliced kernel that applies one arbitrary bit mapping to a batch of rows.
//!
//! After a transposition, a *bit plane* holds the same bit of every row. The mapping then costs one
//! load for each plane, where a permutation network makes a pass for every few stages.

use cubecensus_simd::prelude::*;
use cubecensus_simd::vector::u64x4;
use cubecensus_simd::{SimdToken, dispatch, load, store};

use super::transposition::transpose_fields;

const LANE_COUNT: usize = 4;
/// The number of rows in a batch.
pub const GATHER_BATCH_SIZE: usize = 64 * LANE_COUNT;
/// The planes of one word of the rows. The two beyond 64 stay zero, and spread the words of a row over
/// the cache sets.
const BLOCK_PLANES: usize = 66;
const BLOCK_WORDS: usize = BLOCK_PLANES * LANE_COUNT;
const ZERO_PLANE_INDEX: u32 = 64;
const CACHE_LINE_BYTES: usize = 64;

type Plane = [u64; LANE_COUNT];

/// For each bit of a target row, the bit of the source row that fills it, if any does.
pub struct BitMapping {
    source_word_count: usize,
    plane_indices: Vec<[u32; 64]>,
}

/// One thread's batch: word `w` of row `r` is item `r` of block `w`.
#[derive(Default)]
pub struct GatherBatch {
    sources: AlignedBlocks,
    targets: AlignedBlocks,
}

/// Blocks that start on a cache line.
#[derive(Default)]
struct AlignedBlocks(Vec<u64>);

impl BitMapping {
    /// Returns a mapping from `source_word_count` to `target_word_count` words that fills no bit.
    pub fn new(source_word_count: usize, target_word_count: usize) -> Self {
        Self {
            source_word_count,
            plane_indices: vec![[ZERO_PLANE_INDEX; 64]; target_word_count],
        }
    }

    /// Returns the bytes of a mapping to `target_word_count` words.
    pub fn count_bytes(target_word_count: f64) -> f64 {
        target_word_count * size_of::<[u32; 64]>() as f64
    }

    /// Makes `source_bit` fill `target_bit`.
    #[inline]
    pub fn connect(&mut self, source_bit: usize, target_bit: usize) {
        let plane_index = source_bit / 64 * BLOCK_PLANES + source_bit % 64;
        self.plane_indices.as_flattened_mut()[target_bit] = plane_index as u32;
    }
}

impl AlignedBlocks {
    /// Ensures that there are `block_count` blocks. The contents may be reset to zero.
    fn reserve(&mut self, block_count: usize) {
        let word_count = block_count * BLOCK_WORDS + CACHE_LINE_BYTES / size_of::<u64>();
        if self.0.len() < word_count {
            self.0 = Vec::new();
            self.0 = vec![0; word_count];
        }
    }

    #[inline(always)]
    fn as_blocks(&mut self) -> &mut [[u64; BLOCK_WORDS]] {
        let padding_bytes = self.0.as_ptr().addr().wrapping_neg() % CACHE_LINE_BYTES;
        self.0[padding_bytes / size_of::<u64>()..].as_chunks_mut().0
    }
}

impl GatherBatch {
    /// Returns the bytes of a batch for rows of `word_count` words.
    pub fn count_bytes(word_count: f64) -> f64 {
        2.0 * word_count * size_of::<[u64; BLOCK_WORDS]>() as f64
    }

    /// Allocates the rows for `mapping`, unless they are long enough.
    pub fn prepare(&mut self, mapping: &BitMapping) {
        self.sources.reserve(mapping.source_word_count);
        self.targets.reserve(mapping.plane_indices.len());
    }

    /// Writes `words` to the source row `row_index`, from `first_word` on.
    #[inline(always)]
    pub fn write_source(&mut self, row_index: u8, first_word: usize, words: &[u64]) {
        for (block, &word) in self.sources.as_blocks()[first_word..].iter_mut().zip(words) {
            block[usize::from(row_index)] = word;
        }
    }

    /// Writes `word_count` zeros to the source row `row_index`, from `first_word` on.
    #[inline(always)]
    pub fn clear_source(&mut self, row_index: u8, first_word: usize, word_count: usize) {
        for block in &mut self.sources.as_blocks()[first_word..][..word_count] {
            block[usize::from(row_index)] = 0;
        }
    }

    /// Iterates over the words of the target row `row_index`, from `first_word` on. The caller knows its length.
    #[inline(always)]
    pub fn iter_target(&mut self, row_index: u8, first_word: usize) -> impl Iterator<Item = u64> {
        let blocks = self.targets.as_blocks()[first_word..].iter();
        blocks.map(move |block| block[usize::from(row_index)])
    }

    /// Computes the target rows by `mapping`, on the back end `simd_token`. The sources are destroyed.
    pub fn apply_mapping(&mut self, simd_token: SimdToken, mapping: &BitMapping) {
        let sources = &mut self.sources.as_blocks()[..mapping.source_word_count];
        let targets = self.targets.as_blocks();
        dispatch!(simd_token, simd => {
            for block in &mut *sources {
                let input: &[Plane] = block.as_chunks().0;
                let halfway = transpose_bytes(simd, #[inline(always)] |bit| &input[bit]);
                transpose_within_bytes(&halfway, block);
            }
            let planes: &[Plane] = sources.as_flattened().as_chunks().0;
            for (block, indices) in targets.iter_mut().zip(&mapping.plane_indices) {
                let halfway =
                    transpose_bytes(simd, #[inline(always)] |bit| &planes[indices[bit] as usize]);
                transpose_within_bytes(&halfway, block);
            }
        });
    }
}

/// The first half of a 64 by 64 transposition in each lane of the planes that `get_plane` returns.
#[inline(always)]
fn transpose_bytes<'a, S: Simd>(
    simd: S,
    get_plane: impl Fn(usize) -> &'a Plane,
) -> [[u64x4<S>; 8]; 8] {
    let zero = u64x4::splat(simd, 0);
    let mut groups = [[zero; 8]; 8];
    for (first, group) in groups.iter_mut().enumerate() {
        let mut values = [zero; 8];
        for (i, value) in values.iter_mut().enumerate() {
            *value = load(simd, get_plane(first + 8 * i));
        }
        transpose_fields::<_, 8>(&mut values);
        *group = values;
    }
    groups
}

/// The second half, from the `groups` of [`transpose_bytes`] to `block`.
#[inline(always)]
fn transpose_within_bytes<S: Simd>(groups: &[[u64x4<S>; 8]; 8], block: &mut [u64; BLOCK_WORDS]) {
    for byte in 0..8 {
        let mut values = [groups[0][byte]; 8];
        for i in 1..8 {
            values[i] = groups[i][byte];
        }
        transpose_fields::<_, 1>(&mut values);
        for (i, value) in values.into_iter().enumerate() {
            store(value, &mut block[(8 * byte + i) * LANE_COUNT..]);
        }
    }
}

#[cfg(test)]
mod tests {
    use cubecensus_simd::Backend;
    use fastrand::Rng;
    use itertools::Itertools;

    use super::*;
    use crate::bitset::words::test_bit;

    #[test]
    fn every_backend_gathers_like_a_loop_over_bits() {
        let mut rng = Rng::with_seed(1);
        let mut batch = GatherBatch::default();
        for (backend, (source_len, target_len)) in Backend::available()
            .collect_vec()
            .into_iter()
            .cartesian_product([(1, 1), (5, 3), (2, 7)])
        {
            let source_bits = (0..64 * target_len)
                .map(|_| (rng.u8(..4) > 0).then(|| rng.usize(..64 * source_len)))
                .collect_vec();
            let mut mapping = BitMapping::new(source_len, target_len);
            for (target_bit, source_bit) in source_bits.iter().enumerate() {
                source_bit.inspect(|&bit| mapping.connect(bit, target_bit));
            }
            batch.prepare(&mapping);
            let rows = (0..GATHER_BATCH_SIZE)
                .map(|_| (0..source_len).map(|_| rng.u64(..)).collect_vec())
                .collect_vec();
            for (row_index, row) in (0..=u8::MAX).zip(&rows) {
                batch.write_source(row_index, 0, row);
            }
            batch.apply_mapping(backend.try_token().unwrap(), &mapping);
            for (row_index, row) in (0..=u8::MAX).zip(&rows) {
                let target = batch
                    .iter_target(row_index, 0)
                    .take(target_len)
                    .collect_vec();
                for (bit, source_bit) in source_bits.iter().enumerate() {
                    let expected = source_bit.is_some_and(|source| test_bit(row, source));
                    assert_eq!(test_bit(&target, bit), expected, "{backend}");
                }
            }
        }
    }
}
