//! One level of a bottom-up breadth-first search: each row gathers from the dirty rows of earlier
//! levels.
//!
//! A level is written into the oldest visited set and reads only the others. A row therefore has one
//! writer, and no move is applied to the result of another within a level.

use std::ops::Range;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicU64, AtomicUsize};

use bitvec::prelude::*;
use cubecensus_puzzle::Generator;
use cubecensus_simd::{SimdToken, dispatch};
use rayon::prelude::*;

use super::frequent_mappings::{FrequentMappings, LinkKind, MappingQueue};
use super::layout::{BLOCK_ROWS, BitsetLayout, RowTask, locate_blocks};
use super::move_table::RowMoveTable;
use super::neighbours::NeighbourCounter;
use super::network::{BATCH_SIZE, RowOperation, RowQueue};
use super::representatives::RepresentativeMasks;
use super::segments::SegmentMoves;
use super::visited_set::{VisitedSet, compute_row_checksum};
use super::words::{is_full, iter_ones, merge_rows, prefetch_words, test_bit};
use crate::error::Error;

/// The number of rows that gather together. It equals the queue's capacity, so that one generator's
/// operation on a row is applied before the row is tested for the next generator.
const TILE_ROWS: usize = 2 * BATCH_SIZE;
/// The numbers of source rows and of target rows by which prefetches lead.
const SOURCE_PREFETCH_DISTANCE: usize = 4;
const ROW_PREFETCH_DISTANCE: usize = 2;

/// The changes that a level makes.
#[derive(Clone, Copy, Default)]
pub struct LevelTotals {
    /// The number of new positions, counting every rotation.
    pub position_count: u128,
    /// The number of their symmetry classes.
    pub class_count: u128,
    /// The XOR of the visited set's old and new checksums.
    pub checksum_delta: u64,
}

/// Receives the finished fraction of a level and its positions so far. An error cancels the level.
pub type ProgressFn<'a> = &'a (dyn Fn(f64, f64) -> Result<(), Error> + Sync);

/// The edges of a space, for either kind of index.
pub enum Edges {
    Rows(Box<RowMoveTable>),
    Segments(Box<SegmentMoves>),
}

/// The inputs of a level.
pub struct LevelExpansion<'a> {
    pub layout: BitsetLayout,
    pub simd_token: SimdToken,
    pub generators: &'a [Generator],
    pub edges: &'a Edges,
    /// The visited sets of earlier depths, latest first: one for each unit of the maximum cost.
    pub earlier_sets: &'a [VisitedSet],
    /// Present if symmetry classes are counted.
    pub representatives: Option<&'a RepresentativeMasks>,
    /// Present if neighbours are counted. It then gathers the rows.
    pub neighbour_counter: Option<&'a NeighbourCounter<'a>>,
    pub maintains_checksum: bool,
    pub report_progress: ProgressFn<'a>,
}

