//! Errors in validating a definition.

use super::syntax::SyntaxError;
use crate::limits::{MAX_NAME_BYTES, MAX_STICKERS};

/// Why a [`Definition`](crate::Definition) describes no puzzle.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum DefinitionError {
    /// The list of orbits is empty.
    #[error("a puzzle needs at least one set of pieces")]
    NoOrbits,
    /// The named orbit has no piece or no orientation.
    #[error("the set {0:?} needs at least one piece and one orientation")]
    EmptyOrbit(String),
    /// Two orbits have this name.
    #[error("two sets are called {0:?}")]
    DuplicateOrbit(String),
    /// The stickers exceed [`MAX_STICKERS`].
    #[error("pieces times orientations, over all sets, may be at most {MAX_STICKERS}")]
    TooManyStickers,
    /// The moves exceed the limit for the puzzle's size.
    #[error("a puzzle of this size may have at most {max_count} moves")]
    TooManyMoves {
        /// The limit.
        max_count: usize,
    },
    /// The solved position does not have one piece for each slot.
    #[error("the solved position has {piece_count} pieces for {slot_count} slots")]
    SolvedLength {
        /// The number of solved pieces.
        piece_count: usize,
        /// The number of slots.
        slot_count: usize,
    },
    /// The solved piece in the named slot has an invalid twist or number of orientations.
    #[error("the solved piece {0} has an orientation that its set does not allow")]
    SolvedOrientation(String),
    /// A constraint refers to a slot that does not exist.
    #[error("a constraint is on slot index {slot}, but the puzzle has {slot_count} slots")]
    ConstraintSlot {
        /// The constraint's slot index.
        slot: usize,
        /// The number of slots.
        slot_count: usize,
    },
    /// A move cannot be evaluated.
    #[error("the move {name:?}: {cause}")]
    Move {
        /// The move's index in the definition.
        index: usize,
        /// The move's name.
        name: String,
        /// The error in the move.
        cause: MoveError,
    },
}

/// Why one move of a definition cannot be evaluated.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum MoveError {
    /// The name is empty, is too long, or contains whitespace or a control character.
    #[error("a name has 1 to {MAX_NAME_BYTES} bytes, and no space or control character")]
    InvalidName,
    /// An earlier move has the same name.
    #[error("it is defined twice")]
    DuplicateName,
    /// The placements are no permutation of the pieces.
    #[error(
        "it must fill each slot from a different slot of the same set, with a twist that the set \
         allows"
    )]
    InvalidPlacements,
    /// The move's sequence cannot be parsed.
    #[error(transparent)]
    Syntax(Box<SyntaxError>),
    /// The move's sequence depends on a cycle of sequences.
    #[error("it depends on a move that is defined in terms of itself")]
    Circular,
}
