//! Backward depth-first enumeration of suffixes, from a coset to the buckets of the frontier table.
//!
//! The search expands nodes in batches of equal word length, so that their cache misses overlap.

use super::assignment::WorkerAssignment;
use super::coset::Coset;
use super::subgroups::{SubgroupIndex, SubgroupTable};
use super::suffix_tables::{GeneratorData, SuffixTables};
use super::worker_limits::{NODES_PER_BATCH, WorkerLimits};
use crate::error::Error;
use crate::frontier::{FrontierTable, LevelIndex};
use crate::kernels::{MultiplierId, ProductBatch};
use crate::move_pruning::{AutomatonState, CanonicalSequenceAutomaton};
use crate::symmetry::sym_coordinate::SymCoordinate;

/// A suffix that does not reach a stored level yet.
#[derive(Clone, Copy)]
struct SuffixNode {
    /// The coset coordinate before the suffix.
    coordinate: SymCoordinate,
    state: AutomatonState,
    /// The depth before the suffix.
    depth: u32,
    /// The symmetries of the reduction group that fix every letter of the suffix.
    subgroup: SubgroupIndex,
}

/// A suffix that reaches a stored level.
struct SuffixLeaf {
    coordinate: SymCoordinate,
    state: AutomatonState,
    depth: u32,
    /// The index of the node that `generator` extends, in its batch.
    parent_index: u32,
    generator: u32,
}

/// Nodes whose suffixes have the same length.
#[derive(Default)]
struct NodeBatch {
    word_length: usize,
    nodes: Vec<SuffixNode>,
    /// For each node and key field, the source sticker under the node's suffix.
    sources: Vec<u32>,
}

/// A callback that multiplies and clears a full batch of buckets.
pub(super) type FlushFn<'f, 't> = dyn FnMut(&mut ProductBatch<'t>) -> Result<(), Error> + 'f;

/// One thread's state for enumerating suffixes.
pub(super) struct SuffixEnumerator<'t> {
    table: &'t FrontierTable<'t>,
    tables: &'t SuffixTables,
    subgroups: SubgroupTable<'t>,
    assignment: WorkerAssignment,
    /// The numbers of queued entries and buckets at which `batch` is flushed.
    max_batch_entries: usize,
    max_batch_buckets: usize,
    /// For each automaton state, the multiplier of its word.
    state_multipliers: Vec<MultiplierId>,
    /// Whether a permutation follows each suffix, so that `state_multipliers` do not apply.
    has_final_permutation: bool,
    recycled_batches: Vec<NodeBatch>,
    leaves: Vec<SuffixLeaf>,
    /// The buckets that have been found since the last flush.
    pub batch: ProductBatch<'t>,
}

impl<'t> SuffixEnumerator<'t> {
    /// Creates an enumerator of the suffixes that `tables` accept and that end in `table`, with the
    /// batch sizes of `limits`.
    pub fn new(
        table: &'t FrontierTable<'t>,
        tables: &'t SuffixTables,
        limits: &WorkerLimits,
    ) -> Self {
        let mut batch = ProductBatch::default();
        let state_multipliers = tables
            .state_sources
            .chunks_exact(table.layout().first_stickers().len())
            .map(|sources| batch.add_multiplier(sources.iter().copied().map(u32::from)))
            .collect();
        batch.pin_multipliers();
        Self {
            table,
            tables,
            subgroups: SubgroupTable::new(table.symmetry_tables(), tables.generators.len()),
            assignment: WorkerAssignment::SERIAL,
            max_batch_entries: limits.max_batch_entries(),
            max_batch_buckets: limits.max_batch_buckets,
            state_multipliers,
            has_final_permutation: false,
            recycled_batches: Vec::new(),
            leaves: Vec::new(),
            batch,
        }
    }

    /// Clears the batch, and restricts enumeration to the suffixes of `assignment`.
    pub fn reset(&mut self, assignment: WorkerAssignment) {
        self.batch.clear();
        self.assignment = assignment;
    }

    /// Queues buckets whose products include an image of every position of `coset` under its
    /// reduction group, with duplicates and positions of smaller depth. Calls `flush` on full batches.
    pub fn queue_coset(
        &mut self,
        coset: Coset<'_>,
        flush: &mut FlushFn<'_, 't>,
    ) -> Result<(), Error> {
        if coset.depth < self.table.level_count() {
            if self.assignment.claim_next_word(0, true) {
                self.table
                    .queue_bucket(coset.depth, coset.class, &mut self.batch);
            }
            return Ok(());
        }
        let coordinate = SymCoordinate {
            class: coset.class,
            symmetry: 0,
        };
        self.search_root(coset, coordinate, None, flush)
    }

