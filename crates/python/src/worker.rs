//! Runs work on a thread of its own, while the calling thread polls for signals and reports progress.
//!
//! Python runs signal handlers only on its main thread, and a callback there needs no locking.

use std::panic;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::{Mutex, PoisonError};
use std::thread;
use std::time::Duration;

use cubecensus::Observer;
use cubecensus::engine::Progress;
use pyo3::prelude::*;

use crate::errors::Result;

const POLL_INTERVAL: Duration = Duration::from_millis(50);
/// The stack of a main thread on Linux, for which the readers' nesting limits are set.
const STACK_BYTES: usize = 8 << 20;

/// The state that the two threads share.
#[derive(Default)]
struct SharedObserver {
    /// The latest progress, if it has not been reported.
    progress: Mutex<Option<Progress>>,
    is_cancelled: AtomicBool,
    is_finished: AtomicBool,
}

impl Observer for SharedObserver {
    fn progress(&self, progress: Progress) {
        // Another thread's report is as good, so no engine thread waits.
        if let Ok(mut latest) = self.progress.try_lock() {
            *latest = Some(progress);
        }
    }

    fn should_stop(&self) -> bool {
        self.is_cancelled.load(Relaxed)
    }
}

/// Returns the result of `work`, which runs without the GIL. `callback` receives the depth, the finished
/// fraction and the positions so far. If it or a signal handler raises, the work is cancelled.
pub fn run_interruptibly<T: Send>(
    py: Python<'_>,
    callback: Option<&Bound<'_, PyAny>>,
    work: impl FnOnce(&dyn Observer) -> Result<T> + Send,
) -> PyResult<T> {
    let observer = SharedObserver::default();
    let caller = thread::current();
    let run_work = || {
        let result = work(&observer);
        observer.is_finished.store(true, Relaxed);
        caller.unpark();
        result
    };
    let poll = || {
        py.check_signals()?;
        let progress = observer
            .progress
            .lock()
            .unwrap_or_else(PoisonError::into_inner)
            .take();
        if let Some((callback, progress)) = callback.zip(progress) {
            callback.call1((progress.depth, progress.fraction, progress.positions))?;
        }
        PyResult::Ok(())
    };
    thread::scope(|scope| {
        let worker = thread::Builder::new()
            .stack_size(STACK_BYTES)
            .spawn_scoped(scope, run_work)?;
        let mut poll_result = Ok(());
        // Only a panic ends the worker without setting the flag.
        while poll_result.is_ok() && !observer.is_finished.load(Relaxed) && !worker.is_finished() {
            py.detach(|| thread::park_timeout(POLL_INTERVAL));
            poll_result = poll();
        }
        observer.is_cancelled.store(poll_result.is_err(), Relaxed);
        let result = py
            .detach(|| worker.join())
            .unwrap_or_else(|payload| panic::resume_unwind(payload));
        poll_result?;
        Ok(result?)
    })
}
