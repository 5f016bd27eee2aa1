//! A resumable depth-first enumeration of suffixes, which writes a record for each.
//!
//! Nodes are expanded in batches, so that their cache misses overlap.

use cubecensus_simd::prelude::*;
use cubecensus_simd::vector::u8x32;
use cubecensus_simd::{dispatch, load, lookup_split_blocks, prefetch};

use super::partitions::{PartitionWriter, STAGED_ITEMS, Staging};
use super::record::{Suffix, SuffixRecord};
use super::shuffles::{FLIP_STATE_OFFSET, WordState, create_root_state};
use super::table::RankedTable;
use crate::cosets::engine::CosetEngine;
use crate::error::Error;
use crate::move_pruning::{AutomatonState, CanonicalSequenceAutomaton};
use crate::observer::Observer;
use crate::symmetry::sym_coordinate::{ClassIndex, SymCoordinate};

/// The number of nodes whose table rows are prefetched together.
const NODES_PER_BATCH: usize = 16;

/// A suffix, and the coset coordinate and the depth before it.
#[derive(Clone, Copy)]
pub(super) struct SuffixNode {
    word: WordState,
    coordinate: SymCoordinate,
    state: AutomatonState,
    depth: u32,
}

/// One thread's state for enumerating suffixes.
#[repr(align(128))]
pub(super) struct SuffixWalker<'t> {
    engine: &'t CosetEngine<'t>,
    table: &'t RankedTable,
    /// The nodes that are not visited yet.
    stack: Vec<SuffixNode>,
    batch: Vec<SuffixNode>,
    /// The records that did not fit `staging`, each with its partition.
    excess_records: Vec<(SuffixRecord, u16)>,
    staging: Box<Staging<SuffixRecord>>,
    /// The shift that gives the partition of a record from its class.
    class_shift: u32,
}

impl<'t> SuffixWalker<'t> {
    /// Creates a walker for the suffixes of `engine` that end in `table`.
    pub fn new(engine: &'t CosetEngine<'t>, table: &'t RankedTable) -> Self {
        Self {
            engine,
            table,
            stack: Vec::new(),
            batch: Vec::new(),
            excess_records: Vec::new(),
            staging: Staging::new(),
            class_shift: 0,
        }
    }

    /// Discards all nodes and records. Further records are partitioned by their class, shifted
    /// right by `class_shift`.
    pub fn reset(&mut self, class_shift: u32) {
        self.stack.clear();
        self.excess_records.clear();
        self.staging.len = 0;
        self.class_shift = class_shift;
    }

    /// Returns nodes whose subtrees have all suffixes of the coset of `class` at each of `depths`:
    /// at least `min_count` nodes, if there are that many.
    pub fn list_roots(
        &mut self,
        class: ClassIndex,
        depths: impl Iterator<Item = u32>,
        min_count: usize,
    ) -> Vec<SuffixNode> {
        let frontier = &self.engine.table;
        let word = create_root_state(
            frontier.space(),
            &self.table.index,
            frontier.sym_coordinates(),
            class,
        );
        let create_root = |depth| SuffixNode {
            word,
            coordinate: SymCoordinate { class, symmetry: 0 },
            state: CanonicalSequenceAutomaton::START,
            depth,
        };
        let mut nodes: Vec<_> = depths.map(create_root).collect();
        let level_count = self.table.level_count();
        while nodes.len() < min_count && nodes.iter().any(|node| node.depth >= level_count) {
            for node in std::mem::take(&mut nodes) {
                if node.depth < level_count {
                    nodes.push(node);
                    continue;
                }
                dispatch!(frontier.simd_token(), simd => {
                    visit_children(simd, self.engine, self.table, &node, |child| nodes.push(child));
                });
            }
        }
        nodes
    }

    /// Writes to `writer` the records of the unfinished subtrees, and of those whose roots
    /// `take_root` returns. Returns `false` if it stops early because no page is free.
    ///
    /// Fails if `observer` cancels.
    pub fn write_records(
        &mut self,
        take_root: impl Fn() -> Option<SuffixNode>,
        writer: &mut PartitionWriter<'_, '_, SuffixRecord>,
        observer: &dyn Observer,
    ) -> Result<bool, Error> {
        loop {
            if !writer.write_items(&mut self.staging) {
                return Ok(false);
            }
            while self.staging.len < STAGED_ITEMS
                && let Some((record, partition)) = self.excess_records.pop()
            {
                self.stage_record(record, partition);
            }
            while self.staging.len < STAGED_ITEMS {
                if self.stack.is_empty() {
                    let Some(root) = take_root() else { break };
                    self.stack.push(root);
                }
                dispatch!(self.engine.table.simd_token(), simd => self.expand_batch(simd));
                observer.check_cancelled()?;
            }
            if self.staging.len == 0 {
                return Ok(true);
            }
        }
    }

