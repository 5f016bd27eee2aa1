//! The optimal words of one position, as a shortest-path DAG that is built backwards from it, and
//! the position's factorisation at the DAG's dominators.

use std::collections::BTreeMap;

use cubecensus_engine::internal::normalise_word_rotation;
use cubecensus_puzzle::{Permutation, Position, Space};
use itertools::Itertools;
use num_bigint::BigUint;

use crate::Word;
use crate::distance::{ExactSearch, SearchLimits, SearchResult};
use crate::error::Error;
use crate::means::Means;
use crate::syllable_error::SyllableError;

/// The maximum number of positions on the optimal words of one position.
const MAX_PATH_NODES: usize = 1_000_000;
/// The DAG may take the memory divided by this; the search takes the rest.
const DAG_MEMORY_DIVISOR: u64 = 4;

/// An edge of the DAG.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
struct PathEdge {
    generator_index: usize,
    target_index: usize,
}

/// A position on an optimal word.
#[derive(Clone, Debug)]
struct PathNode {
    depth: u32,
    position: Position,
    /// Sorted by generator.
    successors: Vec<PathEdge>,
}

/// Finds the optimal words of positions of one space, and reuses its search table.
pub struct Factoriser<'a> {
    space: &'a Space,
    /// The inverse of each generator.
    inverse_moves: Vec<Permutation>,
    search: ExactSearch<'a>,
    limits: SearchLimits,
    /// The resources of the DAG.
    dag_means: Means<'a>,
}

impl<'a> Factoriser<'a> {
    /// Returns a factoriser of `space` that uses `means`. It searches to `max_depth`, or by default
    /// for some seconds at most.
    pub fn new(space: &'a Space, max_depth: Option<u32>, means: Means<'a>) -> Self {
        let dag_bytes = means.memory / DAG_MEMORY_DIVISOR;
        let search_means = Means {
            memory: means.memory - dag_bytes,
            ..means
        };
        Self {
            space,
            inverse_moves: (space.generators().iter())
                .map(|generator| generator.permutation.inverse())
                .collect(),
            search: ExactSearch::new(space, search_means),
            limits: max_depth.map_or(
                SearchLimits::extended_limits(space),
                SearchLimits::up_to_depth,
            ),
            dag_means: Means {
                memory: dag_bytes,
                ..means
            },
        }
    }

    /// Returns the optimal words of `position`, or `None` if it is unreachable.
    ///
    /// # Errors
    ///
    /// `position` lies beyond the search limit, its DAG is too large, or the search is cancelled.
    pub fn find_optimal_words(
        &mut self,
        position: &Position,
    ) -> Result<Option<OptimalWords>, Error> {
        if self.space.reaches(position) == Some(false) {
            return Ok(None);
        }
        match self.search.find_shortest_word(position, self.limits)? {
            SearchResult::Shortest(_, length) => {
                let nodes = self.build_dag(position, length)?;
                Ok(Some(OptimalWords { nodes }))
            }
            SearchResult::Unreachable => Ok(None),
            SearchResult::AtLeast(lower_bound) => {
                Err(SyllableError::SearchLimit { lower_bound }.into())
            }
        }
    }

    /// Returns the nodes of the DAG of `position`, whose distance is `length`, deepest first.
    fn build_dag(&mut self, position: &Position, length: u32) -> Result<Vec<PathNode>, Error> {
        let generators = self.space.generators();
        let node_bytes = 2 * (size_of::<PathNode>() + generators.len() * size_of::<PathEdge>())
            + size_of_val(position.colours());
        let mut nodes = Vec::new();
        // All successors of a node are deeper, so its edges are complete when it is removed.
        let mut pending = BTreeMap::from([((length, position.clone()), Vec::new())]);
        while let Some(((depth, position), mut successors)) = pending.pop_last() {
            self.dag_means.check_cancelled()?;
            for (generator_index, generator) in generators.iter().enumerate() {
                let Some(parent_depth) = depth.checked_sub(generator.cost) else {
                    continue;
                };
                let parent = (
                    parent_depth,
                    position.apply_permutation(&self.inverse_moves[generator_index]),
                );
                if pending.contains_key(&parent) || self.has_depth(&parent.1, parent_depth)? {
                    pending.entry(parent).or_default().push(PathEdge {
                        generator_index,
                        target_index: nodes.len(),
                    });
                }
            }
            successors.sort_unstable();
            nodes.push(PathNode {
                depth,
                position,
                successors,
            });
            let node_count = nodes.len() + pending.len();
            if node_count > MAX_PATH_NODES {
                return Err(SyllableError::TooManyPathNodes {
                    max_count: MAX_PATH_NODES,
                }
                .into());
            }
            (self.dag_means).check_memory(
                "the graph of the optimal words",
                (node_count * node_bytes) as f64,
            )?;
        }
        Ok(nodes)
    }

