//! Fills the key buffer for one pass: multiplies, canonicalises, and then either inserts into the
//! duplicate detector or partitions, in steps that stay in the L1 cache.

use cubecensus_simd::SimdToken;

use super::capacity::{CapacityPolicy, PassAttempt};
use super::pass::{FillOutcome, PassState};
use super::sampling::SamplingState;
use crate::cosets::deduplicator::{Deduplicator, ReportFn};
use crate::cosets::worker_limits::WorkerLimits;
use crate::error::Error;
use crate::kernels::{
    HashRange, KeyCanonicaliser, KeyColumns, KeyLayout, KeySlice, Prefetcher, ProductBatch,
    RadixPartitions,
};
use crate::observer::Observer;

/// The number of keys that are generated and consumed while they are in the L1 cache, unless
/// they are canonicalised.
const KEYS_PER_STEP: usize = 384;

/// Where a batch is in the sequence of a coset's batches.
#[derive(Clone, Copy)]
pub struct BatchPosition {
    /// The index of the first bucket of candidates, if the candidates start in this batch.
    pub first_candidate_bucket: Option<usize>,
    /// Whether no further batch follows.
    pub is_last: bool,
}

/// The keys of one coset in one hash range: first those of smaller depths, then the candidates.
pub struct KeyBuffer {
    token: SimdToken,
    limits: WorkerLimits,
    /// All keys of a small coset, or the current step of a partitioned one.
    keys: KeyColumns,
    partitions: RadixPartitions,
    pass: PassState,
    policy: CapacityPolicy,
    sampling: Option<SamplingState>,
}

impl KeyBuffer {
    /// Creates a buffer within `limits`, for keys of `words_per_key` words and the back end of `token`.
    pub fn new(token: SimdToken, words_per_key: usize, limits: WorkerLimits) -> Self {
        Self {
            token,
            limits,
            keys: KeyColumns::new(words_per_key),
            partitions: RadixPartitions::new(words_per_key, 0),
            pass: PassState::new(HashRange::ALL, usize::MAX),
            policy: CapacityPolicy::new(words_per_key, limits.max_buffer_keys),
            sampling: None,
        }
    }

    /// Makes the buffer grow as if each coset occurred `weight` times, and time its page faults.
    pub fn enable_sampling(&mut self, weight: f64) {
        self.sampling = Some(SamplingState {
            weight,
            page_fault_seconds: 0.0,
        });
    }

    /// Returns the time spent in page faults since the last call, or 0 without sampling.
    pub fn take_page_fault_seconds(&mut self) -> f64 {
        let sampling = self.sampling.as_mut();
        sampling.map_or(0.0, |sampling| {
            std::mem::take(&mut sampling.page_fault_seconds)
        })
    }

    /// Returns the hashes of the current pass.
    pub fn hash_range(&self) -> HashRange {
        self.pass.hash_range
    }

    /// Returns the radix partitions, if the current pass uses them.
    pub fn partitions(&self) -> Option<&RadixPartitions> {
        self.pass.is_partitioned.then_some(&self.partitions)
    }

    /// Clears the buffer for the keys in `hash_range` of at most `max_entry_count` table entries.
    pub fn start_pass(&mut self, hash_range: HashRange, max_entry_count: usize) {
        self.policy.record_pass(&self.pass);
        self.pass = PassState::new(hash_range, max_entry_count);
        self.keys.clear();
    }

    /// Makes the current pass partition its keys. The partition count depends only on
    /// `expected_key_count` and the limits, so threads that share a coset agree on it.
    ///
    /// Fails if the memory limit is too small for partitions.
    pub fn start_partitioning(&mut self, expected_key_count: usize) -> Result<(), Error> {
        if !self.limits.can_partition {
            return Err(Error::out_of_memory());
        }
        self.pass.is_partitioned = true;
        // Zeroing more capacity than the entries can fill would slow down a short count.
        let capacity = match self.pass.max_entry_count.checked_next_power_of_two() {
            Some(bound) if self.pass.hash_range == HashRange::ALL => {
                bound.min(self.policy.capacity())
            }
            _ => self.policy.capacity(),
        };
        // Every partition is padded, so a small buffer must have few.
        let expected_key_count = expected_key_count.min(2 * self.limits.max_buffer_keys);
        if self.partitions.clear(capacity, expected_key_count)
            && let Some(sampling) = &mut self.sampling
        {
            sampling.prefault_partitions(&mut self.partitions);
        }
        Ok(())
    }

