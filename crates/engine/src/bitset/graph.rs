//! A space as bits: its index, its edges and its class tables, by rows or by segments.

use cubecensus_puzzle::{Position, Space};
use cubecensus_simd::SimdToken;
use itertools::Itertools;

use super::antisymmetric::AntisymmetricPositions;
use super::bit_index::BitIndex;
use super::checkpoint::LevelRecord;
use super::expansion::Edges;
use super::index::{BitNumbering, PositionIndex};
use super::indexed_space::{IndexSpec, IndexedSpace};
use super::layout::{BitAddress, BitsetLayout};
use super::plan::BitsetPlan;
use super::representatives::RepresentativeMasks;
use super::segments::{SegmentIndex, SegmentMoves, SegmentPlan};
use super::statistics::StatisticsTables;
use super::symmetric_bits::SymmetricBits;
use crate::error::{CheckError, CheckpointDefect, Error};
use crate::observer::Observer;
use crate::run_directory::RunDirectory;
use crate::system::memory_budget::{MemoryBudget, Reservation};

/// Everything that a search reads, other than its bitsets.
pub struct BitGraph<'a> {
    pub layout: BitsetLayout,
    pub edges: Edges,
    pub goal_addresses: Vec<BitAddress>,
    /// Present if symmetry classes are counted.
    pub representatives: Option<RepresentativeMasks>,
    /// Present if classes under inversion are counted.
    pub antisymmetric: Option<AntisymmetricPositions>,
    /// Present if statistics are computed.
    symmetric_bits: Option<SymmetricBits>,
    /// Present if there are rows, and depths are stored.
    row_index: Option<PositionIndex<'a>>,
    /// The memory of the tables, the scratch buffers and any resident bands.
    _reservation: Reservation,
}

/// The inputs from which a graph is built.
pub struct GraphBuilder<'a, 'b> {
    pub space: &'a Space,
    pub plan: &'b BitsetPlan,
    pub simd_token: SimdToken,
    pub directory: Option<&'b RunDirectory>,
    pub budget: &'b MemoryBudget,
    pub observer: &'b dyn Observer,
}

impl BitGraph<'_> {
    /// Returns the tables for the statistics of `space`, if those are computed.
    pub fn get_statistics_tables<'t>(&'t self, space: &'t Space) -> Option<StatisticsTables<'t>> {
        let Edges::Rows(move_table) = &self.edges else {
            return None;
        };
        Some(StatisticsTables {
            space,
            layout: self.layout,
            move_table,
            symmetric_bits: self.symmetric_bits.as_ref()?,
        })
    }

    /// Returns the index, unless it was dropped because no depths are stored.
    pub fn index(&self) -> Option<&dyn BitIndex> {
        match &self.edges {
            Edges::Rows(_) => Some(self.row_index.as_ref()?),
            Edges::Segments(moves) => Some(&moves.index),
        }
    }
}

impl<'a> GraphBuilder<'a, '_> {
    /// Builds the graph with the index of `record`, or else of the plan. If there is a directory, it also
    /// returns a record without rows that describes the index.
    ///
    /// # Errors
    ///
    /// `record` describes no index, the memory or disk is exhausted, or the run is cancelled.
    pub fn build(
        &self,
        record: Option<&LevelRecord>,
    ) -> Result<(BitGraph<'a>, Option<LevelRecord>), Error> {
        let (space, plan) = (self.space, self.plan);
        let Some((directory, record)) = self.directory.zip(record) else {
            return match &plan.segments {
                Some(segments) => self.build_segments(segments.clone()),
                None => self.build_rows(&IndexSpec {
                    partition: plan.coordinate.partition.clone(),
                    numbering: match plan.options.has_slot_order {
                        true => BitNumbering::SlotOrder,
                        false => BitNumbering::Lexicographic,
                    },
                    stage_trial_count: plan.stage_trial_count,
                }),
            };
        };
        let create_error = || directory.checkpoint_error(CheckpointDefect::OtherNumbering);
        match record.slot_split.clone() {
            Some(split) => {
                self.build_segments(SegmentPlan::new(space, split).ok_or_else(create_error)?)
            }
            None => self.build_rows(
                &record
                    .restore_index_spec(space, plan)
                    .ok_or_else(create_error)?,
            ),
        }
    }

    /// Implements [`Self::build`] for the rows of `spec`.
    fn build_rows(&self, spec: &IndexSpec) -> Result<(BitGraph<'a>, Option<LevelRecord>), Error> {
        let &Self {
            space,
            plan,
            simd_token,
            directory,
            budget,
            observer,
        } = self;
        let options = plan.options;
        let IndexedSpace {
            index,
            layout,
            move_table,
            band_bytes,
            mut scratch_reservation,
        } = IndexedSpace::build(space, plan, spec, simd_token, directory, budget, observer)?;
        let record = directory.map(|_| LevelRecord::for_rows(spec, index.compute_checksum()));
        let goal_colours = space
            .goals()
            .iter()
            .flat_map(Position::colours)
            .copied()
            .collect_vec();
        let goal_addresses = index.locate_positions(&goal_colours, space.goals().len())?;
        let representatives = options
            .counts_classes
            .then(|| RepresentativeMasks::new(space, &index, layout, budget, observer))
            .transpose()?;
        let antisymmetric = (options.counts_classes && space.has_inversion())
            .then(|| AntisymmetricPositions::new(space, &plan.chain, &index, budget, observer))
            .transpose()?;
        let symmetric_bits = (options.statistics.needs_positions())
            .then(|| SymmetricBits::new(space, &index, budget, observer))
            .transpose()?;
        // Dropping the index frees its memory for the bitsets.
        let row_index = options.stores_depths.then_some(index);
        scratch_reservation.grow(band_bytes)?;
        let graph = BitGraph {
            layout,
            edges: Edges::Rows(Box::new(move_table)),
            goal_addresses,
            representatives,
            antisymmetric,
            symmetric_bits,
            row_index,
            _reservation: scratch_reservation,
        };
        Ok((graph, record))
    }

    /// Implements [`Self::build`] for `segments`.
    fn build_segments(
        &self,
        segments: SegmentPlan,
    ) -> Result<(BitGraph<'a>, Option<LevelRecord>), Error> {
        let &Self {
            space,
            plan,
            budget,
            observer,
            ..
        } = self;
        let resident_bytes = segments
            .dimensions
            .count_resident_bytes(plan.options.thread_count);
        let reservation = budget.reserve(resident_bytes as u64)?;
        let index = SegmentIndex::new(space, segments.split.clone(), observer)?;
        let record = self.directory.map(|_| LevelRecord {
            index_checksum: index.compute_checksum(),
            slot_split: Some(segments.split),
            ..LevelRecord::default()
        });
        // A symmetric segment holds all the images of its goals, because the goals are closed.
        let goal_addresses: Option<_> = space
            .goals()
            .iter()
            .map(|goal| index.locate_position(goal))
            .collect();
        let (row_count, words_per_row) = index.shape();
        let graph = BitGraph {
            layout: BitsetLayout::new(row_count, words_per_row, 1, None),
            goal_addresses: goal_addresses.ok_or(CheckError::MissingFromIndex)?,
            representatives: (plan.options.counts_classes)
                .then(|| RepresentativeMasks::from_segments(&index, budget))
                .transpose()?,
            antisymmetric: None,
            symmetric_bits: None,
            row_index: None,
            edges: Edges::Segments(Box::new(SegmentMoves::new(space, index, observer)?)),
            _reservation: reservation,
        };
        Ok((graph, record))
    }
}
