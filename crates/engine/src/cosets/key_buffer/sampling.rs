//! The bookkeeping that makes a sample of cosets behave, and be timed, like the whole count.

use std::time::Instant;

use crate::kernels::RadixPartitions;

/// The state of a key buffer while it counts a sample.
pub(super) struct SamplingState {
    /// The number of cosets in the whole count for each sampled coset.
    pub weight: f64,
    /// The time spent in page faults since this value was last taken.
    pub page_fault_seconds: f64,
}

impl SamplingState {
    /// Faults in the pages of `partitions`, and records the time. The whole count pays for each page
    /// once, so that time must not be scaled by `weight`.
    pub fn prefault_partitions(&mut self, partitions: &mut RadixPartitions) {
        let start_time = Instant::now();
        partitions.prefault();
        self.page_fault_seconds += start_time.elapsed().as_secs_f64();
    }
}
