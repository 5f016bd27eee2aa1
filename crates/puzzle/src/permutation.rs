//! Permutations of points, stored as arrays of source indices.

use std::ops::Range;

use num_bigint::BigUint;
use num_integer::Integer;

/// A permutation of the points `0..n`, usually stickers: point `i` is filled from `source(i)`.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Permutation(Box<[u32]>);

impl Permutation {
    /// Returns the identity on `degree` points.
    pub fn identity(degree: usize) -> Self {
        Self((0..degree as u32).collect())
    }

    /// Returns the permutation with `sources`, or `None` unless each point occurs exactly once.
    pub fn from_sources(sources: Vec<u32>) -> Option<Self> {
        let mut is_seen = vec![false; sources.len()];
        for &source in &sources {
            if std::mem::replace(is_seen.get_mut(source as usize)?, true) {
                return None;
            }
        }
        Some(Self(sources.into()))
    }

    /// Tabulates `get_source`, which must be a bijection of `0..degree`.
    pub(crate) fn from_fn(degree: usize, get_source: impl Fn(usize) -> usize) -> Self {
        Self((0..degree).map(|point| get_source(point) as u32).collect())
    }

    /// Returns the action on `points`, renumbered from 0, or `None` if they are not invariant.
    pub(crate) fn restrict_to(&self, points: Range<usize>) -> Option<Self> {
        let first_point = points.start as u32;
        let sources = self.0[points].iter();
        Self::from_sources(
            sources
                .map(|source| source.wrapping_sub(first_point))
                .collect(),
        )
    }

    /// The source of each point.
    pub fn sources(&self) -> &[u32] {
        &self.0
    }

    /// The point from which `point` is filled.
    pub fn source(&self, point: usize) -> usize {
        self.0[point] as usize
    }

    /// Returns whether every point is fixed.
    pub fn is_identity(&self) -> bool {
        self.0
            .iter()
            .zip(0..)
            .all(|(&source, point)| source == point)
    }

    /// Returns this permutation followed by `next`.
    #[must_use]
    pub fn then(&self, next: &Self) -> Self {
        Self(next.0.iter().map(|&point| self.0[point as usize]).collect())
    }

    /// Returns the inverse permutation.
    #[must_use]
    pub fn inverse(&self) -> Self {
        let mut sources = vec![0; self.0.len()];
        for (&source, point) in self.0.iter().zip(0..) {
            sources[source as usize] = point;
        }
        Self(sources.into())
    }

    /// Returns the inverse of `conjugator`, then this permutation, then `conjugator`.
    #[must_use]
    pub fn conjugate(&self, conjugator: &Self) -> Self {
        conjugator.inverse().then(self).then(conjugator)
    }

    /// Returns this permutation, then `other`, then the inverse of each.
    #[must_use]
    pub fn commutator(&self, other: &Self) -> Self {
        self.then(other).then(&other.then(self).inverse())
    }

    /// Returns this permutation to the power `exponent`, by repeated squaring.
    #[must_use]
    pub fn power(&self, exponent: i64) -> Self {
        let mut square = if exponent < 0 {
            self.inverse()
        } else {
            self.clone()
        };
        let mut power = Self::identity(self.0.len());
        let mut remaining_bits = exponent.unsigned_abs();
        while remaining_bits > 0 {
            if remaining_bits % 2 == 1 {
                power = power.then(&square);
            }
            square = square.then(&square);
            remaining_bits /= 2;
        }
        power
    }

    /// Returns the non-trivial cycles. Each starts at its minimum, and lists successive images.
    pub fn cycles(&self) -> Vec<Vec<usize>> {
        let mut is_seen = vec![false; self.0.len()];
        let mut cycles = Vec::new();
        for start in (0..self.0.len()).filter(|&point| self.source(point) != point) {
            let mut cycle = Vec::new();
            let mut point = start;
            while !std::mem::replace(&mut is_seen[point], true) {
                cycle.push(point);
                point = self.source(point);
            }
            if !cycle.is_empty() {
                cycle[1..].reverse();
                cycles.push(cycle);
            }
        }
        cycles
    }

    /// Returns whether this is the product of an odd number of transpositions.
    pub fn is_odd(&self) -> bool {
        self.cycles()
            .iter()
            .filter(|cycle| cycle.len().is_even())
            .count()
            .is_odd()
    }

    /// Returns the smallest positive exponent whose power is the identity.
    pub fn order(&self) -> BigUint {
        self.cycles()
            .iter()
            .fold(1u8.into(), |order: BigUint, cycle| {
                order.lcm(&cycle.len().into())
            })
    }
}
