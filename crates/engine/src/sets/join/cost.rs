//! The cost of the `join` engine, from the numbers of words. It selects where words are split.

use cubecensus_puzzle::{Space, Subset};
use itertools::Itertools;
use num_bigint::BigUint;

use super::index::BYTES_PER_PREFIX;
use super::tables::is_inner_letter;
use crate::states::{CanonicalPairs, DistanceTable, KeySet};

/// The processor time to expand a stored state by one generator, to index a prefix, to look up a
/// suffix, and to record a word that ends in the subset.
const EDGE_SECONDS: f64 = 120e-9;
const PREFIX_SECONDS: f64 = 70e-9;
const SUFFIX_SECONDS: f64 = 40e-9;
const MATCH_SECONDS: f64 = 400e-9;
/// Word counts are tabulated up to this cost.
const MAX_TABULATED_COST: u32 = 2000;
/// The typical length of the key of a class.
const KEY_BYTES: usize = 8;

/// Converts `number` to the nearest float, or to infinity.
pub fn to_float(number: &BigUint) -> f64 {
    let shift = number.bits().saturating_sub(64);
    u64::try_from(number >> shift).map_or(f64::INFINITY, |high| high as f64 * (shift as f64).exp2())
}

/// The approximate number of words of each cost from the goals of a space.
pub struct WordCounts(Vec<f64>);

impl WordCounts {
    /// Counts the words of `pairs` whose letters satisfy `is_used`.
    pub fn new(pairs: &CanonicalPairs, is_used: impl Fn(usize) -> bool) -> Self {
        Self(pairs.count_words(MAX_TABULATED_COST, is_used))
    }

    /// Returns the number of words of `cost`.
    pub fn count_exactly(&self, cost: u32) -> f64 {
        self.0[cost.min(MAX_TABULATED_COST) as usize]
    }

    /// Returns the number of words of at most `cost`.
    pub fn count_within(&self, cost: u32) -> f64 {
        self.0[..=cost.min(MAX_TABULATED_COST) as usize]
            .iter()
            .sum()
    }

    /// Returns the smallest cost within which there are `word_count` words.
    pub fn find_counting_bound(&self, word_count: f64) -> u32 {
        (0..MAX_TABULATED_COST)
            .find(|&cost| self.count_within(cost) >= word_count)
            .unwrap_or(MAX_TABULATED_COST)
    }
}

/// The time and the memory of some work.
#[derive(Clone, Copy, Debug, Default)]
pub struct Cost {
    /// The processor time that threads share, and the time of one thread alone.
    pub parallel_seconds: f64,
    pub serial_seconds: f64,
    pub bytes: f64,
}

impl Cost {
    /// Returns the wall time on `thread_count` threads.
    pub fn estimate_seconds(&self, thread_count: usize) -> f64 {
        self.serial_seconds + self.parallel_seconds / thread_count as f64
    }

    /// Returns the cost of a table of `state_count` states of `space`, of which `expanded_count`
    /// are not in its last level.
    pub fn from_table(space: &Space, state_count: f64, expanded_count: f64) -> Self {
        Self {
            parallel_seconds: 0.0,
            serial_seconds: expanded_count * space.generators().len() as f64 * EDGE_SECONDS,
            bytes: DistanceTable::estimate_bytes(state_count, space.shape().slot_count()),
        }
    }
}

/// Prices the rows of a subset.
pub struct JoinCostModel<'a> {
    space: &'a Space,
    subset: &'a Subset,
    words: WordCounts,
    /// The words of the generators that preserve the subset's pattern.
    inner_words: WordCounts,
    whole_size: f64,
    thread_count: usize,
    memory_bytes: f64,
}

impl<'a> JoinCostModel<'a> {
    /// Creates the model of `subset` in `space`, which has `pairs`, for `thread_count` threads and
    /// `memory_bytes`.
    pub fn new(
        space: &'a Space,
        subset: &'a Subset,
        pairs: &CanonicalPairs,
        thread_count: usize,
        memory_bytes: u64,
    ) -> Self {
        Self {
            space,
            subset,
            words: WordCounts::new(pairs, |_| true),
            inner_words: WordCounts::new(pairs, |letter| is_inner_letter(space, subset, letter)),
            whole_size: space.whole_size().map_or(f64::MAX, to_float),
            thread_count,
            memory_bytes: memory_bytes as f64,
        }
    }

    /// Returns a depth by which the whole subset is probably found.
    pub fn estimate_last_depth(&self) -> u32 {
        let inner_bound = self
            .inner_words
            .find_counting_bound(to_float(self.subset.size()));
        (self.words.find_counting_bound(self.whole_size)).min(inner_bound + inner_bound / 2 + 2)
    }

