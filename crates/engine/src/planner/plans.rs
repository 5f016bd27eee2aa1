//! The planner's entry points: the plans of a count, of a sample and of a frontier table.

use std::path::PathBuf;
use std::time::Duration;

use cubecensus_puzzle::Space;
use cubecensus_simd::Backend;

use super::coordinates::bound_state_count;
use super::cost_model::{Machine, get_backend_factor, measure_processor_factor};
use super::diagnostics::diagnose_request;
use super::reference_machine::plan_for_reference_machine;
use super::requested_cosets::resolve_cosets;
use super::selection::{CandidatePlan, History, Planner};
use super::stored_choices::{
    find_default_directory, restore_from_manifest, validate_shard_request,
};
use crate::error::{Error, PlanError};
use crate::plan::Plan;
use crate::request::{Depth, Engine, Request, Shard};
use crate::row::Row;
use crate::run_directory::Manifest;
use crate::symmetry::sym_coordinate::SymCoordinateTable;
use crate::system::resources::Resources;
use crate::table_plan::{CoordinateExtent, TablePlan};

/// Without a depth, the whole space is counted if that takes at most this long.
pub const MAX_AUTO_WHOLE_SPACE_SECONDS: f64 = 600.0;
/// Without a depth, any other space is counted as deep as this time allows. It is also the time of
/// a sample whose size is not given.
pub const AUTO_SECONDS: f64 = 10.0;
/// The bounds on the number of cosets in a sample whose size is not given.
const MIN_AUTO_SAMPLE_COUNT: usize = 16;
const MAX_AUTO_SAMPLE_COUNT: usize = 10_000;
/// The time limit of a count: 30 days.
const MAX_SECONDS: f64 = 30.0 * 86_400.0;
/// A count that is expected to take longer than this writes checkpoints by default.
const MIN_CHECKPOINTED_SECONDS: f64 = 300.0;
/// Where the size of a space is unknown, further levels are measured for a count that seems to
/// take longer than this.
const MAX_UNMEASURED_SECONDS: f64 = 1.0;
/// The processor's speed is measured for a count that seems to take longer than this.
const MAX_UNCALIBRATED_SECONDS: f64 = 0.15;
/// A table that is probed indexes all states of its coordinate, if it has this many positions for each.
const MIN_POSITIONS_PER_COSET: f64 = 8.0;
/// The number of plans that may run out of memory before a count stops.
const MAX_FAILED_PLAN_COUNT: usize = 3;
/// A run changes to `bfs` once it has taken this many times the expected time of either engine.
const TIMEOUT_FACTOR: f64 = 4.0;
/// The bounds on that timeout. No engine is abandoned after more work than the maximum.
const MIN_TIMEOUT_SECONDS: f64 = 3.0;
const MAX_TIMEOUT_SECONDS: f64 = 60.0;

/// Returns the fastest plan for `request` on `space`, consistent with any checkpoint.
pub fn plan_count(space: &Space, request: &Request) -> Result<Plan, Error> {
    if request.shard.is_some() {
        validate_shard_request(request)?;
    }
    plan_in_directory(space, request, |pinned, max_seconds| {
        let shard_request = (request.shard.zip(request.depth.number())).map(|(shard, depth)| {
            plan_for_reference_machine(space, pinned, depth, shard.shard_count)
        });
        let pinned = shard_request
            .as_ref()
            .map_or(pinned, |shard| &shard.request);
        select_plan(space, pinned, History::default(), max_seconds)
    })
}

/// Returns the plan that `select` makes for `request` on `space`, with its run directory. `select`
/// receives the request with the choices of any checkpoint, and the time limit in seconds.
pub fn plan_in_directory(
    space: &Space,
    request: &Request,
    select: impl FnOnce(&Request, f64) -> Result<Plan, Error>,
) -> Result<Plan, Error> {
    let resolved = resolve_cosets(space, request)?;
    let directory = (request.run_dir.clone()).or_else(|| find_default_directory(space, request));
    let manifest = match directory.as_deref().filter(|path| path.exists()) {
        Some(path) => Manifest::read(path, space.fingerprint())?,
        None => None,
    };
    let pinned = match (&manifest, &directory) {
        (Some(manifest), Some(path)) => restore_from_manifest(space, &resolved, manifest, path)?,
        _ => resolved.into_owned(),
    };
    let resumes = manifest.is_some();
    let max_seconds = if resumes { f64::MAX } else { MAX_SECONDS };
    let plan = select(&pinned, max_seconds)?;
    Ok(assign_directory(
        Plan { resumes, ..plan },
        request,
        directory,
    ))
}

