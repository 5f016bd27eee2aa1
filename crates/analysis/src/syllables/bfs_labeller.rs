//! The bottleneck rule on a plain breadth-first search, with one label for each node.
//!
//! It uses no symmetry. Its cost for a level is negligible, and it accepts orbits of any size.

use std::ops::Range;

use cubecensus_engine::internal::bfs::BreadthFirstSearch;
use cubecensus_engine::internal::{MemoryBudget, Reservation};
use cubecensus_puzzle::Space;
use itertools::Itertools;
use rayon::prelude::*;

use super::census::RecurrenceTerm;
use super::labeller::{LabelledBatch, Labeller, LevelTask};
use crate::error::Error;
use crate::means::Means;

/// The number of nodes that are processed between checks for cancellation.
const BATCH_NODES: u32 = 1 << 13;
/// The minimum number of nodes in a parallel task.
const MIN_TASK_NODES: usize = 128;

/// The first syllable of a position.
#[derive(Clone, Copy, PartialEq, Eq)]
struct NodeLabel {
    /// 0 for a goal, or for a node that is not yet labelled.
    length: u32,
    /// The first node that is a rotated copy of the syllable.
    node_index: u32,
}

impl NodeLabel {
    const NO_SYLLABLE: Self = Self {
        length: 0,
        node_index: 0,
    };
}

/// A breadth-first search with the labels of all its nodes.
pub(super) struct BfsLabeller<'a> {
    space: &'a Space,
    means: Means<'a>,
    search: BreadthFirstSearch<'a>,
    labels: Vec<NodeLabel>,
    reservation: Reservation,
}

impl<'a> BfsLabeller<'a> {
    /// Returns a labeller of `space` that allocates from `budget`. The observer of `means` can
    /// cancel it.
    pub fn new(space: &'a Space, budget: &MemoryBudget, means: Means<'a>) -> Self {
        Self {
            space,
            means,
            search: BreadthFirstSearch::new(space, budget),
            labels: Vec::new(),
            reservation: budget.reserve_nothing(),
        }
    }

    /// Passes the labels of `parents` along the generator `generator_index` to the level at `depth`.
    fn propagate_labels(&mut self, parents: Range<u32>, generator_index: usize, depth: u32) {
        let find_child = |parent| self.search.successor(parent, generator_index);
        let children: Vec<_> = if parents.len() < 2 * MIN_TASK_NODES {
            parents.clone().map(find_child).collect()
        } else {
            let tasks = parents.clone().into_par_iter().with_min_len(MIN_TASK_NODES);
            tasks.map(find_child).collect()
        };
        let level = self.search.level(depth);
        for (parent, child) in parents.zip(children) {
            let Some(node_index) = child.filter(|child| level.contains(child)) else {
                continue;
            };
            let inherited = self.labels[parent as usize];
            let label = &mut self.labels[node_index as usize];
            let parents_agree = *label == NodeLabel::NO_SYLLABLE || *label == inherited;
            *label = if parents_agree && inherited != NodeLabel::NO_SYLLABLE {
                inherited
            } else {
                NodeLabel {
                    length: depth,
                    node_index,
                }
            };
        }
    }

    /// Gives all rotated copies of each syllable at `depth` the label of the first.
    fn identify_rotated_syllables(&mut self, depth: u32) -> Result<(), Error> {
        for node_index in self.search.level(depth) {
            let label = NodeLabel {
                length: depth,
                node_index,
            };
            if self.labels[node_index as usize] != label {
                continue;
            }
            self.means.check_cancelled()?;
            let position = self.search.position(node_index);
            for rotation in self.space.rotation_group() {
                let copy = self.search.find(&position.apply_permutation(rotation));
                self.labels[copy.expect("a level is closed under rotation") as usize] = label;
            }
        }
        Ok(())
    }
}

impl Labeller for BfsLabeller<'_> {
    fn label_next_level(&mut self, task: LevelTask<'_>) -> Result<Vec<RecurrenceTerm>, Error> {
        let depth = self.search.level_count();
        let node_count = self.search.expand_level(self.means.observer)?;
        if node_count == 0 {
            return Ok(Vec::new());
        }
        self.reservation
            .grow((node_count * size_of::<NodeLabel>()) as u64)?;
        let level = self.search.level(depth);
        self.labels
            .resize(level.end as usize, NodeLabel::NO_SYLLABLE);
        for (generator_index, generator) in self.space.generators().iter().enumerate() {
            let Some(parent_depth) = depth.checked_sub(generator.cost) else {
                continue;
            };
            for parents in split_into_batches(self.search.level(parent_depth)) {
                self.means.check_cancelled()?;
                self.propagate_labels(parents, generator_index, depth);
            }
        }
        if depth > 0 && self.space.rotation_group().len() > 1 {
            self.identify_rotated_syllables(depth)?;
        }
        if let Some(visitor) = task.visitor {
            for nodes in split_into_batches(level.clone()) {
                (visitor.visit)(&LabelledBatch {
                    depth,
                    position_count: nodes.len(),
                    get_position: &|index| self.search.position(nodes.start + index as u32),
                    get_first_length: &|index| self.labels[nodes.start as usize + index].length,
                })?;
            }
        }
        (task.report_positions)(node_count as f64);
        let counts = self.labels[level.start as usize..]
            .iter()
            .counts_by(|label| label.length);
        let terms = counts
            .into_iter()
            .sorted_unstable()
            .map(|(length, count)| RecurrenceTerm {
                length,
                position_count: count as u64,
            });
        Ok(terms.collect())
    }
}

/// Splits `nodes` into ranges of at most [`BATCH_NODES`].
fn split_into_batches(nodes: Range<u32>) -> impl Iterator<Item = Range<u32>> {
    let end = nodes.end;
    (nodes.step_by(BATCH_NODES as usize))
        .map(move |start| start..end.min(start.saturating_add(BATCH_NODES)))
}
