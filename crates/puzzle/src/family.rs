//! Families of Cayley graphs, whose generators are computed for any number of items.

use std::fmt;
use std::ops::RangeInclusive;

use itertools::Itertools;

use crate::definition::{Definition, MoveEffect, MoveRole, NamedMove};
use crate::error::Error;
use crate::limits::{MAX_GENERATORS, MAX_MOVE_STICKERS, MAX_STICKERS};
use crate::options::Metric;
use crate::piece::Piece;
use crate::puzzle::Puzzle;
use crate::shape::{Orbit, Placement};

/// The number of items that Top Spin's turntable reverses.
const TURNTABLE_LENGTH: usize = 4;

/// A set of generators on N items in a row. Its member for N is called `NAME-N`, as in `lrx-12`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Family {
    /// The cyclic shifts `L` and `R`, and the swap `X` of the first two items.
    Lrx,
    /// `L` and `X`. The default metric adds no inverse.
    Lx,
    /// `L`, `R`, and the reversal `T` of the first four items.
    TopSpin,
    /// The reversal `Pk` of the first k items.
    Pancakes,
    /// The same reversals, each of which also flips its items.
    BurntPancakes,
    /// The swap `Sk` of item k with the next.
    AdjacentSwaps,
    /// The same swaps, and `SN` of the last item with the first.
    CyclicSwaps,
    /// The reversal `Ri_j` of items i to j.
    Reversals,
    /// The same reversals, each of which also flips its items.
    SignedReversals,
    /// The swap `Ti_j` of items i and j.
    Transpositions,
    /// The exchange `Bi_j_k` of items i to j - 1 with items j to k.
    BlockTranspositions,
}

/// A generator, in 0-based item indices.
enum Rearrangement {
    Swap(usize, usize),
    Reverse(RangeInclusive<usize>),
    /// Rotates the items to the left by the given distance.
    Rotate(RangeInclusive<usize>, usize),
}

impl Family {
    /// Every family.
    pub const ALL: &[Self] = &[
        Self::Lrx,
        Self::Lx,
        Self::TopSpin,
        Self::Pancakes,
        Self::BurntPancakes,
        Self::AdjacentSwaps,
        Self::CyclicSwaps,
        Self::Reversals,
        Self::SignedReversals,
        Self::Transpositions,
        Self::BlockTranspositions,
    ];

