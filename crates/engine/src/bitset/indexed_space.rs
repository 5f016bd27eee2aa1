//! Builds the position index and the move table, by a Las Vegas algorithm: rows are enumerated from
//! random samples, and enumerated again from twice as many until every move permutes them.

use cubecensus_puzzle::Space;
use cubecensus_simd::SimdToken;
use num_bigint::BigUint;

use super::backing_array::BackingArray;
use super::coordinate::ColourPartition;
use super::dimensions::{INITIAL_SAMPLE_COUNT, IndexDimensions};
use super::index::{BitNumbering, PositionIndex};
use super::layout::BitsetLayout;
use super::move_table::RowMoveTable;
use super::options::{ArraySizes, BitsetOptions};
use super::plan::BitsetPlan;
use crate::error::{CheckError, Error};
use crate::observer::Observer;
use crate::run_directory::RunDirectory;
use crate::symmetry::sym_coordinate::{BuildDepth, SymCoordinateTable};
use crate::system::memory_budget::{MemoryBudget, Reservation};

/// The maximum number of attempts. Each further sample halves the probability of a failure.
const MAX_ATTEMPTS: usize = 6;

/// The choices that determine the address of every position, and the effort spent on the networks.
pub struct IndexSpec {
    /// The row coordinate.
    pub partition: ColourPartition,
    /// The order of the bits in a row.
    pub numbering: BitNumbering,
    /// The number of random permutations that are evaluated for each stage of a network.
    pub stage_trial_count: usize,
}

/// The index of a space, with the layout and the move table of its rows.
pub struct IndexedSpace<'a> {
    /// The map between positions and bit addresses.
    pub index: PositionIndex<'a>,
    /// The shape of the bitsets.
    pub layout: BitsetLayout,
    /// The links between the rows.
    pub move_table: RowMoveTable,
    /// The resident bytes of the file-backed arrays in an out-of-core search; otherwise 0.
    pub band_bytes: u64,
    /// The memory of the per-row metadata and of the threads' bit planes.
    pub scratch_reservation: Reservation,
}

impl<'a> IndexedSpace<'a> {
    /// Indexes `space` as `spec` describes, for the search of `plan` on the back end `simd_token`.
    ///
    /// If the search exceeds `budget` and there is a `directory`, the layout is out of core.
    ///
    /// # Errors
    ///
    /// The memory or disk is exhausted, `observer` cancels the run, or the index fails its check.
    pub fn build(
        space: &'a Space,
        plan: &BitsetPlan,
        spec: &IndexSpec,
        simd_token: SimdToken,
        directory: Option<&RunDirectory>,
        budget: &MemoryBudget,
        observer: &dyn Observer,
    ) -> Result<Self, Error> {
        let initial_free_bytes = budget.available_bytes();
        let options = BitsetOptions {
            has_run_directory: directory.is_some(),
            memory_limit_bytes: initial_free_bytes as f64,
            ..plan.options
        };
        let projection = spec
            .partition
            .create_projection(space)
            .expect("the coordinate was evaluated");
        let depth = BuildDepth::AllEdges(u32::MAX);
        let classes = SymCoordinateTable::build(
            space,
            projection,
            depth,
            initial_free_bytes,
            simd_token,
            observer,
        )?;
        let mut index = PositionIndex::new(space, classes, spec.numbering, budget, observer)?;
        for attempt in 0..MAX_ATTEMPTS {
            let sample_count = INITIAL_SAMPLE_COUNT << attempt;
            index.enumerate_rows(
                &plan.chain,
                spec.numbering,
                sample_count,
                spec.stage_trial_count,
                observer,
            )?;
            let row_count = index.classes().class_count();
            let bit_count = index.network_set().max_bit_count();
            let dimensions = IndexDimensions {
                row_count: row_count as f64,
                bits_per_row: bit_count as f64,
                symmetry_count: index.classes().symmetry_tables().order() as f64,
                ..*plan.dimensions()
            };
            let link_word_count = row_count * RowMoveTable::count_row_words(space, &index);
            let network_bytes = index.network_set().memory_bytes() as f64;
            let scratch_bytes = options.count_scratch_bytes(space, &dimensions);
            let mapping_bytes = options.count_mapping_bytes(space, &dimensions);
            let sizes = ArraySizes {
                bitset_count: options.count_bitsets(space),
                bitset_bytes: dimensions.bitset_bytes(),
                link_bytes: (link_word_count * size_of::<u32>()) as f64,
                index_bytes: initial_free_bytes.saturating_sub(budget.available_bytes()) as f64
                    - network_bytes,
                resident_bytes: network_bytes
                    + scratch_bytes
                    + mapping_bytes
                    + options.estimate_class_table_bytes(space, &dimensions),
            };
            let band_count = options.compute_memory(&sizes).band_count;
            let max_resident_rows =
                (band_count > 0.0).then(|| (row_count as f64 / band_count) as usize);
            let layout = BitsetLayout::new(
                row_count,
                bit_count.div_ceil(64),
                space.generators().len(),
                max_resident_rows,
            );
            let resident_fraction =
                layout.rows_per_band.unwrap_or(0).min(row_count) as f64 / row_count as f64;

            let mut scratch_reservation = budget.reserve(scratch_bytes as u64)?;
            let _link_band_reservation =
                budget.reserve((resident_fraction * sizes.link_bytes) as u64)?;
            let links = match directory.filter(|_| layout.is_out_of_core()) {
                Some(directory) => {
                    let file = tempfile::tempfile_in(directory.path());
                    BackingArray::map_file(
                        file,
                        directory.path(),
                        link_word_count,
                        budget.reserve_nothing(),
                        observer,
                    )?
                }
                None => BackingArray::allocate(link_word_count, budget, observer)?,
            };
            if let Some(mut move_table) = RowMoveTable::new(space, &index, layout, links, observer)?
            {
                check_position_count(space, &move_table)?;
                if spec.numbering == BitNumbering::SlotOrder && !layout.is_out_of_core() {
                    scratch_reservation.grow(mapping_bytes as u64)?;
                    move_table.tabulate_frequent_mappings();
                }
                return Ok(Self {
                    index,
                    layout,
                    move_table,
                    band_bytes: (resident_fraction * sizes.banded_bytes()) as u64,
                    scratch_reservation,
                });
            }
        }
        Err(CheckError::IndexLinks.into())
    }
}

/// Checks that the rows of `move_table` represent exactly as many positions as `space` has.
fn check_position_count(space: &Space, move_table: &RowMoveTable) -> Result<(), CheckError> {
    let indexed_count = BigUint::from(move_table.count_positions()) / space.rotation_group().len();
    match space.size() {
        Some(size) if *size != indexed_count => Err(CheckError::IndexSize {
            indexed_count,
            size: size.clone(),
        }),
        _ => Ok(()),
    }
}
