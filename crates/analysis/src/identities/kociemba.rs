//! Herbert Kociemba's list of 32 identities, selected from all 1440 by a prefix test.

use cubecensus_puzzle::{Metric, Space};
use itertools::Itertools;

use super::halfway::HalfwayClass;
use super::list::Identities;

/// The length of the identities, in quarter turns.
const LENGTH: u32 = 12;
/// An identity is in the list if it has one of these prefixes.
const PREFIXES: [&str; 4] = ["U R ", "U R' ", "U U R ", "U U R' "];
/// The list is sorted by characters, in this order.
const COLLATION_ORDER: &str = " 'URFDLB";

/// The identities of the 3x3x3 that Kociemba listed.
pub struct KociembaList {
    identity_indices: Vec<usize>,
}

impl KociembaList {
    /// Returns whether the identities of `space` that have `length` moves, by default the shortest,
    /// are the 12 quarter turns of the whole 3x3x3.
    pub fn is_applicable(space: &Space, length: Option<u32>) -> bool {
        let cube = Space::cube(Metric::Qtm);
        length.is_none_or(|length| length == LENGTH)
            && space.generators() == cube.generators()
            && space.goals() == cube.goals()
            && space.constraints().is_empty()
    }

    /// Selects the list from the `identities` of `space`, if [`Self::is_applicable`].
    pub fn from_identities(space: &Space, identities: &Identities) -> Option<Self> {
        if !Self::is_applicable(space, Some(identities.length())) {
            return None;
        }
        let sequences = identities
            .words()
            .iter()
            .map(|word| space.format_word(word));
        let identity_indices = sequences
            .enumerate()
            .filter(|(_, sequence)| PREFIXES.iter().any(|prefix| sequence.starts_with(prefix)))
            .sorted_by_cached_key(|(_, sequence)| {
                let ranks = sequence.chars().map(|letter| COLLATION_ORDER.find(letter));
                ranks.collect_vec()
            })
            .map(|(index, _)| index)
            .collect();
        Some(Self { identity_indices })
    }

    /// Returns the members in Kociemba's order, as indices into [`Identities::words`].
    pub fn identity_indices(&self) -> &[usize] {
        &self.identity_indices
    }

    /// Returns whether a member has its halfway position in `class`.
    pub fn reaches_class(&self, class: &HalfwayClass) -> bool {
        let mut indices = class.identity_indices.iter();
        indices.any(|index| self.identity_indices.contains(index))
    }
}
