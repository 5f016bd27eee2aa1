//! The first halves of words, sorted by a Zobrist hash of what a subset's pattern sees of them.

use std::ops::Range;

use cubecensus_puzzle::Pattern;
use cubecensus_simd::prefetch;
use itertools::Itertools;
use rayon::prelude::*;

use crate::error::Error;
use crate::hash::splitmix64;
use crate::observer::Observer;
use crate::states::{CanonicalPairs, DistanceTable, StateCodec, StateMap};
use crate::system::memory_budget::{MemoryBudget, Reservation};
use crate::system::mmap::MmapArray;

/// The bytes of an entry, and of its part of the directory.
pub const BYTES_PER_PREFIX: usize = size_of::<u64>() + 1;
/// The number of states whose entries one task computes.
const STATES_PER_TASK: usize = 1 << 12;

/// A hash of the labels that a pattern gives a state, which a move updates only where it acts.
pub struct PatternHasher {
    /// For each slot and value, its term of the hash.
    terms: Vec<Vec<u64>>,
}

/// The change that one move makes to the hash.
pub struct MoveHasher {
    /// Each slot whose term changes, and the start of its table in `deltas`.
    slots: Vec<(u32, u32)>,
    deltas: Vec<u64>,
}

impl PatternHasher {
    /// Creates the hash of `pattern` on the states of `codec`, which must be whole positions.
    pub fn new(codec: &StateCodec<'_>, pattern: &Pattern) -> Self {
        let list_terms = |&slot: &usize| {
            let colours =
                (codec.projection).representative_colours(codec.space.shape().orbit_of(slot));
            let hash_colour = |&c| splitmix64((slot as u64) << 32 | u64::from(pattern.label(c)));
            colours.iter().map(hash_colour).collect()
        };
        Self {
            terms: codec.projection.slots().iter().map(list_terms).collect(),
        }
    }

    /// Returns the hash of `state`.
    #[inline]
    pub fn hash_state(&self, state: &[u8]) -> u64 {
        let terms = self.terms.iter().zip(state);
        terms.fold(0, |hash, (terms, &value)| hash ^ terms[usize::from(value)])
    }

    /// Tabulates the change that `map` makes.
    pub fn tabulate_move(&self, map: &StateMap) -> MoveHasher {
        let (mut slots, mut deltas) = (Vec::new(), Vec::new());
        for (slot, new_terms) in self.terms.iter().enumerate() {
            let (source, values) = map.get_slot_table(slot);
            let table = (self.terms[source].iter().zip(values))
                .map(|(old_term, &value)| old_term ^ new_terms[usize::from(value)])
                .collect_vec();
            if table.iter().any(|&delta| delta != 0) {
                slots.push((source as u32, deltas.len() as u32));
                deltas.extend(table);
            }
        }
        MoveHasher { slots, deltas }
    }
}

impl MoveHasher {
    /// Returns the hash of the successor of `state`, which has `hash`.
    #[inline]
    pub fn update_hash(&self, hash: u64, state: &[u8]) -> u64 {
        self.slots.iter().fold(hash, |hash, &(slot, start)| {
            hash ^ self.deltas[start as usize + usize::from(state[slot as usize])]
        })
    }
}

/// The first half of a word: the word of a stored state, and perhaps one more letter.
#[derive(Clone, Copy)]
pub struct Prefix {
    pub state_index: usize,
    pub letter: Option<usize>,
}

/// The prefixes at which a backward search first comes within `depth` of the goals.
pub struct JoinIndex {
    pub depth: u32,
    /// The hash of each prefix in the high bits, above its state and letter, in ascending order.
    entries: MmapArray<u64>,
    /// For each value of the highest bits of a hash, the number of entries before it.
    directory: MmapArray<u32>,
    directory_shift: u32,
    letter_bits: u32,
    prefix_bits: u32,
    _reservation: Reservation,
}

