//! The tasks that find the classes of one row: applying inner generators to earlier classes, and
//! looking up suffixes among the prefixes.

use std::ops::Range;
use std::sync::Mutex;

use itertools::Itertools;
use rayon::prelude::*;
use rustc_hash::FxHashMap;

use super::class_set::{ClassLog, PARTITION_COUNT};
use super::index::JoinIndex;
use super::tables::{JoinTables, is_inner_letter};
use crate::error::Error;
use crate::hash::digest_numbers;
use crate::observer::{ClassSink, ListedClass, Observer};
use crate::request::Engine;
use crate::sets::exhaustive::is_in_subset;
use crate::states::DistanceTable;
use crate::symmetry::tables::SymmetryIndex;
use crate::system::memory_budget::{MemoryBudget, Reservation};

/// A row is split into at least this many tasks, if it has that many suffixes.
const MIN_TASK_COUNT: usize = 4096;

/// A suffix, with the state from which it leads to the pattern.
pub struct SuffixNode {
    /// The letters, from the last back.
    pub letters: Vec<usize>,
    pub state: Vec<u8>,
    /// The cost that remains for the prefix.
    pub depth: u32,
    /// The symmetries other than the identity that fix every letter.
    pub symmetries: Vec<SymmetryIndex>,
}

/// For each class, its smallest word from the last letter back, and that word's position.
pub type SmallestWords = FxHashMap<Vec<u8>, (Vec<usize>, Vec<u8>)>;

/// The inner generators of one cost, and the classes that they extend.
pub struct InnerStep {
    pub letters: Vec<usize>,
    /// For each partition, the indices of its classes at that much less depth.
    pub sources: Vec<Range<usize>>,
}

/// The search for the words of one cost. Its tasks are the partitions of the earlier classes, and
/// then the suffixes.
pub struct RowSearch<'a> {
    pub join: &'a JoinTables<'a>,
    pub table: &'a DistanceTable<'a>,
    pub index: &'a JoinIndex,
    pub sink: Option<&'a dyn ClassSink>,
    /// Present if the words for `sink` must not depend on the order in which they are found.
    pub smallest_words: Option<Mutex<(SmallestWords, Reservation)>>,
    /// For each partition of the classes, those at smaller depths.
    pub earlier_classes: Vec<Range<usize>>,
    pub inner_steps: Vec<InnerStep>,
    pub suffixes: Vec<SuffixNode>,
    pub observer: &'a dyn Observer,
}

impl<'a> RowSearch<'a> {
    /// Prepares the row at `depth` of `join`, after the rows in `log`. `index` has the prefixes in
    /// `table`. Words for the sink of `observer` are stored within `budget`.
    pub fn new(
        join: &'a JoinTables<'a>,
        table: &'a DistanceTable<'a>,
        index: &'a JoinIndex,
        log: &ClassLog<'_>,
        depth: u32,
        budget: &MemoryBudget,
        observer: &'a dyn Observer,
    ) -> Self {
        let space = join.codec.space;
        let sink = (observer.class_sink()).filter(|sink| sink.accepts_depth(depth));
        // The words of earlier classes are not stored, so a listed row is searched in full.
        let inner_letters = (0..space.generators().len())
            .filter(|&letter| sink.is_none() && is_inner_letter(space, join.subset, letter))
            .into_group_map_by(|&letter| space.generators()[letter].cost);
        let create_step = |(cost, letters)| {
            let source_depth = depth.checked_sub(cost)?;
            let sources = log.locate_rows(source_depth..source_depth + 1);
            Some(InnerStep { letters, sources })
        };
        let mut search = Self {
            join,
            table,
            index,
            sink,
            smallest_words: (sink.is_some_and(ClassSink::needs_reproducible_words))
                .then(|| Mutex::new((FxHashMap::default(), budget.reserve_nothing()))),
            earlier_classes: log.locate_rows(0..depth),
            inner_steps: inner_letters.into_iter().filter_map(create_step).collect(),
            suffixes: Vec::new(),
            observer,
        };
        search.suffixes = search.split_tasks(depth);
        search
    }

    /// Returns the number of tasks.
    pub fn task_count(&self) -> usize {
        PARTITION_COUNT + self.suffixes.len()
    }

    /// Returns a digest of the tasks.
    pub fn digest_tasks(&self) -> u64 {
        // Each suffix ends with a number that is no letter.
        let numbers = (self.suffixes.iter())
            .flat_map(|node| node.letters.iter().map(|&l| l as u64).chain([u64::MAX]));
        digest_numbers(numbers)
    }

    /// Passes each class of the finished row to the sink, if that needs the smallest words.
    pub fn list_smallest_words(self) -> Result<(), Error> {
        let codec = self.join.codec;
        if let Some((sink, words)) = self.sink.zip(self.smallest_words) {
            let (words, _reservation) = words.into_inner().expect("no thread panicked");
            for (mut word, state) in words.into_values() {
                if is_in_subset(codec, &state, Engine::Join)? {
                    word.reverse();
                    sink.push(ListedClass::new(codec.decode(&state), word))?;
                }
            }
        }
        Ok(())
    }

    /// Returns whether no further word can change the result.
    pub fn is_finished(&self) -> bool {
        self.join.is_complete() && self.smallest_words.is_none()
    }

    /// Returns suffixes of which exactly one ends each canonical word of cost `depth`, except those
    /// that end with an inner step.
    fn split_tasks(&self, depth: u32) -> Vec<SuffixNode> {
        let join = self.join;
        let mut nodes = vec![SuffixNode {
            letters: Vec::new(),
            state: join.codec.encode(join.subset.pattern().position()),
            depth,
            symmetries: (1..join.symmetry_tables.order() as SymmetryIndex).collect(),
        }];
        let is_leaf = |node: &SuffixNode| node.depth <= self.index.depth;
        while nodes.len() < MIN_TASK_COUNT && !nodes.iter().all(is_leaf) {
            let expand_node = |node: SuffixNode| {
                if is_leaf(&node) {
                    return vec![node];
                }
                let create_child = |&letter: &usize| {
                    let mut state = node.state.clone();
                    join.codec.inverse_moves[letter].apply(&node.state, &mut state);
                    Some(SuffixNode {
                        letters: [&node.letters[..], &[letter]].concat(),
                        state,
                        depth: node
                            .depth
                            .checked_sub(join.codec.space.generators()[letter].cost)?,
                        symmetries: join.stabilise_letter(&node.symmetries, letter)?,
                    })
                };
                let letters = join.pairs.predecessors(node.letters.last().copied());
                let is_searched = |letter: &&usize| {
                    let mut steps = self.inner_steps.iter();
                    !(node.letters.is_empty() && steps.any(|step| step.letters.contains(letter)))
                };
                (letters.iter().filter(is_searched).filter_map(create_child)).collect()
            };
            nodes = nodes.into_par_iter().flat_map_iter(expand_node).collect();
        }
        nodes
    }
}
