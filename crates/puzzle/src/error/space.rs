//! Errors in building a space from a puzzle and its options.

/// Why options describe no space of a puzzle.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum SpaceError {
    /// The goals exceed the limit.
    #[error("a space may have at most {max_goal_count} goals, counting each rotated copy")]
    TooManyGoals {
        /// The limit.
        max_goal_count: usize,
    },
    /// A goal violates a constraint of the definition.
    #[error("a goal is one of the puzzle's illegal positions")]
    IllegalGoal,
    /// The goal `rotations` was requested for a definition that has none.
    #[error("this definition names no rotations")]
    NoRotations,
    /// In a free frame, a rotation may fix a position.
    #[error(
        "with these pieces a position can be unchanged by a rotation, and a free frame cannot \
         count such positions"
    )]
    SymmetricUnderRotation,
    /// In a free frame, conjugation by a rotation does not preserve the generators.
    #[error(
        "these moves can rotate the whole cube, and that rotation changes the set of moves, so \
         they are ambiguous in a free frame"
    )]
    MovesNotRotationInvariant,
    /// The piece selection identifies a legal piece with an illegal one.
    #[error("the piece selection makes an illegal piece in slot {slot} identical to a legal one")]
    IllegalPieceMasked {
        /// The slot's name.
        slot: String,
    },
    /// Colours were given for a puzzle with several orbits.
    #[error("colours are for a puzzle with one orbit, and this one has {orbit_count}")]
    ColoursOnSeveralOrbits {
        /// The number of orbits.
        orbit_count: usize,
    },
    /// The number of colours is not that of the pieces or points.
    #[error("{colour_count} colours are given, but the puzzle needs {expected_count}")]
    ColourCount {
        /// The number of colours as given.
        colour_count: usize,
        /// The number of pieces or points.
        expected_count: usize,
    },
    /// An entry of a list of colours is empty or has punctuation.
    #[error("the colour at index {index} is not a number or a word")]
    InvalidColour {
        /// The entry's index, from 0.
        index: usize,
    },
    /// A list of solved pieces or goal pieces distinguishes pieces that the space does not.
    #[error("{list:?} has a piece that is not tracked, or is identical to one outside the list")]
    SetPiecesNotTracked {
        /// The list as given.
        list: String,
    },
    /// A rotation maps the pieces that define the goals to pieces that the space does not track.
    #[error("a rotation takes the pieces of a goal to pieces that are not tracked in the same way")]
    PiecesNotRotationInvariant,
    /// A generator of a subset or a goal set is outside the group of the space.
    #[error("{name}, or its image under a rotation, is no product of the allowed moves")]
    SetMoveNotGenerated {
        /// The generator's name.
        name: String,
    },
    /// A subset or a large goal set was requested in a free frame.
    #[error("a subset or a large goal set needs a frame in which the puzzle cannot be rotated")]
    SetInFreeFrame,
    /// A subset or a large goal set was requested for a definition with illegal positions.
    #[error("a subset or a large goal set needs a puzzle without illegal positions")]
    SetWithIllegalPositions,
    /// A subset or a large goal set was requested with goals in several orbits.
    #[error("a subset or a large goal set needs goals that the allowed moves connect")]
    SetWithDisconnectedGoals,
    /// A start was given for a subset that no option defines.
    #[error(
        "a position to start a subset from needs solved pieces or moves that define the subset"
    )]
    SubsetStartWithoutSubset,
    /// The start of a subset is not in the space.
    #[error("the allowed moves do not reach the position that the subset starts from")]
    SubsetStartUnreachable,
    /// The stabiliser chain of a subset or a goal set exceeds its work limit.
    #[error("the group of these moves is too large to compute a subset or a goal set in it")]
    SetGroupTooLarge,
    /// A free frame was requested for a definition.
    #[error("a free frame is for built-in cubes; a definition always has a fixed frame")]
    FreeFrameOnDefinition,
    /// A kind of centres was requested for a definition.
    #[error(
        "the kind of centres is for built-in cubes; a definition declares its identical pieces"
    )]
    CentersOnDefinition,
    /// A quotient was requested for a definition.
    #[error("a quotient is for built-in cubes; a definition does not declare opposite stickers")]
    QuotientOnDefinition,
}
