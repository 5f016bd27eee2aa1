//! The total orders by which the canonical image of a key is selected.

use itertools::Itertools;
use serde::{Deserialize, Serialize};

use super::layout::KeyLayout;
use crate::hash::splitmix64;

/// A total order of keys. A checkpoint between the passes of a coset depends on it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum KeyOrder {
    /// By the value of each slot in turn, as in format version 1.
    #[default]
    Lexicographic,
    /// By the slots in a pseudo-random sequence, with the goal's value last in each.
    ///
    /// Most pieces of a shallow position are solved, and neighbours are solved together. This order
    /// therefore separates its images after far fewer slots.
    DisplacedFirst,
}

/// One step of comparing two keys.
#[derive(Clone, Copy)]
pub(super) struct SlotComparison {
    pub slot: usize,
    /// The bits that are inverted in both values before they are compared.
    pub value_mask: u8,
}

impl KeyOrder {
    /// Returns the steps of the order for keys of `layout`, the most significant first.
    pub(super) fn list_comparisons(self, layout: &KeyLayout) -> Vec<SlotComparison> {
        let slots = 0..layout.slot_count();
        let compare = |slot, value_mask| SlotComparison { slot, value_mask };
        match self {
            Self::Lexicographic => slots.map(|slot| compare(slot, 0)).collect(),
            Self::DisplacedFirst => (slots.sorted_by_key(|&slot| splitmix64(slot as u64)))
                .map(|slot| compare(slot, !layout.goal_state[slot]))
                .collect(),
        }
    }
}
