//! Syllable labels: packed integers on which the symmetries act by a multiplication table.

use cubecensus_engine::internal::symmetry::tables::{SymmetryIndex, SymmetryTables};
use cubecensus_puzzle::Space;
use itertools::Itertools;
use rustc_hash::FxHashMap;

/// A syllable, as the image under a symmetry of the first table entry that is symmetric to it.
///
/// From the high bits down it holds the index of its length among all syllable lengths, the id of
/// that entry in its level, and the symmetry.
pub(super) type Label = u64;

/// The label of a goal, which has no first syllable.
pub(super) const NO_SYLLABLE: Label = 0;

/// Returns the label of the image under `symmetry` of the entry `entry_id`, whose depth has the
/// index `length_index` among the syllable lengths.
#[inline]
pub(super) fn pack_label(length_index: u16, entry_id: u32, symmetry: SymmetryIndex) -> Label {
    (Label::from(length_index) << u32::BITS | Label::from(entry_id)) << SymmetryIndex::BITS
        | Label::from(symmetry)
}

/// Returns the index of the length of the syllable `label`.
#[inline]
pub(super) fn get_length_index(label: Label) -> u16 {
    (label >> (u32::BITS + SymmetryIndex::BITS)) as u16
}

/// Returns the image of `label` under `symmetry`, an index into `tables`.
#[inline]
pub(super) fn map_label(tables: &SymmetryTables, label: Label, symmetry: SymmetryIndex) -> Label {
    strip_symmetry(label) | Label::from(tables.then(label as SymmetryIndex, symmetry))
}

/// Returns the label of the entry of which `label` is an image.
#[inline]
fn strip_symmetry(label: Label) -> Label {
    label & !Label::from(SymmetryIndex::MAX)
}

/// The stabilisers of the syllables, which decide whether two labels are one position.
pub(super) struct LabelStabilisers {
    /// The symmetries that are rotations of a free frame; otherwise only the identity.
    rotations: Vec<SymmetryIndex>,
    /// For each entry with a non-trivial stabiliser, the non-identity symmetries that fix it.
    stabilisers: FxHashMap<Label, Vec<SymmetryIndex>>,
}

impl LabelStabilisers {
    /// An upper bound on the memory for each call of [`Self::insert`].
    pub const BYTES_PER_INSERTION: usize = 128;

    /// Returns an empty map for the symmetries of `space` that are in `tables`.
    pub fn new(space: &Space, tables: &SymmetryTables) -> Self {
        let rotations = tables.symmetries().iter().positions(|symmetry| {
            (symmetry.colour_map.iter().zip(0..)).all(|(&image, colour)| image == colour)
                && space
                    .rotation_group()
                    .contains(&symmetry.sticker_permutation)
        });
        Self {
            rotations: rotations.map(|index| index as SymmetryIndex).collect(),
            stabilisers: FxHashMap::default(),
        }
    }

    /// Records that the non-identity `symmetry` fixes the entry with `label`.
    pub fn insert(&mut self, label: Label, symmetry: SymmetryIndex) {
        self.stabilisers.entry(label).or_default().push(symmetry);
    }

    /// Returns whether `first` and `second` are one position, up to the rotations in `tables`.
    #[inline]
    pub fn are_equivalent(&self, tables: &SymmetryTables, first: Label, second: Label) -> bool {
        if first == second {
            return true;
        }
        if strip_symmetry(first) != strip_symmetry(second) {
            return false;
        }
        let difference = tables.then(
            first as SymmetryIndex,
            tables.inverse(second as SymmetryIndex),
        );
        let stabiliser = self.stabilisers.get(&strip_symmetry(first));
        self.rotations.iter().any(|&rotation| {
            let product = tables.then(difference, rotation);
            product == 0 || stabiliser.is_some_and(|symmetries| symmetries.contains(&product))
        })
    }
}
