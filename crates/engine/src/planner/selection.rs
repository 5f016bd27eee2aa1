//! Enumeration of the candidate plans for a depth, and selection of the best.

use std::cell::OnceCell;
use std::ops::Range;
use std::sync::Arc;

use cubecensus_puzzle::Space;

use super::coordinates::{bound_state_count, list_partial_coordinates, list_symmetric_coordinates};
use super::cost_model::{
    BitsetPricing, CosetCostModel, CostEstimate, Machine, SpaceProfile, bound_bitset_seconds,
    estimate_bfs_cost, estimate_bitset_cost, estimate_reference_cost,
};
use super::sampling::{SAMPLE_BYTES, measure_space, sample_space};
use crate::antipodes::Antipodes;
use crate::bitset::{BitsetOptions, BitsetPlan};
use crate::error::EngineLimit;
use crate::growth::GrowthModel;
use crate::plan::{KeyFormat, Plan};
use crate::projection::Projection;
use crate::request::{Engine, Request};
use crate::row::Row;
use crate::system::limits::detect_memory_limit;

/// The edges of the first sample of a space, which takes about 0.1 ms.
const COARSE_STEP_LIMIT: usize = 2000;
/// The edges of the second sample, for a run that is long enough to repay it.
const FINE_STEP_LIMIT: usize = 30_000;
/// A coordinate is sampled along one part in this many of the space's edges.
const COORDINATE_STEP_DIVISOR: usize = 4;
/// The expected time from which a run gets the second sample: a few times that sample's cost.
const FINE_SAMPLE_MIN_SECONDS: f64 = 0.06;
/// The increase of [`FINE_SAMPLE_MIN_SECONDS`] for each sticker.
const FINE_SAMPLE_SECONDS_PER_STICKER: f64 = 2e-4;
/// The edges that are measured for each second of a feasible count: about 3% of its time.
const MEASURED_EDGES_PER_SECOND: f64 = 2e5;
/// The maximum bytes of a tabulated move of `bfs` for each sticker.
const BYTES_PER_MOVE_STICKER: usize = 8;
/// The number of table depths below the last depth that are priced.
const MAX_SUFFIX_COST: u32 = 40;
/// The time that a plan may lose to the fastest, as a factor, if it takes less memory.
const MAX_SLOWDOWN: f64 = 1.1;
/// [`MAX_SLOWDOWN`] where the fastest plan needs more than [`LARGE_TABLE_BYTES`].
const MAX_SLOWDOWN_FOR_LARGE_TABLE: f64 = 1.15;
const LARGE_TABLE_BYTES: f64 = 1e9;
/// Plans that take less memory than this are equally small.
const NEGLIGIBLE_BYTES: f64 = 16e6;
/// Plans whose memory differs by less than this factor are equally small.
const NEGLIGIBLE_SIZE_FACTOR: f64 = 1.25;
/// `bfs` needs far more memory than the others, so it is chosen only if it saves at least this much
/// time.
const MIN_BFS_SAVING_SECONDS: f64 = 0.01;
/// For the same reason, any other engine is preferred to a `bfs` that takes longer than this.
const MAX_PREFERRED_BFS_SECONDS: f64 = 300.0;
/// The fraction of the memory that is set aside, at most, for the antipodes of a whole space.
const MAX_LAST_ROW_MEMORY_FRACTION: f64 = 1.0 / 16.0;
/// The copies of each row that the engine and its caller hold at once.
const ROW_COPY_COUNT: f64 = 3.0;

/// An engine with its parameters, and its cost.
#[derive(Clone)]
pub struct CandidatePlan<'a> {
    pub engine: Engine,
    pub coordinate: Option<&'a Projection>,
    pub table_depth: Option<u32>,
    pub key_format: KeyFormat,
    pub cost: CostEstimate,
}

/// What earlier attempts at a count have shown.
#[derive(Clone, Copy, Default)]
pub struct History<'a> {
    /// The rows that were finished.
    pub rows: &'a [Row],
    /// The plans that ran out of memory.
    pub failed_plans: &'a [Plan],
}

