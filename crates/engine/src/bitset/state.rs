//! The mutable state of a search: a ring buffer of visited sets, the depth planes, and the finished
//! rows. It is saved to and restored from a checkpoint.

use std::fs::File;

use cubecensus_puzzle::Space;

use super::backing_array::BackingArray;
use super::checkpoint::{
    CheckpointLocation, LevelRecord, format_depth_plane_name, format_visited_set_name,
};
use super::depth_planes::count_depth_planes;
use super::layout::BitsetLayout;
use super::visited_set::{VisitedSet, compute_row_checksum};
use crate::error::{CheckpointDefect, Error};
use crate::observer::Observer;
use crate::row::Row;
use crate::statistics::StatisticsAccumulator;
use crate::system::memory_budget::MemoryBudget;

/// The bitsets and rows of a search.
pub struct SearchState<'a> {
    /// The visited sets, latest first. The next level overwrites the last.
    pub visited_sets: Vec<VisitedSet>,
    /// The binary digits of each position's depth, least significant first, if depths are stored.
    pub depth_planes: Vec<VisitedSet>,
    /// The finished rows of the table.
    pub rows: Vec<Row>,
    /// The sums of their statistics, if those are computed.
    pub statistics: Vec<StatisticsAccumulator>,
    /// The shape of every bitset.
    pub layout: BitsetLayout,
    location: Option<CheckpointLocation<'a>>,
    budget: MemoryBudget,
    observer: &'a dyn Observer,
}

/// The initial contents of a bitset's file.
#[derive(Clone, Copy, PartialEq, Eq)]
enum FileContents {
    /// Zeros.
    Empty,
    /// The bits that an earlier process wrote.
    Saved,
}

impl<'a> SearchState<'a> {
    /// Returns the state of a search of `space` with `layout`, in files at `location` if that is given,
    /// and otherwise in memory from `budget`.
    ///
    /// The state is that of `record` if there is one, including its depth planes if `stores_depths`.
    ///
    /// # Errors
    ///
    /// The files do not match `record`, the memory or disk is exhausted, or `observer` cancels the run.
    pub fn open(
        space: &Space,
        layout: BitsetLayout,
        stores_depths: bool,
        location: Option<CheckpointLocation<'a>>,
        record: Option<LevelRecord>,
        budget: &MemoryBudget,
        observer: &'a dyn Observer,
    ) -> Result<Self, Error> {
        let (rows, statistics, saved_checksums) = record
            .map(|record| (record.rows, record.statistics, record.bitset_checksums))
            .unwrap_or_default();
        let mut state = Self {
            visited_sets: Vec::new(),
            depth_planes: Vec::new(),
            rows,
            statistics,
            layout,
            location,
            budget: budget.clone(),
            observer,
        };
        let level_count = state.rows.len();
        let ring_len = space.max_move_cost() as usize + 1;
        for age in 0..ring_len {
            let name = format_visited_set_name((level_count + ring_len - 1 - age) % ring_len);
            let contents = match age < level_count.min(ring_len - 1) {
                true => FileContents::Saved,
                false => FileContents::Empty,
            };
            state.visited_sets.push(state.open_bitset(&name, contents)?);
        }
        let directory = state.location.as_ref().map(|location| location.directory);
        if let Some((directory, last_row)) = directory.zip(state.rows.last()) {
            if stores_depths {
                state.open_depth_planes(
                    count_depth_planes(space, last_row.depth),
                    FileContents::Saved,
                )?;
            }
            state.discard_unfinished_level()?;
            if state.list_checksums() != saved_checksums {
                return Err(directory.checkpoint_error(CheckpointDefect::Corrupt));
            }
        }
        Ok(state)
    }

    /// Whether the bitsets are in a run directory, so that their checksums must be maintained.
    pub fn saves_checkpoints(&self) -> bool {
        self.location.is_some()
    }

