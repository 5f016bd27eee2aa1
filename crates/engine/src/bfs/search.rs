//! Level-synchronous breadth-first search with integer edge costs, over a [`StateSet`].
//!
//! A level is built one generator at a time. A generator is a bijection, so its images are
//! distinct: threads look them up in parallel, and the new ones are appended without further
//! comparisons. The numbering of the states does not depend on the number of threads.

use std::ops::Range;

use cubecensus_puzzle::{Generator, Position, Space};
use rayon::prelude::*;

use super::classes::ClassCounts;
use super::encoding::{StateEncoding, StateMap};
use super::state_set::{ParentEdge, StateSet};
use crate::error::Error;
use crate::growth::is_exhausted;
use crate::observer::Observer;
use crate::projection::Projection;
use crate::row::Row;
use crate::system::memory_budget::{MemoryBudget, Reservation};

/// The approximate bytes of the parent states in one parallel task.
const TASK_BYTES: usize = 32 << 10;
/// The tasks for each thread between two insertion phases.
const TASKS_PER_THREAD: usize = 8;
/// The number of levels whose bookkeeping is reserved at once.
const LEVELS_PER_RESERVATION: usize = 1024;

/// A search from the goals of a space. Every rotated copy of a position is a node of its own.
pub struct BreadthFirstSearch<'a> {
    space: &'a Space,
    encoding: StateEncoding<'a>,
    moves: Vec<StateMap>,
    move_costs: Vec<u32>,
    max_move_cost: u32,
    /// The number of nodes in the whole graph, where it is known.
    total_node_count: Option<u32>,
    states: StateSet,
    /// For each depth, the number of nodes at that depth or less.
    level_ends: Vec<u32>,
    level_reservation: Reservation,
    is_bipartite: bool,
    /// One buffer for each task of a batch.
    buffers: Vec<SuccessorBuffer>,
}

/// The new states that one task has found.
#[derive(Default)]
struct SuccessorBuffer {
    words: Vec<u32>,
    /// For each state, its hash and the index of its parent.
    entries: Vec<(u32, u32)>,
    has_edge_within_level: bool,
}

impl<'a> BreadthFirstSearch<'a> {
    /// Creates a search of `space` without levels, which allocates from `budget`.
    pub fn new(space: &'a Space, budget: &MemoryBudget) -> Self {
        let mut search =
            Self::with_encoding(space, StateEncoding::new(space), space.generators(), budget);
        search.total_node_count = space
            .size()
            .and_then(|size| (size * space.rotation_group().len()).try_into().ok());
        search
    }

    /// Creates a search of the states of `projection` under `generators`, which ignores the
    /// constraints of `space` and allocates from `budget`. Its nodes are not positions.
    pub(crate) fn from_projection(
        space: &'a Space,
        projection: &Projection,
        generators: &[Generator],
        budget: &MemoryBudget,
    ) -> Self {
        let encoding = StateEncoding::from_projection(space, projection);
        Self::with_encoding(space, encoding, generators, budget)
    }

    /// Creates a search of `space` in `encoding` under `generators`, which allocates from `budget`.
    fn with_encoding(
        space: &'a Space,
        encoding: StateEncoding<'a>,
        generators: &[Generator],
        budget: &MemoryBudget,
    ) -> Self {
        let move_costs: Vec<_> = generators.iter().map(|generator| generator.cost).collect();
        let max_move_cost = move_costs.iter().copied().max().unwrap_or(1);
        Self {
            space,
            moves: generators
                .iter()
                .map(|g| encoding.tabulate_move(&g.permutation))
                .collect(),
            move_costs,
            max_move_cost,
            total_node_count: None,
            states: StateSet::new(encoding.words_per_state(), budget),
            level_ends: Vec::new(),
            level_reservation: budget.reserve_nothing(),
            is_bipartite: max_move_cost == 1,
            buffers: Vec::new(),
            encoding,
        }
    }

    /// Returns the number of finished levels, which is one more than the last depth.
    pub fn level_count(&self) -> u32 {
        self.level_ends.len() as u32
    }

