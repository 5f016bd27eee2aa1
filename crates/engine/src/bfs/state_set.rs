//! An insertion-ordered set of packed states: a flat array, indexed by a linear-probing hash table.
//!
//! The table is written out here because lookups are much faster with a prefetch, which
//! `hashbrown` does not offer.

use cubecensus_simd::prefetch;
use xxhash_rust::xxh3::xxh3_64;

use crate::error::{Error, StopReason};
use crate::system::memory_budget::{MemoryBudget, Reservation};

/// The number of cells of a new table.
const MIN_CELL_COUNT: usize = 64;
/// The maximum bytes of the table for each state: 4/3 cells, and twice that again while it doubles.
const MAX_TABLE_BYTES_PER_STATE: f64 = 4.0 * size_of::<HashCell>() as f64;
/// The arrays grow by one part in this many, so that little of the budget is reserved but unused.
const GROWTH_DIVISOR: usize = 8;

/// The edge by which a state was first reached.
#[derive(Clone, Copy)]
pub struct ParentEdge {
    /// The index of the parent state; for a goal, the index of the goal.
    pub parent_index: u32,
    /// The index of the generator; 0 for a goal.
    pub generator_index: u32,
}

/// A cell of the hash table. It holds the hash, so that the table grows without reading states.
#[derive(Clone, Copy, Default)]
struct HashCell {
    /// One more than the index of the state, or 0 in an empty cell.
    state_number: u32,
    hash: u32,
}

/// Distinct states, numbered in the order of insertion, each with its parent edge.
pub struct StateSet {
    words_per_state: usize,
    words: Vec<u32>,
    edges: Vec<ParentEdge>,
    array_reservation: Reservation,
    /// A power of two of cells, at most three quarters of them in use.
    table: Vec<HashCell>,
    table_reservation: Reservation,
}

impl StateSet {
    /// The maximum number of states: three quarters of the cells that a 32-bit hash addresses.
    pub const MAX_LEN: usize = 3 << 30;

    /// Creates an empty set of states of `words_per_state` words, which allocates from `budget`.
    pub fn new(words_per_state: usize, budget: &MemoryBudget) -> Self {
        Self {
            words_per_state,
            words: Vec::new(),
            edges: Vec::new(),
            array_reservation: budget.reserve_nothing(),
            table: vec![HashCell::default(); MIN_CELL_COUNT],
            table_reservation: budget.reserve_nothing(),
        }
    }

    /// Returns the peak bytes of a set of `state_count` states of `state_bytes` each.
    pub fn estimate_bytes(state_count: f64, state_bytes: usize) -> f64 {
        let array_bytes = state_count * (state_bytes + size_of::<ParentEdge>()) as f64;
        let table_bytes = state_count * MAX_TABLE_BYTES_PER_STATE;
        array_bytes * (1.0 + 1.0 / GROWTH_DIVISOR as f64) + table_bytes
    }

    /// Returns the hash of `state`.
    #[inline]
    pub fn hash_state(state: &[u32]) -> u32 {
        xxh3_64(bytemuck::cast_slice(state)) as u32
    }

    /// Returns the number of states.
    pub fn len(&self) -> u32 {
        self.edges.len() as u32
    }

    /// Returns whether the set has no states.
    pub fn is_empty(&self) -> bool {
        self.edges.is_empty()
    }

    /// Returns the state at `index`.
    #[inline]
    pub fn state(&self, index: u32) -> &[u32] {
        &self.words[index as usize * self.words_per_state..][..self.words_per_state]
    }

    /// Returns the parent edge of the state at `index`.
    pub fn parent_edge(&self, index: u32) -> ParentEdge {
        self.edges[index as usize]
    }

    /// Replaces the parent edge of the state at `index` by `edge`.
    pub fn set_parent_edge(&mut self, index: u32, edge: ParentEdge) {
        self.edges[index as usize] = edge;
    }

