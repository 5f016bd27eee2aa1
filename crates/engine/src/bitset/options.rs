//! The options of a bitset search, and the peak memory that they imply.

use cubecensus_puzzle::Space;

use super::backing_array::count_resident_bytes;
use super::depth_planes::count_depth_planes;
use super::dimensions::IndexDimensions;
use super::frequent_mappings::FrequentMappings;
use super::layout::count_task_list_bytes;
use super::neighbours::NeighbourCounter;
use super::segments::SegmentDimensions;
use crate::request::Statistics;

/// The maximum number of bands in an out-of-core search. A level makes a pass for each pair.
const MAX_BAND_COUNT: f64 = 32.0;
/// The fraction of the free memory that a band fills.
const BAND_FILL_FRACTION: f64 = 0.9;
/// The per-row bitmaps and class masks of a segment index, as a fraction of its bitsets.
const ROW_FLAG_FRACTION: f64 = 0.005;
/// The depth for which depth planes are planned. Further planes are reserved when they are needed.
const PLANNED_MAX_DEPTH: u32 = 255;

/// The memory that planning may use under any limit, so that a count that does not fit is still
/// rejected with its required memory. The planner's allowance for the process covers it.
const MIN_PLANNING_BYTES: f64 = 2e6;

/// What a search computes, and the resources that it may use.
#[derive(Clone, Copy, Debug)]
pub struct BitsetOptions {
    /// Whether symmetry classes are counted.
    pub counts_classes: bool,
    /// The statistics that are computed.
    pub statistics: Statistics,
    /// Whether depths are stored, so that a shortest word can be found for any position.
    pub stores_depths: bool,
    /// Whether the bitsets are files in a run directory, and so need not fit in memory.
    pub has_run_directory: bool,
    /// Whether the rows are in slot order. The plan sets it.
    pub has_slot_order: bool,
    /// The number of worker threads.
    pub thread_count: usize,
    /// The maximum memory of the engine.
    pub memory_limit_bytes: f64,
}

/// The peak memory of a search.
pub struct BitsetMemory {
    /// With every bitset in memory.
    pub in_core_bytes: f64,
    /// With the bitsets in files, and the smallest band of them in memory.
    pub min_bytes: f64,
    /// The number of bands under the memory limit, or 0 if the search is in core.
    pub band_count: f64,
}

/// The sizes of a search's arrays, either estimated or exact.
pub(super) struct ArraySizes {
    /// The number of bitsets: visited sets and depth planes.
    pub bitset_count: usize,
    /// One bitset.
    pub bitset_bytes: f64,
    /// The move table.
    pub link_bytes: f64,
    /// The tables that map a position to its bit.
    pub index_bytes: f64,
    /// All arrays that stay in memory throughout an out-of-core search.
    pub resident_bytes: f64,
}

impl BitsetOptions {
    /// Whether every symmetry must act on the row coordinate.
    pub(super) fn needs_all_symmetries(&self) -> bool {
        self.counts_classes || self.statistics.needs_positions()
    }

    /// Returns the approximate number of positions of `space` that are listed in order to count
    /// classes under inversion.
    pub fn estimate_antisymmetric_count(&self, space: &Space) -> f64 {
        if !(self.counts_classes && space.has_inversion()) {
            return 0.0;
        }
        6.0 * space.symmetries().len() as f64 * estimate_class_count(space).sqrt()
    }

    /// The maximum memory of the planning phase.
    pub(super) fn planning_limit_bytes(&self) -> f64 {
        self.memory_limit_bytes.max(MIN_PLANNING_BYTES)
    }

    /// Returns the peak memory of a search of `space` with an index of `dimensions`.
    pub(super) fn estimate_memory(
        &self,
        space: &Space,
        dimensions: &IndexDimensions,
    ) -> BitsetMemory {
        self.compute_memory(&ArraySizes {
            bitset_count: self.count_bitsets(space),
            bitset_bytes: dimensions.bitset_bytes(),
            link_bytes: dimensions.link_bytes(space),
            index_bytes: dimensions.index_bytes(space),
            resident_bytes: dimensions.network_bytes()
                + self.count_scratch_bytes(space, dimensions)
                + self.count_mapping_bytes(space, dimensions)
                + self.estimate_class_table_bytes(space, dimensions),
        })
    }

    /// Whether a search of `space` with an index of `dimensions` fits the memory limit.
    pub(super) fn fits_memory(&self, space: &Space, dimensions: &IndexDimensions) -> bool {
        let memory = self.estimate_memory(space, dimensions);
        let required_bytes = match self.has_run_directory {
            true => memory.min_bytes,
            false => memory.in_core_bytes,
        };
        required_bytes <= self.memory_limit_bytes
    }

