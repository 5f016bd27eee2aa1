//! The error type that the crate's public functions return.

use std::ops::RangeInclusive;

use super::definition::DefinitionError;
use super::facelets::FaceletError;
use super::space::SpaceError;
use super::syntax::SyntaxError;
use crate::limits::CUBE_SIZES;
use crate::options::{KeywordError, Metric};

/// Why a puzzle, an option or a position was rejected. The message names the cause and location.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// A sequence, a list or a facelet string cannot be parsed.
    #[error(transparent)]
    Syntax(#[from] SyntaxError),
    /// A word is no value of an option.
    #[error(transparent)]
    Keyword(#[from] KeywordError),
    /// A [`Definition`](crate::Definition) describes no puzzle.
    #[error(transparent)]
    Definition(#[from] DefinitionError),
    /// The options describe no space of the puzzle.
    #[error(transparent)]
    Space(#[from] SpaceError),
    /// A name is neither a cube nor a file.
    #[error(
        "{name}: there is no such file, and it is not a cube such as 3x3x3{}",
        format_bundled(bundled)
    )]
    NotFound {
        /// The requested name.
        name: String,
        /// The names of the caller's bundled puzzles, if the message should list them.
        bundled: Vec<String>,
    },
    /// A definition file or a pattern cannot be read or parsed.
    #[error("{file}{}: {cause}", line.map(|line| format!(", line {line}")).unwrap_or_default())]
    File {
        /// The file's name.
        file: String,
        /// The 1-based line of the error, or `None` for an error in the file as a whole.
        line: Option<usize>,
        /// The error message.
        cause: String,
    },
    /// The number of layers is outside [`CUBE_SIZES`].
    #[error("a cube has from {} to {} layers, not {layer_count}", CUBE_SIZES.start(), CUBE_SIZES.end())]
    CubeSize {
        /// The requested number of layers.
        layer_count: usize,
    },
    /// The number of items in the name of a family's member is outside the supported range.
    #[error("in {family_name}-N, N is from {} to {}", item_counts.start(), item_counts.end())]
    FamilySize {
        /// The family's name.
        family_name: &'static str,
        /// The supported numbers of items.
        item_counts: RangeInclusive<usize>,
    },
    /// The colours of a facelet string are not those of a cube's pieces.
    #[error("this position is not reachable: {0}")]
    Facelets(#[from] FaceletError),
    /// A KPuzzle pattern was given for a built-in cube that has no standard piece numbering.
    #[error(
        "KPuzzle patterns have a standard piece numbering only on the 2x2x2 and the 3x3x3, not on \
         a cube of {layer_count} layers"
    )]
    PatternUnsupported {
        /// The cube's number of layers.
        layer_count: usize,
    },
    /// A KPuzzle pattern is no rearrangement of the solved pieces.
    #[error(
        "this pattern is no rearrangement of the solved pieces: the label or the orientationMod \
         in slot {slot} matches no remaining piece"
    )]
    PatternMismatch {
        /// The name of the first slot whose piece has no match.
        slot: String,
    },
    /// One goal is a comma-separated list.
    #[error("the goal {text:?} is a comma-separated list, but a goal is one position")]
    GoalList {
        /// The goal as given.
        text: String,
    },
    /// A metric that selects a cube's layers was combined with a move list or a definition.
    #[error(
        "the metric {metric} selects the layers of a built-in cube, so it takes no other moves"
    )]
    CubeMetric {
        /// The requested metric.
        metric: Metric,
    },
    /// The generators exceed the limit for the puzzle's size.
    #[error("the metric {metric} gives more than {max_count} generators here, which is the limit")]
    TooManyGenerators {
        /// The requested metric.
        metric: Metric,
        /// The limit.
        max_count: usize,
    },
    /// A definition has only rotations and aliases, and no moves were listed.
    #[error("this definition has no move other than rotations and aliases")]
    NoDefaultGenerators,
    /// Every generator acts as the identity on the selected pieces.
    #[error("no generator moves any selected piece, so there is nothing to count")]
    TrivialGenerators,
    /// A generator separates two stickers that the antipodal quotient identifies.
    #[error(
        "{generator} does not survive the antipodal quotient: it takes the opposite stickers {} \
         and {} to {} and {}, which are not opposite",
        stickers[0], stickers[1], images[0], images[1]
    )]
    Quotient {
        /// The generator's name.
        generator: String,
        /// Two opposite stickers, each named by its piece with its own face first.
        stickers: Box<[String; 2]>,
        /// The images of `stickers` under the generator.
        images: Box<[String; 2]>,
    },
}

/// Formats `bundled` as the tail of the [`Error::NotFound`] message.
fn format_bundled(bundled: &[String]) -> String {
    match bundled {
        [] => String::new(),
        names => format!("; the built-in puzzles are {}", names.join(", ")),
    }
}
