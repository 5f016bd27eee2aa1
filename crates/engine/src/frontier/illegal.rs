//! A space's `Illegal` rules as lookup tables on coset coordinates and keys.

use cubecensus_puzzle::Space;
use itertools::Itertools;

use crate::kernels::{KeyColumns, KeyLayout};
use crate::projection::{MAX_SLOT_VALUES, Projection};

/// The values that slots may not take.
pub(super) struct IllegalStateFilter {
    /// Slots of the orbits that the coset coordinate determines, each with an illegal value.
    coset_rules: Vec<(usize, u8)>,
    /// Slots of the in-coset coordinate, each with a flag for every illegal value.
    key_rules: Vec<(usize, [bool; MAX_SLOT_VALUES])>,
}

impl IllegalStateFilter {
    /// Translates the constraints of `space` to the `coset` and `in_coset` projections.
    pub fn new(space: &Space, coset: &Projection, in_coset: &Projection) -> Self {
        let constraints = space.constraints();
        let values_by_slot =
            (in_coset.list_illegal_values(constraints).into_iter()).into_group_map();
        let key_rules = values_by_slot.into_iter().map(|(slot, values)| {
            let is_illegal = std::array::from_fn(|value| values.contains(&(value as u8)));
            (slot, is_illegal)
        });
        let coset_constraints = constraints
            .iter()
            .filter(|constraint| in_coset.index_of(constraint.slot).is_none());
        Self {
            coset_rules: coset.list_illegal_values(coset_constraints),
            key_rules: key_rules.collect(),
        }
    }

    /// Returns whether a legal position can have the coset coordinate `state`.
    pub fn is_legal_coset(&self, state: &[u8]) -> bool {
        (self.coset_rules.iter()).all(|&(slot, value)| state[slot] != value)
    }

    /// Retains the `offsets`, relative to `start`, at which `keys` has a legal key in `layout`.
    pub fn retain_legal(
        &self,
        layout: &KeyLayout,
        keys: &KeyColumns,
        start: usize,
        offsets: &mut Vec<u32>,
    ) {
        for (slot, is_illegal) in &self.key_rules {
            offsets.retain(|&offset| {
                let value = layout.read_slot(keys, start + offset as usize, *slot);
                !is_illegal[usize::from(value)]
            });
        }
    }
}
