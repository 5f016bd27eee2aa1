//! Syntax errors in sequences, lists and facelet strings, displayed with a caret.

use std::fmt;

/// The number of characters displayed on each side of the caret.
const CONTEXT_WIDTH: usize = 36;

/// An error at one character of a text.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub struct SyntaxError {
    /// The cause.
    pub kind: SyntaxErrorKind,
    /// The 1-based line of the text.
    pub line: usize,
    /// The 1-based character within `line`.
    pub column: usize,
    /// The text of `line`.
    pub source_line: String,
}

/// The cause of a [`SyntaxError`].
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum SyntaxErrorKind {
    /// The described token must come next.
    #[error("expected {0}")]
    Expected(&'static str),
    /// This character cannot come next.
    #[error("{0:?} does not belong here")]
    UnexpectedCharacter(char),
    /// This closing bracket has no opening bracket.
    #[error("this {0:?} closes nothing")]
    UnopenedBracket(char),
    /// An opening bracket has no closing bracket.
    #[error("this bracket is never closed")]
    UnclosedBracket,
    /// Brackets are nested deeper than this limit.
    #[error("brackets may be nested at most {0} deep")]
    NestingTooDeep(usize),
    /// An amount or a prime follows a space or another amount.
    #[error("an amount or prime must follow its move directly, and only once")]
    DetachedAmount,
    /// Digits between two moves could be an amount or a layer number.
    #[error("this number could end one move or start the next; put a space between them")]
    AmbiguousNumber,
    /// An amount exceeds this limit.
    #[error("an amount may be at most {0}")]
    AmountTooLarge(u32),
    /// A cost is no integer from 1 to this limit.
    #[error("a cost is a whole number from 1 to {0}")]
    InvalidCost(u32),
    /// A cost was given in the face-turn metric.
    #[error("in the metric ftm every power of a move costs 1")]
    CostInFtm,
    /// A definition has no such move. The value lists its first moves.
    #[error("no move has this name; the moves are {0}")]
    UnknownMove(String),
    /// This letter is no move of a cube.
    #[error("{0:?} is not a move; the faces are U, D, R, L, F and B")]
    UnknownCubeMove(char),
    /// This slice or rotation has a layer number.
    #[error("{0} takes no layer number")]
    UnexpectedLayerNumber(char),
    /// A layer number is outside a cube with this many layers.
    #[error("this cube's layers run from 1 to {0}")]
    LayerOutOfRange(usize),
    /// A slice move was given on the 2x2x2.
    #[error("the 2x2x2 has no inner layer")]
    NoInnerLayer,
    /// `M`, `E` or `S` was given on an even cube.
    #[error("an even cube has no middle layer; {slice} turns all inner layers, and 2{face} one")]
    NoMiddleLayer {
        /// The lower-case letter of the slice.
        slice: char,
        /// The letter of the face whose direction the slice follows.
        face: char,
    },
    /// A list of pieces names no orbit and no piece.
    #[error("expected a set ({orbit_names}) or one piece, such as {example}")]
    UnknownPieces {
        /// The names of the first orbits.
        orbit_names: String,
        /// The name of one piece.
        example: String,
    },
    /// A piece's number is outside its orbit.
    #[error("the pieces of {orbit} are numbered from 1 to {piece_count}")]
    PieceOutOfRange {
        /// The orbit's name.
        orbit: String,
        /// The number of pieces in the orbit.
        piece_count: usize,
    },
    /// Pieces of different orbits are joined by `=`.
    #[error("only pieces of one kind can be made identical")]
    MixedOrbits,
    /// A facelet string has a letter that is no face.
    #[error(
        "a sticker is written as the face that has its colour (U, R, F, D, L or B), or every \
         sticker as its colour (w, r, g, y, o or b)"
    )]
    InvalidFaceletLetter,
    /// A facelet string has the wrong length.
    #[error("this cube's facelet string has {expected} letters, not {found}")]
    FaceletCount {
        /// The number of facelets.
        expected: usize,
        /// The number of letters.
        found: usize,
    },
    /// A colour letter is on no centre, so it determines no face.
    #[error("no centre has the colour {0:?}, and the centres determine the faces")]
    ColourWithoutCentre(char),
    /// The corners of an even cube determine no colour scheme.
    #[error("the corners do not show three pairs of opposite colours")]
    NoColourScheme,
    /// Reid's string was given on another cube than the 3x3x3.
    #[error("Reid's string describes only the 3x3x3; if moves are meant, put a space after each")]
    ReidCubeSize,
    /// Reid's string has this number of words instead of 20.
    #[error("Reid's string has 20 words, not {0}; if moves are meant, put a space after each")]
    ReidWordCount(usize),
    /// The word for this slot of Reid's string has the wrong length.
    #[error("this word of Reid's string is for the slot {slot}, so it has {} letters", slot.len())]
    ReidWordLength {
        /// The slot's name.
        slot: &'static str,
    },
}

impl SyntaxError {
    /// Creates an error of `kind` at byte `offset` of `text`.
    pub(crate) fn at_offset(text: &str, offset: usize, kind: SyntaxErrorKind) -> Self {
        let prefix = &text[..offset];
        let line_start = prefix.rfind('\n').map_or(0, |newline| newline + 1);
        Self {
            kind,
            line: prefix.matches('\n').count() + 1,
            column: prefix[line_start..].chars().count() + 1,
            source_line: text[line_start..].lines().next().unwrap_or("").to_owned(),
        }
    }

    /// Creates an error of `kind` at the start of `slice`, which is a slice of `text`.
    pub(crate) fn at_slice(text: &str, slice: &str, kind: SyntaxErrorKind) -> Self {
        Self::at_offset(text, slice.as_ptr().addr() - text.as_ptr().addr(), kind)
    }
}

impl fmt::Display for SyntaxError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} (", self.kind)?;
        if self.line > 1 {
            write!(f, "line {}, ", self.line)?;
        }
        let skipped_count = self.column.saturating_sub(CONTEXT_WIDTH + 1);
        let excerpt: String = (self.source_line.chars())
            .skip(skipped_count)
            .take(2 * CONTEXT_WIDTH)
            .map(|c| if c.is_control() { ' ' } else { c })
            .collect();
        let caret_column = self.column - skipped_count;
        writeln!(f, "character {})", self.column)?;
        write!(f, "  {excerpt}\n  {:>caret_column$}", "^")
    }
}