    /// Queues buckets whose products include every position in the unreduced `coset` that generator
    /// `generator_index` takes to the coset's depth. Calls `flush` on full batches.
    pub fn queue_neighbours(
        &mut self,
        coset: Coset<'_>,
        generator_index: usize,
        flush: &mut FlushFn<'_, 't>,
    ) -> Result<(), Error> {
        let table = self.table;
        let coordinate = table.sym_coordinates().edge(coset.class, generator_index);
        let sources = &self.tables.generators[generator_index].inverse_sources;
        if coset.depth >= table.level_count() {
            return self.search_root(coset, coordinate, Some(sources), flush);
        }
        let bucket = table.bucket(coset.depth, coordinate.class);
        if !bucket.is_empty() {
            let multiplier = self.batch.add_multiplier(sources.iter().copied());
            (self.batch).push(table.layout(), bucket, coordinate.symmetry, multiplier, 0);
        }
        self.flush_if_full(flush)
    }

    /// Queues the suffixes that end at `coordinate`, at the depth and under the group of `coset`.
    /// Each is followed by the permutation with `final_sources`, if those are given. Calls `flush`
    /// on full batches.
    fn search_root(
        &mut self,
        coset: Coset<'_>,
        coordinate: SymCoordinate,
        final_sources: Option<&[u32]>,
        flush: &mut FlushFn<'_, 't>,
    ) -> Result<(), Error> {
        let mut root = self.allocate_node_batch(0);
        root.nodes.push(SuffixNode {
            coordinate,
            state: CanonicalSequenceAutomaton::START,
            depth: coset.depth,
            subgroup: self.subgroups.intern_subgroup(coset.reduction_group),
        });
        self.has_final_permutation = final_sources.is_some();
        root.sources
            .extend(final_sources.unwrap_or(self.table.layout().first_stickers()));
        self.search_subtrees(&root, flush)?;
        self.recycled_batches.push(root);
        Ok(())
    }

    /// Returns an empty batch for nodes of `word_length` letters.
    fn allocate_node_batch(&mut self, word_length: usize) -> NodeBatch {
        let mut nodes = self.recycled_batches.pop().unwrap_or_default();
        nodes.word_length = word_length;
        nodes.nodes.clear();
        nodes.sources.clear();
        nodes
    }

    /// Queues the buckets of all leaves below `parents`, and calls `flush` on full batches.
    fn search_subtrees(
        &mut self,
        parents: &NodeBatch,
        flush: &mut FlushFn<'_, 't>,
    ) -> Result<(), Error> {
        let mut children = self.allocate_node_batch(parents.word_length + 1);
        self.leaves.clear();
        for (parent_index, &parent) in parents.nodes.iter().enumerate() {
            match self.find_uniform_leaf_depth(parent, parents.word_length) {
                Some(depth) => self.expand_to_leaves(parent, parent_index as u32, depth),
                None => self.expand_node(parents, parent_index, &mut children),
            }
            if self.leaves.len() + children.nodes.len() >= NODES_PER_BATCH
                || parent_index + 1 == parents.nodes.len()
            {
                self.queue_leaves(parents, flush)?;
                if !children.nodes.is_empty() {
                    self.search_subtrees(&children, flush)?;
                    children.nodes.clear();
                    children.sources.clear();
                }
            }
        }
        self.recycled_batches.push(children);
        Ok(())
    }

    /// Returns the stored depth of the children of `parent`, whose suffix has `word_length` letters,
    /// if all of them are leaves at that depth that this thread processes.
    #[inline]
    fn find_uniform_leaf_depth(&self, parent: SuffixNode, word_length: usize) -> Option<u32> {
        let depth = parent.depth.checked_sub(self.tables.uniform_cost?)?;
        let needs_all_children = parent.subgroup == SubgroupTable::TRIVIAL
            && self.assignment.owns_all_words(word_length + 1);
        (needs_all_children && depth < self.table.level_count()).then_some(depth)
    }

