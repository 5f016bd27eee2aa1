//! Meet-in-the-middle search: iterative deepening from the position, with look-ups in a table of
//! the positions near the goals.
//!
//! The search applies inverse generators, so it finds a word *from* a goal. With a table of radius
//! k, expanding every word that costs less than j finds every distance up to k + j.

use std::sync::atomic::{AtomicUsize, Ordering};

use cubecensus_engine::Progress;
use cubecensus_engine::internal::frontier::FilteredTable;
use cubecensus_engine::internal::growth::predict_next_level;
use cubecensus_engine::internal::{MemoryBudget, MovePairTable};
use cubecensus_puzzle::{Permutation, Position, Space};
use rayon::prelude::*;

use super::goal_table::GoalTable;
use super::search_limits::{SearchLimits, SearchResult};
use crate::error::Error;
use crate::means::Means;
use crate::word::Word;

/// An iteration is split into at most about this many tasks, of at least this many nodes each.
const TASK_COUNT: usize = 2000;
/// An iteration reports its progress if it is expected to visit more nodes than this.
const MIN_NODES_FOR_PROGRESS: f64 = 3e7;
/// The maximum number of letters of a word, which bounds the depth of recursion.
const MAX_WORD_LENGTH: u32 = 1000;

/// Finds shortest words from the goals of a space. The table is retained for later searches.
pub(super) struct MeetInTheMiddle<'a> {
    space: &'a Space,
    means: Means<'a>,
    table: GoalTable<'a>,
    inverse_generators: Vec<Permutation>,
    move_pairs: MovePairTable<'a>,
    min_move_cost: u32,
    /// The nodes that all searches have visited.
    total_work: f64,
}

/// A suffix of a word, and the position from which it leads to the searched position.
#[derive(Clone)]
struct SearchNode {
    position: Position,
    /// The letters in reverse order.
    word: Word,
    cost: u32,
}

/// A node whose position is in the table.
struct TableHit {
    /// The cost of the node plus the depth of its position.
    total_cost: u32,
    node: SearchNode,
}

/// The parameters of one iteration.
#[derive(Clone, Copy)]
struct Iteration {
    /// The successors of the nodes of exactly this cost are looked up in the table.
    threshold: u32,
    /// The iteration ends at the first hit whose total cost is at most this.
    lower_bound: u32,
}

/// The result of an iteration, or of one of its tasks.
struct IterationResult {
    /// The first of the cheapest hits.
    best_hit: Option<TableHit>,
    /// No node has a cost between the threshold and this; `u32::MAX` if none costs more.
    next_threshold: u32,
    node_count: usize,
}

impl IterationResult {
    /// The result of visiting no node.
    const EMPTY: Self = Self {
        best_hit: None,
        next_threshold: u32::MAX,
        node_count: 0,
    };

    /// Retains `hit` if it is cheaper than the best so far.
    fn record_hit(&mut self, hit: Option<TableHit>) {
        let hits = self.best_hit.take().into_iter().chain(hit);
        self.best_hit = hits.min_by_key(|hit| hit.total_cost);
    }

    /// Returns whether the best hit has a total cost of at most `lower_bound`.
    fn is_optimal(&self, lower_bound: u32) -> bool {
        let best_hit = self.best_hit.as_ref();
        best_hit.is_some_and(|hit| hit.total_cost <= lower_bound)
    }
}

impl<'a> MeetInTheMiddle<'a> {
    /// Creates a search of `space` that runs with `means` and allocates from `budget`. Its first
    /// table beyond the goals has `initial_radius`.
    pub fn new(
        space: &'a Space,
        initial_radius: u32,
        means: Means<'a>,
        budget: &MemoryBudget,
    ) -> Result<Self, Error> {
        let generators = space.generators().iter();
        let costs = generators.clone().map(|generator| generator.cost);
        let min_move_cost = costs.min().unwrap_or(1);
        Ok(Self {
            space,
            means,
            table: GoalTable::new(space, initial_radius, min_move_cost, means, budget)?,
            inverse_generators: generators
                .map(|generator| generator.permutation.inverse())
                .collect(),
            move_pairs: MovePairTable::new(space),
            min_move_cost,
            total_work: 0.0,
        })
    }

