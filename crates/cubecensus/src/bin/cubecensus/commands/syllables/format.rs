//! The notation for a sequence of syllables.

use cubecensus::Space;
use cubecensus_analysis::Word;

/// Formats `syllables`, which are words of `space`, as in `(U)(R L)`.
pub fn format_syllables(space: &Space, syllables: &[Word]) -> String {
    (syllables.iter())
        .map(|word| format!("({})", space.format_word(word)))
        .collect()
}
