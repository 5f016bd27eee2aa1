//! Rechecking: recounting a random sample of blocks with another table depth and back end, to
//! detect a faulty machine.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Mutex;

use cubecensus_puzzle::Space;
use cubecensus_simd::Backend;
use itertools::Itertools;

use super::count::count_undivided;
use super::finished::FinishedShard;
use super::merge::ShardSet;
use super::plan::plan_undivided;
use super::union::restore_union_count;
use crate::checkpoint::{
    BlockSums, ShardAssignment, compute_block_size, digest_numbering, split_into_ranges,
};
use crate::cosets::{CosetEngine, CosetSizeEstimator, CosetTask, RangeResult};
use crate::error::{Error, RecheckMismatch, ShardError};
use crate::executor::Executor;
use crate::observer::{Observer, Progress};
use crate::plan::Plan;
use crate::planner::{plan_without_time_limit, restore_coset_coordinate};
use crate::request::{Depth, Engine, Request};
use crate::sets::plan_sets;

/// A recount that agreed with the shards.
#[derive(Clone, Debug)]
pub struct RecheckReport {
    /// The number of blocks that were recounted, each at every depth.
    pub rechecked_block_count: usize,
    /// The number of blocks that the sample was drawn from.
    pub block_count: usize,
    /// The plan of the recount.
    pub plan: Plan,
    /// Whether the recount's back end counted none of the blocks before. A processor may have only
    /// one.
    pub by_another_backend: bool,
}

/// The blocks of one shard that are recounted.
struct ShardSample<'a> {
    shard: &'a FinishedShard,
    block_indices: BTreeSet<u32>,
    /// For each depth, the stored sums of those blocks.
    stored_depths: Vec<BlockSums>,
}

impl ShardSet {
    /// Recounts up to `sample_size` blocks of the count of `space`, which are drawn from `seed`.
    ///
    /// Of `resources`, only the thread count, the memory limit and the back end are read.
    ///
    /// # Errors
    ///
    /// [`ShardError::RecheckFailed`] names each shard that differs, and the machines that counted
    /// it.
    pub fn recheck(
        &self,
        space: &Space,
        resources: &Request,
        sample_size: usize,
        seed: u64,
        observer: &dyn Observer,
    ) -> Result<RecheckReport, Error> {
        self.check_space(space)?;
        let shards = self.list_contributing_shards();
        let samples = draw_samples(&shards, sample_size, seed)?;
        let processes = samples
            .iter()
            .flat_map(|sample| &sample.shard.processes)
            .collect_vec();
        let count_uses = |backend: &Backend| {
            let name = backend.to_string();
            processes
                .iter()
                .filter(|process| process.backend == name)
                .count()
        };
        let fastest_first = Backend::available().collect_vec().into_iter().rev();
        let request = Request {
            depth: self.depth().map_or(Depth::All, Depth::To),
            classes: self.counts_classes(),
            statistics: self.statistics(),
            threads: resources.threads,
            memory: resources.memory,
            memory_includes_process: resources.memory_includes_process,
            backend: resources.backend.or(fastest_first.min_by_key(count_uses)),
            ..Request::default()
        };
        let (mismatches, plan) = if shards[0].undivided_engine.is_some() {
            let plan = plan_undivided(space, &request)?;
            (recount_undivided(space, &plan, &samples, observer)?, plan)
        } else if self.engine() == Engine::Patterns {
            // The plan of one shard is feasible, where that of the whole count may not be.
            let request = Request {
                shard: shards[0].manifest.shard,
                no_checkpoint: true,
                ..request
            };
            let plan = plan_sets(space, &request)?;
            let executor = Executor::new(&plan, space)?;
            let recount = || recount_union(&executor, shards[0], &samples, observer);
            (executor.run_in_thread_pool(recount)?, plan)
        } else {
            let used_depths = processes
                .iter()
                .map(|process| process.table_depth)
                .collect();
            let plan = plan_recount(space, request, shards[0], &used_depths)?;
            let executor = Executor::new(&plan, space)?;
            let recount = || recount_blocks(&executor, shards[0], &samples, observer);
            (executor.run_in_thread_pool(recount)?, plan)
        };
        if !mismatches.is_empty() {
            return Err(ShardError::RecheckFailed(mismatches).into());
        }
        Ok(RecheckReport {
            rechecked_block_count: samples
                .iter()
                .map(|sample| sample.block_indices.len())
                .sum(),
            block_count: shards.iter().map(|shard| shard.block_indices.len()).sum(),
            by_another_backend: count_uses(&plan.backend) == 0,
            plan,
        })
    }
}

