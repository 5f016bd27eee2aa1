//! Applies the generators to a segment index, one move at a time and a batch of tiles at once.
//!
//! A *move* here is a symmetry followed by a generator, which covers the edges from segments that are
//! not stored. A segment is the target of one tile of each move, so it has one writer at a time.

use std::ops::Range;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicU64, AtomicUsize};
use std::sync::{Mutex, PoisonError};

use cubecensus_puzzle::{Generator, Space, Symmetry};
use cubecensus_simd::SimdToken;
use itertools::Itertools;
use rayon::prelude::*;

use super::index::{ABSENT, SegmentIndex};
use super::plan::ROW_WORDS;
use super::tiles::{Tile, TileKind, TileSegment, Tiling};
use crate::bitset::bit_index::BitIndex;
use crate::bitset::layout::BLOCK_ROWS;
use crate::bitset::plane_gather::{GATHER_BATCH_SIZE, GatherBatch};
use crate::bitset::visited_set::VisitedSet;
use crate::bitset::words::{prefetch_words, test_bit};
use crate::error::Error;
use crate::observer::Observer;

/// A task has about this many words, which take a few milliseconds, and at least two batches.
const TASK_WORDS: usize = 1 << 21;
const MIN_TASK_TILES: usize = 2 * GATHER_BATCH_SIZE;
/// The fixed cost of a segment, in words.
const SEGMENT_OVERHEAD_WORDS: usize = 4;
/// The number of segments by which prefetches lead.
const PREFETCH_DISTANCE: usize = 6;

/// The tiles of one kind that have a range of upper parts.
struct TileTask {
    kind_index: usize,
    upper_parts: Range<usize>,
}

struct SegmentMove {
    cost: usize,
    tiling: Tiling,
    tasks: Vec<TileTask>,
}

/// The edges of the whole space, tile by tile.
pub struct SegmentMoves {
    pub index: SegmentIndex,
    moves: Vec<SegmentMove>,
    /// A batch for each thread.
    batches: Vec<Mutex<GatherBatch>>,
}

/// The bitsets of one move.
struct TileTransfer<'a> {
    simd_token: SimdToken,
    first_words: &'a [u32],
    source_words: &'a [u64],
    source_dirty_rows: &'a [u64],
    /// Atomic only because the targets of different tasks interleave.
    target_words: &'a [AtomicU64],
    target_dirty_rows: &'a [AtomicU64],
    full_rows: &'a [u64],
}

impl SegmentMoves {
    /// Tabulates the generators of `space` on `index`, for the current thread pool.
    ///
    /// # Errors
    ///
    /// `observer` cancels the run.
    pub fn new(space: &Space, index: SegmentIndex, observer: &dyn Observer) -> Result<Self, Error> {
        let create_move = |(generator, symmetry): (&Generator, &Symmetry)| {
            observer.check_cancelled()?;
            let action = Symmetry {
                sticker_permutation: symmetry.sticker_permutation.then(&generator.permutation),
                colour_map: symmetry.colour_map.clone(),
            };
            let tiling = Tiling::new(&index, &action);
            Ok(SegmentMove {
                cost: generator.cost as usize,
                tasks: list_tasks(&tiling),
                tiling,
            })
        };
        let pairs = space
            .generators()
            .iter()
            .cartesian_product(index.symmetry_tables().symmetries());
        let moves = pairs.collect_vec().into_par_iter().map(create_move);
        Ok(Self {
            moves: moves.collect::<Result<_, Error>>()?,
            batches: (0..rayon::current_num_threads())
                .map(|_| Mutex::default())
                .collect(),
            index,
        })
    }

