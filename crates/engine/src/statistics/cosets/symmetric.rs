//! Finds the symmetric positions of a coset. Only a coset that has a symmetry contains any.

use itertools::Itertools;

use super::neighbours::KeyNeighbours;
use super::worker::Worker;
use crate::error::Error;
use crate::kernels::FixedPointCounter;
use crate::symmetry::sym_coordinate::ClassIndex;
use crate::symmetry::tables::{SymmetryIndex, SymmetryTables};

impl Worker<'_> {
    /// Adds the stabiliser of each symmetric position of `class`, at every depth.
    pub(super) fn add_symmetric_positions(&mut self, class: ClassIndex) -> Result<(), Error> {
        let table = self.table;
        let symmetries = &table.sym_coordinates().stabiliser(class)[1..];
        if symmetries.is_empty() {
            return Ok(());
        }
        let tested_symmetries = (symmetries.iter().copied())
            .filter(|&symmetry| is_tested(table.symmetry_tables(), symmetry))
            .collect_vec();
        self.clear_index(0)?;
        let selections = Self::select_depths(table, class, None, 0, self.last_depth + 1);
        (self.stream).visit_keys(class, selections, &mut |keys, ranges| {
            for ((selection, range), &symmetry) in
                ranges.iter().cartesian_product(&tested_symmetries)
            {
                let test = self.symmetry_tests[usize::from(symmetry)]
                    .get_or_insert_with(|| FixedPointCounter::new(table.layout(), None, symmetry));
                let fixed_keys = test.list_fixed(
                    table.simd_token(),
                    keys,
                    range.clone(),
                    &mut self.symmetry_scratch,
                );
                if !fixed_keys.is_empty() {
                    self.index.insert_all(fixed_keys, 0..fixed_keys.len())?;
                    // Depths ascend, so a key is first inserted at its distance.
                    let value = KeyNeighbours::new(selection.depth);
                    self.neighbours.resize(self.index.keys().len(), value);
                }
            }
            Ok(())
        })?;
        let weight = self.get_weight(class);
        let mut stabiliser = Vec::new();
        for (key_index, key) in self.neighbours.iter().enumerate() {
            self.find_stabiliser(class, key_index, &mut stabiliser);
            self.rows[key.depth as usize].add_stabiliser(weight, &stabiliser);
        }
        Ok(())
    }
}

/// Returns whether `symmetry` of `tables` is the smallest generator of a subgroup of prime order.
/// Every other non-trivial subgroup contains one of those.
fn is_tested(tables: &SymmetryTables, symmetry: SymmetryIndex) -> bool {
    let powers = std::iter::successors(Some(symmetry), |&power| Some(tables.then(power, symmetry)));
    let powers = powers.take_while(|&power| power != 0).collect_vec();
    let order = powers.len() + 1;
    (2..order).all(|divisor| !order.is_multiple_of(divisor))
        && powers.iter().all(|&p| p >= symmetry)
}
