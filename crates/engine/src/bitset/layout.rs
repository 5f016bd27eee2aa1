//! The row-major layout of a bitset, and its division into tasks and out-of-core bands.

use std::ops::Range;

use super::network::BATCH_SIZE;

/// The number of rows that one word of a per-row bitmap covers.
pub const BLOCK_ROWS: usize = 64;
/// The maximum number of words that a task permutes, which takes a few milliseconds.
const MAX_TASK_WORDS: usize = 1 << 22;
/// The fixed cost of a row operation, in words.
const OPERATION_OVERHEAD_WORDS: usize = 4;
/// A link's entry in a list that has twice the capacity it uses, and its part of the per-row lists.
const TASK_LIST_BYTES_PER_LINK: f64 = 40.0;
/// The minimum number of tasks for each thread, where the rows allow it.
const TASKS_PER_THREAD: usize = 4;

/// The location of a position, or of a symmetric image of it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct BitAddress {
    /// The row, which is the class index of the position's row coordinate.
    pub row_index: u32,
    /// The bit within the row.
    pub bit_index: u32,
}

/// The shape of every bitset of a search.
#[derive(Clone, Copy, Debug)]
pub struct BitsetLayout {
    /// The number of rows.
    pub row_count: usize,
    /// The number of `u64` words in a row.
    pub words_per_row: usize,
    /// The number of rows in a task: a multiple of [`BLOCK_ROWS`].
    pub rows_per_task: usize,
    /// The number of rows that are resident at once, in whole tasks; `None` if all are.
    pub rows_per_band: Option<usize>,
}

/// Consecutive rows of the target set, with their parts of the per-row bitmaps.
pub struct RowTask<'a> {
    pub first_row: usize,
    pub words: &'a mut [u64],
    /// The rows that may have changed; after counting, the rows that have changed.
    pub dirty_rows: &'a mut [u64],
    pub full_rows: &'a mut [u64],
}

impl BitsetLayout {
    /// Returns a layout of `row_count` rows of `words_per_row` words for the current thread pool.
    ///
    /// Each row has `generator_count` source rows. If `max_resident_rows` is given, that many target
    /// rows and as many source rows are accessed at a time.
    pub fn new(
        row_count: usize,
        words_per_row: usize,
        generator_count: usize,
        max_resident_rows: Option<usize>,
    ) -> Self {
        let generator_count = generator_count.max(1);
        let min_rows = BATCH_SIZE.div_ceil(generator_count);
        let max_rows =
            MAX_TASK_WORDS / (generator_count * (words_per_row + OPERATION_OVERHEAD_WORDS));
        let balanced_rows = row_count
            .min(max_resident_rows.unwrap_or(row_count))
            .div_ceil(TASKS_PER_THREAD * rayon::current_num_threads());
        let rows_per_task = balanced_rows
            .max(min_rows)
            .min(max_rows)
            .max(1)
            .next_multiple_of(BLOCK_ROWS);
        Self {
            row_count,
            words_per_row,
            rows_per_task,
            rows_per_band: max_resident_rows
                .map(|rows| (rows / rows_per_task).max(1) * rows_per_task),
        }
    }

    /// Whether pages must be evicted after each band.
    pub fn is_out_of_core(&self) -> bool {
        self.rows_per_band.is_some()
    }

    /// The number of words in a bitmap with a bit for each row.
    pub fn block_count(&self) -> usize {
        self.row_count.div_ceil(BLOCK_ROWS)
    }

    /// Returns the ranges of rows that are resident one after another.
    pub fn iter_bands(&self) -> impl Iterator<Item = Range<usize>> + use<> {
        let row_count = self.row_count;
        let rows_per_band = self.rows_per_band.unwrap_or(row_count);
        (0..row_count)
            .step_by(rows_per_band)
            .map(move |start| start..row_count.min(start + rows_per_band))
    }

    /// Returns the word indices of `rows`.
    #[inline]
    pub fn locate_rows(&self, rows: &Range<usize>) -> Range<usize> {
        rows.start * self.words_per_row..rows.end * self.words_per_row
    }

    /// Returns the word indices of the row `row_index`.
    #[inline]
    pub fn locate_row(&self, row_index: usize) -> Range<usize> {
        self.locate_rows(&(row_index..row_index + 1))
    }

    /// Returns the index of `address` in a whole bitset.
    #[inline]
    pub fn locate_bit(&self, address: BitAddress) -> usize {
        address.row_index as usize * self.words_per_row * 64 + address.bit_index as usize
    }
}

/// Returns the bytes of the lists in which a task selects among `link_count` links between rows of
/// `word_count` words.
pub fn count_task_list_bytes(link_count: f64, word_count: f64) -> f64 {
    let max_link_count = MAX_TASK_WORDS as f64 / (word_count + OPERATION_OVERHEAD_WORDS as f64);
    TASK_LIST_BYTES_PER_LINK * max_link_count.min(link_count / TASKS_PER_THREAD as f64)
}

/// Returns the indices of the blocks that cover `rows`.
pub fn locate_blocks(rows: &Range<usize>) -> Range<usize> {
    rows.start / BLOCK_ROWS..rows.end.div_ceil(BLOCK_ROWS)
}
