//! Size limits, which bound the memory and time that loading a puzzle takes.

use std::ops::RangeInclusive;

/// The supported numbers of layers of a built-in cube.
pub const CUBE_SIZES: RangeInclusive<usize> = 2..=33;

/// Maximum stickers of a defined puzzle: slots times orientations, summed over all orbits.
pub const MAX_STICKERS: usize = 1 << 16;

/// Maximum generators of a space.
pub const MAX_GENERATORS: usize = 1 << 14;

/// Maximum length of a definition file or a pattern file.
pub const MAX_FILE_BYTES: usize = 1 << 26;

/// Maximum length of the name of a move, an orbit or a puzzle.
pub(crate) const MAX_NAME_BYTES: usize = 255;

/// Maximum moves times stickers of a file or a family, which bounds their memory.
pub(crate) const MAX_MOVE_STICKERS: usize = 1 << 22;

/// Maximum generators times stickers of a space.
const MAX_GENERATOR_STICKERS: usize = 1 << 25;

/// Returns the maximum number of generators of a space with `sticker_count` stickers.
pub(crate) fn max_generator_count(sticker_count: usize) -> usize {
    MAX_GENERATORS.min(MAX_GENERATOR_STICKERS / sticker_count.max(1))
}
