//! Beam search for the fastest row coordinate, over common refinements of block systems.
//!
//! Short rows spend their time on move table entries, and long rows fall out of the cache.
//!
//! Version 1 checkpoints are decoded by repeating this search, so a change to its constants must
//! keep the old values for them. The test `version1_index_checksums_are_reproduced` guards that.

use std::cmp::Ordering;
use std::ops::Range;

use cubecensus_puzzle::{Colour, Space};
use itertools::Itertools;
use rustc_hash::FxHashSet;

use super::colour_partition::ColourPartition;
use super::estimator::{COARSE_SAMPLE_COUNT, DimensionEstimator};
use crate::bitset::dimensions::{BitsetCostModel, IndexDimensions};
use crate::bitset::options::BitsetOptions;
use crate::bitset::transversal_chain::TransversalChain;

/// The number of candidates that each round refines.
const BEAM_WIDTH: usize = 3;
/// Only rows longer than this become faster by refinement.
const MIN_REFINED_ROW_BITS: f64 = 500.0;
/// Candidates whose times are within this ratio take one entry of the beam.
const DUPLICATE_TIME_RATIO: f64 = 1.02;
/// If the best row length is outside this range, coordinates with fewer symmetries are searched too.
const EFFICIENT_ROW_BITS: Range<f64> = 200.0..30_000.0;
/// The number of random paths for the final estimate, in a count of at least the given time.
const FINE_SAMPLE_COUNT: usize = 200;
const MIN_FINE_ESTIMATE_SECONDS: f64 = 0.1;
/// The fraction of a count's time that the search may take, and the bounds on that time.
const MAX_PLANNING_FRACTION: f64 = 0.03;
const MIN_PLANNING_SECONDS: f64 = 1e-3;
const MAX_PLANNING_SECONDS: f64 = 0.05;
/// The modelled time to evaluate a candidate: a constant, and a term for each sticker and chain
/// level. The search reads no clock, so its result is reproducible.
const CANDIDATE_SECONDS: f64 = 1e-5;
const CANDIDATE_SECONDS_PER_STEP: f64 = 5e-8;

/// A row coordinate, with the estimates for its index.
#[derive(Clone)]
pub struct RowCoordinate {
    /// The colours that the coordinate distinguishes.
    pub partition: ColourPartition,
    /// The estimated dimensions of the index.
    pub dimensions: IndexDimensions,
    /// The predicted time of a complete search.
    pub seconds: f64,
    /// Whether the search fits the memory limit.
    pub fits_memory: bool,
}

/// The inputs of the search.
pub(super) struct CoordinateSearch<'a> {
    pub space: &'a Space,
    pub chain: &'a TransversalChain,
    pub options: &'a BitsetOptions,
    pub cost_model: &'a dyn BitsetCostModel,
    pub estimator: DimensionEstimator<'a>,
}

/// Returns the row coordinate for `space`, whose group is `chain`, that `cost_model` predicts to be
/// fastest, preferring those that fit the memory limit of `options`.
pub fn choose_row_coordinate(
    space: &Space,
    chain: &TransversalChain,
    options: &BitsetOptions,
    cost_model: &dyn BitsetCostModel,
) -> Option<RowCoordinate> {
    let search = CoordinateSearch {
        space,
        chain,
        options,
        cost_model,
        estimator: DimensionEstimator::from_all_goals(space, chain),
    };
    search.find_best_coordinate()
}

impl RowCoordinate {
    /// Orders this candidate and `other`: one that fits the memory first, and then the faster.
    fn compare_cost(&self, other: &Self) -> Ordering {
        let by_memory = other.fits_memory.cmp(&self.fits_memory);
        by_memory.then(self.seconds.total_cmp(&other.seconds))
    }
}

