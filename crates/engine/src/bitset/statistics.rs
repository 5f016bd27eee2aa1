//! Extends the statistics of a search by one level.

use std::sync::Mutex;

use bitvec::prelude::*;
use cubecensus_puzzle::Space;
use cubecensus_simd::SimdToken;

use super::layout::BitsetLayout;
use super::move_table::RowMoveTable;
use super::neighbours::NeighbourCounter;
use super::symmetric_bits::SymmetricBits;
use super::visited_set::VisitedSet;
use super::words::test_bit;
use crate::statistics::{LevelNeighbours, NonMaxima, StatisticsAccumulator};

/// The tables from which a search computes statistics.
#[derive(Clone, Copy)]
pub struct StatisticsTables<'a> {
    pub space: &'a Space,
    pub layout: BitsetLayout,
    pub move_table: &'a RowMoveTable,
    pub symmetric_bits: &'a SymmetricBits,
}

impl<'a> StatisticsTables<'a> {
    /// Returns the counter of the level after `visited`, on the back end `simd_token`.
    /// `reached_rows` and `full_rows` mark the rows of `visited` that have any and all positions.
    pub fn create_counter(
        self,
        simd_token: SimdToken,
        visited: &'a VisitedSet,
        reached_rows: &'a BitVec<u64>,
        full_rows: &'a BitVec<u64>,
    ) -> NeighbourCounter<'a> {
        NeighbourCounter {
            layout: self.layout,
            simd_token,
            generator_count: self.space.generators().len(),
            move_table: self.move_table,
            symmetric_bits: self.symmetric_bits,
            visited,
            reached_rows: reached_rows.as_raw_slice(),
            full_rows: full_rows.as_raw_slice(),
            sums: Mutex::new(LevelNeighbours::default()),
        }
    }

    /// Appends to `rows` the row of the positions that `current` has and `previous` lacks. If their
    /// `neighbours` were counted, those also complete the row before.
    pub fn add_row(
        self,
        current: &VisitedSet,
        previous: &VisitedSet,
        neighbours: Option<LevelNeighbours>,
        rows: &mut Vec<StatisticsAccumulator>,
    ) {
        let generator_count = self.space.generators().len();
        let mut row = StatisticsAccumulator::default();
        if let Some(neighbours) = neighbours {
            row = neighbours.new_row;
            match rows.last_mut() {
                Some(previous_row) => {
                    previous_row.derive_maxima(generator_count, neighbours.non_maxima);
                }
                None => self.add_goals(&mut row),
            }
            // These are the maxima if no further row has a position.
            row.derive_maxima(generator_count, NonMaxima::default());
        }
        self.add_stabilisers(current, previous, &mut row);
        rows.push(row);
    }

    /// Adds the goals to `row`. No generator reduces their distance.
    fn add_goals(self, row: &mut StatisticsAccumulator) {
        for goal in self.space.goals() {
            let symmetries = self.space.symmetries().iter();
            let stabiliser =
                symmetries.filter(|symmetry| symmetry.compare_image(goal, goal).is_eq());
            row.add_reducing(1, stabiliser.count(), 0);
        }
    }

    /// Adds to `row` the stabiliser of each symmetric position that `current` has and `previous`
    /// lacks.
    fn add_stabilisers(
        self,
        current: &VisitedSet,
        previous: &VisitedSet,
        row: &mut StatisticsAccumulator,
    ) {
        for (row_index, groups) in self.symmetric_bits.iter_rows() {
            if !current.dirty_rows[row_index] {
                continue;
            }
            let weight = usize::from(self.move_table.row_infos[row_index].orbit_size);
            let words = self.layout.locate_row(row_index);
            let (current, previous) = (&current.words[words.clone()], &previous.words[words]);
            let is_new = |&&index: &&u32| {
                test_bit(current, index as usize) && !test_bit(previous, index as usize)
            };
            for group in groups {
                let new_count = group.bit_indices.iter().filter(is_new).count();
                row.add_stabiliser((weight * new_count) as u128, &group.stabiliser);
            }
        }
    }
}
