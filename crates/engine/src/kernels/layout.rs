//! The bit-field layout of the in-coset coordinate, in keys and in the frontier table's byte planes.

use cubecensus_puzzle::{Permutation, Space};
use itertools::Itertools;

use super::keys::KeyColumns;
use super::move_masks::MoveMaskGroups;
use super::shuffle_tables::{ShuffleTables, U16_INDEX_COUNT, get_value_table};
use crate::error::Error;
use crate::projection::{MAX_SLOT_VALUES, Projection};
use crate::symmetry::tables::{SymmetryIndex, SymmetryTables};

/// A permutation restricted to the in-coset coordinate: the source of each in-coset sticker.
///
/// One more element follows for the *padding sticker*, which is fixed and gives unused fields 0.
pub type StickerPermutation = Vec<u32>;

/// How a symmetry computes one slot: the other slot involved, and the table of new values.
pub(super) type SlotImage<'a> = (usize, &'a [u8; MAX_SLOT_VALUES]);

/// The number of high bits of a key's last word that are reserved for the orbit-size tag.
pub(super) const TAG_BITS: usize = 4;

/// Evaluates `body` with the constant `bits` equal to the field width of `layout`.
macro_rules! with_field_bits {
    ($layout:expr, $bits:ident => $body:expr) => {
        match $layout.field_bits {
            4 => {
                const $bits: usize = 4;
                $body
            }
            5 => {
                const $bits: usize = 5;
                $body
            }
            6 => {
                const $bits: usize = 6;
                $body
            }
            _ => {
                const $bits: usize = 8;
                $body
            }
        }
    };
}
pub(super) use with_field_bits;

/// The packing of the orbits that the coset coordinate does not determine.
///
/// A byte of a plane stores a slot's value in its low `field_bits` bits, and part of the entry's
/// last-move mask above them. The edges of the 3x3x3 take 12 bytes in the table and 60 bits as a key.
pub struct KeyLayout {
    pub(super) field_bits: usize,
    /// The number of planes that store part of the mask. It may exceed the number of slots.
    pub(super) mask_plane_count: usize,
    mask_groups: MoveMaskGroups,
    projection: Projection,
    /// For each slot, the word index and shift of its field.
    fields: Vec<(usize, usize)>,
    /// For each in-coset sticker, its index in the space.
    space_stickers: Vec<usize>,
    /// For each sticker of the space, its in-coset index.
    in_coset_stickers: Vec<u32>,
    first_stickers: Vec<u32>,
    /// The in-coset coordinate of the first goal.
    pub(super) goal_state: Vec<u8>,
    /// Row `s` is the action of the inverse of symmetry `s`.
    pub(super) shuffle_tables: ShuffleTables,
}

impl KeyLayout {
    /// Returns the in-coset coordinate of `space` that complements `coset_projection`, or `None` if
    /// keys cannot index its stickers or store its values.
    pub fn find_in_coset_projection(
        space: &Space,
        coset_projection: &Projection,
    ) -> Option<Projection> {
        let is_determined: Vec<_> = (0..space.shape().orbits().len())
            .map(|orbit| coset_projection.determines_orbit(space, orbit))
            .collect();
        let label = |orbit: usize, colour| if is_determined[orbit] { 0 } else { colour };
        let projection = Projection::new(space, label)?;
        (space.shape().sticker_count() < U16_INDEX_COUNT).then_some(projection)
    }

    /// Returns the bytes of a table entry and the words of a key, for the in-coset coordinate
    /// `projection` and masks of `mask_groups`.
    pub fn entry_bytes_and_key_words(
        mask_groups: &MoveMaskGroups,
        projection: &Projection,
    ) -> (usize, usize) {
        let field_bits = select_field_bits(projection);
        let slot_count = projection.slots().len();
        let mask_plane_count = count_mask_planes(mask_groups, field_bits);
        let entry_bytes = slot_count.max(mask_plane_count).max(1);
        (entry_bytes, count_key_words(slot_count, field_bits))
    }

