//! Planning the count of one published table: to a depth, or by binary search for a time limit.

use cubecensus_engine::{Depth, Error, Plan, PlanError, Request};
use cubecensus_puzzle::Space;

use crate::published::Table;

/// An error that prevents the recount of a table. A mismatch is a result, not an error.
#[derive(Debug, thiserror::Error)]
pub enum VerifyError {
    /// The table's definition in the catalogue is invalid.
    #[error("{table_name}: {source}")]
    Definition {
        /// The name of the table.
        table_name: &'static str,
        /// The cause.
        source: cubecensus_puzzle::Error,
    },
    /// The count cannot be planned or run.
    #[error("{table_name}: {source}")]
    Count {
        /// The name of the table.
        table_name: &'static str,
        /// The cause.
        source: cubecensus_engine::Error,
    },
}

/// Plans the count of every row of `table`, with the engine and the resources in `request`.
///
/// # Errors
///
/// Fails if that count is infeasible.
pub fn plan_all_rows(table: &'static Table, request: &Request) -> Result<Plan, VerifyError> {
    TablePlanner::new(table, request)?.plan_to_depth(u32::MAX)
}

/// A published table with its space.
pub struct TablePlanner {
    table: &'static Table,
    pub space: Space,
    request: Request,
}

impl TablePlanner {
    /// Builds the space of `table`. Plans use the engine and the resources in `request`.
    pub fn new(table: &'static Table, request: &Request) -> Result<Self, VerifyError> {
        let space = table
            .build_space()
            .map_err(|source| VerifyError::Definition {
                table_name: &table.name,
                source,
            })?;
        let request = Request {
            classes: table.has_comparable_classes(&space),
            statistics: table.statistics(),
            ..request.clone()
        };
        Ok(Self {
            table,
            space,
            request,
        })
    }

    /// Plans a count to `depth`, or to the table's last row if that is less deep.
    pub fn plan_to_depth(&self, depth: u32) -> Result<Plan, VerifyError> {
        let last_depth = self.table.last_depth();
        // A subset ends when its rows reach its size, and its cost depends on the depth.
        let is_whole = self.table.is_complete() && self.space.subset().is_none();
        let depth = if is_whole && depth >= last_depth {
            Depth::All
        } else {
            Depth::To(depth.min(last_depth))
        };
        let request = Request {
            depth,
            ..self.request.clone()
        };
        let needs_own_engine = self.space.has_sets() || request.statistics.needs_positions();
        let plan = match Plan::new(&self.space, &request) {
            // An engine that is named for all tables applies to those that it supports.
            Err(Error::Plan(PlanError::Unsupported { .. })) if needs_own_engine => Plan::new(
                &self.space,
                &Request {
                    engine: None,
                    ..request
                },
            ),
            result => result,
        };
        plan.map_err(|error| self.add_table_context(error))
    }

    /// Estimates the seconds of a count to `depth`; infinite if that count is infeasible.
    pub fn estimate_seconds(&self, depth: u32) -> f64 {
        let plan = self.plan_to_depth(depth);
        plan.map_or(f64::INFINITY, |plan| plan.expected_seconds)
    }

    /// Plans the deepest count that ends at a published row within an estimated `max_seconds`, or
    /// else the count to the first row. If that is infeasible too, plans depth 0, so that one table
    /// does not prevent the verification of the others.
    pub fn plan_within(&self, max_seconds: f64) -> Result<Plan, VerifyError> {
        let rows = self.table.rows();
        let feasible_row_count =
            rows.partition_point(|row| self.estimate_seconds(row.depth) <= max_seconds);
        self.plan_to_depth(rows[feasible_row_count.saturating_sub(1)].depth)
            .or_else(|_| self.plan_to_depth(0))
    }

    /// Adds the table's name to `source`.
    pub fn add_table_context(&self, source: cubecensus_engine::Error) -> VerifyError {
        VerifyError::Count {
            table_name: &self.table.name,
            source,
        }
    }
}
