//! Reconstructs shortest words by greedy descent through the depth planes, and lists antipodes.

use cubecensus_puzzle::{Generator, Position, Space};

use super::bit_index::BitIndex;
use super::layout::BitAddress;
use super::state::SearchState;
use super::words::iter_ones;
use crate::antipodes::{AntipodeCollector, Antipodes, list_coset_representatives};
use crate::error::{CheckError, Error};
use crate::observer::Observer;
use crate::row::find_max_depth;

/// Queries on a search that stores depths.
pub struct PathFinder<'a> {
    pub space: &'a Space,
    pub index: &'a dyn BitIndex,
    pub state: &'a SearchState<'a>,
}

impl PathFinder<'_> {
    /// Returns up to `max_count` positions of the last non-empty level.
    ///
    /// # Errors
    ///
    /// `observer` cancels the listing, or a position has no valid word.
    pub fn find_antipodes(
        &self,
        max_count: usize,
        observer: &dyn Observer,
    ) -> Result<Antipodes, Error> {
        let SearchState {
            visited_sets,
            rows,
            layout,
            ..
        } = self.state;
        let depth = find_max_depth(rows);
        let age = rows.len() - 1 - depth as usize;
        let level = &visited_sets[age];
        let previous = &visited_sets[age + 1];
        let tables = self.index.symmetry_tables();
        let mut collector =
            AntipodeCollector::new(self.space, depth, max_count).with_sink(observer);
        let mut evicted_at_row = 0;
        for row_index in level.dirty_rows.iter_ones() {
            if row_index >= evicted_at_row + layout.rows_per_task {
                self.state.evict_pages();
                evicted_at_row = row_index;
            }
            let mut symmetries = None;
            for bit_index in iter_ones(level.iter_new_words(previous, layout.locate_row(row_index)))
            {
                if collector.is_full() {
                    return Ok(collector.finish());
                }
                observer.check_cancelled()?;
                let address = BitAddress {
                    row_index: row_index as u32,
                    bit_index: bit_index as u32,
                };
                let stabiliser = self.index.find_stabiliser(address.row_index);
                let symmetries = symmetries
                    .get_or_insert_with(|| list_coset_representatives(tables, stabiliser));
                let position = self.index.decode_position(address);
                let find_word = || {
                    Ok(self
                        .find_shortest_word(&position)
                        .ok_or(CheckError::MissingPath { depth })?)
                };
                collector.push_images(&position, tables, symmetries, find_word)?;
            }
        }
        Ok(collector.finish())
    }

    /// Returns a shortest word from a goal to `end`, or `None` if the search has not reached `end`.
    pub fn find_shortest_word(&self, end: &Position) -> Option<Vec<usize>> {
        let tables = self.index.symmetry_tables();
        let level_count = self.state.rows.len();
        let modulus = 1 << self.state.depth_planes.len();
        // Residues wrap around only if the planes do not hold whole depths.
        let wrap_offset = if level_count > modulus { modulus } else { 0 };
        let mut residue = self.read_depth_residue(end)?;
        let mut position = end.clone();
        let mut word = Vec::new();
        while residue != 0 || !self.space.goals().contains(&position) {
            if word.len() >= level_count {
                return None;
            }
            let try_generator = |(generator_index, generator): (usize, &Generator)| {
                let expected =
                    (residue + wrap_offset).checked_sub(generator.cost as usize)? % modulus;
                let predecessor = position
                    .apply_permutation(&tables.moves()[tables.inverse_move(generator_index)]);
                (self.read_depth_residue(&predecessor)? == expected).then_some((
                    generator_index,
                    expected,
                    predecessor,
                ))
            };
            let mut generators = self.space.generators().iter().enumerate();
            let (generator_index, predecessor_residue, predecessor) =
                generators.find_map(try_generator)?;
            word.push(generator_index);
            residue = predecessor_residue;
            position = predecessor;
        }
        word.reverse();
        Some(word)
    }

    /// Returns the low bits of the depth of `position`, or `None` if the search has not reached it.
    fn read_depth_residue(&self, position: &Position) -> Option<usize> {
        let SearchState {
            visited_sets,
            depth_planes,
            layout,
            ..
        } = self.state;
        let address = self.index.locate_position(position)?;
        let digits = depth_planes
            .iter()
            .rev()
            .map(|plane| plane.contains(address, *layout));
        let residue = digits.fold(0, |high_digits, digit| 2 * high_digits + usize::from(digit));
        let is_visited = visited_sets[0].contains(address, *layout);
        self.state.evict_pages();
        is_visited.then_some(residue)
    }
}
