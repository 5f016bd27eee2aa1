//! Diagnosis of an infeasible request: the limit that it exceeds, and the feasible alternatives.

use super::selection::Planner;
use crate::error::{EngineLimit, Error, ExceededLimit, Infeasibility, PlanError};
use crate::request::Engine;
use crate::system::resources::Resources;

/// Shards are suggested if at most this many would meet the time limit.
const MAX_SUGGESTED_SHARD_COUNT: f64 = 1000.0;

/// Returns the error for a count up to `depth`, or of the whole space, for which `planner` has no
/// plan within `resources` that takes at most `max_seconds` for each shard.
pub fn diagnose_request(
    planner: &Planner<'_>,
    depth: Option<u32>,
    resources: Resources,
    max_seconds: f64,
) -> Error {
    let request = planner.request;
    let last_depth = depth.unwrap_or(u32::MAX);
    let candidates = planner.list_candidates(last_depth);
    let min_bytes = candidates
        .iter()
        .map(|candidate| candidate.cost.min_bytes)
        .min_by(f64::total_cmp);
    let Some(min_bytes) = min_bytes else {
        return diagnose_engine(planner);
    };
    let shard_count = f64::from(request.shard_count());
    let result_bytes = planner.estimate_result_bytes(last_depth);
    let selected = planner.select(last_depth);
    let limit = match &selected {
        Some(candidate) => ExceededLimit::Time {
            expected_seconds: candidate.cost.seconds / shard_count,
            max_seconds,
            thread_count: resources.thread_count,
        },
        None => ExceededLimit::Memory {
            required_bytes: min_bytes + result_bytes + resources.overhead_bytes() as f64,
            limit_bytes: resources.memory_limit_bytes,
        },
    };
    let available_bytes = planner.machine.memory_bytes;
    let fits_with_run_directory = matches!(request.engine, None | Some(Engine::Bitset))
        && request.run_dir.is_none()
        && planner.plan_bitset().as_ref().is_ok_and(|plan| {
            plan.estimate_memory(planner.space).min_bytes + result_bytes <= available_bytes
        });
    let infeasibility = Infeasibility {
        depth,
        shard: request.shard.filter(|shard| shard.shard_count > 1),
        limit,
        max_feasible_depth: planner.find_max_depth(
            last_depth.min(planner.growth.diameter()),
            max_seconds * shard_count,
        ),
        fits_with_run_directory,
        fits_without_antipodes: selected.is_none()
            && request.antipodes > 0
            && min_bytes <= available_bytes,
        fits_with_shards: selected.is_some_and(|candidate| {
            candidate.engine == Engine::Cosets
                && candidate.cost.seconds < max_seconds * MAX_SUGGESTED_SHARD_COUNT
        }),
    };
    PlanError::Infeasible(Box::new(infeasibility)).into()
}

/// Returns the error for a request to `planner` whose engine does not support the space.
fn diagnose_engine(planner: &Planner<'_>) -> Error {
    let engine = planner.request.engine.unwrap_or(Engine::Cosets);
    let limit = match engine {
        Engine::Bitset if let Err(limit) = planner.plan_bitset() => *limit,
        Engine::Cosets if !planner.space.constraints().is_empty() => EngineLimit::IllegalPositions,
        _ => EngineLimit::TooWide,
    };
    PlanError::Unsupported { engine, limit }.into()
}
