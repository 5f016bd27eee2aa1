//! Colour patterns on a list of slots, numbered as base-c integers with the first slot least
//! significant, and their colour counts.

use std::ops::Add;

/// The maximum number of colours.
pub const MAX_COLOURS: usize = 6;
/// The high bit of each byte.
const BORROW_BITS: u64 = 0x8080_8080_8080_8080;

/// A multiset of colours, with a byte for each. A count is below 128.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct ColourCounts(u64);

impl ColourCounts {
    /// Returns the multiset that has only `colour`.
    pub fn from_colour(colour: usize) -> Self {
        Self(1 << (8 * colour))
    }

    /// Returns the colours that remain after removing `other`, if that is a subset.
    #[inline]
    pub fn checked_sub(self, other: Self) -> Option<Self> {
        let difference = (self.0 | BORROW_BITS) - other.0;
        (difference & BORROW_BITS == BORROW_BITS).then_some(Self(difference ^ BORROW_BITS))
    }

    /// Returns the multiset with each colour replaced by its entry of `colour_map`.
    pub fn map_colours(self, colour_map: &[u32]) -> Self {
        let pairs = self.0.to_le_bytes().into_iter().zip(colour_map);
        Self(
            pairs
                .map(|(count, image)| u64::from(count) << (8 * image))
                .sum(),
        )
    }

    /// Returns the number of patterns that have these colours: a multinomial coefficient.
    pub fn count_arrangements(self) -> f64 {
        let counts = self.0.to_le_bytes().into_iter();
        let divisors = counts.flat_map(|count| 1..=count).zip(1u8..);
        let product = divisors.fold(1.0, |product, (divisor, factor)| {
            product * f64::from(factor) / f64::from(divisor)
        });
        product.round()
    }

    /// Lists the subsets that have `size` items.
    pub fn list_subsets(self, size: usize) -> Vec<Self> {
        let mut subsets = vec![(0, size as u64)];
        let mut later_count: u64 = self.0.to_le_bytes().into_iter().map(u64::from).sum();
        for (colour, count) in self.0.to_le_bytes().map(u64::from).into_iter().enumerate() {
            later_count -= count;
            let extend = |(subset, missing): (u64, u64)| {
                (missing.saturating_sub(later_count)..=missing.min(count))
                    .map(move |taken| (subset | taken << (8 * colour), missing - taken))
            };
            subsets = subsets.into_iter().flat_map(extend).collect();
        }
        subsets
            .into_iter()
            .map(|(subset, _)| Self(subset))
            .collect()
    }
}

impl Add for ColourCounts {
    type Output = Self;

    #[inline]
    fn add(self, other: Self) -> Self {
        Self(self.0 + other.0)
    }
}

/// Returns, for each pattern of `colour_count` colours on `slots`, the sum of `get_term` over its slots
/// and their colours.
pub fn tabulate_patterns<T: Copy + Default + Add<Output = T>>(
    slots: &[usize],
    colour_count: usize,
    get_term: impl Fn(usize, usize) -> T,
) -> Vec<T> {
    slots.iter().fold(vec![T::default()], |table, &slot| {
        let mut extended = Vec::with_capacity(table.len() * colour_count);
        for colour in 0..colour_count {
            let term = get_term(slot, colour);
            extended.extend(table.iter().map(|&sum| sum + term));
        }
        extended
    })
}

/// Returns the colour counts of each pattern of `colour_count` colours on `slots`.
pub fn tabulate_counts(slots: &[usize], colour_count: usize) -> Vec<ColourCounts> {
    tabulate_patterns(slots, colour_count, |_, colour| {
        ColourCounts::from_colour(colour)
    })
}

/// Returns the value of a digit at each of `slot_count` slots, in a pattern of `colour_count` colours
/// on `slots`. It is 0 at the other slots.
pub fn list_digit_values(slots: &[usize], colour_count: usize, slot_count: usize) -> Vec<u32> {
    let mut values = vec![0; slot_count];
    for (&slot, exponent) in slots.iter().zip(0..) {
        values[slot] = (colour_count as u32).pow(exponent);
    }
    values
}

#[cfg(test)]
mod tests {
    use itertools::Itertools;

    use super::*;

    #[test]
    fn subsets_and_arrangements_equal_an_enumeration_of_patterns() {
        let colours = [0, 0, 0, 1, 2, 2].map(ColourCounts::from_colour);
        let totals = colours.into_iter().reduce(Add::add).unwrap();
        for size in 0..=7 {
            let patterns = tabulate_counts(&(0..size).collect_vec(), 3).into_iter();
            let expected = patterns
                .filter(|&counts| totals.checked_sub(counts).is_some())
                .counts();
            let subsets = totals.list_subsets(size);
            assert_eq!(subsets.len(), expected.len());
            for subset in subsets {
                assert_eq!(subset.count_arrangements(), expected[&subset] as f64);
            }
        }
    }
}
