//! The perfect index of a position within its coset: a flip vector, and the rank of up to eight
//! other pieces.
//!
//! The rank has six *digits*, each a Lehmer digit with its piece's twist, and one further twist.
//! The remaining slots are implied by invariants. A space with fewer pieces has constant leading
//! digits. Pairs of digits share a byte, so that a vector of bytes ranks many positions at once:
//!
//! | Byte, most significant first | Contains | Values on the 3x3x3 |
//! |---|---|---|
//! | 3 | Digits 0 and 5 | 24 * 9 |
//! | 2 | Digit 2 and the twist | 18 * 3 |
//! | 1 | Digit 3 | 15 |
//! | 0, with radix 256 | Digits 1 and 4 | 21 * 12 |

use cubecensus_puzzle::{Position, Space};
use itertools::Itertools;

use super::flips::FlipVector;
use super::pieces::{PieceSet, iter_witnesses};
use crate::projection::Projection;

/// The number of digits in a rank.
pub(super) const DIGIT_COUNT: usize = 6;
/// The maximum number of ranked pieces.
pub(super) const MAX_RANKED_PIECES: usize = 8;
/// The maximum number of stickers of a ranked piece.
pub(super) const MAX_ORIENTATIONS: usize = 3;
/// Every rank is less than 2 to this power, minus 1.
pub(super) const RANK_BITS: u32 = 26;
/// The maximum number of orbits whose parities are tried as terms of an invariant.
const MAX_PARITY_ORBITS: usize = 6;
/// The maximum number of pieces in such an orbit. No table holds the locations of more.
const MAX_PARITY_PIECES: usize = 16;
/// A symmetry index must fit a byte of a suffix record.
const MAX_SYMMETRY_COUNT: usize = 256;

/// An invariant that gives the parity of the ranked pieces from the coset coordinate.
pub(super) struct ParityInvariant {
    /// The orbits whose parities are added to that of the ranked pieces.
    orbits: Vec<PieceSet>,
    is_sum_odd: bool,
}

impl ParityInvariant {
    /// Finds an invariant of `space` for `pieces`, in terms of some of `located_orbits`.
    fn find(space: &Space, pieces: &PieceSet, located_orbits: &[usize]) -> Option<Self> {
        let witnesses = iter_witnesses(space).collect_vec();
        let orbits = (located_orbits.iter())
            .filter_map(|&orbit| PieceSet::new(space, &[orbit], MAX_PARITY_PIECES));
        orbits
            .take(MAX_PARITY_ORBITS)
            .powerset()
            .find_map(|orbits| {
                let sum_parities = |position| {
                    pieces.is_odd(space, position) ^ sum_parities(space, &orbits, position)
                };
                let is_sum_odd = witnesses.iter().map(sum_parities).all_equal_value().ok()?;
                Some(Self { orbits, is_sum_odd })
            })
    }

    /// Returns whether the ranked pieces are an odd sequence in the coset of `position` of `space`.
    pub fn is_odd_in_coset(&self, space: &Space, position: &Position) -> bool {
        self.is_sum_odd ^ sum_parities(space, &self.orbits, position)
    }
}

/// Returns whether an odd number of `orbits` of `space` are odd in `position`.
fn sum_parities(space: &Space, orbits: &[PieceSet], position: &Position) -> bool {
    orbits.iter().fold(false, |is_odd, orbit| {
        is_odd ^ orbit.is_odd(space, position)
    })
}

/// The index of the positions within each coset of one coset coordinate.
pub struct RankedIndex {
    pub(super) flips: FlipVector,
    /// The ranked pieces.
    pub(super) pieces: PieceSet,
    /// The maximum number of stickers of a ranked piece.
    pub(super) orientation_count: usize,
    /// The invariant that implies the order of the last two pieces, if ranks rely on one.
    pub(super) parity: Option<ParityInvariant>,
    /// The total twist of the ranked pieces, if that is invariant and so implies the last twist.
    pub(super) invariant_twist: Option<usize>,
    /// The number of slots that have a digit.
    pub(super) digit_slot_count: usize,
}

impl RankedIndex {
    /// Returns the index for the cosets of `coordinate` of `space`, if they have one.
    pub fn new(space: &Space, coordinate: &Projection) -> Option<Self> {
        let orbits = space.shape().orbits();
        let (determined_orbits, other_orbits): (Vec<_>, Vec<_>) =
            (0..orbits.len()).partition(|&orbit| coordinate.determines_orbit(space, orbit));
        let (flip_orbits, ranked_orbits): (Vec<_>, Vec<_>) = other_orbits
            .into_iter()
            .partition(|&orbit| FlipVector::accepts_orbit(space, coordinate, orbit));
        let orientation_counts = ranked_orbits
            .iter()
            .map(|&orbit| orbits[orbit].orientations);
        let orientation_count = orientation_counts
            .max()
            .filter(|&count| count <= MAX_ORIENTATIONS)?;
        let pieces = PieceSet::new(space, &ranked_orbits, MAX_RANKED_PIECES)?;
        let symmetries = coordinate.find_symmetries(space);
        if pieces.len() < 2 || symmetries.len() > MAX_SYMMETRY_COUNT {
            return None;
        }
        let flips = FlipVector::new(space, &flip_orbits, &symmetries)?;
        let invariant_twist = pieces.find_invariant_twist(space, orientation_count);
        // A rank has capacity for the twist of only one slot without a digit.
        let parity = invariant_twist.and_then(|_| {
            ParityInvariant::find(space, &pieces, &[flip_orbits, determined_orbits].concat())
        });
        let digit_slot_count = pieces.len() - 1 - usize::from(parity.is_some());
        (digit_slot_count <= DIGIT_COUNT).then_some(Self {
            flips,
            pieces,
            orientation_count,
            parity,
            invariant_twist,
            digit_slot_count,
        })
    }

    /// Returns the number of leading digits that belong to no slot.
    pub(super) fn constant_digit_count(&self) -> usize {
        DIGIT_COUNT - self.digit_slot_count
    }

    /// Returns whether the rank includes the twist of the first slot without a digit.
    pub(super) fn has_twist_slot(&self) -> bool {
        self.parity.is_some() || self.invariant_twist.is_none()
    }

    /// Returns the number of values of each digit, and then of the further twist.
    pub(super) fn compute_radices(&self) -> [usize; DIGIT_COUNT + 1] {
        std::array::from_fn(
            |index| match index.checked_sub(self.constant_digit_count()) {
                _ if index == DIGIT_COUNT && self.has_twist_slot() => self.orientation_count,
                Some(slot_index) if index < DIGIT_COUNT => {
                    self.orientation_count * (self.pieces.len() - slot_index)
                }
                _ => 1,
            },
        )
    }

    /// Returns the number of flips in a key.
    pub fn flip_bit_count(&self) -> u32 {
        self.flips.bit_count()
    }

    /// Returns the number of flips that do not fit beside a rank in 32 bits, and so must give a key's
    /// partition.
    pub fn min_partition_bits(&self) -> u32 {
        self.flip_bit_count().saturating_sub(u32::BITS - RANK_BITS)
    }

    /// Returns the size of a bitmap with a bit for each rank.
    pub fn bitmap_bytes(&self) -> usize {
        let radices = self.compute_radices();
        let high_byte_values: usize = [0, 5, 2, DIGIT_COUNT, 3]
            .map(|index| radices[index])
            .iter()
            .product();
        high_byte_values * 256 / 8
    }
}
