//! The `patterns` engine: the distance from a goal set is the minimum over its components' tables.

use cubecensus_puzzle::Space;
use num_bigint::BigUint;
use rayon::prelude::*;

use super::component_codecs::ComponentCodecs;
use super::component_table::ComponentTable;
use super::union::{UnionCounter, UnionTable};
use crate::checkpoint::BlockSums;
use crate::error::{CheckError, Error};
use crate::observer::Observer;
use crate::request::Engine;
use crate::row::Row;
use crate::row_collector::RowCollector;
use crate::run_directory::RunDirectory;
use crate::system::memory_budget::MemoryBudget;

/// Gives `collector` the rows of `space`, which has goal components, within `budget` and with
/// checkpoints in `directory`. `observer` can cancel.
pub fn count_by_patterns(
    space: &Space,
    budget: &MemoryBudget,
    directory: Option<&RunDirectory>,
    collector: &mut RowCollector<'_>,
    observer: &dyn Observer,
) -> Result<(), Error> {
    if space.goal_components().len() == 1 {
        return count_one_component(space, budget, collector, observer);
    }
    let count = UnionCount::new(space)?;
    let tables = count.build_tables(collector.last_depth(), budget, observer)?;
    let tasks = count.counter.list_tasks(None);
    let depths = (count.counter).sum_tasks(&tasks, &tables, directory, observer)?;
    while let Some(depth) = collector.next_depth() {
        let sums = depths.get(depth as usize).map(BlockSums::compute_total);
        collector.record_row(count.to_row(depth, sums.unwrap_or_default().position_count)?)?;
    }
    Ok(())
}

/// Implements [`count_by_patterns`] for one component, whose levels are the rows.
fn count_one_component(
    space: &Space,
    budget: &MemoryBudget,
    collector: &mut RowCollector<'_>,
    observer: &dyn Observer,
) -> Result<(), Error> {
    let codecs = ComponentCodecs::new(space, Engine::Patterns)?;
    let table = &mut ComponentTable::create_all(&codecs, budget, observer)?[0];
    while let Some(depth) = collector.next_depth() {
        collector.progress.report_positions(0.0);
        table.expand_to(depth, observer)?;
        let is_stored = depth < table.table.level_count();
        let count = is_stored.then(|| table.table.level(depth).len() as u128);
        let total = table.component.state_count();
        collector.record_row(scale_row(space, depth, count.unwrap_or(0), total)?)?;
    }
    Ok(())
}

/// The count of a goal set with several components.
///
/// Its sums are *weights*, which are proportional to numbers of positions.
pub struct UnionCount<'a> {
    space: &'a Space,
    codecs: ComponentCodecs<'a>,
    pub counter: UnionCounter,
}

impl<'a> UnionCount<'a> {
    /// Prepares to count `space`.
    pub fn new(space: &'a Space) -> Result<Self, Error> {
        let codecs = ComponentCodecs::new(space, Engine::Patterns)?;
        Ok(Self {
            counter: UnionCounter::new(space, &codecs.views)?,
            space,
            codecs,
        })
    }

    /// Builds the components' tables up to `last_depth` or to their ends, on the current pool and
    /// within `budget`. `observer` can cancel.
    pub fn build_tables(
        &self,
        last_depth: Option<u32>,
        budget: &MemoryBudget,
        observer: &dyn Observer,
    ) -> Result<Vec<UnionTable<'_>>, Error> {
        let last_depth = last_depth.unwrap_or(u32::MAX);
        (ComponentTable::create_all(&self.codecs, budget, observer)?.into_par_iter())
            .map(|table| UnionTable::new(table, last_depth, budget, observer))
            .collect()
    }

    /// Returns the row at `depth` that has `weight` in all shards together.
    pub fn to_row(&self, depth: u32, weight: u128) -> Result<Row, Error> {
        let total_weight = self.counter.compute_total_weight();
        Ok(scale_row(self.space, depth, weight, &total_weight)?)
    }
}

/// Returns the row at `depth` that has `count` in `total` of the positions of `space`.
fn scale_row(space: &Space, depth: u32, count: u128, total: &BigUint) -> Result<Row, CheckError> {
    let product = space.size().expect("the plan checked the size") * count;
    let positions = u128::try_from(&product / total).ok();
    Ok(Row {
        depth,
        positions: (positions.filter(|_| &product % total == BigUint::ZERO))
            .ok_or(CheckError::FractionalRow { depth })?,
        classes_sym: None,
        classes_sym_inv: None,
    })
}
