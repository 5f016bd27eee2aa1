//! The exact distribution of a random walk, by power iteration on an array with one probability for
//! each symmetry class.

use cubecensus_engine::internal::symmetry::sym_coordinate::{ClassIndex, SymCoordinateTable};
use cubecensus_engine::internal::system::mmap::MmapArray;
use cubecensus_puzzle::Space;
use itertools::izip;
use rayon::prelude::*;

use super::validation::check_walk_parameters;
use crate::error::Error;
use crate::graph::build_position_classes;
use crate::means::Means;

/// Sums are taken over blocks of this many classes, so that rounding is independent of the threads.
const CLASSES_PER_BLOCK: usize = 4096;

/// An iterator over the total variation distance of a random walk after 0, 1, 2... steps.
pub struct RandomWalk {
    classes: SymCoordinateTable,
    /// For each generator, the move index of its inverse.
    inverse_moves: Vec<usize>,
    laziness: f64,
    /// The number of positions, with every rotation of the frame counted.
    position_count: f64,
    /// For a position of each class, `probability * position_count - 1`. Subtracting the uniform
    /// distribution preserves the significant digits of a small distance.
    deviations: MmapArray<f64>,
    next_deviations: MmapArray<f64>,
    /// The mean of `deviations`. It is rounding error, which each step subtracts.
    mean_deviation: f64,
    has_started: bool,
}

/// The sums of deviations, and of their absolute values, over some positions.
#[derive(Clone, Copy, Default)]
struct DeviationSums {
    signed: f64,
    absolute: f64,
}

impl DeviationSums {
    /// Returns the component-wise sum with `other`.
    fn add_sums(self, other: Self) -> Self {
        Self {
            signed: self.signed + other.signed,
            absolute: self.absolute + other.absolute,
        }
    }
}

impl RandomWalk {
    /// The maximum size of a space, slightly above the 88,179,840 positions of the corners.
    pub const MAX_POSITION_COUNT: u64 = 100_000_000;

    /// Returns whether the size of `space` is unknown or at most [`Self::MAX_POSITION_COUNT`].
    pub fn is_supported(space: &Space) -> bool {
        let size = space.size();
        size.is_none_or(|size| *size <= Self::MAX_POSITION_COUNT.into())
    }

    /// Starts a walk on `space` that makes no move with probability `laziness` at each step.
    ///
    /// # Errors
    /// The walk is not defined, or its tables exceed the memory of `means`.
    pub fn new(space: &Space, laziness: f64, means: Means) -> Result<Self, Error> {
        check_walk_parameters(space, laziness)?;
        let expected_position_count = space.size().map_or(0.0, |_| f64::INFINITY);
        let classes = build_position_classes(space, u32::MAX, expected_position_count, means)?;
        let class_count = classes.class_count();
        let required_bytes = classes.memory_bytes() + 2 * size_of::<f64>() * class_count;
        means.check_memory("the walk", required_bytes as f64)?;

        let count_positions_within = |depth| {
            let class_indices = 0..classes.class_count_within(depth);
            let orbit_sizes = class_indices.map(|class| classes.orbit_size(class) as f64);
            orbit_sizes.sum::<f64>()
        };
        let position_count = count_positions_within(u32::MAX);
        let goal_class_count = classes.class_count_within(0) as usize;
        let mut deviations = MmapArray::zeroed(class_count)?;
        deviations.fill(-1.0);
        deviations[..goal_class_count].fill(position_count / count_positions_within(0) - 1.0);
        let inverse_moves = (0..space.generators().len())
            .map(|generator_index| classes.symmetry_tables().inverse_move(generator_index))
            .collect();
        Ok(Self {
            classes,
            inverse_moves,
            laziness,
            position_count,
            deviations,
            next_deviations: MmapArray::zeroed(class_count)?,
            mean_deviation: 0.0,
            has_started: false,
        })
    }

    /// Multiplies `deviations` by the transition matrix.
    fn apply_step(&mut self) {
        let move_probability = (1.0 - self.laziness) / self.inverse_moves.len() as f64;
        let deviations = &*self.deviations;
        let blocks = self.next_deviations.par_chunks_mut(CLASSES_PER_BLOCK);
        blocks.enumerate().for_each(|(block_index, block)| {
            let first_class = block_index * CLASSES_PER_BLOCK;
            let rows = self.classes.iter_move_targets(first_class as ClassIndex);
            for (next, find_target, current) in izip!(block, rows, &deviations[first_class..]) {
                let read_predecessor = |&inverse: &usize| deviations[find_target(inverse) as usize];
                let predecessor_sum: f64 = self.inverse_moves.iter().map(read_predecessor).sum();
                *next = move_probability * predecessor_sum + self.laziness * current
                    - self.mean_deviation;
            }
        });
        std::mem::swap(&mut self.deviations, &mut self.next_deviations);
    }

    /// Sums `deviations` over all positions.
    fn sum_deviations(&self) -> DeviationSums {
        let sum_block = |(block_index, block): (usize, &[f64])| {
            let first_class = (block_index * CLASSES_PER_BLOCK) as ClassIndex;
            let class_sums = block.iter().zip(first_class..).map(|(deviation, class)| {
                let signed = deviation * self.classes.orbit_size(class) as f64;
                let absolute = signed.abs();
                DeviationSums { signed, absolute }
            });
            class_sums.fold(DeviationSums::default(), DeviationSums::add_sums)
        };
        let blocks = self.deviations.par_chunks(CLASSES_PER_BLOCK).enumerate();
        let block_sums: Vec<_> = blocks.map(sum_block).collect();
        (block_sums.into_iter()).fold(DeviationSums::default(), DeviationSums::add_sums)
    }
}

impl Iterator for RandomWalk {
    type Item = f64;

    fn next(&mut self) -> Option<f64> {
        if std::mem::replace(&mut self.has_started, true) {
            self.apply_step();
        }
        let sums = self.sum_deviations();
        self.mean_deviation = sums.signed / self.position_count;
        Some(sums.absolute / self.position_count / 2.0)
    }
}
