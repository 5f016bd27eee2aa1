//! Builds a sym-coordinate table by parallel breadth-first search from the goals.
//!
//! Tasks compute the edges of a batch of classes in parallel. One thread then indexes the new
//! classes in edge order, so class indices do not depend on the thread count or the memory limit.

use std::ops::Range;

use cubecensus_puzzle::Space;
use cubecensus_simd::prelude::*;
use cubecensus_simd::{SimdToken, dispatch, prefetch};
use rayon::prelude::*;
use rustc_hash::FxHashMap;

use super::canonicalise::{Canonicaliser, CanonicaliserScratch};
use super::representatives::RepresentativeSet;
use super::table::{ClassIndex, SymCoordinate, SymCoordinateTable};
use crate::error::Error;
use crate::observer::Observer;
use crate::projection::Projection;
use crate::symmetry::action_table::ActionTable;
use crate::symmetry::tables::{SymmetryIndex, SymmetryTables};
use crate::system::mmap::MmapArray;

/// The number of edges in one task: enough to overlap their cache misses.
const EDGES_PER_TASK: usize = 1024;
/// The number of tasks in one batch. In a small batch, most edges find their class already indexed.
///
/// It determines which edges are copied from their reverses, and so which of several equivalent
/// symmetries an edge has. Stored bitset checkpoints depend on those.
const TASKS_PER_BATCH: usize = 192;
/// The number of classes whose edges are reversed together, to overlap their cache misses.
const REVERSAL_CHUNK_CLASSES: usize = 32;
/// The number of edges between writing a representative and hashing it, to avoid a store-forwarding
/// stall.
const CELL_PREFETCH_DELAY: usize = 2;
/// The number of edges that are computed while a hash cell is loaded from memory.
const WORDS_PREFETCH_DELAY: usize = 12;
/// The value of an edge that is not computed yet. An edge that is really 0 is only computed again.
const UNKNOWN_EDGE: u32 = 0;

/// How many moves from the goals a table extends, and which edges it has.
#[derive(Clone, Copy)]
pub enum BuildDepth {
    /// This many moves, with every edge between the classes.
    AllEdges(u32),
    /// This many moves. Edges within the last level, which no shortest word uses, may be omitted.
    ShortestPathEdges(u32),
}

/// The level of the search that is being expanded.
struct SearchLevel {
    classes: Range<usize>,
    /// Whether new successors are beyond the table's depth.
    is_last: bool,
}

/// An edge whose target had no class index when it was computed.
struct PendingEdge {
    edge_index: usize,
    symmetry: SymmetryIndex,
    /// The stabiliser of the target's representative, or empty if that is trivial.
    stabiliser: Vec<SymmetryIndex>,
}

/// The result of one task.
#[derive(Default)]
struct TaskOutput {
    pending_edges: Vec<PendingEdge>,
    /// The target representative of each pending edge.
    representatives: Vec<u64>,
    has_edge_within_level: bool,
}

/// A table under construction.
struct TableBuilder {
    table: SymCoordinateTable,
    move_actions: ActionTable,
    /// For each move, the first move with the same action on states. Only those are computed: many
    /// moves of a large cube act identically on a few pieces.
    first_equivalents: Vec<usize>,
    stabiliser_indices: FxHashMap<Vec<SymmetryIndex>, u32>,
    /// The number of classes that the memory limit and the packing of edges allow.
    max_class_count: usize,
}

