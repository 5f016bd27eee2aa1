//! Running one shard, and writing its final record.

use cubecensus_puzzle::Space;

use super::plan::{ShardPlan, plan_short_undivided};
use super::union::count_union_shard;
use crate::checkpoint::{
    BlockSums, COSET_CHECKPOINT_FILE, CosetCheckpoint, ProcessRecord, ResumableCount,
};
use crate::cosets::BurnsideSums;
use crate::count::run_count;
use crate::error::Error;
use crate::executor::Executor;
use crate::observer::Observer;
use crate::plan::Plan;
use crate::progress::ProgressTracker;
use crate::request::Engine;
use crate::row::{Ending, Row};
use crate::run_directory::{LockFallback, RunDirectory};

/// The outcome of [`ShardPlan::run`].
#[derive(Clone, Debug)]
pub enum ShardCompletion {
    /// The call finished the shard, by this plan.
    Counted(Box<Plan>),
    /// The run directory already held the shard's result.
    AlreadyFinished,
}

impl ShardPlan {
    /// Counts the shard of `space`, and leaves the result in its run directory for
    /// [`ShardSet`](super::ShardSet).
    ///
    /// `space_spec` is stored with the result, so that whoever merges it can rebuild `space`.
    ///
    /// # Errors
    ///
    /// [`Error::Aborted`] if `observer` cancels the run or a resource runs out. The same request
    /// then resumes it.
    pub fn run(
        &self,
        space: &Space,
        space_spec: &serde_json::Value,
        observer: &dyn Observer,
    ) -> Result<ShardCompletion, Error> {
        let executor = Executor::new(&self.plan, space)?;
        let directory = RunDirectory::open(
            &self.directory,
            space.fingerprint(),
            &self.manifest,
            LockFallback::OwnerFile,
        )?;
        if CosetCheckpoint::load(&directory, &self.manifest)?
            .is_some_and(|stored| stored.is_finished)
        {
            return Ok(ShardCompletion::AlreadyFinished);
        }
        let undivided_plan = if self.is_divided() {
            let count_own_part = match self.plan.engine {
                Engine::Patterns => count_union_shard,
                _ => count_own_cosets,
            };
            let count = || count_own_part(&executor, &directory, space_spec, observer);
            match executor.run_in_thread_pool(count) {
                Ok(()) => return Ok(ShardCompletion::Counted(self.plan.clone().into())),
                // The coordinate that all shards share may need more memory than the best one.
                Err(error) if error.is_out_of_memory() && !space.has_sets() => {
                    plan_short_undivided(space, &self.request).ok_or(error)?
                }
                Err(error) => return Err(error),
            }
        } else {
            self.plan.clone()
        };
        let (depths, process) = count_undivided(space, &undivided_plan, observer)?;
        let record = CosetCheckpoint {
            depths,
            processes: vec![process],
            is_finished: true,
            undivided_engine: Some(undivided_plan.engine),
            ..CosetCheckpoint::new(self.manifest.clone(), space_spec.clone(), String::new())
        };
        directory.save_record(COSET_CHECKPOINT_FILE, &record)?;
        Ok(ShardCompletion::Counted(undivided_plan.into()))
    }
}

/// Counts the cosets of the shard that `executor` runs, with checkpoints in `directory`.
fn count_own_cosets(
    executor: &Executor<'_, '_>,
    directory: &RunDirectory,
    space_spec: &serde_json::Value,
    observer: &dyn Observer,
) -> Result<(), Error> {
    let plan = executor.plan();
    let rotation_count = executor.space().rotation_group().len() as f64;
    let mut progress = ProgressTracker::new(&plan.work_fractions, observer);
    let mut count = ResumableCount::new(executor, Some(directory), space_spec.clone(), observer)?;
    let mut last_depth = 0;
    for depth in 0..=plan.depth.unwrap_or(u32::MAX) {
        last_depth = depth;
        let sums = count.count_depth(depth, &mut progress)?;
        progress.finish_row(sums.position_count as f64 / rotation_count);
        if count.engine().table().is_exhausted() {
            break;
        }
    }
    count.compute_statistics(last_depth, &progress)?;
    count.finalise_shard()
}

/// Runs `plan`, a whole count of `space`, and returns the sums of each depth and this process's
/// record.
pub(super) fn count_undivided(
    space: &Space,
    plan: &Plan,
    observer: &dyn Observer,
) -> Result<(Vec<BlockSums>, ProcessRecord), Error> {
    let census = run_count(plan, space, observer)?;
    if let Ending::Stopped(reason) = census.ending {
        return Err(reason.into());
    }
    let to_blocks = |row| BlockSums::from_single_block(recover_sums(space, row));
    let table_depth = census.plan.table_depth.unwrap_or(census.max_depth());
    let process = ProcessRecord::new(&census.plan, table_depth, census.elapsed);
    Ok((census.rows.iter().map(to_blocks).collect(), process))
}

/// Returns the sums from which Burnside's lemma gives `row` of `space`.
fn recover_sums(space: &Space, row: &Row) -> BurnsideSums {
    let group_order = space.symmetries().len() as u128;
    let position_count = row.positions * space.rotation_group().len() as u128;
    let fixed_count = row
        .classes_sym
        .map_or(position_count, |count| count * group_order);
    let fixed_count_with_inversion = row
        .classes_sym_inv
        .map_or(fixed_count, |count| count * 2 * group_order);
    BurnsideSums {
        position_count,
        symmetric_count: fixed_count - position_count,
        antisymmetric_count: fixed_count_with_inversion - fixed_count,
    }
}