/// Returns a plan for the count of `space` in which each of `failed_plans` ran out of memory, after
/// `rows` at best; or `None` if there is none, or the choice is not the planner's.
pub fn replan_count(space: &Space, failed_plans: &[Plan], rows: &[Row]) -> Option<Plan> {
    let plan = failed_plans.last()?;
    // With more memory, the work in a run directory can still be resumed.
    if !is_automatic(&plan.request)
        || plan.run_dir.is_some()
        || failed_plans.len() >= MAX_FAILED_PLAN_COUNT
    {
        return None;
    }
    revise_plan(space, plan, None, History { rows, failed_plans })
}

/// Returns the plan for `bfs` that replaces `plan`, which passed its timeout on `space` after
/// `rows`; or `None` if those rows show that `bfs` would not be quick.
pub fn plan_fallback(space: &Space, plan: &Plan, rows: &[Row]) -> Option<Plan> {
    let history = History {
        rows,
        failed_plans: &[],
    };
    revise_plan(space, plan, Some(Engine::Bfs), history)
        .filter(|fallback| fallback.expected_seconds <= MAX_TIMEOUT_SECONDS)
}

/// Plans the count of `plan` on `space` again, with `engine` and given its `history`.
fn revise_plan(
    space: &Space,
    plan: &Plan,
    engine: Option<Engine>,
    history: History<'_>,
) -> Option<Plan> {
    let request = Request {
        depth: plan.depth.map_or(Depth::All, Depth::To),
        engine,
        ..plan.request.clone()
    };
    let max_seconds = match plan.request.depth {
        Depth::Auto => MAX_AUTO_WHOLE_SPACE_SECONDS,
        Depth::To(_) | Depth::All => MAX_SECONDS,
    };
    let revised = select_plan(space, &request, history, max_seconds).ok()?;
    Some(assign_directory(
        revised,
        &plan.request,
        find_default_directory(space, &plan.request),
    ))
}

/// Returns whether `request` leaves the whole choice of algorithm to the planner.
fn is_automatic(request: &Request) -> bool {
    request.engine.is_none()
        && request.table_depth.is_none()
        && request.coset_coordinate.is_none()
        && request.cosets.is_none()
}

/// Completes `plan` with the original `request`, and with `directory` if it needs checkpoints.
fn assign_directory(plan: Plan, request: &Request, directory: Option<PathBuf>) -> Plan {
    let writes_checkpoints = plan.resumes
        || request.run_dir.is_some()
        || plan.expected_seconds > MIN_CHECKPOINTED_SECONDS;
    Plan {
        request: request.clone(),
        run_dir: directory.filter(|_| writes_checkpoints),
        timeout: plan.timeout.filter(|_| !writes_checkpoints),
        ..plan
    }
}

/// Returns the fastest plan for `request` on `space`, however long it takes, without a run
/// directory.
pub fn plan_without_time_limit(space: &Space, request: &Request) -> Result<Plan, Error> {
    select_plan(
        space,
        &*resolve_cosets(space, request)?,
        History::default(),
        f64::MAX,
    )
}

/// The plan of a count by cosets of which only a sample is made.
pub struct SamplePlan {
    pub plan: Plan,
    /// The number of cosets in the sample.
    pub sample_count: usize,
}

/// Returns the plan that a count of `space` up to `depth` for `request` would follow, whatever its
/// time, and the plan of a sample of `sample_count` cosets, or of a default number.
///
/// There is no sample if the coset engine does not suit the space and the count is quick.
pub fn plan_samples(
    space: &Space,
    request: &Request,
    depth: u32,
    sample_count: Option<usize>,
) -> Result<(Plan, Option<SamplePlan>), Error> {
    let request = &*resolve_cosets(space, request)?;
    let count_plan = plan_without_time_limit(space, request);
    let is_count_within = |seconds| {
        count_plan
            .as_ref()
            .is_ok_and(|plan| plan.expected_seconds <= seconds)
    };
    if count_plan
        .as_ref()
        .is_ok_and(|plan| plan.engine == Engine::Bfs)
        && is_count_within(AUTO_SECONDS)
    {
        return Ok((count_plan?, None));
    }
    let mut pinned = plan_for_reference_machine(space, request, depth, 1);
    // A sample estimates the sizes of its cosets as a shard does, and needs the memory for that.
    pinned.request.shard = Some(Shard {
        index: 0,
        shard_count: 1,
    });
    let coset_plan = plan_without_time_limit(space, &pinned.request).or_else(|_| {
        // The reference machine's coordinate may not fit this machine's memory, while another does.
        pinned.request.coset_coordinate = request.coset_coordinate.clone();
        plan_without_time_limit(space, &pinned.request).inspect(|plan| {
            pinned.seconds_per_coset =
                plan.expected_seconds * plan.threads as f64 / plan.work_unit_count;
        })
    });
    if coset_plan.is_err() && is_count_within(MAX_AUTO_WHOLE_SPACE_SECONDS) {
        return Ok((count_plan?, None));
    }
    let plan = coset_plan?;
    let sample_count = sample_count.unwrap_or_else(|| {
        let affordable_count = (AUTO_SECONDS / pinned.seconds_per_coset) as usize;
        affordable_count.clamp(MIN_AUTO_SAMPLE_COUNT, MAX_AUTO_SAMPLE_COUNT)
    });
    let core_seconds = pinned.seconds_per_coset * sample_count as f64;
    let expected_seconds = (core_seconds / plan.threads as f64).min(plan.expected_seconds);
    if expected_seconds > MAX_SECONDS {
        return Err(PlanError::SampleTooSlow {
            sample_count,
            expected_seconds,
            max_seconds: MAX_SECONDS,
        }
        .into());
    }
    let count_plan = count_plan.unwrap_or_else(|_| plan.clone());
    Ok((count_plan, Some(SamplePlan { plan, sample_count })))
}

