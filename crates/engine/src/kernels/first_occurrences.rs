//! A linear-probing hash table of key indices, which maps each key to its first occurrence.

use std::ops::Range;

use cubecensus_simd::prelude::*;
use cubecensus_simd::{SimdToken, dispatch};

use super::keys::{KeyColumns, MAX_HASH_LANES};

const HASH_SALT: usize = 0;
const EMPTY_CELL: u32 = u32::MAX;
/// The maximum number of keys for which the table has 8 cells for each key instead of 2. A sparse
/// table makes the unpredictable collision branch rare, as long as it fits the cache.
const MAX_SPARSE_KEYS: usize = 1 << 13;

/// Reusable buffers for finding equal keys.
#[derive(Default)]
pub struct FirstOccurrenceTable {
    cells: Vec<u32>,
    /// For each key, first its hash and then the offset of its first occurrence.
    offsets: Vec<u32>,
}

impl FirstOccurrenceTable {
    /// Returns, for each of the `keys` in `range`, the offset in `range` of the first equal key.
    /// Runs on the back end of `token`.
    pub fn find_first_occurrences(
        &mut self,
        token: SimdToken,
        keys: &KeyColumns,
        range: Range<usize>,
    ) -> &[u32] {
        let cells_per_key = if range.len() <= MAX_SPARSE_KEYS { 8 } else { 2 };
        let cell_count = (range.len() * cells_per_key).next_power_of_two();
        self.cells.clear();
        self.cells.resize(cell_count, EMPTY_CELL);
        self.offsets
            .resize(range.len().next_multiple_of(MAX_HASH_LANES), 0);
        dispatch!(token, simd => self.insert_keys(simd, keys, range));
        &self.offsets
    }

    /// Hashes the `keys` in `range`, and inserts them in order.
    #[inline(always)]
    fn insert_keys<S: Simd>(&mut self, simd: S, keys: &KeyColumns, range: Range<usize>) {
        keys.hash_keys(simd, range.start, HASH_SALT, &mut self.offsets);
        self.offsets.truncate(range.len());
        let first_column = &keys.columns[0][range.clone()];
        if keys.words_per_key() == 1 {
            self.resolve_hashes(|left, right| first_column[left] == first_column[right]);
        } else {
            self.resolve_hashes(|left, right| {
                let is_word_equal =
                    |column: &Vec<u64>| column[range.start + left] == column[range.start + right];
                left == right || keys.columns.iter().all(is_word_equal)
            });
        }
    }

    /// Replaces each hash in `offsets` by the first offset whose key `is_equal` to that key.
    #[inline(always)]
    fn resolve_hashes(&mut self, is_equal: impl Fn(usize, usize) -> bool) {
        let cells = &mut self.cells[..];
        for (offset, output) in self.offsets.iter_mut().enumerate() {
            let mut cell_index = ((u64::from(*output) * cells.len() as u64) >> 32) as usize;
            // An empty cell compares the key with itself, so new keys and duplicates take one path.
            let mut first = cells[cell_index].min(offset as u32);
            while !is_equal(first as usize, offset) {
                cell_index = (cell_index + 1) & (cells.len() - 1);
                first = cells[cell_index].min(offset as u32);
            }
            cells[cell_index] = first;
            *output = first;
        }
    }
}