/// The measurements of a space, from which the plans for a request are priced.
pub struct Planner<'a> {
    pub space: &'a Space,
    pub request: &'a Request,
    pub machine: Machine,
    /// The growth of the positions, with every rotated copy.
    pub growth: GrowthModel,
    size_bound: f64,
    failed_plans: &'a [Plan],
    coset_models: Vec<CosetCostModel>,
    bitset_plan: OnceCell<Result<Arc<BitsetPlan>, EngineLimit>>,
}

impl<'a> Planner<'a> {
    /// Samples `space` as finely as a count for `request` up to `depth` on `machine` repays.
    pub fn new(space: &'a Space, request: &'a Request, machine: Machine, depth: u32) -> Self {
        let size_bound = bound_position_count(space);
        let profile = SpaceProfile::new(space, request);
        let mut planner = Self {
            space,
            request,
            machine,
            growth: sample_space(space, size_bound, COARSE_STEP_LIMIT).growth,
            size_bound,
            failed_plans: &[],
            coset_models: sample_coordinates(space, request, &profile, COARSE_STEP_LIMIT),
            bitset_plan: OnceCell::new(),
        };
        let sticker_count = space.shape().sticker_count() as f64;
        let min_seconds = FINE_SAMPLE_MIN_SECONDS + FINE_SAMPLE_SECONDS_PER_STICKER * sticker_count;
        if planner.select_within(depth, min_seconds).is_none() {
            planner.growth = sample_space(space, size_bound, FINE_STEP_LIMIT).growth;
            planner.coset_models = sample_coordinates(space, request, &profile, FINE_STEP_LIMIT);
        }
        planner
    }

    /// Measures further levels, for as long as the positions up to `depth` could be few.
    /// If the count is feasible and takes `expected_seconds`, it spends a small part of that time.
    ///
    /// The result depends on the machine's memory.
    pub fn measure_further(&mut self, depth: u32, expected_seconds: Option<f64>) {
        let max_edge_count =
            expected_seconds.map_or(f64::MAX, |seconds| seconds * MEASURED_EDGES_PER_SECOND);
        // The plan may be for another machine, with more memory than this one.
        let available_bytes = detect_memory_limit().min(self.machine.memory_bytes as u64);
        // The tabulated moves, and freed samples that are still resident, are outside the budget.
        let move_bytes = BYTES_PER_MOVE_STICKER
            * self.space.generators().len()
            * self.space.shape().sticker_count();
        let memory_bytes = available_bytes.saturating_sub(move_bytes as u64 + SAMPLE_BYTES);
        let measured = measure_space(
            self.space,
            self.size_bound,
            depth,
            memory_bytes,
            max_edge_count,
        );
        self.refine_growth(measured);
    }

    /// Refines the growth model with the rows of `history`, and excludes its failed plans.
    pub fn add_history(&mut self, history: History<'a>) {
        self.failed_plans = history.failed_plans;
        if !history.rows.is_empty() {
            let rotation_count = self.space.rotation_group().len() as f64;
            let sizes: Vec<_> = history
                .rows
                .iter()
                .map(|row| row.positions as f64 * rotation_count)
                .collect();
            self.refine_growth(GrowthModel::extrapolate(
                &sizes,
                self.space.max_move_cost(),
                self.size_bound,
            ));
        }
    }

    /// Returns whether the engine and the coordinate of `candidate` have run out of memory before.
    fn has_failed(&self, candidate: &CandidatePlan<'_>) -> bool {
        let orbits = 0..self.space.shape().orbits().len();
        let list_values = |coordinate: &Projection| -> Vec<_> {
            let colours = orbits
                .clone()
                .flat_map(|orbit| self.space.colour_range(orbit));
            colours
                .map(|colour| coordinate.project_colour(colour))
                .collect()
        };
        self.failed_plans.iter().any(|plan| {
            plan.engine == candidate.engine
                && plan.coset_coordinate.as_ref().map(list_values)
                    == candidate.coordinate.map(list_values)
        })
    }

