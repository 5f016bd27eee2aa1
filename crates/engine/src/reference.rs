//! The test oracle: Dijkstra's algorithm with a bucket queue, over a hash map of every position.
//!
//! Its counts share only the puzzle model with the other engines.

use std::collections::{BTreeMap, HashMap};

use cubecensus_puzzle::{Permutation, Position, Space};

use crate::antipodes::{AntipodeCollector, Antipodes};
use crate::error::Error;
use crate::observer::Observer;
use crate::row::Row;

/// The bytes of a stored position besides its colours: the allocator's header, and a hash map
/// entry at the moment when the map doubles and both tables exist.
const ENTRY_OVERHEAD_BYTES: usize = 140;

/// A search that counts one depth at a time.
pub struct ReferenceSearch<'a> {
    space: &'a Space,
    /// The shortest path found so far to each position.
    visited: HashMap<Position, PathEnd>,
    /// Positions that are not counted yet, by the cost of a path to them.
    queue: BTreeMap<u64, Vec<Position>>,
    /// The positions of the last non-empty level.
    frontier: Vec<Position>,
    frontier_depth: u32,
    /// The number of entries in `visited`, `queue` and `frontier` together.
    entry_count: usize,
    max_entry_count: usize,
}

/// The cost and last generator of a path from a goal.
#[derive(Clone, Copy)]
struct PathEnd {
    cost: u64,
    generator_index: Option<u32>,
}

impl<'a> ReferenceSearch<'a> {
    /// Returns the bytes that a position of `space` takes while it is both visited and queued.
    pub fn bytes_per_position(space: &Space) -> usize {
        2 * count_entry_bytes(space)
    }

    /// Returns a search of `space` that stays within `memory_limit_bytes`.
    pub fn new(space: &'a Space, memory_limit_bytes: u64) -> Self {
        let goals = space.goals();
        let empty_path = PathEnd {
            cost: 0,
            generator_index: None,
        };
        Self {
            space,
            visited: goals
                .iter()
                .map(|goal| (goal.clone(), empty_path))
                .collect(),
            queue: [(0, goals.to_vec())].into(),
            frontier: Vec::new(),
            frontier_depth: 0,
            entry_count: 2 * goals.len(),
            max_entry_count: memory_limit_bytes as usize / count_entry_bytes(space),
        }
    }

    /// Returns the row of `depth`, with symmetry classes if `counts_classes` is true.
    ///
    /// `depth` must be 0 in the first call, and increase by 1 in each later call.
    ///
    /// # Errors
    ///
    /// `observer` cancels the search, or the memory limit is reached.
    pub fn count_row(
        &mut self,
        depth: u32,
        counts_classes: bool,
        observer: &dyn Observer,
    ) -> Result<Row, Error> {
        if self.frontier_depth + 1 == depth {
            self.expand_frontier(observer)?;
        }
        let mut level = self.queue.remove(&depth.into()).unwrap_or_default();
        self.entry_count -= level.len();
        level.retain(|position| self.visited[position].cost == u64::from(depth));

        // Each class is counted at its lexicographically smallest position.
        let mut class_count = 0;
        let mut class_count_with_inversion = 0;
        for position in level.iter().filter(|_| counts_classes) {
            observer.check_cancelled()?;
            if !self.has_image_below(position, position) {
                class_count += 1;
                let inverse = self.invert_position(position);
                if inverse.is_some_and(|inverse| !self.has_image_below(&inverse, position)) {
                    class_count_with_inversion += 1;
                }
            }
        }
        let row = Row {
            depth,
            positions: (level.len() / self.space.rotation_group().len()) as u128,
            classes_sym: counts_classes.then_some(class_count),
            classes_sym_inv: (counts_classes && self.space.has_inversion())
                .then_some(class_count_with_inversion),
        };
        if !level.is_empty() {
            self.entry_count = self.entry_count + level.len() - self.frontier.len();
            self.frontier = level;
            self.frontier_depth = depth;
        }
        Ok(row)
    }