    /// Returns the number of nodes in the finished levels.
    pub fn node_count(&self) -> u32 {
        self.level_ends.last().copied().unwrap_or(0)
    }

    /// Returns the indices of the nodes at `depth`, which is less than [`Self::level_count`].
    pub fn level(&self, depth: u32) -> Range<u32> {
        let start = depth
            .checked_sub(1)
            .map_or(0, |previous| self.level_ends[previous as usize]);
        start..self.level_ends[depth as usize]
    }

    /// Returns whether the finished levels hold every reachable position.
    pub fn is_complete(&self) -> bool {
        let is_empty = |depth| self.level(depth).is_empty();
        self.total_node_count == Some(self.node_count())
            || is_exhausted(self.max_move_cost, self.level_count(), is_empty)
    }

    /// Returns whether every edge found so far joins two consecutive levels.
    pub(crate) fn is_bipartite(&self) -> bool {
        self.is_bipartite
    }

    /// Returns the maximum cost of a generator.
    pub(crate) fn max_move_cost(&self) -> u32 {
        self.max_move_cost
    }

    /// Returns the parent of the node at `index`, which is no goal, and the generator between them.
    pub(crate) fn find_parent(&self, index: u32) -> (u32, usize) {
        let edge = self.states.parent_edge(index);
        (edge.parent_index, edge.generator_index as usize)
    }

    /// Returns the number of generators.
    pub(crate) fn generator_count(&self) -> usize {
        self.moves.len()
    }

    /// Returns the bytes of one node's state.
    pub(crate) fn state_bytes(&self) -> usize {
        4 * self.encoding.words_per_state()
    }

    /// Returns the number of edges that [`Self::expand_level`] would follow.
    pub(crate) fn count_next_edges(&self) -> usize {
        (0..self.moves.len())
            .map(|index| self.find_parents(index).len())
            .sum()
    }

    /// Returns the index of the node of `position`, if a finished level has it.
    pub fn find(&self, position: &Position) -> Option<u32> {
        let state = self.encoding.encode_position(position);
        self.states.find_state(&state, StateSet::hash_state(&state))
    }

    /// Returns the depth of the node at `index`.
    pub fn depth(&self, index: u32) -> u32 {
        self.level_ends.partition_point(|&end| end <= index) as u32
    }

    /// Returns the position of the node at `index`.
    pub fn position(&self, index: u32) -> Position {
        self.encoding.decode_position(self.states.state(index))
    }

    /// Returns the node to which generator `generator_index` takes the node at `index`, if a
    /// finished level has it.
    pub fn successor(&self, index: u32, generator_index: usize) -> Option<u32> {
        let mut image = vec![0; self.encoding.words_per_state()];
        (self.encoding).apply_move(
            &self.moves[generator_index],
            self.states.state(index),
            &mut image,
        );
        self.states.find_state(&image, StateSet::hash_state(&image))
    }

    /// Returns the index of a goal, and a shortest word from that goal to the node at `index`.
    pub fn find_path(&self, mut index: u32) -> (usize, Vec<usize>) {
        let mut word = Vec::new();
        while index >= self.level_ends[0] {
            let (parent_index, generator_index) = self.find_parent(index);
            word.push(generator_index);
            index = parent_index;
        }
        word.reverse();
        (self.states.parent_edge(index).parent_index as usize, word)
    }

    /// Adds the next level, starting with the goals, and returns its number of nodes.
    ///
    /// Inside a rayon pool it uses the pool's threads, and otherwise only the calling thread.
    ///
    /// # Errors
    ///
    /// The budget is exhausted, or `observer` cancels. The finished levels stay valid.
    pub fn expand_level(&mut self, observer: &dyn Observer) -> Result<usize, Error> {
        let start = self.node_count();
        self.reserve_level()?;
        let result = if self.level_ends.is_empty() {
            self.insert_goals()
        } else {
            (0..self.moves.len()).try_for_each(|index| self.apply_generator(index, observer))
        };
        result.inspect_err(|_| self.states.truncate(start))?;
        self.level_ends.push(self.states.len());
        Ok((self.states.len() - start) as usize)
    }

