//! Measurement of a space's first levels by a step-limited breadth-first search.
//!
//! The limits count edges and bytes, never time, so a sample is the same on every machine.

use cubecensus_puzzle::{Generator, Space};
use itertools::Itertools;

use crate::bfs::BreadthFirstSearch;
use crate::growth::GrowthModel;
use crate::observer::NullObserver;
use crate::projection::Projection;
use crate::system::memory_budget::MemoryBudget;

/// The memory of a routine sample. It is part of the program's fixed overhead.
pub const SAMPLE_BYTES: u64 = 8 << 20;
/// Depth 2 is searched whatever the step limit, unless its states could take more bytes than this.
const MAX_DEPTH_2_BYTES: usize = 4 << 20;
/// The word length over which growth by pairs of moves is averaged, since it often alternates.
const PAIR_GROWTH_WORD_LENGTH: i32 = 4;
/// A space of at most this many positions times stickers can be measured completely.
const MAX_MEASURED_STICKERS: f64 = 1e9;
/// A space whose levels still grow is assumed to do so for at least this many more levels.
const MIN_REMAINING_LEVELS: u32 = 3;

/// The growth of a space or of a projection, extrapolated from its first levels.
pub struct GrowthSample {
    pub growth: GrowthModel,
    /// Whether each state occurs only at depths of one parity, as far as the search shows.
    pub is_bipartite: bool,
}

/// Samples the positions of `space`, at most `size_bound`, along about `step_limit` edges.
pub fn sample_space(space: &Space, size_bound: f64, step_limit: usize) -> GrowthSample {
    let search = BreadthFirstSearch::new(space, &MemoryBudget::new(SAMPLE_BYTES));
    sample_search(search, size_bound, step_limit)
}

/// Samples the states of `projection`, at most `size_bound`, that `generators` reach from the goals
/// of `space`, along about `step_limit` edges.
pub fn sample_projection(
    space: &Space,
    projection: &Projection,
    generators: &[Generator],
    size_bound: f64,
    step_limit: usize,
) -> GrowthSample {
    let budget = MemoryBudget::new(SAMPLE_BYTES);
    let search = BreadthFirstSearch::from_projection(space, projection, generators, &budget);
    sample_search(search, size_bound, step_limit)
}

/// Searches `space`, which has at most `size_bound` positions, for as long as its positions up to
/// `depth` could be few enough to measure completely, in `memory_bytes` and `max_edge_count` edges.
pub fn measure_space(
    space: &Space,
    size_bound: f64,
    depth: u32,
    memory_bytes: u64,
    max_edge_count: f64,
) -> GrowthModel {
    let mut search = BreadthFirstSearch::new(space, &MemoryBudget::new(memory_bytes));
    let max_node_count = MAX_MEASURED_STICKERS / space.shape().sticker_count().max(1) as f64;
    while !search.is_complete()
        && search.level_count() <= depth
        && bound_ball_from_below(&search, depth) <= max_node_count
        && f64::from(search.node_count()) * search.generator_count() as f64 <= max_edge_count
        && search.expand_level(&NullObserver).is_ok()
    {}
    fit_growth(&search, size_bound)
}

/// Returns the generators of `space` and their inverses at cost 1, which are the edges of the
/// sym-coordinate table; or `None` if those are the generators themselves.
pub fn list_unit_generators(space: &Space) -> Option<Vec<Generator>> {
    let permutations = space
        .generators()
        .iter()
        .map(|generator| &generator.permutation);
    let inverses: Vec<_> = permutations
        .clone()
        .map(|permutation| permutation.inverse())
        .collect();
    let all: Vec<_> = permutations.chain(&inverses).unique().collect();
    let create_generator = |permutation: &_| Generator {
        name: String::new(),
        permutation: Clone::clone(permutation),
        cost: 1,
    };
    (all.len() > inverses.len() || space.max_move_cost() > 1)
        .then(|| all.into_iter().map(create_generator).collect())
}

/// Extends `search` along about `step_limit` edges, and extrapolates it to `size_bound` nodes.
fn sample_search(
    mut search: BreadthFirstSearch<'_>,
    size_bound: f64,
    step_limit: usize,
) -> GrowthSample {
    let mut step_count = 0;
    while !search.is_complete() {
        let edge_count = search.count_next_edges();
        step_count += edge_count + 1;
        let is_optional = match search.level_count() {
            0 | 1 => false,
            2 => edge_count * search.state_bytes() > MAX_DEPTH_2_BYTES,
            _ => true,
        };
        if (is_optional && step_count > step_limit) || search.expand_level(&NullObserver).is_err() {
            break;
        }
    }
    GrowthSample {
        growth: fit_growth(&search, size_bound),
        is_bipartite: search.is_bipartite(),
    }
}

