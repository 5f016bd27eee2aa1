//! A growing set of keys, numbered in the order of their insertion, that is probed a chunk at a
//! time. It is a linear-probing hash table of key indices.

use std::ops::Range;

use cubecensus_simd::{SimdToken, prefetch};

use super::keys::KeyColumns;
use crate::error::Error;
use crate::system::memory_budget::{MemoryBudget, Reservation};

const HASH_SALT: usize = 0;
const EMPTY_CELL: u32 = u32::MAX;
/// The minimum number of cells for each key. Collisions are unpredictable branches.
const MIN_CELLS_PER_KEY: usize = 3;
/// A smaller table would save no cache misses, and have more collisions.
const MIN_CELL_COUNT: usize = 1 << 10;
/// The cells are released if they exceed the expected need by this factor and by 1 MB.
const MAX_EXCESS_FACTOR: usize = 16;
const MAX_RETAINED_CELL_COUNT: usize = 1 << 18;
/// The cells of a larger table are prefetched.
const MAX_CACHED_CELL_COUNT: usize = 1 << 16;

/// Distinct keys, within a memory budget.
pub struct KeyIndex {
    token: SimdToken,
    keys: KeyColumns,
    /// A power of two of cells, each with the index of a key.
    cells: Vec<u32>,
    /// The first cell of each of the latest keys.
    hashes: Vec<u32>,
    /// The bytes that the owner stores for each key, which are reserved here.
    value_bytes: usize,
    reservation: Reservation,
}

impl KeyIndex {
    /// Creates an empty set of keys of `words_per_key` words, for the back end of `token`. It
    /// reserves `value_bytes` more for each key from `budget`.
    pub fn new(
        token: SimdToken,
        words_per_key: usize,
        value_bytes: usize,
        budget: &MemoryBudget,
    ) -> Self {
        Self {
            token,
            keys: KeyColumns::new(words_per_key),
            cells: vec![EMPTY_CELL; MIN_CELL_COUNT],
            hashes: Vec::new(),
            value_bytes,
            reservation: budget.reserve_nothing(),
        }
    }

    /// Returns an upper bound on the memory for each key of `words_per_key` words, with
    /// `value_bytes`.
    pub fn bytes_per_key(words_per_key: usize, value_bytes: usize) -> usize {
        (MIN_CELLS_PER_KEY + 1) * size_of::<u32>() + 9 * words_per_key + value_bytes
    }

    /// Returns the keys.
    pub fn keys(&self) -> &KeyColumns {
        &self.keys
    }

    /// Removes all keys, and sizes the table for `expected_key_count`. Returns whether memory was
    /// released, which the owner must then do for its values too.
    pub fn clear(&mut self, expected_key_count: usize) -> Result<bool, Error> {
        let retained_count = MAX_EXCESS_FACTOR * MIN_CELLS_PER_KEY * expected_key_count;
        let is_oversized = self.cells.capacity() > retained_count.max(MAX_RETAINED_CELL_COUNT);
        if is_oversized {
            let (words_per_key, budget) = (self.keys.words_per_key(), self.reservation.budget());
            *self = Self::new(self.token, words_per_key, self.value_bytes, budget);
        }
        self.keys.clear();
        self.rebuild_cells(expected_key_count)?;
        Ok(is_oversized)
    }

    /// Adds the keys in `range` of `chunk` that the set lacks. Returns the index of each other one,
    /// including those that repeat a key of `range`.
    ///
    /// # Errors
    ///
    /// The set would exceed the memory budget, or 2^32 cells.
    pub fn insert_all(&mut self, chunk: &KeyColumns, range: Range<usize>) -> Result<&[u32], Error> {
        let (old_len, key_count) = (self.keys.len, range.len());
        if (old_len + key_count) * MIN_CELLS_PER_KEY > self.cells.len() {
            self.rebuild_cells(old_len + key_count)?;
        }
        self.keys.reserve(key_count);
        let start = range.start;
        self.hash_chunk(chunk, range);
        let (cells, hashes) = (&mut self.cells[..], &mut self.hashes[..]);
        self.keys.len = match (&mut self.keys.columns[..], &chunk.columns[..]) {
            ([column], [source]) => {
                let sources = [&source[start..][..hashes.len()]];
                insert_keys(cells, hashes, old_len, &mut [&mut column[..]], &sources, 0)
            }
            (columns, sources) => insert_keys(cells, hashes, old_len, columns, sources, start),
        };
        Ok(&self.hashes[..old_len + key_count - self.keys.len])
    }

    /// Calls `visit` with the index of each key of `chunk` that the set has.
    #[inline]
    pub fn for_each_match(&mut self, chunk: &KeyColumns, mut visit: impl FnMut(usize)) {
        self.hash_chunk(chunk, 0..chunk.len);
        let cells = &self.cells[..];
        for (offset, &hash) in self.hashes.iter().enumerate() {
            let mut cell_index = hash as usize;
            while let index = cells[cell_index]
                && index != EMPTY_CELL
            {
                if are_equal(&self.keys.columns, index, &chunk.columns, offset) {
                    visit(index as usize);
                    break;
                }
                cell_index = (cell_index + 1) & (cells.len() - 1);
            }
        }
    }

    /// Computes the first cell of each key in `range` of `chunk`, and prefetches it.
    fn hash_chunk(&mut self, chunk: &KeyColumns, range: Range<usize>) {
        let cells = &self.cells[..];
        chunk.hash_to_indices(self.token, range, HASH_SALT, cells.len(), &mut self.hashes);
        if cells.len() > MAX_CACHED_CELL_COUNT {
            for &cell_index in &self.hashes {
                prefetch(cells, cell_index as usize);
            }
        }
    }

