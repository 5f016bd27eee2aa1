//! The counters of one pass over a coset, and its overflow state.

use crate::kernels::HashRange;

/// The result of filling the buffer for one pass. A larger overflow compares as greater.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum FillOutcome {
    /// All keys of the pass are in the buffer.
    Complete,
    /// The keys exceeded the capacity, or the entries exceeded the pass's limit.
    Overflow {
        /// The number of table entries in the whole pass.
        entry_count: usize,
    },
}

/// The progress of one pass.
pub(super) struct PassState {
    pub hash_range: HashRange,
    /// The number of entries above which the pass overflows, whatever the capacity.
    pub max_entry_count: usize,
    pub entry_count: usize,
    pub generated_key_count: usize,
    /// The index in the flat list of the first candidate, once that is known.
    pub candidate_start: Option<usize>,
    pub is_partitioned: bool,
    pub has_overflowed: bool,
}

impl PassState {
    /// Starts a pass over the keys in `hash_range` of at most `max_entry_count` entries.
    pub fn new(hash_range: HashRange, max_entry_count: usize) -> Self {
        Self {
            hash_range,
            max_entry_count,
            entry_count: 0,
            generated_key_count: 0,
            candidate_start: None,
            is_partitioned: false,
            has_overflowed: false,
        }
    }

    /// Counts `entry_count` more entries, which may overflow the pass.
    pub fn add_entries(&mut self, entry_count: usize) {
        self.entry_count += entry_count;
        self.has_overflowed |= self.entry_count > self.max_entry_count;
    }

    /// Returns the outcome, after the last batch.
    pub fn outcome(&self) -> FillOutcome {
        if self.has_overflowed {
            FillOutcome::Overflow {
                entry_count: self.entry_count,
            }
        } else {
            FillOutcome::Complete
        }
    }
}
