//! The sampler: it builds the table of a count, and counts and times randomly drawn cosets.
//!
//! A space that the coset engine does not suit is counted exactly instead.

use std::sync::Mutex;
use std::time::Instant;

use cubecensus_puzzle::Space;
use rustc_hash::FxHashMap;

use super::strata::{IntervalEstimate, Sample, Strata};
use crate::cosets::{CosetEngine, CosetSizeEstimator, CosetTask};
use crate::count::run_count;
use crate::error::{Error, PlanError};
use crate::executor::Executor;
use crate::kernels::HashRange;
use crate::observer::{Observer, Progress};
use crate::plan::Plan;
use crate::planner::{SamplePlan, plan_samples};
use crate::request::{Depth, Request};
use crate::row::Ending;
use crate::symmetry::sym_coordinate::ClassIndex;

/// Smaller depths are sampled only for their part of the time, with this many times fewer cosets.
const SMALLER_DEPTH_DIVISOR: usize = 4;

/// The estimate of a row and of its cost.
#[derive(Clone, Debug)]
pub struct Estimate {
    /// The estimated number of positions at the depth.
    pub positions: f64,
    /// The lower bound of a 95% confidence interval.
    pub low: f64,
    /// The upper bound of that interval.
    pub high: f64,
    /// The number of cosets that were counted. An exact count has one, the whole space.
    pub sampled_coset_count: usize,
    /// The number of those that far exceeded the memory, and were counted for only one pass.
    pub partial_coset_count: usize,
    /// The number of cosets that the whole count visits at the depth.
    pub total_coset_count: usize,
    /// The measured time of one thread for each key at the depth, if there were any keys.
    pub nanoseconds_per_key: Option<f64>,
    /// The measured time of building the table, summed over the threads.
    pub table_core_seconds: f64,
    /// The estimated time of the whole count with its table, summed over the threads.
    pub core_seconds: f64,
}

/// The source of estimates of one row.
///
/// A seed gives the same positions on every machine, because the cosets are chosen as for a shard,
/// unless some are [counted in part](Estimate::partial_coset_count).
pub struct Sampler<'a> {
    /// The plan of the count itself.
    count_plan: Plan,
    source: Source<'a>,
}

enum Source<'a> {
    Cosets(Box<CosetSampler<'a>>),
    ExactCount(Estimate),
}

impl<'a> Sampler<'a> {
    /// Prepares samples of `sample_count` cosets for `request` on `space`, and reports to
    /// `observer`. By default a sample takes about ten seconds.
    ///
    /// # Errors
    ///
    /// The request has no numeric depth, `sample_count` is less than 2, or the sample is
    /// infeasible.
    pub fn new(
        space: &'a Space,
        request: &Request,
        sample_count: Option<usize>,
        observer: &dyn Observer,
    ) -> Result<Self, Error> {
        let Depth::To(depth) = request.depth else {
            return Err(PlanError::EstimateWithoutDepth.into());
        };
        if let Some(sample_count @ ..2) = sample_count {
            return Err(PlanError::TooFewSamples { sample_count }.into());
        }
        let (count_plan, sample_plan) = plan_samples(space, request, depth, sample_count)?;
        let source = match sample_plan {
            Some(plan) => {
                Source::Cosets(Box::new(CosetSampler::new(space, plan, depth, observer)?))
            }
            None => Source::ExactCount(count_exactly(space, &count_plan, depth, observer)?),
        };
        Ok(Self { count_plan, source })
    }

    /// Returns the plan that a count with the same request would follow.
    pub fn plan(&self) -> &Plan {
        &self.count_plan
    }

    /// Counts the sample that `seed` draws, and reports to `observer`.
    ///
    /// # Errors
    ///
    /// `observer` cancels, or the memory limit is reached.
    pub fn estimate(&self, seed: u64, observer: &dyn Observer) -> Result<Estimate, Error> {
        match &self.source {
            Source::ExactCount(estimate) => Ok(estimate.clone()),
            Source::Cosets(sampler) => {
                let resources = self.count_plan.resources();
                let mut estimate =
                    resources.run_in_thread_pool(|| sampler.estimate_row(seed, observer))??;
                // The count may use another engine or coordinate, which the cost model compares.
                estimate.core_seconds *=
                    self.count_plan.expected_seconds / sampler.expected_seconds;
                Ok(estimate)
            }
        }
    }
}

