//! The executor: it binds a plan to its space, starts its threads and builds its tables.

use std::sync::atomic::{AtomicUsize, Ordering};

use cubecensus_puzzle::Space;

use crate::bitset::BitsetSearch;
use crate::cosets::CosetEngine;
use crate::error::{EngineLimit, Error, PlanError};
use crate::frontier::FrontierTable;
use crate::observer::{Observer, Progress};
use crate::plan::{KeyFormat, Plan};
use crate::request::Engine;
use crate::row_collector::RowCollector;
use crate::run_directory::RunDirectory;
use crate::system::memory_budget::MemoryBudget;
use crate::table_plan::{CoordinateExtent, TablePlan};

/// A plan, the space that it was made for, and the memory budget of the run.
#[derive(Clone)]
pub struct Executor<'p, 'a> {
    plan: &'p Plan,
    space: &'a Space,
    memory_budget: MemoryBudget,
}

impl<'p, 'a> Executor<'p, 'a> {
    /// Prepares to run `plan` on `space`.
    ///
    /// # Errors
    ///
    /// `plan` was made for another space.
    pub fn new(plan: &'p Plan, space: &'a Space) -> Result<Self, Error> {
        if plan.space_fingerprint != space.fingerprint() {
            return Err(PlanError::SpaceMismatch.into());
        }
        if space.has_sets() && !matches!(plan.engine, Engine::Bfs | Engine::Join | Engine::Patterns)
        {
            let (engine, limit) = (plan.engine, EngineLimit::Sets);
            return Err(PlanError::Unsupported { engine, limit }.into());
        }
        Ok(Self {
            plan,
            space,
            memory_budget: MemoryBudget::new(plan.working_bytes()),
        })
    }

