//! The level loop of the bitset engine's breadth-first search.

use bitvec::prelude::*;
use cubecensus_puzzle::{Position, Space};
use cubecensus_simd::SimdToken;

use super::checkpoint::{CheckpointLocation, LevelRecord};
use super::expansion::{LevelExpansion, LevelTotals, ProgressFn};
use super::graph::{BitGraph, GraphBuilder};
use super::neighbours::NeighbourCounter;
use super::path_finder::PathFinder;
use super::plan::BitsetPlan;
use super::state::SearchState;
use crate::antipodes::Antipodes;
use crate::error::Error;
use crate::observer::Observer;
use crate::row::Row;
use crate::row_collector::RowCollector;
use crate::run_directory::RunDirectory;
use crate::statistics::StatisticsAccumulator;
use crate::system::memory_budget::{MemoryBudget, Reservation};

/// A search of a whole space that counts one depth at a time, on the current thread pool.
pub struct BitsetSearch<'a> {
    space: &'a Space,
    observer: &'a dyn Observer,
    simd_token: SimdToken,
    graph: BitGraph<'a>,
    stores_depths: bool,
    counts_neighbours: bool,
    state: SearchState<'a>,
    /// The rows in which every bit is set, padded to whole blocks.
    full_rows: BitVec<u64>,
    /// If neighbours are counted, the rows in which any bit is set.
    reached_rows: BitVec<u64>,
    _chain_reservation: Reservation,
}

impl<'a> BitsetSearch<'a> {
    /// Returns a shortest word from a goal to `position`, as generator indices. Of all those, it is the
    /// smallest from the last letter back.
    ///
    /// Returns `None` unless the plan requested antipodes and the search has reached `position`.
    pub fn find_shortest_word(&self, position: &Position) -> Option<Vec<usize>> {
        self.create_path_finder()?.find_shortest_word(position)
    }

    /// Indexes `space` for `plan` on the back end `simd_token`, within `budget`.
    ///
    /// If there is a `directory`, the search resumes from its checkpoint, with the checkpoint's index
    /// instead of the plan's, and saves a checkpoint there after each level.
    ///
    /// # Errors
    ///
    /// The checkpoint is corrupt, the memory or disk is exhausted, or `observer` cancels the run.
    pub(crate) fn open(
        space: &'a Space,
        plan: &BitsetPlan,
        simd_token: SimdToken,
        directory: Option<&'a RunDirectory>,
        budget: &MemoryBudget,
        observer: &'a dyn Observer,
    ) -> Result<Self, Error> {
        let options = plan.options;
        let chain_reservation = budget.reserve(plan.chain.memory_bytes() as u64)?;
        let record = directory.map(LevelRecord::load).transpose()?.flatten();
        let builder = GraphBuilder {
            space,
            plan,
            simd_token,
            directory,
            budget,
            observer,
        };
        let (mut graph, empty_record) = builder.build(record.as_ref())?;
        let location = (directory.zip(empty_record))
            .map(|(directory, empty_record)| {
                CheckpointLocation::new(directory, empty_record, record.as_ref())
            })
            .transpose()?;
        let layout = graph.layout;
        let state = SearchState::open(
            space,
            layout,
            options.stores_depths,
            location,
            record,
            budget,
            observer,
        )?;
        if let Some(antisymmetric) = &mut graph.antisymmetric {
            antisymmetric.remove_visited(&state.visited_sets[0], layout);
        }
        Ok(Self {
            space,
            observer,
            simd_token,
            graph,
            stores_depths: options.stores_depths,
            counts_neighbours: options.statistics.needs_neighbours(),
            reached_rows: BitVec::from_vec(vec![0; layout.block_count()]),
            state,
            full_rows: BitVec::from_vec(vec![0; layout.block_count()]),
            _chain_reservation: chain_reservation,
        })
    }

    /// Passes the checkpoint's rows to `collector`, and then counts every further row that it requests.
    ///
    /// # Errors
    ///
    /// The run is cancelled, a checkpoint cannot be written, or `collector` rejects a row.
    pub(crate) fn count_rows(&mut self, collector: &mut RowCollector<'_>) -> Result<(), Error> {
        let observer = self.observer;
        let rotation_count = self.space.rotation_group().len() as f64;
        for &row in &self.state.rows {
            collector.record_row(row)?;
        }
        while let Some(depth) = collector.next_depth() {
            let row = self.count_row(depth, &|fraction, position_count| {
                collector
                    .progress
                    .report_fraction(fraction, position_count / rotation_count);
                observer.check_cancelled()
            })?;
            collector.record_row(row)?;
            // The last level is not saved: antipodes need the set that its record would not cover.
            if collector.next_depth().is_some() {
                self.state.save_checkpoint()?;
            }
        }
        Ok(())
    }

