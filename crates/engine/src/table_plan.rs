//! The plan of a frontier table: its coset coordinate and its depth.

use cubecensus_puzzle::Space;
use cubecensus_simd::Backend;

use crate::error::{EngineLimit, Error, PlanError};
use crate::frontier::FrontierTable;
use crate::kernels::KeyLayout;
use crate::observer::Observer;
use crate::projection::Projection;
use crate::request::Engine;
use crate::symmetry::sym_coordinate::{BuildDepth, SymCoordinateTable};
use crate::system::memory_budget::MemoryBudget;

/// The parameters from which a frontier table is built.
#[derive(Clone, Debug)]
pub struct TablePlan {
    /// The last depth that the table can hold, or `None` for the whole space.
    pub depth: Option<u32>,
    /// An estimate of the wall time of building every level.
    pub expected_seconds: f64,
    pub(crate) backend: Backend,
    pub(crate) coordinate: Projection,
    pub(crate) extent: CoordinateExtent,
}

/// The part of the coset coordinate's graph that is tabulated.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum CoordinateExtent {
    /// The edges of the shortest words up to the table's depth.
    ShortestPaths,
    /// Every edge between the states up to that depth.
    AllEdges,
    /// Every state, so that a search from any position can follow the edges.
    Complete,
}

impl TablePlan {
    /// Returns a plan with the same coset coordinate for a table up to `depth`.
    #[must_use]
    pub fn with_depth(&self, depth: u32) -> Self {
        Self {
            depth: Some(depth),
            ..self.clone()
        }
    }

    /// Creates a table of `space` without levels, on the current pool, from `budget`.
    ///
    /// # Errors
    ///
    /// The table of the coset coordinate exceeds `budget`, or `observer` cancels.
    pub fn create_table<'a>(
        &self,
        space: &'a Space,
        budget: &MemoryBudget,
        observer: &dyn Observer,
    ) -> Result<FrontierTable<'a>, Error> {
        let in_coset = KeyLayout::find_in_coset_projection(space, &self.coordinate).ok_or(
            PlanError::Unsupported {
                engine: Engine::Levels,
                limit: EngineLimit::TooWide,
            },
        )?;
        let token = self.backend.try_token()?;
        let min_move_cost = space
            .generators()
            .iter()
            .map(|generator| generator.cost)
            .min();
        let move_count = self
            .depth
            .map_or(u32::MAX, |depth| depth / min_move_cost.unwrap_or(1));
        let memory_bytes = budget.available_bytes();
        let coordinate_table = SymCoordinateTable::build(
            space,
            self.coordinate.clone(),
            match self.extent {
                CoordinateExtent::ShortestPaths => BuildDepth::ShortestPathEdges(move_count),
                CoordinateExtent::AllEdges => BuildDepth::AllEdges(move_count),
                CoordinateExtent::Complete => BuildDepth::AllEdges(u32::MAX),
            },
            memory_bytes,
            token,
            observer,
        )?;
        FrontierTable::new(space, coordinate_table, in_coset, token, budget)
    }
}
