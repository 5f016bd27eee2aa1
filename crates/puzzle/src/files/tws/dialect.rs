//! Determines from a file's extension and keywords whether twsearch or ksolve defines its meaning.

use itertools::Itertools;

use super::tokens::tokenise_file;
use crate::files::builder::is_axis_rotation;

/// ksolve's blocks that direct only its solver. Its table of distances uses none of them.
pub(super) const SOLVER_KEYWORDS: [&str; 6] = [
    "Ignore",
    "ForbiddenPairs",
    "ForbiddenGroups",
    "MoveLimits",
    "Multiplicators",
    "ParallelMoves",
];

/// The keywords that start the scrambles at the end of a twsearch file.
pub(super) const SCRAMBLE_KEYWORDS: [&str; 4] =
    ["Scramble", "ScrambleState", "ScrambleAlg", "CPOS"];

/// The other keywords that ksolve lacks.
const TWSEARCH_KEYWORDS: [&str; 5] = [
    "StartState",
    "MoveTransformation",
    "MoveSequence",
    "MoveAlias",
    "Illegal",
];

/// The program whose rules apply where the two differ.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Dialect {
    /// `x`, `y` and `z` are rotations, a row is one line, and orientations are in range.
    Twsearch,
    /// Every move is a generator, line breaks are free, and orientations are reduced.
    Ksolve,
}

/// Determines the dialect of `text`, whose file has the lower-case `extension`.
pub(super) fn detect_dialect(text: &str, extension: &str) -> Dialect {
    if extension == "tws" {
        return Dialect::Twsearch;
    }
    let mut is_ksolve = matches!(extension, "def" | "ksolve");
    for (token, next) in tokenise_file(text).tuple_windows() {
        let keyword = if token.starts_line { token.text } else { "" };
        if TWSEARCH_KEYWORDS.contains(&keyword)
            || SCRAMBLE_KEYWORDS.contains(&keyword)
            || (keyword == "Move" && is_axis_rotation(next.text))
        {
            return Dialect::Twsearch;
        }
        is_ksolve |= keyword == "Block" || SOLVER_KEYWORDS.contains(&keyword);
    }
    if is_ksolve {
        Dialect::Ksolve
    } else {
        Dialect::Twsearch
    }
}