/// Extrapolates the finished levels of `search` to `size_bound` nodes.
fn fit_growth(search: &BreadthFirstSearch<'_>, size_bound: f64) -> GrowthModel {
    let depths = 0..search.level_count();
    let mut level_sizes: Vec<_> = depths
        .map(|depth| search.level(depth).len() as f64)
        .collect();
    if level_sizes.is_empty() {
        level_sizes.push(1.0);
    }
    let min_branching_factor = match level_sizes.len() {
        // Without a second level, no two words are assumed to be equal.
        1 => search.generator_count() as f64,
        3 if search.max_move_cost() == 1 => estimate_growth_by_pairs(search),
        _ => 1.0,
    };
    let size_bound = if search.is_complete() {
        0.0
    } else {
        size_bound
    };
    let max_move_cost = search.max_move_cost();
    GrowthModel::with_min_branching_factor(
        &level_sizes,
        max_move_cost,
        size_bound,
        min_branching_factor,
    )
}

/// Returns the growth rate of the words in which each pair of consecutive moves is a shortest word
/// that `search`, which ends at depth 2, has found.
///
/// Where most generators are powers of one move, the size of level 2 is a poor predictor of later
/// levels.
fn estimate_growth_by_pairs(search: &BreadthFirstSearch<'_>) -> f64 {
    let mut parent_counts = vec![0.0; search.generator_count()];
    for index in search.level(1) {
        parent_counts[search.find_parent(index).1] += 1.0;
    }
    let find_pair = |index| {
        let (parent_index, second_move) = search.find_parent(index);
        (search.find_parent(parent_index).1, second_move)
    };
    let pairs: Vec<_> = search.level(2).map(find_pair).collect();
    // For each generator, the number of words that end in it.
    let mut word_counts = parent_counts.clone();
    for _ in 0..=PAIR_GROWTH_WORD_LENGTH {
        let mut next_counts = vec![0.0; word_counts.len()];
        for &(first_move, second_move) in &pairs {
            next_counts[second_move] += word_counts[first_move] / parent_counts[first_move];
        }
        word_counts = next_counts;
    }
    let total_growth = word_counts.iter().sum::<f64>() / pairs.len().max(1) as f64;
    total_growth.powf(1.0 / f64::from(PAIR_GROWTH_WORD_LENGTH))
}

/// Returns an optimistic estimate of the nodes up to `depth`, from the levels of `search`.
///
/// Growth is taken to be only polynomial from here on, and without a `depth` (`u32::MAX`) to end
/// after [`MIN_REMAINING_LEVELS`].
fn bound_ball_from_below(search: &BreadthFirstSearch<'_>, depth: u32) -> f64 {
    let node_count = f64::from(search.node_count());
    let window = search.max_move_cost();
    let Some(earlier_depth) = search.level_count().checked_sub(window.saturating_add(1)) else {
        return node_count;
    };
    let measured_depth = f64::from(search.level_count() - 1);
    let rate = (node_count / f64::from(search.level(earlier_depth).end)).ln() / f64::from(window);
    let last_depth = match depth {
        u32::MAX => measured_depth + f64::from(MIN_REMAINING_LEVELS),
        _ => f64::from(depth),
    };
    node_count * (last_depth / measured_depth).powf(rate * measured_depth)
}

#[cfg(test)]
mod tests {
    use cubecensus_puzzle::{Metric, Puzzle, SpaceOptions};

    use super::*;

    #[test]
    fn alternating_growth_is_estimated_from_depth_2_within_a_factor_of_2() {
        let options = SpaceOptions {
            metric: Metric::Ftm,
            moves: Some("D R,D2,F,U2".into()),
            ..SpaceOptions::default()
        };
        let space = Puzzle::cube(3).unwrap().space(&options).unwrap();
        let size = space.size_with_rotations();
        let estimated = sample_space(&space, size, 0).growth.level_size(3);
        let measured = measure_space(&space, size, 3, 1 << 30, f64::MAX).level_size(3);
        assert_ne!(estimated, measured);
        assert!(
            (0.5..2.0).contains(&(estimated / measured)),
            "{estimated} against {measured}"
        );
    }
}