impl SymCoordinateTable {
    /// Indexes the classes of `projection` within `depth` of the goals of `space`, under all
    /// symmetries that act on `projection`. Runs on the current thread pool and the back end of `token`.
    ///
    /// Fails if it needs more than `memory_limit_bytes`, or if `observer` cancels it.
    pub fn build(
        space: &Space,
        projection: Projection,
        depth: BuildDepth,
        memory_limit_bytes: u64,
        token: SimdToken,
        observer: &dyn Observer,
    ) -> Result<Self, Error> {
        let mut builder = TableBuilder::new(space, projection, memory_limit_bytes, token)?;
        let mut edges = MmapArray::zeroed(0)?;
        builder.insert_goals(space, &mut edges)?;

        let (BuildDepth::AllEdges(max_depth) | BuildDepth::ShortestPathEdges(max_depth)) = depth;
        let classes_per_batch = builder.classes_per_task() * TASKS_PER_BATCH;
        let mut classes = 0..builder.table.class_count();
        while !classes.is_empty() {
            let level = SearchLevel {
                classes: classes.clone(),
                is_last: builder.table.level_ends.len() == max_depth as usize,
            };
            builder.table.level_ends.push(classes.end as ClassIndex);
            for start in classes.clone().step_by(classes_per_batch) {
                observer.check_cancelled()?;
                let batch = start..classes.end.min(start + classes_per_batch);
                // At depth 1, an edge back to the first goal can equal `UNKNOWN_EDGE`.
                if level.is_last && matches!(depth, BuildDepth::ShortestPathEdges(2..)) {
                    builder.mark_boundary_edges(&mut edges, batch.clone());
                }
                builder.expand_batch(&mut edges, batch, &level)?;
            }
            classes = classes.end..builder.table.class_count();
        }

        let mut table = builder.table;
        edges.truncate(table.class_count() * table.move_count());
        table.edges = edges;
        table.is_complete = table.level_ends.len() <= max_depth as usize;
        table.representatives.shrink_to_fit();
        table.stabiliser_indices.shrink_to_fit();
        Ok(table)
    }

    /// Returns the memory that does not depend on the number of classes, for `order` symmetries of
    /// `projection`, a projection of `space`, and `move_count` moves.
    pub fn estimate_fixed_bytes(
        space: &Space,
        projection: &Projection,
        order: usize,
        move_count: usize,
    ) -> usize {
        SymmetryTables::estimate_bytes(space, order, move_count)
            + Canonicaliser::estimate_bytes(projection, order)
    }
}

impl TableBuilder {
    /// Creates a builder without classes. The parameters are those of [`SymCoordinateTable::build`].
    fn new(
        space: &Space,
        projection: Projection,
        memory_limit_bytes: u64,
        token: SimdToken,
    ) -> Result<Self, Error> {
        let symmetries = projection.find_symmetries(space);
        let order = symmetries.len();
        let slot_count = projection.slots().len();
        let estimate_fixed_bytes = |move_count| {
            SymCoordinateTable::estimate_fixed_bytes(space, &projection, order, move_count)
        };
        let subtract_from_limit = |bytes| {
            (memory_limit_bytes as usize)
                .checked_sub(bytes)
                .ok_or_else(Error::out_of_memory)
        };
        // The number of moves is not known before the tables exist, so first test a lower bound.
        subtract_from_limit(estimate_fixed_bytes(space.generators().len()))?;
        let symmetry_tables = SymmetryTables::new(space, symmetries);
        let move_count = symmetry_tables.moves().len();
        let fixed_bytes = estimate_fixed_bytes(move_count);
        let class_bytes = subtract_from_limit(fixed_bytes)?;
        let move_actions = ActionTable::from_moves(space, &projection, symmetry_tables.moves());
        let symmetry_bits = order.next_power_of_two().ilog2();
        Ok(Self {
            first_equivalents: move_actions.find_first_equivalents(move_count),
            move_actions,
            stabiliser_indices: FxHashMap::default(),
            max_class_count: (class_bytes
                / SymCoordinateTable::bytes_per_class(slot_count, move_count))
            .min((u32::MAX >> symmetry_bits) as usize),
            table: SymCoordinateTable {
                canonicaliser: Canonicaliser::new(space, &projection, &symmetry_tables),
                representatives: RepresentativeSet::new(slot_count.div_ceil(8).max(1))?,
                edges: MmapArray::zeroed(0)?,
                stabiliser_indices: Vec::new(),
                stabilisers: vec![vec![0]],
                level_ends: Vec::new(),
                is_bipartite: true,
                is_complete: false,
                projection,
                symmetry_tables,
                token,
                symmetry_bits,
                fixed_bytes,
            },
        })
    }

    fn classes_per_task(&self) -> usize {
        EDGES_PER_TASK.div_ceil(self.table.move_count().max(1))
    }

