//! Exit codes and hints for the errors of definitions, notation and space options.

use cubecensus_puzzle::{Error, Face, SpaceError, SyntaxError, SyntaxErrorKind};

use crate::error::CliError;

impl From<Error> for CliError {
    fn from(error: Error) -> Self {
        match &error {
            Error::Facelets(_) => Self::Check(error.to_string()),
            Error::Syntax(syntax_error) => Self::Input(format_syntax_error(syntax_error)),
            _ => Self::Input(error.to_string()).with_hint(select_hint(&error).map(String::from)),
        }
    }
}

/// Returns the options that fix `error`, if there are any.
fn select_hint(error: &Error) -> Option<&'static str> {
    Some(match error {
        Error::PatternUnsupported { .. } => "give the pattern's KPuzzle definition as the puzzle",
        Error::PatternMismatch { .. } => {
            "a pattern with labels of its own can only be the first such --goal, whose labels the \
             other patterns then use"
        }
        Error::GoalList { .. } => {
            "repeat --goal for each goal, or separate the moves of one goal with spaces"
        }
        Error::CubeMetric { .. } => "with --moves or a definition, use --metric qtm, ftm or listed",
        Error::TooManyGenerators { .. } => "choose another --metric or fewer --moves",
        Error::NoDefaultGenerators => "list the generators with --moves",
        Error::TrivialGenerators => "choose other --moves or --pieces",
        Error::Quotient { .. } => {
            "turn opposite layers together, as in --moves \"U D', R L', F B'\""
        }
        Error::Space(error) => return select_space_hint(error),
        _ => return None,
    })
}

/// Returns the options that fix `error`, if there are any.
fn select_space_hint(error: &SpaceError) -> Option<&'static str> {
    Some(match error {
        SpaceError::NoRotations => "give each goal with a --goal of its own",
        SpaceError::SymmetricUnderRotation => {
            "use --frame fixed (with --goal rotations if every rotation of the solved cube is a \
             goal), or add a corner to --pieces"
        }
        SpaceError::MovesNotRotationInvariant => {
            "use --frame fixed, or --moves that leave one corner fixed"
        }
        SpaceError::IllegalPieceMasked { .. } => "add that set to --pieces",
        SpaceError::FreeFrameOnDefinition => {
            "remove --frame free; --goal rotations makes every rotation of the solved puzzle a goal"
        }
        SpaceError::ColoursOnSeveralOrbits { .. } => {
            "make pieces identical with --pieces, as in FR=FL"
        }
        SpaceError::SetPiecesNotTracked { .. } => "add those pieces to --pieces",
        SpaceError::PiecesNotRotationInvariant => {
            "track every piece that --neutral needs, as in --pieces edges --goal-pieces cross"
        }
        SpaceError::SubsetStartWithoutSubset => "add --solved or --within",
        SpaceError::SetMoveNotGenerated { .. } => "add it to --moves",
        SpaceError::SetInFreeFrame => "use --moves that leave one corner fixed, or --frame fixed",
        SpaceError::CentersOnDefinition => "remove --centers",
        SpaceError::QuotientOnDefinition => "remove --quotient",
        _ => return None,
    })
}

/// Formats `error` with its hint after the cause, so that the caret stays on the last line.
fn format_syntax_error(error: &SyntaxError) -> String {
    let hint = match error.kind {
        SyntaxErrorKind::CostInFtm => "to set costs, use --metric qtm or listed".to_owned(),
        SyntaxErrorKind::FaceletCount { found, .. } => match (found / Face::ALL.len()).isqrt() {
            n if found == Face::ALL.len() * n * n => {
                format!("for that many, give --puzzle {n}x{n}x{n}")
            }
            _ => "if moves are meant, put a space after each".to_owned(),
        },
        _ => return error.to_string(),
    };
    let cause = error.kind.to_string();
    error
        .to_string()
        .replacen(&cause, &format!("{cause}; {hint}"), 1)
}
