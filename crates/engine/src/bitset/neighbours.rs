//! A level that counts, for each bit, the generators that lead into the visited set, instead of
//! only testing for one. The counts are bit-sliced, so a word holds one digit of 64 of them.
//!
//! In an undirected graph, the count of a new position is its number of reducing generators. That of
//! a visited position falls short of all generators by those that increase its distance.

use std::sync::Mutex;

use cubecensus_simd::{SimdToken, dispatch};
use rayon::prelude::*;

use super::layout::{BLOCK_ROWS, BitsetLayout, RowTask};
use super::move_table::RowMoveTable;
use super::network::{BATCH_SIZE, RowOperation, RowQueue};
use super::symmetric_bits::SymmetricBits;
use super::visited_set::VisitedSet;
use super::words::test_bit;
use crate::error::Error;
use crate::observer::Observer;
use crate::statistics::{LevelNeighbours, NonMaxima};

/// The gathered rows of one tile take up to this many words, if that still fills a batch.
const TILE_WORDS: usize = 1 << 16;
/// The maximum number of gathered rows in a tile. The first batch of each is not prefetched.
const MAX_TILE_OPERATIONS: usize = 8 * BATCH_SIZE;

/// The inputs and the sums of one level.
pub struct NeighbourCounter<'a> {
    pub layout: BitsetLayout,
    pub simd_token: SimdToken,
    pub generator_count: usize,
    pub move_table: &'a RowMoveTable,
    pub symmetric_bits: &'a SymmetricBits,
    /// The positions up to the previous depth.
    pub visited: &'a VisitedSet,
    /// A bit for each row of `visited` that has any position, and for each that has all of them.
    pub reached_rows: &'a [u64],
    pub full_rows: &'a [u64],
    pub sums: Mutex<LevelNeighbours>,
}

/// One task's buffers and sums.
struct RowCounts {
    /// The binary digits of the counts of one row, least significant first.
    digits: Vec<u64>,
    /// The new bits, the visited bits, and a temporary mask.
    masks: [Vec<u64>; 3],
    /// For each count, the new positions without symmetry that have it.
    histogram: Vec<u64>,
    sums: LevelNeighbours,
}

