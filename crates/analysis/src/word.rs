//! The word type of the analyses: a vector of generator indices.

use cubecensus_puzzle::{Position, Space};

/// A sequence of moves, as indices into [`Space::generators`], applied left to right.
pub type Word = Vec<usize>;

/// Formats `word` in the generator names of `space`, as [`Space::format_word`] does.
pub fn spell(space: &Space, word: &[usize]) -> String {
    space.format_word(word)
}

/// Applies `word` to `start` in `space`, as [`Space::apply_word`] does.
pub fn replay(space: &Space, start: &Position, word: &[usize]) -> Position {
    space.apply_word(start, word)
}
