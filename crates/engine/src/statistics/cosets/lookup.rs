//! Tests single positions beyond the table for being local maxima, by a meet-in-the-middle search
//! from each neighbour. For a few positions that is faster than reading a whole adjacent coset.

use cubecensus_puzzle::Position;

use crate::frontier::{FilteredTable, FrontierTable};
use crate::move_pruning::MovePairTable;
use crate::system::memory_budget::Reservation;

/// The time of a search apart from its suffixes, as a multiple of the time to read one key of a
/// coset.
const SEARCH_COST: f64 = 500.0;
/// The same for each suffix, with a filter of at most `MAX_CACHED_FILTER_BYTES` and with a larger one.
const CACHED_SUFFIX_COST: f64 = 3.0;
const UNCACHED_SUFFIX_COST: f64 = 12.0;
const MAX_CACHED_FILTER_BYTES: usize = 16 << 20;
/// A search with more suffixes is not made, since it holds all of them in memory.
const MAX_SUFFIX_COUNT: f64 = 3e4;
/// The filter takes at most one part in this many of the free memory, which the cosets need.
const FILTER_MEMORY_DIVISOR: usize = 8;

/// A frontier table of an undirected graph, behind a Bloom filter.
pub(super) struct NeighbourLookup<'t> {
    table: &'t FrontierTable<'t>,
    entries: FilteredTable<'t, &'t FrontierTable<'t>>,
    pairs: MovePairTable<'t>,
    /// Tests lower these costs to reach the search in small spaces.
    search_cost: f64,
    suffix_cost: f64,
    _reservation: Reservation,
}

impl<'t> NeighbourLookup<'t> {
    /// Builds the filter of `table` on the current pool, if it has a level beyond the goals and
    /// enough free memory.
    pub fn new(table: &'t FrontierTable<'t>) -> Option<Self> {
        let entry_count = (0..table.level_count()).map(|d| table.entry_count(d)).sum();
        let filter_bytes = FilteredTable::count_filter_bytes(entry_count);
        if table.level_count() < 2 || filter_bytes > table.free_bytes() / FILTER_MEMORY_DIVISOR {
            return None;
        }
        Some(Self {
            table,
            _reservation: table.memory_budget().reserve(filter_bytes as u64).ok()?,
            entries: FilteredTable::from_table(table, entry_count).ok()?,
            pairs: MovePairTable::new(table.space()),
            search_cost: SEARCH_COST,
            suffix_cost: match filter_bytes <= MAX_CACHED_FILTER_BYTES {
                true => CACHED_SUFFIX_COST,
                false => UNCACHED_SUFFIX_COST,
            },
        })
    }

    /// Returns the expected time to test one position at `depth`, as a number of keys that could be
    /// read instead.
    pub fn estimate_cost(&self, depth: u32) -> f64 {
        let suffix_length = self.find_max_neighbour_depth(depth) - self.entries.max_depth();
        let suffix_count =
            (self.table.space().generators().len() as f64).powf(suffix_length.into());
        match suffix_count <= MAX_SUFFIX_COUNT {
            true => self.search_cost + self.suffix_cost * suffix_count,
            false => f64::INFINITY,
        }
    }

    /// Returns whether `position` is a local maximum at `depth`, which must be beyond the table and
    /// at most its distance. Tests all `generator_indices`, in order.
    pub fn is_local_maximum<'g>(
        &self,
        position: &Position,
        depth: u32,
        mut generator_indices: impl Iterator<Item = &'g usize> + Clone,
    ) -> bool {
        let generators = self.table.space().generators();
        // A neighbour has at least `depth - 1` moves, so its shortest word contains such a suffix.
        let leads_within = |generator_index: usize, max_depth: u32| {
            let neighbour = position.apply_permutation(&generators[generator_index].permutation);
            (self.entries).has_suffix(
                &neighbour,
                max_depth - self.entries.max_depth(),
                &self.pairs,
            )
        };
        let max_depth = self.find_max_neighbour_depth(depth);
        (generator_indices.clone()).all(|&index| leads_within(index, max_depth))
            && generator_indices.any(|&index| leads_within(index, depth - 1))
    }

    /// Returns the largest depth of a neighbour of a local maximum at `depth`.
    fn find_max_neighbour_depth(&self, depth: u32) -> u32 {
        depth + 1 - self.table.depth_step()
    }
}

#[cfg(test)]
mod tests {
    use cubecensus_puzzle::{Metric, Puzzle, SpaceOptions};
    use itertools::iproduct;

    use super::*;
    use crate::executor::Executor;
    use crate::observer::NullObserver;
    use crate::plan::Plan;
    use crate::request::{Depth, Engine, Request};
    use crate::statistics::StatisticsAccumulator;
    use crate::statistics::cosets::worker::{MoveRelations, Worker};

    #[test]
    fn lookups_find_the_maxima_that_intersections_do() {
        let cases = [
            (Metric::Ftm, "R L',U D',F B'", "edges:place", 4),
            (Metric::Qtm, "R L',U D',F B'", "corners", 6),
            (Metric::Ftm, "U2,R2,F2", "corners", 10),
            (Metric::Qtm, "U2,R2,F2", "edges:place", 9),
        ];
        for ((metric, moves, cosets, depth), suffix_length) in iproduct!(cases, 1..=3) {
            let options = SpaceOptions {
                metric,
                moves: Some(moves.into()),
                ..SpaceOptions::default()
            };
            let space = Puzzle::cube(3).unwrap().space(&options).unwrap();
            let request = Request {
                depth: Depth::To(depth),
                engine: Some(Engine::Cosets),
                table_depth: Some(depth - suffix_length),
                cosets: Some(cosets.into()),
                statistics: "maxima".parse().unwrap(),
                ..Request::default()
            };
            let plan = Plan::new(&space, &request).unwrap();
            let executor = Executor::new(&plan, &space).unwrap();
            let engine = executor.build_coset_engine(&NullObserver).unwrap();
            let relations = MoveRelations::new(engine.table());
            let mut lookup = NeighbourLookup::new(engine.table()).unwrap();
            (lookup.search_cost, lookup.suffix_cost) = (0.0, 0.0);
            let [actual, expected] = [Some(&lookup), None].map(|lookup| {
                let mut worker = Worker::new(&engine, &relations, depth, 1 << 20, &NullObserver);
                worker.lookup = lookup;
                for class in 0..engine.table().sym_coordinates().class_count_within(depth) {
                    worker.add_class(class, request.statistics).unwrap();
                }
                worker
                    .rows
                    .iter()
                    .map(|row| format!("{row:?}"))
                    .collect::<Vec<_>>()
            });
            assert_eq!(actual, expected, "{moves}, {suffix_length}");
            let empty_row = format!("{:?}", StatisticsAccumulator::default());
            assert_ne!(actual[depth as usize], empty_row, "{moves}");
        }
    }
}