    /// ORs into `target` the successors of the dirty segments of `earlier_sets`, on the back end
    /// `simd_token`, and marks the rows that change. Segments within `full_rows` are skipped.
    ///
    /// # Errors
    ///
    /// `report_fraction`, which receives the finished fraction, cancels the level.
    pub fn gather_segments(
        &self,
        simd_token: SimdToken,
        earlier_sets: &[VisitedSet],
        target: &mut VisitedSet,
        full_rows: &[u64],
        report_fraction: impl Fn(f64) -> Result<(), Error> + Sync,
    ) -> Result<(), Error> {
        let target_words = &*AtomicU64::from_mut_slice(&mut target.words);
        let target_dirty_rows = &*AtomicU64::from_mut_slice(target.dirty_rows.as_raw_mut_slice());
        let task_count: usize = self.moves.iter().map(|entry| entry.tasks.len()).sum();
        let finished_count = AtomicUsize::new(0);
        for SegmentMove {
            cost,
            tiling,
            tasks,
        } in &self.moves
        {
            let source = &earlier_sets[cost - 1];
            if source.dirty_range.is_empty() {
                continue;
            }
            let transfer = TileTransfer {
                simd_token,
                first_words: &self.index.first_words,
                source_words: &source.words,
                source_dirty_rows: source.dirty_rows.as_raw_slice(),
                target_words,
                target_dirty_rows,
                full_rows,
            };
            tasks.par_iter().with_max_len(1).try_for_each(|task| {
                let thread_index = rayon::current_thread_index().unwrap_or(0) % self.batches.len();
                let batch = self.batches[thread_index].lock();
                transfer.run_task(
                    tiling,
                    task,
                    &mut batch.unwrap_or_else(PoisonError::into_inner),
                );
                report_fraction(finished_count.fetch_add(1, Relaxed) as f64 / task_count as f64)
            })?;
        }
        Ok(())
    }
}

/// Divides the tiles of `tiling` into tasks.
fn list_tasks(tiling: &Tiling) -> Vec<TileTask> {
    let mut tasks = Vec::new();
    for (kind_index, kind) in tiling.kinds.iter().enumerate() {
        let weigh = |segment: &TileSegment| segment.word_count as usize + SEGMENT_OVERHEAD_WORDS;
        let tiles_per_task =
            (TASK_WORDS / kind.sources.iter().map(weigh).sum::<usize>()).max(MIN_TASK_TILES);
        let mut start = 0;
        let mut tile_count = 0;
        for (upper_index, &(counts, _)) in tiling.upper_parts.iter().enumerate() {
            tile_count += tiling.find_lower_parts(kind, counts).len();
            let end = upper_index + 1;
            if tile_count >= tiles_per_task || (end == tiling.upper_parts.len() && tile_count > 0) {
                tasks.push(TileTask {
                    kind_index,
                    upper_parts: start..end,
                });
                (start, tile_count) = (end, 0);
            }
        }
    }
    tasks
}