    /// Returns the index of `state`, whose hash is `hash`, if the set has it.
    #[inline]
    pub fn find_state(&self, state: &[u32], hash: u32) -> Option<u32> {
        let mut cell_index = self.find_first_cell(hash);
        loop {
            let cell = self.table[cell_index];
            let state_index = cell.state_number.checked_sub(1)?;
            if cell.hash == hash && self.state(state_index) == state {
                return Some(state_index);
            }
            cell_index = (cell_index + 1) & (self.table.len() - 1);
        }
    }

    /// Prefetches the cell at which the search for `hash` starts.
    #[inline]
    pub fn prefetch_cell(&self, hash: u32) {
        prefetch(&self.table, self.find_first_cell(hash));
    }

    /// Returns the index of the cell at which the search for `hash` starts. The high bits select
    /// it, so that growing the table writes the new cells almost in order.
    #[inline]
    fn find_first_cell(&self, hash: u32) -> usize {
        ((u64::from(hash) * self.table.len() as u64) >> u32::BITS) as usize
    }

    /// Writes `cell` to the first empty cell of its probe sequence.
    #[inline]
    fn insert_cell(&mut self, cell: HashCell) {
        let mut cell_index = self.find_first_cell(cell.hash);
        while self.table[cell_index].state_number != 0 {
            cell_index = (cell_index + 1) & (self.table.len() - 1);
        }
        self.table[cell_index] = cell;
    }

    /// Appends `state`, which is not in the set, with its `hash` and its parent `edge`.
    #[inline]
    pub fn push_state(&mut self, state: &[u32], hash: u32, edge: ParentEdge) -> Result<(), Error> {
        if self.edges.len() == self.edges.capacity() {
            self.grow_arrays()?;
        }
        if self.edges.len() >= self.table.len() / 4 * 3 {
            self.grow_table()?;
        }
        let state_number = self.len() + 1;
        self.insert_cell(HashCell { state_number, hash });
        self.words.extend_from_slice(state);
        self.edges.push(edge);
        Ok(())
    }

    /// Removes the states from index `len` on.
    pub(super) fn truncate(&mut self, len: u32) {
        // Removing a cell would break probe sequences, so the table is rebuilt.
        self.table.fill(HashCell::default());
        for index in 0..len {
            let hash = Self::hash_state(self.state(index));
            self.insert_cell(HashCell {
                state_number: index + 1,
                hash,
            });
        }
        self.words.truncate(len as usize * self.words_per_state);
        self.edges.truncate(len as usize);
    }

    #[cold]
    fn grow_arrays(&mut self) -> Result<(), Error> {
        let len = self.edges.len();
        let state_bytes = 4 * self.words_per_state + size_of::<ParentEdge>();
        let available_count =
            self.array_reservation.budget().available_bytes() / state_bytes as u64;
        let added_count = (len / GROWTH_DIVISOR + 256)
            .min(available_count.div_ceil(2) as usize)
            .min(Self::MAX_LEN - len);
        if added_count == 0 {
            return Err(Error::out_of_memory());
        }
        let bytes = ((len + added_count) * state_bytes) as u64;
        self.array_reservation.resize(bytes)?;
        (self
            .words
            .try_reserve_exact(added_count * self.words_per_state))
        .and_then(|()| self.edges.try_reserve_exact(added_count))
        .map_err(|cause| create_allocation_error(bytes, cause.to_string()))
    }

    #[cold]
    fn grow_table(&mut self) -> Result<(), Error> {
        let cell_count = 2 * self.table.len();
        let bytes = (cell_count * size_of::<HashCell>()) as u64;
        let reservation = self.table_reservation.budget().reserve(bytes)?;
        let mut table = Vec::new();
        (table.try_reserve_exact(cell_count))
            .map_err(|cause| create_allocation_error(bytes, cause.to_string()))?;
        table.resize(cell_count, HashCell::default());
        for cell in std::mem::replace(&mut self.table, table) {
            if cell.state_number != 0 {
                self.insert_cell(cell);
            }
        }
        self.table_reservation = reservation;
        Ok(())
    }
}

/// Returns the error for an allocation of `bytes` that failed with `cause`.
fn create_allocation_error(bytes: u64, cause: String) -> Error {
    StopReason::AllocationFailed { bytes, cause }.into()
}
