//! The frontier table of the positions near the goals, behind a Bloom filter. It is rebuilt with a
//! geometrically growing size as the searches need it.

use cubecensus_engine::Depth;
use cubecensus_engine::internal::frontier::FilteredTable;
use cubecensus_engine::internal::growth::GrowthModel;
use cubecensus_engine::internal::{
    MemoryBudget, Reservation, TablePlan, TableRequest, plan_frontier_table,
};
use cubecensus_puzzle::Space;

use crate::error::Error;
use crate::means::Means;

/// Each table is about this many times the size of the last, so that rebuilding costs little.
const GROWTH_FACTOR: f64 = 4.0;
/// A table with this many entries costs no more than setting up any table.
const MIN_ENTRY_COUNT: f64 = 20_000.0;

/// Every position within some radius of the goals of a space.
pub(super) struct GoalTable<'a> {
    space: &'a Space,
    min_move_cost: u32,
    plan: TablePlan,
    entries: FilteredTable<'a>,
    /// The memory of the Bloom filter of `entries`.
    filter_reservation: Reservation,
    is_complete: bool,
    /// `None` if the table is complete, or a larger one does not fit.
    next_size: Option<TableSize>,
}

/// The size of a table that has not been built.
#[derive(Clone, Copy, Default)]
struct TableSize {
    radius: u32,
    expected_entry_count: f64,
}

impl<'a> GoalTable<'a> {
    /// Builds the table of radius 0 of `space`, whose cheapest generator costs `min_move_cost`. The
    /// next table has `next_radius`. Tables allocate from `budget`, and are built with `means`.
    pub fn new(
        space: &'a Space,
        next_radius: u32,
        min_move_cost: u32,
        means: Means,
        budget: &MemoryBudget,
    ) -> Result<Self, Error> {
        let plan = plan_table(space, TableSize::default(), 0, means, budget)?;
        let mut table = Self::build(space, plan, min_move_cost, means, budget)?;
        table.next_size = table.next_size.map(|_| TableSize {
            radius: next_radius.max(min_move_cost),
            expected_entry_count: 0.0,
        });
        Ok(table)
    }

    /// Returns the positions and their depths.
    pub fn entries(&self) -> &FilteredTable<'a> {
        &self.entries
    }

    /// Returns the last depth of the table.
    pub fn radius(&self) -> u32 {
        self.entries.max_depth()
    }

    /// Returns whether the table has every position of the space.
    pub fn is_complete(&self) -> bool {
        self.is_complete
    }

    /// Replaces the table by the next larger one, built with `means`, if that is expected to have
    /// at most `max_entry_count` entries and fits in memory. Returns whether it did.
    pub fn try_enlarge(&mut self, max_entry_count: f64, means: Means) -> Result<bool, Error> {
        let is_allowed = |size: &mut TableSize| size.expected_entry_count <= max_entry_count;
        let Some(size) = self.next_size.take_if(is_allowed) else {
            return Ok(false);
        };
        let budget = self.filter_reservation.budget();
        let lookahead_depth = self.space.max_move_cost();
        let plan = match plan_table(self.space, size, lookahead_depth, means, budget) {
            Ok(plan) => plan,
            // A plan cannot predict how much the illegal positions prune.
            Err(_) if !self.space.constraints().is_empty() => self.plan.with_depth(size.radius),
            Err(_) => return Ok(false),
        };
        match Self::build(self.space, plan, self.min_move_cost, means, budget) {
            Ok(larger_table) => *self = larger_table,
            Err(error) if error.is_out_of_memory() => return Ok(false),
            Err(error) => return Err(error),
        }
        Ok(true)
    }

    /// Builds the table of `plan` for `space`, whose cheapest generator costs `min_move_cost`, with
    /// `means` and memory from `budget`.
    fn build(
        space: &'a Space,
        plan: TablePlan,
        min_move_cost: u32,
        means: Means,
        budget: &MemoryBudget,
    ) -> Result<Self, Error> {
        let mut table = plan.create_table(space, budget, means.observer)?;
        while !table.is_exhausted() && Some(table.level_count()) <= plan.depth {
            table.expand_level(means.observer, &|_| {})?;
        }
        let depths = 0..table.level_count();
        let entry_count: usize = depths.clone().map(|depth| table.entry_count(depth)).sum();
        let level_sizes: Vec<_> = depths
            .map(|depth| table.count_positions(depth) as f64)
            .collect();
        let is_complete = table.is_exhausted();
        let predict_next_size =
            || choose_next_size(space, &level_sizes, entry_count, min_move_cost);
        Ok(Self {
            space,
            min_move_cost,
            plan,
            filter_reservation: budget
                .reserve(FilteredTable::count_filter_bytes(entry_count) as u64)?,
            entries: FilteredTable::new(table, entry_count)?,
            is_complete,
            next_size: (!is_complete).then(predict_next_size),
        })
    }
}

/// Plans a table of `space` of `size`, whose coordinate suits `lookahead_depth` more levels,
/// for the back end of `means` and the memory that is available in `budget`.
fn plan_table(
    space: &Space,
    size: TableSize,
    lookahead_depth: u32,
    means: Means,
    budget: &MemoryBudget,
) -> Result<TablePlan, Error> {
    let filter_bytes = FilteredTable::count_filter_bytes(size.expected_entry_count as usize);
    let request = TableRequest {
        depth: Depth::To(size.radius),
        lookahead_depth,
        memory_bytes: budget.available_bytes().saturating_sub(filter_bytes as u64),
        backend: means.backend,
    };
    Ok(plan_frontier_table(space, &request)?)
}

/// Chooses the successor of a table of `space` that has `level_sizes` positions in `entry_count`
/// entries. The radius grows by at least `min_move_cost`, and otherwise at most doubles.
fn choose_next_size(
    space: &Space,
    level_sizes: &[f64],
    entry_count: usize,
    min_move_cost: u32,
) -> TableSize {
    let model = GrowthModel::extrapolate(
        level_sizes,
        space.max_move_cost(),
        space.size_with_rotations(),
    );
    let entries_per_position = entry_count as f64 / level_sizes.iter().sum::<f64>();
    let predict_size = |radius| TableSize {
        radius,
        expected_entry_count: model.ball_size(radius) * entries_per_position,
    };
    let max_entry_count = MIN_ENTRY_COUNT.max(GROWTH_FACTOR * entry_count as f64);
    let radius = level_sizes.len() as u32 - 1;
    let min_radius = radius + min_move_cost;
    (min_radius..=min_radius + radius)
        .map(predict_size)
        .take_while(|size| size.expected_entry_count <= max_entry_count)
        .last()
        .unwrap_or_else(|| predict_size(min_radius))
}
