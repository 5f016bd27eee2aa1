//! The cost of the `bitset` engine: building its index, and the row operations of each level.

use cubecensus_puzzle::Space;

use super::coefficients::{
    ANTISYMMETRIC_POSITION_NS, BITSET_BOUND_EXPONENT, BITSET_FILE_FACTOR, BITSET_LEVEL_FACTOR,
    BITSET_LOWER_BOUND, BITSET_NEIGHBOUR_FACTOR, BITSET_PLANNING_NS, BITSET_START,
    BRANCHING_PER_GENERATOR, L1_ROW_BITS, L2_ROW_BITS, LINK_SIFT, LINK_TEST_NS,
    MAX_FETCH_BITSET_BYTES, MAX_L1_MISS_FACTOR, MIN_ASSUMED_BRANCHING_FACTOR, NETWORK_SAMPLE_BIT,
    PAGE_FAULT_NS_PER_BYTE, PREFAULT_FRACTION, ROW_FETCH, ROW_LOOKUP_NS, ROW_LOOKUP_SLOT,
    ROW_LOOKUP_TIE_NS, ROW_TRANSVERSAL, ROW_WORD, STAGE_TRIAL_NS_PER_BIT,
    STAGE_TRIAL_TIME_FRACTION,
};
use super::estimate::{CostEstimate, Machine, iter_depth_intervals};
use crate::bitset::{
    BATCH_SIZE, BitsetCostModel, BitsetPlan, INITIAL_SAMPLE_COUNT, IndexDimensions,
    SegmentDimensions,
};
use crate::growth::GrowthModel;

/// The row coordinate is priced for this many threads, so that it is the same on every machine.
const NOMINAL_THREAD_COUNT: f64 = 2.0;
/// The bounds on the trials for each stage of a network.
const MIN_TRIAL_COUNT: f64 = 2.0;
const MAX_TRIAL_COUNT: f64 = 400.0;

/// The time of a level whose rows are in slot order, as a fraction of that through the network.
const SLOT_ORDER_LEVEL_FACTOR: f64 = 0.4;
/// Indexing one image of a pattern on the high slots of a segment index.
const PATTERN_IMAGE_NS: f64 = 10.0;
/// Tabulating 64 bits of the mapping of a tile.
const MAPPING_WORD_NS: f64 = 300.0;
/// Testing whether a segment is dirty, and then moving it, apart from its words.
const SEGMENT_TEST_NS: f64 = 5.0;
const SEGMENT_FETCH_NS: f64 = 15.0;
/// Copying a word of a segment, and mapping it in a tile that fits the cache.
const COPIED_WORD_NS: f64 = 1.0;
const MAPPED_WORD_NS: f64 = 2.5;
/// The words of a tile that double that time, by cache misses.
const TILE_CACHE_WORDS: f64 = 2000.0;
/// Starting one generator's tasks in a level.
const SEGMENT_MOVE_NS: f64 = 1e4;

/// The prices by which the bitset engine selects its row coordinate.
pub struct BitsetPricing;

/// The time of each part of a search on one thread.
struct PhaseCosts {
    /// The preparation that cannot run in parallel.
    serial_ns: f64,
    /// The classes of the row coordinate, and the move table.
    linking_ns: f64,
    /// A level in which no source row is dirty.
    idle_level_ns: f64,
    /// Applying every entry of the move table.
    busy_level_ns: f64,
}

impl PhaseCosts {
    /// Returns the nominal time of `level_count` levels, in `busy_count` of which each row changes.
    fn sum_seconds(&self, (level_count, busy_count): (f64, f64)) -> f64 {
        let parallel_ns =
            self.linking_ns + level_count * self.idle_level_ns + busy_count * self.busy_level_ns;
        (self.serial_ns + parallel_ns / NOMINAL_THREAD_COUNT) / 1e9
    }
}

impl BitsetCostModel for BitsetPricing {
    fn estimate_seconds(&self, space: &Space, dimensions: &IndexDimensions) -> f64 {
        price_phases(space, dimensions).sum_seconds(estimate_row_level_counts(space, dimensions))
    }

    fn estimate_segment_seconds(&self, space: &Space, dimensions: &SegmentDimensions) -> f64 {
        let bit_count = 64.0 * dimensions.word_count / dimensions.segment_count;
        let level_counts = estimate_level_counts(space, space.size_with_rotations(), bit_count);
        price_segment_phases(space, dimensions).sum_seconds(level_counts)
    }

