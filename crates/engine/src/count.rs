//! A whole count: the loop over depths for each engine, from a plan to a census.

use std::time::Instant;

use cubecensus_puzzle::Space;

use crate::antipodes::{AntipodeCollector, Antipodes};
use crate::census::Census;
use crate::checkpoint::{Checkpoint, ResumableBfs, ResumableCount};
use crate::error::{CheckError, Error, PlanError, StopReason};
use crate::executor::Executor;
use crate::goal_quotient::GoalQuotient;
use crate::observer::{Observer, Progress};
use crate::plan::Plan;
use crate::planner::{plan_count, plan_fallback, replan_count};
use crate::reference::ReferenceSearch;
use crate::request::{Engine, Request};
use crate::row::{Ending, Row};
use crate::row_collector::RowCollector;
use crate::run_directory::RunDirectory;
use crate::sets::{
    count_by_join, count_by_patterns, count_exhaustively, needs_own_plan, plan_sets,
};
use crate::statistics::{StatisticsAccumulator, finish_statistics};
use crate::supervisor::Supervisor;
use crate::system::memory_budget::Reservation;

impl Plan {
    /// Chooses the fastest algorithm for `request`, from a measurement of the first levels of
    /// `space`.
    ///
    /// # Errors
    ///
    /// The request is invalid, or exceeds the time or memory limit; the error has its expected
    /// cost.
    pub fn new(space: &Space, request: &Request) -> Result<Self, Error> {
        let space = GoalQuotient::find(space, request).map_or(space, |quotient| quotient.space);
        match needs_own_plan(space, request) {
            true => plan_sets(space, request),
            false => plan_count(space, request),
        }
    }

    /// Counts `space`, and reports rows and progress to `observer`.
    ///
    /// A run that is cancelled, or runs out of memory, is no error: see [`Ending::Stopped`].
    ///
    /// # Errors
    ///
    /// The plan was made for another space, the run cannot start, or a self-check fails.
    pub fn run(&self, space: &Space, observer: &dyn Observer) -> Result<Census, Error> {
        run_count(self, space, observer)
    }

    /// Counts `space` as [`Self::run`] does, but leaves the result in the run directory until the
    /// caller has stored it elsewhere and calls [`Checkpoint::discard`].
    ///
    /// # Errors
    ///
    /// As for [`Self::run`].
    pub fn run_keeping_checkpoint(
        &self,
        space: &Space,
        observer: &dyn Observer,
    ) -> Result<(Census, Checkpoint), Error> {
        run_keeping_checkpoint(self, space, observer)
    }
}

/// Runs `plan` on `space`, and reports to `observer`.
pub(crate) fn run_count(
    plan: &Plan,
    space: &Space,
    observer: &dyn Observer,
) -> Result<Census, Error> {
    let (census, checkpoint) = run_keeping_checkpoint(plan, space, observer)?;
    checkpoint.discard();
    Ok(census)
}

/// Runs `plan` on `space` as [`run_count`] does, and also returns the checkpoint that holds the
/// result.
///
/// If the planner's choice runs out of memory or passes its deadline, the count is planned again
/// from the rows so far, and continues with another engine.
fn run_keeping_checkpoint(
    plan: &Plan,
    space: &Space,
    observer: &dyn Observer,
) -> Result<(Census, Checkpoint), Error> {
    if let Some(shard) = plan.request.shard {
        return Err(PlanError::ShardHasNoRows { shard }.into());
    }
    if let Some(quotient) = GoalQuotient::find(space, &plan.request)
        && quotient.space.fingerprint() == plan.space_fingerprint
    {
        let observer = quotient.wrap_observer(observer);
        let (mut census, checkpoint) = run_keeping_checkpoint(plan, quotient.space, &observer)?;
        (census.rows.iter_mut()).for_each(|row| *row = quotient.scale_row(row));
        return Ok((census, checkpoint));
    }
    let start = Instant::now();
    let mut plan = plan.clone();
    let mut failed_plans = Vec::new();
    let mut reported_rows = Vec::new();
    loop {
        let supervisor = Supervisor {
            observer,
            reported_row_count: reported_rows.len(),
            deadline: plan.timeout.map(|timeout| Instant::now() + timeout),
        };
        let (mut census, checkpoint) = run_attempt(&plan, space, &supervisor)?;
        census.elapsed = start.elapsed();
        if let Some((row, _)) = census
            .rows
            .iter()
            .zip(&reported_rows)
            .find(|(new, old)| new != old)
        {
            return Err(CheckError::RowChanged { depth: row.depth }.into());
        }
        if reported_rows.len() > census.rows.len() {
            census.rows = reported_rows;
        }
        let next_plan = match &census.ending {
            Ending::Stopped(_) if observer.should_stop() => None,
            _ if needs_own_plan(space, &plan.request) => None,
            // Another engine would list the same positions again.
            _ if observer.class_sink().is_some_and(|sink| !sink.is_empty()) => None,
            Ending::Stopped(StopReason::Interrupted) if supervisor.should_stop() => {
                // Without a faster engine, the same plan runs again to its end.
                let fallback = plan_fallback(space, &plan, &census.rows);
                Some(fallback.unwrap_or_else(|| Plan {
                    timeout: None,
                    ..plan.clone()
                }))
            }
            Ending::Stopped(reason) if reason.is_out_of_memory() => {
                failed_plans.push(plan);
                replan_count(space, &failed_plans, &census.rows)
            }
            _ => None,
        };
        let Some(next_plan) = next_plan else {
            return Ok((census, checkpoint));
        };
        plan = next_plan;
        reported_rows = census.rows;
    }
}

