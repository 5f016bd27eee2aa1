//! The action of a row's stabiliser on its bits, and the list of the positions that have a symmetry.

use cubecensus_puzzle::{Permutation, Space};
use itertools::Itertools;
use rayon::prelude::*;
use rustc_hash::FxHashMap;

use super::index::{ControlBitSolver, PositionIndex, count_control_words};
use crate::error::Error;
use crate::observer::Observer;
use crate::symmetry::sym_coordinate::{ClassIndex, SymCoordinate};
use crate::system::memory_budget::{MemoryBudget, Reservation};

/// The bits of one row that have the same non-trivial stabiliser.
pub struct StabiliserGroup {
    /// Indices into the symmetries of the space, in ascending order.
    pub stabiliser: Vec<usize>,
    pub bit_indices: Vec<u32>,
}

/// The symmetric positions of a space, by row.
pub struct SymmetricBits {
    rows: FxHashMap<ClassIndex, Vec<StabiliserGroup>>,
    _reservations: Vec<Reservation>,
}

impl SymmetricBits {
    /// Lists the symmetric bits of `index`, a complete index of `space` on which every symmetry acts,
    /// within `budget`.
    ///
    /// # Errors
    ///
    /// The memory is not available, or `observer` cancels the run.
    pub fn new(
        space: &Space,
        index: &PositionIndex,
        budget: &MemoryBudget,
        observer: &dyn Observer,
    ) -> Result<Self, Error> {
        let list_groups = |class| {
            observer.check_cancelled()?;
            let mut stabilisers = FxHashMap::<u32, Vec<usize>>::default();
            for (symmetry, destinations) in iter_bit_images(space, index, class) {
                for bit_index in (0..)
                    .zip(destinations)
                    .positions(|(bit, image)| bit == image)
                {
                    let stabiliser = stabilisers.entry(bit_index as u32);
                    stabiliser.or_insert_with(|| vec![0]).push(symmetry);
                }
            }
            let pairs = stabilisers.into_iter().map(|(bit, group)| (group, bit));
            let create_group = |(stabiliser, bit_indices)| StabiliserGroup {
                stabiliser,
                bit_indices,
            };
            let groups = pairs.into_group_map().into_iter().map(create_group);
            let groups = groups.collect_vec();
            let count_bytes = |group: &StabiliserGroup| {
                size_of::<[StabiliserGroup; 2]>()
                    + group.stabiliser.capacity() * size_of::<usize>()
                    + group.bit_indices.capacity() * size_of::<u32>()
            };
            let reservation =
                budget.reserve(groups.iter().map(count_bytes).sum::<usize>() as u64)?;
            Ok(((class, groups), reservation))
        };
        let rows = list_symmetric_rows(index).into_par_iter().map(list_groups);
        let (rows, _reservations) = rows.collect::<Result<_, Error>>()?;
        Ok(Self {
            rows,
            _reservations,
        })
    }

    /// Returns the symmetric bits of the row `row_index`.
    #[inline]
    pub fn get_groups(&self, row_index: usize) -> &[StabiliserGroup] {
        (self.rows.get(&(row_index as ClassIndex))).map_or(&[], Vec::as_slice)
    }

    /// Iterates over the rows that can have symmetric bits, with their indices.
    pub fn iter_rows(&self) -> impl Iterator<Item = (usize, &[StabiliserGroup])> {
        (self.rows.iter()).map(|(&class, groups)| (class as usize, &groups[..]))
    }
}

/// Returns the rows of `index` whose coordinate has a non-trivial stabiliser.
pub fn list_symmetric_rows(index: &PositionIndex) -> Vec<ClassIndex> {
    let classes = index.classes();
    (0..classes.class_count() as ClassIndex)
        .into_par_iter()
        .filter(|&class| classes.stabiliser(class).len() > 1)
        .collect()
}

/// Yields each symmetry other than the identity that preserves the row of `class` in `index`, a
/// complete index of `space`, with the image of each bit.
pub fn iter_bit_images(
    space: &Space,
    index: &PositionIndex,
    class: ClassIndex,
) -> impl Iterator<Item = (usize, Vec<u32>)> {
    let identity = Permutation::identity(space.shape().sticker_count());
    let network = &index.network_set().networks[index.network_index(class)];
    let mut solver = ControlBitSolver::new(index);
    let mut control_bits = vec![0; count_control_words(index)];
    solver.select_target(class);
    (index.classes().stabiliser(class)[1..].iter()).map(move |&symmetry| {
        let image = SymCoordinate { class, symmetry };
        (solver.solve_control_bits(identity.sources(), image, &mut control_bits))
            .expect("the move table has checked every stabiliser");
        (symmetry.into(), network.compute_destinations(&control_bits))
    })
}
