//! Bidirectional Dijkstra search, on two hash tables of packed positions with bucket queues.
//!
//! It needs no plan and detects every duplicate, so its work is bounded by the size of the space
//! whatever the orbits, the diameter or the costs. The tree that grows from the goals is retained
//! for later searches.

use std::collections::BTreeMap;

use cubecensus_engine::StopReason;
use cubecensus_engine::internal::bfs::{ParentEdge, StateEncoding, StateMap, StateSet};
use cubecensus_engine::internal::{MemoryBudget, Reservation};
use cubecensus_puzzle::{Position, Space};
use rayon::prelude::*;

use super::search_limits::SearchResult;
use crate::error::Error;
use crate::means::Means;

/// The approximate bytes of the successors that are generated before any is inserted.
const BATCH_BYTES: usize = 1 << 19;
/// The number of parallel tasks of a full batch.
const TASKS_PER_BATCH: usize = 16;
/// The peak bytes of a distance or a queue entry, in a vector that doubles.
const BYTES_PER_ENTRY: usize = 2 * size_of::<u32>();
/// The bytes of a bucket of the queue, beside its entries.
const BYTES_PER_BUCKET: usize = 96;
/// The maximum distance, which leaves a margin to add a move's cost without overflow.
const MAX_DISTANCE: u32 = u32::MAX - (1 << 16);

/// Finds shortest words from the goals of a space.
pub(super) struct BidirectionalDijkstra<'a> {
    space: &'a Space,
    means: Means<'a>,
    encoding: StateEncoding<'a>,
    /// The generators, which expand `goal_tree`.
    forward_moves: Vec<StateMap>,
    /// The inverses of the generators, which expand the tree of a searched position.
    backward_moves: Vec<StateMap>,
    goal_tree: ShortestPathTree,
    /// The states that the trees of all searched positions have expanded.
    backward_expansion_count: usize,
    /// The maximum number of states in a batch.
    batch_length: usize,
    /// The maximum number of states in one task of a batch.
    task_length: usize,
    /// The memory of the moves and of one batch.
    reservation: Reservation,
}

/// The states that have been reached from some roots, with their tentative distances.
struct ShortestPathTree {
    states: StateSet,
    distances: Vec<u32>,
    /// The unexpanded states by distance. An entry is stale if its state's distance has decreased.
    queue: BTreeMap<u32, Vec<u32>>,
    queue_length: usize,
    expansion_count: usize,
    /// The memory of `distances` and `queue`.
    reservation: Reservation,
}

/// A successor that was absent from its tree, or had a greater distance, when it was generated.
struct Candidate {
    hash: u32,
    distance: u32,
    edge: ParentEdge,
    /// The index of the same state in the opposite tree.
    opposite_index: Option<u32>,
}

/// Candidates, with their packed states concatenated.
#[derive(Default)]
struct CandidateList {
    candidates: Vec<Candidate>,
    words: Vec<u32>,
}

/// A state that both trees contain.
#[derive(Clone, Copy)]
struct Intersection {
    cost: u64,
    forward_index: u32,
    backward_index: u32,
}

/// The direction in which a tree grows.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Direction {
    Forward,
    Backward,
}

impl<'a> BidirectionalDijkstra<'a> {
    /// Creates a search of `space` that allocates from `budget` and is cancelled through `means`.
    pub fn new(space: &'a Space, means: Means<'a>, budget: &MemoryBudget) -> Result<Self, Error> {
        let encoding = StateEncoding::new(space);
        let generators = space.generators();
        let candidate_bytes = size_of::<Candidate>() + 4 * encoding.words_per_state();
        let expansion_bytes = generators.len() * candidate_bytes;
        let batch_length = (BATCH_BYTES / expansion_bytes).max(1);
        // Each direction stores a source and at most one twist for each slot.
        let move_bytes = 2 * generators.len() * space.shape().slot_count() * 4 * size_of::<u32>();
        let reservation =
            budget.reserve((move_bytes + 2 * batch_length * expansion_bytes) as u64)?;
        let permutations = generators.iter().map(|generator| &generator.permutation);
        Ok(Self {
            space,
            means,
            forward_moves: (permutations.clone())
                .map(|permutation| encoding.tabulate_move(permutation))
                .collect(),
            backward_moves: permutations
                .map(|permutation| encoding.tabulate_move(&permutation.inverse()))
                .collect(),
            goal_tree: ShortestPathTree::new(&encoding, space.goals(), budget)?,
            backward_expansion_count: 0,
            batch_length,
            task_length: batch_length.div_ceil(TASKS_PER_BATCH),
            reservation,
            encoding,
        })
    }

    /// Returns the number of successors that all searches have generated.
    pub fn total_work(&self) -> f64 {
        self.count_expansions() as f64 * self.forward_moves.len() as f64
    }

    /// Returns the number of states that all searches have expanded.
    fn count_expansions(&self) -> usize {
        self.goal_tree.expansion_count + self.backward_expansion_count
    }