    /// The name of a member, without its `-N`.
    pub fn name(self) -> &'static str {
        match self {
            Self::Lrx => "lrx",
            Self::Lx => "lx",
            Self::TopSpin => "top-spin",
            Self::Pancakes => "pancakes",
            Self::BurntPancakes => "burnt-pancakes",
            Self::AdjacentSwaps => "adjacent-swaps",
            Self::CyclicSwaps => "cyclic-swaps",
            Self::Reversals => "reversals",
            Self::SignedReversals => "signed-reversals",
            Self::Transpositions => "transpositions",
            Self::BlockTranspositions => "block-transpositions",
        }
    }

    /// Returns the family and the number of items in `name`, if it has the form `NAME-N`.
    /// A number that overflows becomes `usize::MAX`.
    pub fn parse_member_name(name: &str) -> Option<(Self, usize)> {
        let (prefix, digits) = name.trim().rsplit_once('-')?;
        let family =
            (Self::ALL.iter()).find(|family| family.name().eq_ignore_ascii_case(prefix))?;
        (!digits.is_empty() && digits.bytes().all(|byte| byte.is_ascii_digit()))
            .then(|| (*family, digits.parse().unwrap_or(usize::MAX)))
    }

    /// Returns the numbers of items whose members are within the limits of a definition.
    pub fn compute_item_counts(self) -> RangeInclusive<usize> {
        let min_count = match self {
            Self::TopSpin => TURNTABLE_LENGTH,
            Self::BurntPancakes | Self::SignedReversals => 1,
            _ => 2,
        };
        let is_within_limits = |&item_count: &usize| {
            let sticker_count = item_count * self.count_orientations();
            let move_count = self.count_moves(item_count);
            sticker_count <= MAX_STICKERS
                && move_count <= MAX_GENERATORS
                && move_count * sticker_count <= MAX_MOVE_STICKERS
        };
        let max_count = (min_count..).take_while(is_within_limits).last();
        min_count..=max_count.unwrap_or(min_count)
    }

    /// Returns the member with `item_count` items.
    ///
    /// # Errors
    /// [`Error::FamilySize`], if `item_count` is outside [`Self::compute_item_counts`].
    pub fn create_puzzle(self, item_count: usize) -> Result<Puzzle, Error> {
        let item_counts = self.compute_item_counts();
        if !item_counts.contains(&item_count) {
            let family_name = self.name();
            return Err(Error::FamilySize {
                family_name,
                item_counts,
            });
        }
        let orientations = self.count_orientations();
        let create_piece = |label| Piece {
            label,
            twist: 0,
            orientations,
        };
        let create_move = |(name, rearrangement): (String, Rearrangement)| NamedMove {
            name,
            role: MoveRole::Generator,
            effect: MoveEffect::Placements(rearrangement.list_placements(item_count, orientations)),
        };
        Puzzle::new(Definition {
            name: format!("{}-{item_count}", self.name()),
            orbits: vec![Orbit {
                name: "set1".into(),
                pieces: item_count,
                orientations,
            }],
            solved: (0..item_count as u32).map(create_piece).collect(),
            moves: self
                .list_moves(item_count)
                .into_iter()
                .map(create_move)
                .collect(),
            default_metric: match self {
                Self::Lx => Metric::Listed,
                _ => Metric::default(),
            },
            ..Definition::default()
        })
    }

    fn count_orientations(self) -> usize {
        match self {
            Self::BurntPancakes | Self::SignedReversals => 2,
            _ => 1,
        }
    }

    /// Returns the length of [`Self::list_moves`] for `n` items.
    fn count_moves(self, n: usize) -> usize {
        match self {
            Self::Lx => 2,
            Self::Lrx | Self::TopSpin => 3,
            Self::Pancakes | Self::AdjacentSwaps => n - 1,
            Self::BurntPancakes | Self::CyclicSwaps => n,
            Self::Reversals | Self::Transpositions => n * (n - 1) / 2,
            Self::SignedReversals => n * (n + 1) / 2,
            Self::BlockTranspositions => (n + 1) * n * (n - 1) / 6,
        }
    }

    /// Lists the generators on `n` items, with their names, which number the items from 1.
    fn list_moves(self, n: usize) -> Vec<(String, Rearrangement)> {
        use Rearrangement::{Reverse, Rotate, Swap};
        let left = ("L".to_owned(), Rotate(0..=n - 1, 1));
        let right = ("R".to_owned(), Rotate(0..=n - 1, n - 1));
        let exchange = ("X".to_owned(), Swap(0, 1));
        let reverse_prefix = |k: usize| (format!("P{k}"), Reverse(0..=k - 1));
        let swap_next = |k: usize| (format!("S{k}"), Swap(k - 1, k % n));
        let reverse = |(i, j): (usize, usize)| (format!("R{i}_{j}"), Reverse(i - 1..=j - 1));
        let iter_pairs =
            |min_gap: usize| (1..=n).flat_map(move |i| (i + min_gap..=n).map(move |j| (i, j)));
        match self {
            Self::Lrx => vec![left, right, exchange],
            Self::Lx => vec![left, exchange],
            Self::TopSpin => vec![left, right, ("T".into(), Reverse(0..=TURNTABLE_LENGTH - 1))],
            Self::Pancakes => (2..=n).map(reverse_prefix).collect(),
            Self::BurntPancakes => (1..=n).map(reverse_prefix).collect(),
            Self::AdjacentSwaps => (1..n).map(swap_next).collect(),
            Self::CyclicSwaps => (1..=n).map(swap_next).collect(),
            Self::Reversals => iter_pairs(1).map(reverse).collect(),
            Self::SignedReversals => iter_pairs(0).map(reverse).collect(),
            Self::Transpositions => iter_pairs(1)
                .map(|(i, j)| (format!("T{i}_{j}"), Swap(i - 1, j - 1)))
                .collect(),
            Self::BlockTranspositions => iter_pairs(1)
                .flat_map(|(i, j)| (j..=n).map(move |k| (i, j, k)))
                .map(|(i, j, k)| (format!("B{i}_{j}_{k}"), Rotate(i - 1..=k - 1, j - i)))
                .collect(),
        }
    }
}

/// Formats the pattern of the members' names, such as `lrx-N`.
impl fmt::Display for Family {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}-N", self.name())
    }
}

impl Rearrangement {
    /// Returns how each of `item_count` slots is filled. A reversal flips its items, if their
    /// `orientation_count` is 2.
    fn list_placements(self, item_count: usize, orientation_count: usize) -> Vec<Placement> {
        let unmoved = (0..item_count).map(|from| Placement { from, twist: 0 });
        let mut placements = unmoved.collect_vec();
        match self {
            Self::Swap(first, second) => placements.swap(first, second),
            Self::Rotate(items, distance) => placements[items].rotate_left(distance),
            Self::Reverse(items) => {
                placements[items.clone()].reverse();
                for placement in &mut placements[items] {
                    placement.twist = orientation_count - 1;
                }
            }
        }
        placements
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn move_counts_equal_the_lists() {
        for (family, n) in Family::ALL.iter().cartesian_product(4..12) {
            assert_eq!(
                family.count_moves(n),
                family.list_moves(n).len(),
                "{family}"
            );
        }
    }
}