    /// Returns the cost of a count up to `depth` by `bfs`.
    pub fn estimate_bfs_cost(&self, depth: u32) -> CostEstimate {
        let depth = depth.min(self.growth.diameter());
        estimate_bfs_cost(
            self.space,
            &self.growth,
            depth,
            self.request.classes,
            self.machine,
        )
    }

    /// Replaces the growth model by `growth`, if that rests on more measured levels.
    fn refine_growth(&mut self, growth: GrowthModel) {
        if growth.measured_level_count() >= self.growth.measured_level_count() {
            self.growth = growth;
        }
    }

    /// Returns the index layout of the bitset engine, or the limit that the space exceeds.
    pub fn plan_bitset(&self) -> &Result<Arc<BitsetPlan>, EngineLimit> {
        self.bitset_plan.get_or_init(|| {
            let depth = self.request.depth.number().unwrap_or(u32::MAX);
            let options = BitsetOptions {
                counts_classes: self.request.classes,
                statistics: self.request.statistics,
                stores_depths: self.request.antipodes > 0,
                has_run_directory: self.request.run_dir.is_some(),
                has_slot_order: false,
                thread_count: self.machine.thread_count,
                memory_limit_bytes: self.machine.memory_bytes - self.estimate_result_bytes(depth),
            };
            BitsetPlan::new(self.space, options, &BitsetPricing).map(Arc::new)
        })
    }

    /// Returns the bytes of the rows up to `depth`, and of the antipodes.
    pub fn estimate_result_bytes(&self, depth: u32) -> f64 {
        let row_count = f64::from(depth.min(self.growth.diameter())) + 1.0;
        let row_bytes = ROW_COPY_COUNT * size_of::<Row>() as f64 * row_count;
        // The estimated diameter can be far too large, and must not decide feasibility alone.
        row_bytes.min(self.machine.memory_bytes / 2.0) + self.estimate_antipode_bytes(depth)
    }

    /// Returns the bytes of the requested antipodes of a count up to `depth`.
    pub fn estimate_antipode_bytes(&self, depth: u32) -> f64 {
        let last_depth = depth.min(self.growth.diameter());
        let first_depth = last_depth.saturating_sub(self.space.max_move_cost());
        let row_size = (self.growth.ball_size(last_depth) - self.growth.ball_size(first_depth))
            .max(1.0)
            / self.space.rotation_group().len() as f64;
        let count = row_size.min(self.request.antipodes as f64);
        let bytes = Antipodes::estimate_bytes(self.space, last_depth, count);
        if depth < self.growth.diameter() {
            bytes
        } else {
            // The last row of a whole space is unpredictable, and is usually small.
            bytes.min(self.machine.memory_bytes * MAX_LAST_ROW_MEMORY_FRACTION)
        }
    }

