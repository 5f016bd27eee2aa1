//! The depth loop of the `cosets` and `levels` engines, which snapshots its sums periodically and
//! resumes from the last snapshot.

use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Mutex, MutexGuard, OnceLock};
use std::time::{Duration, Instant};

use bitvec::bitvec;
use bitvec::vec::BitVec;

use super::assignment::ShardAssignment;
use super::blocks::{BlockSums, compute_block_size};
use super::coset_checkpoint::{
    COSET_CHECKPOINT_FILE, CosetCheckpoint, PartialDepth, ProcessRecord, digest_numbering,
};
use super::depth_state::DepthState;
use crate::cosets::{BurnsideSums, CosetEngine, CosetSizeEstimator};
use crate::error::{CheckpointDefect, Error};
use crate::executor::Executor;
use crate::observer::Observer;
use crate::planner::build_manifest;
use crate::progress::ProgressTracker;
use crate::request::Engine;
use crate::run_directory::{LevelLog, RunDirectory};
use crate::statistics::{CosetStatistics, StatisticsAccumulator};

/// The interval between snapshots is the elapsed time divided by this, within the bounds below.
const SAVE_INTERVAL_DIVISOR: u32 = 16;
const MIN_SAVE_INTERVAL: Duration = Duration::from_millis(20);
const MAX_SAVE_INTERVAL: Duration = Duration::from_secs(10);

/// A count by the `cosets` or `levels` engine, or one shard of such a count.
pub(crate) struct ResumableCount<'a> {
    executor: &'a Executor<'a, 'a>,
    observer: &'a dyn Observer,
    directory: Option<&'a RunDirectory>,
    start_time: Instant,
    /// The elapsed time at which the next snapshot is due. The thread that writes one holds the
    /// lock.
    next_save_time: Mutex<Duration>,
    /// Whether this process has counted any class.
    has_progressed: AtomicBool,
    engine: CosetEngine<'a>,
    size_estimator: CosetSizeEstimator,
    /// The finished depths. `partial` is as loaded, and `processes` lacks this process.
    checkpoint: CosetCheckpoint,
    /// The stored table, for the `levels` engine with a run directory.
    level_log: Option<LevelLog<'a>>,
}

impl<'a> ResumableCount<'a> {
    /// Indexes the classes on the current thread pool, and loads the checkpoint in `directory`.
    ///
    /// `space_spec` is stored in a new checkpoint, for whoever merges shards.
    pub(crate) fn new(
        executor: &'a Executor<'a, 'a>,
        directory: Option<&'a RunDirectory>,
        space_spec: serde_json::Value,
        observer: &'a dyn Observer,
    ) -> Result<Self, Error> {
        let start_time = Instant::now();
        let manifest = build_manifest(executor.plan(), executor.space());
        let stored = match directory {
            Some(directory) => CosetCheckpoint::load(directory, &manifest)?,
            None => None,
        };
        let mut engine = executor.create_coset_engine(observer)?;
        let mut numbering_digest = String::new();
        let mut level_log = None;
        if let Some(directory) = directory {
            numbering_digest = digest_numbering(&engine, manifest.shard);
            if stored
                .as_ref()
                .is_some_and(|stored| stored.numbering_digest != numbering_digest)
            {
                return Err(directory.checkpoint_error(CheckpointDefect::OtherNumbering));
            }
            if manifest.engine == Engine::Levels {
                let table = engine.table_mut();
                level_log = Some(LevelLog::restore(directory, table, observer)?);
            }
        }
        let checkpoint =
            stored.unwrap_or_else(|| CosetCheckpoint::new(manifest, space_spec, numbering_digest));
        Ok(Self {
            executor,
            observer,
            directory,
            start_time,
            next_save_time: Mutex::new(MIN_SAVE_INTERVAL),
            has_progressed: AtomicBool::new(false),
            engine,
            size_estimator: CosetSizeEstimator::default(),
            checkpoint,
            level_log,
        })
    }

