//! Column-major storage of multi-word keys, and their vectorised multiplicative hash.

use std::ops::Range;

use cubecensus_simd::prelude::*;
use cubecensus_simd::{MAX_VECTOR_BYTES, SimdToken, dispatch, load, prefetch, store};

use crate::hash::splitmix64;

/// The number of 32-bit lanes in the widest vector.
pub(super) const MAX_HASH_LANES: usize = MAX_VECTOR_BYTES / 4;
/// The number of 64-bit words in a cache line.
pub(super) const WORDS_PER_LINE: usize = 8;
/// The number of keys that go through each stage of a kernel together, in the L1 cache.
pub(super) const CHUNK_KEYS: usize = 512;

/// For each salt, the three odd multipliers of its hash function.
///
/// Checkpoints store ranges of hashes, so these are part of the file format.
const HASH_MULTIPLIERS: [[u32; 3]; 8] = {
    let mut multipliers = [[0; 3]; 8];
    let mut index = 0;
    while index < 24 {
        multipliers[index / 3][index % 3] = splitmix64(index as u64) as u32 | 1;
        index += 1;
    }
    multipliers
};

/// One `u32` for each key of a chunk, aligned so that no vector spans two cache lines.
#[repr(align(64))]
pub(super) struct ChunkBuffer(pub [u32; CHUNK_KEYS]);

impl ChunkBuffer {
    pub const ZEROED: Self = Self([0; CHUNK_KEYS]);
}

/// A list of keys, stored as one column for each word.
pub struct KeyColumns {
    /// Each column exceeds `len` by at least `MAX_VECTOR_BYTES` words, so kernels need no tail loop.
    pub(super) columns: Vec<Vec<u64>>,
    pub(super) len: usize,
}

impl KeyColumns {
    /// Creates an empty list for keys of `words_per_key` words.
    pub fn new(words_per_key: usize) -> Self {
        Self {
            columns: vec![vec![0; MAX_VECTOR_BYTES]; words_per_key],
            len: 0,
        }
    }

    /// Creates a list with one key for each of `rows`, of which there is at least one.
    #[cfg(test)]
    pub fn from_rows(rows: &[Vec<u64>]) -> Self {
        let build_column = |word_index: usize| {
            let words = rows.iter().map(|row| row[word_index]);
            words.chain([0; MAX_VECTOR_BYTES]).collect()
        };
        Self {
            columns: (0..rows[0].len()).map(build_column).collect(),
            len: rows.len(),
        }
    }

    /// Returns the words of each key in `range`.
    #[cfg(test)]
    pub fn to_rows(&self, range: Range<usize>) -> Vec<Vec<u64>> {
        range
            .map(|index| self.columns.iter().map(|column| column[index]).collect())
            .collect()
    }

    /// Returns the number of keys.
    #[inline]
    pub fn len(&self) -> usize {
        self.len
    }

    /// Returns whether the list has no keys.
    pub fn is_empty(&self) -> bool {
        self.len == 0
    }

    /// Removes all keys and retains the capacity.
    pub fn clear(&mut self) {
        self.len = 0;
    }

    /// Returns the number of words in a key.
    #[inline]
    pub fn words_per_key(&self) -> usize {
        self.columns.len()
    }

    /// Returns word `word_index` of every key.
    #[inline]
    pub fn column(&self, word_index: usize) -> &[u64] {
        &self.columns[word_index][..self.len]
    }

    /// Reserves capacity for `additional` more keys.
    #[inline]
    pub fn reserve(&mut self, additional: usize) {
        let required = self.len + additional + MAX_VECTOR_BYTES;
        if required > self.columns[0].len() {
            for column in &mut self.columns {
                column.reserve_exact(required + required / 8 - column.len());
                column.resize(column.capacity(), 0);
            }
        }
    }

    /// Appends the keys of `source` in `range`.
    pub fn extend(&mut self, source: &Self, range: Range<usize>) {
        self.reserve(range.len());
        for (column, source) in self.columns.iter_mut().zip(&source.columns) {
            column[self.len..][..range.len()].copy_from_slice(&source[range.clone()]);
        }
        self.len += range.len();
    }