impl LevelExpansion<'_> {
    /// Advances `target` to the next depth, and updates `full_rows`, the rows that have every bit set.
    /// Rows that are already marked as dirty in `target` are counted too.
    ///
    /// # Errors
    ///
    /// The progress callback cancels the level.
    pub fn expand_into(
        &self,
        target: &mut VisitedSet,
        full_rows: &mut BitVec<u64>,
    ) -> Result<LevelTotals, Error> {
        let totals = match self.edges {
            Edges::Rows(move_table) => self.expand_rows(move_table, target, full_rows)?,
            Edges::Segments(moves) => self.expand_segments(moves, target, full_rows)?,
        };
        target.update_summary();
        Ok(totals)
    }

    /// Implements [`Self::expand_into`] for the links of `move_table`.
    fn expand_rows(
        &self,
        move_table: &RowMoveTable,
        target: &mut VisitedSet,
        full_rows: &mut BitVec<u64>,
    ) -> Result<LevelTotals, Error> {
        let layout = self.layout;
        // An out-of-core search makes a pass over all target bands for each source band.
        let mut source_bands: Vec<_> = layout
            .iter_bands()
            .filter(|rows| self.has_dirty_rows(rows))
            .collect();
        if source_bands.is_empty() {
            source_bands.push(0..0);
        }
        let task_count =
            (source_bands.len() * layout.row_count.div_ceil(layout.rows_per_task)) as f64;
        let finished_task_count = AtomicUsize::new(0);
        let position_count = AtomicU64::new(0);
        let mut totals = LevelTotals::default();
        for (pass_index, source_band) in source_bands.iter().enumerate() {
            let run_pass = |task: &mut RowTask| {
                if let Some(counter) = self.neighbour_counter {
                    self.copy_stale_rows(task);
                    counter.gather_rows(task);
                    return self.count_dirty_rows(task);
                }
                if let Some(frequent) = &move_table.frequent_mappings {
                    return dispatch!(self.simd_token, _simd => self.expand_in_row_order(move_table, frequent, task));
                }
                if pass_index == 0 {
                    self.copy_stale_rows(task);
                }
                self.gather_rows(move_table, task, source_band);
                match pass_index + 1 == source_bands.len() {
                    true => self.count_dirty_rows(task),
                    false => LevelTotals::default(),
                }
            };
            for band in layout.iter_bands() {
                totals = totals
                    + self.run_tasks(&band, target, full_rows, |task| {
                        let task_totals = run_pass(task);
                        let fraction =
                            finished_task_count.fetch_add(1, Relaxed) as f64 / task_count;
                        let positions =
                            position_count.fetch_add(task_totals.position_count as u64, Relaxed);
                        (self.report_progress)(fraction, positions as f64).map(|()| task_totals)
                    })?;
                if layout.is_out_of_core() {
                    target.words.evict_all();
                    move_table.evict_pages();
                    self.earlier_sets[0]
                        .words
                        .evict_range(layout.locate_rows(&band));
                }
            }
            if layout.is_out_of_core() {
                self.earlier_sets
                    .iter()
                    .for_each(|set| set.words.evict_all());
            }
        }
        Ok(totals)
    }

    /// Implements [`Self::expand_into`] for the tiles of `moves`, which span the tasks of the rows.
    fn expand_segments(
        &self,
        moves: &SegmentMoves,
        target: &mut VisitedSet,
        full_rows: &mut BitVec<u64>,
    ) -> Result<LevelTotals, Error> {
        let rows = 0..self.layout.row_count;
        let report_fraction = |fraction| (self.report_progress)(fraction, 0.0);
        self.run_tasks(&rows, target, full_rows, |task| {
            self.copy_stale_rows(task);
            report_fraction(0.0).map(|()| LevelTotals::default())
        })?;
        let full_flags = full_rows.as_raw_slice();
        moves.gather_segments(
            self.simd_token,
            self.earlier_sets,
            target,
            full_flags,
            report_fraction,
        )?;
        self.run_tasks(&rows, target, full_rows, |task| {
            report_fraction(1.0).map(|()| self.count_dirty_rows(task))
        })
    }

    /// Calls `run_task` in parallel on the parts of `band` in `target` and `full_rows`, and sums the results.
    fn run_tasks(
        &self,
        band: &Range<usize>,
        target: &mut VisitedSet,
        full_rows: &mut BitVec<u64>,
        run_task: impl Fn(&mut RowTask) -> Result<LevelTotals, Error> + Sync,
    ) -> Result<LevelTotals, Error> {
        let layout = self.layout;
        let blocks = locate_blocks(band);
        let blocks_per_task = layout.rows_per_task / BLOCK_ROWS;
        target.words[layout.locate_rows(band)]
            .par_chunks_mut(layout.rows_per_task * layout.words_per_row)
            .zip(
                target.dirty_rows.as_raw_mut_slice()[blocks.clone()]
                    .par_chunks_mut(blocks_per_task),
            )
            .zip(full_rows.as_raw_mut_slice()[blocks].par_chunks_mut(blocks_per_task))
            .enumerate()
            .with_max_len(1)
            .map(|(task_index, ((words, dirty_rows), full_rows))| {
                let first_row = band.start + task_index * layout.rows_per_task;
                run_task(&mut RowTask {
                    first_row,
                    words,
                    dirty_rows,
                    full_rows,
                })
            })
            .try_reduce(LevelTotals::default, |a, b| Ok(a + b))
    }

    /// Returns the rows of block `block_index` that changed since the target was last written.
    #[inline]
    fn find_stale_rows(&self, block_index: usize) -> u64 {
        let sets = self.earlier_sets.iter();
        sets.fold(0, |stale, set| {
            stale | set.dirty_rows.as_raw_slice()[block_index]
        })
    }

    /// Advances `task` by the links of `move_table`, which has `frequent` mappings and is in core.
    ///
    /// Most links are then plain copies, and the time is that of the memory traffic. So the other links
    /// are applied first, and each row is then updated, merged and counted while it is in the cache.
    #[inline(always)]
    fn expand_in_row_order(
        &self,
        move_table: &RowMoveTable,
        frequent: &FrequentMappings,
        task: &mut RowTask,
    ) -> LevelTotals {
        let layout = self.layout;
        let latest: &[u64] = &self.earlier_sets[0].words;
        let (sources, source_ends) = self.apply_permuting_links(move_table, frequent, task);
        let first_block = task.first_row / BLOCK_ROWS;
        let linked_rows = task.dirty_rows.to_vec();
        task.dirty_rows.fill(0);
        let blocks = linked_rows.iter().zip(first_block..);
        let written_rows =
            blocks.map(|(linked, block_index)| linked | self.find_stale_rows(block_index));
        let written_rows: Vec<_> = iter_ones(written_rows).collect();
        let mut totals = LevelTotals::default();
        let mut source_start = 0;
        let mut upcoming_sources = sources.iter().skip(SOURCE_PREFETCH_DISTANCE);
        for (index, &row) in written_rows.iter().enumerate() {
            if let Some(&next_row) = written_rows.get(index + ROW_PREFETCH_DISTANCE) {
                prefetch_words(&latest[layout.locate_row(task.first_row + next_row)]);
                prefetch_words(&task.words[layout.locate_row(next_row)]);
            }
            let row_sources = &sources[source_start..source_start.max(source_ends[row])];
            source_start += row_sources.len();
            for source in upcoming_sources.by_ref().take(row_sources.len()) {
                prefetch_words(source);
            }
            merge_rows(
                &mut task.words[layout.locate_row(row)],
                &latest[layout.locate_row(task.first_row + row)],
                &mut row_sources.iter().copied(),
            );
            if test_bit(&linked_rows, row) && self.count_row(task, row, &mut totals) {
                task.dirty_rows[row / BLOCK_ROWS] |= 1 << (row % BLOCK_ROWS);
            }
        }
        totals
    }

    /// Marks each row of `task` that has a dirty source in `move_table`, and applies the links that permute
    /// bits, with the `frequent` mappings.
    ///
    /// Returns the sources of the other links, and for each marked row the end of its sources.
    fn apply_permuting_links<'a>(
        &'a self,
        move_table: &'a RowMoveTable,
        frequent: &'a FrequentMappings,
        task: &mut RowTask,
    ) -> (Vec<&'a [u64]>, Vec<usize>) {
        let layout = self.layout;
        let row_count = task.words.len() / layout.words_per_row;
        let mut queue = MappingQueue::new(self.simd_token, &move_table.networks()[0], frequent);
        let get_source_set = |generator: &Generator| {
            let set = &self.earlier_sets[generator.cost as usize - 1];
            (&*set.words, set.dirty_rows.as_raw_slice())
        };
        let source_sets: Vec<_> = self.generators.iter().map(get_source_set).collect();
        let unused_operation = RowOperation {
            source: &[],
            control_bits: &[],
            target_offset: 0,
        };
        let mut operations =
            vec![(LinkKind::RARE, unused_operation); BLOCK_ROWS * source_sets.len()];
        let mut sources: Vec<&[u64]> = Vec::new();
        let mut source_ends = vec![0; row_count];
        for block_index in 0..task.dirty_rows.len() {
            if !self.has_dirty_rows(
                &move_table.source_ranges[task.first_row / BLOCK_ROWS + block_index],
            ) {
                continue;
            }
            let padding_count = ((block_index + 1) * BLOCK_ROWS).saturating_sub(row_count);
            let incomplete_rows = !task.full_rows[block_index] & (u64::MAX >> padding_count);
            let (mut source_count, mut operation_count) = (sources.len(), 0);
            sources.resize(
                source_count + incomplete_rows.count_ones() as usize * source_sets.len(),
                &[],
            );
            // The selection is branch-free, because whether a source is dirty is unpredictable.
            for offset in iter_ones([incomplete_rows]) {
                let row = block_index * BLOCK_ROWS + offset;
                let mut has_dirty_source = false;
                let links = move_table.iter_links(task.first_row + row);
                for ((link, kind), &(words, dirty_rows)) in links.zip(&source_sets) {
                    let is_dirty = test_bit(dirty_rows, link.source_row);
                    let operation = RowOperation {
                        source: &words[layout.locate_row(link.source_row)],
                        control_bits: link.control_bits,
                        target_offset: row * layout.words_per_row,
                    };
                    sources[source_count] = operation.source;
                    operations[operation_count] = (kind, operation);
                    source_count += usize::from(is_dirty & (kind == LinkKind::IDENTITY));
                    operation_count += usize::from(is_dirty & (kind != LinkKind::IDENTITY));
                    has_dirty_source |= is_dirty;
                }
                source_ends[row] = source_count;
                task.dirty_rows[block_index] |= u64::from(has_dirty_source) << offset;
            }
            sources.truncate(source_count);
            for &(kind, operation) in &operations[..operation_count] {
                queue.push(kind, operation, task.words);
            }
        }
        queue.finish(task.words);
        (sources, source_ends)
    }

    /// Whether any of `rows` may be dirty in an earlier set.
    fn has_dirty_rows(&self, rows: &Range<usize>) -> bool {
        let overlaps = |range: &Range<usize>| range.start.max(rows.start) < range.end.min(rows.end);
        self.earlier_sets
            .iter()
            .any(|set| overlaps(&set.dirty_range))
    }

    /// Copies from the latest set the rows of `task` that changed since the target was last written.
    fn copy_stale_rows(&self, task: &mut RowTask) {
        let first_block = task.first_row / BLOCK_ROWS;
        let blocks = first_block..first_block + task.dirty_rows.len();
        let stale_rows = blocks.map(|block_index| self.find_stale_rows(block_index));
        let latest: &[u64] = &self.earlier_sets[0].words;
        for row in iter_ones(stale_rows) {
            let source = &latest[self.layout.locate_row(task.first_row + row)];
            task.words[self.layout.locate_row(row)].copy_from_slice(source);
        }
    }

    /// ORs into each incomplete row of `task` its source rows in `move_table` that lie in `source_band`.
    fn gather_rows(
        &self,
        move_table: &RowMoveTable,
        task: &mut RowTask,
        source_band: &Range<usize>,
    ) {
        let layout = self.layout;
        let row_count = task.words.len() / layout.words_per_row;
        let mut selected_rows = [0; TILE_ROWS];
        for (network_index, network) in move_table.networks().iter().enumerate() {
            let mut queue = RowQueue::new(self.simd_token, network);
            for tile_start in (0..row_count).step_by(TILE_ROWS) {
                let tile = tile_start..row_count.min(tile_start + TILE_ROWS);
                let candidate_rows =
                    self.list_candidate_rows(move_table, task, tile, network_index, source_band);
                // One generator at a time, so that a row that becomes full skips the remaining ones.
                for (generator_index, generator) in self.generators.iter().enumerate() {
                    let source_set = &self.earlier_sets[generator.cost as usize - 1];
                    let source_words: &[u64] = &source_set.words;
                    let dirty_rows = source_set.dirty_rows.as_raw_slice();
                    let get_link = move_table.select_generator(generator_index);
                    // The selection is branch-free, so that its cache misses overlap.
                    let mut selected_count = 0;
                    for &row in &candidate_rows {
                        let source_row = get_link(task.first_row + row).source_row;
                        selected_rows[selected_count] = row;
                        selected_count += usize::from(
                            (source_set.is_dense || test_bit(dirty_rows, source_row))
                                & source_band.contains(&source_row),
                        );
                    }
                    for &row in &selected_rows[..selected_count] {
                        if !is_full(&task.words[layout.locate_row(row)], network.bit_count()) {
                            let link = get_link(task.first_row + row);
                            let operation = RowOperation {
                                source: &source_words[layout.locate_row(link.source_row)],
                                control_bits: link.control_bits,
                                target_offset: row * layout.words_per_row,
                            };
                            task.dirty_rows[row / BLOCK_ROWS] |= 1 << (row % BLOCK_ROWS);
                            queue.push(operation, task.words);
                        }
                    }
                }
            }
            queue.finish(task.words);
        }
    }

    /// Returns the rows in `tile` of `task` that use the network `network_index` of `move_table`,
    /// are not full, and may
    /// have a dirty source in `source_band`.
    fn list_candidate_rows(
        &self,
        move_table: &RowMoveTable,
        task: &RowTask,
        tile: Range<usize>,
        network_index: usize,
        source_band: &Range<usize>,
    ) -> Vec<usize> {
        let has_dirty_source = |&block_index: &usize| {
            let sources = &move_table.source_ranges[task.first_row / BLOCK_ROWS + block_index];
            self.has_dirty_rows(
                &(sources.start.max(source_band.start)..sources.end.min(source_band.end)),
            )
        };
        let iter_incomplete_rows = |block_index: usize| {
            iter_ones([!task.full_rows[block_index]])
                .map(move |offset| block_index * BLOCK_ROWS + offset)
        };
        let uses_network = |&row: &usize| {
            row < tile.end
                && usize::from(move_table.row_infos[task.first_row + row].network_index)
                    == network_index
        };
        locate_blocks(&tile)
            .filter(has_dirty_source)
            .flat_map(iter_incomplete_rows)
            .filter(uses_network)
            .collect()
    }

    /// Counts the new bits in the dirty rows of `task`, and updates its per-row bitmaps.
    fn count_dirty_rows(&self, task: &mut RowTask) -> LevelTotals {
        let mut totals = LevelTotals::default();
        dispatch!(self.simd_token, _simd => {
            for block_index in 0..task.dirty_rows.len() {
                for offset in iter_ones([std::mem::take(&mut task.dirty_rows[block_index])]) {
                    if self.count_row(task, block_index * BLOCK_ROWS + offset, &mut totals) {
                        task.dirty_rows[block_index] |= 1 << offset;
                    }
                }
            }
        });
        totals
    }

    /// Adds the new bits of `row` of `task` to `totals`, and marks it if it is full. Returns whether it
    /// has any.
    #[inline(always)]
    fn count_row(&self, task: &mut RowTask, row: usize, totals: &mut LevelTotals) -> bool {
        let row_index = task.first_row + row;
        let current = &task.words[self.layout.locate_row(row)];
        let previous = &self.earlier_sets[0].words[self.layout.locate_row(row_index)];
        let mut new_count = 0;
        for (current, previous) in current.iter().zip(previous) {
            new_count += u64::from((current ^ previous).count_ones());
        }
        if new_count == 0 {
            return false;
        }
        let (orbit_size, is_row_full) = match self.edges {
            Edges::Rows(move_table) => {
                let info = move_table.row_infos[row_index];
                let network = &move_table.networks()[usize::from(info.network_index)];
                (
                    info.orbit_size.into(),
                    is_full(current, network.bit_count()),
                )
            }
            Edges::Segments(moves) => {
                let mut bit_count = 0;
                for word in current {
                    bit_count += word.count_ones() as usize;
                }
                (
                    moves.index.find_orbit_size(row_index),
                    bit_count == moves.index.count_row_bits(row_index),
                )
            }
        };
        task.full_rows[row / BLOCK_ROWS] |= u64::from(is_row_full) << (row % BLOCK_ROWS);
        totals.position_count += u128::from(new_count * orbit_size as u64);
        if let Some(masks) = self.representatives {
            let class_count =
                masks.count_new_representatives(row_index, orbit_size, current, previous);
            totals.class_count += u128::from(class_count.unwrap_or(new_count));
        }
        if self.maintains_checksum {
            totals.checksum_delta ^= compute_row_checksum(row_index, current)
                ^ compute_row_checksum(row_index, previous);
        }
        true
    }
}

impl std::ops::Add for LevelTotals {
    type Output = Self;

    fn add(self, other: Self) -> Self {
        Self {
            position_count: self.position_count + other.position_count,
            class_count: self.class_count + other.class_count,
            checksum_delta: self.checksum_delta ^ other.checksum_delta,
        }
    }
}