impl NeighbourCounter<'_> {
    /// Returns the bytes of one thread's buffers, for `generator_count` generators and rows of
    /// `row_bytes`.
    pub fn count_scratch_bytes(generator_count: usize, row_bytes: f64) -> f64 {
        ((BATCH_SIZE + generator_count) as f64 * row_bytes).max(8.0 * TILE_WORDS as f64)
    }

    /// Returns the latest visited positions that are no local maxima, without storing the next level.
    ///
    /// # Errors
    ///
    /// `observer` cancels the run.
    pub fn count_non_maxima(self, observer: &dyn Observer) -> Result<NonMaxima, Error> {
        let layout = self.layout;
        let first_rows = (0..layout.row_count)
            .into_par_iter()
            .step_by(layout.rows_per_task);
        first_rows.try_for_each(|first_row| {
            let row_count = layout.rows_per_task.min(layout.row_count - first_row);
            self.gather_rows(&mut RowTask {
                first_row,
                words: &mut vec![0; row_count * layout.words_per_row],
                dirty_rows: &mut vec![0; row_count.div_ceil(BLOCK_ROWS)],
                full_rows: &mut [],
            });
            observer.check_cancelled()
        })?;
        Ok(self.into_sums().non_maxima)
    }

    /// Returns the sums of all gathered rows.
    pub fn into_sums(self) -> LevelNeighbours {
        self.sums.into_inner().expect("no thread panicked")
    }

    /// Counts the neighbours in the rows of `task`, and adds the new positions to them.
    pub fn gather_rows(&self, task: &mut RowTask) {
        let word_count = self.layout.words_per_row;
        let generator_count = self.generator_count.max(1);
        let tile_row_count = (TILE_WORDS / word_count)
            .clamp(BATCH_SIZE, MAX_TILE_OPERATIONS)
            .div_ceil(generator_count);
        let active_rows = self.list_active_rows(task);
        let tile_len = tile_row_count.min(active_rows.len());
        let mut gathered = vec![0; tile_len * generator_count * word_count];
        let mut counts = RowCounts {
            digits: vec![0; generator_count.bit_width() as usize * word_count],
            masks: std::array::from_fn(|_| vec![0; word_count]),
            histogram: vec![0; generator_count + 1],
            sums: LevelNeighbours::default(),
        };
        for (network_index, network) in self.move_table.networks().iter().enumerate() {
            let uses_network = |&&row: &&usize| {
                let info = self.move_table.row_infos[task.first_row + row];
                usize::from(info.network_index) == network_index
            };
            let rows: Vec<_> = active_rows.iter().filter(uses_network).copied().collect();
            let mut queue = RowQueue::new(self.simd_token, network);
            for tile in rows.chunks(tile_row_count) {
                self.gather_tile(task.first_row, tile, &mut queue, &mut gathered);
                let row_inputs = gathered.chunks_exact_mut(generator_count * word_count);
                dispatch!(self.simd_token, _simd => {
                    for (&row, inputs) in tile.iter().zip(row_inputs) {
                        add_bit_sliced(inputs, word_count, &mut counts.digits);
                        self.count_row(task, row, &mut counts);
                    }
                });
            }
        }
        for (reducing_count, &position_count) in counts.histogram.iter().enumerate() {
            (counts.sums.new_row).add_reducing(position_count.into(), 1, reducing_count);
        }
        let sums = &mut self.sums.lock().expect("no thread panicked");
        sums.merge(&counts.sums);
    }

    /// Returns the rows of `task` that can gain a position, or gained one at the previous depth.
    fn list_active_rows(&self, task: &RowTask) -> Vec<usize> {
        let dirty_rows = self.visited.dirty_rows.as_raw_slice();
        let is_active = |&row: &usize| {
            let row_index = task.first_row + row;
            let has_dirty_source = |generator_index| {
                let link = self.move_table.select_generator(generator_index)(row_index);
                test_bit(dirty_rows, link.source_row)
            };
            !test_bit(self.full_rows, row_index) && (0..self.generator_count).any(has_dirty_source)
                || test_bit(dirty_rows, row_index)
        };
        let rows = 0..task.words.len() / self.layout.words_per_row;
        rows.filter(is_active).collect()
    }

    /// Writes to `gathered`, which is zero, the visited bits that each generator takes to each row of
    /// `tile`, counted from `first_row`. `queue` has the network of those rows.
    fn gather_tile<'q>(
        &'q self,
        first_row: usize,
        tile: &[usize],
        queue: &mut RowQueue<'q>,
        gathered: &mut [u64],
    ) {
        let word_count = self.layout.words_per_row;
        let mut target_offset = 0;
        for &row in tile {
            for generator_index in 0..self.generator_count {
                let link = self.move_table.select_generator(generator_index)(first_row + row);
                if test_bit(self.full_rows, link.source_row) {
                    let bit_count = queue.bit_count();
                    let target = &mut gathered[target_offset..][..word_count];
                    target[..bit_count / 64].fill(u64::MAX);
                    if !bit_count.is_multiple_of(64) {
                        target[bit_count / 64] = (1 << (bit_count % 64)) - 1;
                    }
                } else if test_bit(self.reached_rows, link.source_row) {
                    let operation = RowOperation {
                        source: &self.visited.words[self.layout.locate_row(link.source_row)],
                        control_bits: link.control_bits,
                        target_offset,
                    };
                    queue.push(operation, gathered);
                }
                target_offset += word_count;
            }
        }
        queue.finish(gathered);
    }

    /// Adds the bits of `row` of `task` to the sums of `counts`, which has their digits, and sets
    /// the new ones.
    #[inline(always)]
    fn count_row(&self, task: &mut RowTask, row: usize, counts: &mut RowCounts) {
        let row_index = task.first_row + row;
        let weight = u64::from(self.move_table.row_infos[row_index].orbit_size);
        let previous = &self.visited.words[self.layout.locate_row(row_index)];
        let digits = &counts.digits[..];
        let [new_bits, visited_bits, mask] = &mut counts.masks;
        visited_bits.copy_from_slice(previous);
        new_bits.fill(0);
        for digit in digits.chunks_exact(previous.len()) {
            for ((new_word, digit), previous) in new_bits.iter_mut().zip(digit).zip(previous) {
                *new_word |= digit & !previous;
            }
        }
        let target = &mut task.words[self.layout.locate_row(row)];
        for (word, new_word) in target.iter_mut().zip(&*new_bits) {
            *word |= new_word;
        }
        task.dirty_rows[row / BLOCK_ROWS] |= 1 << (row % BLOCK_ROWS);

        if weight < self.move_table.symmetry_count() as u64 {
            let sums = &mut counts.sums;
            self.count_symmetric_bits(row_index, digits, new_bits, visited_bits, sums);
        }
        let mut remaining_count = count_ones(new_bits);
        for (count, position_count) in counts.histogram.iter_mut().enumerate().skip(1) {
            if remaining_count == 0 {
                break;
            }
            let bit_count = count_equal(digits, count, new_bits, mask);
            *position_count += weight * bit_count;
            remaining_count -= bit_count;
        }
        // The earlier positions of any other row have only visited neighbours.
        if test_bit(self.visited.dirty_rows.as_raw_slice(), row_index) {
            let visited_count = count_ones(visited_bits);
            let maximum_count = count_equal(digits, self.generator_count, visited_bits, mask);
            let mut increasing_count = visited_count * self.generator_count as u64;
            for (digit_index, digit) in digits.chunks_exact(previous.len()).enumerate() {
                let words = digit.iter().zip(&*visited_bits);
                let bit_count: u64 = words.map(|(a, b)| u64::from((a & b).count_ones())).sum();
                increasing_count -= bit_count << digit_index;
            }
            counts.sums.non_maxima += NonMaxima::new(
                (weight * (visited_count - maximum_count)).into(),
                1,
                (weight * increasing_count).into(),
            );
        }
    }

    /// Removes the symmetric positions of row `row_index` from `new_bits` and `visited_bits`, and
    /// adds them to `sums` with their counts in `digits`.
    #[cold]
    fn count_symmetric_bits(
        &self,
        row_index: usize,
        digits: &[u64],
        new_bits: &mut [u64],
        visited_bits: &mut [u64],
        sums: &mut LevelNeighbours,
    ) {
        let weight = u128::from(self.move_table.row_infos[row_index].orbit_size);
        for group in self.symmetric_bits.get_groups(row_index) {
            let order = group.stabiliser.len();
            for bit_index in group.bit_indices.iter().map(|&index| index as usize) {
                let take_bit = |words: &mut [u64]| {
                    let is_set = test_bit(words, bit_index);
                    words[bit_index / 64] &= !(1 << (bit_index % 64));
                    is_set
                };
                let count = (digits.chunks_exact(new_bits.len()).enumerate())
                    .map(|(index, digit)| usize::from(test_bit(digit, bit_index)) << index)
                    .sum::<usize>();
                if take_bit(new_bits) {
                    sums.new_row.add_reducing(weight, order, count);
                } else if take_bit(visited_bits) && count < self.generator_count {
                    let increasing_count = weight * (self.generator_count - count) as u128;
                    sums.non_maxima += NonMaxima::new(weight, order, increasing_count);
                }
            }
        }
    }
}

