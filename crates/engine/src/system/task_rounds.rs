//! Runs numbered tasks on all threads in rounds. Between rounds no task is in progress, so a
//! checkpoint needs only the number of finished tasks.

use std::ops::Range;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::time::{Duration, Instant};

use crate::error::Error;

/// A round lasts the elapsed time divided by this, within the bounds below.
const ROUND_DURATION_DIVISOR: u32 = 4;
const MIN_ROUND_DURATION: Duration = Duration::from_millis(20);
const MAX_ROUND_DURATION: Duration = Duration::from_secs(30);
/// A round also lasts at least this many times as long as the checkpoint before it took.
const MIN_ROUND_TO_PAUSE_RATIO: u32 = 10;

/// The tasks that no thread has taken.
pub struct TaskRounds {
    next_index: AtomicUsize,
    end_index: usize,
    has_checkpoints: bool,
    start_time: Instant,
    round_end_time: Instant,
    /// The time after which the current round starts no task.
    deadline: Option<Instant>,
}

impl TaskRounds {
    /// Queues the tasks with `indices`. They take one round, unless the caller `has_checkpoints`.
    pub fn new(indices: Range<usize>, has_checkpoints: bool) -> Self {
        let start_time = Instant::now();
        Self {
            next_index: indices.start.into(),
            end_index: indices.end,
            has_checkpoints,
            start_time,
            round_end_time: start_time,
            deadline: None,
        }
    }

    /// Returns the index of the first task that has not been taken.
    pub fn next_index(&self) -> usize {
        self.next_index.load(Relaxed).min(self.end_index)
    }

    /// Returns whether every task has been taken.
    pub fn is_finished(&self) -> bool {
        self.next_index() == self.end_index
    }

    /// Calls `run_worker` on every thread of the current pool, and returns the results. Each must
    /// run tasks from [`Self::take_next`] until there is none. If one fails, the others stop early.
    pub fn run_round<T: Send>(
        &mut self,
        run_worker: impl Fn(&Self) -> Result<T, Error> + Sync,
    ) -> Result<Vec<T>, Error> {
        let duration = (self.start_time.elapsed() / ROUND_DURATION_DIVISOR)
            .clamp(MIN_ROUND_DURATION, MAX_ROUND_DURATION)
            .max(self.round_end_time.elapsed() * MIN_ROUND_TO_PAUSE_RATIO);
        self.deadline = self.has_checkpoints.then(|| Instant::now() + duration);
        let results = rayon::broadcast(|_| run_worker(self).inspect_err(|_| self.skip_remaining()));
        self.round_end_time = Instant::now();
        results.into_iter().collect()
    }

    /// Returns the index of the next task of this round, if there is one.
    #[inline]
    pub fn take_next(&self) -> Option<usize> {
        if self.deadline.is_some_and(|time| Instant::now() > time) {
            return None;
        }
        Some(self.next_index.fetch_add(1, Relaxed)).filter(|&index| index < self.end_index)
    }

    /// Marks all remaining tasks as taken.
    pub fn skip_remaining(&self) {
        self.next_index.store(self.end_index, Relaxed);
    }
}

#[cfg(test)]
mod tests {
    use itertools::Itertools;

    use super::*;
    use crate::test_support::run_on_threads;

    #[test]
    fn each_round_finishes_exactly_the_tasks_before_the_next_index() {
        let mut rounds = TaskRounds::new(5..100, true);
        let mut finished = Vec::new();
        let mut round_count = 0;
        let run_worker = |tasks: &TaskRounds| {
            let indices = std::iter::from_fn(|| tasks.take_next());
            let sleep = |_: &usize| std::thread::sleep(MIN_ROUND_DURATION / 8);
            Ok(indices.inspect(sleep).collect_vec())
        };
        run_on_threads(3, || {
            while !rounds.is_finished() {
                finished.extend(rounds.run_round(run_worker).unwrap().concat());
                finished.sort_unstable();
                assert_eq!(finished, (5..rounds.next_index()).collect_vec());
                round_count += 1;
            }
        });
        assert!(round_count > 1);
    }
}