/// Runs `plan` on `space` once, and reports to `observer`. Returns the census and its checkpoint.
fn run_attempt(
    plan: &Plan,
    space: &Space,
    observer: &dyn Observer,
) -> Result<(Census, Checkpoint), Error> {
    let start = Instant::now();
    let executor = Executor::new(plan, space)?;
    let mut collector = executor.create_row_collector(observer);
    let mut checkpoint = Checkpoint::open(plan, space)?;
    let mut sums = Vec::new();
    let result = load_or_count(
        &executor,
        &mut checkpoint,
        &mut collector,
        &mut sums,
        observer,
    );
    let (rows, ending) = collector.finish();
    let (antipodes, ending) = match result {
        Ok(antipodes) => (antipodes, ending),
        Err(Error::Aborted(reason)) => (Antipodes::default(), Ending::Stopped(reason)),
        Err(error) => return Err(error),
    };
    let census = Census {
        statistics: finish_statistics(space, plan.request.statistics, &rows, &sums)?,
        rows,
        ending,
        antipodes,
        plan: plan.clone(),
        elapsed: start.elapsed(),
    };
    Ok((census, checkpoint))
}

/// Gives `collector` the rows that `checkpoint` holds as a finished result, or else counts them
/// with `executor` and `observer` and saves them there. Appends the `sums` of their statistics, and
/// returns the antipodes.
fn load_or_count(
    executor: &Executor<'_, '_>,
    checkpoint: &mut Checkpoint,
    collector: &mut RowCollector<'_>,
    sums: &mut Vec<StatisticsAccumulator>,
    observer: &dyn Observer,
) -> Result<Antipodes, Error> {
    let is_streamed = observer.class_sink().is_some();
    // A saved result has neither a stream of positions nor statistics.
    let saves_result = !is_streamed && !executor.plan().request.statistics.needs_positions();
    if saves_result && let Some(result) = checkpoint.load_result()? {
        while let Some(depth) = collector.next_depth() {
            // The empty rows that ended a complete table are not part of it.
            let empty_row = Row {
                depth,
                positions: 0,
                classes_sym: None,
                classes_sym_inv: None,
            };
            collector.record_row(
                result
                    .rows
                    .get(depth as usize)
                    .copied()
                    .unwrap_or(empty_row),
            )?;
        }
        return Ok(result.antipodes);
    }
    let directory = checkpoint.directory();
    let antipodes = executor
        .run_in_thread_pool(|| run_engine(executor, directory, collector, sums, observer))?;
    if !is_streamed && antipodes.len() != count_antipodes(executor.plan(), collector) {
        let depth = collector.max_depth();
        return Err(CheckError::MissingPath { depth }.into());
    }
    match saves_result {
        true => checkpoint.save_result(collector.rows(), &antipodes),
        false => checkpoint.mark_finished(),
    }
    Ok(antipodes)
}