    /// Adds all children of `parent`, node `parent_index` of its batch, as leaves at `depth`.
    ///
    /// Nearly all nodes take this fast path. A child beyond the table's classes has an empty bucket.
    #[inline]
    fn expand_to_leaves(&mut self, parent: SuffixNode, parent_index: u32, depth: u32) {
        let successors = self
            .table
            .sym_coordinates()
            .move_table_row(parent.coordinate);
        let level = self.table.level_index(depth);
        let transitions = self.tables.automaton.transitions(parent.state);
        let generators = &self.tables.generators[..];
        self.leaves
            .extend(transitions.iter().map(|&(generator, state)| {
                let coordinate = successors.apply_move(generators[generator as usize].inverse_move);
                level.prefetch(coordinate.class);
                SuffixLeaf {
                    coordinate,
                    state,
                    depth,
                    parent_index,
                    generator,
                }
            }));
    }

    /// Adds each child of node `parent_index` of `parents` that can still reach a goal, either to the
    /// leaves or to `children`.
    #[inline]
    fn expand_node(&mut self, parents: &NodeBatch, parent_index: usize, children: &mut NodeBatch) {
        let sym_coordinates = self.table.sym_coordinates();
        let parent = parents.nodes[parent_index];
        let successors = sym_coordinates.move_table_row(parent.coordinate);
        let level_count = self.table.level_count();
        let field_count = self.table.layout().first_stickers().len();
        for &(generator, state) in self.tables.automaton.transitions(parent.state) {
            let Some(subgroup) = self
                .subgroups
                .stabilise_generator(parent.subgroup, generator)
            else {
                continue;
            };
            let GeneratorData {
                cost,
                inverse_move,
                permutation,
                ..
            } = &self.tables.generators[generator as usize];
            let Some(depth) = parent.depth.checked_sub(*cost) else {
                continue;
            };
            let coordinate = successors.apply_move(*inverse_move);
            let is_leaf = depth < level_count;
            if coordinate.class >= sym_coordinates.class_count_within(depth)
                || !self
                    .assignment
                    .claim_next_word(parents.word_length + 1, is_leaf)
            {
                continue;
            }
            if is_leaf {
                self.table.level_index(depth).prefetch(coordinate.class);
                self.leaves.push(SuffixLeaf {
                    coordinate,
                    state,
                    depth,
                    parent_index: parent_index as u32,
                    generator,
                });
            } else {
                sym_coordinates.prefetch_edges(coordinate.class);
                children.nodes.push(SuffixNode {
                    coordinate,
                    state,
                    depth,
                    subgroup,
                });
                let sources = &parents.sources[parent_index * field_count..][..field_count];
                children
                    .sources
                    .extend(sources.iter().map(|&sticker| permutation[sticker as usize]));
            }
        }
    }

    /// Queues the bucket of each leaf, whose parent is in `parents`, and calls `flush` if the batch
    /// is then full.
    fn queue_leaves(
        &mut self,
        parents: &NodeBatch,
        flush: &mut FlushFn<'_, 't>,
    ) -> Result<(), Error> {
        let layout = self.table.layout();
        let tables = self.tables;
        let first_bucket_index = self.batch.bucket_count();
        let field_count = layout.first_stickers().len();
        let has_state_multiplier = !self.has_final_permutation
            && (tables.automaton).encodes_whole_words(parents.word_length + 1);
        let mut level_depth = u32::MAX;
        let mut level = LevelIndex::default();
        for &SuffixLeaf {
            coordinate,
            state,
            depth,
            parent_index,
            generator,
        } in &self.leaves
        {
            if level_depth != depth {
                level_depth = depth;
                level = self.table.level_index(depth);
            }
            let bucket = level.bucket(coordinate.class);
            if bucket.is_empty() {
                continue;
            }
            let multiplier = if has_state_multiplier {
                self.state_multipliers[state as usize]
            } else {
                let permutation = &tables.generators[generator as usize].permutation;
                let sources =
                    &parents.sources[parent_index as usize * field_count..][..field_count];
                self.batch
                    .add_multiplier(sources.iter().map(|&sticker| permutation[sticker as usize]))
            };
            let pruning_mask = tables.pruning_mask(state, coordinate.symmetry);
            self.batch.push(
                layout,
                bucket,
                coordinate.symmetry,
                multiplier,
                pruning_mask,
            );
        }
        self.leaves.clear();
        self.batch.prefetch_buckets(first_bucket_index);
        self.flush_if_full(flush)
    }

    /// Calls `flush` if the batch is full.
    fn flush_if_full(&mut self, flush: &mut FlushFn<'_, 't>) -> Result<(), Error> {
        if self.batch.entry_count() >= self.max_batch_entries
            || self.batch.bucket_count() >= self.max_batch_buckets
        {
            flush(&mut self.batch)?;
        }
        Ok(())
    }
}