    /// Returns whether `position` is legal and its distance is `depth`.
    fn has_depth(&mut self, position: &Position, depth: u32) -> Result<bool, Error> {
        if !self.space.is_legal(position) {
            return Ok(false);
        }
        let result = self
            .search
            .find_shortest_word(position, SearchLimits::up_to_depth(depth))?;
        Ok(matches!(result, SearchResult::Shortest(_, length) if length == depth))
    }
}

/// All optimal words of a position, as the DAG of the positions that they pass through.
#[derive(Clone, Debug)]
pub struct OptimalWords {
    /// In descending order of depth and position: the position first, and its goals last.
    nodes: Vec<PathNode>,
}

impl OptimalWords {
    /// Returns the cost of the words, which is the position's distance.
    pub fn length(&self) -> u32 {
        self.nodes[0].depth
    }

    /// Counts the words.
    pub fn count_words(&self) -> BigUint {
        let mut suffix_counts = vec![BigUint::from(1u8)];
        for node in &self.nodes[1..] {
            let count = (node.successors.iter())
                .map(|edge| &suffix_counts[edge.target_index])
                .sum();
            suffix_counts.push(count);
        }
        self.iter_goal_indices()
            .map(|index| &suffix_counts[index])
            .sum()
    }

    /// Returns the words of `space`, in lexicographic order from each goal. In a free frame each is
    /// conjugated to start from the canonical rotation of its goal.
    pub fn iter_words(&self, space: &Space) -> impl Iterator<Item = Word> {
        self.iter_goal_indices()
            .flat_map(|goal_index| self.iter_paths(goal_index))
            .map(|word| normalise_word_rotation(space, &self.nodes[0].position, &word))
    }

    /// Returns the syllables of the position of `space`: its first word, split at every bottleneck.
    pub fn factorise(&self, space: &Space) -> Vec<Word> {
        let split_depths = self.find_split_depths(space);
        let mut syllables = Vec::new();
        let mut syllable = Word::new();
        let mut depth = 0;
        for letter in self.iter_words(space).next().unwrap_or_default() {
            syllable.push(letter);
            depth += space.generators()[letter].cost;
            if split_depths.binary_search(&depth).is_ok() {
                syllables.push(std::mem::take(&mut syllable));
            }
        }
        syllables
    }

    /// Returns the indices of the nodes at depth 0, in ascending order of position.
    fn iter_goal_indices(&self) -> impl Iterator<Item = usize> {
        (0..self.nodes.len())
            .rev()
            .take_while(|&index| self.nodes[index].depth == 0)
    }

    /// Returns the words from the node at `start_index` to the position, by depth-first search.
    fn iter_paths(&self, start_index: usize) -> impl Iterator<Item = Word> {
        // For each letter of the current word, its edge and the later edges from the same node.
        let mut stack: Vec<&[PathEdge]> = Vec::new();
        let mut next_index = Some(start_index);
        std::iter::from_fn(move || {
            let mut node_index = next_index?;
            while let edges @ [first, ..] = &self.nodes[node_index].successors[..] {
                stack.push(edges);
                node_index = first.target_index;
            }
            let word = stack.iter().map(|edges| edges[0].generator_index).collect();
            while stack.pop_if(|edges| edges.len() == 1).is_some() {}
            next_index = stack.last_mut().map(|edges| {
                *edges = &edges[1..];
                edges[0].target_index
            });
            Some(word)
        })
    }

    /// Returns the ascending depths at which all words of `space` pass through one position.
    fn find_split_depths(&self, space: &Space) -> Vec<u32> {
        let mut split_depths = Vec::new();
        // The maximum depth that an edge from a smaller depth leads to.
        let mut max_target_depth = 0;
        for nodes in self
            .nodes
            .chunk_by(|first, second| first.depth == second.depth)
            .rev()
        {
            let depth = nodes[0].depth;
            let mut positions = nodes
                .iter()
                .map(|node| space.canonicalise_rotation(&node.position));
            if max_target_depth <= depth && positions.all_equal() {
                split_depths.push(depth);
            }
            let edges = nodes.iter().flat_map(|node| &node.successors);
            max_target_depth = edges
                .map(|edge| self.nodes[edge.target_index].depth)
                .fold(max_target_depth, u32::max);
        }
        split_depths
    }
}
