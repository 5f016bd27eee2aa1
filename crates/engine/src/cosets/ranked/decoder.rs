//! Unranking: converts the ranked keys of one coset to the keys on which symmetries are tested.

use cubecensus_puzzle::Colour;
use itertools::Itertools;

use super::index::{DIGIT_COUNT, MAX_RANKED_PIECES, RankedIndex};
use super::pieces::is_odd_sequence;
use crate::frontier::FrontierTable;
use crate::kernels::{KeyColumns, KeyLayout};
use crate::symmetry::sym_coordinate::ClassIndex;

/// For each byte, its quotient and remainder by one divisor.
type DivisionTable = [[u8; 2]; 256];

/// Unranks the keys of one coset.
pub(super) struct KeyDecoder<'t> {
    index: &'t RankedIndex,
    layout: &'t KeyLayout,
    /// The parity of the ranked pieces, if ranks rely on it.
    is_odd: Option<bool>,
    /// The piece in each slot of the flip vector.
    flip_pieces: Vec<usize>,
    /// The radices of bytes 1 and 2 of a rank.
    byte_radices: [u32; 2],
    /// Division by the radices of digit 5, digit 4 and the twist, and by the orientation count.
    divisions: [DivisionTable; 4],
    state: Vec<u8>,
}

impl<'t> KeyDecoder<'t> {
    /// Creates a decoder for the coset of `class` in `table`, whose keys follow `index`.
    pub fn new(index: &'t RankedIndex, table: &'t FrontierTable<'_>, class: ClassIndex) -> Self {
        let space = table.space();
        let coordinate = table.sym_coordinates().projection();
        let representative = table.sym_coordinates().representative(class);
        let position = space.build_position(|slot| {
            let colours = coordinate.representative_colours(space.shape().orbit_of(slot));
            colours[usize::from(coordinate.value_at(representative, slot))]
        });
        let radices = index.compute_radices();
        let divisors = [
            radices[5],
            radices[4],
            radices[DIGIT_COUNT],
            index.orientation_count,
        ];
        let flip_placements = index.flips.pieces.iter_placements(space, &position);
        Self {
            index,
            layout: table.layout(),
            is_odd: (index.parity.as_ref()).map(|parity| parity.is_odd_in_coset(space, &position)),
            flip_pieces: flip_placements.map(|(piece, _)| piece).collect_vec(),
            byte_radices: [
                radices[3] as u32,
                (radices[2] * radices[DIGIT_COUNT]) as u32,
            ],
            divisions: divisors.map(|divisor| {
                std::array::from_fn(|byte| [(byte / divisor) as u8, (byte % divisor) as u8])
            }),
            state: vec![0; table.layout().slot_count()],
        }
    }

    /// Appends to `keys` the position with `rank` and `flips`.
    pub fn append_key(&mut self, rank: u32, mut flips: usize, keys: &mut KeyColumns) {
        let index = self.index;
        let (pieces, twists) = self.unrank_pieces(rank);
        let projection = self.layout.projection();
        let mut set_colour = |slot: usize, colour: Colour| {
            let state_index = projection.index_of(slot);
            self.state[state_index.expect("the coordinate does not determine the slot")] =
                projection.project_colour(colour);
        };
        for (slot_index, &slot) in index.pieces.slots.iter().enumerate() {
            set_colour(
                slot,
                index.pieces.colours[pieces[slot_index]][twists[slot_index]],
            );
        }
        if let Some(sum) = index.flips.invariant_sum {
            flips |= ((sum + flips.count_ones() as usize) % 2) << index.flips.bit_count();
        }
        for (slot_index, &piece) in self.flip_pieces.iter().enumerate() {
            let colour = index
                .flips
                .get_first_colour(slot_index, piece, flips >> piece);
            set_colour(index.flips.pieces.slots[slot_index], colour);
        }
        self.layout.pack_state(&self.state, keys);
    }

    /// Returns the piece and the twist that `rank` gives to each ranked slot.
    fn unrank_pieces(&self, rank: u32) -> ([usize; MAX_RANKED_PIECES], [usize; MAX_RANKED_PIECES]) {
        let index = self.index;
        let divide =
            |table_index: usize, byte: u32| self.divisions[table_index][byte as usize % 256];
        let [byte_1_radix, byte_2_radix] = self.byte_radices;
        let high_bytes = rank / 256 / byte_1_radix;
        let [digit_0, digit_5] = divide(0, high_bytes / byte_2_radix);
        let [digit_1, digit_4] = divide(1, rank);
        let [digit_2, further_twist] = divide(2, high_bytes % byte_2_radix);
        let digit_3 = (rank / 256 % byte_1_radix) as u8;
        let digits = [digit_0, digit_1, digit_2, digit_3, digit_4, digit_5];

        let piece_count = index.pieces.len();
        let mut pieces = [0; MAX_RANKED_PIECES];
        let mut twists = [0; MAX_RANKED_PIECES];
        // The unused pieces in ascending order, one in each nibble.
        let mut unused_pieces = 0x7654_3210_u64;
        for slot_index in 0..piece_count {
            let digit = digits.get(index.constant_digit_count() + slot_index);
            let [lehmer_digit, twist] = divide(3, digit.copied().unwrap_or(0).into());
            let shift = 4 * lehmer_digit;
            pieces[slot_index] = (unused_pieces >> shift & 15) as usize;
            twists[slot_index] = twist.into();
            unused_pieces =
                unused_pieces & ((1 << shift) - 1) | unused_pieces >> (shift + 4) << shift;
        }
        if self.is_odd == Some(!is_odd_sequence(&pieces[..piece_count])) {
            pieces.swap(piece_count - 2, piece_count - 1);
        }
        twists[index.digit_slot_count] = further_twist.into();
        if let Some(total_twist) = index.invariant_twist {
            // Adding (modulus - 1) times a number subtracts it.
            let negated_sum = twists.iter().sum::<usize>() * (index.orientation_count - 1);
            twists[piece_count - 1] = divide(3, (total_twist + negated_sum) as u32)[1].into();
        }
        (pieces, twists)
    }
}
