//! The shards of a goal set with several components, which divide the placements of its pieces.

use std::time::Instant;

use cubecensus_puzzle::Space;

use super::finished::FinishedShard;
use crate::checkpoint::{COSET_CHECKPOINT_FILE, CosetCheckpoint, ProcessRecord};
use crate::error::Error;
use crate::executor::Executor;
use crate::observer::Observer;
use crate::planner::build_manifest;
use crate::run_directory::RunDirectory;
use crate::sets::UnionCount;

/// Counts the shard that `executor` runs, and saves it in `directory` with `space_spec`.
pub(super) fn count_union_shard(
    executor: &Executor<'_, '_>,
    directory: &RunDirectory,
    space_spec: &serde_json::Value,
    observer: &dyn Observer,
) -> Result<(), Error> {
    let start_time = Instant::now();
    let (plan, space) = (executor.plan(), executor.space());
    let count = UnionCount::new(space)?;
    let tables = count.build_tables(plan.depth, executor.memory_budget(), observer)?;
    let tasks = count.counter.list_tasks(plan.request.shard);
    let depths = (count.counter).sum_tasks(&tasks, &tables, Some(directory), observer)?;
    let process = ProcessRecord::new(plan, depths.len() as u32 - 1, start_time.elapsed());
    let manifest = build_manifest(plan, space);
    let record = CosetCheckpoint {
        depths,
        processes: vec![process],
        is_finished: true,
        ..CosetCheckpoint::new(manifest, space_spec.clone(), digest_numbering(&count))
    };
    directory.save_record(COSET_CHECKPOINT_FILE, &record)
}

/// Returns a digest of the meaning of the tasks of `count`, and of their weights.
fn digest_numbering(count: &UnionCount<'_>) -> String {
    format!("{:016x}", count.counter.digest_tasks())
}

/// Returns the count of `space` that `shard` has finished, if this release numbers its tasks alike.
pub(super) fn restore_union_count<'a>(
    space: &'a Space,
    shard: &FinishedShard,
) -> Result<UnionCount<'a>, Error> {
    let count = UnionCount::new(space)?;
    match digest_numbering(&count) == shard.numbering_digest {
        true => Ok(count),
        false => Err(shard.build_numbering_error()),
    }
}