    /// Returns the positions near the goals.
    pub fn entries(&self) -> &FilteredTable<'a> {
        self.table.entries()
    }

    /// Returns the number of nodes that all searches have visited.
    pub fn total_work(&self) -> f64 {
        self.total_work
    }

    /// Searches for a shortest word from a goal to `position`, within `limits`.
    pub fn find_shortest_word(
        &mut self,
        position: &Position,
        limits: SearchLimits,
    ) -> Result<SearchResult, Error> {
        let root = SearchNode {
            position: position.clone(),
            word: Word::new(),
            cost: 0,
        };
        let mut best = IterationResult::EMPTY;
        let mut lower_bound = 0;
        // The nodes that each iteration with the current table has visited.
        let mut node_counts = Vec::new();
        loop {
            let result = if node_counts.is_empty() {
                IterationResult {
                    best_hit: self.look_up_node(root.clone()),
                    next_threshold: 0,
                    node_count: 1,
                }
            } else {
                let iteration = Iteration {
                    threshold: best.next_threshold,
                    lower_bound,
                };
                self.run_iteration(&root, iteration, predict_node_count(&node_counts))?
            };
            node_counts.push(result.node_count as f64);
            self.total_work += result.node_count as f64;
            best.record_hit(result.best_hit);
            best.next_threshold = result.next_threshold;

            // In a cheaper word, the first suffix to cost more than the threshold is a hit.
            let searched_cost = self.table.radius().saturating_add(best.next_threshold);
            lower_bound = lower_bound.max(searched_cost.saturating_add(1));
            let is_exhaustive = self.table.is_complete() || best.next_threshold == u32::MAX;
            if is_exhaustive || best.is_optimal(lower_bound) {
                return Ok(best.best_hit.map_or(SearchResult::Unreachable, |hit| {
                    SearchResult::Shortest(self.complete_word(hit.node), hit.total_cost)
                }));
            }
            if lower_bound >= limits.target_lower_bound {
                return Ok(SearchResult::AtLeast(lower_bound));
            }

            let next_node_count = predict_node_count(&node_counts);
            let can_deepen = next_node_count <= limits.max_work
                && best.next_threshold / self.min_move_cost < MAX_WORD_LENGTH;
            // A larger table is built once the searches have cost as much as it will.
            let max_entry_count = if can_deepen {
                let future_work = next_node_count * limits.expected_search_count as f64;
                limits.max_work.min(self.total_work + future_work)
            } else {
                limits.max_work
            };
            if self.table.try_enlarge(max_entry_count, self.means)? {
                node_counts.clear();
            } else if !can_deepen {
                return Ok(SearchResult::AtLeast(lower_bound));
            }
        }
    }

    /// Runs `iteration` from `root` in parallel. It visits about `expected_node_count` nodes.
    fn run_iteration(
        &self,
        root: &SearchNode,
        iteration: Iteration,
        expected_node_count: f64,
    ) -> Result<IterationResult, Error> {
        let mut total = IterationResult::EMPTY;
        let mut tasks = vec![root.clone()];
        for _ in 1..iteration.threshold / self.min_move_cost {
            if tasks.len() >= TASK_COUNT || expected_node_count < (TASK_COUNT * tasks.len()) as f64
            {
                break;
            }
            let split_task = |node: SearchNode| {
                if node.cost == iteration.threshold {
                    return vec![node];
                }
                self.expand_node(&node, iteration.threshold, &mut total.next_threshold)
            };
            tasks = tasks.into_iter().flat_map(split_task).collect();
        }

        // Tasks after the first optimal one are discarded, so the thread count changes no result.
        let first_optimal_index = AtomicUsize::new(usize::MAX);
        let finished_count = AtomicUsize::new(0);
        let run_task = |(task_index, node): (usize, &SearchNode)| {
            let mut result = IterationResult::EMPTY;
            if task_index < first_optimal_index.load(Ordering::Relaxed) {
                self.search_subtree(node, iteration, &mut result)?;
            }
            if result.is_optimal(iteration.lower_bound) {
                first_optimal_index.fetch_min(task_index, Ordering::Relaxed);
            }
            if expected_node_count > MIN_NODES_FOR_PROGRESS {
                let finished_count = finished_count.fetch_add(1, Ordering::Relaxed);
                self.means.observer.progress(Progress {
                    depth: self.table.radius() + iteration.threshold + 1,
                    fraction: finished_count as f64 / tasks.len() as f64,
                    positions: 0.0,
                });
            }
            Ok(result)
        };
        let results: Result<Vec<_>, Error> = tasks.par_iter().enumerate().map(run_task).collect();
        let retained_count = first_optimal_index.into_inner().saturating_add(1);
        for result in results?.into_iter().take(retained_count) {
            total.record_hit(result.best_hit);
            total.next_threshold = total.next_threshold.min(result.next_threshold);
            total.node_count += result.node_count;
        }
        Ok(total)
    }

    /// Runs `iteration` on the subtree of `node`, depth first, and accumulates into `result`.
    fn search_subtree(
        &self,
        node: &SearchNode,
        iteration: Iteration,
        result: &mut IterationResult,
    ) -> Result<(), Error> {
        result.node_count += 1;
        let remaining_cost = iteration.threshold - node.cost;
        let length = remaining_cost / self.min_move_cost + 1;
        // With equal costs and no illegal positions, the last few letters need no node of their own.
        let is_uniform =
            self.space.max_move_cost() == self.min_move_cost && self.space.constraints().is_empty();
        if remaining_cost == 0 || (is_uniform && length <= self.entries().max_filtered_length()) {
            self.look_up_words(node, length, iteration, result);
            return Ok(());
        }
        if remaining_cost > self.min_move_cost {
            self.means.check_cancelled()?;
        }
        for child in self.expand_node(node, iteration.threshold, &mut result.next_threshold) {
            self.search_subtree(&child, iteration, result)?;
            if result.is_optimal(iteration.lower_bound) {
                break;
            }
        }
        Ok(())
    }

    /// Looks up the descendants of `node` after `length` letters in the table, and accumulates into
    /// `result`, until a hit is optimal for `iteration`.
    fn look_up_words(
        &self,
        node: &SearchNode,
        length: u32,
        iteration: Iteration,
        result: &mut IterationResult,
    ) {
        let next_letter = node.word.last().copied();
        let filtered =
            (self.entries()).filter_words(&node.position, length, next_letter, &self.move_pairs);
        if filtered.tested_count == 0 {
            return;
        }
        result.node_count += filtered.tested_count;
        let next_threshold = iteration.threshold + self.min_move_cost;
        result.next_threshold = result.next_threshold.min(next_threshold);
        for word in filtered.words {
            result.node_count += 1;
            let extend = |node: SearchNode, &letter: &usize| self.create_child(&node, letter);
            result.record_hit(self.look_up_node(word.iter().fold(node.clone(), extend)));
            if result.is_optimal(iteration.lower_bound) {
                break;
            }
        }
    }

    /// Returns the legal children of `node` that cost at most `threshold`, and lowers
    /// `next_threshold` to the cost of any other child.
    fn expand_node(
        &self,
        node: &SearchNode,
        threshold: u32,
        next_threshold: &mut u32,
    ) -> Vec<SearchNode> {
        let letters = self.move_pairs.predecessors(node.word.last().copied());
        let mut children = Vec::with_capacity(letters.len());
        for &letter in letters {
            let cost = node.cost + self.space.generators()[letter].cost;
            if cost > threshold {
                *next_threshold = cost.min(*next_threshold);
                continue;
            }
            let child = self.create_child(node, letter);
            if self.space.is_legal(&child.position) {
                children.push(child);
            }
        }
        children
    }

    /// Returns the node whose suffix is `letter` followed by the suffix of `node`.
    fn create_child(&self, node: &SearchNode, letter: usize) -> SearchNode {
        SearchNode {
            position: node
                .position
                .apply_permutation(&self.inverse_generators[letter]),
            word: [&node.word[..], &[letter]].concat(),
            cost: node.cost + self.space.generators()[letter].cost,
        }
    }

    /// Returns the hit for `node`, if the table has its position.
    fn look_up_node(&self, node: SearchNode) -> Option<TableHit> {
        let total_cost = node.cost + self.table.entries().find_depth(&node.position)?;
        Some(TableHit { total_cost, node })
    }

    /// Extends the word of `node`, whose position is in the table, back to a goal.
    fn complete_word(&self, node: SearchNode) -> Word {
        let entries = self.table.entries();
        let find_parent = |position: &Position| {
            let depth = entries.find_depth(position)?;
            let filtered = entries.filter_words(position, 1, None, &self.move_pairs);
            filtered.words.into_iter().flatten().find_map(|letter| {
                let parent = position.apply_permutation(&self.inverse_generators[letter]);
                let cost = self.space.generators()[letter].cost;
                (entries.find_depth(&parent)? + cost == depth).then_some((letter, parent))
            })
        };
        let SearchNode {
            mut position,
            mut word,
            ..
        } = node;
        while let Some((letter, parent)) = find_parent(&position) {
            word.push(letter);
            position = parent;
        }
        word
    }
}

/// Returns the expected number of nodes of the iteration after those with `node_counts` nodes.
fn predict_node_count(node_counts: &[f64]) -> f64 {
    // Thresholds skip the costs that no word has, so consecutive iterations are comparable.
    predict_next_level(node_counts, 1)
}
