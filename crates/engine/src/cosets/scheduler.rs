//! Schedules cosets on threads: small ones from a work queue, one thread each, and large ones on all
//! threads as a partitioned hash aggregation.
//!
//! For a large coset, each thread enumerates some of the suffixes into its own partitions. Then each
//! thread deduplicates whole partitions across all buffers, so the coset can use all their memory.

use std::mem::{replace, take};
use std::ops::Range;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Mutex, MutexGuard};
use std::time::Instant;

use super::accumulator::SumAccumulator;
use super::assignment::WorkerAssignment;
use super::burnside::BurnsideSums;
use super::coset::Coset;
use super::counter::{CosetCounter, SerialOutcome};
use super::engine::CosetEngine;
use super::key_buffer::{FillOutcome, PassAttempt};
use super::ranked::count_ranked_classes;
use super::task::{CosetTask, PassCounts, RangeResult};
use super::worker_limits::WorkerLimits;
use crate::error::Error;
use crate::kernels::{HashRange, KeyCanonicaliser};
use crate::observer::Observer;
use crate::symmetry::sym_coordinate::ClassIndex;
use crate::system::work_queue::WorkQueue;

/// The maximum table bytes that one thread multiplies for one coset (about 0.3 s). Larger cosets
/// are counted by all threads in parallel.
const MAX_SERIAL_COSET_BYTES: usize = 800 << 20;
/// A further limit on those bytes, for each coset in a thread's part of the count, so that no single
/// coset delays the end of a short count.
const SERIAL_BYTES_PER_COSET: usize = 48 << 10;
/// The minimum table bytes for each thread from which a parallel count is faster.
const MIN_PARALLEL_BYTES_PER_WORKER: usize = 1 << 20;
/// The maximum number of entries in deferred cosets, for each thread: a few seconds of work. All
/// threads must stop to count them, and until then a killed process loses the time to find them.
const MAX_DEFERRED_ENTRIES_PER_WORKER: usize = 1 << 30;
/// The maximum number of deferred cosets, each of which is a gap in a checkpoint's class ranges.
const MAX_DEFERRED_COSETS: usize = 1024;
/// The maximum number of passes for which a sampled coset is counted in full.
const MAX_SAMPLED_PASSES: usize = 3;

impl CosetEngine<'_> {
    /// Counts `classes` at `depth` on the current thread pool, as `task` specifies. They must be
    /// among the table's classes at that depth.
    ///
    /// Calls `report` for each finished range or pass, on any thread. Fails if `observer` cancels.
    pub fn count_classes(
        &self,
        depth: u32,
        classes: impl IntoIterator<Item = Range<ClassIndex>>,
        task: CosetTask,
        observer: &dyn Observer,
        report: &(dyn Fn(RangeResult) + Sync),
    ) -> Result<(), Error> {
        let queue = WorkQueue::new(classes);
        let count_hashed = |queue: &WorkQueue| {
            CosetScheduler::new(self, depth, task, observer, report)?.count_queue(queue)
        };
        match &self.ranked_table {
            Some(table) if depth >= self.table.level_count() => {
                // A coset that was begun in passes over hashes can only be finished in that way.
                if let CosetTask::Count(Some(_)) = task {
                    count_hashed(&WorkQueue::new([]))?;
                }
                count_ranked_classes(self, table, depth, &queue, observer, report)
            }
            _ => count_hashed(&queue),
        }
    }
}

/// A coset that is too large for one thread.
struct DeferredCoset {
    class: ClassIndex,
    entry_count: usize,
    /// The time that it took to count the entries.
    sizing_seconds: f64,
}

/// One count of some classes at one depth.
struct CosetScheduler<'t> {
    engine: &'t CosetEngine<'t>,
    depth: u32,
    task: CosetTask,
    observer: &'t dyn Observer,
    report: &'t (dyn Fn(RangeResult) + Sync),
    limits: WorkerLimits,
    /// A counter for each of the first threads of the pool. If memory is short, the others are idle.
    workers: Vec<Mutex<CosetCounter<'t>>>,
}