    /// Returns the plan.
    pub fn plan(&self) -> &'p Plan {
        self.plan
    }

    /// Returns the space.
    pub fn space(&self) -> &'a Space {
        self.space
    }

    /// Returns the budget from which the run's large allocations are reserved.
    pub fn memory_budget(&self) -> &MemoryBudget {
        &self.memory_budget
    }

    /// Runs `work` in a new pool of the plan's threads.
    pub fn run_in_thread_pool<T: Send>(
        &self,
        work: impl FnOnce() -> Result<T, Error> + Send,
    ) -> Result<T, Error> {
        self.plan.resources().run_in_thread_pool(work)?
    }

    /// Creates the frontier table of a plan for `levels` or `cosets`, without levels, on the
    /// current pool. `observer` can cancel.
    pub fn create_frontier_table(
        &self,
        observer: &dyn Observer,
    ) -> Result<FrontierTable<'a>, Error> {
        let coordinate = self.plan.coset_coordinate.clone();
        let table_plan = TablePlan {
            depth: self.plan.depth,
            expected_seconds: self.plan.expected_seconds,
            backend: self.plan.backend,
            extent: match self.plan.request.statistics.needs_neighbours() {
                true => CoordinateExtent::AllEdges,
                false => CoordinateExtent::ShortestPaths,
            },
            coordinate: coordinate.ok_or_else(|| self.create_mismatch_error(Engine::Levels))?,
        };
        table_plan.create_table(self.space, &self.memory_budget, observer)
    }

    /// Creates the coset engine on a frontier table without levels. `observer` can cancel.
    pub fn create_coset_engine(&self, observer: &dyn Observer) -> Result<CosetEngine<'a>, Error> {
        let last_depth = self.plan.depth.unwrap_or(u32::MAX);
        let max_suffix_cost = last_depth.saturating_sub(self.plan.table_depth.unwrap_or(u32::MAX));
        CosetEngine::new(
            self.create_frontier_table(observer)?,
            max_suffix_cost,
            // A slower processor takes longer for the automaton too, so it gets no more work.
            self.plan.expected_seconds / self.plan.processor_factor,
            self.plan.request.classes,
            observer,
        )
    }

    /// Creates the coset engine with every level that the plan stores, ready for the depths beyond
    /// them. `observer` receives each depth, and can cancel.
    pub fn build_coset_engine(&self, observer: &dyn Observer) -> Result<CosetEngine<'a>, Error> {
        let mut engine = self.create_coset_engine(observer)?;
        let last_depth = self.plan.depth.unwrap_or(u32::MAX);
        for depth in 0..=self.plan.table_depth.unwrap_or(0).min(last_depth) {
            let progress = Progress {
                depth,
                fraction: 0.0,
                positions: 0.0,
            };
            self.build_level(&mut engine, depth, observer, &|_| {
                observer.progress(progress)
            })?;
            if engine.table().is_exhausted() {
                return Ok(engine);
            }
        }
        if last_depth >= engine.stored_level_count() {
            self.finish_table(&mut engine, observer)?;
        }
        Ok(engine)
    }

    /// Adds the level at `depth` to the table of `engine`, if the plan stores that level.
    ///
    /// `report_positions` receives the approximate number of positions found so far, and
    /// `observer` can cancel.
    pub fn build_level(
        &self,
        engine: &mut CosetEngine<'_>,
        depth: u32,
        observer: &dyn Observer,
        report_positions: &(dyn Fn(f64) + Sync),
    ) -> Result<(), Error> {
        if self.plan.table_depth.is_some_and(|last| depth > last) {
            return self.finish_table(engine, observer);
        }
        let table = engine.table_mut();
        if depth != table.level_count() {
            return Ok(());
        }
        let symmetry_count = table.symmetry_tables().order();
        let positions_per_entry = symmetry_count as f64 / self.space.rotation_group().len() as f64;
        let entry_count = AtomicUsize::new(0);
        let result = table.expand_level(observer, &|added_count| {
            let total = entry_count.fetch_add(added_count, Ordering::Relaxed) + added_count;
            report_positions(total as f64 * positions_per_entry);
        });
        match result {
            // A level that does not fit is counted by cosets, like the levels after the table.
            Err(error)
                if error.is_out_of_memory() && self.plan.engine == Engine::Cosets && depth > 0 =>
            {
                observer.check_cancelled()
            }
            result => result,
        }
    }

    /// Prepares `engine`, whose table has all its levels, for the depths beyond them. `observer`
    /// can cancel.
    fn finish_table(
        &self,
        engine: &mut CosetEngine<'_>,
        observer: &dyn Observer,
    ) -> Result<(), Error> {
        match self.plan.key_format {
            KeyFormat::Hashed => Ok(()),
            KeyFormat::Ranked => engine.switch_to_ranked_keys(observer),
        }
    }

    /// Opens the search of a plan for `bitset`, from the checkpoint in `directory` if it has one.
    /// The search reports to `observer`.
    pub(crate) fn open_bitset_search<'s>(
        &self,
        directory: Option<&'s RunDirectory>,
        observer: &'s dyn Observer,
    ) -> Result<BitsetSearch<'s>, Error>
    where
        'a: 's,
    {
        let bitset_plan = self.plan.bitset.as_deref();
        let bitset_plan = bitset_plan.ok_or_else(|| self.create_mismatch_error(Engine::Bitset))?;
        let token = self.plan.backend.try_token()?;
        BitsetSearch::open(
            self.space,
            bitset_plan,
            token,
            directory,
            self.memory_budget(),
            observer,
        )
    }

    /// Runs a plan for `bitset` in memory on the current pool, and returns the finished search,
    /// which reports to `observer`.
    pub fn run_bitset_search(&self, observer: &'a dyn Observer) -> Result<BitsetSearch<'a>, Error> {
        let mut search = self.open_bitset_search(None, observer)?;
        search.count_rows(&mut self.create_row_collector(observer))?;
        Ok(search)
    }

    /// Creates the collector that checks the plan's rows and forwards them to `observer`.
    pub(crate) fn create_row_collector<'s>(&self, observer: &'s dyn Observer) -> RowCollector<'s>
    where
        'p: 's,
        'a: 's,
    {
        RowCollector::new(
            self.space,
            self.plan.depth,
            &self.plan.work_fractions,
            observer,
        )
    }

    /// Returns the error for a data structure that only the `expected` engine has.
    fn create_mismatch_error(&self, expected: Engine) -> PlanError {
        PlanError::EngineMismatch {
            planned: self.plan.engine,
            expected,
        }
    }
}
