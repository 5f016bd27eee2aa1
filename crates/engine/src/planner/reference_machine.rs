//! Planning for a fixed reference machine, so that shards and samples have the same cosets on every
//! real one.

use cubecensus_puzzle::Space;

use super::cost_model::Machine;
use super::selection::{CandidatePlan, Planner};
use crate::plan::KeyFormat;
use crate::request::{Engine, Request};

const THREAD_COUNT: usize = 8;
/// The reference machine has the first of these memory sizes in which the count fits.
const MEMORY_SIZES: [f64; 3] = [20e9, 256e9, 1e18];
/// The number of cosets in each shard at which uneven shards are assumed to double the time.
const COSETS_PER_SHARD: f64 = 1024.0;
/// Ranked keys need a much larger table on every machine, and are chosen only for this speed-up.
const MIN_RANKED_SPEED_UP: f64 = 1.15;

/// A request whose coset coordinate is fixed.
pub struct PinnedRequest {
    pub request: Request,
    /// The expected time of one coset of the last row, on one thread of the reference machine.
    pub seconds_per_coset: f64,
}

/// Fixes the coset coordinate of `request`, a count of `space` up to `depth` in `shard_count`
/// shards. The choice depends only on those and on the classes and statistics that are counted.
pub fn plan_for_reference_machine(
    space: &Space,
    request: &Request,
    depth: u32,
    shard_count: u32,
) -> PinnedRequest {
    let mut pinned = PinnedRequest {
        request: Request {
            engine: Some(Engine::Cosets),
            ..request.clone()
        },
        seconds_per_coset: 0.0,
    };
    let reference_request = Request {
        engine: Some(Engine::Cosets),
        classes: request.classes,
        statistics: request.statistics,
        coset_coordinate: request.coset_coordinate.clone(),
        ..Request::default()
    };
    let estimate_seconds = |candidate: &CandidatePlan| {
        let imbalance = f64::from(shard_count) * COSETS_PER_SHARD / candidate.cost.work_unit_count;
        let penalty = match candidate.key_format {
            KeyFormat::Hashed => 1.0,
            KeyFormat::Ranked => MIN_RANKED_SPEED_UP,
        };
        candidate.cost.seconds * (1.0 + imbalance) * penalty
    };
    for memory_bytes in MEMORY_SIZES {
        let machine = Machine {
            thread_count: THREAD_COUNT,
            memory_bytes,
            cost_factor: 1.0,
        };
        let planner = Planner::new(space, &reference_request, machine, depth);
        let best = (planner.list_candidates(depth).into_iter())
            .filter(|candidate| candidate.cost.min_bytes <= memory_bytes)
            .min_by(|a, b| estimate_seconds(a).total_cmp(&estimate_seconds(b)));
        let Some(best) = best else { continue };
        pinned.seconds_per_coset = best.cost.last_row_core_seconds / best.cost.work_unit_count;
        if request.coset_coordinate.is_none() {
            pinned.request.coset_coordinate = best.coordinate.cloned();
        }
        // A shard can determine that the space is exhausted only from a table that holds all of it.
        if depth > planner.growth.diameter() {
            pinned.request.table_depth.get_or_insert(depth);
        }
        break;
    }
    pinned
}
