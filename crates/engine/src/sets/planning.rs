//! Selects and prices the engine of a count that has a subset or a large goal set. Run directories
//! and time limits are the planner's.

use cubecensus_puzzle::{GoalComponent, Space};

use super::component_codecs::ComponentCodecs;
use super::join::{Cost, JoinCostModel, WordCounts, to_float};
use super::union::{PatternIndex, UnionCounter};
use crate::error::{EngineLimit, Error, ExceededLimit, Infeasibility, PlanError};
use crate::plan::Plan;
use crate::planner::{
    AUTO_SECONDS, MAX_AUTO_WHOLE_SPACE_SECONDS, plan_in_directory, plan_without_time_limit,
};
use crate::request::{Depth, Engine, Request};
use crate::states::{CanonicalPairs, StateCodec};
use crate::system::resources::Resources;

/// A subset of at most this many positions may finish long before its estimated last depth.
const MAX_SMALL_SUBSET_SIZE: f64 = 1e7;
/// The last depth that is priced when a feasible one is sought.
const MAX_PRICED_DEPTH: u32 = 100;
/// The time to expand a state that is a coset, as a multiple of that of another state.
const COSET_TIME_FACTOR: f64 = 20.0;

/// Returns whether `request` on `space` needs [`plan_sets`] rather than the planner.
pub fn needs_own_plan(space: &Space, request: &Request) -> bool {
    let has_statistics = request.statistics.needs_positions();
    match request.engine {
        Some(Engine::Join | Engine::Patterns) => true,
        Some(Engine::Bfs | Engine::Reference) if has_statistics => true,
        _ => space.has_sets() || (has_statistics && !space.constraints().is_empty()),
    }
}

/// Returns the plan of `request` on `space`, consistent with any checkpoint.
pub fn plan_sets(space: &Space, request: &Request) -> Result<Plan, Error> {
    let engine = select_set_engine(space, request);
    if request.shard.is_some() && !has_shards(space, engine) {
        return Err(PlanError::ShardsUnsupported { engine }.into());
    }
    if let Some(limit) = find_exceeded_limit(space, request, engine) {
        return Err(PlanError::Unsupported { engine, limit }.into());
    }
    let request = Request {
        no_checkpoint: request.no_checkpoint || !has_checkpoints(request, engine),
        ..request.clone()
    };
    plan_in_directory(space, &request, |request, max_seconds| {
        plan_engine(space, request, engine, max_seconds)
    })
}

/// Returns whether `engine` divides its count of `space` into independent tasks. A join does not,
/// since every task needs the classes that the others have found.
fn has_shards(space: &Space, engine: Engine) -> bool {
    engine == Engine::Patterns && space.goal_components().len() > 1
}

/// Returns whether `engine` can resume the count of `request`. A resumed list would lack the
/// positions of the earlier process.
fn has_checkpoints(request: &Request, engine: Engine) -> bool {
    engine != Engine::Bfs && request.antipodes == 0
}

