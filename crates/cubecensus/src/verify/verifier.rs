//! The queue of tables to recount: shortest job first under a time budget, or else in the given order.
//!
//! Only one table's space and plan exist at a time, so the memory limit applies to the whole queue.

use std::collections::VecDeque;
use std::time::Instant;

use cubecensus_engine::{Census, Checkpoint, Ending, Observer, Plan, Request};
use itertools::Itertools;

use super::schedule::{TimeoutObserver, allocate_time};
use super::table_plan::{TablePlanner, VerifyError};
use crate::checks::{CensusChecker, FailedChecks};
use crate::published::Table;

/// How much of each table is recounted.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Extent {
    /// Every published row.
    AllRows,
    /// The rows up to this depth.
    ToDepth(u32),
    /// As many rows as fit in this many seconds, for all tables together.
    WithinSeconds(f64),
}

/// The recount of one table.
pub struct Verification {
    /// The published table.
    pub table: &'static Table,
    /// The recounted rows.
    pub census: Census,
    /// The result of comparing `census` with `table` and with Hoey's recurrence.
    pub checks: Result<(), FailedChecks>,
    /// Whether the time budget stopped the count, which is then no failure.
    pub is_timed_out: bool,
    /// The checkpoint of a long count, to discard once the result is saved.
    pub checkpoint: Checkpoint,
}

struct QueuedTable {
    table: &'static Table,
    /// The estimated time for the requested rows, or for all rows under a time budget.
    estimated_seconds: f64,
}

/// Recounts published tables one at a time.
pub struct Verifier {
    queue: VecDeque<QueuedTable>,
    request: Request,
    extent: Extent,
    start_time: Instant,
}

impl Verifier {
    /// Schedules `tables` for `extent`, with the engine and the resources in `request`.
    ///
    /// # Errors
    ///
    /// Without a time budget, fails before any count if one of them is infeasible.
    pub fn new(
        tables: &[&'static Table],
        request: &Request,
        extent: Extent,
    ) -> Result<Self, VerifyError> {
        let start_time = Instant::now();
        let has_time_budget = matches!(extent, Extent::WithinSeconds(_));
        let request = Request {
            // The depth depends on the time that is left, so a later run could not resume.
            no_checkpoint: request.no_checkpoint || has_time_budget,
            ..request.clone()
        };
        let enqueue = |&table: &&'static Table| {
            let planner = TablePlanner::new(table, &request)?;
            let estimated_seconds = match extent {
                Extent::AllRows => planner.plan_to_depth(u32::MAX)?.expected_seconds,
                Extent::ToDepth(depth) => planner.plan_to_depth(depth)?.expected_seconds,
                Extent::WithinSeconds(_) => planner.estimate_seconds(u32::MAX),
            };
            Ok(QueuedTable {
                table,
                estimated_seconds,
            })
        };
        let mut queue: Vec<_> = tables.iter().map(enqueue).collect::<Result<_, _>>()?;
        if has_time_budget {
            queue.sort_by(|left, right| left.estimated_seconds.total_cmp(&right.estimated_seconds));
        }
        Ok(Self {
            queue: queue.into(),
            request,
            extent,
            start_time,
        })
    }

    /// Recounts and checks the next table, reporting to `observer`. Returns `None` after the last.
    ///
    /// # Errors
    ///
    /// Fails if the table cannot be counted.
    pub fn verify_next(
        &mut self,
        observer: &dyn Observer,
    ) -> Result<Option<Verification>, VerifyError> {
        let Some(queued) = self.queue.pop_front() else {
            return Ok(None);
        };
        let planner = TablePlanner::new(queued.table, &self.request)?;
        let (plan, timeout_seconds) = self.plan_table(&planner, queued.estimated_seconds)?;
        let checker = CensusChecker::with_table(&planner.space, plan.depth, Some(queued.table))
            .map_err(|error| planner.add_table_context(error))?;
        let timeout_observer = TimeoutObserver::start(observer, timeout_seconds);
        let (census, checkpoint) = plan
            .run_keeping_checkpoint(&planner.space, &timeout_observer)
            .map_err(|error| planner.add_table_context(error))?;
        let is_stopped = matches!(census.ending, Ending::Stopped(_));
        Ok(Some(Verification {
            table: queued.table,
            checks: checker.check_census(&census),
            is_timed_out: is_stopped && timeout_observer.is_expired() && !observer.should_stop(),
            census,
            checkpoint,
        }))
    }

    /// Returns the plan and the timeout in seconds for the table of `planner`, which has just left
    /// the queue with `estimated_seconds`.
    fn plan_table(
        &self,
        planner: &TablePlanner,
        estimated_seconds: f64,
    ) -> Result<(Plan, f64), VerifyError> {
        let budget_seconds = match self.extent {
            Extent::AllRows => return Ok((planner.plan_to_depth(u32::MAX)?, f64::INFINITY)),
            Extent::ToDepth(depth) => return Ok((planner.plan_to_depth(depth)?, f64::INFINITY)),
            Extent::WithinSeconds(budget_seconds) => budget_seconds,
        };
        let ascending_seconds = std::iter::once(estimated_seconds)
            .chain(self.queue.iter().map(|queued| queued.estimated_seconds))
            .collect_vec();
        let remaining_seconds = budget_seconds - self.start_time.elapsed().as_secs_f64();
        let allocation = allocate_time(&ascending_seconds, remaining_seconds);
        // Planning all rows can fail now, if less memory is free than when the table was queued.
        if estimated_seconds <= allocation.planned_seconds
            && let Ok(plan) = planner.plan_to_depth(u32::MAX)
        {
            return Ok((plan, allocation.timeout_seconds));
        }
        let plan = planner.plan_within(allocation.planned_seconds)?;
        Ok((plan, allocation.timeout_seconds))
    }
}