/// Writes to `digits` the sum at each bit of the rows in `inputs`, which have `word_count` words.
/// The rows carry the additions, and so end as zero.
#[inline(always)]
fn add_bit_sliced(inputs: &mut [u64], word_count: usize, digits: &mut [u64]) {
    digits.fill(0);
    for (carries, input_count) in inputs.chunks_exact_mut(word_count).zip(1u32..) {
        for digit in (digits.chunks_exact_mut(word_count)).take(input_count.bit_width() as usize) {
            for (word, carry) in digit.iter_mut().zip(&mut *carries) {
                (*word, *carry) = (*word ^ *carry, *word & *carry);
            }
        }
    }
}

/// Returns the number of bits in `selected` whose `digits` equal `count`. Overwrites `mask`.
#[inline(always)]
fn count_equal(digits: &[u64], count: usize, selected: &[u64], mask: &mut [u64]) -> u64 {
    mask.copy_from_slice(selected);
    for (digit_index, digit) in digits.chunks_exact(mask.len()).enumerate() {
        let complement = ((count >> digit_index & 1) as u64).wrapping_sub(1);
        for (word, digit) in mask.iter_mut().zip(digit) {
            *word &= digit ^ complement;
        }
    }
    count_ones(mask)
}

#[inline(always)]
fn count_ones(words: &[u64]) -> u64 {
    let mut count = 0;
    for word in words {
        count += u64::from(word.count_ones());
    }
    count
}
