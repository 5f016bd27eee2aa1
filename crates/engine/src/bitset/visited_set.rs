//! One bitset of a search, with a bitmap of its dirty rows and an incremental checksum.

use std::ops::Range;

use bitvec::prelude::*;
use rayon::prelude::*;
use xxhash_rust::xxh3::xxh3_64_with_seed;

use super::backing_array::BackingArray;
use super::layout::{BLOCK_ROWS, BitAddress, BitsetLayout, locate_blocks};
use crate::error::Error;
use crate::observer::Observer;

/// A set is dense if fewer than one row in this many is clean.
const DENSE_CLEAN_ROW_RATIO: usize = 16;

/// The positions up to some depth, or those that have one bit of their depth set.
pub struct VisitedSet {
    /// The rows, one after another.
    pub words: BackingArray<u64>,
    /// The rows that may contain positions of exactly that depth, padded to whole blocks.
    pub dirty_rows: BitVec<u64>,
    /// A range that contains all dirty rows.
    pub dirty_range: Range<usize>,
    /// Whether so many rows are dirty that reading a row is cheaper than testing its flag.
    pub is_dense: bool,
    /// The XOR of the rows' checksums. It is maintained only if checkpoints are saved.
    pub checksum: u64,
}

impl VisitedSet {
    /// Returns a set with the contents `words` in `layout`, and no dirty rows.
    pub fn new(words: BackingArray<u64>, layout: BitsetLayout) -> Self {
        Self {
            words,
            dirty_rows: BitVec::from_vec(vec![0; layout.block_count()]),
            dirty_range: 0..0,
            is_dense: false,
            checksum: 0,
        }
    }

    /// Whether the bit at `address` in `layout` is set.
    pub fn contains(&self, address: BitAddress, layout: BitsetLayout) -> bool {
        self.words.view_bits::<Lsb0>()[layout.locate_bit(address)]
    }

    /// Sets the bit at `address` in `layout`, and marks its row as dirty.
    pub fn insert(&mut self, address: BitAddress, layout: BitsetLayout) {
        self.words
            .view_bits_mut::<Lsb0>()
            .set(layout.locate_bit(address), true);
        self.dirty_rows.set(address.row_index as usize, true);
    }

    /// Recomputes `dirty_range` and `is_dense` from `dirty_rows`.
    pub fn update_summary(&mut self) {
        let blocks = self.dirty_rows.as_raw_slice();
        let clean_count: usize = blocks
            .iter()
            .map(|block| block.count_zeros() as usize)
            .sum();
        self.is_dense = DENSE_CLEAN_ROW_RATIO * clean_count < self.dirty_rows.len();
        let first_block = blocks.iter().position(|&block| block != 0);
        let last_block = blocks.iter().rposition(|&block| block != 0);
        self.dirty_range = first_block.zip(last_block).map_or(0..0, |(first, last)| {
            first * BLOCK_ROWS..(last + 1) * BLOCK_ROWS
        });
    }

    /// Returns the bits in the range `words` that this set has and its subset `earlier` lacks.
    #[inline]
    pub fn iter_new_words(&self, earlier: &Self, words: Range<usize>) -> impl Iterator<Item = u64> {
        let pairs = self.words[words.clone()].iter().zip(&earlier.words[words]);
        pairs.map(|(current, previous)| current ^ previous)
    }

    /// Recomputes the dirty rows and the checksum of a set with `layout` that was read from a file,
    /// after intersecting it with `mask` if that is given.
    ///
    /// # Errors
    ///
    /// `observer` cancels the run.
    pub fn rebuild_summary(
        &mut self,
        mask: Option<&Self>,
        layout: BitsetLayout,
        observer: &dyn Observer,
    ) -> Result<(), Error> {
        self.checksum = self.update_rows(mask.as_slice(), layout, observer, |row_index, row| {
            if let Some(mask) = mask {
                for (word, mask_word) in row
                    .iter_mut()
                    .zip(&mask.words[layout.locate_row(row_index)])
                {
                    *word &= mask_word;
                }
            }
            row.iter()
                .any(|&word| word != 0)
                .then(|| compute_row_checksum(row_index, row))
        })?;
        Ok(())
    }

    /// Copies the dirty rows of `source` into this set. Both have `layout`.
    ///
    /// # Errors
    ///
    /// `observer` cancels the run.
    pub fn copy_dirty_rows(
        &mut self,
        source: &Self,
        layout: BitsetLayout,
        observer: &dyn Observer,
    ) -> Result<(), Error> {
        self.update_rows(&[source], layout, observer, |row_index, row| {
            if source.dirty_rows[row_index] {
                row.copy_from_slice(&source.words[layout.locate_row(row_index)]);
            }
            None
        })?;
        Ok(())
    }

    /// Calls `update_row` with the index and words of every row of `layout`, band by band. It may read
    /// that row of `inputs`.
    ///
    /// A row for which it returns a value is marked as dirty. Returns the XOR of those values.
    ///
    /// # Errors
    ///
    /// `observer` cancels the run.
    pub fn update_rows(
        &mut self,
        inputs: &[&Self],
        layout: BitsetLayout,
        observer: &dyn Observer,
        update_row: impl Fn(usize, &mut [u64]) -> Option<u64> + Sync,
    ) -> Result<u64, Error> {
        let mut total = 0;
        for band in layout.iter_bands() {
            let blocks = self.words[layout.locate_rows(&band)]
                .par_chunks_mut(BLOCK_ROWS * layout.words_per_row)
                .zip(&mut self.dirty_rows.as_raw_mut_slice()[locate_blocks(&band)])
                .zip(locate_blocks(&band))
                .with_min_len(layout.rows_per_task / BLOCK_ROWS);
            let block_totals = blocks.map(|((rows, dirty_word), block_index)| {
                let mut block_total = 0;
                for (offset, row) in rows.chunks_exact_mut(layout.words_per_row).enumerate() {
                    if let Some(value) = update_row(block_index * BLOCK_ROWS + offset, row) {
                        *dirty_word |= 1 << offset;
                        block_total ^= value;
                    }
                }
                observer.check_cancelled().map(|()| block_total)
            });
            total ^= block_totals.try_reduce(|| 0, |a, b| Ok(a ^ b))?;
            if layout.is_out_of_core() {
                self.words.evict_all();
                inputs.iter().for_each(|input| input.words.evict_all());
            }
        }
        self.update_summary();
        Ok(total)
    }
}

/// Returns the checksum of `row` at `row_index`: 0 if it is empty, so that only changes are hashed.
pub fn compute_row_checksum(row_index: usize, row: &[u64]) -> u64 {
    if row.iter().all(|&word| word == 0) {
        return 0;
    }
    xxh3_64_with_seed(bytemuck::cast_slice(row), row_index as u64)
}
