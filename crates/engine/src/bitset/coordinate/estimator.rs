//! Estimates the index dimensions of a row coordinate by the orbit-stabiliser theorem, with
//! stabiliser orders from random paths in the stabiliser chain.

use std::borrow::Cow;

use cubecensus_puzzle::{Colour, Position, Space, Symmetry};
use itertools::Itertools;

use super::colour_partition::ColourPartition;
use crate::bitset::dimensions::IndexDimensions;
use crate::bitset::random::CounterRng;
use crate::bitset::transversal_chain::TransversalChain;

/// The number of random paths for an estimate that compares candidates.
pub const COARSE_SAMPLE_COUNT: usize = 12;
/// The number of random positions from which the fraction of symmetric states is estimated.
const POSITION_SAMPLE_COUNT: usize = 6;
/// The maximum number of goals whose orbits are estimated one by one.
const MAX_SAMPLED_GOALS: usize = 96;

/// Estimates dimensions for one space.
pub struct DimensionEstimator<'a> {
    space: &'a Space,
    chain: &'a TransversalChain,
    /// The size of the space, counting every rotation.
    position_count: f64,
    /// The number of orbits of positions, if each is as large as that of the first goal.
    orbit_count: f64,
    /// The distinct orbits of the goals; empty if the first goal represents them all.
    goal_orbits: Vec<GoalOrbitEstimate<'a>>,
    position_samples: Vec<Position>,
}

/// The positions that the generators reach from one goal.
struct GoalOrbitEstimate<'a> {
    goal: &'a Position,
    position_count: f64,
}

/// The size of a row coordinate before symmetry reduction.
struct CoordinateSize {
    state_count: f64,
    bits_per_row: f64,
    component_count: f64,
}

impl<'a> DimensionEstimator<'a> {
    /// Returns an estimator for `space` with `chain` that treats every goal like the first.
    pub fn from_first_goal(space: &'a Space, chain: &'a TransversalChain) -> Self {
        let goal = &space.goals()[0];
        let mut rng = CounterRng::default();
        let position_count = space.size_with_rotations();
        let orbit_size = estimate_orbit_size(chain, goal.colours(), COARSE_SAMPLE_COUNT);
        Self {
            space,
            chain,
            position_count,
            orbit_count: (position_count / orbit_size).round().max(1.0),
            goal_orbits: Vec::new(),
            position_samples: (0..POSITION_SAMPLE_COUNT)
                .map(|_| goal.apply_permutation(&chain.sample_element(&mut rng)))
                .collect(),
        }
    }

    /// Returns an estimator for `space` with `chain` that examines the orbit of each goal.
    ///
    /// Rows of different orbits can differ in length by any factor, and all are padded to the longest.
    pub fn from_all_goals(space: &'a Space, chain: &'a TransversalChain) -> Self {
        let mut estimator = Self::from_first_goal(space, chain);
        let goals = space.goals();
        // The rotated copies of one goal are equivalent.
        if goals.len() == space.rotation_group().len() {
            return estimator;
        }
        let orbits = &mut estimator.goal_orbits;
        for goal in goals
            .iter()
            .step_by(goals.len().div_ceil(MAX_SAMPLED_GOALS))
        {
            let contains_goal = |orbit: &GoalOrbitEstimate| {
                chain.has_probable_mapping(orbit.goal.colours(), goal.colours())
            };
            if !orbits.iter().any(contains_goal) {
                orbits.push(GoalOrbitEstimate {
                    goal,
                    position_count: estimate_orbit_size(chain, goal.colours(), COARSE_SAMPLE_COUNT),
                });
            }
        }
        // The exact size of the space corrects for sampling error and for goals that were skipped.
        let total: f64 = orbits.iter().map(|orbit| orbit.position_count).sum();
        for orbit in orbits {
            orbit.position_count *= estimator.position_count / total;
        }
        estimator
    }

    /// The number of orbits whose rows [`Self::estimate_dimensions`] estimates separately.
    pub fn sampled_orbit_count(&self) -> usize {
        self.goal_orbits.len().max(1)
    }

