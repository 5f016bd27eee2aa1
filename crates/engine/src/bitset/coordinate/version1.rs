//! Decodes the row coordinate of a version 1 checkpoint.
//!
//! Such a checkpoint stores only a checksum of its index. The candidates are too many to build an
//! index for each, so this module ranks them by the formula that wrote the checkpoint, and the
//! caller verifies the first against the checksum. The formula is part of that file format: it
//! predicts nothing, and must never be tuned.

use cubecensus_puzzle::Space;

use super::estimator::DimensionEstimator;
use super::search::{CoordinateSearch, RowCoordinate};
use crate::bitset::dimensions::{BitsetCostModel, IndexDimensions};
use crate::bitset::options::BitsetOptions;
use crate::bitset::transversal_chain::TransversalChain;

/// Returns the row coordinate and the stage trial count of a version 1 checkpoint for `space`, whose
/// group is `chain`, counted with `options`.
pub fn find_version1_coordinate(
    space: &Space,
    chain: &TransversalChain,
    options: &BitsetOptions,
) -> Option<(RowCoordinate, usize)> {
    let search = CoordinateSearch {
        space,
        chain,
        options: &BitsetOptions {
            memory_limit_bytes: f64::INFINITY,
            ..*options
        },
        cost_model: &Version1Ranking,
        estimator: DimensionEstimator::from_first_goal(space, chain),
    };
    let coordinate = search.find_best_coordinate()?;
    let trial_count = Version1Ranking.count_stage_trials(space, &coordinate.dimensions);
    Some((coordinate, trial_count))
}

/// The ranking of format version 1. Its terms are in nanoseconds.
struct Version1Ranking;

impl BitsetCostModel for Version1Ranking {
    fn estimate_seconds(&self, space: &Space, dimensions: &IndexDimensions) -> f64 {
        let &IndexDimensions {
            row_count,
            bits_per_row,
            stage_count,
            symmetry_count,
            coordinate_slot_count,
            free_sticker_count,
            ..
        } = dimensions;
        let link_count = row_count * space.generators().len() as f64;
        let tie_cost = symmetry_count * symmetry_count / 500.0;
        let lookup_cost = 35.0 + coordinate_slot_count * (2.5 + symmetry_count / 32.0) + tie_cost;
        let base_length = (stage_count - symmetry_count.log2()) / bits_per_row.log2().max(1.0);
        let sift_cost = 30.0 + 3.0 * free_sticker_count * base_length.max(1.0);
        let link_bytes = link_count * 4.0 * (1.0 + (1.3 * stage_count / 32.0).ceil());
        let page_fault_cost = 2.0 * count_bitset_bytes(dimensions) + link_bytes;
        let serial_cost = 5e5
            + 5.0 * symmetry_count * symmetry_count
            + row_count * (100.0 + 3.0 * free_sticker_count)
            + bits_per_row * 14.0 * (30.0 + 2.0 * stage_count)
            + self.count_stage_trials(space, dimensions) as f64 * compute_trial_cost(dimensions);
        let row_cost = compute_row_cost(dimensions);
        let (level_count, active_level_count) = estimate_level_counts(space, dimensions);
        let parallel_cost = link_count * (lookup_cost + sift_cost)
            + page_fault_cost
            + level_count * (512.0 * row_cost + 2.0 * link_count)
            + active_level_count * (link_count * row_cost);
        (serial_cost + parallel_cost / 2.0) / 1e9
    }

    fn count_stage_trials(&self, space: &Space, dimensions: &IndexDimensions) -> usize {
        let (_, active_level_count) = estimate_level_counts(space, dimensions);
        let operation_count =
            dimensions.row_count * space.generators().len() as f64 * active_level_count;
        let trial_budget = 0.08 * operation_count * compute_row_cost(dimensions);
        (trial_budget / compute_trial_cost(dimensions)).clamp(2.0, 400.0) as usize
    }
}

/// Returns the number of levels of `space`, and the number in which a row of `dimensions` changes.
fn estimate_level_counts(space: &Space, dimensions: &IndexDimensions) -> (f64, f64) {
    let bit_count = dimensions.bits_per_row;
    let position_count = dimensions.row_count * dimensions.symmetry_count * bit_count;
    let branching_factor = match space.generators() {
        [] | [_] => return (position_count, bit_count),
        [a, b] if a.permutation == b.permutation.inverse() => return (position_count, bit_count),
        generators => (0.6 * generators.len() as f64).max(1.4),
    };
    (
        position_count.log(branching_factor) + 3.0,
        bit_count.min(bit_count.log(branching_factor) + 2.0),
    )
}

/// Returns the cost of one more trial for every stage of a network with `dimensions`.
fn compute_trial_cost(dimensions: &IndexDimensions) -> f64 {
    15.0 * (dimensions.stage_count + 1.0) * dimensions.bits_per_row
}

/// Returns the cost of permuting one row of `dimensions`.
fn compute_row_cost(dimensions: &IndexDimensions) -> f64 {
    let bit_count = dimensions.bits_per_row;
    let cache_factor = 1.0 + (bit_count / 16_000.0).min(2.0) + bit_count / 200_000.0;
    let fetch_cost = 10.0 + (count_bitset_bytes(dimensions) / 1e7).min(20.0);
    fetch_cost + (bit_count / 64.0).ceil() * (1.0 + 0.07 * dimensions.stage_count * cache_factor)
}

/// Returns the bytes of a version 1 bitset with `dimensions`.
fn count_bitset_bytes(dimensions: &IndexDimensions) -> f64 {
    dimensions.row_count * (dimensions.bits_per_row / 64.0).ceil() * 8.0
}
