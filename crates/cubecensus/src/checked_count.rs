//! The entry points of a count: plan, run, then check the rows.

use cubecensus_engine::{Census, Error, NullObserver, Observer, Plan, Request};
use cubecensus_puzzle::Space;

use crate::checks::CensusChecker;

/// Counts the positions of `space` at each distance from its goals, as `request` specifies.
///
/// The rows are checked against Hoey's recurrence and the published table of `space`, where those
/// apply: see [`checks`](crate::checks).
///
/// # Errors
///
/// Fails if `request` is infeasible, with its expected cost, or if a check fails. A count that runs
/// out of memory or disk returns its finished rows, with [`Ending::Stopped`](crate::Ending::Stopped).
pub fn count(space: &Space, request: &Request) -> Result<Census, Error> {
    count_with_plan(space, &Plan::new(space, request)?, &NullObserver)
}

/// Counts and checks `space` as [`count`] does, by `plan`. `observer` receives each row and the
/// progress, and can cancel the count.
///
/// # Errors
///
/// Fails if `plan` was made for another space, or if a check fails.
pub fn count_with_plan(
    space: &Space,
    plan: &Plan,
    observer: &dyn Observer,
) -> Result<Census, Error> {
    let checker = CensusChecker::new(space, plan.depth)?;
    let census = plan.run(space, observer)?;
    checker.check_census(&census)?;
    Ok(census)
}