    /// Adds the next level from the parent `edges` of its nodes, as an earlier search found them.
    pub(crate) fn replay_level<E: From<Error>>(
        &mut self,
        edges: impl Iterator<Item = Result<ParentEdge, E>>,
    ) -> Result<(), E> {
        self.reserve_level()?;
        // The edges within a level are not examined.
        self.is_bipartite = false;
        let mut state = vec![0; self.encoding.words_per_state()];
        for edge in edges {
            let edge = edge?;
            if self.level_ends.is_empty() {
                state = self
                    .encoding
                    .encode_position(&self.space.goals()[edge.parent_index as usize]);
            } else {
                let map = &self.moves[edge.generator_index as usize];
                self.encoding
                    .apply_move(map, self.states.state(edge.parent_index), &mut state);
            }
            self.states
                .push_state(&state, StateSet::hash_state(&state), edge)?;
        }
        self.level_ends.push(self.states.len());
        Ok(())
    }

    /// Reserves the bookkeeping of the next level.
    fn reserve_level(&mut self) -> Result<(), Error> {
        if self.level_ends.len() % LEVELS_PER_RESERVATION == LEVELS_PER_RESERVATION - 1 {
            self.level_reservation
                .grow((2 * LEVELS_PER_RESERVATION * size_of::<u32>()) as u64)?;
        }
        Ok(())
    }

    /// Returns the row of the finished level at `depth`, with class counts if `counts_classes`.
    ///
    /// # Errors
    ///
    /// `observer` cancels.
    pub fn count_row(
        &self,
        depth: u32,
        counts_classes: bool,
        observer: &dyn Observer,
    ) -> Result<Row, Error> {
        let level = self.level(depth);
        let counts =
            (counts_classes.then(|| self.count_classes(level.clone(), observer))).transpose()?;
        Ok(Row {
            depth,
            positions: (level.len() / self.space.rotation_group().len()) as u128,
            classes_sym: counts.map(|counts| counts.symmetry_class_count),
            classes_sym_inv: counts
                .filter(|_| self.space.has_inversion())
                .map(|counts| counts.inversion_class_count),
        })
    }

    /// Counts the classes that `nodes` represent, unless `observer` cancels.
    fn count_classes(
        &self,
        nodes: Range<u32>,
        observer: &dyn Observer,
    ) -> Result<ClassCounts, Error> {
        let count_task = |task: Range<u32>| {
            observer.check_cancelled()?;
            let count_node = |index| {
                ClassCounts::from_state(self.space, &self.encoding, self.states.state(index))
            };
            Ok(task
                .map(count_node)
                .fold(ClassCounts::default(), std::ops::Add::add))
        };
        let task_len = self.task_len();
        if nodes.len() <= task_len {
            return count_task(nodes);
        }
        let tasks: Vec<_> = split_range(nodes, task_len).collect();
        (tasks.into_par_iter().map(count_task)).try_reduce(ClassCounts::default, |a, b| Ok(a + b))
    }

    /// Returns the number of nodes in one parallel task.
    fn task_len(&self) -> usize {
        (TASK_BYTES / self.state_bytes()).clamp(1, 1024)
    }

    fn insert_goals(&mut self) -> Result<(), Error> {
        for (goal_index, goal) in (0..).zip(self.space.goals()) {
            let state = self.encoding.encode_position(goal);
            let hash = StateSet::hash_state(&state);
            if self.states.find_state(&state, hash).is_none() {
                let edge = ParentEdge {
                    parent_index: goal_index,
                    generator_index: 0,
                };
                self.states.push_state(&state, hash, edge)?;
            }
        }
        Ok(())
    }

    /// Returns the nodes that generator `generator_index` takes to the next level.
    fn find_parents(&self, generator_index: usize) -> Range<u32> {
        let cost = self.move_costs[generator_index];
        self.level_count()
            .checked_sub(cost)
            .map_or(0..0, |depth| self.level(depth))
    }

