//! Estimates the relative sizes of cosets by dynamic programming: the number of walks in the
//! sym-coordinate graph that end in each class.
//!
//! Shards are assigned by these estimates, so they must be identical on every machine. They use only
//! operations that IEEE 754 rounds exactly, in a fixed order.

use rayon::prelude::*;

use super::engine::CosetEngine;
use crate::error::Error;
use crate::frontier::FrontierTable;
use crate::symmetry::sym_coordinate::ClassIndex;
use crate::system::memory_budget::Reservation;

/// The fraction of the mean that is added to each estimate, since even an empty coset takes time.
const MIN_RELATIVE_SIZE: f64 = 0.02;

/// The numbers of walks from the goals to each class. They need no level of the frontier table.
#[derive(Default)]
pub struct CosetSizeEstimator {
    /// For each of the last `max_move_cost` costs, descending, the scaled walk count of each class.
    walk_counts: Vec<Vec<f64>>,
    next_cost: u32,
    /// Covers `walk_counts`, the next vector of counts, and the last result.
    reservation: Option<Reservation>,
}

impl CosetSizeEstimator {
    /// Returns the classes of `engine` that are counted at `depth`, each with the estimated number
    /// of keys in its coset relative to the mean.
    ///
    /// Runs on the current thread pool. `depth` must not decrease between calls. Fails if the
    /// walk counts exceed the memory budget of `engine`.
    pub fn estimate_sizes(
        &mut self,
        engine: &CosetEngine<'_>,
        depth: u32,
    ) -> Result<Vec<(ClassIndex, f64)>, Error> {
        // Walks backtrack, so they must be half as long again to spread as far as shortest words.
        let walk_cost = depth.saturating_add((depth + 2) / 4 * 2);
        self.reserve_memory(engine.table(), walk_cost)?;
        while self.next_cost <= walk_cost {
            self.extend_walks(engine.table());
        }
        let estimate_key_count = |class| {
            self.walk_counts[0][class as usize] / engine.reduction_group(class).len() as f64
        };
        let mut sizes: Vec<_> = engine
            .table()
            .classes_at_depth(depth)
            .flatten()
            .filter(|&class| engine.weight(class) > 0)
            .map(|class| (class, estimate_key_count(class)))
            .collect();
        let mean = sizes.iter().map(|&(_, size)| size).sum::<f64>() / sizes.len() as f64;
        for (_, size) in &mut sizes {
            *size = *size / mean.max(f64::MIN_POSITIVE) + MIN_RELATIVE_SIZE;
        }
        Ok(sizes)
    }

    /// Reserves, from the budget of `table`, the memory for counting walks up to `walk_cost`.
    fn reserve_memory(&mut self, table: &FrontierTable<'_>, walk_cost: u32) -> Result<(), Error> {
        let class_count = table.sym_coordinates().class_count_within(walk_cost);
        let vector_count = table.space().max_move_cost().min(walk_cost) as usize + 1;
        let bytes_per_class = vector_count * size_of::<f64>() + size_of::<(ClassIndex, f64)>();
        self.reservation
            .get_or_insert_with(|| table.memory_budget().reserve_nothing())
            .resize(u64::from(class_count) * bytes_per_class as u64)
    }

    /// Counts the walks of cost `next_cost` to each class of `table`, and increments `next_cost`.
    fn extend_walks(&mut self, table: &FrontierTable<'_>) {
        let sym_coordinates = table.sym_coordinates();
        let generators = table.space().generators();
        let count_walks = |class: ClassIndex| {
            if self.next_cost == 0 {
                return 1.0;
            }
            let count_walks_ending_in = |generator_index: usize| {
                let earlier_counts = self
                    .walk_counts
                    .get(generators[generator_index].cost as usize - 1)?;
                let inverse_move = table.symmetry_tables().inverse_move(generator_index);
                earlier_counts.get(sym_coordinates.edge(class, inverse_move).class as usize)
            };
            // The division prevents overflow for long walks.
            (0..generators.len())
                .filter_map(count_walks_ending_in)
                .sum::<f64>()
                / generators.len() as f64
        };
        let classes = 0..sym_coordinates.class_count_within(self.next_cost);
        let walk_counts = classes.into_par_iter().map(count_walks).collect();
        self.walk_counts.insert(0, walk_counts);
        self.walk_counts
            .truncate(table.space().max_move_cost() as usize);
        self.next_cost += 1;
    }
}

/// Sorts `sizes` by descending size, and equal sizes by ascending class.
pub fn sort_largest_first(sizes: &mut [(ClassIndex, f64)]) {
    sizes.par_sort_unstable_by(|(left_class, left_size), (right_class, right_size)| {
        right_size
            .total_cmp(left_size)
            .then(left_class.cmp(right_class))
    });
}
