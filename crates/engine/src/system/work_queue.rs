//! A mutex-protected queue of index ranges, from which threads take chunks of adaptive size.

use std::collections::VecDeque;
use std::ops::Range;
use std::sync::{Mutex, MutexGuard};
use std::time::{Duration, Instant};

use crate::error::Error;

/// The target time for one chunk: long compared with locking, and short compared with a level.
const TARGET_CHUNK_DURATION: Duration = Duration::from_micros(500);

/// Ranges of class indices that no thread has taken yet.
pub struct WorkQueue {
    ranges: Mutex<VecDeque<Range<u32>>>,
}

impl WorkQueue {
    /// Queues `ranges` in order. The most expensive should be first, so that threads finish together.
    pub fn new(ranges: impl IntoIterator<Item = Range<u32>>) -> Self {
        let ranges = ranges.into_iter().filter(|range| !range.is_empty());
        Self {
            ranges: Mutex::new(ranges.collect()),
        }
    }

    /// Returns the number of queued indices.
    pub fn len(&self) -> usize {
        self.lock_ranges().iter().map(Range::len).sum()
    }

    /// Returns whether no indices are queued.
    pub fn is_empty(&self) -> bool {
        self.lock_ranges().is_empty()
    }

    /// Calls `worker` with the thread index on every thread of the current pool. If a call fails,
    /// the queue is cleared, so that the other calls return early.
    pub fn run_on_all_threads(
        &self,
        worker: impl Fn(usize) -> Result<(), Error> + Sync,
    ) -> Result<(), Error> {
        let results = rayon::broadcast(|context| {
            worker(context.index()).inspect_err(|_| self.lock_ranges().clear())
        });
        results.into_iter().collect()
    }

    /// Takes chunks and passes them to `process_chunk` until the queue is empty.
    pub fn for_each_chunk(
        &self,
        process_chunk: impl FnMut(Range<u32>) -> Result<(), Error>,
    ) -> Result<(), Error> {
        self.for_each_chunk_while(|| true, process_chunk)
    }

    /// Takes chunks and passes them to `process_chunk` until the queue is empty or `should_continue`
    /// returns `false`.
    pub fn for_each_chunk_while(
        &self,
        should_continue: impl Fn() -> bool,
        mut process_chunk: impl FnMut(Range<u32>) -> Result<(), Error>,
    ) -> Result<(), Error> {
        let mut max_len = 1;
        while should_continue()
            && let Some(chunk) = self.take_chunk(max_len)
        {
            let start_time = Instant::now();
            let len = chunk.end - chunk.start;
            process_chunk(chunk)?;
            max_len = if start_time.elapsed() < TARGET_CHUNK_DURATION {
                len.saturating_mul(2)
            } else {
                len.div_ceil(2)
            };
        }
        Ok(())
    }

    /// Removes and returns up to `max_len` indices from the first range.
    fn take_chunk(&self, max_len: u32) -> Option<Range<u32>> {
        let mut ranges = self.lock_ranges();
        let range = ranges.pop_front()?;
        let end = range.end.min(range.start.saturating_add(max_len));
        if end < range.end {
            ranges.push_front(end..range.end);
        }
        Some(range.start..end)
    }

    fn lock_ranges(&self) -> MutexGuard<'_, VecDeque<Range<u32>>> {
        self.ranges.lock().expect("no thread panics with the lock")
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::test_support::run_on_threads;

    #[test]
    fn every_index_is_processed_once() {
        let ranges = [7..5000, 3..3, 0..2, 9000..9001];
        let queue = WorkQueue::new(ranges.clone());
        assert_eq!(queue.len(), 4996);
        let processed = Mutex::new(Vec::new());
        let record_chunk = |chunk: Range<u32>| {
            processed.lock().unwrap().extend(chunk);
            Ok(())
        };
        run_on_threads(3, || {
            queue.run_on_all_threads(|_| queue.for_each_chunk(record_chunk))
        })
        .unwrap();
        let mut processed: Vec<u32> = processed.into_inner().unwrap();
        let mut expected: Vec<u32> = ranges.into_iter().flatten().collect();
        processed.sort_unstable();
        expected.sort_unstable();
        assert_eq!(processed, expected);
    }

    #[test]
    fn a_failed_worker_clears_the_queue() {
        let queue = WorkQueue::new([0..100, 200..300]);
        let result = run_on_threads(2, || {
            queue.run_on_all_threads(|_| Err(Error::out_of_memory()))
        });
        assert!(result.unwrap_err().is_out_of_memory());
        assert!(queue.is_empty());
    }
}
