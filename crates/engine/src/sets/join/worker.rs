//! Runs the tasks of a row on each thread.

use std::ops::Range;

use cubecensus_puzzle::Permutation;
use itertools::Itertools;

use super::class_set::{ClassAddress, PARTITION_COUNT};
use super::index::Prefix;
use super::search::{RowSearch, SuffixNode};
use crate::error::Error;
use crate::observer::ListedClass;
use crate::progress::ProgressTracker;
use crate::request::Engine;
use crate::sets::exhaustive::is_in_subset;
use crate::sets::row_sums::RowSums;
use crate::states::StateMap;
use crate::symmetry::tables::SymmetryIndex;
use crate::system::task_rounds::TaskRounds;

/// The number of suffixes whose cache misses overlap.
const BATCH_SUFFIX_COUNT: usize = 128;
/// With this many matches, a suffix is applied as one map rather than letter by letter.
const MIN_MATCHES_FOR_MAP: usize = 24;

impl RowSearch<'_> {
    /// Runs the next of `rounds`, and returns the sums of the classes that it reaches first.
    /// Reports to `progress`.
    pub fn run_round(
        &self,
        rounds: &mut TaskRounds,
        progress: &ProgressTracker<'_>,
    ) -> Result<RowSums, Error> {
        let worker_sums = rounds.run_round(|tasks| {
            let mut worker = Worker::new(self);
            while let Some(task_index) = tasks.take_next() {
                match task_index.checked_sub(PARTITION_COUNT) {
                    None => worker.extend_classes(task_index)?,
                    Some(index) => {
                        progress.report_fraction(index as f64 / self.suffixes.len() as f64, 0.0);
                        worker.run_task(&self.suffixes[index])?;
                    }
                }
                if self.is_finished() {
                    tasks.skip_remaining();
                }
            }
            Ok(worker.sums)
        })?;
        let mut sums = RowSums::default();
        worker_sums.into_iter().for_each(|other| sums.merge(other));
        Ok(sums)
    }
}

/// A whole suffix that awaits its lookup.
struct Leaf {
    hash: u64,
    /// All but the suffix's first letter, from the last back, in the worker's `batch_letters`.
    parent_letters: Range<u32>,
    first_letter: Option<u32>,
    /// The cost of the prefix.
    depth: u32,
}

/// The result of adding a class.
#[derive(Clone, Copy)]
struct AddedClass {
    address: ClassAddress,
    /// Whether the set lacked it, and whether it is also in the subset.
    is_new: bool,
    is_counted: bool,
}

/// One thread's buffers and sums.
struct Worker<'a> {
    search: &'a RowSearch<'a>,
    sums: RowSums,
    /// The letters of the current suffix, from the last back, and the state before each of them.
    letters: Vec<usize>,
    states: Vec<u8>,
    leaves: Vec<Leaf>,
    batch_letters: Vec<usize>,
    entry_ranges: Vec<Range<usize>>,
    /// The canonical state of the latest class, and its key.
    canonical_state: Vec<u8>,
    key: Vec<u8>,
}

impl<'a> Worker<'a> {
    fn new(search: &'a RowSearch<'a>) -> Self {
        Self {
            search,
            sums: RowSums::default(),
            letters: Vec::new(),
            states: Vec::new(),
            leaves: Vec::new(),
            batch_letters: Vec::new(),
            entry_ranges: Vec::new(),
            canonical_state: vec![0; search.join.codec.state_bytes()],
            key: Vec::new(),
        }
    }

    /// Records the successors, under inner generators, of the earlier classes in partition
    /// `partition_index`.
    fn extend_classes(&mut self, partition_index: usize) -> Result<(), Error> {
        let RowSearch { join, observer, .. } = self.search;
        let previous_count = self.sums.position_count();
        let [mut state, mut successor] = [(); 2].map(|()| self.canonical_state.clone());
        for step in &self.search.inner_steps {
            for class_index in step.sources[partition_index].clone() {
                observer.check_cancelled()?;
                let address = ClassAddress {
                    partition_index,
                    class_index,
                };
                join.classes.read_state(address, &mut state);
                for &letter in &step.letters {
                    join.codec.moves[letter].apply(&state, &mut successor);
                    self.add_class(&successor)?;
                }
            }
        }
        join.record_found(self.sums.position_count() - previous_count);
        Ok(())
    }

