//! Schedules ranked cosets on threads: small ones on one thread each, and large ones on all.

use std::ops::Range;
use std::sync::Mutex;
use std::time::Instant;

use super::limits::RankedLimits;
use super::pages::PagePool;
use super::table::RankedTable;
use super::worker_group::{RangeSums, SharedState, WorkerGroup};
use crate::cosets::coset::Coset;
use crate::cosets::engine::CosetEngine;
use crate::cosets::task::RangeResult;
use crate::error::Error;
use crate::observer::Observer;
use crate::symmetry::sym_coordinate::ClassIndex;
use crate::system::mmap::MmapArray;
use crate::system::work_queue::WorkQueue;

/// The maximum number of deferred cosets, each of which is a gap in a checkpoint's class ranges.
const MAX_DEFERRED_COSETS: usize = 256;
/// The number of keys after which a range is reported, so that a checkpoint can include it.
const MAX_UNREPORTED_KEYS: u64 = 1 << 24;

/// Counts the classes in `queue` at `depth` of `engine`, from `table`, on the current thread pool.
///
/// Calls `report` for each finished range, on any thread. Fails if `observer` cancels.
pub(in crate::cosets) fn count_ranked_classes(
    engine: &CosetEngine<'_>,
    table: &RankedTable,
    depth: u32,
    queue: &WorkQueue,
    observer: &dyn Observer,
    report: &(dyn Fn(RangeResult) + Sync),
) -> Result<(), Error> {
    let limits = RankedLimits::new(
        table,
        (depth + 1).saturating_sub(table.level_count()),
        engine
            .table
            .classes_at_depth(depth)
            .map(|classes| classes.len())
            .sum(),
        engine.free_bytes(),
        rayon::current_num_threads(),
        engine.tuning.ranked,
    )?;
    let mut keys = MmapArray::zeroed(limits.key_pool.item_count)?;
    let mut records = MmapArray::zeroed(limits.record_pool.item_count)?;
    let shared = SharedState {
        engine,
        table,
        observer,
        key_pool: &PagePool::new(&mut keys, limits.key_pool.page_len),
        record_pool: &PagePool::new(&mut records, limits.record_pool.page_len),
        limits,
    };
    let scheduler = RankedScheduler {
        shared: &shared,
        depth,
        report,
    };
    if shared.limits.max_serial_keys.is_none() {
        let mut group = WorkerGroup::new(&shared, shared.limits.worker_count)?;
        return queue.for_each_chunk(|classes| scheduler.count_shared_cosets(&mut group, classes));
    }
    while !queue.is_empty() {
        let deferred = scheduler.count_serial_cosets(queue)?;
        let mut group = WorkerGroup::new(&shared, shared.limits.worker_count)?;
        for class in deferred {
            scheduler.count_shared_cosets(&mut group, class..class + 1)?;
        }
    }
    Ok(())
}

/// One count of some classes at one depth.
struct RankedScheduler<'w, 'p> {
    shared: &'w SharedState<'w, 'p>,
    depth: u32,
    report: &'w (dyn Fn(RangeResult) + Sync),
}

impl<'w, 'p> RankedScheduler<'w, 'p> {
    /// Counts classes from `queue`, one thread each, and returns those that are too large for that.
    /// Stops early once there are many of those.
    fn count_serial_cosets(&self, queue: &WorkQueue) -> Result<Vec<ClassIndex>, Error> {
        let limits = &self.shared.limits;
        let deferred = Mutex::new(Vec::new());
        let lock_deferred = || deferred.lock().expect("no thread panics with the lock");
        queue.run_on_all_threads(|thread_index| {
            if thread_index >= limits.worker_count {
                return Ok(());
            }
            let mut group = WorkerGroup::new(self.shared, 1)?;
            let can_defer_more = || lock_deferred().len() < MAX_DEFERRED_COSETS;
            queue.for_each_chunk_while(can_defer_more, |mut classes| {
                while !classes.is_empty() {
                    let oversized =
                        self.count_range(&mut group, &mut classes, limits.max_serial_keys)?;
                    lock_deferred().extend(oversized);
                }
                Ok(())
            })
        })?;
        Ok(std::mem::take(&mut lock_deferred()))
    }

    /// Counts and reports `classes` with `group`, whatever their sizes.
    fn count_shared_cosets(
        &self,
        group: &mut WorkerGroup<'w, 'p>,
        mut classes: Range<ClassIndex>,
    ) -> Result<(), Error> {
        while !classes.is_empty() {
            self.count_range(group, &mut classes, None)?;
        }
        Ok(())
    }

    /// Removes classes from the start of `classes`, counts them with `group`, and reports them.
    /// Stops after a large coset, or at one with more than `max_key_count` keys, which it returns.
    fn count_range(
        &self,
        group: &mut WorkerGroup<'w, 'p>,
        classes: &mut Range<ClassIndex>,
        max_key_count: Option<usize>,
    ) -> Result<Option<ClassIndex>, Error> {
        let start_time = Instant::now();
        let mut counted_classes = classes.start..classes.start;
        let mut totals = RangeSums::default();
        let mut oversized = None;
        while totals.key_count < MAX_UNREPORTED_KEYS
            && let Some(class) = classes.next()
        {
            let coset = Coset::unreduced(self.depth, class);
            if self.shared.engine.weight(class) > 0
                && !group.count_coset(coset, max_key_count, &mut totals)?
            {
                oversized = Some(class);
                break;
            }
            counted_classes.end = class + 1;
        }
        if !counted_classes.is_empty() {
            (self.report)(RangeResult {
                classes: counted_classes,
                remaining_hashes: None,
                sums: totals.sums,
                key_count: totals.key_count,
                core_seconds: start_time.elapsed().as_secs_f64() * group.worker_count() as f64,
                page_fault_seconds: group.take_page_fault_seconds(),
                pass_counts: totals.pass_counts,
            });
        }
        Ok(oversized)
    }
}
