//! Multiplicative hashing and the SplitMix64 finaliser. Hashes only select where to search: keys are
//! always compared in full.

/// 2^64 divided by the golden ratio: the multiplier of Fibonacci hashing.
pub const GOLDEN_RATIO: u64 = 0x9e37_79b9_7f4a_7c15;

/// Returns output number `index` of Steele, Lea and Flood's SplitMix64 generator with seed 0.
///
/// Class indices and hash ranges in checkpoints depend on these values.
pub const fn splitmix64(index: u64) -> u64 {
    let state = index.wrapping_add(1).wrapping_mul(GOLDEN_RATIO);
    let mixed = (state ^ state >> 30).wrapping_mul(0xbf58_476d_1ce4_e5b9);
    let mixed = (mixed ^ mixed >> 27).wrapping_mul(0x94d0_49bb_1331_11eb);
    mixed ^ mixed >> 31
}

/// Returns a digest of the sequence `numbers`, which is the same on every machine.
pub fn digest_numbers(numbers: impl Iterator<Item = u64>) -> u64 {
    numbers.fold(0, |digest, number| splitmix64(digest ^ number))
}
