//! Bit masks of class representatives, for counting symmetry classes.
//!
//! In most rows each bit is a class. A row whose coordinate has a non-trivial stabiliser contains
//! several positions of one class, and only the one with the lowest bit index is counted.

use bitvec::prelude::*;
use cubecensus_puzzle::Space;
use rayon::prelude::*;
use rustc_hash::FxHashMap;

use super::bit_index::BitIndex;
use super::index::PositionIndex;
use super::layout::BitsetLayout;
use super::segments::SegmentIndex;
use super::symmetric_bits::{iter_bit_images, list_symmetric_rows};
use crate::error::Error;
use crate::observer::Observer;
use crate::symmetry::sym_coordinate::ClassIndex;
use crate::system::memory_budget::{MemoryBudget, Reservation};

/// The representatives in every symmetric row.
pub struct RepresentativeMasks {
    masks: FxHashMap<ClassIndex, BitBox<u64>>,
    symmetry_count: usize,
    _reservation: Reservation,
}

impl RepresentativeMasks {
    /// Computes the masks for `index`, a complete index of `space` with `layout`, within `budget`.
    ///
    /// # Errors
    ///
    /// The memory is not available, or `observer` cancels the run.
    pub fn new(
        space: &Space,
        index: &PositionIndex,
        layout: BitsetLayout,
        budget: &MemoryBudget,
        observer: &dyn Observer,
    ) -> Result<Self, Error> {
        let symmetric_classes = list_symmetric_rows(index);
        let reservation =
            budget.reserve((symmetric_classes.len() * layout.words_per_row * 8) as u64)?;
        let compute_mask = |class: ClassIndex| {
            observer.check_cancelled()?;
            let network = &index.network_set().networks[index.network_index(class)];
            let mut min_destinations: Vec<_> = (0..network.bit_count() as u32).collect();
            for (_, destinations) in iter_bit_images(space, index, class) {
                for (minimum, destination) in min_destinations.iter_mut().zip(destinations) {
                    *minimum = destination.min(*minimum);
                }
            }
            let mut mask = bitbox![u64, Lsb0; 0; layout.words_per_row * 64];
            for (bit, &minimum) in min_destinations.iter().enumerate() {
                mask.set(bit, minimum as usize == bit);
            }
            Ok((class, mask))
        };
        Ok(Self {
            masks: symmetric_classes
                .into_par_iter()
                .map(compute_mask)
                .collect::<Result<_, Error>>()?,
            symmetry_count: index.classes().symmetry_tables().order(),
            _reservation: reservation,
        })
    }

    /// Computes the masks for the segments of `index`, within `budget`.
    ///
    /// # Errors
    ///
    /// The memory is not available.
    pub fn from_segments(index: &SegmentIndex, budget: &MemoryBudget) -> Result<Self, Error> {
        let mut reservation = budget.reserve_nothing();
        let reserve_mask = |(row_index, mask): (usize, BitBox<u64>)| {
            reservation.grow(size_of_val(mask.as_raw_slice()) as u64)?;
            Ok((row_index as ClassIndex, mask))
        };
        Ok(Self {
            masks: index
                .iter_representative_masks()
                .map(reserve_mask)
                .collect::<Result<_, Error>>()?,
            symmetry_count: index.symmetry_tables().order(),
            _reservation: reservation,
        })
    }

    /// Returns the number of representatives that are in `current` and not in `previous`, two versions
    /// of the row `row_index` with `orbit_size`. Returns `None` if every bit of the row is a representative.
    #[inline]
    pub fn count_new_representatives(
        &self,
        row_index: usize,
        orbit_size: usize,
        current: &[u64],
        previous: &[u64],
    ) -> Option<u64> {
        (orbit_size < self.symmetry_count).then(|| {
            let mask = self.masks[&(row_index as ClassIndex)].as_raw_slice();
            let new_words = current
                .iter()
                .zip(previous)
                .map(|(current, previous)| current ^ previous);
            new_words
                .zip(mask)
                .map(|(word, mask)| u64::from((word & mask).count_ones()))
                .sum()
        })
    }
}