impl TileTransfer<'_> {
    /// Moves the active tiles of `task`, a part of `tiling`, through `batch`.
    fn run_task(&self, tiling: &Tiling, task: &TileTask, batch: &mut GatherBatch) {
        let kind = &tiling.kinds[task.kind_index];
        let mut tiles = Vec::with_capacity(GATHER_BATCH_SIZE);
        for &(counts, upper) in &tiling.upper_parts[task.upper_parts.clone()] {
            for lower in tiling.find_lower_parts(kind, counts) {
                let tile = Tile {
                    source: upper.source + lower.source,
                    target: upper.target + lower.target,
                };
                if self.is_active(kind, tile) {
                    tiles.push(tile);
                    if tiles.len() == GATHER_BATCH_SIZE {
                        self.move_tiles(kind, &tiles, batch);
                        tiles.clear();
                    }
                }
            }
        }
        if !tiles.is_empty() {
            self.move_tiles(kind, &tiles, batch);
        }
    }

    /// Whether `tile` of `kind` has a dirty source, and a target that is not full.
    #[inline(always)]
    fn is_active(&self, kind: &TileKind, tile: Tile) -> bool {
        let has_row = |segments: &[TileSegment], outer: u32, flags: &[u64], expected: bool| {
            segments.iter().any(|segment| {
                let words = self.locate_segment(segment, outer);
                locate_rows(&words).any(|row| test_bit(flags, row) == expected)
            })
        };
        has_row(&kind.sources, tile.source, self.source_dirty_rows, true)
            && has_row(&kind.targets, tile.target, self.full_rows, false)
    }

    /// Returns the words of `segment` in the tile with the term `outer`; none if it is not stored.
    #[inline(always)]
    fn locate_segment(&self, segment: &TileSegment, outer: u32) -> Range<usize> {
        match self.first_words[(outer + segment.pattern) as usize] {
            ABSENT => 0..0,
            first_word => first_word as usize..first_word as usize + segment.word_count as usize,
        }
    }

    /// ORs the sources of `tiles`, which are of `kind`, into their targets, through `batch`.
    fn move_tiles(&self, kind: &TileKind, tiles: &[Tile], batch: &mut GatherBatch) {
        let locate_sources = |segment| {
            tiles
                .iter()
                .map(move |tile| self.locate_segment(segment, tile.source))
        };
        let locate_targets = |segment| {
            tiles
                .iter()
                .map(move |tile| self.locate_segment(segment, tile.target))
        };
        let mut sources = Vec::with_capacity(tiles.len());
        let mut targets = Vec::with_capacity(tiles.len());
        let Some(mapping) = &kind.mapping else {
            sources.extend(locate_sources(&kind.sources[0]));
            targets.extend(locate_targets(&kind.targets[0]));
            for (tile_index, (source, target)) in sources.iter().zip(&targets).enumerate() {
                prefetch_segment(self.source_words, &sources, tile_index);
                prefetch_segment(self.target_words, &targets, tile_index);
                self.merge_segment(target, self.source_words[source.clone()].iter().copied());
            }
            return;
        };
        batch.prepare(mapping);
        for segment in &kind.sources {
            sources.clear();
            sources.extend(locate_sources(segment));
            let first_word = segment.first_word as usize;
            for (tile_index, source) in sources.iter().enumerate() {
                prefetch_segment(self.source_words, &sources, tile_index);
                match source.is_empty() {
                    true => batch.clear_source(
                        tile_index as u8,
                        first_word,
                        segment.word_count as usize,
                    ),
                    false => batch.write_source(
                        tile_index as u8,
                        first_word,
                        &self.source_words[source.clone()],
                    ),
                }
            }
        }
        batch.apply_mapping(self.simd_token, mapping);
        for segment in &kind.targets {
            targets.clear();
            targets.extend(locate_targets(segment));
            for (tile_index, target) in targets.iter().enumerate() {
                prefetch_segment(self.target_words, &targets, tile_index);
                self.merge_segment(
                    target,
                    batch.iter_target(tile_index as u8, segment.first_word as usize),
                );
            }
        }
    }

    /// ORs `new_words` into the target's `words`, and marks their rows if they change.
    #[inline(always)]
    fn merge_segment(&self, words: &Range<usize>, new_words: impl Iterator<Item = u64>) {
        let mut changes = 0;
        for (word, new_word) in self.target_words[words.clone()].iter().zip(new_words) {
            let old_word = word.load(Relaxed);
            let merged = old_word | new_word;
            word.store(merged, Relaxed);
            changes |= merged ^ old_word;
        }
        if changes != 0 {
            for row in locate_rows(words) {
                let (flags, flag) = (
                    &self.target_dirty_rows[row / BLOCK_ROWS],
                    1 << (row % BLOCK_ROWS),
                );
                if flags.load(Relaxed) & flag == 0 {
                    flags.fetch_or(flag, Relaxed);
                }
            }
        }
    }
}

/// Returns the rows that `words` overlap.
#[inline(always)]
fn locate_rows(words: &Range<usize>) -> Range<usize> {
    words.start / ROW_WORDS..words.end.div_ceil(ROW_WORDS)
}

/// Prefetches from `words` the entry of `segments` that follows `index` by [`PREFETCH_DISTANCE`].
#[inline(always)]
fn prefetch_segment<T>(words: &[T], segments: &[Range<usize>], index: usize) {
    if let Some(segment) = segments.get(index + PREFETCH_DISTANCE) {
        prefetch_words(&words[segment.clone()]);
    }
}