    /// Lays out `projection`, an in-coset coordinate of `space`, for the symmetries in `tables`.
    pub fn new(
        space: &Space,
        tables: &SymmetryTables,
        projection: Projection,
    ) -> Result<Self, Error> {
        let shape = space.shape();
        let mask_groups = MoveMaskGroups::new(space);
        let field_bits = select_field_bits(&projection);
        let slots = projection.slots();
        let space_stickers = slots
            .iter()
            .flat_map(|&slot| shape.stickers(slot))
            .collect_vec();
        let mut in_coset_stickers = vec![0; shape.sticker_count()];
        for (&sticker, index) in space_stickers.iter().zip(0..) {
            in_coset_stickers[sticker] = index;
        }
        let slot_maps = (0..tables.order() as SymmetryIndex).map(|index| {
            let symmetry = &tables.symmetries()[usize::from(tables.inverse(index))];
            let sources = space_stickers
                .iter()
                .map(|&sticker| symmetry.sticker_permutation.source(sticker));
            projection.map_slots_from(space, sources, |colour| {
                symmetry.colour_map[colour as usize]
            })
        });
        let fields_per_word = 64 / field_bits;
        let field_count = count_key_words(slots.len(), field_bits) * fields_per_word;
        Ok(Self {
            field_bits,
            mask_plane_count: count_mask_planes(&mask_groups, field_bits),
            mask_groups,
            fields: (0..slots.len())
                .map(|slot| (slot / fields_per_word, slot % fields_per_word * field_bits))
                .collect(),
            first_stickers: slots
                .iter()
                .map(|&slot| in_coset_stickers[shape.stickers(slot).start])
                .pad_using(field_count, |_| space_stickers.len() as u32)
                .collect(),
            shuffle_tables: ShuffleTables::new(space_stickers.len(), slot_maps)?,
            goal_state: projection.project_position(space, &space.goals()[0]),
            projection,
            space_stickers,
            in_coset_stickers,
        })
    }

    /// Returns the in-coset coordinate.
    pub fn projection(&self) -> &Projection {
        &self.projection
    }

    /// Returns the generators that each bit of a last-move mask represents.
    pub fn mask_groups(&self) -> &MoveMaskGroups {
        &self.mask_groups
    }

    /// Returns the memory of the layout's shuffle tables.
    pub fn memory_bytes(&self) -> usize {
        self.shuffle_tables.memory_bytes
    }

    /// Returns the number of in-coset slots.
    #[inline]
    pub fn slot_count(&self) -> usize {
        self.fields.len()
    }

    /// Returns the number of planes, which is the size of a table entry in bytes.
    #[inline]
    pub fn plane_count(&self) -> usize {
        self.slot_count().max(self.mask_plane_count).max(1)
    }

    /// Returns the number of words in a key.
    pub fn words_per_key(&self) -> usize {
        count_key_words(self.slot_count(), self.field_bits)
    }

    /// Returns the word index and shift of the field of `slot`, and its bit mask after shifting.
    #[inline]
    pub fn locate_field(&self, slot: usize) -> (usize, usize, u64) {
        let (word_index, shift) = self.fields[slot];
        (word_index, shift, (1 << self.field_bits) - 1)
    }

    /// Returns the plane that stores bit `bit_index` of a last-move mask, and that bit in its bytes.
    /// The layout must store masks.
    #[inline]
    pub fn locate_mask_bit(&self, bit_index: usize) -> (usize, u8) {
        let bits_per_plane = 8 - self.field_bits;
        (
            bit_index / bits_per_plane,
            1 << (self.field_bits + bit_index % bits_per_plane),
        )
    }

    /// Returns the value of `slot` in key `key_index` of `keys`.
    #[inline]
    pub fn read_slot(&self, keys: &KeyColumns, key_index: usize, slot: usize) -> u8 {
        let (word_index, shift, mask) = self.locate_field(slot);
        (keys.column(word_index)[key_index] >> shift & mask) as u8
    }

