//! The dimensions of a bitset index, the array sizes that follow from them, and the interface
//! through which the planner prices them.

use cubecensus_puzzle::Space;

use super::segments::SegmentDimensions;
use crate::symmetry::sym_coordinate::SymCoordinateTable;

/// The number of random stabiliser elements from which a row is enumerated in the first attempt.
pub const INITIAL_SAMPLE_COUNT: usize = 14;
/// The maximum number of bits in a row.
pub const MAX_ROW_BITS: usize = 1 << 22;
/// A network has about this many stages for each bit of its group's order.
const STAGE_OVERHEAD_FACTOR: f64 = 1.3;
/// A base has about this many points at most; each takes a table of control bits.
const TYPICAL_BASE_LENGTH: f64 = 6.0;
/// The allowance for sampling error in the estimated length of a row.
const ROW_LENGTH_MARGIN: f64 = 1.15;

/// Estimated dimensions of an index.
#[derive(Clone, Copy, Debug)]
pub struct IndexDimensions {
    /// The number of symmetry classes of the row coordinate.
    pub row_count: f64,
    /// The number of positions in the longest row.
    pub bits_per_row: f64,
    /// The number of stages of the permutation network.
    pub stage_count: f64,
    /// The number of symmetries that act on the row coordinate.
    pub symmetry_count: f64,
    /// The number of slots in the row coordinate.
    pub coordinate_slot_count: f64,
    /// The number of stickers whose colours the row coordinate leaves undetermined.
    pub free_sticker_count: f64,
    /// The number of connected components of the rows. Each has a permutation network of its own.
    pub component_count: f64,
}

/// Prices an index. The results select a row coordinate, and never change a count.
pub trait BitsetCostModel {
    /// Returns the time in seconds of a complete search of `space` with an index of `dimensions`.
    fn estimate_seconds(&self, space: &Space, dimensions: &IndexDimensions) -> f64;

    /// Returns that time with segments of `dimensions`. By default they are never preferred.
    fn estimate_segment_seconds(&self, _space: &Space, _dimensions: &SegmentDimensions) -> f64 {
        f64::INFINITY
    }

    /// Returns how many random permutations to evaluate for each stage of the network, for a search
    /// of `space` with an index of `dimensions`.
    fn count_stage_trials(&self, space: &Space, dimensions: &IndexDimensions) -> usize;
}

impl IndexDimensions {
    /// The bytes of one bitset.
    pub fn bitset_bytes(&self) -> f64 {
        self.row_count * self.row_bytes()
    }

    /// The bytes of the move table for the generators of `space`.
    pub fn link_bytes(&self, space: &Space) -> f64 {
        let words_per_link = 1.0 + (STAGE_OVERHEAD_FACTOR * self.stage_count / 32.0).ceil();
        self.row_count * space.generators().len() as f64 * 4.0 * words_per_link
    }

    /// The bytes of one row.
    pub(super) fn row_bytes(&self) -> f64 {
        (self.bits_per_row / 64.0).ceil() * 8.0
    }

    /// The peak bytes of the tables that map a position of `space` to its bit.
    pub(super) fn index_bytes(&self, space: &Space) -> f64 {
        let class_bytes = SymCoordinateTable::bytes_per_class(
            self.coordinate_slot_count as usize,
            space.generators().len(),
        );
        let transversal_bytes = 2.0 * self.free_sticker_count + 8.0;
        let position_bytes = self.component_count * count_position_bytes(self.free_sticker_count)
            + count_sample_bytes(INITIAL_SAMPLE_COUNT);
        self.row_count * (class_bytes as f64 + transversal_bytes)
            + ROW_LENGTH_MARGIN * self.bits_per_row * position_bytes
    }

    /// The bytes of the permutation networks.
    pub(super) fn network_bytes(&self) -> f64 {
        let bytes_per_bit = count_network_bytes(
            STAGE_OVERHEAD_FACTOR * self.stage_count,
            TYPICAL_BASE_LENGTH,
        );
        self.component_count * self.bits_per_row * bytes_per_bit
    }
}

/// Returns the bytes for one position of a root's row, with `free_sticker_count` colours and a hash
/// table entry.
pub(super) fn count_position_bytes(free_sticker_count: f64) -> f64 {
    2.0 * free_sticker_count + 12.0
}

/// Returns the temporary bytes for each bit of a row while its network is built from `sample_count`
/// permutations: the samples, a pool of their products, and a few candidates.
pub(super) fn count_sample_bytes(sample_count: usize) -> f64 {
    4.0 * (2 * sample_count + 8) as f64
}

/// Returns the bytes for each bit of a row in a network with `stage_count` stages and a base of
/// `base_length` points: each stage as a permutation and as butterflies, and the control tables.
pub(super) fn count_network_bytes(stage_count: f64, base_length: f64) -> f64 {
    10.0 * stage_count + 8.0 * base_length
}