    /// Returns the distance from the goals within which every state has been reached.
    pub fn goal_radius(&self) -> u32 {
        self.goal_tree
            .peek_bucket()
            .map_or(u32::MAX, |bucket| bucket.0)
    }

    /// Returns the number of positions that have been reached from the goals.
    pub fn reached_count(&self) -> usize {
        self.goal_tree.distances.len()
    }

    /// Searches for a shortest word from a goal to `position`, until `target_lower_bound` is
    /// proved.
    ///
    /// Between batches, calls `has_work_left` with this search, and stops if that returns false.
    /// After an error the search must not be used again.
    pub fn find_shortest_word(
        &mut self,
        position: &Position,
        target_lower_bound: u32,
        mut has_work_left: impl FnMut(&Self) -> bool,
    ) -> Result<SearchResult, Error> {
        let roots = std::slice::from_ref(position);
        let mut tree = ShortestPathTree::new(&self.encoding, roots, self.reservation.budget())?;
        let root = tree.states.state(0);
        let root_index = self
            .goal_tree
            .states
            .find_state(root, StateSet::hash_state(root));
        let mut best = root_index.map(|forward_index| Intersection {
            cost: self.goal_tree.distances[forward_index as usize].into(),
            forward_index,
            backward_index: 0,
        });
        let costs = self
            .space
            .generators()
            .iter()
            .map(|generator| generator.cost);
        let min_cost = u64::from(costs.min().unwrap_or(1));
        let mut next_check_count = 0;
        while let Some((forward_radius, forward_length)) = self.goal_tree.peek_bucket()
            && let Some((backward_radius, backward_length)) = tree.peek_bucket()
        {
            // A cheaper word has a state whose predecessor is expanded in the goal tree, and whose
            // successor is expanded in the other tree. Both trees contain that state.
            let lower_bound = u64::from(forward_radius) + u64::from(backward_radius) + min_cost;
            if best.is_some_and(|best| best.cost <= lower_bound) {
                break;
            }
            if lower_bound > u64::from(MAX_DISTANCE) {
                let max_depth = MAX_DISTANCE;
                return Err(Error::Engine(StopReason::DepthLimit { max_depth }.into()));
            }
            // Where buckets are tiny, a check for each would take longer than the expansion.
            let is_check_due = self.count_expansions() >= next_check_count;
            if lower_bound >= u64::from(target_lower_bound)
                || (is_check_due && !has_work_left(self))
            {
                return Ok(SearchResult::AtLeast(lower_bound as u32));
            }
            if is_check_due {
                self.means.check_cancelled()?;
                next_check_count = self.count_expansions() + self.task_length;
            }
            // The goal tree serves every search, so it gets as much work as all the others.
            let forward_total = self.goal_tree.expansion_count + forward_length;
            let direction = if forward_total <= self.backward_expansion_count + backward_length {
                Direction::Forward
            } else {
                Direction::Backward
            };
            self.expand_batch(direction, &mut tree, &mut best)?;
        }
        Ok(best.map_or(SearchResult::Unreachable, |best| {
            let mut word = tree.trace_to_root(best.backward_index);
            word.reverse();
            word.extend(self.goal_tree.trace_to_root(best.forward_index));
            SearchResult::Shortest(word, best.cost as u32)
        }))
    }

    /// Expands one batch of the goal tree or of `position_tree`, according to `direction`, and
    /// replaces `best` by any cheaper intersection.
    fn expand_batch(
        &mut self,
        direction: Direction,
        position_tree: &mut ShortestPathTree,
        best: &mut Option<Intersection>,
    ) -> Result<(), Error> {
        let (tree, opposite_tree, moves) = match direction {
            Direction::Forward => (&mut self.goal_tree, &*position_tree, &self.forward_moves),
            Direction::Backward => (position_tree, &self.goal_tree, &self.backward_moves),
        };
        let batch = tree.pop_batch(self.batch_length);
        if direction == Direction::Backward {
            self.backward_expansion_count += batch.len();
        }
        let expander = Expander {
            space: self.space,
            encoding: &self.encoding,
            moves,
            tree,
            opposite_tree,
        };
        let lists = if batch.len() <= self.task_length {
            vec![expander.list_candidates(&batch)]
        } else {
            let tasks = batch.par_chunks(self.task_length);
            tasks
                .map(|parents| expander.list_candidates(parents))
                .collect()
        };
        for list in lists {
            tree.reserve_entries(list.candidates.len())?;
            let states = list.words.chunks_exact(self.encoding.words_per_state());
            for (candidate, state) in list.candidates.iter().zip(states) {
                let index = tree.relax_state(state, candidate)?;
                let Some(opposite_index) = candidate.opposite_index else {
                    continue;
                };
                let opposite_distance = opposite_tree.distances[opposite_index as usize];
                let cost = u64::from(candidate.distance) + u64::from(opposite_distance);
                if best.is_none_or(|best| cost < best.cost) {
                    let is_forward = direction == Direction::Forward;
                    *best = Some(Intersection {
                        cost,
                        forward_index: if is_forward { index } else { opposite_index },
                        backward_index: if is_forward { opposite_index } else { index },
                    });
                }
            }
        }
        Ok(())
    }
}