/// Runs `plan` on `space`, reporting to `observer`, and returns the row at `depth` as an estimate.
fn count_exactly(
    space: &Space,
    plan: &Plan,
    depth: u32,
    observer: &dyn Observer,
) -> Result<Estimate, Error> {
    let census = run_count(plan, space, observer)?;
    if let Ending::Stopped(reason) = census.ending {
        return Err(reason.into());
    }
    let positions = census
        .rows
        .get(depth as usize)
        .map_or(0.0, |row| row.positions as f64);
    Ok(Estimate {
        positions,
        low: positions,
        high: positions,
        sampled_coset_count: 1,
        partial_coset_count: 0,
        total_coset_count: 1,
        nanoseconds_per_key: None,
        table_core_seconds: 0.0,
        core_seconds: census.elapsed.as_secs_f64() * plan.threads as f64,
    })
}

/// A frontier table, and the strata of the cosets beyond it.
struct CosetSampler<'a> {
    engine: CosetEngine<'a>,
    table_core_seconds: f64,
    /// The cost model's time for the whole count by these cosets.
    expected_seconds: f64,
    /// The depths that the table does not hold, and in any case the last.
    depths: Vec<StratifiedDepth>,
}

struct StratifiedDepth {
    depth: u32,
    strata: Strata,
}

/// The result of counting one coset.
#[derive(Clone, Copy, Default)]
struct Measurement {
    counted_fraction: f64,
    position_count: f64,
    key_count: f64,
    /// The time without page faults, which the whole count incurs only once.
    core_seconds: f64,
    page_fault_seconds: f64,
}

/// A sample, and the measurement of each of its cosets.
struct MeasuredSample {
    sample: Sample,
    measurements: FxHashMap<ClassIndex, Measurement>,
}

impl MeasuredSample {
    /// Estimates the sum of `get_value` over all cosets, scaling up those counted in part.
    fn estimate_total(&self, get_value: fn(&Measurement) -> f64) -> IntervalEstimate {
        self.sample.estimate_total(|class| {
            let measurement = &self.measurements[&class];
            get_value(measurement) / measurement.counted_fraction
        })
    }
}

impl<'a> CosetSampler<'a> {
    /// Builds the table of `sample_plan` for `space`, and stratifies the depths up to `last_depth`.
    /// It reports to `observer`.
    fn new(
        space: &'a Space,
        sample_plan: SamplePlan,
        last_depth: u32,
        observer: &dyn Observer,
    ) -> Result<Self, Error> {
        let SamplePlan { plan, sample_count } = sample_plan;
        let executor = Executor::new(&plan, space)?;
        executor.run_in_thread_pool(|| {
            let start = Instant::now();
            let engine = executor.build_coset_engine(observer)?;
            let is_exhausted = engine.table().is_exhausted();
            let table_core_seconds = start.elapsed().as_secs_f64() * plan.threads as f64;
            let depths = if is_exhausted {
                let strata = Strata::new(Vec::new(), sample_count);
                vec![StratifiedDepth {
                    depth: last_depth,
                    strata,
                }]
            } else {
                stratify_depths(&engine, last_depth, sample_count)?
            };
            Ok(Self {
                engine,
                table_core_seconds,
                expected_seconds: plan.expected_seconds,
                depths,
            })
        })
    }