    /// Replaces the last nodes of the stack by their children, and stages the leaves.
    #[inline(always)]
    fn expand_batch<S: Simd>(&mut self, simd: S) {
        let (engine, table) = (self.engine, self.table);
        let level_count = table.level_count();
        let mut batch = std::mem::take(&mut self.batch);
        batch.clear();
        batch.extend(
            self.stack
                .drain(self.stack.len().saturating_sub(NODES_PER_BATCH)..),
        );
        for node in &batch {
            let transitions = engine.automaton().transitions(node.state);
            prefetch(transitions, 0);
            prefetch(transitions, transitions.len().saturating_sub(1));
        }
        for node in &batch {
            if node.depth < level_count {
                self.stage_leaf(simd, node);
                continue;
            }
            visit_children(
                simd,
                engine,
                table,
                node,
                #[inline(always)]
                |child| {
                    if child.depth < level_count {
                        self.stage_leaf(simd, &child);
                    } else {
                        engine
                            .table
                            .sym_coordinates()
                            .prefetch_edges(child.coordinate.class);
                        self.stack.push(child);
                    }
                },
            );
        }
        self.batch = batch;
    }

    /// Stages the record of `leaf`, a node whose depth is stored.
    #[inline(always)]
    fn stage_leaf<S: Simd>(&mut self, simd: S, leaf: &SuffixNode) {
        let SymCoordinate { class, symmetry } = leaf.coordinate;
        let word: u8x32<S> = load(simd, &leaf.word);
        let shuffles = &self.table.symmetries[usize::from(symmetry)];
        let mapped_word = lookup_split_blocks(simd, &shuffles.sources, word);
        let sources = u64::from_le_bytes(
            *mapped_word
                .as_slice()
                .first_chunk()
                .expect("it has 32 bytes"),
        );
        let pruning_mask = self.engine.suffix_tables.pruning_mask(leaf.state, symmetry);
        let suffix = Suffix {
            sources: (sources & (u64::MAX >> 8) | u64::from(symmetry) << 56).to_le_bytes(),
            bucket_index: self.table.levels[leaf.depth as usize].start + class,
            flips: (word & 1).simd_eq(1).to_bitmask() as u32 >> FLIP_STATE_OFFSET,
            pruning_mask: pruning_mask as u32,
        };
        self.stage_record(suffix.pack(), (class >> self.class_shift) as u16);
    }

    #[inline(always)]
    fn stage_record(&mut self, record: SuffixRecord, partition: u16) {
        let staging = &mut *self.staging;
        if staging.len < STAGED_ITEMS {
            staging.items[staging.len] = record;
            staging.partitions[staging.len] = partition;
            staging.len += 1;
        } else {
            self.excess_records.push((record, partition));
        }
    }
}

/// Calls `visit` with each child of `parent` in `engine` that can still reach a goal, with its word
/// for `table`.
#[inline(always)]
fn visit_children<S: Simd>(
    simd: S,
    engine: &CosetEngine<'_>,
    table: &RankedTable,
    parent: &SuffixNode,
    mut visit: impl FnMut(SuffixNode),
) {
    let sym_coordinates = engine.table.sym_coordinates();
    let successors = sym_coordinates.move_table_row(parent.coordinate);
    let word: u8x32<S> = load(simd, &parent.word);
    for &(generator, state) in engine.automaton().transitions(parent.state) {
        let data = &engine.suffix_tables.generators[generator as usize];
        let Some(depth) = parent.depth.checked_sub(data.cost) else {
            continue;
        };
        let coordinate = successors.apply_move(data.inverse_move);
        if coordinate.class < sym_coordinates.class_count_within(depth) {
            visit(SuffixNode {
                word: lookup_split_blocks(simd, &table.generators[generator as usize], word).into(),
                coordinate,
                state,
                depth,
            });
        }
    }
}
