//! The error type of the analyses.

use cubecensus_engine::internal::units::format_bytes;

use crate::graph_error::GraphError;
use crate::syllable_error::SyllableError;

/// An invalid or infeasible request for an analysis, or an analysis that failed.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// An engine rejected a plan, was cancelled, or ran out of memory.
    #[error(transparent)]
    Engine(#[from] cubecensus_engine::Error),
    /// The space has no Cayley graph of the requested radius.
    #[error(transparent)]
    Graph(#[from] GraphError),
    /// A syllable analysis exceeded a limit or failed its cross-check.
    #[error(transparent)]
    Syllable(#[from] SyllableError),
    /// The estimated memory of a task exceeds the limit.
    #[error(
        "{task} would need about {} of memory, and {} is available",
        format_bytes(*required_bytes),
        format_bytes(*available_bytes)
    )]
    InsufficientMemory {
        /// A description of the task.
        task: String,
        /// The estimated memory of the task.
        required_bytes: u64,
        /// The memory that the task may use.
        available_bytes: u64,
    },

    /// The space has a subset, or a goal set that is too large to list.
    #[error("a subset or a large goal set can only be counted, listed or sampled")]
    SetsUnsupported,

    /// A computed solution failed verification.
    #[error("a self-check failed: {sequence} does not solve the position")]
    InvalidSolution {
        /// The solution, in generator names.
        sequence: String,
    },

    /// The space is not a Cayley graph whose generators form two or more axes.
    #[error(
        "identities need a group whose moves cost 1, have inverses and fall into two or more axes"
    )]
    IdentitiesUnsupported,
    /// The requested length of identities is out of range.
    #[error("the length of an identity must be from 1 to {max_length}, not {length}")]
    IdentityLength {
        /// The requested length.
        length: u32,
        /// The maximum length.
        max_length: u32,
    },
    /// A computed identity failed verification.
    #[error("a self-check failed: {sequence} is not an identity")]
    InvalidIdentity {
        /// The word, in generator names.
        sequence: String,
    },

    /// The order of the group is unknown, or it or a bound on it overflows `u128`.
    #[error("the bounds need a group whose order, and the bounds up to it, fit in 128 bits")]
    BoundsOverflow,
    /// Commutation is not an equivalence relation on the generators.
    #[error(
        "the bounds need moves that fall into axes, each move commuting with those of its own \
         axis and no other"
    )]
    BoundsWithoutAxes,
    /// Hoey's recurrence is exact at every depth that was searched.
    #[error("the bounds need duplicate positions at a shallow depth, and this group has none")]
    BoundsWithoutDuplicates,
    /// The alphabet is too large for the automaton of forbidden factors.
    #[error("forbidden factors need at most {max_count} moves, not {generator_count}")]
    TooManyGenerators {
        /// The number of generators of the space.
        generator_count: usize,
        /// The maximum number of generators.
        max_count: usize,
    },
    /// The automaton of forbidden factors has too many states.
    #[error("the automaton of {word_count} forbidden words exceeds the maximum number of states")]
    AutomatonTooLarge {
        /// The number of forbidden words.
        word_count: usize,
    },

    /// The space has illegal positions, so a step is not defined everywhere.
    #[error(
        "a random walk needs every move to be possible in every position, and this puzzle has \
         illegal positions"
    )]
    WalkWithIllegalPositions,
    /// The probability of a lazy step is out of range.
    #[error("the probability of a step without a move must be at least 0 and less than 1, not {0}")]
    WalkLaziness(f64),
    /// The lower bounds of a walk need the size of the space.
    #[error("the size of this space is not known")]
    WalkSizeUnknown,
}

impl Error {
    /// Returns whether a table outgrew the memory limit while it was built.
    pub(crate) fn is_out_of_memory(&self) -> bool {
        matches!(self, Self::Engine(error) if error.is_out_of_memory())
    }
}
