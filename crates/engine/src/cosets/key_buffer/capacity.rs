//! The growth policy of a key buffer, a ski-rental rule: the capacity grows once regenerating keys
//! in extra passes would cost more than the page faults of a larger buffer.

use super::pass::PassState;
use crate::cosets::worker_limits::{INITIAL_BUFFER_BYTES, MAX_CACHED_KEYS};
use crate::kernels::HashRange;

/// The margin on the predicted number of keys for each entry. An overflow wastes a whole pass.
const KEY_RATE_MARGIN: f64 = 1.12;
/// The time to fault in the memory of one key, relative to the time to generate the key.
const PAGE_FAULT_COST_FACTOR: f64 = 8.0;

/// Whether a hash range has been tried in a single pass.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum PassAttempt {
    /// No pass has been tried.
    First,
    /// A single pass overflowed the buffer.
    AfterOverflow,
}

/// The capacity of the partitions, and the statistics that determine it.
pub(super) struct CapacityPolicy {
    capacity: usize,
    max_capacity: usize,
    /// The total cost of the extra passes so far, in generated keys.
    regenerated_key_count: f64,
    /// The predicted number of keys for each table entry, after pruning by masks.
    keys_per_entry: f64,
    /// The number of entries in the last partitioned pass. Cosets come roughly in order of size.
    last_entry_count: usize,
}

impl CapacityPolicy {
    /// Creates a policy for at most `max_capacity` keys of `words_per_key` words.
    pub fn new(words_per_key: usize, max_capacity: usize) -> Self {
        let initial_capacity = INITIAL_BUFFER_BYTES / (size_of::<u64>() * words_per_key);
        Self {
            capacity: max_capacity.min(initial_capacity).max(1),
            max_capacity,
            regenerated_key_count: 0.0,
            keys_per_entry: 1.0,
            last_entry_count: 0,
        }
    }

    /// Returns the current capacity in keys.
    pub fn capacity(&self) -> usize {
        self.capacity
    }

    /// Returns the predicted number of keys in a partitioned coset whose size is not known yet.
    pub fn predict_key_count(&self) -> usize {
        self.last_entry_count
            .max(MAX_CACHED_KEYS)
            .min(self.capacity)
    }

    /// Updates the predictions from the finished `pass`.
    pub fn record_pass(&mut self, pass: &PassState) {
        if pass.is_partitioned {
            self.last_entry_count = pass.entry_count;
            if !pass.has_overflowed && pass.generated_key_count > MAX_CACHED_KEYS {
                let key_rate = pass.generated_key_count as f64 / pass.entry_count as f64;
                self.keys_per_entry = (KEY_RATE_MARGIN * key_rate).min(1.0);
            }
        }
    }

    /// Returns the number of passes for the keys of `entry_count` entries in `hash_range`. Each pass
    /// costs as much as generating `entry_cost` keys for each entry.
    ///
    /// Raises the capacity if that is cheaper than the passes. If `attempt` follows an overflow and
    /// the capacity is unchanged, the result is at least 2.
    pub fn plan_passes(
        &mut self,
        hash_range: HashRange,
        entry_count: usize,
        entry_cost: f64,
        attempt: PassAttempt,
    ) -> usize {
        let pass_cost = entry_count as f64 * entry_cost;
        let key_count = (entry_count as f64 * self.keys_per_entry * hash_range.fraction()) as usize;
        let optimal_for_this_coset =
            (key_count as f64 * pass_cost / PAGE_FAULT_COST_FACTOR).sqrt() as usize;
        let amortised_capacity = (self.regenerated_key_count / PAGE_FAULT_COST_FACTOR) as usize;
        let preferred_capacity = optimal_for_this_coset
            .max(amortised_capacity)
            .min(key_count + key_count / 2)
            .min(self.max_capacity);
        // Growth faults in every page again, so a small increase costs more than it saves.
        let should_grow = preferred_capacity > self.capacity + self.capacity / 4;
        if should_grow {
            self.capacity = preferred_capacity;
        }
        let has_overflowed = attempt == PassAttempt::AfterOverflow;
        let min_pass_count = if has_overflowed && !should_grow { 2 } else { 1 };
        let pass_count = key_count.div_ceil(self.capacity).max(min_pass_count);
        self.regenerated_key_count +=
            (pass_count - usize::from(!has_overflowed)) as f64 * pass_cost;
        pass_count
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_overflow_at_the_maximum_capacity_splits_the_range() {
        let mut policy = CapacityPolicy::new(1, 1000);
        let mut plan_passes =
            |entry_count, attempt| policy.plan_passes(HashRange::ALL, entry_count, 1.0, attempt);
        assert_eq!(plan_passes(900, PassAttempt::First), 1);
        assert_eq!(plan_passes(900, PassAttempt::AfterOverflow), 2);
        assert_eq!(plan_passes(4500, PassAttempt::First), 5);
        assert_eq!(policy.capacity(), 1000);
    }

    #[test]
    fn repeated_extra_passes_raise_the_capacity() {
        let mut policy = CapacityPolicy::new(1, 1 << 30);
        let entry_count = 2 * policy.capacity();
        let pass_counts: Vec<_> = (0..20)
            .map(|_| policy.plan_passes(HashRange::ALL, entry_count, 1.0, PassAttempt::First))
            .collect();
        assert_eq!(pass_counts[0], 2);
        assert_eq!(pass_counts[19], 1);
    }
}