    /// Returns the fastest candidate for `depth` that fits the memory, or one that is nearly as
    /// fast and much smaller.
    pub fn select(&self, depth: u32) -> Option<CandidatePlan<'_>> {
        let mut candidates = self.list_candidates(depth);
        let available_bytes = self.machine.memory_bytes - self.estimate_result_bytes(depth);
        candidates.retain(|candidate| {
            candidate.cost.min_bytes <= available_bytes && !self.has_failed(candidate)
        });
        let others = candidates
            .iter()
            .filter(|candidate| candidate.engine != Engine::Bfs);
        if let Some(seconds) = others
            .map(|other| other.cost.seconds)
            .min_by(f64::total_cmp)
        {
            let max_seconds = (seconds - MIN_BFS_SAVING_SECONDS).min(MAX_PREFERRED_BFS_SECONDS);
            candidates.retain(|candidate| {
                candidate.engine != Engine::Bfs || candidate.cost.seconds < max_seconds
            });
        }
        let compare_time =
            |a: &CandidatePlan, b: &CandidatePlan| a.cost.seconds.total_cmp(&b.cost.seconds);
        let fastest = &candidates.iter().min_by(|a, b| compare_time(a, b))?.cost;
        let is_large = fastest.min_bytes > LARGE_TABLE_BYTES;
        let slowdown = if is_large {
            MAX_SLOWDOWN_FOR_LARGE_TABLE
        } else {
            MAX_SLOWDOWN
        };
        let max_seconds = fastest.seconds * slowdown;
        candidates.retain(|candidate| candidate.cost.seconds <= max_seconds);
        // Beside a large table, the key buffers would fill whatever memory is left.
        let get_bytes = |candidate: &CandidatePlan| {
            if is_large {
                candidate.cost.min_bytes
            } else {
                candidate.cost.preferred_bytes
            }
        };
        let min_bytes = candidates.iter().map(get_bytes).min_by(f64::total_cmp)?;
        let max_bytes = (min_bytes * NEGLIGIBLE_SIZE_FACTOR).max(NEGLIGIBLE_BYTES);
        candidates.retain(|candidate| get_bytes(candidate) <= max_bytes);
        candidates.into_iter().min_by(compare_time)
    }

    /// Returns [`Self::select`] for `depth`, if that takes at most `max_seconds`.
    pub fn select_within(&self, depth: u32, max_seconds: f64) -> Option<CandidatePlan<'_>> {
        self.select(depth)
            .filter(|candidate| candidate.cost.seconds <= max_seconds)
    }

    /// Returns the maximum depth below `end` that can be counted in `max_seconds`, by galloping
    /// search, or `None` if not even depth 0 can.
    pub fn find_max_depth(&self, end: u32, max_seconds: f64) -> Option<u32> {
        let is_feasible = |depth| depth < end && self.select_within(depth, max_seconds).is_some();
        let mut feasible = is_feasible(0).then_some(0u32)?;
        let mut step = 1;
        while is_feasible(feasible.saturating_add(step)) {
            feasible += step;
            step = feasible.div_ceil(2);
        }
        while step > 1 {
            step = step.div_ceil(2);
            if is_feasible(feasible.saturating_add(step)) {
                feasible += step;
            }
        }
        Some(feasible)
    }

    /// Returns every candidate for `depth` that the request allows, whatever its memory.
    pub fn list_candidates(&self, depth: u32) -> Vec<CandidatePlan<'_>> {
        let depth = depth.min(self.growth.diameter());
        let request = self.request;
        let is_allowed = |engine| request.engine.is_none_or(|requested| requested == engine);
        // Products jump over illegal positions, so only whole levels can avoid those.
        let allows_cosets = is_allowed(Engine::Cosets)
            && self.space.constraints().is_empty()
            && !self.coset_models.is_empty();
        // Positions are enumerated from hashed keys, which need the level that ranking frees.
        let allows_ranked_keys = request.antipodes == 0 && !request.statistics.needs_positions();
        let requires_cosets = allows_cosets && request.table_depth.is_some();
        let mut candidates = Vec::new();
        for model in &self.coset_models {
            let create_candidate = |engine, table_depth: Option<u32>| CandidatePlan {
                engine,
                coordinate: Some(&model.coordinate),
                table_depth,
                key_format: KeyFormat::Hashed,
                cost: model.estimate_cost(
                    &self.growth,
                    table_depth.unwrap_or(depth),
                    depth,
                    self.machine,
                ),
            };
            if is_allowed(Engine::Levels) && !requires_cosets {
                candidates.push(create_candidate(Engine::Levels, None));
            }
            if allows_cosets {
                for table_depth in self.list_table_depths(depth) {
                    let hashed = create_candidate(Engine::Cosets, Some(table_depth));
                    let price_ranked_keys = || {
                        model.estimate_ranked_cost(&self.growth, table_depth, depth, self.machine)
                    };
                    let ranked_cost = allows_ranked_keys.then(price_ranked_keys).flatten();
                    candidates.extend(ranked_cost.map(|cost| CandidatePlan {
                        key_format: KeyFormat::Ranked,
                        cost,
                        ..hashed
                    }));
                    candidates.push(hashed);
                }
            }
        }
        if requires_cosets || (request.cosets.is_some() && request.engine.is_none()) {
            return candidates;
        }
        let create_candidate = |engine, cost| CandidatePlan {
            engine,
            coordinate: None,
            table_depth: None,
            key_format: KeyFormat::Hashed,
            cost,
        };
        if is_allowed(Engine::Bfs) && !request.statistics.needs_positions() {
            let cost = self.estimate_bfs_cost(depth);
            candidates.push(create_candidate(Engine::Bfs, cost));
        }
        // Planning the bitset engine takes longer than a shallow count does.
        let min_bitset_seconds = bound_bitset_seconds(self.space, self.machine);
        let beats_bitset = |candidate: &CandidatePlan| {
            candidate.cost.seconds < min_bitset_seconds
                && candidate.cost.min_bytes <= self.machine.memory_bytes
        };
        if is_allowed(Engine::Bitset)
            && !candidates.iter().any(beats_bitset)
            && let Ok(plan) = self.plan_bitset()
        {
            let has_run_directory = request.run_dir.is_some();
            let cost = estimate_bitset_cost(
                self.space,
                &self.growth,
                depth,
                plan,
                has_run_directory,
                self.machine,
            );
            candidates.push(create_candidate(Engine::Bitset, cost));
        }
        if request.engine == Some(Engine::Reference) {
            let cost = estimate_reference_cost(
                self.space,
                &self.growth,
                depth,
                request.classes,
                self.machine,
            );
            candidates.push(create_candidate(Engine::Reference, cost));
        }
        candidates
    }

    /// Returns the table depths at which the coset engine is priced for a count up to `depth`.
    fn list_table_depths(&self, depth: u32) -> Range<u32> {
        match self.request.table_depth {
            Some(table_depth) => table_depth..table_depth.saturating_add(1),
            None if depth < self.growth.diameter() || !self.failed_plans.is_empty() => {
                depth.saturating_sub(MAX_SUFFIX_COST)..depth.max(1)
            }
            // The true diameter may be larger, and each further depth multiplies the cost.
            None if self.request.engine.is_none() => 0..0,
            None => depth.saturating_sub(1)..depth + 1,
        }
    }
}

