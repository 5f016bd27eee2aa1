//! Runs the coset engine with explicit parameters, without the planner.

use std::sync::Mutex;

use cubecensus_puzzle::Space;
use cubecensus_simd::Backend;

use crate::cosets::burnside::BurnsideSums;
use crate::cosets::engine::CosetEngine;
use crate::cosets::task::{CosetTask, PassCounts, RangeResult};
use crate::cosets::worker_limits::CosetTuning;
use crate::observer::NullObserver;
use crate::plan::KeyFormat;
use crate::planner::coordinates::{list_partial_coordinates, list_symmetric_coordinates};
use crate::projection::Projection;
use crate::reference::ReferenceSearch;
use crate::row::Row;
use crate::system::memory_budget::MemoryBudget;
use crate::table_plan::{CoordinateExtent, TablePlan};
use crate::test_support::run_on_threads;

/// A random count ends at the depth at which it passes this many positions.
const MAX_RANDOM_POSITIONS: u128 = 4000;
const MAX_RANDOM_DEPTH: u32 = 16;

/// The parameters of a count. Only `depth` and `counts_classes` may change its rows.
#[derive(Clone, Debug)]
pub struct CountParameters {
    pub depth: u32,
    pub counts_classes: bool,
    pub coordinate: Projection,
    pub table_depth: u32,
    pub key_format: KeyFormat,
    pub backend: Backend,
    pub thread_count: usize,
    pub memory_limit_bytes: u64,
    pub expected_seconds: f64,
    pub tuning: CosetTuning,
}

impl CountParameters {
    /// Returns parameters for counting `space` with classes to `depth`, from a table to
    /// `table_depth`, with the coarsest coset coordinate.
    pub fn new(space: &Space, depth: u32, table_depth: u32) -> Self {
        Self {
            depth,
            counts_classes: true,
            coordinate: list_symmetric_coordinates(space).swap_remove(0),
            table_depth,
            key_format: KeyFormat::Hashed,
            backend: Backend::best(),
            thread_count: 2,
            memory_limit_bytes: 1 << 30,
            expected_seconds: 0.0,
            tuning: CosetTuning::default(),
        }
    }

    /// Creates the engine for `space`, with all its levels, on the current pool.
    pub fn create_engine<'a>(&self, space: &'a Space) -> CosetEngine<'a> {
        let plan = TablePlan {
            extent: CoordinateExtent::ShortestPaths,
            depth: Some(self.depth),
            expected_seconds: self.expected_seconds,
            backend: self.backend,
            coordinate: self.coordinate.clone(),
        };
        let budget = MemoryBudget::new(self.memory_limit_bytes);
        let table = plan.create_table(space, &budget, &NullObserver).unwrap();
        let max_suffix_length = self.depth - self.table_depth;
        let mut engine = CosetEngine::new(
            table,
            max_suffix_length,
            self.expected_seconds,
            self.counts_classes,
            &NullObserver,
        )
        .unwrap();
        engine.tuning = self.tuning;
        while engine.table().level_count() <= self.table_depth {
            engine
                .table_mut()
                .expand_level(&NullObserver, &|_| {})
                .unwrap();
        }
        if self.key_format == KeyFormat::Ranked {
            engine.switch_to_ranked_keys(&NullObserver).unwrap();
        }
        engine
    }

    /// Returns the rows of `space`, and adds the passes that they took to `pass_counts`.
    pub fn count_rows(&self, space: &Space, pass_counts: &mut PassCounts) -> Vec<Row> {
        run_on_threads(self.thread_count, || {
            let engine = self.create_engine(space);
            let count_row = |depth| {
                let results = count_depth(&engine, depth);
                for result in &results {
                    pass_counts.partitioned += result.pass_counts.partitioned;
                    pass_counts.parallel += result.pass_counts.parallel;
                    pass_counts.partial += result.pass_counts.partial;
                    pass_counts.ranked += result.pass_counts.ranked;
                    pass_counts.compacted += result.pass_counts.compacted;
                }
                add_sums(&results)
                    .to_row(space, depth, self.counts_classes)
                    .unwrap()
            };
            (0..=self.depth).map(count_row).collect()
        })
    }
}

/// Returns the results for all classes of `engine` at `depth`, in the order of their reports.
pub fn count_depth(engine: &CosetEngine<'_>, depth: u32) -> Vec<RangeResult> {
    let results = Mutex::new(Vec::new());
    let classes = engine.table().classes_at_depth(depth);
    let report = |result| results.lock().unwrap().push(result);
    engine
        .count_classes(
            depth,
            classes,
            CosetTask::Count(None),
            &NullObserver,
            &report,
        )
        .unwrap();
    results.into_inner().unwrap()
}

pub fn add_sums(results: &[RangeResult]) -> BurnsideSums {
    results.iter().map(|result| result.sums).sum()
}

/// Returns coset coordinates of `space`: those that allow class counts if `counts_classes` is true,
/// and otherwise the others.
pub fn list_coordinates(space: &Space, counts_classes: bool) -> Vec<Projection> {
    if counts_classes {
        list_symmetric_coordinates(space)
    } else {
        list_partial_coordinates(space)
    }
}

/// Returns the reference search's rows of `space` to `depth`, with classes if `counts_classes`.
pub fn count_reference_rows(space: &Space, depth: u32, counts_classes: bool) -> Vec<Row> {
    let mut search = ReferenceSearch::new(space, u64::MAX);
    (0..=depth)
        .map(|depth| {
            search
                .count_row(depth, counts_classes, &NullObserver)
                .unwrap()
        })
        .collect()
}

/// Returns a depth up to which the reference search of `space` is quick, and the last level not empty.
pub fn select_depth(space: &Space) -> u32 {
    let mut search = ReferenceSearch::new(space, u64::MAX);
    let mut position_count = 0;
    let mut last_depth = 0;
    for depth in 0..=MAX_RANDOM_DEPTH {
        let row = search.count_row(depth, false, &NullObserver).unwrap();
        position_count += row.positions * space.rotation_group().len() as u128;
        if row.positions > 0 {
            last_depth = depth;
        }
        if position_count > MAX_RANDOM_POSITIONS {
            break;
        }
    }
    last_depth
}
