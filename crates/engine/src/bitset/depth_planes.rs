//! The number of depth planes: bitsets that each hold one binary digit of every position's depth.
//!
//! The depth modulo a power of two is enough to recognise a predecessor, if no other neighbour of
//! the position can have the same residue.

use cubecensus_puzzle::Space;
use itertools::Itertools;

/// Returns the number of planes for a search of `space` that has reached `depth`.
pub fn count_depth_planes(space: &Space, depth: u32) -> usize {
    let generators = space.generators().iter();
    let edges = generators.clone().map(|g| (g.permutation.clone(), g.cost));
    let inverse_edges = generators.map(|g| (g.permutation.inverse(), g.cost));
    // In an undirected graph, the depths of neighbours differ by at most the maximum cost.
    let max_difference = match edges.sorted().eq(inverse_edges.sorted()) {
        true => depth.min(2 * space.max_move_cost()),
        false => depth,
    };
    max_difference.bit_width() as usize
}
