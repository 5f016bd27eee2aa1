//! The execution context of an analysis: its memory limit, its SIMD back end and its observer.

use cubecensus_engine::internal::Resources;
use cubecensus_engine::{Backend, NullObserver, Observer, Request};
use cubecensus_puzzle::Space;

use crate::error::Error;

/// The resources of an analysis. Its threads are those of the current rayon pool.
#[derive(Clone, Copy)]
pub struct Means<'a> {
    /// The limit on the analysis's tables, in bytes.
    pub memory: u64,
    /// The instruction set.
    pub backend: Backend,
    /// Receives progress, and can cancel the analysis.
    pub observer: &'a dyn Observer,
}

impl Means<'_> {
    /// Returns a context with `memory` bytes, the best instruction set and no observer.
    pub fn of(memory: u64) -> Self {
        Self {
            memory,
            backend: Backend::best(),
            observer: &NullObserver,
        }
    }

    /// Runs `work`, an analysis of `space`, in a new thread pool, with the threads, memory and back
    /// end of `request` and with `observer`.
    ///
    /// # Errors
    /// `space` has a subset or a large goal set, the back end is not supported, or the threads
    /// cannot be started.
    pub fn run_with_request<T: Send>(
        space: &Space,
        request: &Request,
        observer: &dyn Observer,
        work: impl FnOnce(Means) -> T + Send,
    ) -> Result<T, Error> {
        if space.has_sets() {
            return Err(Error::SetsUnsupported);
        }
        Self::run_in_pool(space, request, observer, work)
    }

    /// Implements [`Self::run_with_request`] for any `space`, `request`, `observer` and `work`.
    pub(crate) fn run_in_pool<T: Send>(
        space: &Space,
        request: &Request,
        observer: &dyn Observer,
        work: impl FnOnce(Means) -> T + Send,
    ) -> Result<T, Error> {
        // The space caches the stabiliser chain behind its size, which counts against the limit.
        space.size();
        let resources = Resources::from_request(request)?;
        let means = Means {
            memory: resources.working_bytes(),
            backend: resources.backend,
            observer,
        };
        Ok(resources.run_in_thread_pool(|| work(means))?)
    }

    /// Returns the context that remains after `bytes` are set aside for `task`.
    ///
    /// # Errors
    /// `bytes` exceeds the memory limit.
    pub fn reserve_memory(self, task: &str, bytes: u64) -> Result<Self, Error> {
        self.check_memory(task, bytes as f64)?;
        Ok(Self {
            memory: self.memory.saturating_sub(bytes),
            ..self
        })
    }

    /// Returns a request whose plan may use the memory, threads and back end of this context.
    pub(crate) fn to_request(self) -> Request {
        let resources = Resources {
            thread_count: rayon::current_num_threads(),
            memory_limit_bytes: self.memory,
            held_bytes: 0,
            backend: self.backend,
        };
        Request {
            threads: Some(resources.thread_count),
            // A plan subtracts the overhead of the process, which `memory` already excludes.
            memory: Some(self.memory.saturating_add(resources.overhead_bytes())),
            backend: Some(self.backend),
            no_checkpoint: true,
            ..Request::default()
        }
    }

    /// Fails if the observer has cancelled the analysis.
    pub(crate) fn check_cancelled(&self) -> Result<(), Error> {
        Ok(self.observer.check_cancelled()?)
    }

    /// Fails if `required_bytes`, the estimated memory of `task`, exceeds the memory limit.
    pub(crate) fn check_memory(&self, task: &str, required_bytes: f64) -> Result<(), Error> {
        if required_bytes > self.memory as f64 {
            return Err(Error::InsufficientMemory {
                task: task.into(),
                required_bytes: required_bytes as u64,
                available_bytes: self.memory,
            });
        }
        Ok(())
    }
}
