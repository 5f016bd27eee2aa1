//! Coset multiplicities: one coset is counted for each orbit of the coset coordinate under symmetry
//! and inversion, and weighted by the orbit's size.

use std::cmp::Ordering;
use std::ops::Range;

use cubecensus_puzzle::Space;
use rayon::prelude::*;

use crate::projection::InversionTable;
use crate::symmetry::sym_coordinate::{ClassIndex, SymCoordinate, SymCoordinateTable};

/// The number of classes that one task inverts.
const CLASSES_PER_TASK: usize = 256;

/// The pairing of classes with their inverses.
pub(super) struct CosetWeights {
    inversion: Option<Box<InversionTable>>,
    /// For each class, how its index compares with that of its inverse; empty without inversion.
    inverse_orderings: Vec<Ordering>,
}

impl CosetWeights {
    /// Pairs the classes of `sym_coordinates`, a table for `space`, on the current thread pool.
    pub fn new(space: &Space, sym_coordinates: &SymCoordinateTable) -> Self {
        let inversion = sym_coordinates.projection().tabulate_inversion(space);
        let mut inverse_orderings = Vec::new();
        if let Some(inversion) = &inversion {
            inverse_orderings.resize(sym_coordinates.class_count(), Ordering::Equal);
            let compare_chunk = |(task_index, orderings): (usize, &mut [Ordering])| {
                let start = (task_index * CLASSES_PER_TASK) as ClassIndex;
                let classes = start..start + orderings.len() as ClassIndex;
                let inverses = locate_inverses(sym_coordinates, inversion, classes.clone());
                for ((ordering, inverse), class) in orderings.iter_mut().zip(inverses).zip(classes)
                {
                    *ordering = class.cmp(&inverse.class);
                }
            };
            inverse_orderings
                .par_chunks_mut(CLASSES_PER_TASK)
                .enumerate()
                .for_each(compare_chunk);
        }
        Self {
            inversion,
            inverse_orderings,
        }
    }

    /// Returns the memory in use.
    pub fn memory_bytes(&self) -> usize {
        size_of_val::<[Ordering]>(&self.inverse_orderings)
    }

    /// Returns the number of cosets that `class` of `sym_coordinates` represents: 0 if the class of
    /// its inverse is counted instead.
    #[inline]
    pub fn weight(&self, sym_coordinates: &SymCoordinateTable, class: ClassIndex) -> u64 {
        let class_count = match self.inverse_orderings.get(class as usize) {
            Some(Ordering::Greater) => return 0,
            Some(Ordering::Less) => 2,
            Some(Ordering::Equal) | None => 1,
        };
        class_count * sym_coordinates.orbit_size(class) as u64
    }

    /// Returns the coordinate in `sym_coordinates` of the inverse of the representative of `class`,
    /// if that inverse is in the same class.
    pub fn find_self_inverse(
        &self,
        sym_coordinates: &SymCoordinateTable,
        class: ClassIndex,
    ) -> Option<SymCoordinate> {
        let inversion = self.inversion.as_deref()?;
        if self.inverse_orderings[class as usize].is_ne() {
            return None;
        }
        locate_inverses(sym_coordinates, inversion, class..class + 1).next()
    }
}

/// Returns the coordinates in `sym_coordinates` of the representatives of `classes` after `inversion`.
fn locate_inverses(
    sym_coordinates: &SymCoordinateTable,
    inversion: &InversionTable,
    classes: Range<ClassIndex>,
) -> impl Iterator<Item = SymCoordinate> {
    let slot_count = inversion.len();
    let mut states = vec![0; classes.len() * slot_count];
    for (index, class) in classes.clone().enumerate() {
        for (&value, row) in sym_coordinates.representative(class).iter().zip(inversion) {
            let (inverse_slot, inverse_value) = row[usize::from(value)];
            states[index * slot_count + inverse_slot] = inverse_value;
        }
    }
    sym_coordinates
        .locate_states(&states, classes.len())
        .into_iter()
        .map(|coordinate| coordinate.expect("a state and its inverse have the same depth"))
}
