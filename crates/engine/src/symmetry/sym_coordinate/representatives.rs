//! An insertion-ordered set of class representatives, indexed by a linear-probing hash table with
//! hash tags.

use cubecensus_simd::prefetch;

use crate::error::Error;
use crate::hash::GOLDEN_RATIO;
use crate::system::mmap::MmapArray;

const INITIAL_CELL_BITS: u32 = 10;
/// The number of states by which prefetching runs ahead while the hash table is rebuilt.
const REHASH_PREFETCH_DISTANCE: usize = 16;

/// The result of probing for a state.
enum ProbeResult {
    Found { index: u32 },
    Vacant { cell_index: usize },
}

/// States, indexed in order of insertion. Each is padded with zeros to whole 64-bit words.
pub(super) struct RepresentativeSet {
    words: MmapArray<u64>,
    words_per_state: usize,
    len: usize,
    /// An occupied cell stores a state's index plus 1 in its low bits, and a hash tag above them.
    cells: MmapArray<u32>,
    /// The right shift that reduces a hash to a cell index.
    index_shift: u32,
}

impl RepresentativeSet {
    /// The maximum size of the hash table for each state: the load factor is at least 1/8.
    pub const MAX_CELL_BYTES_PER_STATE: usize = 32;

    /// Creates a set without capacity, for states of `words_per_state` words.
    pub fn new(words_per_state: usize) -> Result<Self, Error> {
        Ok(Self {
            words: MmapArray::zeroed(0)?,
            words_per_state,
            len: 0,
            cells: MmapArray::zeroed(1 << INITIAL_CELL_BITS)?,
            index_shift: 64 - INITIAL_CELL_BITS,
        })
    }

    pub fn len(&self) -> usize {
        self.len
    }

    pub fn words_per_state(&self) -> usize {
        self.words_per_state
    }

    /// Returns the number of states that fit without [`Self::grow`].
    pub fn capacity(&self) -> usize {
        self.words.len() / self.words_per_state
    }

    /// Raises the capacity to `capacity` states.
    pub fn grow(&mut self, capacity: usize) -> Result<(), Error> {
        self.words.grow(capacity * self.words_per_state)
    }

    /// Releases the unused capacity.
    pub fn shrink_to_fit(&mut self) {
        self.words.truncate(self.len * self.words_per_state);
    }

    /// Returns the memory of the states and the hash table.
    pub fn memory_bytes(&self) -> usize {
        self.len * self.words_per_state * size_of::<u64>() + size_of_val::<[u32]>(&self.cells)
    }

    /// Returns the state at `index`.
    #[inline(always)]
    pub fn get(&self, index: usize) -> &[u64] {
        &self.words[index * self.words_per_state..][..self.words_per_state]
    }

    /// Returns the first cell index to probe for `state`, and its hash tag.
    #[inline(always)]
    fn hash_state(&self, state: &[u64]) -> (usize, u32) {
        let hash = state.iter().fold(0, |hash: u64, word| {
            (hash.rotate_left(29) ^ word).wrapping_mul(GOLDEN_RATIO)
        });
        let hash = (hash ^ hash >> 32).wrapping_mul(GOLDEN_RATIO);
        let tag = (hash >> self.index_shift.saturating_sub(32)) as u32;
        (
            (hash >> self.index_shift) as usize,
            tag.unbounded_shl(64 - self.index_shift),
        )
    }

    /// Prefetches everything that [`Self::find`] reads for each of the concatenated `states`.
    #[inline(always)]
    pub fn prefetch_states(&self, states: &[u64]) {
        let iter_states = || states.chunks_exact(self.words_per_state);
        iter_states().for_each(|state| self.prefetch_cell(state));
        iter_states().for_each(|state| self.prefetch_words(state));
    }

    /// Prefetches the first cell that is probed for `state`.
    #[inline(always)]
    pub fn prefetch_cell(&self, state: &[u64]) {
        prefetch(&self.cells, self.hash_state(state).0);
    }

    /// Prefetches the first stored state with the tag of `state`, whose cell should be in the cache.
    #[inline(always)]
    pub fn prefetch_words(&self, state: &[u64]) {
        if let ProbeResult::Found { index } = self.probe_cells(state, |_| true) {
            prefetch(&self.words, index as usize * self.words_per_state);
        }
    }

    /// Returns the index of `state`.
    #[inline(always)]
    pub fn find(&self, state: &[u64]) -> Option<u32> {
        match self.probe_for_equal(state) {
            ProbeResult::Found { index } => Some(index),
            ProbeResult::Vacant { .. } => None,
        }
    }

    #[inline(always)]
    fn probe_for_equal(&self, state: &[u64]) -> ProbeResult {
        self.probe_cells(state, |index| {
            let mut pairs = self.get(index as usize).iter().zip(state);
            pairs.all(|(stored, word)| stored == word)
        })
    }

    /// Finds the first index that has the tag of `state` and satisfies `is_match`.
    #[inline(always)]
    fn probe_cells(&self, state: &[u64], is_match: impl Fn(u32) -> bool) -> ProbeResult {
        let cells = &*self.cells;
        let index_mask = (cells.len() - 1) as u32;
        let (mut cell_index, tag) = self.hash_state(state);
        while cells[cell_index] != 0 {
            let untagged = cells[cell_index] ^ tag;
            if untagged <= index_mask && is_match(untagged - 1) {
                return ProbeResult::Found {
                    index: untagged - 1,
                };
            }
            cell_index = (cell_index + 1) & (cells.len() - 1);
        }
        ProbeResult::Vacant { cell_index }
    }

    /// Returns the index of `state`, which is inserted if it is new. Fails as out of memory if a new
    /// state exceeds the capacity.
    pub fn insert(&mut self, state: &[u64]) -> Result<u32, Error> {
        let cell_index = match self.probe_for_equal(state) {
            ProbeResult::Found { index } => return Ok(index),
            ProbeResult::Vacant { cell_index } => cell_index,
        };
        let start = self.len * self.words_per_state;
        self.words
            .get_mut(start..start + self.words_per_state)
            .ok_or_else(Error::out_of_memory)?
            .copy_from_slice(state);
        self.len += 1;
        self.cells[cell_index] = self.hash_state(state).1 | self.len as u32;
        if self.len * 2 > self.cells.len() {
            self.rehash()?;
        }
        Ok(self.len as u32 - 1)
    }

    /// Rebuilds the hash table with four times as many cells.
    fn rehash(&mut self) -> Result<(), Error> {
        self.cells = MmapArray::zeroed(self.cells.len() * 4)?;
        self.index_shift -= 2;
        for index in 0..self.len {
            self.prefetch_cell(self.get((index + REHASH_PREFETCH_DISTANCE).min(self.len - 1)));
            let (mut cell_index, tag) = self.hash_state(self.get(index));
            while self.cells[cell_index] != 0 {
                cell_index = (cell_index + 1) & (self.cells.len() - 1);
            }
            self.cells[cell_index] = tag | (index as u32 + 1);
        }
        Ok(())
    }
}