/// The requirements of an analysis for a frontier table that stores every level.
#[derive(Clone, Copy, Debug)]
pub struct TableRequest {
    /// The last depth of the table.
    pub depth: Depth,
    /// The number of further depths for which the coset coordinate is chosen, if those fit too.
    /// A deeper table's coordinate has smaller buckets, which are faster to probe.
    pub lookahead_depth: u32,
    /// The memory that the table may use.
    pub memory_bytes: u64,
    /// The instruction set.
    pub backend: Backend,
}

/// Returns the plan of a frontier table of `space` for `table_request`, on the current pool.
///
/// # Errors
///
/// The space is too wide for a frontier table, or the table would exceed a limit.
pub fn plan_frontier_table(
    space: &Space,
    table_request: &TableRequest,
) -> Result<TablePlan, Error> {
    let mut resources = Resources {
        thread_count: rayon::current_num_threads(),
        memory_limit_bytes: 0,
        held_bytes: 0,
        backend: table_request.backend,
    };
    resources.memory_limit_bytes = table_request
        .memory_bytes
        .saturating_add(resources.overhead_bytes());
    let request = Request {
        depth: table_request.depth,
        engine: Some(Engine::Levels),
        ..Request::default()
    };
    let lookahead = table_request.lookahead_depth;
    let planner = create_planner(
        space,
        &request,
        resources,
        History::default(),
        lookahead,
        MAX_SECONDS,
    );
    let (depth, candidate) = select_candidate(&planner, resources, MAX_SECONDS)?;
    let deeper = depth
        .filter(|_| lookahead > 0)
        .and_then(|depth| planner.select(depth.saturating_add(lookahead)));
    let coordinate = deeper.as_ref().unwrap_or(&candidate).coordinate;
    let coordinate = coordinate.expect("the levels engine has a coordinate");
    let state_count = bound_state_count(space, coordinate);
    let coordinate_bytes = state_count / coordinate.find_symmetries(space).len() as f64
        * SymCoordinateTable::bytes_per_class(
            coordinate.slots().len(),
            2 * space.generators().len(),
        ) as f64;
    let is_coordinate_small = lookahead > 0
        && state_count * MIN_POSITIONS_PER_COSET
            <= planner.growth.ball_size(depth.unwrap_or(u32::MAX))
        && candidate.cost.min_bytes + coordinate_bytes <= table_request.memory_bytes as f64;
    Ok(TablePlan {
        depth,
        expected_seconds: candidate.cost.seconds,
        backend: resources.backend,
        extent: if is_coordinate_small {
            CoordinateExtent::Complete
        } else {
            CoordinateExtent::ShortestPaths
        },
        coordinate: coordinate.clone(),
    })
}