    /// Counts the sample that `seed` draws on the current pool, and reports to `observer`.
    fn estimate_row(&self, seed: u64, observer: &dyn Observer) -> Result<Estimate, Error> {
        let (last, smaller_depths) = self.depths.split_last().expect("there is a last depth");
        let mut rng = fastrand::Rng::with_seed(seed);
        let report = |fraction| report_progress(observer, last.depth, fraction);
        let row = self.measure_sample(last, &mut rng, observer, &report)?;
        let positions = row.estimate_total(|coset| coset.position_count);
        let key_count = row.estimate_total(|coset| coset.key_count).value;
        let row_seconds = row.estimate_total(|coset| coset.core_seconds).value;
        let measurements = row.measurements.values();
        let page_fault_seconds: f64 = measurements
            .clone()
            .map(|coset| coset.page_fault_seconds)
            .sum();
        let mut core_seconds = self.table_core_seconds + page_fault_seconds + row_seconds;
        for depth in smaller_depths {
            let sample = self.measure_sample(depth, &mut rng, observer, &|_| {})?;
            core_seconds += sample.estimate_total(|coset| coset.core_seconds).value;
        }
        Ok(Estimate {
            positions: positions.value,
            low: (positions.value - positions.margin).max(0.0),
            high: positions.value + positions.margin,
            sampled_coset_count: measurements.len(),
            partial_coset_count: measurements
                .filter(|coset| coset.counted_fraction < 1.0)
                .count(),
            total_coset_count: last.strata.unit_count(),
            nanoseconds_per_key: (key_count > 0.0).then(|| row_seconds / key_count * 1e9),
            table_core_seconds: self.table_core_seconds,
            core_seconds,
        })
    }

    /// Draws a sample of `depth` with `rng`, and counts and times each of its cosets.
    ///
    /// `report_fraction` receives the fraction of the cosets that are done; `observer` can cancel.
    fn measure_sample(
        &self,
        depth: &StratifiedDepth,
        rng: &mut fastrand::Rng,
        observer: &dyn Observer,
        report_fraction: &(dyn Fn(f64) + Sync),
    ) -> Result<MeasuredSample, Error> {
        let sample = depth.strata.draw_sample(rng);
        let classes = sample.list_classes();
        let rotation_count = self.engine.table().space().rotation_group().len() as f64;
        let measurements = Mutex::new(FxHashMap::<_, Measurement>::default());
        report_fraction(0.0);
        let ranges = classes.iter().map(|&class| class..class + 1);
        let task = CosetTask::Sample {
            total_coset_count: depth.strata.unit_count(),
        };
        self.engine
            .count_classes(depth.depth, ranges, task, observer, &|result| {
                let mut measurements = measurements.lock().expect("no thread panicked");
                let measurement = measurements.entry(result.classes.start).or_default();
                measurement.position_count += result.sums.position_count as f64 / rotation_count;
                measurement.key_count += result.key_count as f64;
                measurement.core_seconds += result.core_seconds - result.page_fault_seconds;
                measurement.page_fault_seconds += result.page_fault_seconds;
                measurement.counted_fraction =
                    1.0 - result.remaining_hashes.map_or(0.0, HashRange::fraction);
                report_fraction(measurements.len() as f64 / classes.len() as f64);
            })?;
        Ok(MeasuredSample {
            sample,
            measurements: measurements.into_inner().expect("no thread panicked"),
        })
    }
}

/// Stratifies the cosets of `engine` at each depth after its table up to `last_depth`, which gets
/// `sample_count` draws.
fn stratify_depths(
    engine: &CosetEngine<'_>,
    last_depth: u32,
    sample_count: usize,
) -> Result<Vec<StratifiedDepth>, Error> {
    let mut estimator = CosetSizeEstimator::default();
    let stratify = |depth| {
        let weigh_class = |(class, key_count)| {
            let positions_per_key =
                engine.weight(class) as f64 * engine.reduction_group(class).len() as f64;
            (class, key_count * positions_per_key)
        };
        let units = estimator
            .estimate_sizes(engine, depth)?
            .into_iter()
            .map(weigh_class);
        let draw_count = if depth == last_depth {
            sample_count
        } else {
            (sample_count / SMALLER_DEPTH_DIVISOR).max(2)
        };
        Ok(StratifiedDepth {
            depth,
            strata: Strata::new(units.collect(), draw_count),
        })
    };
    (engine.stored_level_count().min(last_depth)..=last_depth)
        .map(stratify)
        .collect()
}

/// Reports to `observer` that `fraction` of the work at `depth` is done.
fn report_progress(observer: &dyn Observer, depth: u32, fraction: f64) {
    observer.progress(Progress {
        depth,
        fraction,
        positions: 0.0,
    });
}