    /// Estimates the dimensions for `partition` from `sample_count` random paths, or returns `None`
    /// if it has too many blocks. `has_all_symmetries` states that every symmetry preserves it.
    pub fn estimate_dimensions(
        &self,
        partition: &ColourPartition,
        has_all_symmetries: bool,
        sample_count: usize,
    ) -> Option<IndexDimensions> {
        let space = self.space;
        let projection = partition.create_projection(space)?;
        let symmetries = match has_all_symmetries {
            true => Cow::Borrowed(space.symmetries()),
            false => Cow::Owned(projection.find_symmetries(space)),
        };
        let symmetry_count = symmetries.len() as f64;
        let mut labels = partition.label_position(&space.goals()[0]);
        let stabiliser_order = self.chain.estimate_stabiliser_order(&labels, sample_count);
        let size = match self.goal_orbits.len() {
            0 | 1 => self.extrapolate_first_goal(partition, stabiliser_order),
            _ => self.sum_goal_orbits(partition, sample_count),
        };

        // The network factors the stabiliser, modulo the kernel of its action on the free stickers.
        let block_sizes = partition.labels().iter().counts();
        let mut free_sticker_count = 0;
        for (label, unique_label) in labels.iter_mut().zip(partition.labels().len() as u32..) {
            if block_sizes[label] > 1 {
                *label = unique_label;
                free_sticker_count += 1;
            }
        }
        let kernel_order = self
            .chain
            .estimate_stabiliser_order(&labels, sample_count.div_ceil(4));
        let network_order =
            (stabiliser_order / kernel_order * symmetry_count).max(size.bits_per_row);

        // Burnside's lemma over the samples, plus an allowance for symmetric states that they miss.
        let pairs = symmetries.iter().cartesian_product(&self.position_samples);
        let fixed_count = pairs
            .filter(|(symmetry, sample)| is_state_fixed(partition, symmetry, sample))
            .count();
        let class_count =
            size.state_count * fixed_count as f64 / POSITION_SAMPLE_COUNT as f64 / symmetry_count;
        Some(IndexDimensions {
            row_count: (class_count + size.state_count.sqrt() / 2.0).min(size.state_count),
            bits_per_row: size.bits_per_row,
            stage_count: if size.bits_per_row < 1.5 {
                0.0
            } else {
                network_order.log2()
            },
            symmetry_count,
            coordinate_slot_count: projection.slots().len() as f64,
            free_sticker_count: f64::from(free_sticker_count),
            component_count: size.component_count,
        })
    }

    /// Returns the size of `partition`'s coordinate, if the state of every goal has a stabiliser of
    /// `stabiliser_order` and the orbits are symmetric images of one another.
    fn extrapolate_first_goal(
        &self,
        partition: &ColourPartition,
        stabiliser_order: f64,
    ) -> CoordinateSize {
        let goals = self.space.goals().iter();
        let goal_state_count = goals
            .map(|goal| partition.label_position(goal))
            .unique()
            .count();
        let orbit_count = self.orbit_count.min(goal_state_count as f64);
        let state_count =
            (self.chain.order() / stabiliser_order * orbit_count).clamp(1.0, self.position_count);
        CoordinateSize {
            state_count,
            bits_per_row: self.position_count / state_count,
            component_count: 1.0,
        }
    }

    /// Returns the size of `partition`'s coordinate, from `sample_count` random paths for each orbit
    /// of its goal states.
    fn sum_goal_orbits(&self, partition: &ColourPartition, sample_count: usize) -> CoordinateSize {
        // For each orbit of states: one of them, and the number of positions that project into it.
        let mut state_orbits: Vec<(Vec<Colour>, f64)> = Vec::new();
        for orbit in &self.goal_orbits {
            let state = partition.label_position(orbit.goal);
            let mut known_orbits = state_orbits.iter_mut();
            match known_orbits.find(|(known, _)| self.chain.has_probable_mapping(known, &state)) {
                Some((_, position_count)) => *position_count += orbit.position_count,
                None => state_orbits.push((state, orbit.position_count)),
            }
        }
        let mut size = CoordinateSize {
            state_count: 0.0,
            bits_per_row: 1.0,
            component_count: state_orbits
                .len()
                .div_ceil(self.space.rotation_group().len()) as f64,
        };
        for (state, position_count) in state_orbits {
            let state_count = estimate_orbit_size(self.chain, &state, sample_count)
                .min(position_count)
                .max(1.0);
            size.state_count += state_count;
            size.bits_per_row = size.bits_per_row.max(position_count / state_count);
        }
        size
    }
}

/// Estimates the size of the orbit of `labels` under `chain`, from `sample_count` random paths.
fn estimate_orbit_size(chain: &TransversalChain, labels: &[u32], sample_count: usize) -> f64 {
    chain.order() / chain.estimate_stabiliser_order(labels, sample_count)
}

/// Whether `symmetry` fixes the state that `position` has under `partition`.
fn is_state_fixed(partition: &ColourPartition, symmetry: &Symmetry, position: &Position) -> bool {
    let labels = partition.labels();
    let colours = position.colours();
    let sources = symmetry.sticker_permutation.sources();
    sources.iter().zip(colours).all(|(&source, &colour)| {
        let image = symmetry.colour_map[colours[source as usize] as usize];
        labels[image as usize] == labels[colour as usize]
    })
}