impl ShardSample<'_> {
    /// Returns the first difference from `recounted_depths`, which start at depth 0.
    fn find_first_mismatch(&self, recounted_depths: &[BlockSums]) -> Option<RecheckMismatch> {
        let mut depths = (0..).zip(recounted_depths);
        depths.find_map(|(depth, recounted)| self.find_mismatch(depth, recounted))
    }

    /// Returns the first sampled block whose stored sums at `depth` differ from `recounted`.
    fn find_mismatch(&self, depth: u32, recounted: &BlockSums) -> Option<RecheckMismatch> {
        let stored = self.stored_depths.get(depth as usize)?;
        let differs = |&&index: &&u32| stored.get(index) != recounted.get(index);
        let &block_index = self.block_indices.iter().find(differs)?;
        let hosts = self
            .shard
            .processes
            .iter()
            .map(|process| process.host.clone());
        Some(RecheckMismatch {
            location: self.shard.location.clone(),
            hosts: hosts.unique().collect(),
            block_index,
            depth,
        })
    }
}

/// Draws up to `sample_size` distinct blocks from `shards`, uniformly, by a generator with `seed`.
fn draw_samples<'a>(
    shards: &[&'a FinishedShard],
    sample_size: usize,
    seed: u64,
) -> Result<Vec<ShardSample<'a>>, Error> {
    let blocks = shards.iter().enumerate().flat_map(|(shard_index, shard)| {
        let block_indices = shard.block_indices.iter();
        block_indices.map(move |&block_index| (shard_index, block_index))
    });
    let sample_size = sample_size.min(blocks.clone().count());
    let mut blocks_by_shard = BTreeMap::<_, BTreeSet<_>>::new();
    for (shard_index, block_index) in
        fastrand::Rng::with_seed(seed).choose_multiple(blocks, sample_size)
    {
        blocks_by_shard
            .entry(shard_index)
            .or_default()
            .insert(block_index);
    }
    let load_sample = |(shard_index, block_indices): (usize, BTreeSet<u32>)| {
        let shard = shards[shard_index];
        let mut stored_depths = shard.read_checkpoint()?.depths;
        for blocks in &mut stored_depths {
            blocks.retain(&block_indices);
        }
        Ok(ShardSample {
            shard,
            block_indices,
            stored_depths,
        })
    };
    blocks_by_shard.into_iter().map(load_sample).collect()
}

/// Plans `request` on `space` by the cosets of `shard`, with a table depth not in `used_depths`.
fn plan_recount(
    space: &Space,
    mut request: Request,
    shard: &FinishedShard,
    used_depths: &BTreeSet<u32>,
) -> Result<Plan, Error> {
    let coordinate = restore_coset_coordinate(&shard.manifest, space);
    request.coset_coordinate = Some(coordinate.ok_or_else(|| shard.build_numbering_error())?);
    request.engine = Some(Engine::Cosets);
    let best_depth = plan_without_time_limit(space, &request)?
        .table_depth
        .unwrap_or(0)
        .min(shard.depth_sums.len().saturating_sub(1) as u32);
    request.table_depth = (0..=best_depth)
        .rev()
        .chain(best_depth + 1..)
        .find(|depth| !used_depths.contains(depth));
    plan_without_time_limit(space, &request)
}

