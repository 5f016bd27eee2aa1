//! `count`, `info` and `estimate`. Each result becomes a dictionary.

use std::collections::BTreeMap;

use cubecensus::checks::CensusChecker;
use cubecensus::engine::{ErrorKind, Sampler};
use cubecensus::published::Verdict;
use cubecensus::{Census, Observer, Plan, Request, Row, Space};
use pyo3::IntoPyObject;

use crate::errors::{Result, describe_ending};
use crate::loaded_space::LoadedSpace;

#[derive(IntoPyObject)]
pub struct PlanSummary {
    engine: String,
    simd: String,
    threads: usize,
    depth: Option<u32>,
    estimated_seconds: f64,
    estimated_memory_bytes: u64,
}

#[derive(IntoPyObject)]
pub struct CountResult {
    positions: Vec<u128>,
    classes_sym: Option<Vec<u128>>,
    classes_sym_inv: Option<Vec<u128>>,
    /// For each depth, the counts by their CSV keys.
    statistics: Vec<Vec<(String, u128)>>,
    symmetry_types: Vec<BTreeMap<String, u128>>,
    branching_factors: Option<Vec<Option<f64>>>,
    is_complete: bool,
    stop_reason: Option<String>,
    mean: Option<f64>,
    published_table: Option<String>,
    plan: PlanSummary,
    seconds: f64,
}

#[derive(IntoPyObject)]
pub struct InfoResult {
    moves: Vec<String>,
    /// Little-endian, because Python limits the length of a decimal integer.
    size_bytes: Option<Vec<u8>>,
    orbits: Vec<(String, usize, usize)>,
    symmetry_count: usize,
    has_inversion: bool,
    notes: Vec<String>,
    plan: Option<PlanSummary>,
    rejection: Option<String>,
}

#[derive(IntoPyObject)]
pub struct EstimateResult {
    positions: f64,
    low: f64,
    high: f64,
    sampled_coset_count: usize,
    total_coset_count: usize,
    core_hours: f64,
}

impl From<&Plan> for PlanSummary {
    fn from(plan: &Plan) -> Self {
        Self {
            engine: plan.engine.to_string(),
            simd: plan.backend.to_string(),
            threads: plan.threads,
            depth: plan.depth,
            estimated_seconds: plan.expected_seconds,
            estimated_memory_bytes: plan.expected_memory,
        }
    }
}

/// Counts and checks `space` for `request`, and reports to `observer`.
pub fn count_space(
    space: &Space,
    request: &Request,
    observer: &dyn Observer,
) -> Result<CountResult> {
    let plan = Plan::new(space, request)?;
    let checker = CensusChecker::new(space, plan.depth)?;
    let table = checker.table();
    let census = plan.run(space, observer)?;
    checker.check_census(&census)?;
    let Census {
        rows, statistics, ..
    } = &census;
    let collect_column = |get_value: fn(&Row) -> Option<u128>| {
        request
            .classes
            .then(|| rows.iter().map(get_value).collect())?
    };
    let table = table.filter(|table| {
        rows.iter()
            .any(|row| table.judge(space, row) == Verdict::Agrees)
    });
    let (is_complete, stop_reason) = describe_ending(&census.ending);
    let branching_factors = statistics.iter().map(|row| row.branching_factor);
    Ok(CountResult {
        positions: rows.iter().map(|row| row.positions).collect(),
        classes_sym: collect_column(|row| row.classes_sym),
        classes_sym_inv: collect_column(|row| row.classes_sym_inv),
        statistics: statistics
            .iter()
            .map(|row| row.list_counts(request.classes))
            .collect(),
        symmetry_types: statistics
            .iter()
            .map(|row| row.symmetry_types.clone())
            .collect(),
        branching_factors: request
            .statistics
            .branching
            .then(|| branching_factors.collect()),
        is_complete,
        stop_reason,
        mean: census.mean(),
        published_table: table.map(|table| table.name.clone()),
        plan: (&census.plan).into(),
        seconds: census.elapsed.as_secs_f64(),
    })
}

/// Describes `loaded`, with the plan for `request` or the reason that it has none.
pub fn describe_space(loaded: &LoadedSpace, request: &Request) -> Result<InfoResult> {
    let space = &loaded.space;
    let plan = match Plan::new(space, request) {
        Err(error) if error.kind() != ErrorKind::InvalidRequest => return Err(error.into()),
        result => result,
    };
    let orbits = space.shape().orbits().iter();
    Ok(InfoResult {
        moves: space
            .generators()
            .iter()
            .map(|generator| generator.name.clone())
            .collect(),
        size_bytes: space.size().map(|size| size.to_bytes_le()),
        orbits: orbits
            .map(|orbit| (orbit.name.clone(), orbit.pieces, orbit.orientations))
            .collect(),
        symmetry_count: space.symmetries().len() / space.rotation_group().len(),
        has_inversion: space.has_inversion(),
        notes: loaded.puzzle.notes().to_vec(),
        plan: plan.as_ref().ok().map(PlanSummary::from),
        rejection: plan.err().map(|error| error.to_string()),
    })
}

/// Estimates the row of `space` at the depth of `request` from `sample_count` cosets, drawn with `seed`.
pub fn estimate_row(
    space: &Space,
    request: &Request,
    sample_count: Option<usize>,
    seed: u64,
    observer: &dyn Observer,
) -> Result<EstimateResult> {
    let estimate =
        Sampler::new(space, request, sample_count, observer)?.estimate(seed, observer)?;
    Ok(EstimateResult {
        positions: estimate.positions.round(),
        low: estimate.low.floor(),
        high: estimate.high.ceil(),
        sampled_coset_count: estimate.sampled_coset_count,
        total_coset_count: estimate.total_coset_count,
        core_hours: estimate.core_seconds / 3600.0,
    })
}