    /// Returns up to `max_count` positions of the last non-empty row, or none unless depths are stored.
    ///
    /// # Errors
    ///
    /// The run is cancelled, or a position has no valid word.
    pub(crate) fn find_antipodes(&self, max_count: usize) -> Result<Antipodes, Error> {
        match self.create_path_finder() {
            Some(finder) => finder.find_antipodes(max_count, self.observer),
            None => Ok(Antipodes::default()),
        }
    }

    /// Returns the sums of the statistics of each row, if those are computed. Unless the table
    /// `is_complete`, the maxima of the last row take one more pass.
    ///
    /// # Errors
    ///
    /// The run is cancelled.
    pub(crate) fn finish_statistics(
        mut self,
        is_complete: bool,
    ) -> Result<Vec<StatisticsAccumulator>, Error> {
        let tables = self.graph.get_statistics_tables(self.space);
        if let Some(tables) = tables.filter(|_| self.counts_neighbours && !is_complete)
            && let Some(last_row) = self.state.statistics.last_mut()
        {
            let visited = &self.state.visited_sets[0];
            self.reached_rows |= &visited.dirty_rows;
            let counter = tables.create_counter(
                self.simd_token,
                visited,
                &self.reached_rows,
                &self.full_rows,
            );
            let non_maxima = counter.count_non_maxima(self.observer)?;
            last_row.derive_maxima(self.space.generators().len(), non_maxima);
        }
        Ok(self.state.statistics)
    }

    /// Counts the row of `depth`, which must be the next, and calls `report_progress` meanwhile.
    fn count_row(&mut self, depth: u32, report_progress: ProgressFn) -> Result<Row, Error> {
        let totals = self.expand_level(depth, report_progress)?;
        let state = &mut self.state;
        let self_inverse_count = (self.graph.antisymmetric.as_mut()).map(|antisymmetric| {
            antisymmetric.remove_visited(&state.visited_sets[0], state.layout)
        });
        if self.stores_depths {
            state.record_depth(self.space, depth)?;
        }
        let row = Row {
            depth,
            positions: totals.position_count / self.space.rotation_group().len() as u128,
            classes_sym: self
                .graph
                .representatives
                .is_some()
                .then_some(totals.class_count),
            classes_sym_inv: self_inverse_count.map(|count| (totals.class_count + count) / 2),
        };
        state.rows.push(row);
        Ok(row)
    }

    /// Writes level `depth` into the oldest visited set, which becomes the latest, and calls
    /// `report_progress` meanwhile.
    fn expand_level(
        &mut self,
        depth: u32,
        report_progress: ProgressFn,
    ) -> Result<LevelTotals, Error> {
        let layout = self.state.layout;
        let maintains_checksum = self.state.saves_checkpoints();
        let (target, earlier_sets) = self
            .state
            .visited_sets
            .split_last_mut()
            .expect("the ring is not empty");
        target.dirty_rows.as_raw_mut_slice().fill(0);
        if depth == 0 {
            for &address in &self.graph.goal_addresses {
                target.insert(address, layout);
            }
        }
        let tables = self.graph.get_statistics_tables(self.space);
        let mut previous_full_rows = BitVec::new();
        if self.counts_neighbours {
            self.reached_rows |= &earlier_sets[0].dirty_rows;
            previous_full_rows.clone_from(&self.full_rows);
        }
        let counter = tables.filter(|_| self.counts_neighbours).map(|tables| {
            let (reached_rows, full_rows) = (&self.reached_rows, &previous_full_rows);
            tables.create_counter(self.simd_token, &earlier_sets[0], reached_rows, full_rows)
        });
        let expansion = LevelExpansion {
            layout,
            simd_token: self.simd_token,
            generators: self.space.generators(),
            edges: &self.graph.edges,
            earlier_sets,
            representatives: self.graph.representatives.as_ref(),
            neighbour_counter: counter.as_ref(),
            maintains_checksum,
            report_progress,
        };
        let totals = expansion.expand_into(target, &mut self.full_rows)?;
        target.checksum = earlier_sets[0].checksum ^ totals.checksum_delta;
        if let Some(tables) = tables {
            let neighbours = counter.map(NeighbourCounter::into_sums);
            tables.add_row(
                target,
                &earlier_sets[0],
                neighbours,
                &mut self.state.statistics,
            );
        }
        self.state.visited_sets.rotate_right(1);
        Ok(totals)
    }

    /// Returns a path finder, if depths are stored.
    fn create_path_finder(&self) -> Option<PathFinder<'_>> {
        Some(PathFinder {
            space: self.space,
            index: self.graph.index().filter(|_| self.stores_depths)?,
            state: &self.state,
        })
    }
}