/// Runs `plan`, a whole count of `space`, and compares its rows with each of `samples`.
fn recount_undivided(
    space: &Space,
    plan: &Plan,
    samples: &[ShardSample<'_>],
    observer: &dyn Observer,
) -> Result<Vec<RecheckMismatch>, Error> {
    let (recounted_depths, _) = count_undivided(space, plan, observer)?;
    let compare = |sample: &ShardSample<'_>| sample.find_first_mismatch(&recounted_depths);
    Ok(samples.iter().filter_map(compare).collect())
}

/// Recounts `samples` of the union that `first_shard` belongs to, and returns each one's first
/// mismatch.
fn recount_union(
    executor: &Executor<'_, '_>,
    first_shard: &FinishedShard,
    samples: &[ShardSample<'_>],
    observer: &dyn Observer,
) -> Result<Vec<RecheckMismatch>, Error> {
    let count = restore_union_count(executor.space(), first_shard)?;
    let tables = count.build_tables(executor.plan().depth, executor.memory_budget(), observer)?;
    let recount_sample = |sample: &ShardSample<'_>| {
        let mut tasks = count.counter.list_tasks(Some(sample.shard.location.shard));
        tasks.retain(|task| sample.block_indices.contains(&task.block_index));
        let depths = count.counter.sum_tasks(&tasks, &tables, None, observer)?;
        Ok(sample.find_first_mismatch(&depths))
    };
    samples.iter().map(recount_sample).flatten_ok().collect()
}

/// Recounts `samples` of the count that `first_shard` belongs to, and returns each one's first
/// mismatch.
fn recount_blocks(
    executor: &Executor<'_, '_>,
    first_shard: &FinishedShard,
    samples: &[ShardSample<'_>],
    observer: &dyn Observer,
) -> Result<Vec<RecheckMismatch>, Error> {
    let shard = first_shard.location.shard;
    let mut engine = executor.create_coset_engine(observer)?;
    if digest_numbering(&engine, Some(shard)) != first_shard.numbering_digest {
        return Err(first_shard.build_numbering_error());
    }
    let depth_counts = samples
        .iter()
        .map(|sample| sample.stored_depths.len() as u32);
    let depth_count = depth_counts.max().unwrap_or(0);
    let mut size_estimator = CosetSizeEstimator::default();
    let mut mismatches = BTreeMap::new();
    for depth in 0..depth_count {
        executor.build_level(&mut engine, depth, observer, &|_| {})?;
        let assignment =
            ShardAssignment::new(&engine, &mut size_estimator, depth, shard.shard_count)?;
        for (sample_index, sample) in samples.iter().enumerate() {
            // Nearly all the time goes on the last depth.
            let finished_count = if depth + 1 == depth_count {
                sample_index
            } else {
                0
            };
            observer.progress(Progress {
                depth,
                fraction: finished_count as f64 / samples.len() as f64,
                positions: 0.0,
            });
            let recounted = count_sample(&engine, &assignment, sample, depth, observer)?;
            if let Some(mismatch) = sample.find_mismatch(depth, &recounted) {
                mismatches.entry(sample_index).or_insert(mismatch);
            }
        }
    }
    Ok(mismatches.into_values().collect())
}

/// Counts the classes that `assignment` gives to the blocks of `sample` at `depth`.
fn count_sample(
    engine: &CosetEngine<'_>,
    assignment: &ShardAssignment,
    sample: &ShardSample<'_>,
    depth: u32,
    observer: &dyn Observer,
) -> Result<BlockSums, Error> {
    let shard = sample.shard.location.shard;
    let class_mask = assignment.build_class_mask(shard.index);
    let block_size = compute_block_size(class_mask.len(), Some(shard));
    let mut ranges = split_into_ranges(&class_mask, block_size);
    ranges.retain(|classes| sample.block_indices.contains(&(classes.start / block_size)));
    let blocks = Mutex::new(BlockSums::default());
    let record_result = |result: RangeResult| {
        let mut blocks = blocks.lock().expect("no worker thread panicked");
        blocks.add(result.classes.start / block_size, result.sums);
    };
    engine.count_classes(
        depth,
        ranges,
        CosetTask::Count(None),
        observer,
        &record_result,
    )?;
    Ok(blocks.into_inner().expect("no worker thread panicked"))
}