/// Returns the fastest plan for `request` on `space` that takes at most `max_seconds` for each
/// shard, given the `history` of earlier attempts. It has no run directory.
fn select_plan(
    space: &Space,
    request: &Request,
    history: History<'_>,
    max_seconds: f64,
) -> Result<Plan, Error> {
    // The space caches the tables behind its size, and they count against the memory limit.
    space.size();
    let resources = Resources::from_request(request)?;
    let planner = create_planner(space, request, resources, history, 0, max_seconds);
    let (depth, candidate) = select_candidate(&planner, resources, max_seconds)?;
    let last_depth = depth.unwrap_or(u32::MAX);
    let (expected_seconds, work_fractions) = candidate
        .cost
        .estimate_schedule(candidate.table_depth, request.shard_count());
    let result_bytes = planner.estimate_result_bytes(last_depth) as u64;
    let preferred_bytes = (candidate.cost.preferred_bytes as u64).saturating_add(result_bytes);
    let required_bytes = (candidate.cost.min_bytes as u64).saturating_add(result_bytes);
    let expected_memory = resources.estimate_peak_bytes(required_bytes, preferred_bytes);
    let next_depth = depth
        .filter(|_| request.depth == Depth::Auto)
        .map(|depth| depth + 1);
    Ok(Plan {
        request: request.clone(),
        engine: candidate.engine,
        backend: resources.backend,
        threads: resources.thread_count,
        depth,
        table_depth: candidate.table_depth,
        key_format: candidate.key_format,
        memory_limit: resources.memory_limit_bytes,
        expected_memory,
        expected_seconds,
        next_depth_seconds: next_depth.and_then(|depth| Some(planner.select(depth)?.cost.seconds)),
        run_dir: None,
        resumes: false,
        timeout: (is_automatic(request)
            && candidate.engine != Engine::Bfs
            && !request.statistics.needs_positions())
        .then(|| choose_timeout(&planner, last_depth, expected_seconds))
        .flatten(),
        processor_factor: planner.machine.cost_factor / get_backend_factor(resources.backend),
        work_unit_count: candidate.cost.work_unit_count,
        space_fingerprint: space.fingerprint(),
        coset_coordinate: candidate.coordinate.cloned(),
        bitset: (candidate.engine == Engine::Bitset)
            .then(|| planner.plan_bitset().clone().ok())
            .flatten(),
        held_bytes: resources.held_bytes,
        antipode_bytes: planner.estimate_antipode_bytes(last_depth) as u64,
        result_bytes,
        expected_position_count: planner.growth.ball_size(last_depth),
        work_fractions,
    })
}

/// Returns the time after which a run up to `depth` that should take `expected_seconds` changes to
/// `bfs`, if `planner` expects that to be quick. The cost of `bfs` depends least on a space's
/// shape.
fn choose_timeout(planner: &Planner<'_>, depth: u32, expected_seconds: f64) -> Option<Duration> {
    let cost = planner.estimate_bfs_cost(depth);
    let seconds = (TIMEOUT_FACTOR * cost.seconds.max(expected_seconds)).max(MIN_TIMEOUT_SECONDS);
    (cost.min_bytes <= planner.machine.memory_bytes && seconds <= MAX_TIMEOUT_SECONDS)
        .then(|| Duration::from_secs_f64(seconds))
}

/// Measures `space` for `request` on `resources`, to `lookahead_depth` beyond the request's depth,
/// and adds the `history` of earlier attempts.
///
/// If the first levels suggest that no plan takes at most `max_seconds`, more are measured.
fn create_planner<'a>(
    space: &'a Space,
    request: &'a Request,
    resources: Resources,
    history: History<'a>,
    lookahead_depth: u32,
    max_seconds: f64,
) -> Planner<'a> {
    let machine = Machine {
        thread_count: resources.thread_count,
        memory_bytes: resources.working_bytes() as f64,
        cost_factor: get_backend_factor(resources.backend),
    };
    let depth = request.depth.number().unwrap_or(u32::MAX);
    let mut planner = Planner::new(
        space,
        request,
        machine,
        depth.saturating_add(lookahead_depth),
    );
    planner.add_history(history);
    if planner
        .select_within(depth, MAX_UNCALIBRATED_SECONDS)
        .is_none()
    {
        planner.machine.cost_factor *= measure_processor_factor();
    }
    let max_unmeasured_seconds = match (space.size(), request.depth) {
        (None, _) => MAX_UNMEASURED_SECONDS,
        (Some(_), Depth::To(_)) => max_seconds * f64::from(request.shard_count()),
        // The size of the whole space is exact, and no measurement reduces it.
        (Some(_), Depth::Auto | Depth::All) => return planner,
    };
    if planner
        .select_within(depth, max_unmeasured_seconds)
        .is_none()
    {
        let feasible = planner.select_within(depth, MAX_AUTO_WHOLE_SPACE_SECONDS);
        let expected_seconds = feasible.map(|candidate| candidate.cost.seconds);
        planner.measure_further(depth, expected_seconds);
    }
    planner
}

/// Returns the last depth of the request to `planner`, or `None` for the whole space, and the best
/// candidate for it within `resources` and `max_seconds` for each shard.
fn select_candidate<'p>(
    planner: &'p Planner<'_>,
    resources: Resources,
    max_seconds: f64,
) -> Result<(Option<u32>, CandidatePlan<'p>), Error> {
    let depth = match planner.request.depth {
        Depth::Auto
            if planner
                .select_within(u32::MAX, MAX_AUTO_WHOLE_SPACE_SECONDS)
                .is_none() =>
        {
            Some(
                planner
                    .find_max_depth(planner.growth.diameter(), AUTO_SECONDS)
                    .unwrap_or(0),
            )
        }
        depth => depth.number(),
    };
    let max_total_seconds = max_seconds * f64::from(planner.request.shard_count());
    let candidate = planner
        .select_within(depth.unwrap_or(u32::MAX), max_total_seconds)
        .ok_or_else(|| diagnose_request(planner, depth, resources, max_seconds))?;
    Ok((depth, candidate))
}