impl JoinIndex {
    /// Indexes the words of `pairs` that cost at most `depth`, and less than a move fewer, by
    /// `hasher`. `table` must have all smaller depths. It runs on the current pool, within `budget`.
    pub fn new(
        table: &DistanceTable<'_>,
        pairs: &CanonicalPairs,
        hasher: &PatternHasher,
        depth: u32,
        budget: &MemoryBudget,
        observer: &dyn Observer,
    ) -> Result<Self, Error> {
        let codec = table.codec;
        let generators = codec.space.generators();
        let max_cost = codec.space.max_move_cost();
        let costs = (depth + 1).saturating_sub(max_cost)..=depth;
        let for_each_prefix = |states: Range<usize>, visit: &mut dyn FnMut(Prefix)| {
            for state_index in states {
                let state_depth = table.get_depth(state_index);
                let last_move = table.get_last_move(state_index);
                let mut visit_letter = |letter| {
                    visit(Prefix {
                        state_index,
                        letter,
                    })
                };
                if state_depth == 0 && costs.contains(&0) {
                    visit_letter(None);
                }
                for (letter, generator) in generators.iter().enumerate() {
                    if costs.contains(&state_depth.saturating_add(generator.cost))
                        && pairs.allows(last_move, Some(letter))
                    {
                        visit_letter(Some(letter));
                    }
                }
            }
        };
        let first_index = table.level(costs.start().saturating_sub(max_cost)).start;
        let end_index = table.level(depth.saturating_sub(1)).end;
        let tasks = (first_index..end_index)
            .step_by(STATES_PER_TASK)
            .map(|start| start..end_index.min(start + STATES_PER_TASK))
            .collect_vec();
        let count_prefixes = |states: &Range<usize>| {
            let mut count = 0;
            for_each_prefix(states.clone(), &mut |_| count += 1);
            count
        };
        let prefix_counts: Vec<usize> = tasks.par_iter().map(count_prefixes).collect();
        let entry_count: usize = prefix_counts.iter().sum();
        if u32::try_from(entry_count).is_err() {
            return Err(Error::out_of_memory());
        }
        let reservation = budget.reserve((entry_count * BYTES_PER_PREFIX) as u64)?;
        let letter_bits = generators.len().bit_width();
        let prefix_bits = end_index.bit_width() + letter_bits;
        let move_hashers = codec.moves.iter().map(|map| hasher.tabulate_move(map));
        let move_hashers = move_hashers.collect_vec();

        let mut entries = MmapArray::zeroed(entry_count)?;
        let mut unfilled = &mut entries[..];
        let outputs = (prefix_counts.iter())
            .map(|&count| {
                unfilled
                    .split_off_mut(..count)
                    .expect("the counts sum to the length")
            })
            .collect_vec();
        tasks
            .into_par_iter()
            .zip(outputs)
            .try_for_each(|(states, output)| {
                let mut output = output.iter_mut();
                let mut hashed_state = (usize::MAX, 0);
                for_each_prefix(
                    states,
                    &mut |Prefix {
                              state_index,
                              letter,
                          }| {
                        let state = table.get_state(state_index);
                        if hashed_state.0 != state_index {
                            hashed_state = (state_index, hasher.hash_state(state));
                        }
                        let hash = letter.map_or(hashed_state.1, |letter| {
                            move_hashers[letter].update_hash(hashed_state.1, state)
                        });
                        let prefix =
                            state_index << letter_bits | letter.map_or(0, |letter| letter + 1);
                        *output.next().expect("the prefixes were counted") =
                            hash >> prefix_bits << prefix_bits | prefix as u64;
                    },
                );
                observer.check_cancelled()
            })?;
        entries.par_sort_unstable();

        let directory_bits = (entry_count / 8)
            .bit_width()
            .clamp(1, u64::BITS - prefix_bits);
        let directory_shift = u64::BITS - directory_bits;
        let mut directory = MmapArray::zeroed((1 << directory_bits) + 1)?;
        for entry in entries.iter() {
            directory[(entry >> directory_shift) as usize + 1] += 1;
        }
        let mut preceding_count = 0;
        for count in directory.iter_mut() {
            preceding_count += *count;
            *count = preceding_count;
        }
        Ok(Self {
            depth,
            entries,
            directory,
            directory_shift,
            letter_bits,
            prefix_bits,
            _reservation: reservation,
        })
    }

    /// Prefetches the directory for `hash`.
    #[inline]
    pub fn prefetch_directory(&self, hash: u64) {
        prefetch(&self.directory, (hash >> self.directory_shift) as usize);
    }

    /// Returns a range of entries that includes all with `hash`, and prefetches it.
    #[inline]
    pub fn locate_hash(&self, hash: u64) -> Range<usize> {
        let index = (hash >> self.directory_shift) as usize;
        let range = self.directory[index] as usize..self.directory[index + 1] as usize;
        prefetch(&self.entries, range.start);
        prefetch(&self.entries, range.end.wrapping_sub(1));
        range
    }

    /// Returns the entries in `range`, from [`Self::locate_hash`], that may have `hash`.
    #[inline]
    pub fn find_entries(&self, range: Range<usize>, hash: u64) -> &[u64] {
        let entries = &self.entries[range];
        let key = hash >> self.prefix_bits;
        let entries = &entries[entries.partition_point(|entry| entry >> self.prefix_bits < key)..];
        let is_match = |entry: &&u64| **entry >> self.prefix_bits == key;
        &entries[..entries.iter().take_while(is_match).count()]
    }

    /// Returns the prefix of `entry`.
    #[inline]
    pub fn unpack_entry(&self, entry: u64) -> Prefix {
        let prefix = (entry & ((1 << self.prefix_bits) - 1)) as usize;
        Prefix {
            state_index: prefix >> self.letter_bits,
            letter: (prefix & ((1 << self.letter_bits) - 1)).checked_sub(1),
        }
    }
}