    /// Returns up to `max_count` positions of the last non-empty row.
    ///
    /// # Errors
    ///
    /// `observer` cancels the search, or a word fails its replay.
    pub fn find_antipodes(
        &self,
        max_count: usize,
        observer: &dyn Observer,
    ) -> Result<Antipodes, Error> {
        let mut collector =
            AntipodeCollector::new(self.space, self.frontier_depth, max_count).with_sink(observer);
        for position in &self.frontier {
            if collector.is_full() {
                break;
            }
            observer.check_cancelled()?;
            collector.push(position, &self.find_shortest_word(position))?;
        }
        Ok(collector.finish())
    }

    /// Follows the stored generators from `end`, a counted position, back to a goal.
    fn find_shortest_word(&self, end: &Position) -> Vec<usize> {
        let mut position = end.clone();
        let mut word = Vec::new();
        while let Some(generator_index) = self.visited[&position].generator_index {
            let generator = &self.space.generators()[generator_index as usize];
            position = position.apply_permutation(&generator.permutation.inverse());
            word.push(generator_index as usize);
        }
        word.reverse();
        word
    }

    /// Queues each legal successor of the frontier to which no path of equal or lower cost is known.
    fn expand_frontier(&mut self, observer: &dyn Observer) -> Result<(), Error> {
        for position in &self.frontier {
            observer.check_cancelled()?;
            for (generator, generator_index) in self.space.generators().iter().zip(0..) {
                let successor = position.apply_permutation(&generator.permutation);
                let cost = u64::from(self.frontier_depth) + u64::from(generator.cost);
                let known_cost = self.visited.get(&successor).map(|path| path.cost);
                if known_cost.is_some_and(|known| known <= cost) || !self.space.is_legal(&successor)
                {
                    continue;
                }
                self.entry_count += 1 + usize::from(known_cost.is_none());
                if self.entry_count > self.max_entry_count {
                    return Err(Error::out_of_memory());
                }
                let path = PathEnd {
                    cost,
                    generator_index: Some(generator_index),
                };
                self.visited.insert(successor.clone(), path);
                self.queue.entry(cost).or_default().push(successor);
            }
        }
        Ok(())
    }

    /// Whether some symmetric image of `position` is lexicographically smaller than `bound`.
    fn has_image_below(&self, position: &Position, bound: &Position) -> bool {
        let mut symmetries = self.space.symmetries().iter();
        symmetries.any(|symmetry| symmetry.map_position(position) < *bound)
    }

    /// Returns the inverse of `position`, or `None` if the space has no inversion.
    fn invert_position(&self, position: &Position) -> Option<Position> {
        if !self.space.has_inversion() {
            return None;
        }
        let permutation = Permutation::from_sources(position.colours().to_vec())?;
        Some(self.space.goals()[0].apply_permutation(&permutation.inverse()))
    }
}

/// Returns an upper bound on the bytes of one stored copy of a position of `space`.
fn count_entry_bytes(space: &Space) -> usize {
    size_of_val(space.goals()[0].colours()) + ENTRY_OVERHEAD_BYTES
}

#[cfg(test)]
mod tests {
    use cubecensus_puzzle::Metric;

    use super::*;
    use crate::observer::NullObserver;

    #[test]
    fn search_stops_at_the_first_level_that_exceeds_the_memory_limit() {
        let space = Space::cube(Metric::Qtm);
        let limit_bytes = 200 * ReferenceSearch::bytes_per_position(&space) as u64;
        let mut search = ReferenceSearch::new(&space, limit_bytes);
        let mut count_row = |depth| search.count_row(depth, false, &NullObserver);
        assert_eq!(
            [0, 1, 2].map(|depth| count_row(depth).unwrap().positions),
            [1, 12, 114]
        );
        assert!(count_row(3).unwrap_err().is_out_of_memory());
    }
}