    /// Appends to `keys` the key of `state`, which has one value for each in-coset slot.
    pub fn pack_state(&self, state: &[u8], keys: &mut KeyColumns) {
        keys.reserve(1);
        for column in &mut keys.columns {
            column[keys.len] = 0;
        }
        for (&(word_index, shift), &value) in self.fields.iter().zip(state) {
            keys.columns[word_index][keys.len] |= u64::from(value) << shift;
        }
        keys.len += 1;
    }

    /// Replaces `keys` by one key: that of `state` under the inverse of `symmetry`, followed by the
    /// permutation with `field_sources`.
    #[inline]
    pub fn pack_product(
        &self,
        state: &[u8],
        symmetry: SymmetryIndex,
        field_sources: &[u32],
        keys: &mut KeyColumns,
    ) {
        let (row, tables) = (
            self.shuffle_tables.row(symmetry),
            self.shuffle_tables.value_tables(),
        );
        let word_sources = field_sources[..self.slot_count()].chunks(64 / self.field_bits);
        for (column, sources) in keys.columns.iter_mut().zip(word_sources) {
            column[0] = sources.iter().rev().fold(0, |word, &sticker| {
                let [slot, line_index] = row[sticker as usize];
                let value =
                    get_value_table(tables, line_index)[usize::from(state[usize::from(slot)])];
                word << self.field_bits | u64::from(value)
            });
        }
        keys.len = 1;
    }

    /// Returns, for each field of a key, the in-coset sticker that `permutation` moves there.
    pub fn list_field_sources(&self, permutation: &Permutation) -> Vec<u32> {
        let sources = self.restrict_permutation(permutation);
        let stickers = self.first_stickers.iter();
        stickers.map(|&sticker| sources[sticker as usize]).collect()
    }

    /// Returns, for each field of a key, the first in-coset sticker of its slot. Unused fields have
    /// the padding sticker.
    pub fn first_stickers(&self) -> &[u32] {
        &self.first_stickers
    }

    /// Restricts `permutation`, of all stickers of the space, to the in-coset stickers.
    pub fn restrict_permutation(&self, permutation: &Permutation) -> StickerPermutation {
        self.space_stickers
            .iter()
            .map(|&sticker| self.in_coset_stickers[permutation.source(sticker)])
            .chain([self.space_stickers.len() as u32])
            .collect()
    }

    /// Returns the source slot and value table of `slot`, in the image under the inverse of
    /// `symmetry`. An unused field is mapped to 0.
    #[inline]
    pub fn slot_image(&self, symmetry: SymmetryIndex, slot: usize) -> SlotImage<'_> {
        let row = self.shuffle_tables.row(symmetry);
        let [source_slot, line_index] = row[self.first_stickers[slot] as usize];
        let value_table = get_value_table(self.shuffle_tables.value_tables(), line_index);
        (source_slot.into(), value_table)
    }
}

/// Returns the smallest supported field width that stores every value of `projection`.
fn select_field_bits(projection: &Projection) -> usize {
    [4, 5, 6]
        .into_iter()
        .find(|bits| projection.max_value_count() <= 1 << bits)
        .unwrap_or(8)
}

/// Returns the number of planes over which a mask of `mask_groups` is spread, above fields of
/// `field_bits` bits. Entries with 8-bit fields have no mask.
fn count_mask_planes(mask_groups: &MoveMaskGroups, field_bits: usize) -> usize {
    match 8 - field_bits {
        0 => 0,
        unused_bits => mask_groups.bit_count().div_ceil(unused_bits),
    }
}

/// Returns the number of words for `slot_count` fields of `field_bits` bits and the tag.
fn count_key_words(slot_count: usize, field_bits: usize) -> usize {
    let tag_field_count = usize::from(64 % field_bits < TAG_BITS);
    (slot_count + tag_field_count)
        .div_ceil(64 / field_bits)
        .max(1)
}
