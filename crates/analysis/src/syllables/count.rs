//! Counting syllables: selects a labeller for the space, and collects its levels.
//!
//! A space that may be small is first searched without symmetry, for as long as its levels are
//! narrow. That finishes long thin spaces. Wider ones use the frontier table if it supports them.

use std::sync::Mutex;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use cubecensus_engine::internal::growth::{GrowthModel, is_exhausted};
use cubecensus_engine::internal::{MemoryBudget, TableRequest, plan_frontier_table};
use cubecensus_engine::{
    Depth, Ending, Engine, Error as EngineError, ExceededLimit, Plan, PlanError, Progress, Request,
};
use cubecensus_puzzle::{Position, Space};
use itertools::Itertools;

use super::bfs_labeller::BfsLabeller;
use super::census::SyllableCensus;
use super::labeller::{BatchVisitor, LabelledBatch, Labeller, LevelTask};
use super::reference::ReferenceSyllables;
use super::table_labeller::TableLabeller;
use crate::error::Error;
use crate::means::Means;
use crate::syllable_error::SyllableError;

/// A space is small if its positions times its stickers are at most this.
const MAX_SMALL_SPACE_STICKERS: f64 = 1e9;
/// A level is narrow if it has at most this many positions, rotated copies included.
const MAX_NARROW_LEVEL_POSITIONS: u128 = 2048;
/// The planned ratio of the frontier table's memory to the labels'.
const TABLE_BYTES_PER_LABEL_BYTE: u64 = 3;
/// The number of positions that are compared with the reference at a time.
const COMPARISON_BATCH_POSITIONS: usize = 1024;

/// Counts the syllables of `space` up to `depth` by the bottleneck rule, using `means`.
///
/// A run that is cancelled, or reaches the memory limit, returns the levels that it finished.
///
/// # Errors
///
/// The request is infeasible.
pub fn count_syllables(space: &Space, depth: Depth, means: Means) -> Result<SyllableCensus, Error> {
    SyllableCount::new(space, means, &MemoryBudget::new(means.memory), None).run(depth)
}

/// Counts the syllables of `space` up to the depth of `reference`, using `means`, and compares the
/// two on every position.
///
/// # Errors
///
/// The request is infeasible, or the bottleneck rule and `reference` differ.
pub fn confirm_syllables(
    space: &Space,
    reference: &ReferenceSyllables,
    means: Means,
) -> Result<SyllableCensus, Error> {
    let graph = reference.graph();
    let compare = |batch: &LabelledBatch<'_>| {
        for indices in &(0..batch.position_count).chunks(COMPARISON_BATCH_POSITIONS) {
            let indices = indices.collect_vec();
            let positions = indices
                .iter()
                .copied()
                .map(batch.get_position)
                .collect_vec();
            for (index, node) in indices.into_iter().zip(graph.find_nodes(space, &positions)) {
                let node = (node.filter(|&node| graph.depth(node) == batch.depth))
                    .ok_or(SyllableError::LevelMismatch { depth: batch.depth })?;
                if reference.first_syllable_length(node) != (batch.get_first_length)(index) {
                    let sequence = space.format_word(&graph.find_normal_word(node));
                    return Err(SyllableError::PositionMismatch { sequence }.into());
                }
            }
        }
        Ok(())
    };
    let visitor = BatchVisitor {
        min_depth: 0,
        visit: &compare,
    };
    let budget = MemoryBudget::new(means.memory.saturating_sub(reference.used_bytes()));
    let census =
        SyllableCount::new(space, means, &budget, Some(visitor)).run(Depth::To(graph.radius()))?;
    match (0..census.level_count())
        .find(|&depth| census.level(depth) != reference.count_level(depth))
    {
        Some(depth) => Err(SyllableError::LevelMismatch { depth }.into()),
        None => Ok(census),
    }
}

