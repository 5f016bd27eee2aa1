//! The symmetry classes that match a subset's pattern and have been reached, and the log from which
//! a count resumes.
//!
//! A level of the log is one round of tasks: the length and the JSON text of a [`RowState`], and the
//! number and the keys of the classes that the round added. Numbers are little-endian `u32`.

use std::io::{self, Read, Write};
use std::ops::Range;
use std::sync::{Mutex, MutexGuard};

use cubecensus_puzzle::Subset;
use itertools::Itertools;
use serde::{Deserialize, Serialize};

use crate::error::Error;
use crate::observer::Observer;
use crate::run_directory::{LogError, LoggedLevels, read_u32};
use crate::sets::row_sums::RowSums;
use crate::states::{KeySet, StateCodec};
use crate::system::memory_budget::MemoryBudget;

/// The number of separately locked parts of the set.
pub const PARTITION_COUNT: usize = 256;

/// The location of a class in the set.
#[derive(Clone, Copy)]
pub struct ClassAddress {
    pub partition_index: usize,
    pub class_index: usize,
}

/// The canonical states of the classes, partitioned by hash and numbered in order of insertion.
pub struct ClassSet {
    /// For each slot, its field of a key.
    fields: Vec<KeyField>,
    key_bytes: usize,
    partitions: Vec<Mutex<KeySet>>,
}

/// The values that the pattern allows in one slot, which are all that a key distinguishes.
struct KeyField {
    width: u32,
    values: Vec<u8>,
    /// For each value of the slot, its index in `values`.
    codes: Vec<Option<u8>>,
}

impl ClassSet {
    /// Creates an empty set of the whole positions of `codec` that may be in `subset`, within
    /// `budget`.
    pub fn new(codec: &StateCodec<'_>, subset: &Subset, budget: &MemoryBudget) -> Self {
        let (shape, pattern) = (codec.space.shape(), subset.pattern());
        let create_field = |&slot: &usize| {
            let label = pattern.position().colours()[shape.stickers(slot).start];
            let colours = (codec.projection).representative_colours(shape.orbit_of(slot));
            let values = colours.iter().positions(|&c| pattern.label(c) == label);
            let values = values.map(|value| value as u8).collect_vec();
            let mut codes = vec![None; colours.len()];
            for (&value, code) in values.iter().zip(0..=u8::MAX) {
                codes[usize::from(value)] = Some(code);
            }
            KeyField {
                width: values.len().saturating_sub(1).bit_width(),
                values,
                codes,
            }
        };
        let fields = (codec.projection.slots().iter().map(create_field)).collect_vec();
        let key_bytes = fields.iter().map(|f| f.width).sum::<u32>().div_ceil(8) as usize;
        let create_partition = |_| Mutex::new(KeySet::new(key_bytes, 0, budget));
        Self {
            fields,
            key_bytes,
            partitions: (0..PARTITION_COUNT).map(create_partition).collect(),
        }
    }

    /// Writes the key of `state` to `key`. Returns `None` if `state` does not match the pattern.
    #[inline]
    pub fn pack_state(&self, state: &[u8], key: &mut Vec<u8>) -> Option<()> {
        key.clear();
        let (mut bits, mut bit_count) = (0u64, 0);
        for (field, &value) in self.fields.iter().zip(state) {
            if bit_count + field.width > u64::BITS - 8 {
                key.extend(&bits.to_le_bytes()[..bit_count as usize / 8]);
                bits >>= bit_count / 8 * 8;
                bit_count %= 8;
            }
            bits |= u64::from(field.codes[usize::from(value)]?) << bit_count;
            bit_count += field.width;
        }
        key.extend(&bits.to_le_bytes()[..bit_count.div_ceil(8) as usize]);
        Some(())
    }

    /// Writes the state of the class at `address` to `state`.
    pub fn read_state(&self, address: ClassAddress, state: &mut [u8]) {
        let partition = self.lock_partition(address.partition_index);
        let mut bytes = partition.get(address.class_index).iter();
        let (mut bits, mut bit_count) = (0usize, 0);
        for (field, value) in self.fields.iter().zip(state) {
            if bit_count < field.width {
                bits |= usize::from(*bytes.next().expect("a key has every field")) << bit_count;
                bit_count += 8;
            }
            *value = field.values[bits & ((1 << field.width) - 1)];
            bits >>= field.width;
            bit_count -= field.width;
        }
    }

    /// Adds `key` unless the set has it. Returns its address, and whether it is new.
    #[inline]
    pub fn insert(&self, key: &[u8]) -> Result<(ClassAddress, bool), Error> {
        let partition_index = (KeySet::hash_key(key) >> 32) as usize % PARTITION_COUNT;
        let (class_index, is_new) = self.lock_partition(partition_index).insert(key)?;
        let address = ClassAddress {
            partition_index,
            class_index,
        };
        Ok((address, is_new))
    }

