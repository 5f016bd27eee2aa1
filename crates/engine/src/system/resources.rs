//! The threads, memory and back end of a run: a request's values, or else the detected defaults.

use cubecensus_simd::Backend;

use super::limits;
use crate::error::{Error, PlanError};
use crate::request::Request;

/// The memory that is set aside for the program's code, its stack and small allocations.
const PROGRAM_BYTES: u64 = 16 << 20;
/// A run typically leaves unused one part in this many of the memory for the program and threads.
const UNUSED_OVERHEAD_DIVISOR: u64 = 2;
/// An allowance for rounding and for variation in what a process holds.
const ROUNDING_MARGIN_BYTES: u64 = 500_000;
/// The part of [`PROGRAM_BYTES`] that covers what is allocated before the run.
const START_UP_ALLOWANCE_BYTES: u64 = 4 << 20;
/// The memory that is set aside for each worker thread's stack and small buffers.
const THREAD_BYTES: u64 = 2 << 20;

/// What a run may use.
#[derive(Clone, Copy, Debug)]
pub struct Resources {
    /// The number of worker threads.
    pub thread_count: usize,
    /// The limit on the peak memory.
    pub memory_limit_bytes: u64,
    /// The memory that the process already holds and that counts against the limit.
    pub held_bytes: u64,
    /// The instruction set.
    pub backend: Backend,
}

impl Resources {
    /// Returns the resources that `request` specifies, with detected defaults for the others.
    ///
    /// # Errors
    ///
    /// The processor lacks the requested back end.
    pub fn from_request(request: &Request) -> Result<Self, Error> {
        let backend = request.backend.unwrap_or_else(Backend::best);
        backend.try_token()?;
        let thread_count = request
            .threads
            .unwrap_or_else(limits::detect_thread_limit)
            .max(1);
        let requested_bytes = request.memory.unwrap_or_else(limits::detect_memory_limit);
        // A detected limit already excludes what the process holds.
        let held_bytes = if request.memory.is_some() && request.memory_includes_process {
            limits::measure_private_memory().saturating_sub(START_UP_ALLOWANCE_BYTES)
        } else {
            0
        };
        // A mapping beyond RLIMIT_AS fails whatever the request says.
        let mappable_bytes = limits::detect_address_space_limit(thread_count)
            .map_or(u64::MAX, |bytes| bytes.saturating_add(held_bytes));
        let mut resources = Self {
            thread_count,
            memory_limit_bytes: requested_bytes,
            held_bytes,
            backend,
        };
        resources.memory_limit_bytes =
            requested_bytes.min(mappable_bytes.saturating_add(resources.overhead_bytes()));
        Ok(resources)
    }

    /// Returns the part of the memory limit that is not available for large allocations.
    pub fn overhead_bytes(&self) -> u64 {
        let thread_bytes = THREAD_BYTES.saturating_mul(self.thread_count as u64);
        thread_bytes.saturating_add(PROGRAM_BYTES + self.held_bytes)
    }

    /// Returns the part of the memory limit that is available for large allocations.
    pub fn working_bytes(&self) -> u64 {
        self.memory_limit_bytes
            .saturating_sub(self.overhead_bytes())
    }

    /// Returns the expected peak memory of a run whose large allocations total at least
    /// `required_bytes`, and `preferred_bytes` if there is no limit.
    ///
    /// The result is high enough to be accepted as the memory limit of the same run.
    pub fn estimate_peak_bytes(&self, required_bytes: u64, preferred_bytes: u64) -> u64 {
        let unused_bytes = (self.overhead_bytes() - self.held_bytes) / UNUSED_OVERHEAD_DIVISOR;
        let typical_bytes = preferred_bytes
            .min(self.working_bytes())
            .saturating_sub(unused_bytes);
        let bytes = typical_bytes.max(required_bytes.saturating_add(ROUNDING_MARGIN_BYTES));
        bytes
            .saturating_add(self.overhead_bytes())
            .min(self.memory_limit_bytes)
    }

    /// Runs `work` in a new rayon pool of exactly [`Self::thread_count`] threads.
    ///
    /// # Errors
    ///
    /// The operating system cannot start that many threads.
    pub fn run_in_thread_pool<T: Send>(&self, work: impl FnOnce() -> T + Send) -> Result<T, Error> {
        let pool = rayon::ThreadPoolBuilder::new()
            .num_threads(self.thread_count)
            .build()
            .map_err(|cause| PlanError::ThreadStart {
                thread_count: self.thread_count,
                cause: cause.to_string(),
            })?;
        Ok(pool.install(work))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn pool_has_the_requested_thread_count() {
        for thread_count in [1, 70] {
            let request = Request {
                threads: Some(thread_count),
                ..Request::default()
            };
            let resources = Resources::from_request(&request).unwrap();
            let actual = resources.run_in_thread_pool(rayon::current_num_threads);
            assert_eq!(actual.unwrap(), thread_count);
        }
    }
}