impl CoordinateSearch<'_> {
    /// Returns the best coordinate. Counting classes requires one that every symmetry preserves.
    pub fn find_best_coordinate(&self) -> Option<RowCoordinate> {
        let colour_maps = self.space.symmetries().iter().map(|s| &*s.colour_map);
        let colour_maps = colour_maps.unique().collect_vec();
        let requires_all_symmetries = self.options.needs_all_symmetries() || colour_maps.len() == 1;
        let mut best = self.run_beam_search(&colour_maps, true);
        let is_efficient =
            |best: &RowCoordinate| EFFICIENT_ROW_BITS.contains(&best.dimensions.bits_per_row);
        if !requires_all_symmetries && !best.as_ref().is_some_and(is_efficient) {
            let asymmetric = self.run_beam_search(&colour_maps[..1], false);
            best = best
                .into_iter()
                .chain(asymmetric)
                .min_by(RowCoordinate::compare_cost);
        }
        let best = best?;
        let sample_count = match best.seconds < MIN_FINE_ESTIMATE_SECONDS {
            true => COARSE_SAMPLE_COUNT,
            false => FINE_SAMPLE_COUNT,
        };
        self.evaluate_partition(best.partition, requires_all_symmetries, sample_count)
    }

    /// Returns the best partition that the group `colour_maps` preserves. `has_all_symmetries` states
    /// that the group comes from all symmetries of the space.
    fn run_beam_search(
        &self,
        colour_maps: &[&[Colour]],
        has_all_symmetries: bool,
    ) -> Option<RowCoordinate> {
        let space = self.space;
        // The block systems, and their copies while duplicates are removed, take half the memory.
        let max_system_count =
            self.options.planning_limit_bytes() / (4 * size_of_val(colour_maps[0]).max(1)) as f64;
        let block_systems =
            ColourPartition::find_block_systems(space, colour_maps, max_system_count as usize);
        let evaluate =
            |partition| self.evaluate_partition(partition, has_all_symmetries, COARSE_SAMPLE_COUNT);
        let coarsest = ColourPartition::from_key(space, |_| ());
        let finest = ColourPartition::from_key(space, |colour| colour);
        let mut evaluated = FxHashSet::from_iter([coarsest.clone(), finest.clone()]);
        let mut beam = Vec::from_iter(evaluate(coarsest));
        let initial_candidates = beam.iter().cloned().chain(evaluate(finest));
        let mut best = initial_candidates.min_by(RowCoordinate::compare_cost)?;

        // Further orbits lengthen an evaluation less than in proportion: they share the fixed work.
        let orbit_factor = self.estimator.sampled_orbit_count().isqrt();
        let step_count =
            (self.chain.levels().len() + 1) * space.shape().sticker_count() * orbit_factor;
        let candidate_seconds = CANDIDATE_SECONDS + CANDIDATE_SECONDS_PER_STEP * step_count as f64;
        let mut elapsed_seconds = 0.0;
        while !beam.is_empty() {
            let mut next_beam = Vec::new();
            for (parent, block_system) in beam.iter().cartesian_product(&block_systems) {
                let max_seconds = (MAX_PLANNING_FRACTION * best.seconds)
                    .clamp(MIN_PLANNING_SECONDS, MAX_PLANNING_SECONDS);
                if elapsed_seconds > max_seconds {
                    return Some(best);
                }
                let partition = parent.partition.refine_with(block_system, space);
                if !evaluated.insert(partition.clone()) {
                    continue;
                }
                elapsed_seconds += candidate_seconds;
                if let Some(candidate) = evaluate(partition) {
                    if candidate.compare_cost(&best).is_lt() {
                        best = candidate.clone();
                    }
                    next_beam.push(candidate);
                }
            }
            next_beam.retain(|candidate| candidate.dimensions.bits_per_row > MIN_REFINED_ROW_BITS);
            next_beam.sort_by(|a, b| a.seconds.total_cmp(&b.seconds));
            next_beam
                .dedup_by(|later, earlier| later.seconds < DUPLICATE_TIME_RATIO * earlier.seconds);
            next_beam.truncate(BEAM_WIDTH);
            beam = next_beam;
        }
        Some(best)
    }

    /// Prices `partition`. `has_all_symmetries` and `sample_count` are as in
    /// [`DimensionEstimator::estimate_dimensions`].
    fn evaluate_partition(
        &self,
        partition: ColourPartition,
        has_all_symmetries: bool,
        sample_count: usize,
    ) -> Option<RowCoordinate> {
        let dimensions =
            self.estimator
                .estimate_dimensions(&partition, has_all_symmetries, sample_count)?;
        Some(RowCoordinate {
            partition,
            dimensions,
            seconds: self.cost_model.estimate_seconds(self.space, &dimensions),
            fits_memory: self.options.fits_memory(self.space, &dimensions),
        })
    }
}
