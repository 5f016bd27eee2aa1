//! Lists antipodes from a frontier table: enumerates the cosets of a depth, and finds each word by
//! a backward depth-first search into the table.
//!
//! Buckets are unordered, so each large bucket that the search reaches gets a hash index. A lookup
//! then takes constant time, and the listing is linear in the number of antipodes.

use std::collections::hash_map::Entry;
use std::hash::BuildHasher;
use std::ops::ControlFlow;

use cubecensus_puzzle::Position;
use hashbrown::HashTable;
use itertools::Itertools;
use rustc_hash::{FxBuildHasher, FxHashMap};

use super::counter::CosetCounter;
use super::engine::CosetEngine;
use crate::antipodes::{AntipodeCollector, Antipodes, list_coset_representatives};
use crate::error::{CheckError, Error};
use crate::frontier::FrontierTable;
use crate::move_pruning::{AutomatonState, CanonicalSequenceAutomaton};
use crate::observer::Observer;
use crate::symmetry::sym_coordinate::{ClassIndex, SymCoordinate};

/// A bucket with fewer entries than this is scanned.
const MIN_INDEXED_ENTRIES: usize = 64;
/// An upper bound on the bytes of a hash index for each entry, at the minimum load factor.
const INDEX_BYTES_PER_ENTRY: usize = 14;

impl CosetEngine<'_> {
    /// Returns up to `max_count` positions at `depth`.
    ///
    /// # Errors
    ///
    /// `observer` cancels the listing, the memory limit is reached, or a word fails its replay.
    pub fn find_antipodes(
        &self,
        depth: u32,
        max_count: usize,
        observer: &dyn Observer,
    ) -> Result<Antipodes, Error> {
        let table = &self.table;
        let mut collector =
            AntipodeCollector::new(table.space(), depth, max_count).with_sink(observer);
        if collector.is_full() {
            return Ok(collector.finish());
        }
        let tables = table.symmetry_tables();
        // The key buffer and the bucket indices each take up to half of the free memory.
        let memory_bytes = self.free_bytes() / 2;
        let limits = self.compute_worker_limits(depth, memory_bytes, 1);
        let mut counter = CosetCounter::new(self, observer, limits)?;
        let mut finder = WordFinder {
            table,
            automaton: self.automaton(),
            observer,
            bucket_indices: FxHashMap::default(),
            free_bytes: memory_bytes,
        };
        for class in table.classes_at_depth(depth).flatten() {
            let stabiliser = table.sym_coordinates().stabiliser(class);
            let mut symmetries = None;
            let mut result = Ok(());
            let flow = counter.visit_distinct_keys(depth, class, &mut |keys, key_index| {
                let symmetries = symmetries
                    .get_or_insert_with(|| list_coset_representatives(tables, stabiliser));
                let position = table.unpack_position(class, keys, key_index);
                let find_word = || finder.find_shortest_word(&position, depth);
                result = collector.push_images(&position, tables, symmetries, find_word);
                match result.is_err() || collector.is_full() {
                    true => ControlFlow::Break(()),
                    false => ControlFlow::Continue(()),
                }
            })?;
            result?;
            if flow.is_break() {
                break;
            }
        }
        Ok(collector.finish())
    }
}

/// Finds shortest words for positions of known depth.
struct WordFinder<'a> {
    table: &'a FrontierTable<'a>,
    automaton: &'a CanonicalSequenceAutomaton,
    observer: &'a dyn Observer,
    /// For a depth and a class, the entries of its bucket, hashed by in-coset coordinate.
    bucket_indices: FxHashMap<(u32, ClassIndex), HashTable<u32>>,
    /// The memory left for further indices. A bucket whose index does not fit is scanned.
    free_bytes: usize,
}

/// A node on the path of the depth-first search.
struct SuffixNode<'a> {
    coordinate: SymCoordinate,
    depth: u32,
    /// The generators that are not tried yet, each with the automaton's next state.
    transitions: std::slice::Iter<'a, (u32, AutomatonState)>,
}

