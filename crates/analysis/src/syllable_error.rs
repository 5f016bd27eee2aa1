//! The errors of the syllable analyses.

/// A syllable analysis that exceeds a limit or fails its cross-check.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum SyllableError {
    /// The search for a position's optimal words reached its limit.
    #[error("this position is at least {lower_bound} moves from solved, beyond the search limit")]
    SearchLimit {
        /// The lower bound on the distance that the search proved.
        lower_bound: u32,
    },
    /// The shortest-path DAG of a position has too many nodes.
    #[error("the optimal words of this position pass through more than {max_count} positions")]
    TooManyPathNodes {
        /// The maximum number of nodes.
        max_count: usize,
    },
    /// A position has too many optimal words for the reference definition.
    #[error(
        "a position at depth {depth} has more than {max_count} optimal words, too many to apply \
         the six-step definition to"
    )]
    TooManyWords {
        /// The depth of the position.
        depth: u32,
        /// The maximum number of optimal words.
        max_count: usize,
    },
    /// The bottleneck rule and the reference definition give a position different first syllables.
    #[error(
        "a self-check failed: the bottleneck rule and the six-step definition differ on {sequence}"
    )]
    PositionMismatch {
        /// An optimal word for the position, in generator names.
        sequence: String,
    },
    /// The bottleneck rule and the reference definition give a level different positions or terms.
    #[error(
        "a self-check failed: the bottleneck rule and the six-step definition differ at depth {depth}"
    )]
    LevelMismatch {
        /// The depth of the level.
        depth: u32,
    },
}