    #[inline]
    fn lock_partition(&self, partition_index: usize) -> MutexGuard<'_, KeySet> {
        (self.partitions[partition_index].lock()).expect("no thread panicked")
    }
}

/// The progress of one row.
#[derive(Clone, Default, Serialize, Deserialize)]
pub struct RowState {
    depth: u32,
    /// A digest of the tasks, which depend on the cost of the prefixes.
    pub task_digest: u64,
    pub finished_task_count: usize,
    pub is_finished: bool,
    /// The sums of the row's classes in the set.
    pub sums: RowSums,
}

impl RowState {
    /// Returns the state of the row at `depth` before any task.
    pub fn new(depth: u32) -> Self {
        Self {
            depth,
            ..Self::default()
        }
    }
}

/// The rounds in which a set was filled.
pub struct ClassLog<'a> {
    classes: &'a ClassSet,
    /// After each round, the state of its row and the length of each partition.
    rounds: Vec<(RowState, Vec<u32>)>,
}

impl<'a> ClassLog<'a> {
    /// Creates the log of the empty set `classes`.
    pub fn new(classes: &'a ClassSet) -> Self {
        let rounds = Vec::new();
        Self { classes, rounds }
    }

    /// Records that a round has ended with `state`.
    pub fn end_round(&mut self, state: RowState) {
        let get_len = |index| self.classes.lock_partition(index).len() as u32;
        (self.rounds).push((state, (0..PARTITION_COUNT).map(get_len).collect()));
    }

    /// Returns the latest state of the row at `depth`, if it has been begun.
    pub fn find_state(&self, depth: u32) -> Option<&RowState> {
        let (state, _) = self.rounds[..self.count_rounds_before(depth + 1)].last()?;
        (state.depth == depth).then_some(state)
    }

    /// Returns the number of positions of the subset in all rows, with every rotated copy.
    pub fn count_positions(&self) -> u128 {
        let rows = self.rounds.chunk_by(|(a, _), (b, _)| a.depth == b.depth);
        let last_rounds = rows.filter_map(<[_]>::last);
        last_rounds
            .map(|(state, _)| state.sums.position_count())
            .sum()
    }

    /// Returns, for each partition, the indices of its classes at `depths`.
    pub fn locate_rows(&self, depths: Range<u32>) -> Vec<Range<usize>> {
        let rounds = self.count_rounds_before(depths.start)..self.count_rounds_before(depths.end);
        self.iter_ranges(rounds).collect()
    }

    /// Returns the number of rounds at depths below `depth`.
    fn count_rounds_before(&self, depth: u32) -> usize {
        (self.rounds).partition_point(|(state, _)| state.depth < depth)
    }

    /// Yields, for each partition, the indices of the classes that `rounds` added.
    fn iter_ranges(&self, rounds: Range<usize>) -> impl Iterator<Item = Range<usize>> + Clone {
        (0..PARTITION_COUNT).map(move |index| {
            let get_end = |count| {
                self.rounds[..count]
                    .last()
                    .map_or(0, |(_, ends)| ends[index])
            };
            get_end(rounds.start) as usize..get_end(rounds.end) as usize
        })
    }
}

impl LoggedLevels for ClassLog<'_> {
    fn level_count(&self) -> u32 {
        self.rounds.len() as u32
    }

    /// Keys depend only on the space, which the fingerprint covers.
    fn compute_layout_digest(&self) -> u64 {
        0
    }

    fn write_level(&self, round_index: u32, writer: &mut impl Write) -> io::Result<()> {
        let round_index = round_index as usize;
        let text = serde_json::to_vec(&self.rounds[round_index].0)?;
        let ranges = self.iter_ranges(round_index..round_index + 1);
        let class_count = u32::try_from(ranges.clone().map(|range| range.len()).sum::<usize>());
        writer.write_all(&(text.len() as u32).to_le_bytes())?;
        writer.write_all(&text)?;
        writer.write_all(&class_count.map_err(io::Error::other)?.to_le_bytes())?;
        for (partition_index, mut range) in ranges.enumerate() {
            let partition = self.classes.lock_partition(partition_index);
            range.try_for_each(|index| writer.write_all(partition.get(index)))?;
        }
        Ok(())
    }

    fn read_level(
        &mut self,
        reader: &mut impl Read,
        observer: &dyn Observer,
    ) -> Result<(), LogError> {
        let text_bytes = read_u32(reader)?;
        let state = serde_json::from_reader(reader.take(text_bytes.into()));
        let state = state.map_err(|_| LogError::Corrupt)?;
        let mut key = vec![0; self.classes.key_bytes];
        for _ in 0..read_u32(reader)? {
            observer.check_cancelled()?;
            reader.read_exact(&mut key)?;
            self.classes.insert(&key)?;
        }
        self.end_round(state);
        Ok(())
    }
}
