//! A breadth-first table of states without symmetry reduction, with the smallest word of each.

use std::ops::Range;

use rayon::prelude::*;

use super::codec::StateCodec;
use super::key_set::KeySet;
use crate::error::Error;
use crate::growth::is_exhausted;
use crate::observer::Observer;
use crate::system::memory_budget::MemoryBudget;

/// The last move of a state at depth 0. No space has this many generators.
const NO_MOVE: u16 = u16::MAX;
/// The bytes for each last move, in a vector whose capacity doubles.
const LAST_MOVE_BYTES: usize = 2 * size_of::<u16>();
/// The number of states that are expanded between checks for cancellation.
const STATES_PER_BATCH: usize = 1 << 14;
/// The number of lookups whose cache misses overlap.
const STATES_PER_GROUP: usize = 32;

/// The states within some distance of those at depth 0, numbered in order of depth.
pub struct DistanceTable<'a> {
    pub codec: &'a StateCodec<'a>,
    states: KeySet,
    /// For each state, the smallest generator that ends one of its shortest words.
    last_moves: Vec<u16>,
    /// For each depth, the number of states up to and including it.
    level_ends: Vec<usize>,
}

impl<'a> DistanceTable<'a> {
    /// Creates a table of the states of `codec` whose level 0 is empty, within `budget`.
    pub fn new(codec: &'a StateCodec<'a>, budget: &MemoryBudget) -> Self {
        Self {
            codec,
            states: KeySet::new(codec.state_bytes(), LAST_MOVE_BYTES, budget),
            last_moves: Vec::new(),
            level_ends: vec![0],
        }
    }

    /// Creates a table as [`Self::new`] does, with the listed goals of the space at depth 0.
    pub fn from_goals(codec: &'a StateCodec<'a>, budget: &MemoryBudget) -> Result<Self, Error> {
        let mut table = Self::new(codec, budget);
        for goal in codec.space.goals() {
            table.insert_root(&codec.encode(goal))?;
        }
        Ok(table)
    }

    /// Returns an upper bound on the memory of `state_count` states of `state_bytes`.
    pub fn estimate_bytes(state_count: f64, state_bytes: usize) -> f64 {
        KeySet::estimate_bytes(state_count, state_bytes, LAST_MOVE_BYTES)
    }

    /// Adds `state` at depth 0, which must be the only level.
    pub fn insert_root(&mut self, state: &[u8]) -> Result<(), Error> {
        if self.states.insert(state)?.1 {
            self.last_moves.push(NO_MOVE);
            self.level_ends[0] += 1;
        }
        Ok(())
    }

    /// Adds the next level, on the current pool. `canonicalise` replaces each new state by its
    /// representative.
    ///
    /// # Errors
    ///
    /// `observer` cancels, or the table exceeds its budget. The table is then unusable.
    pub fn expand_level(
        &mut self,
        canonicalise: impl Fn(&mut [u8]) + Sync,
        observer: &dyn Observer,
    ) -> Result<(), Error> {
        let codec = self.codec;
        let mut successor = vec![0; codec.state_bytes()];
        // Generators are tried in order, so the first to reach a state is its smallest last move.
        for (generator_index, generator) in codec.space.generators().iter().enumerate() {
            let Some(source_depth) = self.level_count().checked_sub(generator.cost) else {
                continue;
            };
            let apply_move = |state: &[u8], successor: &mut [u8]| {
                codec.moves[generator_index].apply(state, successor);
                canonicalise(successor);
            };
            let level = self.level(source_depth);
            // Insertion is serial, so all threads first discard the duplicates if those are many.
            let mut has_many_duplicates = false;
            for start in level.clone().step_by(STATES_PER_BATCH) {
                observer.check_cancelled()?;
                let batch = start..level.end.min(start + STATES_PER_BATCH);
                let old_len = self.len();
                let sources = match has_many_duplicates {
                    true => self.list_useful_sources(batch.clone(), apply_move),
                    false => batch.clone().collect(),
                };
                for index in sources {
                    apply_move(self.states.get(index), &mut successor);
                    if self.states.insert(&successor)?.1 {
                        self.last_moves.push(generator_index as u16);
                    }
                }
                has_many_duplicates = self.len() - old_len < batch.len() / 2;
            }
        }
        self.level_ends.push(self.states.len());
        Ok(())
    }

    /// Returns those of `indices` whose states `apply_move` maps to one that the table lacks.
    fn list_useful_sources(
        &self,
        indices: Range<usize>,
        apply_move: impl Fn(&[u8], &mut [u8]) + Sync,
    ) -> Vec<usize> {
        let state_bytes = self.codec.state_bytes();
        let filter_group = |successors: &mut Vec<u8>, start: usize| {
            let group = start..indices.end.min(start + STATES_PER_GROUP);
            for (offset, index) in group.clone().enumerate() {
                let successor = &mut successors[offset * state_bytes..][..state_bytes];
                apply_move(self.states.get(index), successor);
            }
            let missing_mask = self.states.find_missing(successors, group.len());
            group.filter(move |index| missing_mask >> (index - start) & 1 == 1)
        };
        (indices.clone().into_par_iter().step_by(STATES_PER_GROUP))
            .map_init(|| vec![0; STATES_PER_GROUP * state_bytes], filter_group)
            .flatten_iter()
            .collect()
    }

    /// Returns the number of levels, which is one more than the last depth.
    pub fn level_count(&self) -> u32 {
        self.level_ends.len() as u32
    }

    /// Returns whether no state lies beyond the last level.
    pub fn is_exhausted(&self) -> bool {
        let is_empty = |depth| self.level(depth).is_empty();
        is_exhausted(
            self.codec.space.max_move_cost(),
            self.level_count(),
            is_empty,
        )
    }

    /// Returns the number of states.
    pub fn len(&self) -> usize {
        self.states.len()
    }

    /// Returns the indices of the states at `depth`, which must be stored.
    pub fn level(&self, depth: u32) -> Range<usize> {
        let depth = depth as usize;
        depth.checked_sub(1).map_or(0, |d| self.level_ends[d])..self.level_ends[depth]
    }

    /// Returns state `index`.
    #[inline]
    pub fn get_state(&self, index: usize) -> &[u8] {
        self.states.get(index)
    }

    /// Returns the index of `state`, if the table has it.
    #[inline]
    pub fn find_state(&self, state: &[u8]) -> Option<usize> {
        self.states.find(state)
    }

    /// Returns the depth of state `index`.
    #[inline]
    pub fn get_depth(&self, index: usize) -> u32 {
        self.level_ends.partition_point(|&end| end <= index) as u32
    }

    /// Returns the last letter of the smallest word of state `index`, unless that is empty.
    #[inline]
    pub fn get_last_move(&self, index: usize) -> Option<usize> {
        Some(self.last_moves[index])
            .filter(|&last_move| last_move != NO_MOVE)
            .map(usize::from)
    }

    /// Returns the smallest word of state `index`, and the index of the state that it starts from.
    /// The states must not have been canonicalised.
    pub fn find_word(&self, mut index: usize) -> (Vec<usize>, usize) {
        let mut word = Vec::new();
        let mut predecessor = vec![0; self.codec.state_bytes()];
        while let Some(last_move) = self.get_last_move(index) {
            word.push(last_move);
            self.codec.inverse_moves[last_move].apply(self.get_state(index), &mut predecessor);
            index = (self.find_state(&predecessor)).expect("a state's predecessor is stored");
        }
        word.reverse();
        (word, index)
    }
}