    /// Appends the new nodes that generator `generator_index` reaches, unless `observer` cancels.
    fn apply_generator(
        &mut self,
        generator_index: usize,
        observer: &dyn Observer,
    ) -> Result<(), Error> {
        let parents = self.find_parents(generator_index);
        let task_len = self.task_len();
        let task_count = if parents.len() > task_len && rayon::current_thread_index().is_some() {
            TASKS_PER_THREAD * rayon::current_num_threads()
        } else {
            1
        };
        let mut buffers = std::mem::take(&mut self.buffers);
        buffers.resize_with(buffers.len().max(task_count), SuccessorBuffer::default);
        for batch in split_range(parents, task_len * task_count) {
            if self.total_node_count == Some(self.states.len()) {
                break;
            }
            observer.check_cancelled()?;
            let buffers = &mut buffers[..batch.len().div_ceil(task_len)];
            if let [buffer] = buffers {
                self.find_successors(generator_index, batch, buffer);
            } else {
                let tasks: Vec<_> = split_range(batch, task_len).collect();
                (buffers.par_iter_mut().zip(tasks))
                    .for_each(|(buffer, task)| self.find_successors(generator_index, task, buffer));
            }
            for buffer in buffers {
                self.append_successors(generator_index, buffer)?;
            }
        }
        self.buffers = buffers;
        Ok(())
    }

    /// Fills `buffer` with the new, legal images of `parents` under generator `generator_index`.
    fn find_successors(
        &self,
        generator_index: usize,
        parents: Range<u32>,
        buffer: &mut SuccessorBuffer,
    ) {
        let word_count = self.encoding.words_per_state();
        let map = &self.moves[generator_index];
        let last_level = self.level(self.level_count() - 1);
        buffer
            .words
            .resize(buffer.words.len().max(parents.len() * word_count), 0);
        buffer.entries.clear();
        // Hashing every image first lets the cache misses of the lookups overlap.
        for (parent_index, image) in parents.zip(buffer.words.chunks_exact_mut(word_count)) {
            self.encoding
                .apply_move(map, self.states.state(parent_index), image);
            let hash = StateSet::hash_state(image);
            self.states.prefetch_cell(hash);
            buffer.entries.push((hash, parent_index));
        }
        let mut new_count = 0;
        for index in 0..buffer.entries.len() {
            let words = index * word_count..(index + 1) * word_count;
            let image = &buffer.words[words.clone()];
            if let Some(known) = self.states.find_state(image, buffer.entries[index].0) {
                buffer.has_edge_within_level |= last_level.contains(&known);
            } else if self.encoding.is_legal(image) {
                if new_count < index {
                    buffer.words.copy_within(words, new_count * word_count);
                    buffer.entries[new_count] = buffer.entries[index];
                }
                new_count += 1;
            }
        }
        buffer.entries.truncate(new_count);
    }

    /// Appends the states in `buffer`, which generator `generator_index` has reached.
    fn append_successors(
        &mut self,
        generator_index: usize,
        buffer: &SuccessorBuffer,
    ) -> Result<(), Error> {
        self.is_bipartite &= !buffer.has_edge_within_level;
        for &(hash, _) in &buffer.entries {
            self.states.prefetch_cell(hash);
        }
        let states = buffer.words.chunks_exact(self.encoding.words_per_state());
        for (state, &(hash, parent_index)) in states.zip(&buffer.entries) {
            let edge = ParentEdge {
                parent_index,
                generator_index: generator_index as u32,
            };
            self.states.push_state(state, hash, edge)?;
        }
        Ok(())
    }
}

/// Splits `range` into consecutive ranges of at most `max_len` indices.
fn split_range(range: Range<u32>, max_len: usize) -> impl Iterator<Item = Range<u32>> {
    let end = range.end;
    (range.step_by(max_len)).map(move |start| start..end.min(start.saturating_add(max_len as u32)))
}