    pub(crate) fn engine(&self) -> &CosetEngine<'a> {
        &self.engine
    }

    /// Returns the sums of `depth`, and reports to `progress`. Depths must be consecutive from 0.
    pub(crate) fn count_depth(
        &mut self,
        depth: u32,
        progress: &mut ProgressTracker<'_>,
    ) -> Result<BurnsideSums, Error> {
        let was_restored = depth < self.engine.table().level_count();
        self.build_level(depth, progress)?;
        let is_in_table = depth < self.engine.table().level_count();

        let stored_blocks = self.checkpoint.depths.get(depth as usize);
        let stored_sums = stored_blocks
            .unwrap_or(&self.checkpoint.partial.blocks)
            .compute_total();
        if was_restored || !is_in_table {
            let position_count = self.divide_by_rotations(stored_sums.position_count);
            progress.record_resumed_work(position_count, was_restored || stored_blocks.is_some());
        }
        if stored_blocks.is_some() {
            return Ok(stored_sums);
        }

        let manifest = &self.checkpoint.manifest;
        let blocks = if is_in_table && !manifest.counts_classes && manifest.shard.is_none() {
            BlockSums::from_single_block(BurnsideSums {
                position_count: self.engine.table().count_positions(depth),
                ..BurnsideSums::default()
            })
        } else {
            let class_mask = self.build_class_mask(depth)?;
            self.count_classes(depth, class_mask, (!is_in_table).then_some(progress))?
        };
        let sums = blocks.compute_total();
        self.checkpoint.depths.push(blocks);
        self.checkpoint.partial = PartialDepth::default();
        Ok(sums)
    }

    /// Saves the finished depths now, rather than when the next snapshot is due.
    pub(crate) fn save_finished_depths(&self) -> Result<(), Error> {
        self.save(PartialDepth::default())
    }

    /// Returns the sums of the requested statistics up to `last_depth`, saving snapshots and
    /// reporting to `progress`.
    pub(crate) fn compute_statistics(
        &mut self,
        last_depth: u32,
        progress: &ProgressTracker<'_>,
    ) -> Result<Vec<StatisticsAccumulator>, Error> {
        let request = &self.executor.plan().request;
        if !request.statistics.needs_positions() {
            return Ok(Vec::new());
        }
        self.save_finished_depths()?;
        let mut statistics = self.checkpoint.statistics.clone();
        let save = |statistics: &CosetStatistics| {
            self.save_snapshot(CosetCheckpoint {
                statistics: statistics.clone(),
                ..self.checkpoint.clone()
            })
        };
        let save = self.directory.is_some().then_some(&save as _);
        statistics.add_remaining_classes(
            &self.engine,
            request,
            last_depth,
            progress,
            self.observer,
            save,
        )?;
        self.checkpoint.statistics = statistics;
        Ok(self.checkpoint.statistics.rows.clone())
    }

    /// Writes the final record of a shard, which is its result.
    pub(crate) fn finalise_shard(mut self) -> Result<(), Error> {
        self.checkpoint.is_finished = true;
        self.save_finished_depths()
    }

    /// Adds the level of `depth` to the table if the plan stores it, and checkpoints the table.
    fn build_level(&mut self, depth: u32, progress: &ProgressTracker<'_>) -> Result<(), Error> {
        let plan = self.executor.plan();
        let shard_count = f64::from(plan.request.shard.map_or(1, |shard| shard.shard_count));
        let report_positions = |count: f64| progress.report_positions(count / shard_count);
        let build_result =
            self.executor
                .build_level(&mut self.engine, depth, self.observer, &report_positions);
        let Some(log) = &mut self.level_log else {
            return build_result;
        };
        let table = self.engine.table();
        match build_result {
            // The last level is most of the table, and only antipodes are computed from it.
            Ok(()) if plan.depth == Some(depth) && plan.request.antipodes == 0 => Ok(()),
            Ok(()) => log.save_if_due(table),
            Err(error) => {
                log.save(table)?;
                Err(error)
            }
        }
    }

    /// Returns a bit for each class, which is set if this count or shard visits it at `depth`.
    fn build_class_mask(&mut self, depth: u32) -> Result<BitVec, Error> {
        if let Some(shard) = self.checkpoint.manifest.shard {
            let assignment = ShardAssignment::new(
                &self.engine,
                &mut self.size_estimator,
                depth,
                shard.shard_count,
            )?;
            return Ok(assignment.build_class_mask(shard.index));
        }
        let table = self.engine.table();
        let mut class_mask = bitvec![0; table.sym_coordinates().class_count()];
        for classes in table.classes_at_depth(depth) {
            class_mask[classes.start as usize..classes.end as usize].fill(true);
        }
        Ok(class_mask)
    }

    /// Counts the classes in `class_mask` at `depth` that the checkpoint lacks, saving snapshots.
    fn count_classes(
        &self,
        depth: u32,
        class_mask: BitVec,
        progress: Option<&ProgressTracker<'_>>,
    ) -> Result<BlockSums, Error> {
        let block_size = compute_block_size(class_mask.len(), self.checkpoint.manifest.shard);
        let state = DepthState::resume(class_mask, self.checkpoint.partial.clone(), block_size);
        let (ranges, task) = state.list_work();
        let state = Mutex::new(state);
        let observer = CancelOnSaveError {
            inner: self.observer,
            save_error: OnceLock::new(),
        };
        let record_result = |result| {
            let position_count = {
                let mut state = lock_state(&state);
                state.add_result(&result);
                state.position_count()
            };
            self.has_progressed.store(true, Ordering::Relaxed);
            if let Some(progress) = progress {
                progress.report_positions(self.divide_by_rotations(position_count));
            }
            if let Err(error) = self.save_if_due(&state) {
                observer.save_error.get_or_init(|| error);
            }
        };
        let count_result =
            self.engine
                .count_classes(depth, ranges, task, &observer, &record_result);
        if let Some(error) = observer.save_error.into_inner() {
            return Err(error);
        }
        let partial = lock_state(&state).take_snapshot();
        match count_result {
            Ok(()) => Ok(partial.blocks),
            Err(error) => {
                // An unchanged file tells the Slurm script that requeueing would make no progress.
                if self.has_progressed.load(Ordering::Relaxed) {
                    self.save(partial)?;
                }
                Err(error)
            }
        }
    }

    /// Converts `position_count`, which includes each rotated copy, to positions of the space.
    fn divide_by_rotations(&self, position_count: u128) -> f64 {
        position_count as f64 / self.executor.space().rotation_group().len() as f64
    }

    /// Saves a snapshot of `state` if one is due and no other thread is saving one.
    fn save_if_due(&self, state: &Mutex<DepthState>) -> Result<(), Error> {
        if self.directory.is_some()
            && let Ok(mut next_save_time) = self.next_save_time.try_lock()
            && self.start_time.elapsed() >= *next_save_time
        {
            let partial = lock_state(state).take_snapshot();
            self.save(partial)?;
            let elapsed = self.start_time.elapsed();
            let interval = elapsed / SAVE_INTERVAL_DIVISOR;
            *next_save_time = elapsed + interval.clamp(MIN_SAVE_INTERVAL, MAX_SAVE_INTERVAL);
        }
        Ok(())
    }

    /// Saves the finished depths and `partial`, if there is a run directory.
    fn save(&self, partial: PartialDepth) -> Result<(), Error> {
        self.save_snapshot(CosetCheckpoint {
            partial,
            ..self.checkpoint.clone()
        })
    }

    /// Saves `snapshot` with the record of this process, if there is a run directory.
    fn save_snapshot(&self, mut snapshot: CosetCheckpoint) -> Result<(), Error> {
        let Some(directory) = self.directory else {
            return Ok(());
        };
        let table_depth = self.engine.stored_level_count() - 1;
        let process =
            ProcessRecord::new(self.executor.plan(), table_depth, self.start_time.elapsed());
        snapshot.processes.push(process);
        directory.save_record(COSET_CHECKPOINT_FILE, &snapshot)
    }
}

fn lock_state(state: &Mutex<DepthState>) -> MutexGuard<'_, DepthState> {
    state.lock().expect("no worker thread panicked")
}

/// Cancels the worker threads when `inner` does, or once a snapshot could not be saved.
struct CancelOnSaveError<'a> {
    inner: &'a dyn Observer,
    save_error: OnceLock<Error>,
}

impl Observer for CancelOnSaveError<'_> {
    fn should_stop(&self) -> bool {
        self.inner.should_stop() || self.save_error.get().is_some()
    }
}