impl<'a> WordFinder<'a> {
    /// Returns a word of cost `depth` from a goal to `end`, whose distance must be `depth`.
    fn find_shortest_word(&mut self, end: &Position, depth: u32) -> Result<Vec<usize>, Error> {
        let table = self.table;
        let classes = table.sym_coordinates();
        let tables = table.symmetry_tables();
        let mut position = end.clone();
        let mut reversed_word = Vec::new();
        let root = table
            .find_sym_coordinate(end)
            .ok_or(CheckError::MissingPath { depth })?;
        let mut path = vec![self.create_node(root, depth, CanonicalSequenceAutomaton::START)];
        while let Some(node) = path.last_mut() {
            if node.depth == 0 {
                reversed_word.reverse();
                return Ok(reversed_word);
            }
            let Some(&(generator_index, state)) = node.transitions.next() else {
                path.pop();
                if let Some(generator_index) = reversed_word.pop() {
                    position = position.apply_permutation(&tables.moves()[generator_index]);
                }
                continue;
            };
            let generator_index = generator_index as usize;
            let cost = table.space().generators()[generator_index].cost;
            let Some(depth) = node.depth.checked_sub(cost) else {
                continue;
            };
            let inverse_index = tables.inverse_move(generator_index);
            let coordinate = classes.apply_move(node.coordinate, inverse_index);
            if coordinate.class >= classes.class_count_within(depth) {
                continue;
            }
            self.observer.check_cancelled()?;
            let predecessor = position.apply_permutation(&tables.moves()[inverse_index]);
            if depth >= table.level_count() || self.is_stored(&predecessor, coordinate, depth) {
                position = predecessor;
                reversed_word.push(generator_index);
                path.push(self.create_node(coordinate, depth, state));
            }
        }
        Err(CheckError::MissingPath { depth }.into())
    }

    /// Returns the node for `coordinate` at `depth`, which the automaton reaches in `state`.
    fn create_node(
        &self,
        coordinate: SymCoordinate,
        depth: u32,
        state: AutomatonState,
    ) -> SuffixNode<'a> {
        // Within the table every step is verified by a lookup, so no word needs to be pruned.
        let is_stored = depth < self.table.level_count();
        let state = if is_stored {
            CanonicalSequenceAutomaton::START
        } else {
            state
        };
        SuffixNode {
            coordinate,
            depth,
            transitions: self.automaton.transitions(state).iter(),
        }
    }

    /// Whether level `depth` of the table contains `position`, whose coset is at `coordinate`.
    fn is_stored(&mut self, position: &Position, coordinate: SymCoordinate, depth: u32) -> bool {
        let table = self.table;
        let layout = table.layout();
        let bucket = table.bucket(depth, coordinate.class);
        if bucket.is_empty() {
            return false;
        }
        let symmetry = &table.symmetry_tables().symmetries()[usize::from(coordinate.symmetry)];
        let state = layout
            .projection()
            .project_position(table.space(), &symmetry.map_position(position));
        if bucket.len() < MIN_INDEXED_ENTRIES {
            return bucket.find_entry(layout, &state).is_some();
        }
        let read_state = |entry_index: u32| {
            (0..state.len()).map(move |slot| bucket.read_slot(layout, entry_index as usize, slot))
        };
        let index_bytes = bucket.len() * INDEX_BYTES_PER_ENTRY;
        let index = match self.bucket_indices.entry((depth, coordinate.class)) {
            Entry::Occupied(entry) => entry.into_mut(),
            Entry::Vacant(_) if index_bytes > self.free_bytes => {
                return bucket.find_entry(layout, &state).is_some();
            }
            Entry::Vacant(entry) => {
                self.free_bytes -= index_bytes;
                let hash_entry = |&entry_index: &u32| {
                    FxBuildHasher.hash_one(read_state(entry_index).collect_vec())
                };
                let mut index = HashTable::with_capacity(bucket.len());
                for entry_index in 0..bucket.len() as u32 {
                    index.insert_unique(hash_entry(&entry_index), entry_index, hash_entry);
                }
                entry.insert(index)
            }
        };
        let is_match = |&entry_index: &u32| read_state(entry_index).eq(state.iter().copied());
        index
            .find(FxBuildHasher.hash_one(&state), is_match)
            .is_some()
    }
}