    /// Returns how many tasks can run before their output is indexed, such that the output and the
    /// classes that it adds fit the memory limit.
    fn count_affordable_tasks(&self) -> usize {
        let slot_count = self.table.projection.slots().len();
        let move_count = self.table.move_count().max(1);
        let class_bytes = SymCoordinateTable::bytes_per_class(slot_count, move_count);
        let free_bytes =
            (self.max_class_count - self.table.class_count()).saturating_mul(class_bytes);
        // Vectors that grow by doubling may have twice the capacity that they need.
        let edge_bytes =
            class_bytes + 2 * (size_of::<PendingEdge>() + slot_count.next_multiple_of(8));
        (free_bytes / (self.classes_per_task() * move_count * edge_bytes)).clamp(1, TASKS_PER_BATCH)
    }

    /// Grows the representatives and `edges` for up to `additional` more classes, within the limit.
    fn reserve_classes(
        &mut self,
        edges: &mut MmapArray<u32>,
        additional: usize,
    ) -> Result<(), Error> {
        let required = (self.table.class_count() + additional).min(self.max_class_count);
        let capacity = self.table.representatives.capacity();
        if required > capacity {
            let capacity = required.max(4 * capacity).min(self.max_class_count);
            self.table.representatives.grow(capacity)?;
            edges.grow(capacity * self.table.move_count())?;
        }
        Ok(())
    }

    /// Inserts the class of each goal of `space`, with its row in `edges`.
    fn insert_goals(&mut self, space: &Space, edges: &mut MmapArray<u32>) -> Result<(), Error> {
        let mut words = vec![0; self.table.representatives.words_per_state()];
        let mut scratch = CanonicaliserScratch::default();
        for goal in space.goals() {
            let state = self.table.projection.project_position(space, goal);
            dispatch!(self.table.token, simd => {
                self.table.canonicalise(simd, &state, &mut words, &mut scratch);
            });
            self.reserve_classes(edges, 1)?;
            self.insert_class(&words, self.compute_stabiliser(&scratch.ties))?;
        }
        Ok(())
    }

    /// Returns the class of `representative`, which is inserted with `stabiliser` if it is new. An
    /// empty `stabiliser` is the trivial group.
    fn insert_class(
        &mut self,
        representative: &[u64],
        stabiliser: Vec<SymmetryIndex>,
    ) -> Result<ClassIndex, Error> {
        let table = &mut self.table;
        let class = table.representatives.insert(representative)?;
        if class as usize == table.stabiliser_indices.len() {
            let stabiliser_index = if stabiliser.is_empty() {
                0
            } else {
                *self
                    .stabiliser_indices
                    .entry(stabiliser)
                    .or_insert_with_key(|stabiliser| {
                        table.stabilisers.push(stabiliser.clone());
                        table.stabilisers.len() as u32 - 1
                    })
            };
            table.stabiliser_indices.push(stabiliser_index);
        }
        Ok(class)
    }

    /// Returns the stabiliser of the representative to which all `ties` map one state, or an empty
    /// vector if it is trivial.
    fn compute_stabiliser(&self, ties: &[SymmetryIndex]) -> Vec<SymmetryIndex> {
        let [first, _, ..] = *ties else {
            return Vec::new();
        };
        let tables = &self.table.symmetry_tables;
        let mut stabiliser: Vec<_> = ties
            .iter()
            .map(|&tie| tables.then(tables.inverse(first), tie))
            .collect();
        stabiliser.sort_unstable();
        stabiliser
    }

    /// Marks the unknown `edges` of `batch`, in the last level, as leading beyond the table.
    ///
    /// Edges to the previous level are known from their reverses, except in a class with a
    /// non-trivial stabiliser, where one reverse represents several edges.
    fn mark_boundary_edges(&self, edges: &mut [u32], batch: Range<usize>) {
        let move_count = self.table.move_count();
        let boundary_edge = u32::MAX << self.table.symmetry_bits;
        let rows = edges[batch.start * move_count..batch.end * move_count]
            .chunks_exact_mut(move_count.max(1));
        for (row, &stabiliser_index) in rows.zip(&self.table.stabiliser_indices[batch]) {
            if stabiliser_index == 0 {
                for edge in row {
                    *edge = if *edge == UNKNOWN_EDGE {
                        boundary_edge
                    } else {
                        *edge
                    };
                }
            }
        }
    }