    /// Retains the keys whose flag in `is_retained` is set, in their order.
    pub fn retain(&mut self, is_retained: &[bool]) -> Result<(), Error> {
        let mut retained_count = 0;
        for column in &mut self.keys.columns {
            retained_count = 0;
            for (index, &is_retained) in is_retained.iter().enumerate() {
                column[retained_count] = column[index];
                retained_count += usize::from(is_retained);
            }
        }
        self.keys.len = retained_count;
        self.rebuild_cells(retained_count)
    }

    /// Sizes the table for `key_count` keys, and inserts the present ones again.
    fn rebuild_cells(&mut self, key_count: usize) -> Result<(), Error> {
        let cell_count = (key_count * MIN_CELLS_PER_KEY)
            .next_power_of_two()
            .max(MIN_CELL_COUNT);
        if u32::try_from(cell_count).is_err() {
            return Err(Error::out_of_memory());
        }
        if cell_count > self.cells.capacity() {
            let key_bytes = Self::bytes_per_key(self.keys.words_per_key(), self.value_bytes);
            (self.reservation).resize((cell_count / MIN_CELLS_PER_KEY * key_bytes) as u64)?;
            self.cells = Vec::new();
        }
        self.cells.clear();
        self.cells.resize(cell_count, EMPTY_CELL);
        let range = 0..self.keys.len;
        (self.keys).hash_to_indices(self.token, range, HASH_SALT, cell_count, &mut self.hashes);
        for (&hash, index) in self.hashes.iter().zip(0..) {
            let mut cell_index = hash as usize;
            while self.cells[cell_index] != EMPTY_CELL {
                cell_index = (cell_index + 1) & (cell_count - 1);
            }
            self.cells[cell_index] = index;
        }
        Ok(())
    }
}

/// Appends to `columns`, which have `len` keys, each key of `sources` from index `start` on that
/// `cells` lacks, and returns the new length. `hashes` has each key's first cell; its prefix is
/// replaced by the indices of the keys that were present.
#[inline(always)]
fn insert_keys(
    cells: &mut [u32],
    hashes: &mut [u32],
    mut len: usize,
    columns: &mut [impl AsRef<[u64]> + AsMut<[u64]>],
    sources: &[impl AsRef<[u64]>],
    start: usize,
) -> usize {
    assert!(
        !cells.is_empty(),
        "this removes the bounds checks of masked indices"
    );
    let cell_mask = cells.len() - 1;
    let old_len = len;
    for offset in 0..hashes.len() {
        for (column, source) in columns.iter_mut().zip(sources) {
            column.as_mut()[len] = source.as_ref()[start + offset];
        }
        let mut cell_index = hashes[offset] as usize & cell_mask;
        // An empty cell compares the key with its copy, so new keys and duplicates take one path.
        let mut index = cells[cell_index].min(len as u32);
        while !are_equal(columns, index, sources, start + offset) {
            cell_index = (cell_index + 1) & cell_mask;
            index = cells[cell_index].min(len as u32);
        }
        cells[cell_index] = index;
        hashes[offset + old_len - len] = index;
        len += usize::from(index as usize == len);
    }
    len
}

/// Returns whether key `index` of `columns` equals key `offset` of `sources`.
#[inline(always)]
fn are_equal(
    columns: &[impl AsRef<[u64]>],
    index: u32,
    sources: &[impl AsRef<[u64]>],
    offset: usize,
) -> bool {
    let mut pairs = columns.iter().zip(sources);
    pairs.all(|(column, source)| column.as_ref()[index as usize] == source.as_ref()[offset])
}

#[cfg(test)]
mod tests {
    use cubecensus_simd::Backend;
    use itertools::{Itertools, iproduct};

    use super::*;

    #[test]
    fn keys_are_numbered_found_and_retained_as_in_a_list() {
        let mut rng = fastrand::Rng::with_seed(1);
        for (backend, (words_per_key, value_count)) in
            iproduct!(Backend::available(), [(1, 3000), (3, 14)])
        {
            let mut draw_rows = || -> Vec<Vec<u64>> {
                let draw_row = |_| (0..words_per_key).map(|_| rng.u64(..value_count)).collect();
                (0..700).map(draw_row).collect()
            };
            let budget = MemoryBudget::new(1 << 20);
            let mut index = KeyIndex::new(backend.try_token().unwrap(), words_per_key, 0, &budget);
            let mut expected = Vec::new();
            for _ in 0..3 {
                let rows = draw_rows();
                let mut expected_duplicates = Vec::new();
                for row in &rows[5..] {
                    match expected.iter().position(|other| other == row) {
                        Some(key_index) => expected_duplicates.push(key_index as u32),
                        None => expected.push(row.clone()),
                    }
                }
                let duplicates = index.insert_all(&KeyColumns::from_rows(&rows), 5..rows.len());
                assert_eq!(duplicates.unwrap(), expected_duplicates);
            }
            assert_eq!(index.keys().to_rows(0..index.keys().len()), expected);

            let is_even = |row: &Vec<u64>| row[0].is_multiple_of(2);
            (index.retain(&expected.iter().map(is_even).collect_vec())).unwrap();
            expected.retain(is_even);
            let rows = draw_rows();
            let mut matches = Vec::new();
            index.for_each_match(&KeyColumns::from_rows(&rows), |i| {
                matches.push(&expected[i])
            });
            assert!(
                matches
                    .into_iter()
                    .eq(rows.iter().filter(|row| expected.contains(row)))
            );

            assert!(index.clear(1 << 20).unwrap_err().is_out_of_memory());
        }
    }
}