    /// Returns the peak memory of a search whose arrays have `sizes`.
    pub(super) fn compute_memory(&self, sizes: &ArraySizes) -> BitsetMemory {
        let all_bitset_bytes = sizes.bitset_count as f64 * count_resident_bytes(sizes.bitset_bytes);
        // The index is dropped before the bitsets are allocated, unless words are found with it.
        let retained_index_bytes = if self.stores_depths {
            sizes.index_bytes
        } else {
            0.0
        };
        let in_core_bytes = sizes.resident_bytes
            + count_resident_bytes(sizes.link_bytes)
            + sizes
                .index_bytes
                .max(retained_index_bytes + all_bitset_bytes);
        let free_bytes = self.memory_limit_bytes - sizes.resident_bytes;
        let resident_fraction = ((free_bytes - retained_index_bytes) / sizes.banded_bytes())
            .min((free_bytes - sizes.index_bytes) / sizes.link_bytes)
            .max(1.0 / MAX_BAND_COUNT);
        // Counting neighbours needs all the sources of a row at once.
        if self.statistics.needs_neighbours() {
            return BitsetMemory {
                in_core_bytes,
                min_bytes: in_core_bytes,
                band_count: 0.0,
            };
        }
        let is_out_of_core = self.has_run_directory && in_core_bytes > self.memory_limit_bytes;
        BitsetMemory {
            in_core_bytes,
            min_bytes: in_core_bytes.min(
                sizes.resident_bytes + sizes.index_bytes + sizes.banded_bytes() / MAX_BAND_COUNT,
            ),
            band_count: match is_out_of_core {
                true => 1.0 / (BAND_FILL_FRACTION * resident_fraction),
                false => 0.0,
            },
        }
    }

    /// Returns the number of visited sets and depth planes in a search of `space`.
    pub(super) fn count_bitsets(&self, space: &Space) -> usize {
        let plane_count = match self.stores_depths {
            true => count_depth_planes(space, PLANNED_MAX_DEPTH),
            false => 0,
        };
        space.max_move_cost() as usize + 1 + plane_count
    }

    /// Returns the bytes of the per-row metadata and of the threads' buffers, for `space` with
    /// `dimensions`.
    pub(super) fn count_scratch_bytes(&self, space: &Space, dimensions: &IndexDimensions) -> f64 {
        let mut thread_bytes = 64.0 * dimensions.bits_per_row;
        if self.statistics.needs_neighbours() {
            let generator_count = space.generators().len();
            thread_bytes +=
                NeighbourCounter::count_scratch_bytes(generator_count, dimensions.row_bytes());
        }
        5.0 * dimensions.row_count + self.thread_count as f64 * thread_bytes
    }

    /// Returns the bytes of the frequent mappings, the kinds of the links and the threads' batches, for
    /// `space` with `dimensions`.
    pub(super) fn count_mapping_bytes(&self, space: &Space, dimensions: &IndexDimensions) -> f64 {
        let link_count = dimensions.row_count * space.generators().len() as f64;
        match self.has_slot_order {
            true => {
                FrequentMappings::count_bytes(dimensions.row_bytes() / 8.0, self.thread_count)
                    + link_count
                    + self.thread_count as f64
                        * count_task_list_bytes(link_count, dimensions.row_bytes() / 8.0)
            }
            false => 0.0,
        }
    }

    /// Returns the peak memory of a search of `space` with segments of `dimensions`.
    pub(super) fn estimate_segment_memory(
        &self,
        space: &Space,
        dimensions: &SegmentDimensions,
    ) -> BitsetMemory {
        let bitset_bytes = count_resident_bytes(8.0 * dimensions.word_count);
        let bytes = dimensions.count_resident_bytes(self.thread_count)
            + self.count_bitsets(space) as f64 * bitset_bytes * (1.0 + ROW_FLAG_FRACTION);
        BitsetMemory {
            in_core_bytes: bytes,
            min_bytes: bytes,
            band_count: 0.0,
        }
    }

    /// Returns the bytes of the tables for counting the classes of `space` with `dimensions`.
    pub(super) fn estimate_class_table_bytes(
        &self,
        space: &Space,
        dimensions: &IndexDimensions,
    ) -> f64 {
        if !self.needs_all_symmetries()
            || (dimensions.symmetry_count == 1.0 && !space.has_inversion())
        {
            return 0.0;
        }
        // An involution fixes about the square root of the number of states.
        let state_count = dimensions.row_count * dimensions.symmetry_count;
        let symmetric_row_count = dimensions.row_count.min(2.0 * state_count.sqrt());
        symmetric_row_count * dimensions.row_bytes()
            + 8.0 * self.estimate_antisymmetric_count(space)
    }
}

impl ArraySizes {
    /// The bytes of the arrays that an out-of-core search holds one band at a time.
    pub fn banded_bytes(&self) -> f64 {
        // The latest visited set counts twice: it is read in the source band and the target band.
        self.link_bytes + (self.bitset_count + 1) as f64 * self.bitset_bytes
    }
}

/// Returns the approximate number of symmetry classes of positions in `space`.
pub(super) fn estimate_class_count(space: &Space) -> f64 {
    space.size_with_rotations() / space.symmetries().len() as f64
}