    /// Computes the `edges` of `batch`, a range of classes in `level`, and indexes their new targets.
    fn expand_batch(
        &mut self,
        edges: &mut MmapArray<u32>,
        batch: Range<usize>,
        level: &SearchLevel,
    ) -> Result<(), Error> {
        let move_count = self.table.move_count();
        let classes_per_task = self.classes_per_task();
        let mut start = batch.start;
        while start < batch.end {
            let end = batch
                .end
                .min(start + self.count_affordable_tasks() * classes_per_task);
            let outputs: Vec<_> = edges[start * move_count..end * move_count]
                .par_chunks_mut(classes_per_task * move_count.max(1))
                .enumerate()
                .map(|(task_index, edges)| {
                    self.run_task(edges, start + task_index * classes_per_task, level)
                })
                .collect();
            for output in outputs {
                self.insert_targets(edges, output)?;
            }
            start = end;
        }
        for (move_index, &first) in self.first_equivalents.iter().enumerate() {
            if first != move_index {
                let batch_edges = &mut edges[batch.start * move_count..batch.end * move_count];
                for row in batch_edges.chunks_exact_mut(move_count) {
                    row[move_index] = row[first];
                }
            }
        }
        self.copy_reverse_edges(edges, batch);
        Ok(())
    }

    /// Indexes the targets of the pending edges in `output`, and completes those `edges`.
    fn insert_targets(
        &mut self,
        edges: &mut MmapArray<u32>,
        output: TaskOutput,
    ) -> Result<(), Error> {
        self.table.is_bipartite &= !output.has_edge_within_level;
        self.reserve_classes(edges, output.pending_edges.len())?;
        self.table
            .representatives
            .prefetch_states(&output.representatives);
        let targets = output
            .representatives
            .chunks_exact(self.table.representatives.words_per_state());
        for (target, edge) in targets.zip(output.pending_edges) {
            let class = self.insert_class(target, edge.stabiliser)?;
            edges[edge.edge_index] = class << self.table.symmetry_bits | u32::from(edge.symmetry);
        }
        Ok(())
    }

    /// Writes the reverse of each of the `edges` from `batch` to a later class, so that it need not
    /// be computed. Each thread writes the rows of its own range of later classes.
    fn copy_reverse_edges(&self, edges: &mut [u32], batch: Range<usize>) {
        let table = &self.table;
        let tables = &table.symmetry_tables;
        let move_count = table.move_count();
        let (earlier_edges, later_edges) =
            edges[..table.class_count() * move_count].split_at_mut(batch.end * move_count);
        let batch_edges = &earlier_edges[batch.start * move_count..];
        let classes_per_thread = (table.class_count() - batch.end)
            .div_ceil(rayon::current_num_threads())
            .max(EDGES_PER_TASK);
        let reverse_into = |(task_index, rows): (usize, &mut [u32])| {
            let first_target = batch.end + task_index * classes_per_thread;
            let row_count = rows.len() / move_count;
            for (chunk_index, chunk) in batch_edges
                .chunks(REVERSAL_CHUNK_CLASSES * move_count)
                .enumerate()
            {
                let first_source =
                    (batch.start + chunk_index * REVERSAL_CHUNK_CLASSES) as ClassIndex;
                let find_row = |index: usize| {
                    ((chunk[index] >> table.symmetry_bits) as usize).wrapping_sub(first_target)
                };
                let selected = select_indices(chunk.len(), |index| find_row(index) < row_count);
                for &index in &selected {
                    prefetch(rows, find_row(index as usize) * move_count + move_count / 2);
                }
                for index in selected {
                    let source = first_source + index / move_count as u32;
                    let move_index = (index % move_count as u32) as usize;
                    let symmetry =
                        SymCoordinate::unpack(chunk[index as usize], table.symmetry_bits).symmetry;
                    let reverse_move =
                        tables.inverse_move(tables.conjugate_move(move_index, symmetry));
                    rows[find_row(index as usize) * move_count + reverse_move] =
                        source << table.symmetry_bits | u32::from(tables.inverse(symmetry));
                }
            }
        };
        later_edges
            .par_chunks_mut(classes_per_thread * move_count.max(1))
            .enumerate()
            .for_each(reverse_into);
    }

