//! The transversals of a stabiliser chain, as a search tree whose leaves are the group's elements.
//!
//! Knuth's estimator, which follows random paths from the root, counts the leaves that preserve a
//! labelling of the stickers.

use cubecensus_puzzle::{Permutation, Space, StabiliserChain};
use itertools::Itertools;

use super::random::CounterRng;

/// The maximum number of random paths for each path that has to reach a leaf.
const MAX_PATHS_PER_SAMPLE: usize = 24;

/// Every element of the group is a product of one element of each level, in order.
pub struct TransversalChain {
    levels: Vec<TransversalLevel>,
    fixed_points: Vec<u32>,
    sticker_count: usize,
}

/// One level of the chain.
pub struct TransversalLevel {
    /// The coset representatives of the next level's subgroup.
    pub transversal: Vec<Permutation>,
    /// The stickers that this level moves and every later level fixes.
    pub determined_points: Vec<u32>,
}

/// Scratch buffers for one random path.
#[derive(Default)]
struct PathBuffers<'a> {
    rng: CounterRng,
    labels: Vec<u32>,
    next_labels: Vec<u32>,
    candidates: Vec<&'a Permutation>,
}

impl TransversalChain {
    /// Returns the chain of the generators of `space`, or `None` if it takes more than about a second
    /// or more than `memory_limit_bytes` to build.
    pub fn new(space: &Space, memory_limit_bytes: usize) -> Option<Self> {
        let sticker_count = space.shape().sticker_count();
        let generators = space.generators().iter().map(|g| &g.permutation);
        // The chain stores each element with its inverse, and the transversals are a third copy.
        let transversal_limit_bytes = memory_limit_bytes / 3;
        let chain = StabiliserChain::with_memory_limit(
            0..sticker_count,
            generators,
            2 * transversal_limit_bytes,
        )
        .filter(|chain| chain.transversal_bytes() <= transversal_limit_bytes)?;
        let mut fixed_points = (0..sticker_count as u32).collect_vec();
        let create_level = |(_, transversal): (_, Vec<Permutation>)| {
            let is_moved = |point: &mut u32| {
                let point = *point as usize;
                transversal
                    .iter()
                    .any(|element| element.source(point) != point)
            };
            TransversalLevel {
                determined_points: fixed_points.extract_if(.., is_moved).collect(),
                transversal,
            }
        };
        let transversals = chain.transversals().into_iter();
        let mut levels = transversals.rev().map(create_level).collect_vec();
        levels.reverse();
        Some(Self {
            levels,
            fixed_points,
            sticker_count,
        })
    }

    /// The levels, in the order of their factors.
    pub fn levels(&self) -> &[TransversalLevel] {
        &self.levels
    }

    /// The stickers that every element fixes.
    pub fn fixed_points(&self) -> &[u32] {
        &self.fixed_points
    }

    /// The number of elements of the group.
    pub fn order(&self) -> f64 {
        let levels = self.levels.iter();
        levels.map(|level| level.transversal.len() as f64).product()
    }

    /// The bytes of the transversals, and of the two copies in the chain that they were built from,
    /// which the allocator does not return to the system.
    pub fn memory_bytes(&self) -> usize {
        let element_count: usize = self
            .levels
            .iter()
            .map(|level| level.transversal.len())
            .sum();
        3 * element_count * self.sticker_count * size_of::<u32>()
    }

    /// Returns a uniformly distributed element, drawn from `rng`.
    pub fn sample_element(&self, rng: &mut CounterRng) -> Permutation {
        let factors = self
            .levels
            .iter()
            .map(|level| rng.choose_item(&level.transversal));
        factors.fold(
            Permutation::identity(self.sticker_count),
            |product, factor| product.then(factor),
        )
    }

    /// Estimates the number of elements that preserve `labels`, which has a label for each sticker,
    /// from `sample_count` random paths that reach a leaf.
    pub fn estimate_stabiliser_order(&self, labels: &[u32], sample_count: usize) -> f64 {
        let mut buffers = PathBuffers::default();
        let mut estimate_sum = 0.0;
        let mut path_count = 0;
        let mut leaf_count = 0;
        while leaf_count < sample_count && path_count < MAX_PATHS_PER_SAMPLE * sample_count {
            if let Some(estimate) = self.follow_random_path(labels, labels, &mut buffers) {
                estimate_sum += estimate;
                leaf_count += 1;
            }
            path_count += 1;
        }
        (estimate_sum / path_count as f64).max(1.0)
    }

    /// Whether a few random paths find an element that takes the labelling `source` to `target`.
    /// A true result is certain; a false one may be wrong.
    pub fn has_probable_mapping(&self, source: &[u32], target: &[u32]) -> bool {
        let mut buffers = PathBuffers::default();
        let is_equal_at = |&point: &u32| source[point as usize] == target[point as usize];
        self.fixed_points.iter().all(is_equal_at)
            && (0..MAX_PATHS_PER_SAMPLE).any(|_| {
                self.follow_random_path(source, target, &mut buffers)
                    .is_some()
            })
    }

    /// Follows a random path of factors that take the labelling `source` towards `target`.
    ///
    /// Returns the product of the branching factors, or `None` if the path ends before a leaf.
    fn follow_random_path<'a>(
        &'a self,
        source: &[u32],
        target: &[u32],
        buffers: &mut PathBuffers<'a>,
    ) -> Option<f64> {
        let PathBuffers {
            rng,
            labels,
            next_labels,
            candidates,
        } = buffers;
        labels.clear();
        labels.extend(source);
        self.levels.iter().try_fold(1.0, |estimate, level| {
            candidates.clear();
            candidates.extend(level.transversal.iter().filter(|element| {
                let mut points = level.determined_points.iter().map(|&point| point as usize);
                points.all(|point| labels[element.source(point)] == target[point])
            }));
            let element = candidates.get(rng.draw_index(candidates.len()))?;
            next_labels.clear();
            next_labels.extend(
                element
                    .sources()
                    .iter()
                    .map(|&point| labels[point as usize]),
            );
            std::mem::swap(labels, next_labels);
            Some(estimate * candidates.len() as f64)
        })
    }
}
