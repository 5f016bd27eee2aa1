//! The actions of symmetries and generators on ranked positions, as tables for byte shuffles.
//!
//! Ranked stickers and colours are indexed by three times their slot or piece, plus their twist.
//! Those of the flip vector are indexed by twice their slot, plus 1 if they are no reference.

use cubecensus_puzzle::{Permutation, Space, Symmetry};
use cubecensus_simd::encode_split_index;

use super::index::{DIGIT_COUNT, MAX_ORIENTATIONS, MAX_RANKED_PIECES, RankedIndex};
use crate::symmetry::sym_coordinate::{ClassIndex, SymCoordinateTable};

/// The index of a sticker that no move changes, and whose colour has the value 0.
const PADDING_STICKER: usize = MAX_RANKED_PIECES * MAX_ORIENTATIONS;
/// The shift of the twist in a source, which makes it the offset of a value table.
pub(super) const SOURCE_TWIST_SHIFT: u32 = 5;
/// The offset in a [`WordState`] of the bytes of the flip vector.
pub(super) const FLIP_STATE_OFFSET: usize = 16;

/// The effect of a word. The first bytes are the source sticker of each digit and of the further
/// twist. From `FLIP_STATE_OFFSET` on, they are the sticker of each piece's reference colour, in
/// the position that the word takes to the coset's position without flips.
pub(super) type WordState = [u8; 32];
/// The new byte of a [`WordState`] for each old one: for indices below 16, and for the others.
/// Each half of the state has its own half of both tables.
pub(super) type StateShuffle = [[u8; 32]; 2];

/// The tables that map a table entry by one symmetry.
#[repr(align(64))]
pub(super) struct SymmetryShuffles {
    /// For each twist of a source and each stored colour: the orientation count times the new
    /// piece, plus its twist. Pieces are indexed after the constant digits.
    pub values: [[u8; 32]; MAX_ORIENTATIONS + 1],
    /// Like `values`, with only the new twist.
    pub twists: [[u8; 32]; MAX_ORIENTATIONS + 1],
    /// For each byte of the new flips and each nibble of the stored ones, a term of their sum.
    pub flips: [[[u8; 16]; 3]; 2],
    /// For each ranked sticker, the plane that is its source, and the source's twist above
    /// `SOURCE_TWIST_SHIFT`.
    pub sources: StateShuffle,
}

impl SymmetryShuffles {
    /// Tabulates `symmetry` of `space` for `index`.
    pub fn new(space: &Space, index: &RankedIndex, symmetry: &Symmetry) -> Self {
        let mut shuffles = Self {
            values: [[0; 32]; _],
            twists: [[0; 32]; _],
            flips: tabulate_flips(space, index, symmetry),
            sources: [[(MAX_ORIENTATIONS << SOURCE_TWIST_SHIFT) as u8; 32]; 2],
        };
        for (piece, colours) in index.pieces.colours.iter().enumerate() {
            for (twist, source_twist) in itertools::iproduct!(0..colours.len(), 0..MAX_ORIENTATIONS)
            {
                let colour = colours[(twist + source_twist) % colours.len()];
                let (new_piece, new_twist) =
                    (index.pieces).locate_colour(symmetry.colour_map[colour as usize]);
                let value = (index.constant_digit_count() + new_piece) * index.orientation_count;
                let colour_index = piece * MAX_ORIENTATIONS + twist;
                shuffles.values[source_twist][colour_index] = (value + new_twist) as u8;
                shuffles.twists[source_twist][colour_index] = new_twist as u8;
            }
        }
        for (sticker_index, (plane, twist)) in
            iter_ranked_sources(space, index, &symmetry.sticker_permutation)
        {
            shuffles.sources[sticker_index / 16][sticker_index % 16] =
                (plane | twist << SOURCE_TWIST_SHIFT) as u8;
        }
        shuffles
    }
}