/// Returns an upper bound on the positions of `space`, with every rotated copy.
fn bound_position_count(space: &Space) -> f64 {
    let size = space.size_with_rotations();
    match space.size() {
        Some(_) => size,
        None => Projection::new(space, |_, colour| colour).map_or(size, |identity| {
            size.min(bound_state_count(space, &identity) * space.goals().len() as f64)
        }),
    }
}

/// Samples the coset coordinates of `space` that suit `request`, given the space's `profile` and
/// the `step_limit` of its own sample.
fn sample_coordinates(
    space: &Space,
    request: &Request,
    profile: &SpaceProfile<'_>,
    step_limit: usize,
) -> Vec<CosetCostModel> {
    // Classes are counted under the symmetries of the coordinate, which then needs them all.
    let needs_all_symmetries =
        request.needs_all_symmetries() && (space.symmetries().len() > 1 || space.has_inversion());
    let coordinates = match (&request.coset_coordinate, request.engine) {
        (_, Some(Engine::Bitset | Engine::Bfs | Engine::Reference)) => Vec::new(),
        (Some(coordinate), _) => vec![coordinate.clone()],
        _ if needs_all_symmetries || step_limit == COARSE_STEP_LIMIT => {
            list_symmetric_coordinates(space)
        }
        _ => [
            list_symmetric_coordinates(space),
            list_partial_coordinates(space),
        ]
        .concat(),
    };
    let step_limit = step_limit / COORDINATE_STEP_DIVISOR;
    let create_model = |coordinate| CosetCostModel::new(profile, coordinate, step_limit);
    coordinates.into_iter().filter_map(create_model).collect()
}