/// Returns the plan of `request` on `space` by `engine`, if that takes at most `time_limit` seconds.
fn plan_engine(
    space: &Space,
    request: &Request,
    engine: Engine,
    time_limit: f64,
) -> Result<Plan, Error> {
    let resources = Resources::from_request(request)?;
    let model = CostModel::new(space, engine, resources, request.shard_count())?;
    let is_within = |depth, max_seconds| {
        let cost = model.estimate_cost(depth);
        cost.bytes <= resources.working_bytes() as f64
            && cost.estimate_seconds(resources.thread_count) <= max_seconds
    };
    let find_max_depth = |max_seconds| {
        (0..=MAX_PRICED_DEPTH)
            .take_while(|&depth| is_within(Some(depth), max_seconds))
            .last()
    };
    let is_small = (space.subset()).is_some_and(|s| to_float(s.size()) <= MAX_SMALL_SUBSET_SIZE);
    let depth = match request.depth {
        Depth::Auto if engine == Engine::Join && is_small => {
            Some(find_max_depth(MAX_AUTO_WHOLE_SPACE_SECONDS).unwrap_or(0))
                .filter(|&depth| depth < MAX_PRICED_DEPTH)
        }
        // Where no depth is quick, a shallow count would cost as much as a whole one.
        Depth::Auto if !is_within(None, MAX_AUTO_WHOLE_SPACE_SECONDS) => {
            find_max_depth(AUTO_SECONDS)
        }
        depth => depth.number(),
    };
    let cost = model.estimate_cost(depth);
    let expected_seconds = cost.estimate_seconds(resources.thread_count);
    let max_seconds = match request.depth {
        Depth::Auto => MAX_AUTO_WHOLE_SPACE_SECONDS,
        Depth::To(_) | Depth::All => time_limit,
    };
    if !is_within(depth, max_seconds) {
        let limit = if expected_seconds > max_seconds {
            ExceededLimit::Time {
                expected_seconds,
                max_seconds,
                thread_count: resources.thread_count,
            }
        } else {
            ExceededLimit::Memory {
                required_bytes: cost.bytes + resources.overhead_bytes() as f64,
                limit_bytes: resources.memory_limit_bytes,
            }
        };
        return Err(PlanError::Infeasible(Box::new(Infeasibility {
            depth,
            shard: request.shard,
            fits_with_shards: has_shards(space, engine)
                && cost.serial_seconds <= max_seconds
                && cost.bytes <= resources.working_bytes() as f64,
            limit,
            max_feasible_depth: find_max_depth(time_limit),
            fits_with_run_directory: false,
            fits_without_antipodes: false,
        }))
        .into());
    }
    // The planner supplies the fields that do not depend on the engine.
    let trivial_request = Request {
        depth: Depth::To(0),
        engine: Some(Engine::Bfs),
        statistics: Default::default(),
        shard: None,
        ..request.clone()
    };
    Ok(Plan {
        request: request.clone(),
        engine,
        depth,
        expected_seconds,
        expected_memory: resources.estimate_peak_bytes(cost.bytes as u64, cost.bytes as u64),
        work_fractions: model.list_work_fractions(depth, resources.thread_count),
        ..plan_without_time_limit(space, &trivial_request)?
    })
}

/// Returns the engine that `request` names, or else the fastest that supports it on `space`.
fn select_set_engine(space: &Space, request: &Request) -> Engine {
    let is_supported = |&engine: &Engine| find_exceeded_limit(space, request, engine).is_none();
    let mut engines = [Engine::Join, Engine::Patterns].into_iter();
    (request.engine).unwrap_or_else(|| engines.find(is_supported).unwrap_or(Engine::Bfs))
}

/// Returns the limit of `engine` that `request` on `space` exceeds, if there is one.
fn find_exceeded_limit(space: &Space, request: &Request, engine: Engine) -> Option<EngineLimit> {
    let (has_subset, has_goal_set) = (
        space.subset().is_some(),
        !space.goal_components().is_empty(),
    );
    let examines_positions =
        request.classes || request.antipodes > 0 || request.statistics.needs_positions();
    let has_wide_rows = || {
        space
            .size()
            .is_none_or(|size| size.bits() > u128::BITS.into())
    };
    Some(match engine {
        _ if !space.constraints().is_empty() => EngineLimit::IllegalPositions,
        Engine::Cosets | Engine::Levels | Engine::Bitset | Engine::Reference
            if space.has_sets() =>
        {
            EngineLimit::Sets
        }
        Engine::Reference => EngineLimit::Statistics,
        Engine::Join if !has_subset || has_goal_set => EngineLimit::OnlySubsets,
        Engine::Join if request.statistics.needs_neighbours() => EngineLimit::Statistics,
        Engine::Patterns if has_subset || !has_goal_set || examines_positions => {
            EngineLimit::OnlyGoalSets
        }
        Engine::Patterns if has_wide_rows() => EngineLimit::RowOverflow,
        _ if request.run_dir.is_some() && !has_checkpoints(request, engine) => {
            EngineLimit::Checkpoints
        }
        _ => return None,
    })
}

/// The cost of one of the engines of this module.
enum CostModel<'a> {
    Join(JoinCostModel<'a>),
    Tables {
        space: &'a Space,
        words: WordCounts,
        /// For each table: its states, its roots (infinite if it is always complete), and the
        /// relative time of a state.
        tables: Vec<(f64, f64, f64)>,
        /// The cost of a union's enumeration, and of its dense tables.
        union_cost: Cost,
    },
}