/// Returns the smallest position of each symmetry class of the syllables of `space` that have
/// `length`, in ascending order, using `means`.
///
/// # Errors
///
/// The request is infeasible, is cancelled, or reaches the memory limit.
pub fn list_syllable_representatives(
    space: &Space,
    length: u32,
    means: Means,
) -> Result<Vec<Position>, Error> {
    let budget = MemoryBudget::new(means.memory);
    // The list doubles as it grows, and each position has an allocation of its own.
    let position_bytes = 3 * size_of::<Position>() + size_of_val(space.goals()[0].colours());
    let list = Mutex::new((Vec::new(), budget.reserve_nothing()));
    let collect = |batch: &LabelledBatch<'_>| {
        for index in
            (0..batch.position_count).filter(|&index| (batch.get_first_length)(index) == length)
        {
            let syllable = (batch.get_position)(index);
            let images = space
                .symmetries()
                .iter()
                .map(|symmetry| symmetry.map_position(&syllable));
            let smallest_image = images.min();
            let (representatives, reservation) = &mut *list.lock().expect("no thread panicked");
            reservation.grow(position_bytes as u64)?;
            representatives.extend(smallest_image);
        }
        Ok(())
    };
    let visitor = BatchVisitor {
        min_depth: length.max(1),
        visit: &collect,
    };
    let census = SyllableCount::new(space, means, &budget, Some(visitor)).run(Depth::To(length))?;
    if let Ending::Stopped(reason) = census.ending {
        return Err(Error::Engine(reason.into()));
    }
    let (mut representatives, _) = list.into_inner().expect("no thread panicked");
    representatives.sort_unstable();
    representatives.dedup();
    Ok(representatives)
}

/// The parameters of one run of the bottleneck rule.
struct SyllableCount<'a> {
    space: &'a Space,
    means: Means<'a>,
    budget: &'a MemoryBudget,
    /// It may see the narrow first levels twice.
    visitor: Option<BatchVisitor<'a>>,
}

impl<'a> SyllableCount<'a> {
    fn new(
        space: &'a Space,
        means: Means<'a>,
        budget: &'a MemoryBudget,
        visitor: Option<BatchVisitor<'a>>,
    ) -> Self {
        Self {
            space,
            means,
            budget,
            visitor,
        }
    }

    /// Labels every position up to `depth`.
    fn run(&self, depth: Depth) -> Result<SyllableCensus, Error> {
        let space = self.space;
        let sticker_count = space.shape().sticker_count() as f64;
        let position_count = space.size_with_rotations() / space.rotation_group().len() as f64;
        let is_small = position_count * sticker_count <= MAX_SMALL_SPACE_STICKERS;
        let depth = match depth {
            Depth::Auto if is_small => Depth::All,
            depth => depth,
        };
        let new_bfs_labeller = || BfsLabeller::new(space, self.budget, self.means);
        if is_small || space.size().is_none() {
            let census = self.label_levels(
                new_bfs_labeller(),
                depth.number(),
                MAX_NARROW_LEVEL_POSITIONS,
            )?;
            if let Some(census) = census {
                return Ok(census);
            }
        }
        let request = TableRequest {
            depth,
            lookahead_depth: 0,
            memory_bytes: self.budget.limit_bytes() / (TABLE_BYTES_PER_LABEL_BYTE + 1)
                * TABLE_BYTES_PER_LABEL_BYTE,
            backend: self.means.backend,
        };
        let census = match plan_frontier_table(space, &request) {
            Ok(plan) => {
                let table = plan.create_table(space, self.budget, self.means.observer)?;
                self.label_levels(
                    TableLabeller::new(table, self.budget, self.means),
                    plan.depth,
                    u128::MAX,
                )
            }
            Err(EngineError::Plan(_)) if is_small => {
                self.label_levels(new_bfs_labeller(), depth.number(), u128::MAX)
            }
            Err(EngineError::Plan(PlanError::Unsupported { .. })) => {
                let request = Request {
                    depth,
                    engine: Some(Engine::Bfs),
                    ..self.means.to_request()
                };
                self.label_levels(
                    new_bfs_labeller(),
                    Plan::new(space, &request)?.depth,
                    u128::MAX,
                )
            }
            Err(error) => Err(include_label_memory(error, request.memory_bytes).into()),
        };
        Ok(census?.expect("levels have no size limit"))
    }