    /// Writes `depth` to the depth planes, for the positions of `space` that the latest level added.
    ///
    /// # Errors
    ///
    /// There is no memory or disk for a further plane, or the run is cancelled.
    pub fn record_depth(&mut self, space: &Space, depth: u32) -> Result<(), Error> {
        self.open_depth_planes(count_depth_planes(space, depth), FileContents::Empty)?;
        let layout = self.layout;
        let latest = &self.visited_sets[0];
        let previous = &self.visited_sets[1];
        let add_new_bits = |row_index: usize, row: &mut [u64]| {
            latest.dirty_rows[row_index].then(|| {
                let old_checksum = compute_row_checksum(row_index, row);
                let new_words = latest.iter_new_words(previous, layout.locate_row(row_index));
                for (word, new_word) in row.iter_mut().zip(new_words) {
                    *word |= new_word;
                }
                old_checksum ^ compute_row_checksum(row_index, row)
            })
        };
        for (plane_index, plane) in self.depth_planes.iter_mut().enumerate() {
            if depth >> plane_index & 1 == 1 {
                plane.checksum ^=
                    plane.update_rows(&[latest, previous], layout, self.observer, add_new_bits)?;
            }
        }
        Ok(())
    }

    /// Makes the latest level the checkpoint, if there is a run directory.
    ///
    /// # Errors
    ///
    /// A write fails, or the run is cancelled.
    pub fn save_checkpoint(&mut self) -> Result<(), Error> {
        let checksums = self.list_checksums();
        let Some(location) = &mut self.location else {
            return Ok(());
        };
        for bitset in self.visited_sets[..1].iter().chain(&self.depth_planes) {
            bitset.words.flush(self.observer)?;
        }
        location.save_record(&self.rows, &self.statistics, checksums)
    }

    /// Evicts the pages of every bitset, if the search is out of core.
    pub fn evict_pages(&self) {
        if self.layout.is_out_of_core() {
            for bitset in self.visited_sets.iter().chain(&self.depth_planes) {
                bitset.words.evict_all();
            }
        }
    }

    /// Adds depth planes with the initial `contents` until there are `plane_count`.
    fn open_depth_planes(
        &mut self,
        plane_count: usize,
        contents: FileContents,
    ) -> Result<(), Error> {
        for plane_index in self.depth_planes.len()..plane_count {
            let plane = self.open_bitset(&format_depth_plane_name(plane_index), contents)?;
            self.depth_planes.push(plane);
        }
        Ok(())
    }

    /// Removes the bits of an interrupted level, and recomputes the dirty rows and checksums.
    fn discard_unfinished_level(&mut self) -> Result<(), Error> {
        let (unfinished, finished) = self
            .visited_sets
            .split_last_mut()
            .expect("the ring is not empty");
        for set in &mut *finished {
            set.rebuild_summary(None, self.layout, self.observer)?;
        }
        for plane in &mut self.depth_planes {
            plane.rebuild_summary(Some(&finished[0]), self.layout, self.observer)?;
        }
        unfinished.copy_dirty_rows(&finished[0], self.layout, self.observer)
    }

    /// Returns the checksums in the order of [`LevelRecord::bitset_checksums`].
    fn list_checksums(&self) -> Vec<u64> {
        let finished = &self.visited_sets[..self.visited_sets.len() - 1];
        finished
            .iter()
            .chain(&self.depth_planes)
            .map(|bitset| bitset.checksum)
            .collect()
    }

    /// Returns a bitset in the file `name` with the initial `contents`, or an empty one in memory.
    fn open_bitset(&self, name: &str, contents: FileContents) -> Result<VisitedSet, Error> {
        let word_count = self.layout.row_count * self.layout.words_per_row;
        let words = match &self.location {
            Some(location) => {
                // The bands of an out-of-core search are reserved together.
                let resident_bytes = if self.layout.is_out_of_core() {
                    0
                } else {
                    8 * word_count as u64
                };
                let reservation = self.budget.reserve(resident_bytes)?;
                let path = location.directory.path().join(name);
                let file = File::options()
                    .read(true)
                    .write(true)
                    .create(true)
                    .truncate(contents == FileContents::Empty)
                    .open(&path);
                BackingArray::map_file(file, &path, word_count, reservation, self.observer)?
            }
            None => BackingArray::allocate(word_count, &self.budget, self.observer)?,
        };
        Ok(VisitedSet::new(words, self.layout))
    }
}