impl<'t> CosetScheduler<'t> {
    /// Creates the workers. The parameters are those of [`CosetEngine::count_classes`].
    fn new(
        engine: &'t CosetEngine<'t>,
        depth: u32,
        task: CosetTask,
        observer: &'t dyn Observer,
        report: &'t (dyn Fn(RangeResult) + Sync),
    ) -> Result<Self, Error> {
        let memory_bytes = engine.free_bytes();
        let worker_count =
            engine.select_worker_count(depth, memory_bytes, rayon::current_num_threads());
        let limits = engine.compute_worker_limits(depth, memory_bytes, worker_count);
        let workers = run_on_workers(worker_count, |_| {
            CosetCounter::new(engine, observer, limits).map(Mutex::new)
        })?;
        Ok(Self {
            engine,
            depth,
            task,
            observer,
            report,
            limits,
            workers,
        })
    }

    /// Counts and reports all classes in `queue`.
    fn count_queue(&self, queue: &WorkQueue) -> Result<(), Error> {
        let mut coset_count = queue.len();
        match self.task {
            CosetTask::Count(None) => {}
            CosetTask::Count(Some((class, remaining_hashes))) => {
                let coset = self.engine.reduce_coset(self.depth, class);
                let deferred = DeferredCoset {
                    class,
                    entry_count: self.lock_worker(0).count_entries(coset)?,
                    sizing_seconds: 0.0,
                };
                self.count_parallel(&deferred, remaining_hashes)?;
            }
            CosetTask::Sample { total_coset_count } => {
                let weight = total_coset_count as f64 / coset_count as f64;
                self.lock_all_workers()
                    .for_each(|mut worker| worker.buffer.enable_sampling(weight));
                coset_count = total_coset_count;
            }
        }
        let max_entry_count = self.build_serial_entry_limit(coset_count);
        while !queue.is_empty() {
            for deferred in self.count_small_cosets(queue, &max_entry_count)? {
                self.count_parallel(&deferred, HashRange::ALL)?;
            }
        }
        Ok(())
    }

    /// Returns a function that gives the maximum number of entries for which one thread counts a
    /// coset, in a count of `coset_count` cosets.
    fn build_serial_entry_limit(&self, coset_count: usize) -> impl Fn(Coset<'_>) -> usize + Sync {
        let worker_count = self.workers.len();
        let max_count = self
            .limits
            .max_buffer_keys
            .min(self.engine.tuning.max_serial_entries);
        let max_bytes = (coset_count / worker_count * SERIAL_BYTES_PER_COSET)
            .max(worker_count * MIN_PARALLEL_BYTES_PER_WORKER)
            .min(MAX_SERIAL_COSET_BYTES);
        let max_unreduced_count = (max_bytes / self.engine.table.layout().plane_count()) as f64;
        move |coset| {
            if worker_count == 1 {
                return max_count;
            }
            let cost_factor = KeyCanonicaliser::cost_factor(coset.reduction_group.len());
            max_count.min((max_unreduced_count / cost_factor) as usize)
        }
    }