/// Returns the terms of the affine map by which `symmetry` of `space` acts on the flips of `index`.
fn tabulate_flips(space: &Space, index: &RankedIndex, symmetry: &Symmetry) -> [[[u8; 16]; 3]; 2] {
    let flips = &index.flips;
    let mut terms = [[0_u16; 16]; 3];
    for (piece, colours) in flips.pieces.colours.iter().enumerate() {
        let (new_piece, new_side) = flips.locate_colour(symmetry.colour_map[colours[0] as usize]);
        // Every sticker changes its side in the same way.
        let sticker = space.shape().stickers(flips.pieces.slots[0]).start;
        let source = symmetry.sticker_permutation.source(sticker);
        let inversion = (flips.locate_colour(colours[0]).1 ^ new_side)
            ^ (flips.locate_sticker(space, sticker).1 ^ flips.locate_sticker(space, source).1);
        for (nibble, term) in terms[piece / 4].iter_mut().enumerate() {
            *term |= (((nibble >> (piece % 4) & 1) ^ inversion) as u16) << new_piece;
        }
    }
    let key_mask = (1 << flips.bit_count()) - 1;
    [0, 8].map(|shift| terms.map(|row| row.map(|term| ((term & key_mask) >> shift) as u8)))
}

/// Yields the index of each ranked sticker of `index`, with the slot index and the twist of its
/// source under `permutation` of `space`.
fn iter_ranked_sources(
    space: &Space,
    index: &RankedIndex,
    permutation: &Permutation,
) -> impl Iterator<Item = (usize, (usize, usize))> {
    let slots = index.pieces.slots.iter().enumerate();
    slots.flat_map(move |(slot_index, &slot)| {
        let sources = space
            .shape()
            .stickers(slot)
            .map(|sticker| permutation.source(sticker));
        (slot_index * MAX_ORIENTATIONS..)
            .zip(sources.map(|source| index.pieces.locate_sticker(space, source)))
    })
}

/// Returns the shuffle that prepends `generator` of `space` to a word, for `index`.
pub(super) fn tabulate_generator(
    space: &Space,
    index: &RankedIndex,
    generator: &Permutation,
) -> StateShuffle {
    let mut shuffle = [[encode_split_index(PADDING_STICKER); 32]; 2];
    let mut set_source = |offset: usize, sticker_index: usize, source_index| {
        shuffle[sticker_index / 16][offset + sticker_index % 16] = encode_split_index(source_index);
    };
    for (sticker_index, (slot_index, twist)) in iter_ranked_sources(space, index, generator) {
        set_source(0, sticker_index, slot_index * MAX_ORIENTATIONS + twist);
    }
    let index_sticker = |sticker| {
        let (slot_index, side) = index.flips.locate_sticker(space, sticker);
        2 * slot_index + side
    };
    for sticker in (index.flips.pieces.slots.iter()).flat_map(|&slot| space.shape().stickers(slot))
    {
        let source = generator.source(sticker);
        set_source(
            FLIP_STATE_OFFSET,
            index_sticker(sticker),
            index_sticker(source),
        );
    }
    shuffle
}

/// Returns the state of the empty word for `index`, in the coset of `class` of `sym_coordinates`,
/// a table for `space`.
pub(super) fn create_root_state(
    space: &Space,
    index: &RankedIndex,
    sym_coordinates: &SymCoordinateTable,
    class: ClassIndex,
) -> WordState {
    let mut state = [encode_split_index(PADDING_STICKER); 32];
    let end = DIGIT_COUNT + usize::from(index.has_twist_slot());
    for (slot_index, byte) in state[index.constant_digit_count()..end]
        .iter_mut()
        .enumerate()
    {
        *byte = encode_split_index(slot_index * MAX_ORIENTATIONS);
    }
    let coordinate = sym_coordinates.projection();
    let representative = sym_coordinates.representative(class);
    for (slot_index, &slot) in index.flips.pieces.slots.iter().enumerate() {
        let colours = coordinate.representative_colours(space.shape().orbit_of(slot));
        let colour = colours[usize::from(coordinate.value_at(representative, slot))];
        let (piece, _) = index.flips.locate_colour(colour);
        // The padding sticker has an even index, so a piece that keys omit adds no flip.
        if piece < index.flips.bit_count() as usize {
            state[FLIP_STATE_OFFSET + piece] = encode_split_index(2 * slot_index);
        }
    }
    state
}