impl<'a> CostModel<'a> {
    /// Creates the model of `engine` on `space`, with `resources` for each of `shard_count` shards.
    fn new(
        space: &'a Space,
        engine: Engine,
        resources: Resources,
        shard_count: u32,
    ) -> Result<Self, Error> {
        let pairs = CanonicalPairs::new(space);
        let components = space.goal_components();
        let mut union_cost = Cost::default();
        let tables = if engine == Engine::Patterns {
            let mut codecs = ComponentCodecs::new(space, engine)?;
            if components.len() > 1 {
                union_cost = price_union(space, &mut codecs, resources, shard_count)?;
            }
            let describe_table = |(component, _): &(&GoalComponent, _)| {
                let factor = if component.has_coset_states() {
                    COSET_TIME_FACTOR
                } else {
                    1.0
                };
                (to_float(component.state_count()), 1.0, factor)
            };
            codecs.tables.iter().map(describe_table).collect()
        } else {
            StateCodec::new(space, None, engine)?;
            if let Some(subset) = space.subset().filter(|_| engine == Engine::Join) {
                let (thread_count, bytes) = (resources.thread_count, resources.working_bytes());
                return Ok(Self::Join(JoinCostModel::new(
                    space,
                    subset,
                    &pairs,
                    thread_count,
                    bytes,
                )));
            }
            let size =
                space.whole_size().map_or(f64::MAX, to_float) * space.rotation_group().len() as f64;
            match components {
                [] => vec![(size, space.goals().len() as f64, 1.0)],
                _ => vec![(size, f64::INFINITY, 1.0); 2],
            }
        };
        Ok(Self::Tables {
            space,
            words: WordCounts::new(&pairs, |_| true),
            tables,
            union_cost,
        })
    }

    /// Returns the cost of the rows up to `depth`, or of all rows.
    fn estimate_cost(&self, depth: Option<u32>) -> Cost {
        match self {
            Self::Join(model) => {
                model.estimate_total(depth.unwrap_or_else(|| model.estimate_last_depth()))
            }
            Self::Tables {
                space,
                words,
                tables,
                union_cost,
            } => {
                let mut total = *union_cost;
                for &(size, root_count, time_factor) in tables {
                    let count_states = |depth: Option<u32>| {
                        depth.map_or(size, |depth| {
                            size.min(root_count * words.count_within(depth))
                        })
                    };
                    let expanded_count = count_states(depth.map(|depth| depth.saturating_sub(1)));
                    let cost = Cost::from_table(space, count_states(depth), expanded_count);
                    total.serial_seconds += cost.serial_seconds * time_factor;
                    total.bytes += cost.bytes;
                }
                total
            }
        }
    }

    /// Returns the fraction of the work up to `depth` that is done before each row, on
    /// `thread_count` threads.
    fn list_work_fractions(&self, depth: Option<u32>, thread_count: usize) -> Vec<f64> {
        let estimate_seconds = |depth| self.estimate_cost(depth).estimate_seconds(thread_count);
        let total_seconds = estimate_seconds(depth).max(f64::MIN_POSITIVE);
        let fractions = (0..=MAX_PRICED_DEPTH)
            .map(|depth| estimate_seconds(Some(depth)) / total_seconds)
            .take_while(|&fraction| fraction < 1.0);
        std::iter::once(0.0).chain(fractions).collect()
    }
}

/// Returns the cost with `resources` of one of `shard_count` shards of the union in `space`, with
/// its dense tables. Removes those from `codecs`.
fn price_union(
    space: &Space,
    codecs: &mut ComponentCodecs<'_>,
    resources: Resources,
    shard_count: u32,
) -> Result<Cost, Error> {
    let counter = UnionCounter::new(space, &codecs.views)?;
    let part_count = counter.task_count().min(shard_count as usize);
    let mut cost = Cost {
        parallel_seconds: counter.estimate_seconds() / part_count as f64,
        serial_seconds: 0.0,
        bytes: counter.memory_bytes() as f64,
    };
    codecs.tables.retain(|(component, codec)| {
        let free_bytes = resources.working_bytes() as f64 - cost.bytes;
        let index = PatternIndex::new(component, codec);
        let Some(index) = index.filter(|index| index.memory_bytes() as f64 <= free_bytes) else {
            return true;
        };
        cost.parallel_seconds += index.estimate_seconds();
        cost.bytes += index.memory_bytes() as f64;
        false
    });
    Ok(cost)
}