    /// Records every word that ends with the suffix of `node`.
    fn run_task(&mut self, node: &SuffixNode) -> Result<(), Error> {
        let hash = self.search.join.hasher.hash_state(&node.state);
        self.letters.clone_from(&node.letters);
        self.states.clone_from(&node.state);
        if node.depth <= self.search.index.depth {
            let first_letter = self.letters.pop().map(|letter| letter as u32);
            self.batch_letters.clone_from(&self.letters);
            self.leaves.push(Leaf {
                hash,
                parent_letters: 0..self.letters.len() as u32,
                first_letter,
                depth: node.depth,
            });
        } else {
            self.extend_suffix(hash, node.depth, &node.symmetries)?;
        }
        self.flush_leaves()
    }

    /// Queues the leaves below the current suffix, whose state has `hash`, which leaves `depth` for
    /// the rest of the word, and whose letters `symmetries` fix.
    fn extend_suffix(
        &mut self,
        hash: u64,
        depth: u32,
        symmetries: &[SymmetryIndex],
    ) -> Result<(), Error> {
        let RowSearch { join, index, .. } = self.search;
        let state_bytes = join.codec.state_bytes();
        let state_start = self.states.len() - state_bytes;
        let mut parent_letters = None;
        for &letter in join.pairs.predecessors(self.letters.last().copied()) {
            let Some(depth) = depth.checked_sub(join.codec.space.generators()[letter].cost) else {
                continue;
            };
            let Some(stabiliser) = join.stabilise_letter(symmetries, letter) else {
                continue;
            };
            let hash =
                join.inverse_move_hashers[letter].update_hash(hash, &self.states[state_start..]);
            if depth <= index.depth {
                index.prefetch_directory(hash);
                let parent_letters = parent_letters.get_or_insert_with(|| {
                    let start = self.batch_letters.len() as u32;
                    self.batch_letters.extend(&self.letters);
                    start..self.batch_letters.len() as u32
                });
                self.leaves.push(Leaf {
                    hash,
                    parent_letters: parent_letters.clone(),
                    first_letter: Some(letter as u32),
                    depth,
                });
            } else if !self.search.is_finished() {
                self.states.resize(state_start + 2 * state_bytes, 0);
                let (state, child) = self.states[state_start..].split_at_mut(state_bytes);
                join.codec.inverse_moves[letter].apply(state, child);
                self.letters.push(letter);
                self.extend_suffix(hash, depth, &stabiliser)?;
                self.letters.pop();
                self.states.truncate(state_start + state_bytes);
                // The child may have flushed the batch.
                parent_letters = None;
            }
        }
        if self.leaves.len() >= BATCH_SUFFIX_COUNT {
            self.flush_leaves()?;
        }
        Ok(())
    }

    /// Looks up the queued leaves, and records their matches.
    fn flush_leaves(&mut self) -> Result<(), Error> {
        let RowSearch { join, index, .. } = self.search;
        self.search.observer.check_cancelled()?;
        let mut leaves = std::mem::take(&mut self.leaves);
        self.entry_ranges.clear();
        (self.entry_ranges).extend(leaves.iter().map(|leaf| index.locate_hash(leaf.hash)));
        let previous_count = self.sums.position_count();
        for (leaf_index, leaf) in leaves.iter().enumerate() {
            let entries = index.find_entries(self.entry_ranges[leaf_index].clone(), leaf.hash);
            if !entries.is_empty() {
                self.record_matches(leaf, entries)?;
            }
        }
        join.record_found(self.sums.position_count() - previous_count);
        leaves.clear();
        self.leaves = leaves;
        self.batch_letters.clear();
        Ok(())
    }

