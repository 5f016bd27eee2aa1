//! Computes statistics one coset at a time, so they reach every depth that the coset engine does.
//!
//! A coset's sums do not depend on any other's, so threads, checkpoints and shards divide the
//! classes. Inversion does not preserve the statistics, so every class is examined.

mod lookup;
mod maxima;
mod neighbours;
mod symmetric;
mod worker;

use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use serde::{Deserialize, Serialize};

use self::lookup::NeighbourLookup;
use self::worker::{MoveRelations, Worker};
use super::accumulator::{StatisticsAccumulator, merge_rows};
use crate::cosets::CosetEngine;
use crate::error::Error;
use crate::observer::Observer;
use crate::progress::ProgressTracker;
use crate::request::Request;
use crate::symmetry::sym_coordinate::ClassIndex;
use crate::system::task_rounds::TaskRounds;

pub(crate) use self::neighbours::estimate_bytes_per_key;

/// The maximum memory of one thread's queues.
const MAX_QUEUE_BYTES: usize = 16 << 20;
/// The approximate maximum number of reports of progress.
const REPORT_COUNT: usize = 1 << 16;

/// A callback that saves a snapshot.
type SaveFn<'f> = dyn Fn(&CosetStatistics) -> Result<(), Error> + 'f;

/// The statistics of the first classes of a count or shard.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct CosetStatistics {
    /// The number of those classes.
    pub finished_class_count: usize,
    /// Their sums, for each depth from 0.
    pub rows: Vec<StatisticsAccumulator>,
}

impl CosetStatistics {
    /// Adds the remaining classes of `engine` that belong to `request`, up to `last_depth`, on the
    /// current pool. Every symmetry must act on the coset coordinate. `save`, if it is given,
    /// receives a snapshot from time to time, and `progress` the fraction of those classes.
    ///
    /// # Errors
    ///
    /// `observer` cancels, a coset exceeds the memory, or `save` fails.
    pub fn add_remaining_classes(
        &mut self,
        engine: &CosetEngine<'_>,
        request: &Request,
        last_depth: u32,
        progress: &ProgressTracker<'_>,
        observer: &dyn Observer,
        save: Option<&SaveFn<'_>>,
    ) -> Result<(), Error> {
        let table = engine.table();
        let thread_count = rayon::current_num_threads();
        let queue_bytes = (table.free_bytes() / 8 / thread_count).min(MAX_QUEUE_BYTES);
        let _reservation = (table.memory_budget()).reserve((queue_bytes * thread_count) as u64)?;
        let relations = MoveRelations::new(table);
        let lookup = (request.statistics.maxima
            && relations.is_undirected
            && last_depth >= table.level_count())
        .then(|| NeighbourLookup::new(table))
        .flatten();
        let class_count = table.sym_coordinates().class_count_within(last_depth);
        let first_class = request.shard.map_or(0, |shard| shard.index);
        let class_step = request.shard_count();
        let task_count = class_count.saturating_sub(first_class).div_ceil(class_step) as usize;
        let remaining = self.finished_class_count..task_count;
        let get_class = |task_index| first_class + task_index as ClassIndex * class_step;
        // The first classes are nearest to the goals, and have by far the largest cosets.
        let estimate_work = |task_index| table.count_last_entries(get_class(task_index)) + 1;
        let total_work: usize = remaining.clone().map(estimate_work).sum();
        let finished_work = AtomicUsize::new(0);
        let mut rounds = TaskRounds::new(remaining, save.is_some());
        self.rows
            .resize_with(last_depth as usize + 1, Default::default);
        while !rounds.is_finished() {
            let worker_rows = rounds.run_round(|tasks| {
                let mut worker = Worker::new(engine, &relations, last_depth, queue_bytes, observer);
                worker.lookup = lookup.as_ref();
                let mut unreported_work = 0;
                while let Some(task_index) = tasks.take_next() {
                    worker.add_class(get_class(task_index), request.statistics)?;
                    unreported_work += estimate_work(task_index);
                    if unreported_work > total_work / REPORT_COUNT {
                        let work = std::mem::take(&mut unreported_work);
                        let work = work + finished_work.fetch_add(work, Relaxed);
                        progress.report_statistics(work as f64 / total_work as f64);
                        observer.check_cancelled()?;
                    }
                }
                Ok(worker.rows)
            })?;
            for rows in worker_rows {
                merge_rows(&mut self.rows, &rows);
            }
            self.finished_class_count = rounds.next_index();
            save.map(|save| save(self)).transpose()?;
        }
        Ok(())
    }
}