/// The read-only data from which threads generate the successors of a batch.
struct Expander<'a> {
    space: &'a Space,
    encoding: &'a StateEncoding<'a>,
    moves: &'a [StateMap],
    tree: &'a ShortestPathTree,
    opposite_tree: &'a ShortestPathTree,
}

impl Expander<'_> {
    /// Lists the legal successors of the states at `parent_indices` that would improve the tree.
    fn list_candidates(&self, parent_indices: &[u32]) -> CandidateList {
        let mut list = CandidateList::default();
        let mut successor = vec![0; self.encoding.words_per_state()];
        for &parent_index in parent_indices {
            let parent = self.tree.states.state(parent_index);
            let parent_distance = self.tree.distances[parent_index as usize];
            let moves = self.moves.iter().zip(self.space.generators());
            for ((state_map, generator), generator_index) in moves.zip(0..) {
                self.encoding.apply_move(state_map, parent, &mut successor);
                let hash = StateSet::hash_state(&successor);
                let distance = parent_distance + generator.cost;
                let known_index = self.tree.states.find_state(&successor, hash);
                if known_index.is_some_and(|index| self.tree.distances[index as usize] <= distance)
                    || !self.encoding.is_legal(&successor)
                {
                    continue;
                }
                list.words.extend_from_slice(&successor);
                list.candidates.push(Candidate {
                    hash,
                    distance,
                    edge: ParentEdge {
                        parent_index,
                        generator_index,
                    },
                    opposite_index: self.opposite_tree.states.find_state(&successor, hash),
                });
            }
        }
        list
    }
}

impl ShortestPathTree {
    /// Creates the tree of the distinct `roots`, packed by `encoding`, that allocates from
    /// `budget`.
    fn new(
        encoding: &StateEncoding,
        roots: &[Position],
        budget: &MemoryBudget,
    ) -> Result<Self, Error> {
        let mut tree = Self {
            states: StateSet::new(encoding.words_per_state(), budget),
            distances: Vec::new(),
            queue: BTreeMap::new(),
            queue_length: 0,
            expansion_count: 0,
            reservation: budget.reserve_nothing(),
        };
        for root in roots {
            let state = encoding.encode_position(root);
            let candidate = Candidate {
                hash: StateSet::hash_state(&state),
                distance: 0,
                edge: ParentEdge {
                    parent_index: 0,
                    generator_index: 0,
                },
                opposite_index: None,
            };
            tree.relax_state(&state, &candidate)?;
        }
        Ok(tree)
    }

    /// Returns the distance and the length of the first bucket of the queue.
    fn peek_bucket(&self) -> Option<(u32, usize)> {
        let (&distance, bucket) = self.queue.first_key_value()?;
        Some((distance, bucket.len()))
    }

    /// Removes up to `max_length` entries from the first bucket, and returns those that are not
    /// stale.
    fn pop_batch(&mut self, max_length: usize) -> Vec<u32> {
        let Some(mut entry) = self.queue.first_entry() else {
            return Vec::new();
        };
        let distance = *entry.key();
        let mut batch = match entry.get().len().saturating_sub(max_length) {
            0 => entry.remove(),
            remaining_length => entry.get_mut().split_off(remaining_length),
        };
        self.queue_length -= batch.len();
        batch.retain(|&index| self.distances[index as usize] == distance);
        self.expansion_count += batch.len();
        batch
    }

    /// Reserves the memory for `added_count` more distances and queue entries.
    fn reserve_entries(&mut self, added_count: usize) -> Result<(), Error> {
        let entry_count = self.distances.len() + self.queue_length + 2 * added_count;
        let bytes = entry_count * BYTES_PER_ENTRY + self.queue.len() * BYTES_PER_BUCKET;
        Ok(self.reservation.resize(bytes as u64)?)
    }

    /// Inserts `state`, or decreases its distance to that of `candidate`. Returns its index.
    fn relax_state(&mut self, state: &[u32], candidate: &Candidate) -> Result<u32, Error> {
        let index = match self.states.find_state(state, candidate.hash) {
            Some(index) if self.distances[index as usize] <= candidate.distance => {
                return Ok(index);
            }
            Some(index) => {
                self.states.set_parent_edge(index, candidate.edge);
                self.distances[index as usize] = candidate.distance;
                index
            }
            None => {
                self.states
                    .push_state(state, candidate.hash, candidate.edge)?;
                self.distances.push(candidate.distance);
                self.distances.len() as u32 - 1
            }
        };
        self.queue
            .entry(candidate.distance)
            .or_default()
            .push(index);
        self.queue_length += 1;
        Ok(index)
    }

    /// Returns the generators on the edges from the state at `index` back to its root.
    fn trace_to_root(&self, mut index: u32) -> Vec<usize> {
        let mut generator_indices = Vec::new();
        while self.distances[index as usize] > 0 {
            let edge = self.states.parent_edge(index);
            generator_indices.push(edge.generator_index as usize);
            index = edge.parent_index;
        }
        generator_indices
    }
}