    /// Appends the key of `source` at index `start + offset`, for each of `offsets`.
    #[inline]
    pub fn gather(&mut self, source: &Self, start: usize, offsets: &[u32]) {
        self.reserve(offsets.len());
        for (column, source) in self.columns.iter_mut().zip(&source.columns) {
            for (word, &offset) in column[self.len..].iter_mut().zip(offsets) {
                *word = source[start + offset as usize];
            }
        }
        self.len += offsets.len();
    }

    /// Returns a closure that prefetches the next `2 * MAX_HASH_LANES` keys, from index `start` on.
    #[inline(always)]
    pub(super) fn prefetch_from(&self, mut start: usize) -> impl FnMut() {
        #[inline(always)]
        move || {
            for column in &self.columns {
                (0..2 * MAX_HASH_LANES)
                    .step_by(WORDS_PER_LINE)
                    .for_each(|offset| prefetch(column, start + offset));
            }
            start += 2 * MAX_HASH_LANES;
        }
    }

    /// Replaces `indices` by a hash below `index_count`, a power of two above 1, for each key in
    /// `range`. `salt` selects the hash function, which runs on the back end of `token`.
    pub(super) fn hash_to_indices(
        &self,
        token: SimdToken,
        range: Range<usize>,
        salt: usize,
        index_count: usize,
        indices: &mut Vec<u32>,
    ) {
        indices.resize(range.len().next_multiple_of(MAX_HASH_LANES), 0);
        let shift = u32::BITS - index_count.ilog2();
        dispatch!(token, simd => {
            self.hash_keys(simd, range.start, salt, indices);
            for hash in indices.iter_mut() {
                *hash >>= shift;
            }
        });
        indices.truncate(range.len());
    }

    /// Fills `hashes` with the hash of each key from index `start` on. Each `salt` gives an
    /// independent hash function.
    ///
    /// `hashes` must be a whole number of vectors long; the last may extend past the keys.
    #[inline(always)]
    pub(super) fn hash_keys<S: Simd>(
        &self,
        simd: S,
        start: usize,
        salt: usize,
        hashes: &mut [u32],
    ) {
        let lane_count = S::u32s::LEN;
        let [low_multiplier, high_multiplier, final_multiplier] = HASH_MULTIPLIERS[salt];
        for (word_index, column) in self.columns.iter().enumerate() {
            let halves: &[u32] = bytemuck::cast_slice(&column[start..][..hashes.len()]);
            for (hashes, halves) in hashes
                .chunks_exact_mut(lane_count)
                .zip(halves.chunks_exact(2 * lane_count))
            {
                let (mut low, high) =
                    load::<S, S::u32s>(simd, halves)
                        .deinterleave(load::<S, S::u32s>(simd, &halves[lane_count..]));
                if word_index > 0 {
                    low ^= load::<S, S::u32s>(simd, hashes);
                }
                // Multiplication only propagates differences upwards, so xor the high bits back in.
                let low = low * low_multiplier;
                let high = high * high_multiplier;
                let hash = (low ^ high ^ (low >> 15) ^ (high >> 17)) * final_multiplier;
                store(hash, hashes);
            }
        }
    }
}

/// Consecutive keys of a coset: first those known from smaller depths, then the candidates.
pub struct KeySlice<'a> {
    /// The list that stores the keys.
    pub keys: &'a KeyColumns,
    /// The indices of the slice in `keys`.
    pub range: Range<usize>,
    /// The offset in `range` of the first candidate.
    pub candidate_start: usize,
}

impl KeySlice<'_> {
    /// Returns the indices of the keys from smaller depths.
    pub fn known_range(&self) -> Range<usize> {
        self.range.start..self.range.start + self.candidate_start
    }

    /// Returns the indices of the candidates.
    pub fn candidate_range(&self) -> Range<usize> {
        self.range.start + self.candidate_start..self.range.end
    }
}