    /// Counts classes from `queue`, one thread each, and returns those with more entries than
    /// `max_entry_count` allows. Stops early once those are a few seconds of work.
    fn count_small_cosets(
        &self,
        queue: &WorkQueue,
        max_entry_count: &(impl Fn(Coset<'_>) -> usize + Sync),
    ) -> Result<Vec<DeferredCoset>, Error> {
        let deferred = Mutex::new(Vec::<DeferredCoset>::new());
        let lock_deferred = || deferred.lock().expect("no thread panics with the lock");
        let can_defer_more = || {
            let deferred = lock_deferred();
            let entry_count: usize = deferred.iter().map(|coset| coset.entry_count).sum();
            entry_count < MAX_DEFERRED_ENTRIES_PER_WORKER * self.workers.len()
                && deferred.len() < MAX_DEFERRED_COSETS
        };
        queue.run_on_all_threads(|thread_index| {
            if thread_index >= self.workers.len() {
                return Ok(());
            }
            let mut worker = self.lock_worker(thread_index);
            queue.for_each_chunk_while(can_defer_more, |mut classes| {
                while !classes.is_empty() {
                    let (result, oversized) =
                        count_serial(&mut worker, self.depth, &mut classes, max_entry_count)?;
                    lock_deferred().extend(oversized);
                    if !result.classes.is_empty() {
                        (self.report)(result);
                    }
                }
                self.observer.check_cancelled()
            })
        })?;
        Ok(take(&mut lock_deferred()))
    }

    /// Counts the keys of `deferred` in `hash_range`, which starts at 0, on all workers. Reports each
    /// pass, from the largest hashes down.
    fn count_parallel(&self, deferred: &DeferredCoset, hash_range: HashRange) -> Result<(), Error> {
        let mut start_time = Instant::now();
        let worker_count = self.workers.len();
        let coset = self.engine.reduce_coset(self.depth, deferred.class);
        let group_order = coset.reduction_group.len();
        let split_range = |range: HashRange, entries_per_worker, attempt| {
            let pass_counts = self.lock_all_workers().map(|mut worker| {
                worker
                    .buffer
                    .plan_passes(range, entries_per_worker, group_order, attempt)
            });
            range.split(pass_counts.fold(1, usize::max))
        };
        let mut pending_ranges = split_range(
            hash_range,
            deferred.entry_count / worker_count,
            PassAttempt::First,
        )?;
        let stops_after_one_pass = matches!(self.task, CosetTask::Sample { .. })
            && pending_ranges.len() > MAX_SAMPLED_PASSES;
        // The time of a sample's single pass is scaled up to all passes, so it excludes the sizing.
        let mut sizing_seconds = if stops_after_one_pass {
            0.0
        } else {
            deferred.sizing_seconds
        };
        while let Some(range) = pending_ranges.pop() {
            let outcome = self.fill_buffers(coset, range, deferred.entry_count)?;
            if let FillOutcome::Overflow { entry_count } = outcome {
                pending_ranges.extend(split_range(range, entry_count, PassAttempt::AfterOverflow)?);
                continue;
            }
            let sums = self.deduplicate_buffers(coset)?;
            let seconds = replace(&mut start_time, Instant::now())
                .elapsed()
                .as_secs_f64();
            let mut result = RangeResult {
                classes: deferred.class..deferred.class + 1,
                remaining_hashes: range.preceding(),
                sums,
                key_count: 0,
                core_seconds: take(&mut sizing_seconds) + seconds * worker_count as f64,
                page_fault_seconds: 0.0,
                pass_counts: PassCounts {
                    partitioned: 1,
                    parallel: usize::from(worker_count > 1),
                    partial: usize::from(range != HashRange::ALL),
                    ..PassCounts::default()
                },
            };
            for mut worker in self.lock_all_workers() {
                result.key_count += take(&mut worker.key_count);
                result.page_fault_seconds += worker.buffer.take_page_fault_seconds();
            }
            (self.report)(result);
            if stops_after_one_pass {
                break;
            }
        }
        Ok(())
    }

    /// Partitions the keys in `hash_range` of `coset`, which has `entry_count` entries, into the
    /// workers' buffers. An overflow has the largest entry count among the buffers that overflowed.
    fn fill_buffers(
        &self,
        coset: Coset<'_>,
        hash_range: HashRange,
        entry_count: usize,
    ) -> Result<FillOutcome, Error> {
        let worker_count = self.workers.len();
        let generator_count = self.engine.table.space().generators().len();
        let unreduced_count = entry_count.saturating_mul(coset.reduction_group.len());
        let outcomes = run_on_workers(worker_count, |worker_index| {
            let mut worker = self.lock_worker(worker_index);
            worker.buffer.start_pass(hash_range, entry_count);
            worker
                .buffer
                .start_partitioning((entry_count as f64 * hash_range.fraction()) as usize)?;
            let assignment =
                WorkerAssignment::new(worker_index, worker_count, unreduced_count, generator_count);
            worker.fill_buffer(coset, assignment)
        })?;
        Ok(outcomes
            .into_iter()
            .fold(FillOutcome::Complete, FillOutcome::max))
    }

    /// Returns the sums of the keys of `coset` in the workers' buffers.
    fn deduplicate_buffers(&self, coset: Coset<'_>) -> Result<BurnsideSums, Error> {
        let mut workers: Vec<_> = self.lock_all_workers().collect();
        // Every thread reads all partitions, and writes only its own deduplicator and key count.
        let mut all_partitions = Vec::new();
        let mut private_states = Vec::new();
        for worker in &mut workers {
            let worker = &mut **worker;
            all_partitions.push(
                worker
                    .buffer
                    .partitions()
                    .expect("a parallel pass is partitioned"),
            );
            private_states.push(Mutex::new((
                &mut worker.deduplicator,
                &worker.canonicaliser,
                &mut worker.key_count,
            )));
        }
        let partition_count = all_partitions[0].count();
        let next_index = AtomicUsize::new(0);
        // The memory limits assume at most one deduplicator for each partition.
        let sums = run_on_workers(partition_count.min(private_states.len()), |worker_index| {
            let mut private_state = private_states[worker_index]
                .lock()
                .expect("only this thread locks it");
            let (deduplicator, canonicaliser, key_count) = &mut *private_state;
            let mut accumulator = SumAccumulator::new(self.engine, coset);
            while let index = next_index.fetch_add(1, Ordering::Relaxed)
                && index < partition_count
            {
                let slices: Vec<_> = all_partitions
                    .iter()
                    .map(|partitions| partitions.slice(index))
                    .collect();
                deduplicator.deduplicate(&slices, &mut |candidates| {
                    **key_count += candidates.range.len() as u64;
                    accumulator.add_keys(&candidates, canonicaliser);
                    self.observer.check_cancelled()
                })?;
            }
            Ok(accumulator.sums())
        })?;
        Ok(sums.into_iter().sum())
    }

    fn lock_worker(&self, worker_index: usize) -> MutexGuard<'_, CosetCounter<'t>> {
        self.workers[worker_index]
            .lock()
            .expect("no thread panics with the lock")
    }

    fn lock_all_workers(&self) -> impl Iterator<Item = MutexGuard<'_, CosetCounter<'t>>> {
        (0..self.workers.len()).map(|worker_index| self.lock_worker(worker_index))
    }
}

/// Calls `work` with the thread index on each of the first `worker_count` threads of the current
/// pool, and returns the results in that order.
fn run_on_workers<T: Send>(
    worker_count: usize,
    work: impl Fn(usize) -> Result<T, Error> + Sync,
) -> Result<Vec<T>, Error> {
    let results =
        rayon::broadcast(|context| (context.index() < worker_count).then(|| work(context.index())));
    results.into_iter().flatten().collect()
}

/// Removes classes from the start of `classes` and counts them at `depth` with `worker`, up to the
/// first with more entries than `max_entry_count` allows. Returns their result, and that class.
fn count_serial(
    worker: &mut CosetCounter<'_>,
    depth: u32,
    classes: &mut Range<ClassIndex>,
    max_entry_count: &impl Fn(Coset<'_>) -> usize,
) -> Result<(RangeResult, Option<DeferredCoset>), Error> {
    let start_time = Instant::now();
    let mut counted_classes = classes.clone();
    let mut sums = BurnsideSums::default();
    let mut deferred = None;
    for class in classes.by_ref() {
        match worker.count_class(depth, class, max_entry_count)? {
            SerialOutcome::Finished(class_sums) => sums += class_sums,
            SerialOutcome::Oversized { entry_count } => {
                counted_classes.end = class;
                deferred = Some(DeferredCoset {
                    class,
                    entry_count,
                    sizing_seconds: 0.0,
                });
                break;
            }
        }
    }
    let result = RangeResult {
        classes: counted_classes,
        remaining_hashes: None,
        sums,
        key_count: take(&mut worker.key_count),
        core_seconds: start_time.elapsed().as_secs_f64(),
        page_fault_seconds: worker.buffer.take_page_fault_seconds(),
        pass_counts: take(&mut worker.pass_counts),
    };
    // An empty result is not reported, so its time belongs to the deferred coset.
    if let Some(deferred) = deferred.as_mut().filter(|_| result.classes.is_empty()) {
        deferred.sizing_seconds = result.core_seconds - result.page_fault_seconds;
    }
    Ok((result, deferred))
}
