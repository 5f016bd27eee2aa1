//! Planning one shard: a choice between its own cosets and, for a short count, the whole count.
//!
//! Dividing a short count gains nothing, and some spaces have no usable cosets. The shard then
//! counts every position, by any engine. Such an *undivided* shard merges with any other shards of
//! the count, so this choice may depend on the machine.

use std::path::PathBuf;

use cubecensus_puzzle::Space;
use num_bigint::BigUint;

use super::siblings::iter_sibling_manifests;
use crate::error::{Error, PlanError, ShardError};
use crate::plan::Plan;
use crate::planner::{
    build_manifest, plan_count, restore_coset_coordinate, validate_shard_request,
};
use crate::request::{Engine, Request};
use crate::run_directory::Manifest;
use crate::sets::{needs_own_plan, plan_sets};

/// A space whose positions times stickers are fewer than this is counted undivided.
const SMALL_SPACE_STICKER_COUNT: u64 = 1_000_000_000;
/// The maximum expected time of an undivided count of a larger space. It has no checkpoints.
const MAX_UNDIVIDED_SECONDS: f64 = 300.0;
/// A shard that is expected to finish sooner than this is not compared with the undivided count.
const MIN_COMPARED_SECONDS: f64 = 1.0;
/// The factor by which the undivided count must be faster than the shard's cosets to replace them.
const MIN_UNDIVIDED_SPEED_UP: f64 = 2.0;

/// How one shard of a count will be counted.
#[derive(Clone, Debug)]
pub struct ShardPlan {
    /// The engine and its expected cost. Its request has no shard if the count is undivided.
    pub plan: Plan,
    /// Whether an earlier process has started this shard.
    pub resumes: bool,
    pub(super) request: Request,
    pub(super) directory: PathBuf,
    pub(super) manifest: Manifest,
}

impl ShardPlan {
    /// Plans the shard of `space` that `request` names.
    ///
    /// # Errors
    ///
    /// [`Error::Shard`] if `request` lacks a shard, a depth or a run directory, and otherwise as
    /// for [`Plan::new`].
    pub fn new(space: &Space, request: &Request) -> Result<Self, Error> {
        if needs_own_plan(space, request) {
            return Self::for_sets(space, request);
        }
        let (shard, depth, directory) = validate_shard_request(request)?;
        let undivided_manifest = Manifest {
            engine: Engine::Cosets,
            depth: Some(depth),
            counts_classes: request.classes,
            stores_depths: false,
            coordinate_digest: None,
            coordinate_values: None,
            shard: Some(shard),
            statistics: request.statistics,
        };
        let stored = Manifest::read(directory, space.fingerprint())?;
        let plan = match &stored {
            Some(stored) => {
                let requested = Manifest {
                    coordinate_digest: stored.coordinate_digest.clone(),
                    ..undivided_manifest.clone()
                };
                stored.check_compatible(&requested, directory)?;
                match stored.coordinate_digest {
                    Some(_) => plan_divided(space, request)?,
                    None => plan_undivided(space, request)?,
                }
            }
            None => plan_new_shard(space, request)?,
        };
        let resumes = stored.is_some();
        let manifest = stored.unwrap_or_else(|| match plan.request.shard {
            Some(_) => build_manifest(&plan, space),
            None => undivided_manifest,
        });
        Ok(Self {
            plan,
            resumes,
            request: request.clone(),
            directory: directory.into(),
            manifest,
        })
    }

    /// Implements [`Self::new`] for a subset or a large goal set.
    fn for_sets(space: &Space, request: &Request) -> Result<Self, Error> {
        let any_engine = Request {
            engine: None,
            ..request.clone()
        };
        let plan = plan_sets(space, request)?;
        let (_, _, directory) = validate_shard_request(&any_engine)?;
        Ok(Self {
            resumes: plan.resumes,
            request: request.clone(),
            directory: directory.into(),
            manifest: build_manifest(&plan, space),
            plan,
        })
    }

    /// Whether the shard counts only its own part, rather than every position.
    pub fn is_divided(&self) -> bool {
        self.plan.request.shard.is_some()
    }
}

/// Plans the shard of `space` in `request`, whose run directory has no manifest yet.
fn plan_new_shard(space: &Space, request: &Request) -> Result<Plan, Error> {
    let is_method_forced = request.engine.is_some()
        || request.table_depth.is_some()
        || request.cosets.is_some()
        || request.statistics.needs_positions();
    if !is_method_forced
        && is_small(space)
        && let Ok(undivided) = plan_undivided(space, request)
    {
        return Ok(undivided);
    }
    let sibling_coordinate = iter_sibling_manifests(request)
        .filter(|record| record.fingerprint == space.fingerprint() && request.cosets.is_none())
        .find_map(|record| restore_coset_coordinate(&record.value, space));
    let pinned_request = Request {
        coset_coordinate: request.coset_coordinate.clone().or(sibling_coordinate),
        ..request.clone()
    };
    let plan = plan_divided(space, &pinned_request)?;
    if is_method_forced
        || plan.request.shard.is_none()
        || plan.expected_seconds < MIN_COMPARED_SECONDS
    {
        return Ok(plan);
    }
    let is_faster = |undivided: &Plan| {
        undivided.expected_seconds * MIN_UNDIVIDED_SPEED_UP < plan.expected_seconds
    };
    Ok(plan_short_undivided(space, request)
        .filter(is_faster)
        .unwrap_or(plan))
}

/// Plans the cosets of the shard of `space` in `request`, or else a short undivided count.
fn plan_divided(space: &Space, request: &Request) -> Result<Plan, Error> {
    match plan_count(space, request) {
        Err(Error::Plan(PlanError::Unsupported { .. }))
            if !request.statistics.needs_positions() =>
        {
            let undivided = plan_undivided(space, request)?;
            match is_short(space, &undivided) {
                true => Ok(undivided),
                false => Err(ShardError::Indivisible.into()),
            }
        }
        Err(error @ Error::Plan(_)) => plan_short_undivided(space, request).ok_or(error),
        result => result,
    }
}

/// Plans the whole count of `space` that `request` is a shard of, if that is feasible and short.
pub(super) fn plan_short_undivided(space: &Space, request: &Request) -> Option<Plan> {
    let plan = plan_undivided(space, request).ok()?;
    // The record of an undivided shard has only rows.
    (is_short(space, &plan) && !request.statistics.needs_positions()).then_some(plan)
}

/// Plans the whole count of `space` that `request` is a shard of, without a run directory.
pub(super) fn plan_undivided(space: &Space, request: &Request) -> Result<Plan, Error> {
    let request = Request {
        shard: None,
        coset_coordinate: None,
        run_dir: None,
        no_checkpoint: true,
        ..request.clone()
    };
    plan_count(space, &request)
}

/// Whether every shard can afford to repeat `plan`, a whole count of `space`.
fn is_short(space: &Space, plan: &Plan) -> bool {
    plan.expected_seconds <= MAX_UNDIVIDED_SECONDS || is_small(space)
}

/// Whether `space` is known to be under [`SMALL_SPACE_STICKER_COUNT`].
fn is_small(space: &Space) -> bool {
    let is_under_limit = |position_count: &BigUint| {
        position_count * space.shape().sticker_count() < SMALL_SPACE_STICKER_COUNT.into()
    };
    space.size().is_some_and(is_under_limit)
}