    /// Computes the unknown `edges`, which are the rows from `first_class` on, all in `level`.
    fn run_task(&self, edges: &mut [u32], first_class: usize, level: &SearchLevel) -> TaskOutput {
        let table = &self.table;
        let words_per_state = table.representatives.words_per_state();
        let equivalents = self.first_equivalents.iter().enumerate();
        let mut is_computed = equivalents.map(|(index, &first)| first == index).cycle();
        let unknown = select_indices(edges.len(), |index| {
            (edges[index] == UNKNOWN_EDGE) & (is_computed.next() == Some(true))
        });
        let mut targets = vec![0; unknown.len() * words_per_state];
        let ties = dispatch!(table.token, simd => {
            self.canonicalise_targets(simd, edges, first_class, &unknown, level, &mut targets)
        });

        let first_unfetched = unknown.len().saturating_sub(WORDS_PREFETCH_DELAY);
        table
            .representatives
            .prefetch_states(&targets[first_unfetched * words_per_state..]);
        let mut output = TaskOutput::default();
        for (&index, target) in unknown.iter().zip(targets.chunks_exact(words_per_state)) {
            let edge = &mut edges[index as usize];
            if let Some(class) = table.representatives.find(target) {
                output.has_edge_within_level |= level.classes.contains(&(class as usize));
                *edge |= class << table.symmetry_bits;
            } else if level.is_last {
                *edge |= u32::MAX << table.symmetry_bits;
            } else {
                let stabiliser = ties
                    .binary_search_by_key(&index, |(tied_index, _)| *tied_index)
                    .map_or(Vec::new(), |tie_index| {
                        self.compute_stabiliser(&ties[tie_index].1)
                    });
                output.representatives.extend(target);
                output.pending_edges.push(PendingEdge {
                    edge_index: first_class * table.move_count() + index as usize,
                    symmetry: *edge as SymmetryIndex,
                    stabiliser,
                });
            }
        }
        output
    }

    /// For each index in `unknown`, writes the representative of that edge's target to `targets`,
    /// and its symmetry to `edges`, which are the rows from `first_class` on. Unless `level` is the
    /// last, returns the indices whose targets are symmetric, each with its tied symmetries.
    #[inline(always)]
    fn canonicalise_targets<S: Simd>(
        &self,
        simd: S,
        edges: &mut [u32],
        first_class: usize,
        unknown: &[u32],
        level: &SearchLevel,
        targets: &mut [u64],
    ) -> Vec<(u32, Vec<SymmetryIndex>)> {
        let table = &self.table;
        let words_per_state = table.representatives.words_per_state();
        let move_count = table.move_count() as u32;
        let mut successor = vec![0; table.projection.slots().len()];
        let mut scratch = CanonicaliserScratch::default();
        let mut ties = Vec::new();
        for (target_index, &index) in unknown.iter().enumerate() {
            let source = table.representative(first_class as ClassIndex + index / move_count);
            self.move_actions
                .apply((index % move_count) as usize, source, &mut successor);
            let target = &mut targets[target_index * words_per_state..][..words_per_state];
            edges[index as usize] = table
                .canonicalise(simd, &successor, target, &mut scratch)
                .into();
            let get_earlier_target = |delay| {
                Some(
                    &targets[target_index.checked_sub(delay)? * words_per_state..]
                        [..words_per_state],
                )
            };
            if let Some(target) = get_earlier_target(CELL_PREFETCH_DELAY) {
                table.representatives.prefetch_cell(target);
            }
            if let Some(target) = get_earlier_target(WORDS_PREFETCH_DELAY) {
                table.representatives.prefetch_words(target);
            }
            if scratch.ties.len() > 1 && !level.is_last {
                ties.push((index, scratch.ties.clone()));
            }
        }
        ties
    }
}

/// Returns the indices below `count` that satisfy `predicate`, without a branch for each.
fn select_indices(count: usize, mut predicate: impl FnMut(usize) -> bool) -> Vec<u32> {
    let mut selected = vec![0; count];
    let mut len = 0;
    for index in 0..count {
        selected[len] = index as u32;
        len += usize::from(predicate(index));
    }
    selected.truncate(len);
    selected
}