    /// Collects the levels of `labeller` up to `max_depth`, or all of them. Returns `None` if an
    /// earlier level has more than `max_level_positions` positions, rotated copies included.
    fn label_levels(
        &self,
        mut labeller: impl Labeller,
        max_depth: Option<u32>,
        max_level_positions: u128,
    ) -> Result<Option<SyllableCensus>, Error> {
        let rotation_count = self.space.rotation_group().len() as u64;
        let size = self.space.size().and_then(|size| u128::try_from(size).ok());
        let mut census = SyllableCensus::new();
        let mut reservation = self.budget.reserve_nothing();
        let mut total_count = 0;
        let mut expected_count = f64::INFINITY;
        let finished_count = AtomicU64::new(0);
        census.ending = loop {
            let depth = census.level_count();
            let counts = census.position_counts();
            if size == Some(total_count)
                || is_exhausted(self.space.max_move_cost(), depth, |depth| {
                    counts[depth as usize] == 0
                })
            {
                census.trim_empty_levels();
                break Ending::Complete;
            }
            if max_depth.is_some_and(|max_depth| depth > max_depth) {
                break Ending::DepthReached;
            }
            let last_count = counts
                .last()
                .map_or(0, |count| count * u128::from(rotation_count));
            if last_count > max_level_positions {
                return Ok(None);
            }
            // Extrapolating takes longer than a narrow level does.
            if last_count > MAX_NARROW_LEVEL_POSITIONS || depth.is_power_of_two() {
                expected_count = self.estimate_total_count(counts, max_depth);
            }
            let report_positions = |added_count: f64| {
                let count =
                    finished_count.fetch_add(added_count as u64, Relaxed) as f64 + added_count;
                let positions = count / rotation_count as f64;
                self.means.observer.progress(Progress {
                    depth,
                    fraction: (positions / expected_count).min(1.0),
                    positions,
                });
            };
            let level = labeller.label_next_level(LevelTask {
                is_last: max_depth == Some(depth),
                visitor: self.visitor.filter(|visitor| depth >= visitor.min_depth),
                report_positions: &report_positions,
            });
            let level = level.and_then(|terms| {
                reservation.grow(SyllableCensus::bytes_per_level(terms.len()))?;
                Ok(terms)
            });
            match level {
                Ok(mut terms) => {
                    for term in &mut terms {
                        term.position_count /= rotation_count;
                    }
                    total_count += census.push_level(&terms);
                }
                Err(Error::Engine(EngineError::Aborted(reason))) => break Ending::Stopped(reason),
                Err(error) => return Err(error),
            }
        };
        Ok(Some(census))
    }

    /// Estimates the number of positions up to `max_depth`, or in all, from the first `counts`.
    fn estimate_total_count(&self, counts: &[u128], max_depth: Option<u32>) -> f64 {
        let size = self.space.size_with_rotations() / self.space.rotation_group().len() as f64;
        let Some(max_depth) = max_depth else {
            return size;
        };
        let level_sizes = counts.iter().map(|&count| count as f64).collect_vec();
        let model = GrowthModel::extrapolate(&level_sizes, self.space.max_move_cost(), size);
        model.ball_size(max_depth).max(1.0)
    }
}

/// Adds the labels' memory to both figures of `error`, if it rejects a table of `table_limit_bytes`.
fn include_label_memory(mut error: EngineError, table_limit_bytes: u64) -> EngineError {
    if let EngineError::Plan(PlanError::Infeasible(infeasibility)) = &mut error
        && let ExceededLimit::Memory {
            required_bytes,
            limit_bytes,
        } = &mut infeasibility.limit
    {
        let overhead_bytes = limit_bytes.saturating_sub(table_limit_bytes) as f64;
        *required_bytes += (*required_bytes - overhead_bytes) / TABLE_BYTES_PER_LABEL_BYTE as f64;
        *limit_bytes += table_limit_bytes / TABLE_BYTES_PER_LABEL_BYTE;
    }
    error
}
