//! Counts and times single cosets from one table, on any number of threads.

use std::sync::Mutex;
use std::time::Instant;

use cubecensus_puzzle::Space;

use crate::cosets::{CosetEngine, CosetTask};
use crate::error::Error;
use crate::executor::Executor;
use crate::observer::Observer;
use crate::plan::Plan;
use crate::planner::plan_without_time_limit;
use crate::request::{Engine, Request};
use crate::symmetry::sym_coordinate::ClassIndex;
use crate::system::resources::Resources;

/// The counts of some cosets, and their time.
#[derive(Debug)]
pub struct CosetTiming {
    /// For each coset, its own positions, with every rotated copy.
    pub position_counts: Vec<u128>,
    /// The wall time, without the page faults that a whole count incurs only once.
    pub seconds: f64,
}

/// The table of a count by cosets.
pub struct CosetTimer<'a> {
    plan: Plan,
    engine: CosetEngine<'a>,
}

impl<'a> CosetTimer<'a> {
    /// Builds the table with which `request` would count `space` by cosets. `observer` can cancel.
    ///
    /// # Errors
    ///
    /// The table does not fit the memory of `request`, or `observer` cancels.
    pub fn new(
        space: &'a Space,
        request: &Request,
        observer: &dyn Observer,
    ) -> Result<Self, Error> {
        let request = Request {
            engine: Some(Engine::Cosets),
            ..request.clone()
        };
        let plan = plan_without_time_limit(space, &request)?;
        let executor = Executor::new(&plan, space)?;
        let engine = executor.run_in_thread_pool(|| executor.build_coset_engine(observer))?;
        Ok(Self { plan, engine })
    }

    /// Returns the plan of the table.
    pub fn plan(&self) -> &Plan {
        &self.plan
    }

    /// Returns `count` classes, or all if there are fewer, drawn uniformly from those that a count
    /// visits at `depth`. A smaller `count` gives a prefix.
    pub fn draw_classes(&self, depth: u32, count: usize) -> Vec<ClassIndex> {
        let classes = self.engine.table().classes_at_depth(depth).flatten();
        let mut classes: Vec<_> = classes
            .filter(|&class| self.engine.weight(class) > 0)
            .collect();
        fastrand::Rng::with_seed(0).shuffle(&mut classes);
        classes.truncate(count);
        classes
    }

    /// Counts `classes`, which this timer has returned, at `depth` on `thread_count` threads.
    /// `depth` may not exceed that of the plan.
    ///
    /// # Errors
    ///
    /// `observer` cancels, or the memory limit is reached.
    pub fn time_cosets(
        &self,
        depth: u32,
        classes: &[ClassIndex],
        thread_count: usize,
        observer: &dyn Observer,
    ) -> Result<CosetTiming, Error> {
        let timing = Mutex::new(CosetTiming {
            position_counts: vec![0; classes.len()],
            seconds: 0.0,
        });
        let resources = Resources {
            thread_count,
            ..self.plan.resources()
        };
        let seconds = resources.run_in_thread_pool(|| {
            let start_time = Instant::now();
            let ranges = classes.iter().map(|&class| class..class + 1);
            let result = self.engine.count_classes(
                depth,
                ranges,
                CosetTask::Count(None),
                observer,
                &|result| {
                    let class = result.classes.start;
                    let index = classes.iter().position(|&other| other == class);
                    let mut timing = timing.lock().expect("no thread panicked");
                    timing.position_counts[index.expect("only these classes are counted")] +=
                        result.sums.position_count / u128::from(self.engine.weight(class));
                    timing.seconds -= result.page_fault_seconds / thread_count as f64;
                },
            );
            result.map(|()| start_time.elapsed().as_secs_f64())
        })??;
        let mut timing = timing.into_inner().expect("no thread panicked");
        timing.seconds += seconds;
        Ok(timing)
    }
}
