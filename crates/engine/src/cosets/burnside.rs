//! The sums from which Burnside's lemma gives a row's position and class counts.

use cubecensus_puzzle::Space;
use serde::{Deserialize, Serialize};

use crate::error::{CheckError, Error};
use crate::row::Row;

/// Sums over the positions of some cosets at one depth, and over all their images. The sums of
/// disjoint cosets add. A count without classes has only `position_count`.
///
/// They cannot overflow: a key represents fewer than 2^18 positions, each is fixed by fewer than
/// 2^17 symmetries, and no run generates 2^93 keys.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct BurnsideSums {
    /// The number of positions, counting each rotated copy in a free frame.
    pub position_count: u128,
    /// The number of pairs of a position and a non-identity symmetry that fixes it.
    pub symmetric_count: u128,
    /// The number of pairs of a position and a symmetry that maps its inverse to it.
    pub antisymmetric_count: u128,
}

impl std::ops::AddAssign for BurnsideSums {
    fn add_assign(&mut self, other: Self) {
        self.position_count += other.position_count;
        self.symmetric_count += other.symmetric_count;
        self.antisymmetric_count += other.antisymmetric_count;
    }
}

impl std::iter::Sum for BurnsideSums {
    fn sum<I: Iterator<Item = Self>>(terms: I) -> Self {
        let mut total = Self::default();
        terms.for_each(|term| total += term);
        total
    }
}

impl BurnsideSums {
    /// Converts the sums of all cosets of `space` at `depth` to a row, with class counts if
    /// `counts_classes` is true. Fails if a sum is not a multiple of its group's order.
    pub fn to_row(self, space: &Space, depth: u32, counts_classes: bool) -> Result<Row, Error> {
        let divide_exactly = |sum: u128, group_order: usize| {
            if sum.is_multiple_of(group_order as u128) {
                Ok(sum / group_order as u128)
            } else {
                Err(CheckError::NotDivisible {
                    depth,
                    sum,
                    group_order,
                })
            }
        };
        let order = space.symmetries().len();
        let fixed_point_count = self.position_count + self.symmetric_count;
        Ok(Row {
            depth,
            positions: divide_exactly(self.position_count, space.rotation_group().len())?,
            classes_sym: counts_classes
                .then(|| divide_exactly(fixed_point_count, order))
                .transpose()?,
            classes_sym_inv: (counts_classes && space.has_inversion())
                .then(|| divide_exactly(fixed_point_count + self.antisymmetric_count, 2 * order))
                .transpose()?,
        })
    }
}
