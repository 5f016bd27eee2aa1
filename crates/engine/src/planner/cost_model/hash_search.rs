//! The cost of the two hash-table searches, `bfs` and `reference`: linear in the edges followed.

use cubecensus_puzzle::Space;

use super::coefficients::{
    BFS_CACHE_BYTES, BFS_CACHE_MISS_NS, BFS_CLASS_TEST, BFS_EDGE, BFS_INSERTION_NS,
    BFS_PARALLEL_LEVEL_SIZE, BFS_ROW_NS, PAGE_FAULT_NS_PER_BYTE, REFERENCE_OPERATION,
    REFERENCE_OPERATIONS_PER_POSITION, REFERENCE_OPERATIONS_PER_SYMMETRY,
};
use super::estimate::{CostEstimate, Machine, iter_depth_intervals};
use crate::bfs::{StateEncoding, StateSet};
use crate::growth::GrowthModel;
use crate::reference::ReferenceSearch;

/// Returns the cost on `machine` of counting `space`, which has `growth`, up to `depth` by `bfs`,
/// with classes if `counts_classes`.
pub fn estimate_bfs_cost(
    space: &Space,
    growth: &GrowthModel,
    depth: u32,
    counts_classes: bool,
    machine: Machine,
) -> CostEstimate {
    let state_bytes = StateEncoding::bytes_per_position(space);
    let generator_count = space.generators().len() as f64;
    let node_ns = BFS_INSERTION_NS
        + PAGE_FAULT_NS_PER_BYTE * StateSet::estimate_bytes(1.0, state_bytes) / 2.0;
    let class_ns = if counts_classes {
        BFS_CLASS_TEST.evaluate((space.symmetries().len() as f64).log2())
    } else {
        0.0
    };
    let mut cost = CostEstimate::default();
    cost.add_phase(
        machine,
        1,
        generator_count * BFS_EDGE.evaluate(state_bytes as f64),
        0.0,
        1.0,
    );
    for (level, row_count) in iter_depth_intervals(0..=depth) {
        let ball_before = |cost| {
            level
                .checked_sub(cost)
                .map_or(0.0, |parent| growth.ball_size(parent))
        };
        let window = space.max_move_cost();
        let parent_count =
            (ball_before(1) - ball_before(window.saturating_add(1))) / f64::from(window);
        let set_bytes = StateSet::estimate_bytes(growth.ball_size(level), state_bytes);
        let miss_ns = BFS_CACHE_MISS_NS * set_bytes / (set_bytes + BFS_CACHE_BYTES);
        let edge_ns = BFS_EDGE.evaluate(state_bytes as f64) + miss_ns;
        let level_size = growth.level_size(level);
        cost.add_phase(
            machine,
            row_count,
            BFS_ROW_NS + level_size * node_ns,
            parent_count * generator_count * edge_ns + level_size * class_ns,
            parent_count / BFS_PARALLEL_LEVEL_SIZE,
        );
    }
    cost.min_bytes = StateSet::estimate_bytes(growth.ball_size(depth), state_bytes);
    cost.preferred_bytes = cost.min_bytes;
    cost
}

/// Returns the cost on `machine` of counting `space`, which has `growth`, up to `depth` by
/// `reference`, with classes if `counts_classes`.
pub fn estimate_reference_cost(
    space: &Space,
    growth: &GrowthModel,
    depth: u32,
    counts_classes: bool,
    machine: Machine,
) -> CostEstimate {
    let symmetry_count = if counts_classes {
        space.symmetries().len()
    } else {
        0
    };
    let operation_count = REFERENCE_OPERATIONS_PER_POSITION
        + REFERENCE_OPERATIONS_PER_SYMMETRY * symmetry_count as f64;
    let position_ns =
        operation_count * REFERENCE_OPERATION.evaluate(space.shape().sticker_count() as f64);
    let mut cost = CostEstimate::default();
    cost.add_phase(machine, 1, 0.0, 0.0, 1.0);
    for (level, row_count) in iter_depth_intervals(0..=depth) {
        cost.add_phase(
            machine,
            row_count,
            growth.level_size(level) * position_ns,
            0.0,
            1.0,
        );
    }
    cost.min_bytes = growth.ball_size(depth) * ReferenceSearch::bytes_per_position(space) as f64;
    cost.preferred_bytes = cost.min_bytes;
    cost
}