    /// Returns the cost of all rows up to `depth`.
    pub fn estimate_total(&self, depth: u32) -> Cost {
        let mut total = Cost::default();
        for cost in self.iter_row_costs(depth) {
            total.parallel_seconds += cost.parallel_seconds;
            total.serial_seconds += cost.serial_seconds;
            total.bytes = total.bytes.max(cost.bytes);
        }
        total
    }

    /// Returns the wall time of each row up to `last_depth` that can have positions.
    pub fn list_row_seconds(&self, last_depth: u32) -> Vec<f64> {
        (self.iter_row_costs(last_depth))
            .map(|cost| cost.estimate_seconds(self.thread_count))
            .collect()
    }

    /// Yields the cost of each row up to `last_depth`, or until words far outnumber positions.
    fn iter_row_costs(&self, last_depth: u32) -> impl Iterator<Item = Cost> {
        let depths = (0..=last_depth.min(MAX_TABULATED_COST))
            .take_while_inclusive(|&depth| self.words.count_within(depth) <= self.whole_size * 1e3);
        depths.scan(None, |indexed_depth, depth| {
            let split_depth = self.choose_split(depth, *indexed_depth);
            Some(self.estimate_row(depth, split_depth, indexed_depth.replace(split_depth)))
        })
    }

    /// Returns the cost of the prefixes for the row at `depth`, if they were last indexed at
    /// `indexed_depth`.
    pub fn choose_split(&self, depth: u32, indexed_depth: Option<u32>) -> u32 {
        let min_depth = indexed_depth.unwrap_or(0);
        let price_split = |split_depth| {
            (
                split_depth,
                self.estimate_row(depth, split_depth, indexed_depth),
            )
        };
        let get_seconds = |cost: &Cost| cost.estimate_seconds(self.thread_count);
        (min_depth..=depth.min(min_depth + 2 * self.space.max_move_cost()))
            .map(price_split)
            .filter(|(split_depth, cost)| {
                *split_depth == min_depth || cost.bytes <= self.memory_bytes
            })
            .min_by(|(_, left), (_, right)| get_seconds(left).total_cmp(&get_seconds(right)))
            .map_or(min_depth, |(split_depth, _)| split_depth)
    }

    /// Returns the cost of the row at `depth` with prefixes of `split_depth`, after those of
    /// `indexed_depth`.
    fn estimate_row(&self, depth: u32, split_depth: u32, indexed_depth: Option<u32>) -> Cost {
        let space = self.space;
        let goal_count = space.goals().len() as f64;
        let order = space.symmetries().len() as f64;
        let max_cost = space.max_move_cost();
        let count_states =
            |depth: u32| (goal_count * self.words.count_within(depth)).min(self.whole_size);
        let count_near = |depth: u32| -> f64 {
            let costs = (depth + 1).saturating_sub(max_cost)..=depth;
            costs.map(|cost| self.words.count_exactly(cost)).sum()
        };
        let state_count = count_states(split_depth.saturating_sub(1));
        let prefix_count = (goal_count * count_near(split_depth))
            .min(state_count * (space.generators().len() + 1) as f64);
        let suffix_count = count_near(depth - split_depth + max_cost - 1) / order;
        let pattern_size = to_float(self.subset.match_count());
        let count_matches = |count_words: fn(&WordCounts, u32) -> f64| {
            let outer_count = count_words(&self.words, depth) * pattern_size / self.whole_size;
            goal_count * (outer_count + count_words(&self.inner_words, depth))
        };
        // A table of the whole space has one prefix for each position, however many words there are.
        let match_count = (count_matches(WordCounts::count_exactly) / order)
            .min(suffix_count * pattern_size * space.generators().len() as f64);
        let class_count = count_matches(WordCounts::count_within).min(pattern_size) / order;
        let mut cost = Cost::from_table(
            space,
            state_count,
            count_states(split_depth.saturating_sub(2)),
        );
        cost.parallel_seconds = suffix_count * SUFFIX_SECONDS + match_count * MATCH_SECONDS;
        // Many words give one class, so the estimate is too high to reject a count by itself.
        let class_bytes =
            KeySet::estimate_bytes(class_count, KEY_BYTES, 0).min(self.memory_bytes / 2.0);
        cost.bytes += prefix_count * BYTES_PER_PREFIX as f64 + class_bytes;
        if indexed_depth == Some(split_depth) {
            cost.serial_seconds = 0.0;
        } else {
            cost.parallel_seconds += prefix_count * PREFIX_SECONDS;
        }
        cost
    }
}