    /// Multiplies and clears `batch`, which is at `position` in the pass and packed by `layout`.
    /// After an overflow, only counts its entries.
    ///
    /// The keys go through `canonicaliser`, and those of a small coset also into `deduplicator`.
    /// Fails if `observer` cancels the count.
    pub fn add_batch(
        &mut self,
        batch: &mut ProductBatch<'_>,
        position: BatchPosition,
        layout: &KeyLayout,
        canonicaliser: &mut KeyCanonicaliser<'_>,
        deduplicator: &mut Deduplicator,
        observer: &dyn Observer,
    ) -> Result<(), Error> {
        self.pass.add_entries(batch.entry_count());
        let fits_cache = position.is_last
            && self.pass.entry_count <= self.limits.max_batch_entries()
            && self.pass.hash_range == HashRange::ALL;
        if self.pass.is_partitioned {
            observer.check_cancelled()?;
        } else if fits_cache {
            deduplicator.start_streaming(self.pass.entry_count)?;
        } else {
            self.start_partitioning(self.policy.predict_key_count())?;
        }
        let step_key_count = (canonicaliser.preferred_key_count())
            .min(self.limits.max_cached_keys)
            .max(KEYS_PER_STEP);
        let mut has_more_buckets = true;
        while has_more_buckets && !self.pass.has_overflowed {
            let start = self.keys.len();
            has_more_buckets =
                batch.multiply_next(self.token, layout, &mut self.keys, step_key_count);
            self.pass.generated_key_count += self.keys.len() - start;
            canonicaliser.canonicalise(self.token, &mut self.keys, start);
            if let Some(bucket_index) = position.first_candidate_bucket
                && self.pass.candidate_start.is_none()
            {
                self.pass.candidate_start = match bucket_index.checked_sub(1) {
                    Some(previous_index) => batch.bucket_ends().get(previous_index).copied(),
                    None => Some(start),
                };
            }
            if self.pass.is_partitioned {
                self.pass.has_overflowed = !self.partition_step(&mut batch.prefetcher());
                observer.check_cancelled()?;
            } else {
                deduplicator.stream_new_keys(&self.keys, batch.prefetcher());
            }
        }
        batch.clear();
        Ok(())
    }

    /// Moves the keys of the current step to the partitions, and advances `prefetcher` meanwhile.
    /// Returns `false` if a partition is full.
    fn partition_step(&mut self, prefetcher: &mut Prefetcher<'_>) -> bool {
        let keys = &self.keys;
        let hash_range = self.pass.hash_range;
        let known_count = self.pass.candidate_start.unwrap_or(keys.len());
        let mut fits =
            self.partitions
                .partition(self.token, keys, 0..known_count, hash_range, prefetcher);
        if let Some(candidate_start) = &mut self.pass.candidate_start {
            *candidate_start = 0;
            self.partitions.begin_candidates();
            let candidates = known_count..keys.len();
            fits = fits
                && self
                    .partitions
                    .partition(self.token, keys, candidates, hash_range, prefetcher);
        }
        self.keys.clear();
        fits
    }

    /// Returns the outcome of the current pass, after its last batch.
    pub fn fill_outcome(&self) -> FillOutcome {
        self.pass.outcome()
    }

    /// Returns the number of passes for the keys in `hash_range` of `entry_count` entries, reduced by
    /// a group of `group_order` symmetries. May raise the capacity, depending also on `attempt`.
    pub fn plan_passes(
        &mut self,
        hash_range: HashRange,
        entry_count: usize,
        group_order: usize,
        attempt: PassAttempt,
    ) -> usize {
        let sampling_weight = self
            .sampling
            .as_ref()
            .map_or(1.0, |sampling| sampling.weight);
        let entry_cost = KeyCanonicaliser::cost_factor(group_order) * sampling_weight;
        self.policy
            .plan_passes(hash_range, entry_count, entry_cost, attempt)
    }

    /// Finds the duplicates among the candidates with `deduplicator`, and passes them to `report`
    /// one partition at a time.
    pub fn deduplicate(
        &self,
        deduplicator: &mut Deduplicator,
        report: &mut ReportFn<'_>,
    ) -> Result<(), Error> {
        if let Some(partitions) = self.partitions() {
            return (0..partitions.count()).try_for_each(|index| {
                deduplicator.deduplicate(&[partitions.slice(index)], report)
            });
        }
        let all_keys = KeySlice {
            keys: &self.keys,
            range: 0..self.keys.len(),
            candidate_start: self.pass.candidate_start.unwrap_or(self.keys.len()),
        };
        deduplicator.finish_streaming(&all_keys, report)
    }
}