    fn count_stage_trials(&self, space: &Space, dimensions: &IndexDimensions) -> usize {
        let (_, busy_count) = estimate_row_level_counts(space, dimensions);
        let operation_count = dimensions.row_count * space.generators().len() as f64 * busy_count;
        let budget_ns =
            STAGE_TRIAL_TIME_FRACTION * operation_count * price_row_operation(dimensions);
        (budget_ns / price_stage_trial(dimensions)).clamp(MIN_TRIAL_COUNT, MAX_TRIAL_COUNT) as usize
    }
}

/// Returns the costs of a search of `space` with an index of `dimensions`.
fn price_phases(space: &Space, dimensions: &IndexDimensions) -> PhaseCosts {
    let &IndexDimensions {
        row_count,
        bits_per_row,
        stage_count,
        symmetry_count,
        coordinate_slot_count,
        free_sticker_count,
        component_count,
    } = dimensions;
    let link_count = row_count * space.generators().len() as f64;
    // With very many symmetries most states have a stabiliser, and breaking their ties is slow.
    let tie_ns = symmetry_count * symmetry_count * ROW_LOOKUP_TIE_NS;
    let lookup_ns =
        ROW_LOOKUP_NS + coordinate_slot_count * ROW_LOOKUP_SLOT.evaluate(symmetry_count) + tie_ns;
    // With identical pieces, the group is larger than a row and has a longer base.
    let base_length = (stage_count - symmetry_count.log2()) / bits_per_row.log2().max(1.0);
    let sift_ns = LINK_SIFT.evaluate(free_sticker_count * base_length.max(1.0));
    let array_bytes = 2.0 * dimensions.bitset_bytes() + dimensions.link_bytes(space);
    let page_fault_ns = PREFAULT_FRACTION * PAGE_FAULT_NS_PER_BYTE * array_bytes;
    let network_ns =
        bits_per_row * INITIAL_SAMPLE_COUNT as f64 * NETWORK_SAMPLE_BIT.evaluate(stage_count)
            + BitsetPricing.count_stage_trials(space, dimensions) as f64
                * price_stage_trial(dimensions);
    PhaseCosts {
        serial_ns: BITSET_START.evaluate(symmetry_count * symmetry_count)
            + row_count * ROW_TRANSVERSAL.evaluate(free_sticker_count)
            + component_count * network_ns,
        linking_ns: link_count * (lookup_ns + sift_ns) + page_fault_ns,
        idle_level_ns: BATCH_SIZE as f64 * price_row_operation(dimensions)
            + LINK_TEST_NS * link_count,
        busy_level_ns: link_count * price_row_operation(dimensions),
    }
}

/// Returns the costs of a search of `space` with segments of `dimensions`.
fn price_segment_phases(space: &Space, dimensions: &SegmentDimensions) -> PhaseCosts {
    let moved_word_count = dimensions.copied_word_count + dimensions.mapped_word_count;
    let moved_segment_count = (moved_word_count * dimensions.segment_count / dimensions.word_count)
        .min(dimensions.lookup_count);
    let page_fault_ns = PREFAULT_FRACTION * PAGE_FAULT_NS_PER_BYTE * 16.0 * dimensions.word_count;
    PhaseCosts {
        serial_ns: BITSET_START.evaluate(1.0) + PATTERN_IMAGE_NS * dimensions.pattern_image_count,
        linking_ns: MAPPING_WORD_NS * dimensions.mapping_word_count + page_fault_ns,
        idle_level_ns: SEGMENT_MOVE_NS * space.generators().len() as f64
            + SEGMENT_TEST_NS * dimensions.lookup_count,
        busy_level_ns: SEGMENT_FETCH_NS * moved_segment_count
            + COPIED_WORD_NS * dimensions.copied_word_count
            + MAPPED_WORD_NS
                * (dimensions.mapped_word_count + dimensions.tile_word_sum / TILE_CACHE_WORDS),
    }
}

/// Returns the nanoseconds of one more trial for every stage of a network with `dimensions`.
fn price_stage_trial(dimensions: &IndexDimensions) -> f64 {
    STAGE_TRIAL_NS_PER_BIT * (dimensions.stage_count + 1.0) * dimensions.bits_per_row
}

/// Returns the nanoseconds to permute one row of `dimensions`.
fn price_row_operation(dimensions: &IndexDimensions) -> f64 {
    let bit_count = dimensions.bits_per_row;
    let cache_factor =
        1.0 + (bit_count / L1_ROW_BITS).min(MAX_L1_MISS_FACTOR) + bit_count / L2_ROW_BITS;
    let fetch_ns = ROW_FETCH.evaluate(dimensions.bitset_bytes().min(MAX_FETCH_BITSET_BYTES));
    fetch_ns + (bit_count / 64.0).ceil() * ROW_WORD.evaluate(dimensions.stage_count * cache_factor)
}