    /// Records the word of each prefix in `entries` that `leaf` can follow.
    fn record_matches(&mut self, leaf: &Leaf, entries: &[u64]) -> Result<(), Error> {
        let RowSearch {
            join, table, index, ..
        } = self.search;
        let (codec, generators) = (join.codec, join.codec.space.generators());
        let parent_letters = leaf.parent_letters.start as usize..leaf.parent_letters.end as usize;
        let suffix = (leaf.first_letter.map(|letter| letter as usize).into_iter())
            .chain(self.batch_letters[parent_letters].iter().rev().copied())
            .collect_vec();
        let suffix_map = (entries.len() >= MIN_MATCHES_FOR_MAP).then(|| {
            let identity = Permutation::identity(codec.space.shape().sticker_count());
            let product =
                (suffix.iter()).fold(identity, |p, &l| p.then(&generators[l].permutation));
            StateMap::from_move(codec.space, &codec.projection, &product)
        });
        let suffix_maps = match &suffix_map {
            Some(map) => vec![map],
            None => suffix.iter().map(|&letter| &codec.moves[letter]).collect(),
        };
        let mut buffer = vec![0; 2 * codec.state_bytes()];
        let (mut state, mut scratch) = buffer.split_at_mut(codec.state_bytes());
        for &entry in entries {
            let prefix = index.unpack_entry(entry);
            let letter_cost = prefix.letter.map_or(0, |letter| generators[letter].cost);
            if !join.pairs.allows(prefix.letter, suffix.first().copied())
                || table.get_depth(prefix.state_index) + letter_cost != leaf.depth
            {
                continue;
            }
            match prefix.letter {
                Some(letter) => {
                    codec.moves[letter].apply(table.get_state(prefix.state_index), state)
                }
                None => state.copy_from_slice(table.get_state(prefix.state_index)),
            }
            for map in &suffix_maps {
                map.apply(state, scratch);
                std::mem::swap(&mut state, &mut scratch);
            }
            if let Some(class) = self.add_class(state)?
                && self.search.sink.is_some()
            {
                self.list_class(class, state, prefix, &suffix)?;
            }
        }
        Ok(())
    }

    /// Adds the class of `state` to the set, and to the sums if it is new and in the subset.
    ///
    /// Returns `None` if `state` does not match the pattern, as after a collision of hashes.
    #[inline]
    fn add_class(&mut self, state: &[u8]) -> Result<Option<AddedClass>, Error> {
        let join = self.search.join;
        (join.symmetry_maps).canonicalise(state, &mut self.canonical_state);
        if (join
            .classes
            .pack_state(&self.canonical_state, &mut self.key))
        .is_none()
        {
            return Ok(None);
        }
        let (address, is_new) = join.classes.insert(&self.key)?;
        let is_filtered = || join.subset.match_count() != join.subset.size();
        let is_counted =
            is_new && (!is_filtered() || is_in_subset(join.codec, state, Engine::Join)?);
        if is_counted {
            self.sums.add_class(&join.symmetry_maps, state, None);
        }
        Ok(Some(AddedClass {
            address,
            is_new,
            is_counted,
        }))
    }

    /// Lists `class`, which has the current key. `prefix` and `suffix` lead to its position `state`.
    fn list_class(
        &self,
        class: AddedClass,
        state: &[u8],
        prefix: Prefix,
        suffix: &[usize],
    ) -> Result<(), Error> {
        let search = self.search;
        let join = search.join;
        let build_word = || {
            let (stored_word, _) = search.table.find_word(prefix.state_index);
            let letters = stored_word.into_iter().chain(prefix.letter);
            letters.chain(suffix.iter().copied()).collect_vec()
        };
        if let Some(words) = &search.smallest_words {
            if class.address.class_index
                >= search.earlier_classes[class.address.partition_index].end
            {
                let candidate = (build_word().into_iter().rev().collect_vec(), state.to_vec());
                let (words, reservation) = &mut *words.lock().expect("no thread panicked");
                if class.is_new {
                    let entry_bytes = 2 * size_of::<[Vec<u8>; 3]>() + 2 * state.len();
                    reservation.grow((entry_bytes + size_of_val(&candidate.0[..])) as u64)?;
                }
                let smallest = words
                    .entry(self.key.clone())
                    .or_insert_with(|| candidate.clone());
                if candidate < *smallest {
                    *smallest = candidate;
                }
            }
        } else if let Some(sink) = search
            .sink
            .filter(|sink| class.is_counted && !sink.is_full())
        {
            sink.push(ListedClass::new(join.codec.decode(state), build_word()))?;
        }
        Ok(())
    }
}
