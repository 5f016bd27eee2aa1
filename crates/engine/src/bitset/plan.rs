//! The plan of a bitset search: a row coordinate and its estimated index dimensions.

use std::fmt;

use cubecensus_puzzle::Space;

use super::coordinate::{RowCoordinate, choose_row_coordinate};
use super::dimensions::{BitsetCostModel, IndexDimensions, MAX_ROW_BITS};
use super::index::has_slot_order;
use super::options::{BitsetMemory, BitsetOptions, estimate_class_count};
use super::segments::{SegmentDimensions, SegmentPlan};
use super::transversal_chain::TransversalChain;
use crate::error::EngineLimit;
use crate::statistics::is_undirected;
use crate::symmetry::sym_coordinate::SymCoordinateTable;

/// The maximum cost of a generator. Each unit of cost takes a bitset.
const MAX_MOVE_COST: u32 = 255;
/// The maximum number of symmetry classes of positions: two bitsets of them fill 250 TB.
const MAX_CLASS_COUNT: f64 = 1e15;
/// The maximum number of states of the row coordinate: a class and a symmetry share 32 bits.
const MAX_STATE_COUNT: f64 = (u32::MAX / 2) as f64;

/// The maximum trials for a stage where rows are in slot order, and few links use the network.
const MAX_SLOT_ORDER_TRIAL_COUNT: usize = 16;

/// How a space would be searched. Creating a plan runs no search.
pub struct BitsetPlan {
    pub(super) options: BitsetOptions,
    pub(super) chain: TransversalChain,
    pub(super) coordinate: RowCoordinate,
    /// Present if segments are used instead of the rows of `coordinate`.
    pub(super) segments: Option<SegmentPlan>,
    /// The number of random permutations that are evaluated for each stage of a network.
    pub(super) stage_trial_count: usize,
}

impl BitsetPlan {
    /// Selects the row coordinate that `cost_model` predicts to be fastest for `space` and `options`.
    ///
    /// # Errors
    ///
    /// `space` exceeds a limit of the engine.
    pub fn new(
        space: &Space,
        options: BitsetOptions,
        cost_model: &dyn BitsetCostModel,
    ) -> Result<Self, EngineLimit> {
        if !space.constraints().is_empty() {
            return Err(EngineLimit::IllegalPositions);
        }
        if options.statistics.needs_neighbours() && !is_undirected(space) {
            return Err(EngineLimit::Statistics);
        }
        if space.max_move_cost() > MAX_MOVE_COST {
            return Err(EngineLimit::MoveCost {
                max_cost: MAX_MOVE_COST,
            });
        }
        if estimate_class_count(space) > MAX_CLASS_COUNT
            || space.shape().sticker_count() > usize::from(u16::MAX)
        {
            return Err(EngineLimit::SpaceTooLarge);
        }
        let chain = TransversalChain::new(space, options.planning_limit_bytes() as usize)
            .ok_or(EngineLimit::GroupTooLarge)?;
        let options = BitsetOptions {
            has_slot_order: has_slot_order(space, &chain),
            ..options
        };
        let search_options = BitsetOptions {
            memory_limit_bytes: options.memory_limit_bytes - chain.memory_bytes() as f64,
            ..options
        };
        let coordinate = choose_row_coordinate(space, &chain, &search_options, cost_model)
            .ok_or(EngineLimit::SpaceTooLarge)?;
        let dimensions = coordinate.dimensions;
        let row_check = check_row_limits(&dimensions);
        // A key orders plans that fit the memory first, and then the faster.
        let compute_key = |plan: &SegmentPlan| {
            let memory = options.estimate_segment_memory(space, &plan.dimensions);
            let exceeds_memory = memory.in_core_bytes > search_options.memory_limit_bytes;
            (
                exceeds_memory,
                cost_model.estimate_segment_seconds(space, &plan.dimensions),
            )
        };
        let row_key = (!coordinate.fits_memory, coordinate.seconds);
        let segments = SegmentPlan::list_candidates(space, options.counts_classes)
            .into_iter()
            .filter(|_| !options.statistics.needs_positions())
            .map(|plan| (compute_key(&plan), plan))
            .filter(|(key, _)| row_check.is_err() || *key < row_key)
            .min_by(|(a, _), (b, _)| a.0.cmp(&b.0).then(a.1.total_cmp(&b.1)))
            .map(|(_, plan)| plan);
        if segments.is_none() {
            row_check?;
        }
        Ok(Self {
            options,
            chain,
            coordinate,
            segments,
            stage_trial_count: match cost_model.count_stage_trials(space, &dimensions) {
                count if options.has_slot_order => count.min(MAX_SLOT_ORDER_TRIAL_COUNT),
                count => count,
            },
        })
    }

    /// The options of the search.
    pub fn options(&self) -> &BitsetOptions {
        &self.options
    }

    /// The estimated dimensions of the index.
    pub fn dimensions(&self) -> &IndexDimensions {
        &self.coordinate.dimensions
    }

    /// The estimated dimensions of the segments, if they are used instead of rows.
    pub fn segment_dimensions(&self) -> Option<&SegmentDimensions> {
        self.segments.as_ref().map(|plan| &plan.dimensions)
    }

    /// Returns the estimated peak memory of the search of `space`.
    pub fn estimate_memory(&self, space: &Space) -> BitsetMemory {
        if let Some(dimensions) = self.segment_dimensions() {
            let memory = self.options.estimate_segment_memory(space, dimensions);
            let bytes = memory.in_core_bytes + self.chain.memory_bytes() as f64;
            return BitsetMemory {
                in_core_bytes: bytes,
                min_bytes: bytes,
                ..memory
            };
        }
        let memory = self.options.estimate_memory(space, self.dimensions());
        let projection = self.coordinate.partition.create_projection(space);
        let symmetry_table_bytes = SymCoordinateTable::estimate_fixed_bytes(
            space,
            &projection.expect("the coordinate was evaluated"),
            self.dimensions().symmetry_count as usize,
            // At most one inverse is added for each generator.
            2 * space.generators().len(),
        );
        let fixed_bytes = (self.chain.memory_bytes() + symmetry_table_bytes) as f64;
        BitsetMemory {
            in_core_bytes: memory.in_core_bytes + fixed_bytes,
            min_bytes: memory.min_bytes + fixed_bytes,
            ..memory
        }
    }
}

/// Checks that an index can have rows of `dimensions`.
fn check_row_limits(dimensions: &IndexDimensions) -> Result<(), EngineLimit> {
    if dimensions.bits_per_row > MAX_ROW_BITS as f64 {
        Err(EngineLimit::RowTooLong {
            max_bits: MAX_ROW_BITS,
        })
    } else if dimensions.row_count * dimensions.symmetry_count >= MAX_STATE_COUNT {
        Err(EngineLimit::SpaceTooLarge)
    } else {
        Ok(())
    }
}

impl fmt::Debug for BitsetPlan {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.segments {
            Some(plan) => plan.fmt(formatter),
            None => self.dimensions().fmt(formatter),
        }
    }
}