/// Runs the engine of `executor` on the current pool, with checkpoints in `directory`. It gives the
/// rows to `collector` and their statistics to `sums`, polls `observer`, and returns the antipodes.
fn run_engine(
    executor: &Executor<'_, '_>,
    directory: Option<&RunDirectory>,
    collector: &mut RowCollector<'_>,
    sums: &mut Vec<StatisticsAccumulator>,
    observer: &dyn Observer,
) -> Result<Antipodes, Error> {
    let space = executor.space();
    let request = &executor.plan().request;
    match executor.plan().engine {
        Engine::Cosets | Engine::Levels => {
            let spec = serde_json::Value::Null;
            let mut count = ResumableCount::new(executor, directory, spec, observer)?;
            while let Some(depth) = collector.next_depth() {
                let sums = count.count_depth(depth, &mut collector.progress)?;
                collector.record_row(sums.to_row(space, depth, request.classes)?)?;
            }
            if request.antipodes > 0 {
                count.save_finished_depths()?;
            }
            *sums =
                count.compute_statistics(collector.rows().len() as u32 - 1, &collector.progress)?;
            let _reservation = reserve_antipodes(executor, collector)?;
            count
                .engine()
                .find_antipodes(collector.max_depth(), request.antipodes, observer)
        }
        Engine::Bitset => {
            collector.progress.report_fraction(0.0, 0.0);
            let mut search = executor.open_bitset_search(directory, observer)?;
            search.count_rows(collector)?;
            let _reservation = reserve_antipodes(executor, collector)?;
            let antipodes = search.find_antipodes(request.antipodes)?;
            *sums = search.finish_statistics(collector.is_complete())?;
            Ok(antipodes)
        }
        Engine::Bfs if !needs_own_plan(space, request) => {
            run_bfs(executor, directory, collector, observer)
        }
        Engine::Bfs | Engine::Join | Engine::Patterns => {
            run_set_engine(executor, directory, collector, sums, observer)
        }
        Engine::Reference => {
            let mut search =
                ReferenceSearch::new(space, executor.memory_budget().available_bytes());
            while let Some(depth) = collector.next_depth() {
                collector.progress.report_positions(0.0);
                collector.record_row(search.count_row(depth, request.classes, observer)?)?;
            }
            let _reservation = reserve_antipodes(executor, collector)?;
            search.find_antipodes(request.antipodes, observer)
        }
    }
}

/// Runs the engine of `executor` for a subset, a goal set or statistics, with the other parameters
/// as for [`run_engine`].
fn run_set_engine(
    executor: &Executor<'_, '_>,
    directory: Option<&RunDirectory>,
    collector: &mut RowCollector<'_>,
    sums: &mut Vec<StatisticsAccumulator>,
    observer: &dyn Observer,
) -> Result<Antipodes, Error> {
    let (space, plan, budget) = (executor.space(), executor.plan(), executor.memory_budget());
    let request = &plan.request;
    if request.antipodes > 0 && observer.class_sink().is_none() {
        return Err(PlanError::AntipodesOfSets.into());
    }
    match plan.engine {
        Engine::Join => {
            *sums = count_by_join(space, request, budget, directory, collector, observer)?
        }
        Engine::Patterns => count_by_patterns(space, budget, directory, collector, observer)?,
        _ => count_exhaustively(space, request, budget, collector, sums, observer)?,
    }
    Ok(Antipodes::default())
}

/// Runs the `bfs` engine for `executor`, with the other parameters as for [`run_engine`].
fn run_bfs(
    executor: &Executor<'_, '_>,
    directory: Option<&RunDirectory>,
    collector: &mut RowCollector<'_>,
    observer: &dyn Observer,
) -> Result<Antipodes, Error> {
    let space = executor.space();
    let plan = executor.plan();
    let mut count = ResumableBfs::new(executor, directory, observer)?;
    while let Some(depth) = collector.next_depth() {
        let node_count = f64::from(count.search().node_count());
        observer.progress(Progress {
            depth,
            fraction: (node_count / plan.expected_position_count).min(1.0),
            positions: node_count / space.rotation_group().len() as f64,
        });
        collector.record_row(count.count_depth(depth)?)?;
    }
    let search = count.search();
    let _reservation = reserve_antipodes(executor, collector)?;
    let mut antipodes =
        AntipodeCollector::new(space, collector.max_depth(), plan.request.antipodes)
            .with_sink(observer);
    for index in search.level(collector.max_depth()) {
        if antipodes.is_full() {
            break;
        }
        observer.check_cancelled()?;
        antipodes.push(&search.position(index), &search.find_path(index).1)?;
    }
    Ok(antipodes.finish())
}

/// Returns the number of antipodes that `plan` lists after the rows in `collector`.
fn count_antipodes(plan: &Plan, collector: &RowCollector<'_>) -> usize {
    let row_size = collector.rows()[collector.max_depth() as usize].positions;
    row_size.min(plan.request.antipodes as u128) as usize
}

/// Reserves whatever memory the antipodes of the rows in `collector` need beyond the estimate in
/// the plan of `executor`.
fn reserve_antipodes(
    executor: &Executor<'_, '_>,
    collector: &RowCollector<'_>,
) -> Result<Reservation, Error> {
    let count = count_antipodes(executor.plan(), collector) as f64;
    let bytes = Antipodes::estimate_bytes(executor.space(), collector.max_depth(), count) as u64;
    executor
        .memory_budget()
        .reserve(bytes.saturating_sub(executor.plan().antipode_bytes))
}