/// Returns the number of levels of `space`, and the number in which a row of `dimensions` changes.
fn estimate_row_level_counts(space: &Space, dimensions: &IndexDimensions) -> (f64, f64) {
    let bit_count = dimensions.bits_per_row;
    let position_count = dimensions.row_count * dimensions.symmetry_count * bit_count;
    estimate_level_counts(space, position_count, bit_count)
}

/// Returns those numbers for `position_count` positions of `space`, in rows of `bit_count` bits.
fn estimate_level_counts(space: &Space, position_count: f64, bit_count: f64) -> (f64, f64) {
    let branching_factor = match space.generators() {
        // A cyclic group has one or two positions in a level.
        [] | [_] => return (position_count, bit_count),
        [a, b] if a.permutation == b.permutation.inverse() => return (position_count, bit_count),
        generators => {
            (BRANCHING_PER_GENERATOR * generators.len() as f64).max(MIN_ASSUMED_BRANCHING_FACTOR)
        }
    };
    (
        position_count.log(branching_factor) + 3.0,
        bit_count.min(bit_count.log(branching_factor) + 2.0),
    )
}

/// Returns a lower bound on the time to plan and run a search of `space` on `machine`.
pub fn bound_bitset_seconds(space: &Space, machine: Machine) -> f64 {
    let class_count = space.size_with_rotations() / space.symmetries().len() as f64;
    let search_ns = BITSET_LOWER_BOUND.evaluate(class_count.powf(BITSET_BOUND_EXPONENT));
    let shape = space.shape();
    let orbit_lengths = (0..shape.orbits().len()).map(|orbit| shape.orbit_stickers(orbit).len());
    let transversal_size = orbit_lengths.max().unwrap_or(0) as f64 * shape.sticker_count() as f64;
    let planning_ns = BITSET_PLANNING_NS * transversal_size * machine.cost_factor;
    (planning_ns + search_ns / machine.thread_count as f64) * 1e-9
}

/// Returns the cost of `plan` for `space`, with `growth`, up to `depth` on `machine`. The bitsets
/// are files if `has_run_directory` is true.
pub fn estimate_bitset_cost(
    space: &Space,
    growth: &GrowthModel,
    depth: u32,
    plan: &BitsetPlan,
    has_run_directory: bool,
    machine: Machine,
) -> CostEstimate {
    let memory = plan.estimate_memory(space);
    let dimensions = plan.dimensions();
    let (mut costs, unreduced_row_count) = match plan.segment_dimensions() {
        Some(segments) => {
            let move_count = space.generators().len() as f64;
            (
                price_segment_phases(space, segments),
                segments.lookup_count / move_count,
            )
        }
        None => (
            price_phases(space, dimensions),
            dimensions.row_count * dimensions.symmetry_count,
        ),
    };
    if plan.options().statistics.needs_neighbours() {
        costs.busy_level_ns *= BITSET_NEIGHBOUR_FACTOR;
    } else if plan.options().has_slot_order
        && plan.segment_dimensions().is_none()
        && memory.band_count == 0.0
    {
        costs.busy_level_ns *= SLOT_ORDER_LEVEL_FACTOR;
    }
    let mut cost = CostEstimate::default();
    let antisymmetric_ns =
        ANTISYMMETRIC_POSITION_NS * plan.options().estimate_antisymmetric_count(space);
    cost.add_phase(
        machine,
        1,
        costs.serial_ns,
        costs.linking_ns + antisymmetric_ns,
        f64::MAX,
    );
    cost.add_phase(machine, 1, 0.0, 0.0, f64::MAX);
    let disk_factor = if has_run_directory {
        BITSET_FILE_FACTOR.evaluate(memory.band_count)
    } else {
        1.0
    };
    for (level, level_count) in iter_depth_intervals(1..=depth) {
        // A level gathers from the rows that the previous level changed.
        let positions_per_row = growth.level_size(level - 1) / unreduced_row_count;
        let dirty_fraction = -(-positions_per_row).exp_m1();
        let level_ns = disk_factor
            * (costs.idle_level_ns + BITSET_LEVEL_FACTOR * dirty_fraction * costs.busy_level_ns);
        cost.add_phase(machine, level_count, 0.0, level_ns, f64::MAX);
    }
    cost.min_bytes = if has_run_directory {
        memory.min_bytes
    } else {
        memory.in_core_bytes
    };
    cost.preferred_bytes = memory.in_core_bytes;
    cost
}
