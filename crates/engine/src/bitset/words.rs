//! Operations on bitsets stored as `u64` words, for the inner loops of a level.
//!
//! Their bitvec equivalents take 1.5 to 5 times as long. All other code uses bitvec.

use cubecensus_simd::prefetch;

/// The number of words in a cache line.
pub const CACHE_LINE_WORDS: usize = 8;
/// The maximum number of words that are prefetched from one slice. The processor fetches the rest.
pub const MAX_PREFETCH_WORDS: usize = 16 * CACHE_LINE_WORDS;

/// Prefetches the start of `words`.
#[inline(always)]
pub fn prefetch_words<T>(words: &[T]) {
    let word_count = words.len().min(MAX_PREFETCH_WORDS);
    for line in 0..word_count.div_ceil(CACHE_LINE_WORDS) {
        prefetch(words, line * CACHE_LINE_WORDS);
    }
    prefetch(words, word_count.saturating_sub(1));
}

/// ORs `first` and `others` into `target`. Rows that are read together overlap their misses.
#[inline(always)]
pub fn merge_rows<'a>(
    target: &mut [u64],
    first: &'a [u64],
    others: &mut impl Iterator<Item = &'a [u64]>,
) {
    let word_count = target.len();
    let first = &first[..word_count];
    let mut take_row = || &others.next().unwrap_or(first)[..word_count];
    let (second, third, fourth) = (take_row(), take_row(), take_row());
    for index in 0..word_count {
        target[index] |= first[index] | second[index] | third[index] | fourth[index];
    }
    while let Some(row) = others.next() {
        let (row, next_row) = (
            &row[..word_count],
            &others.next().unwrap_or(row)[..word_count],
        );
        for index in 0..word_count {
            target[index] |= row[index] | next_row[index];
        }
    }
}

/// Returns the indices of the set bits of `words`, in increasing order.
#[inline]
pub fn iter_ones(words: impl IntoIterator<Item = u64>) -> impl Iterator<Item = usize> {
    words.into_iter().enumerate().flat_map(|(index, word)| {
        let clear_lowest = |&rest: &u64| Some(rest & (rest - 1)).filter(|&rest| rest != 0);
        std::iter::successors((word != 0).then_some(word), clear_lowest)
            .map(move |rest| index * 64 + rest.trailing_zeros() as usize)
    })
}

/// Whether bit `index` of `words` is set.
#[inline]
pub fn test_bit(words: &[u64], index: usize) -> bool {
    words[index / 64] >> (index % 64) & 1 == 1
}

/// Whether the first `bit_count` bits of `row` are set. No later bit of their last word may be set.
#[inline(always)]
pub fn is_full(row: &[u64], bit_count: usize) -> bool {
    row[..bit_count / 64].iter().all(|&word| word == u64::MAX)
        && (bit_count.is_multiple_of(64) || row[bit_count / 64] == (1 << (bit_count % 64)) - 1)
}

#[cfg(test)]
mod tests {
    use bitvec::prelude::*;
    use proptest::collection::vec;
    use proptest::prelude::*;

    use super::*;

    proptest! {
        #![proptest_config(ProptestConfig {
            rng_seed: proptest::test_runner::RngSeed::Fixed(1),
            failure_persistence: None,
            ..ProptestConfig::default()
        })]

        #[test]
        fn word_operations_equal_bitvec(words in vec(prop_oneof![Just(0), any::<u64>()], 0..6)) {
            let bits = words.view_bits::<Lsb0>();
            prop_assert!(iter_ones(words.clone()).eq(bits.iter_ones()));
            prop_assert!((0..bits.len()).all(|index| test_bit(&words, index) == bits[index]));
        }
    }

    #[test]
    fn is_full_detects_every_missing_bit() {
        for bit_count in 1..=192 {
            let mut row = [0u64; 3];
            row.view_bits_mut::<Lsb0>()[..bit_count].fill(true);
            assert!(is_full(&row, bit_count));
            for missing_bit in 0..bit_count {
                let mut incomplete = row;
                incomplete.view_bits_mut::<Lsb0>().set(missing_bit, false);
                assert!(!is_full(&incomplete, bit_count));
            }
        }
    }
}
